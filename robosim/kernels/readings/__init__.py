"""What a simulation tells of its present state: energy, forces and sensors."""
