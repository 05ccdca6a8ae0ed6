"""The lines and boxes that show what a description says: joint ranges and inertia."""

import math
from itertools import pairwise

import numpy as np

from robosim.description import Joint, JointType, Link
from robosim.spatial import Array, inverse, rotation_with_z, transform, transform_points


def joint_lines(joint: Joint, size: float) -> tuple[Array, Array]:
    """Return line segments (n×2×3) for a one-axis joint, each set in the frame of the link that it moves with.

    The parent's are the axis, with an arrowhead, and the range; the child's is a pointer that runs along the range.
    """
    along = transform(rotation_with_z(joint.axis))
    lower, upper = sorted((joint.lower - joint.reference, joint.upper - joint.reference))
    tip = 1.6 * size
    head = [
        [(0, 0, tip), (0.12 * size * x, 0.12 * size * y, 0.82 * tip)] for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))
    ]
    fixed = [[(0, 0, -tip), (0, 0, tip)], *head]
    if joint.type is JointType.REVOLUTE:
        is_partial = upper - lower < 2 * math.pi
        angles = np.linspace(lower, upper, 49) if is_partial else np.linspace(0, 2 * math.pi, 49)
        arc = [(size * math.cos(angle), size * math.sin(angle), 0.0) for angle in angles]
        outline = [(0.0, 0.0, 0.0), *arc, (0.0, 0.0, 0.0)] if is_partial else arc
    else:
        low, high = (limit if math.isfinite(limit) else far for limit, far in ((lower, -tip), (upper, tip)))
        outline = [(0.0, 0.0, low), (size, 0.0, low), (size, 0.0, high), (0.0, 0.0, high)]
    segments = np.array([*fixed, *pairwise(outline)], dtype=np.float64)
    pointer = np.array([[(0.0, 0.0, 0.0), (1.2 * size, 0.0, 0.0)]])
    return (
        transform_points(joint.parent_link_from_joint @ along, segments),
        transform_points(inverse(joint.joint_from_child_link) @ along, pointer),
    )


def inertia_box(link: Link) -> tuple[Array, Array] | None:
    """Return the pose in the link and the three sides of the solid box with its mass and inertia, if there is one."""
    if not link.mass > 0:
        return None
    moments, axes = np.linalg.eigh(link.inertia)
    squares = 6 * (moments.sum() - 2 * moments) / link.mass
    if not squares.max() > 0 or squares.min() < -1e-3 * squares.max():
        return None
    sides = np.sqrt(squares.clip(min=1e-6 * squares.max()))
    return transform(axes * np.sign(np.linalg.det(axes)), link.center_of_mass), sides
