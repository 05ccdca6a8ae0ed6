"""URDF 1.0 to 1.2, with the extensions that real files use."""

from robosim.readers.urdf.document import read_urdf

__all__ = ["read_urdf"]
