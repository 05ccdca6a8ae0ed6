"""Arithmetic that knows nothing of robots."""
