"""Pictures of a robot: the live viewer, the one-file replay and the plot."""
