"""One module a command; each defines a function named `command`."""
