"""What every public call shares: checks of arguments, guards on results, memory and threads."""
