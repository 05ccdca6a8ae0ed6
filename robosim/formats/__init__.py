"""Readers turn files into a `Description`, and say what they assumed, skipped or refused."""
