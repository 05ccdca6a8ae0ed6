"""The velocity task: a legged robot follows commanded speeds, on level ground or on terrain."""
