"""One step, and many in one call."""
