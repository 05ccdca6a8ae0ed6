"""Objects that a hand holds while it moves."""

from collections.abc import Mapping

import numpy as np

from robosim.control.frames import joints_above, link_of
from robosim.model.kinematics import link_poses
from robosim.robot import Robot
from robosim.spatial import Array, inverse, vectors_from_poses

Holding = Mapping[str, str] | None


def held_links(robot: Robot, holding: Holding) -> dict[int, int]:
    """Return the index of each free link that is held, and of the link that holds it."""
    if not isinstance(holding, Mapping | None):
        raise TypeError('holding maps each object to the link that holds it, as in {"cube": "hand"}')
    held = {robot.link(thing).index: link_of(robot, hand) for thing, hand in (holding or {}).items()}
    for thing, hand in held.items():
        above = [joint.index for joint in joints_above(robot, hand) if joint.nv]
        if robot.joints[thing].nv != 6 or not above or thing in above:
            raise ValueError(f"{robot.links[thing].name!r} must be a free link, and be held by another that moves")
    return held


def carried(robot: Robot, held: Mapping[int, int], start: Array, q: Array) -> Array:
    """Return `q` with each held link where its hand has taken it since `start`."""
    if not held:
        return q
    q, before, now = q.copy(), link_poses(robot, start), link_poses(robot, q)
    for thing, hand in held.items():
        at = robot.joints[thing].q_index
        q[at : at + 7] = vectors_from_poses(now[hand] @ inverse(before[hand]) @ before[thing])
        q[at + 3 : at + 7] *= np.copysign(1.0, q[at + 3 : at + 7] @ start[at + 3 : at + 7])
    return q
