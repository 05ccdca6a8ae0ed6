"""Files to a `Description` and back. Readers say what they assumed, skipped or refused; writers, what they lost."""
