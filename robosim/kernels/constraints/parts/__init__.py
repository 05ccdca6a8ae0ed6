"""Constraint parts. Each is a formula that removes a degree of freedom or two between a pair of bodies."""
