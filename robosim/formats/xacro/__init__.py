"""xacro, expanded by the `xacro` package in a process of its own."""
