"""Rules about closed loops: do they close at rest, and can they close at all?"""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from robosim.checks.phrases import listed
from robosim.checks.registry import Family, Problem
from robosim.checks.subject import Subject
from robosim.description import CycleKind, Joint, JointType
from robosim.diagnostics import Finding, Severity
from robosim.model.rest import cycle_frames, link_poses
from robosim.model.robot import Robot
from robosim.spatial import Array, inverse, quaternion_from_rotation

_RESTARTS = 8
_MOST_UNKNOWNS = 150

_rules = Family["_Mechanism"]()


class _Mechanism:
    """Loops that share joints, and so must be closed together. Angles count as arcs on the loops' size."""

    def __init__(self, subject: Subject, robot: Robot, closures: list[Joint]) -> None:
        self.robot, self.closures = robot, closures
        joints = {joint.name: joint for closure in closures for joint in subject.loop_joints[closure.name]}
        self.joints = [joint for joint in joints.values() if joint.type is not JointType.FREE]
        self.is_afloat = len(self.joints) < len(joints)
        origins = robot.shape.root_from_links_at_rest[[joint.index for joint in joints.values()], :3, 3]
        self.size = max(float(np.linalg.norm(np.ptp(origins, axis=0))) if joints else 0.0, 0.01)
        self.tolerance = min(1e-3 * self.size, 5e-4)
        self._leaders = [joint for joint in self.joints if joint.name not in subject.followers]
        self._limited = [j for j in self.joints if j.nv == 1 and j.lower < j.upper and subject.range_is_trusted(j)]

    def gaps(self, q: Array) -> list[float]:
        """Return how far each loop is open, in m."""
        poses = link_poses(self.robot, q)
        return [math.hypot(*self._opening(poses, closure)) for closure in self.closures]

    def outside(self, q: Array) -> list[Joint]:
        """Return the joints on the loops that are outside their limits."""
        return [joint for joint in self._limited if abs(_excess(joint, q[joint.q_index])) > 1e-4]

    def nearest_closure(self, within_limits: bool) -> tuple[float, Array]:
        """Return the least error found, in m, and the configuration that has it."""
        from scipy.optimize import least_squares

        start = np.concatenate([[j.reference] if j.nv == 1 else np.zeros(3) for j in self._leaders] or [[]])
        scales = np.concatenate(
            [[self.size if j.type is JointType.PRISMATIC else 1] * j.nv for j in self._leaders] or [[]]
        )
        best = math.hypot(*self._errors(start, within_limits)), self._configuration(start)
        random = np.random.default_rng(0)
        for restart in range(_RESTARTS if len(start) else 0):
            if best[0] <= self.tolerance:
                break
            guess = start + scales * random.normal(size=len(start)) * (1.5 if restart else 0.01)
            result = least_squares(self._errors, guess, args=(within_limits,), max_nfev=40, ftol=1e-4)
            if math.hypot(*result.fun) < best[0]:
                best = math.hypot(*result.fun), self._configuration(result.x)
        return best

    def _configuration(self, unknowns: Array) -> Array:
        values, first = {}, 0
        for joint in self._leaders:
            part, first = unknowns[first : first + joint.nv], first + joint.nv
            angle = math.hypot(*part)
            values[joint.name] = (
                part if joint.nv == 1 else np.r_[math.cos(angle / 2), np.sinc(angle / math.tau) * part / 2]
            )
        return self.robot.configuration(values)

    def _errors(self, unknowns: Array, within_limits: bool) -> Array:
        q = self._configuration(unknowns)
        poses = link_poses(self.robot, q)
        errors = [self._opening(poses, closure, within_limits) for closure in self.closures]
        # Weighted so that the solver gives way at the loop, not at a limit.
        excesses = [30 * self._arc(j) * _excess(j, q[j.q_index]) for j in self._limited if within_limits]
        return np.concatenate([*errors, excesses])

    def _opening(self, poses: Array, closure: Joint, within_limits: bool = False) -> Array:
        on_parent, on_child = cycle_frames(self.robot, poses, closure)
        relative = inverse(on_parent) @ on_child
        offset, axis = relative[:3, 3], closure.axis
        w, *vector = quaternion_from_rotation(relative[:3, :3])
        if closure.cycle_kind is CycleKind.BALL:
            return offset
        if closure.cycle_kind is CycleKind.HINGE:
            beyond = _excess(closure, 2 * math.atan2(axis @ vector, w)) if within_limits else 0.0
            return np.concatenate([offset, self.size * (relative[:3, :3] @ axis - axis), [self.size * beyond]])
        if closure.cycle_kind is CycleKind.SLIDER:
            slid = float(offset @ axis)
            offset = offset - axis * (slid - _excess(closure, slid) if within_limits else slid)
        return np.concatenate([offset, 2 * self.size * np.array(vector)])

    def _arc(self, joint: Joint) -> float:
        return 1.0 if joint.type is JointType.PRISMATIC else self.size


