"""URDF 1.0 to 1.2, with the extensions that real files use."""

from robosim.formats.urdf.reader.document import read_urdf

__all__ = ["read_urdf"]
