"""MJCF's `pos` and `quat`."""

from robosim.formats.xml.markup import tidy, unless
from robosim.spatial import Array, quaternion_from_rotation


def placed(pose: Array, sign: float = 1.0) -> dict[str, Array | None]:
    """Return the attributes for a 4×4 pose; None for those at their default."""
    quaternion = tidy(sign * quaternion_from_rotation(pose[:3, :3]))
    return {"pos": unless(tidy(pose[:3, 3]), 0.0), "quat": unless(quaternion, (1.0, 0.0, 0.0, 0.0))}
