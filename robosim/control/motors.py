"""Which joints a controller may push, and how hard."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from robosim.description import Joint, JointType
from robosim.description.drives import force_bounds
from robosim.description.tree import rated_effort
from robosim.dynamics.passive import tendon_rows
from robosim.model.mobility import independent_dofs
from robosim.model.variants.drives import input_joints
from robosim.robot import Robot
from robosim.spatial import Array

Indices = NDArray[np.int64]
_USUAL_SPEEDS = (1.0, 3.0)  # In m/s and rad/s.


class Motors:
    """The controlled `dofs`, with the `least` and `most` effort of each.

    `held` are the dofs of other motors, which something else is taken to keep still. `are_redundant` says that
    mimics or cycles tie some of the controlled dofs to each other.
    """

    def __init__(self, robot: Robot, names: Iterable[str] | None = None) -> None:
        transmission = transmission_of(robot)
        is_motorised = _motorised(robot, transmission)
        is_chosen = is_motorised if names is None else _named(robot, [names] if isinstance(names, str) else names)
        self.dofs: Indices = np.flatnonzero(is_chosen)
        self.joints = [joint for joint in robot.joints for k in range(joint.nv) if is_chosen[joint.v_index + k]]
        ranges = [_effort_range(robot, j, transmission[:, dof]) for j, dof in zip(self.joints, self.dofs, strict=True)]
        self.least, self.most = np.reshape(ranges, (-1, 2)).T
        self.strength = np.maximum(-self.least, self.most)
        independent = independent_dofs(robot, [*self.dofs, *np.flatnonzero(is_motorised & ~is_chosen)])
        self.are_redundant = bool(is_chosen[independent].sum() < len(self.dofs))
        self.held: Indices = np.array([dof for dof in independent if not is_chosen[dof]], dtype=np.int64)


def transmission_of(robot: Robot) -> Array:
    """Return the efforts (actuators×nv) that a unit force of each actuator gives. Those on free joints give none."""
    tendons = dict(zip((tendon.name for tendon in robot.tendons), tendon_rows(robot), strict=True))
    rows = np.zeros((len(robot.actuators), robot.nv))
    for row, actuator in zip(rows, robot.actuators, strict=True):
        if actuator.tendon:
            row[:] = actuator.gear[0] * tendons[actuator.tendon]
        elif actuator.joint and (joint := robot.joint(actuator.joint)).type is not JointType.FREE:
            row[joint.v_index : joint.v_index + joint.nv] = actuator.gear[: joint.nv]
    return rows


def _motorised(robot: Robot, transmission: Array) -> NDArray[np.bool_]:
    """An MJCF file that names actuators has left its other joints passive. A URDF names none."""
    joints = input_joints(robot)
    if not robot.shape.cycles:
        joints += [joint for joint in robot.joints if joint.type is JointType.SPHERICAL]
    if transmission.any():
        joints = [joint for joint in joints if _is_from_urdf(robot, joint)]
    return np.asarray(transmission.any(axis=0) | _named(robot, [j.name for j in joints if not j.is_passive]))


def _is_from_urdf(robot: Robot, joint: Joint) -> bool:
    return robot.links[joint.index].collision_group is not None


def _named(robot: Robot, names: Iterable[str]) -> NDArray[np.bool_]:
    is_named = np.zeros(robot.nv, dtype=bool)
    for joint in map(robot.joint, names):
        if joint.nv not in (1, 3):
            raise ValueError(f"{joint.type.value} joint {joint.name!r} cannot be controlled: no motor can act on it")
        is_named[joint.v_index : joint.v_index + joint.nv] = True
    return is_named


def _effort_range(robot: Robot, joint: Joint, gears: Array) -> tuple[float, float]:
    rated = rated_effort(joint)
    least, most = max(-rated, joint.actuator_range[0]), min(rated, joint.actuator_range[1])
    if gears.any():
        ends = [force_bounds(a, gear) for a, gear in zip(robot.actuators, gears, strict=True) if gear]
        least, most = np.clip(np.sum(ends, axis=0), least, most)
    return least, most


def top_speeds(robot: Robot) -> Array:
    """Return the velocity limit of each dof (nv), or a usual one."""
    speeds: list[float] = []
    for joint, (_, slides, turns) in zip(robot.joints, robot.shape.dof_info, strict=True):
        usual = [_USUAL_SPEEDS[0]] * slides + [_USUAL_SPEEDS[1]] * turns
        speeds += [joint.velocity_limit] * joint.nv if 0 < joint.velocity_limit < math.inf else usual
    return np.array(speeds)
