"""URDF's `<origin>`."""

from robosim.formats.xml.markup import Element, add, tidy, unless
from robosim.spatial import Array, roll_pitch_yaw


def add_origin(parent: Element, pose: Array) -> None:
    """Add the `<origin>` of a 4×4 pose, unless it is the default."""
    angles = tidy([*roll_pitch_yaw(pose[:3, :3]), 1.0])[:3]
    xyz, rpy = unless(tidy(pose[:3, 3]), 0.0), unless(angles, 0.0)
    if xyz is not None or rpy is not None:
        add(parent, "origin", xyz=xyz, rpy=rpy)
