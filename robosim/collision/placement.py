"""Setting a floating robot down on the plane z = 0."""

import numpy as np

from robosim.description import JointType
from robosim.model.core import description_of
from robosim.model.kinematics import link_poses
from robosim.robot import Robot
from robosim.spatial import Array


def above_ground(robot: Robot, q: Array, clearance: float) -> Array:
    """Return `q` with each floating tree moved up or down, until its lowest shape is this high."""
    roots = [joint for joint in robot.joints if joint.type is JointType.FREE]
    if not roots:
        raise ValueError(f"{robot.name!r} has no free joint; load it with base='floating' (--floating)")
    poses, placed = link_poses(robot, q), q.copy()
    paired = {name for pair in description_of(robot).contact_pairs for name in (pair.first, pair.second)}
    lowest: dict[int, float] = {}
    root_of: dict[int, int] = {}
    for link, parent in zip(robot.links, robot.shape.parents.tolist(), strict=True):
        root = link.index if robot.joints[link.index].type is JointType.FREE else root_of.get(parent)
        if root is not None:
            root_of[link.index] = root
            for shape in link.collisions:
                if shape.surface.contype or shape.surface.conaffinity or shape.name in paired:
                    up, height = poses[link.index, 2, :3], poses[link.index, 2, 3]
                    lowest[root] = min(lowest.get(root, np.inf), float(height - shape.support(-up)))
    if not lowest:
        raise ValueError(f"{robot.name!r} has no collision shapes to stand on")
    for root, height in lowest.items():
        placed[robot.joints[root].q_index + 2] += clearance - height
    return placed
