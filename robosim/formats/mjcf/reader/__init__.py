"""MJCF, for rigid robots."""

from robosim.formats.mjcf.reader.document import read_mjcf
from robosim.formats.mjcf.reader.includes import Inputs, with_includes

__all__ = ["Inputs", "read_mjcf", "with_includes"]
