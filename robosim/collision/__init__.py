"""Where a robot's shapes are, against each other and the ground."""
