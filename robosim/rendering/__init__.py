"""Pictures of robots and runs that need no display: images, videos and replay pages."""
