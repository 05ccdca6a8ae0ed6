"""What users give as a goal, turned into a position, a velocity and an acceleration at any time."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robosim.dynamics.assembly import assemble
from robosim.model.cache import kept_with
from robosim.model.variants.drives import input_joints
from robosim.robot import Robot
from robosim.runtime.arguments import check_quaternions, exactly
from robosim.spatial import Array

Configuration = ArrayLike | Mapping[str, ArrayLike]
JointTarget = Configuration | Callable[[float], Any]
Setpoint = tuple[Array, Array, Array]

_PROBE = 1e-4  # In s.
# In rad/s² or m/s². A path that seems to accelerate harder has a jump or a corner, which no torque should copy.
_JUMP = 2e3
_DIFFERENCES = np.array([[1.5, -0.5], [-1 / _PROBE, 1 / _PROBE]]) / _PROBE  # From two ways ahead to `v` and `a`.


def configuration_from(robot: Robot, name: str, given: Configuration, others: Array | None = None) -> Array:
    """Return `q` (nq). Joints that a mapping leaves out follow their leaders, or are as in `others`, or at rest."""
    if isinstance(given, Mapping):
        q = robot.configuration(given) if others is None else _changed(robot, others, given)
    else:
        q = exactly(name, given, robot.nq).copy()
    if robot.nq != robot.nv:
        check_quaternions(robot, q)
    return q


def _changed(robot: Robot, q: Array, values: Mapping[str, ArrayLike]) -> Array:
    q, joints = q.copy(), list(map(robot.joint, values))
    are_numbers = all(isinstance(value, float) and math.isfinite(value) for value in values.values())
    if are_numbers and all(j.nq == 1 for j in joints) and not any(c.leader in values for c in robot.couplings):
        for joint in joints:  # A controller may ask for this three times a step.
            q[joint.q_index] = values[joint.name]
        return q
    changed, names = robot.configuration(values), set(values)
    while followers := {c.follower for c in robot.couplings if c.leader in names and not c.on_tendons} - names:
        names |= followers
    for joint in map(robot.joint, names):
        entries = slice(joint.q_index, joint.q_index + joint.nq)
        q[entries] = changed[entries]
    return q


def rates_from(robot: Robot, name: str, given: Configuration) -> Array:
    """Return one number for each entry of `v`. Joints that a mapping leaves out get zero."""
    if not isinstance(given, Mapping):
        return exactly(name, given, robot.nv)
    rates = np.zeros(robot.nv)
    for key, value in given.items():
        joint = robot.joint(key)
        shape = (joint.nv,) if np.ndim(value) else ()
        rates[joint.v_index : joint.v_index + joint.nv] = exactly(f"{name} of {key!r}", value, *shape)
    return rates


def sampled(
    path: Callable[[float], Any],
    time: float,
    place: Callable[[Any], Array],
    rate: Callable[[str, Any, Array], Array],
    difference: Callable[[Array, Array], ArrayLike],
) -> Setpoint:
    """Return a path's setpoint. If it gives only a position, the rates come from a look just ahead."""
    given = path(time)
    if _has_rates(given):
        now = place(given[0])
        velocity = rate("the target's velocity", given[1], now)
        return now, velocity, rate("the target's acceleration", given[2], now) if given[2:] else 0 * velocity
    now, soon, later = place(given), place(path(time + _PROBE)), place(path(time + 2 * _PROBE))
    rates = _DIFFERENCES @ np.array([difference(now, soon), difference(soon, later)])
    rates *= np.abs(rates[1]) < _JUMP
    return now, rates[0], rates[1]


def _has_rates(given: object) -> bool:
    is_short = isinstance(given, (tuple, list)) and len(given) in (2, 3)
    return is_short and (isinstance(given[0], Mapping) or np.ndim(given[0]) > 0)  # type: ignore[index]


def checked_goal(robot: Robot, goal: Configuration, before: Array) -> Array:
    q = configuration_from(robot, "a goal", goal, before)
    for joint in robot.joints:
        is_moved = joint.nv == 1 and q[joint.q_index] != before[joint.q_index]
        if is_moved and not joint.lower - 1e-6 <= (position := q[joint.q_index]) <= joint.upper + 1e-6:
            raise ValueError(f"a goal has {joint.name!r} at {position:g}, outside [{joint.lower}, {joint.upper}]")
    return with_loops_closed(robot, q, before) if isinstance(goal, Mapping) else q


def with_loops_closed(robot: Robot, q: Array, near: Array) -> Array:
    """Return `q` with the passive joints of its cycles moved to fit its motors."""
    if not robot.shape.cycles:
        return q
    inputs = kept_with(robot, "inputs", lambda: input_joints(robot))
    return assemble(robot, {joint.name: q[joint.q_index] for joint in inputs}, start=near)
