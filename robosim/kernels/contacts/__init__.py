"""Collision detection and contact rows. This code serves one world at a time, so it may branch on the state."""
