"""The `robosim` command."""
