"""The immutable robot that is built from a sound description."""
