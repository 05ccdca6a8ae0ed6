"""A pose that is changed one number at a time, with mimics following and loops staying closed."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from robosim.description import Joint, JointType
from robosim.description.topology import followers_of
from robosim.diagnostics import SimulationError
from robosim.model.variants.drives import input_joints
from robosim.rendering.drawing import Drawing
from robosim.robot import Robot
from robosim.spatial import Array

_FAR = 10.0  # In usual ranges.
_STEPS_ACROSS_RANGE = 60  # Small steps keep a linkage on its branch.


@dataclass(frozen=True, slots=True)
class Knob:
    """One number of a joint. `part` counts a free joint's x, y, z, then the rotation vector of it or of a ball."""

    joint: Joint
    label: str
    part: int
    lower: float
    upper: float
    follows: bool = False

    def read(self, q: Array) -> float:
        """Return its value in a configuration."""
        return float(_numbers(self.joint, q)[self.part])


def knobs_of(robot: Robot, reach: float) -> list[Knob]:
    """Return a knob for each degree of freedom. `reach` bounds the travel of what has no limits, in m."""
    following, knobs = followers_of(robot.couplings), []
    for joint in robot.joints:
        for part, value in enumerate(_numbers(joint, robot.rest_pose).tolist()):
            is_travel = joint.type is JointType.PRISMATIC or (joint.type is JointType.FREE and part < 3)
            lower, upper = (value - reach, value + reach) if is_travel else (-math.pi, math.pi)
            if joint.nv == 1:
                lower, upper = _bounds(joint, upper - lower, lower)
            elif joint.type is JointType.SPHERICAL and 0 < joint.upper < math.pi:
                lower, upper = -joint.upper, joint.upper
            suffix = "" if joint.nv == 1 else " " + ("x", "y", "z", "rx", "ry", "rz")[part - joint.nv]
            knobs.append(Knob(joint, joint.name + suffix, part, lower, upper, joint.name in following))
    # The joints that steer a mechanism come before those that its loops move.
    passive = {j for j in robot.joints if 0 < j.nv < 6} - set(input_joints(robot)) if robot.shape.cycles else set()
    return sorted(knobs, key=lambda knob: knob.joint in passive)


def _bounds(joint: Joint, width: float, usual_lower: float) -> tuple[float, float]:
    """A limit as far off as 999999 stands for none."""
    lower, upper = (limit if abs(limit) < max(_FAR * width, 20) else None for limit in (joint.lower, joint.upper))
    if lower is None:
        lower = usual_lower if upper is None else upper - width
    low, high = sorted((lower, lower + width if upper is None else upper))
    return low, high


def _numbers(joint: Joint, q: Array) -> Array:
    values = q[joint.q_index : joint.q_index + joint.nq]
    if joint.nq <= 1:
        return values.copy()
    return np.concatenate([values[:-4], Rotation.from_quat(values[-4:], scalar_first=True).as_rotvec()])


def carried_over(q: Array, old: Drawing, new: Drawing) -> Array:
    """Return a pose for an edited robot, in which each joint that the user had moved is as it was."""
    moved = {
        (j.name, j.type): values
        for j in old.robot.joints
        if not np.allclose(values := q[j.q_index : j.q_index + j.nq], old.start[j.q_index : j.q_index + j.nq])
    }
    kept = {joint: moved[joint.name, joint.type] for joint in new.robot.joints if (joint.name, joint.type) in moved}
    q = new.posed({joint.name: float(values[0]) for joint, values in kept.items() if joint.nq == 1})
    for joint in (joint for joint in kept if joint.nq > 1):
        q[joint.q_index : joint.q_index + joint.nq] = kept[joint]
    return q


class Poser:
    """Holds `q`, and turns knobs on it."""

    def __init__(self, robot: Robot, q: Array) -> None:
        self.robot, self.q = robot, q
        self.inputs = input_joints(robot)
        self._is_tied = bool(robot.shape.cycles) or any(coupling.on_tendons for coupling in robot.couplings)

    def close_loops(self) -> bool:
        """Close any loop that is open, with the motors still if that will do, and return whether that could be done."""
        return not self._is_tied or self._assemble(self._positions(self.inputs)) or self._assemble({})

    def turn(self, knob: Knob, value: float) -> bool:
        """Move a knob as far towards `value` as the loops allow, and return whether it got there."""
        self._unwind(knob, value)
        start = knob.read(self.q)
        share = abs(value - start) / (knob.upper - knob.lower or 1.0)
        steps = math.ceil(min(share, 1.0) * _STEPS_ACROSS_RANGE) if self._is_tied else 1
        return all(self._set(knob, between) for between in np.linspace(start, value, steps + 1)[1:])

    def _unwind(self, knob: Knob, value: float) -> None:
        """Take off the whole turns that a linkage need not walk back. Those of a geared joint do count."""
        robot, turn = self.robot, 2 * math.pi
        if not self._is_tied or abs(value - knob.read(self.q)) < turn:
            return
        geared = {name for coupling in robot.couplings for name in (coupling.follower, coupling.leader)}
        geared |= {name for tendon in robot.tendons for name in tendon.joints}
        self.q = self.q.copy()
        for joint in robot.joints:
            if joint.type is JointType.REVOLUTE and joint.name not in geared:
                wanted = value if joint.name == knob.joint.name else min(max(joint.reference, joint.lower), joint.upper)
                self.q[joint.q_index] -= turn * math.trunc((self.q[joint.q_index] - wanted) / turn)

    def _set(self, knob: Knob, value: float) -> bool:
        joint, numbers = knob.joint, _numbers(knob.joint, self.q)
        numbers[knob.part] = value
        if joint.nv > 1:
            numbers = np.concatenate([numbers[:-3], Rotation.from_rotvec(numbers[-3:]).as_quat(scalar_first=True)])
        if not self._is_tied:
            following = {coupling.follower for coupling in self.robot.couplings}
            leading = [j for j in self.robot.joints if j.nq and j.name not in following]
            self.q = self.robot.configuration(self._positions(leading) | {joint.name: numbers})
            return True
        held = self._positions(self.inputs if joint in self.inputs else [])
        return self._assemble(held | {joint.name: numbers})

    def _positions(self, joints: list[Joint]) -> dict[str, Array]:
        return {joint.name: self.q[joint.q_index : joint.q_index + joint.nq] for joint in joints}

    def _assemble(self, values: dict[str, Array]) -> bool:
        from robosim.dynamics.assembly import assemble  # Only robots with loops wait for this import.

        try:
            self.q = assemble(self.robot, values, start=self.q)
        except SimulationError:
            return False
        return True
