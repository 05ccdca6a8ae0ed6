"""MJCF, for rigid robots."""

from robosim.formats.mjcf.reader.document import read_mjcf
from robosim.formats.mjcf.reader.includes import with_includes

__all__ = ["read_mjcf", "with_includes"]
