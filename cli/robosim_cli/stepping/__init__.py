"""What `robosim step` and `robosim sweep` are made of."""
