"""`assemble`: the configuration in which a mechanism's loops are shut."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robosim.description import CycleKind
from robosim.diagnostics import SimulationError
from robosim.model.keeping import kept_with
from robosim.model.rest import cycle_frames, link_poses
from robosim.model.robot import Robot
from robosim.sim.arguments import exactly
from robosim.sim.configurations import ConfigurationSpace
from robosim.sim.dynamics import Dynamics
from robosim.spatial import Array, inverse, quaternion_from_rotation
from robosim.tables.equalities import EQUATION_COUNTS
from robosim.tables.laws import is_limited
from robosim.tables.members import members_of

# In radians, or lengths of the loop.
_TOLERANCE, _GOOD_ENOUGH = 1e-13, 1e-7
_STRIDE, _LONGEST_MOVE = 0.05, 0.4
_MOST_STRIDES, _ITERATIONS, _RESTARTS = 400, 60, 20


class AssemblyError(SimulationError, ValueError):
    """No configuration with the given joint values shuts the loops."""


def assemble(robot: Robot, values: Mapping[str, ArrayLike] | None = None, start: ArrayLike | None = None) -> Array:
    """Return `q` (nq) with these joints set, in rad or m, and the others moved so that cycles and couplings hold.

    The joints travel there from `start`, by default the rest pose, so a linkage stays on its branch. Those that
    are solved for keep to their limits. Raises `SimulationError`, naming what cannot close.
    """
    values = dict(values or {})
    begin = robot.rest_pose if start is None else exactly("start", start, robot.nq)
    goal, given = begin.copy(), robot.configuration(values)
    is_given = np.zeros(robot.nv, dtype=bool)
    for joint in map(robot.joint, values):
        goal[joint.q_index : joint.q_index + joint.nq] = given[joint.q_index : joint.q_index + joint.nq]
        is_given[joint.v_index : joint.v_index + joint.nv] = True
    if not (robot.shape.cycles or robot.couplings):
        return goal
    solver = kept_with(robot, "assembly", lambda: _Solver(robot))
    best, least = goal, np.inf
    for guess in solver.guesses(begin, goal, is_given):
        q, error = solver.shut(guess, is_given)
        if error < solver.good_enough and not _cycles_beyond_limits(robot, q):
            return q
        best, least = (q, error) if error < least else (best, least)
    raise AssemblyError(solver.complaint(best, values, is_given))


def _cycles_beyond_limits(robot: Robot, q: Array) -> list[str]:
    limited = [joint for joint in robot.joints[len(robot.links) :] if is_limited(joint)]
    poses, beyond = link_poses(robot, q) if limited else np.zeros(0), []
    for joint in limited:
        on_parent, on_child = cycle_frames(robot, poses, joint)
        motion = inverse(on_parent) @ on_child
        value = float(motion[:3, 3] @ joint.axis)
        if joint.cycle_kind is CycleKind.HINGE:
            turn, middle = quaternion_from_rotation(motion[:3, :3]), (joint.lower + joint.upper) / 2
            value = middle + math.remainder(2 * math.atan2(turn[1:] @ joint.axis, turn[0]) - middle, math.tau)
        if not joint.lower - _GOOD_ENOUGH <= value <= joint.upper + _GOOD_ENOUGH:
            beyond.append(joint.name)
    return beyond


class _Solver:
    def __init__(self, robot: Robot) -> None:
        self.robot, self.dynamics, self.space = robot, Dynamics(robot), ConfigurationSpace(robot)
        tree, self.scales = self.dynamics._evaluator.flat.tree, self.dynamics._evaluator.scales
        self.noise = self.dynamics._evaluator.noise
        self.good_enough = max(_GOOD_ENOUGH, 3 * self.noise)
        members = members_of(tree, True)[0]
        self.owners = [f"cycle {j.name!r}" for j in members.cycles for _ in range(EQUATION_COUNTS[j.cycle_kind])]  # type: ignore[index]
        cycle_rows = len(self.owners)
        self.owners += [f"the coupling of {coupling.follower!r}" for coupling in members.couplings]
        # A base that carries a whole loop must not drift while the loop is shut.
        self.is_involved = np.asarray(self.dynamics.constraint_jacobian(robot.rest_pose + 0.01)[cycle_rows:].any(0))
        for cycle in robot.shape.cycles:
            self.is_involved[[dof for body in tree.loop(cycle.parent, cycle.child) for dof in tree.dofs_of(body)]] = (
                True
            )

    def guesses(self, begin: Array, goal: Array, is_given: NDArray[np.bool_]) -> Iterator[Array]:
        """Yield the end of a walk with the loops kept shut, and then other places to try."""
        q = self.shut(begin, is_given & False)[0]
        travel = self.space.difference(q, goal) * is_given
        reach = np.abs(travel / self.scales)[self.is_involved].max(initial=0.0) * bool(self.robot.shape.cycles)
        strides = min(int(reach / _STRIDE) + 1, _MOST_STRIDES)
        last = bend = np.zeros(self.robot.nv)
        for stride in range(strides - 1):
            # Going on along the same curve carries a linkage through a pose where its branches cross.
            guess = self.space.integrate(q, np.where(is_given, travel / strides, last + bend))
            before, q = q, self.shut(guess, is_given)[0]
            moved = self.space.difference(before, q)
            last, bend = moved, (moved - last) * (stride > 0)
        yield self.space.integrate(goal, np.where(is_given, 0.0, self.space.difference(goal, q) + last + bend))
        for spread in np.random.default_rng(0).uniform(-np.pi, np.pi, (_RESTARTS, self.robot.nv)):
            yield self.space.integrate(goal, spread * self.scales * (self.is_involved & ~is_given))

    def shut(self, q: Array, is_given: NDArray[np.bool_]) -> tuple[Array, float]:
        """Return where Newton's method gets to, and the largest error there."""
        is_movable = self.is_involved & ~is_given
        lower, upper = self._bounds(is_movable)
        q = np.clip(q, lower, upper)
        for _ in range(_ITERATIONS):
            error = self.dynamics.constraint_error(q)
            if (worst := float(np.abs(error).max(initial=0.0))) < _TOLERANCE:
                break
            step = self._newton_step(q, error, is_movable, lower, upper)
            if np.abs(step / self.scales).max(initial=0.0) < 1e-15 + 1e-9 * self.noise:
                break
            q = np.clip(self.space.integrate(q, step), lower, upper)
        else:
            worst = float(np.abs(self.dynamics.constraint_error(q)).max())
        return q, worst

    def _bounds(self, is_movable: NDArray[np.bool_]) -> tuple[Array, Array]:
        is_bounded = np.zeros(self.robot.nq, dtype=bool)
        is_bounded[self.space.plain_q] = is_movable[self.space.plain_v]
        return np.where(is_bounded, self.space.bounds[0], -np.inf), np.where(is_bounded, self.space.bounds[1], np.inf)

    def _newton_step(self, q: Array, error: Array, is_movable: NDArray[np.bool_], lower: Array, upper: Array) -> Array:
        jacobian, is_free, plain_q = self.dynamics.constraint_jacobian(q), is_movable.copy(), self.space.plain_q
        cutoff = max(float(np.clip(np.abs(error).max(), 1e-8, 0.01)), self.noise)
        while True:
            step = np.linalg.lstsq(jacobian * self.scales * is_free, -error, rcond=cutoff)[0] * is_free
            along = step[self.space.plain_v]
            is_blocked = ((along < 0) & (q <= lower)[plain_q]) | ((along > 0) & (q >= upper)[plain_q])
            if not is_blocked.any():
                return np.asarray(step * self.scales / max(1.0, np.abs(step).max(initial=0.0) / _LONGEST_MOVE))
            is_free[self.space.plain_v[is_blocked]] = False

    def complaint(self, q: Array, values: Mapping[str, ArrayLike], is_given: NDArray[np.bool_]) -> str:
        errors = np.abs(self.dynamics.constraint_error(q))
        setting = (
            " with " + ", ".join(f"{name} = {np.asarray(value)}" for name, value in values.items()) if values else ""
        )
        if errors.max() < self.good_enough:
            return f"cycle {_cycles_beyond_limits(self.robot, q)[0]!r} cannot close{setting} within its own limits"
        open_ones = dict.fromkeys(
            owner for owner, error in zip(self.owners, errors, strict=True) if error > 0.1 * errors.max()
        )
        lower, upper = self._bounds(self.is_involved & ~is_given)
        stopped = [
            repr(j.name)
            for j in self.robot.joints
            if j.nv == 1 and q[j.q_index] in (lower[j.q_index], upper[j.q_index])
        ]
        return f"{', '.join(open_ones)} cannot close{setting}" + (
            f" within the limits of {', '.join(stopped)}" if stopped else ""
        )
