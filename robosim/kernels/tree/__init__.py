"""The recursions over a tree of bodies."""
