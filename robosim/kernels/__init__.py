"""Everything that is compiled. One source serves a single world and several worlds in vector lanes."""
