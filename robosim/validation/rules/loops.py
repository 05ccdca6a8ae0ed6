"""Rules about closed loops: do they close at rest, and can they close at all?"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from robosim.description import Joint, JointType
from robosim.description.phrases import listed
from robosim.description.registry import Family, Problem
from robosim.diagnostics import Finding, Severity
from robosim.model.closing import LoopProjector, limits_on
from robosim.model.configurations import ConfigurationSpace
from robosim.model.equations import Terms, coupling_terms, cycle_excess, cycle_terms, stacked
from robosim.model.kinematics import link_poses
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.validation.rules.subject import Subject

_RESTARTS = 8
_MOST_UNKNOWNS = 150
_MIMIC_WEIGHT = 3.0  # So that a mechanism gives way at the loop.

_rules = Family["_Mechanism"]()


class _Mechanism:
    """Loops that share joints, and so must be closed together. Angles count as arcs on the loops' size."""

    def __init__(self, subject: Subject, robot: Robot, closures: list[Joint]) -> None:
        self.robot, self.closures = robot, closures
        joints = {joint.name: joint for closure in closures for joint in subject.loop_joints[closure.name]}
        self.joints = [joint for joint in joints.values() if joint.type is not JointType.FREE]
        self.is_floating = len(self.joints) < len(joints)
        origins = robot.shape.root_from_links_at_rest[[joint.index for joint in joints.values()], :3, 3]
        self.size = max(float(np.linalg.norm(np.ptp(origins, axis=0))) if joints else 0.0, 0.01)
        self.tolerance = min(1e-3 * self.size, 5e-4)
        self._limited = [j for j in self.joints if j.nv == 1 and j.lower < j.upper and subject.range_is_trusted(j)]
        self._mimics = [coupling for coupling in robot.couplings if not coupling.on_tendons]
        self._is_movable = self._dofs_of([*self.joints, *map(robot.joint, subject.followers)])
        dofs = robot.shape.dof_info
        self._scales = np.array([s for dof in dofs for s in [self.size] * dof.translations + [1.0] * dof.rotations])

    def gaps(self, q: Array) -> list[float]:
        """Return how far each loop is open, in m."""
        poses = link_poses(self.robot, q)
        return [self.size * math.hypot(*cycle_terms(self.robot, poses, c, self.size)[0]) for c in self.closures]

    def outside(self, q: Array) -> list[Joint]:
        """Return the joints on the loops that are outside their limits."""
        return [joint for joint in self._limited if not joint.lower - 1e-4 <= q[joint.q_index] <= joint.upper + 1e-4]

    def nearest_closure(self, within_limits: bool) -> tuple[float, Array]:
        """Return the least error found, in m, and the configuration that has it."""
        space, start = ConfigurationSpace(self.robot), self.robot.configuration()
        projector = LoopProjector(space, partial(self._terms, within_limits), self._scales)
        bounds = limits_on(space, self._dofs_of(self._limited if within_limits else []))
        best, spread = (math.inf, start), self._scales * self._dofs_of(self.joints)
        for restart, jump in enumerate(np.random.default_rng(0).normal(size=(_RESTARTS, self.robot.nv))):
            guess = space.integrate(start, spread * jump * (1.5 if restart else 0.01))
            q, errors = projector.close(guess, self._is_movable, bounds)
            if (error := self.size * math.hypot(*errors)) < best[0]:
                best = error, q
            if error <= self.tolerance:
                break
        return best

    def _dofs_of(self, joints: list[Joint]) -> NDArray[np.bool_]:
        return np.isin(range(self.robot.nv), [joint.v_index + k for joint in joints for k in range(joint.nv)])

    def _terms(self, within_limits: bool, q: Array) -> Terms:
        robot, poses = self.robot, link_poses(self.robot, q)
        excesses = [cycle_excess(robot, poses, c) if within_limits and c.lower < c.upper else 0 for c in self.closures]
        parts = [cycle_terms(robot, poses, c, self.size, e) for c, e in zip(self.closures, excesses, strict=True)]
        mimics = (coupling_terms(robot, q, coupling, self._scales) for coupling in self._mimics)
        return stacked(parts + [(_MIMIC_WEIGHT * errors, _MIMIC_WEIGHT * rows) for errors, rows in mimics])


@_rules.rule("PHY004", Severity.ERROR)
def loop_cannot_close(mechanism: _Mechanism) -> Iterator[Problem]:
    """No configuration was found that closes a loop within its joints' limits.

    A length or an anchor is wrong, or a limit is. The search starts from the rest pose and from several random
    ones.
    """
    rest = mechanism.robot.rest_pose
    if max(mechanism.gaps(rest)) <= mechanism.tolerance and not mechanism.outside(rest):
        return
    if mechanism.is_floating or sum(joint.nv for joint in mechanism.joints) > _MOST_UNKNOWNS:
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

    A simulator must pull it closed before the first step, and may find another branch of the mechanism than you
    meant. Gaps under a thousandth of the loop's size, and under half a millimetre, pass.
    """
    gaps = mechanism.gaps(mechanism.robot.rest_pose)
    if max(gaps) > mechanism.tolerance:
        closure = mechanism.closures[int(np.argmax(gaps))]
        others = [c.name for c, gap in zip(mechanism.closures, gaps, strict=True) if gap > mechanism.tolerance]
        message = f"loop {closure.name!r} is {1000 * max(gaps):.3g} mm open at rest"
        message += f"; the open loops are {listed(others)}" if len(others) > 1 else ""
        hint = "draw the links where the loop is closed, or correct its anchors"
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
