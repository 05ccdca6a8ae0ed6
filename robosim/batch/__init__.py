"""Many worlds of one robot: in vector lanes, on threads, and across machines."""
