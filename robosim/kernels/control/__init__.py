"""The laws of the ready-made controllers, for one world."""
