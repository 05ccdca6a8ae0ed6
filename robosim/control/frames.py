"""Links and sites as things to steer: what moves them, and how far they are from a goal."""

import math

from numpy.typing import ArrayLike

from robosim.description import Joint, JointType
from robosim.description.topology import lineage
from robosim.diagnostics import unknown_name
from robosim.robot import Robot
from robosim.runtime.arguments import finite_array
from robosim.spatial import IDENTITY, Array

_ROUNDED_ROTATION = 0.01


def joints_above(robot: Robot, link: int) -> list[Joint]:
    """Return the joints from a link's own up to the world's, fixed ones too."""
    return [robot.joints[index] for index in lineage(robot.shape.parents, link)]


def link_of(robot: Robot, name: str) -> int:
    """Return the index of this link, or of this site's link; −1 is the world."""
    links = {link.name: link.index for link in robot.links}
    frames = {site.name: -1 if site.link is None else links[site.link] for site in robot.sites} | links
    if name not in frames:
        raise unknown_name("link or site" if robot.sites else "link", name, frames)
    return frames[name]


def reach_of(robot: Robot, name: str) -> float:
    """Return the length in m that compares with one radian: about that of the limb which carries a frame."""
    joints = [joint for joint in joints_above(robot, link_of(robot, name)) if joint.nv != 6]
    while joints and not joints[-1].nv:
        joints.pop()
    offsets = [joint.parent_link_from_joint for joint in joints[:-1]] + [j.joint_from_child_link for j in joints]
    offsets += [site.link_from_site for site in robot.sites if site.name == name]
    travels = [joint.upper - joint.lower for joint in joints if joint.type is JointType.PRISMATIC]
    reach = sum(math.hypot(*offset[:3, 3]) for offset in offsets) + sum(t / 2 for t in travels if 0 < t < 10)
    return reach if reach > 1e-6 else 1.0


def checked_place(name: str, target: ArrayLike) -> Array:
    """Return a position (3) or a pose (4×4)."""
    place = finite_array(name, target)
    if place.shape not in ((3,), (4, 4)):
        raise ValueError(f"{name} must be a position (3) or a pose (4×4), but its shape is {place.shape}")
    if place.ndim == 2:
        (a, b, c), (d, e, f), (g, h, i), last = place[:, :3].tolist()  # A controller may check three a step.
        determinant, R = a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g), place[:3, :3]
        stray = max(map(abs, (R.T @ R - IDENTITY[:3, :3]).ravel().tolist()))
        if stray >= _ROUNDED_ROTATION or determinant <= 0 or max(map(abs, last)) > 1e-9:
            raise ValueError(f"{name} is not a pose: it needs a rotation at the top left, and 0 0 0 1 as its last row")
    return place


def offset(start: Array, end: Array) -> list[float]:
    """Return the way from one place to another in world axes: 3 entries, and a rotation vector if both are poses."""
    if end.ndim == 1:
        shift: list[float] = (end - (start if start.ndim == 1 else start[:3, 3])).tolist()
        return shift
    return [*(end[:3, 3] - start[:3, 3]).tolist(), *_rotation_vector(end[:3, :3] @ start[:3, :3].T)]


def _rotation_vector(R: Array) -> tuple[float, float, float]:
    """This is in the inner loop of inverse kinematics, where floats are quicker than arrays."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = R.tolist()
    w, x, y, z = 1 + xx + yy + zz, zy - yz, xz - zx, yx - xy
    if w < 1e-3:  # Near a half turn the axis is in the symmetric part.
        _, w, x, y, z = max(
            (xx, x, 1 + xx - yy - zz, xy + yx, xz + zx),
            (yy, y, xy + yx, 1 - xx + yy - zz, yz + zy),
            (zz, z, xz + zx, yz + zy, 1 - xx - yy + zz),
        )
    sine = math.hypot(x, y, z)
    scale = math.copysign(2 * math.atan2(sine, abs(w)) / sine, w) if sine else 0.0
    return x * scale, y * scale, z * scale
