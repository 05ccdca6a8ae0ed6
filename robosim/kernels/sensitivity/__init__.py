"""The derivatives of a step of one world, from the conditions that its solution meets."""
