"""Changed copies of a robot. Each function here takes a `Robot` and returns the description of the copy."""
