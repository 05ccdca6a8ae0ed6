"""The forms in which `robosim validate` prints its findings."""
