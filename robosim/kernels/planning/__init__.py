"""Free paths between configurations. It branches freely, and is never compiled for lanes."""
