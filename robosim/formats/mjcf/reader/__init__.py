"""MJCF, for rigid robots."""

from robosim.readers.mjcf.document import read_mjcf
from robosim.readers.mjcf.includes import Inputs, with_includes

__all__ = ["Inputs", "read_mjcf", "with_includes"]
