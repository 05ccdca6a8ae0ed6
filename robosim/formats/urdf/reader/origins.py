"""Poses as URDF writes them."""

import math

from robosim.description import codes
from robosim.description.markup import Node
from robosim.formats.xml.fields import Fields
from robosim.spatial import IDENTITY, Array, frozen, pose_from_rpy, rotation_from_quaternion, transform

Version = tuple[int, int]


def read_origin(owner: Node, fields: Fields, version: Version) -> Array:
    """Return the transform (4×4) in an element's <origin>."""
    origin = fields.child(owner, "origin")
    return IDENTITY if origin is None else read_pose(origin, fields, version)


def read_pose(node: Node, fields: Fields, version: Version) -> Array:
    """Return the transform (4×4) in an element's own xyz and rpy, or quat_xyzw."""
    position = fields.triple(node, "xyz")
    if "quat_xyzw" not in node.attributes:
        return pose_from_rpy(position, fields.triple(node, "rpy"))
    x, y, z, w = fields.numbers(node, "quat_xyzw", (0.0, 0.0, 0.0, 1.0))
    if "rpy" in node.attributes:
        fields.refuse(node, "quat_xyzw", "contradicts the rpy beside it", "keep one of the two")
    if math.hypot(x, y, z, w) < 1e-14:
        fields.refuse(node, "quat_xyzw", "is zero", 'no rotation is "0 0 0 1"')
        return IDENTITY
    note_if_too_new(node, "quat_xyzw", fields, version)
    return frozen(transform(rotation_from_quaternion((w, x, y, z)), position))


def note_if_too_new(node: Node, feature: str, fields: Fields, version: Version) -> None:
    """Say so if a feature of URDF 1.1 is used in a file that does not declare that version."""
    if version < (1, 1):
        message = f"{feature} belongs to URDF 1.1; it was read, but ROS ignores it in a file of version 1.0"
        fields.report(codes.EXTENSION, node.source, message, 'add version="1.1" to <robot>')
