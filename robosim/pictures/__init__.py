"""Pictures of robots and runs that need no display: images, films and replay pages."""
