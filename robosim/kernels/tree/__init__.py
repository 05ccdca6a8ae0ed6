"""Featherstone's algorithms over a tree of bodies: forward kinematics, RNEA, CRBA and ABA."""
