"""What the velocity task works out from a robot's feet and standing pose."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from robosim.collision.placement import above_ground
from robosim.control.targets import Configuration, configuration_from
from robosim.description import Joint, JointType, Link
from robosim.description.topology import lineage, subtree_of
from robosim.model.core import keyframe_named
from robosim.model.kinematics import link_poses
from robosim.model.variants.arguments import listed
from robosim.robot import Robot, checked_robot
from robosim.spatial import Array, transform_points

_GRAVITY = 9.81
# Published gains for robots from 12 to 50 kg are 0.3 to 1 times their weight times their height.
_STIFFNESS, _DAMPING_TIME = 0.7, 0.025


@dataclass(frozen=True, eq=False)
class Stance:
    """A robot that stands on z = 0 in the pose `q`. `root` is its free joint, and links are given by index.

    `toes` (feet×3) are the middles of the feet's lowest shapes, in their links' frames, and `toe_heights` theirs above
    the soles. Those shapes end within `toe_reach` of them.
    `others` should not touch anything, and `trunk` must not. `moment` is its weight times its `height`.
    """

    q: Array
    root: Joint
    feet: list[int]
    toes: Array
    toe_heights: Array
    toe_reach: float
    trunk: list[int]
    others: list[int]
    mass: float
    height: float

    @property
    def moment(self) -> float:
        return self.mass * _GRAVITY * self.height

    @property
    def stride_time(self) -> float:
        """Legs swing as pendulums do. This is 0.45 s for a robot like a dog, and 0.7 s for one like a person."""
        return 2.5 * math.sqrt(self.height / _GRAVITY)


def stance_of(robot: Robot, feet: str | Iterable[str], pose: Configuration | str) -> Stance:
    checked_robot(robot)
    links, parents = [robot.link(name) for name in listed(feet)], robot.shape.parents
    roots = [{k for k in lineage(parents, link.index) if robot.joints[k].type is JointType.FREE} for link in links]
    if not links or not all(roots):
        raise ValueError("feet must name links of a robot that has a free base; load it with base='floating'")
    if len(set.union(*roots)) > 1:
        raise ValueError("the feet belong to several robots")
    root = robot.joints[roots[0].pop()]
    q = keyframe_named(robot, pose).q.copy() if isinstance(pose, str) else configuration_from(robot, "pose", pose)
    q[root.q_index : root.q_index + 2] = 0.0
    poses = link_poses(robot, q := above_ground(robot, q, 0.0))
    if (height := float(poses[root.index, 2, 3])) < 0.01:
        raise ValueError(f"in this pose, the base {root.child!r} is not above the feet")
    toes, toe_heights, reaches = map(np.array, zip(*(_toe(link, poses[link.index]) for link in links), strict=True))
    own = robot.links[subtree_of(parents, root.index)]
    body = {link.index: max(k for k in lineage(parents, link.index) if robot.joints[k].nv) for link in own}
    solid, of_feet = [link.index for link in own if link.collisions], {body[link.index] for link in links}
    trunk, others = [k for k in solid if body[k] == root.index], [k for k in solid if body[k] not in of_feet]
    mass = sum(link.mass for link in own)
    indices = [link.index for link in links]
    return Stance(q, root, indices, toes, toe_heights, reaches.max(), trunk, others, mass, height)


def _toe(foot: Link, X_WF: Array) -> tuple[Array, float, float]:
    if not foot.collisions:
        raise ValueError(f"the foot {foot.name!r} has no collision shape; name the link that touches the ground")
    down = -X_WF[2, :3]
    depths = np.array([float(shape.support(down)) for shape in foot.collisions])
    lowest = [shape for shape, depth in zip(foot.collisions, depths, strict=True) if depth > depths.max() - 1e-3]
    middles = [
        transform_points(s.link_from_shape, s.mesh.vertices().mean(0) if s.mesh else np.zeros(3)) for s in lowest
    ]
    toe = np.mean(middles, axis=0)
    level = np.vstack([X_WF[:2, :3], -X_WF[:2, :3]])
    reach = max((shape.support(level) - level @ toe).max() for shape in lowest)
    return toe, float(depths.max() - toe @ down), float(reach)


def with_servos(robot: Robot, stance: Stance) -> Robot:
    """Return the robot as it is if it has position servos, and else with PD drives that suit its size."""
    if robot.actuators and all(a.is_input or (a.gain[0] and a.bias[1]) for a in robot.actuators):
        return robot
    kp = _STIFFNESS * stance.moment
    return robot.with_pd_drives(kp, _DAMPING_TIME * kp)
