"""One simulated world: its bodies, sensors, state and runs."""