def _excess(joint: Joint, position: float) -> float:
    return position - min(max(position, joint.lower), joint.upper) if joint.lower < joint.upper else 0.0


@_rules.rule("PHY004", Severity.ERROR)
def loop_cannot_close(mechanism: _Mechanism) -> Iterator[Problem]:
    """No configuration was found that closes a loop within its joints' limits.

    A length or an anchor is wrong, or a limit is. The search starts from the rest pose and from several random
    ones.
    """
    rest = mechanism.robot.rest_pose
    if max(mechanism.gaps(rest)) <= mechanism.tolerance and not mechanism.outside(rest):
        return
    if mechanism.is_afloat or sum(joint.nv for joint in mechanism.joints) > _MOST_UNKNOWNS:
        return
    error, q = mechanism.nearest_closure(within_limits=True)
    if error <= mechanism.tolerance:
        return
    gaps = mechanism.gaps(q)
    closure = mechanism.closures[int(np.argmax(gaps))]
    free_error, free_q = mechanism.nearest_closure(within_limits=False)
    if free_error <= mechanism.tolerance:
        blocking = mechanism.outside(free_q) or [closure]
        message = f"loop {closure.name!r} cannot close within the limits of {listed(j.name for j in blocking)}"
        needed = ", ".join(f"{j.name}={free_q[j.q_index]:.4g}" for j in blocking if j.nq)
        hint = f"it closes at {needed}; widen the limits" if needed else "widen the limits"
    else:
        message = f"loop {closure.name!r} cannot close: at best it stays {1000 * max(gaps):.3g} mm open"
        parts = listed(joint.name for joint in mechanism.joints) or "its links"
        hint = f"check its anchors, and the positions and axes of {parts}"
    yield Problem(closure.source, closure.name, message, hint)


@_rules.rule("PHY005", Severity.WARNING)
def loop_open_at_rest(mechanism: _Mechanism) -> Iterator[Problem]:
    """A loop is open in the pose in which the file draws the robot.

    A simulator must pull it shut before the first step, and may find another branch of the mechanism than you
    meant. Gaps under a thousandth of the loop's size, and under half a millimetre, pass.
    """
    gaps = mechanism.gaps(mechanism.robot.rest_pose)
    if max(gaps) > mechanism.tolerance:
        closure = mechanism.closures[int(np.argmax(gaps))]
        others = [c.name for c, gap in zip(mechanism.closures, gaps, strict=True) if gap > mechanism.tolerance]
        message = f"loop {closure.name!r} is {1000 * max(gaps):.3g} mm open at rest"
        message += f"; the open loops are {listed(others)}" if len(others) > 1 else ""
        hint = "draw the links where the loop is shut, or correct its anchors"
        yield Problem(closure.source, closure.name, message, hint)


def check_loops(subject: Subject) -> Iterator[Finding]:
    """Yield at most one finding for each group of loops that share joints."""
    if subject.robot is None:
        return
    groups: list[tuple[set[str], list[Joint]]] = []
    for name, joints in subject.loop_joints.items():
        names, closures = {joint.name for joint in joints}, [subject.joint_named[name]]
        for group in [group for group in groups if group[0] & names]:
            groups.remove(group)
            names, closures = names | group[0], group[1] + closures
        groups.append((names, closures))
    for _, closures in groups:
        yield from islice(_rules.run(_Mechanism(subject, subject.robot, closures), subject.doubts), 1)
