"""Recorded motion, and the files that hold it."""
