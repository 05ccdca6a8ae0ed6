"""URDF's `<origin>`."""

import math

from robosim.formats.xml.markup import Element, add, tidy, unless
from robosim.spatial import Array


def roll_pitch_yaw(rotation: Array) -> tuple[float, float, float]:
    """Return the angles about the fixed x, y and z axes. They stay exact with the pitch near a quarter turn."""
    (xx, xy, xz), (yx, yy, yz), (zx, _, _) = rotation.tolist()
    level = math.hypot(xx, yx)
    yaw = math.atan2(yx, xx) if level > 1e-15 else 0.0
    # The roll comes from what is left after the yaw, so it makes up for an ill-defined yaw.
    cos, sin = math.cos(yaw), math.sin(yaw)
    return math.atan2(sin * xz - cos * yz, cos * yy - sin * xy), math.atan2(-zx, level), yaw


def add_origin(parent: Element, pose: Array) -> None:
    """Add the `<origin>` of a 4×4 pose, unless it is the default."""
    angles = tidy([*roll_pitch_yaw(pose[:3, :3]), 1.0])[:3]
    xyz, rpy = unless(tidy(pose[:3, 3]), 0.0), unless(angles, 0.0)
    if xyz is not None or rpy is not None:
        add(parent, "origin", xyz=xyz, rpy=rpy)
