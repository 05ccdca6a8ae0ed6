"""SDFormat models and worlds, from version 1.4 on."""

from robosim.formats.sdf.reader.document import read_sdf

__all__ = ["read_sdf"]
