"""The memory that stages share."""
