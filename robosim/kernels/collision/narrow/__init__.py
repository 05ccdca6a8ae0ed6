"""The narrow phase: one pair of solids in one world. It branches freely, and is never compiled for lanes."""
