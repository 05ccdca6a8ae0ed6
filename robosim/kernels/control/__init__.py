"""The ready-made controllers, for one world."""
