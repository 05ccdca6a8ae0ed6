"""`assemble`: the configuration in which a mechanism's loops are closed."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robosim.diagnostics import SimulationError
from robosim.dynamics.dynamics import Dynamics
from robosim.model.cache import kept_with
from robosim.model.closing import LoopProjector, limits_on
from robosim.model.equations import Terms, cycles_beyond_limits
from robosim.model.shape_info import cycle_of
from robosim.robot import Robot
from robosim.runtime.arguments import exactly
from robosim.spatial import Array
from robosim.tables.equalities import EQUATION_COUNTS
from robosim.tables.members import members_of

# In radians, or lengths of the loop.
_GOOD_ENOUGH, _STRIDE = 1e-7, 0.05
_MOST_STRIDES, _RESTARTS = 400, 20


class AssemblyError(SimulationError, ValueError):
    """No configuration with the given joint values closes the loops."""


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
        q, error = solver.close_loops(guess, is_given)
        if error < solver.good_enough and not cycles_beyond_limits(robot, q, _GOOD_ENOUGH):
            return q
        best, least = (q, error) if error < least else (best, least)
    raise AssemblyError(solver.complaint(best, values, is_given))


def projector_of(dynamics: Dynamics, rows: NDArray[np.int64] | slice = slice(None)) -> LoopProjector:
    """Return a projector of these rows of the kernels' equations, which are far quicker to evaluate than NumPy's."""

    def terms(q: Array) -> Terms:
        closure = dynamics._closure(q, dynamics._zeros)
        return closure.error[..., rows], closure.jacobian[..., rows, :]

    return LoopProjector(dynamics._space, terms, dynamics._evaluator.scales, dynamics._evaluator.noise)


class _Solver:
    def __init__(self, robot: Robot) -> None:
        self.robot, self.dynamics = robot, Dynamics(robot)
        self.projector, tree = projector_of(self.dynamics), self.dynamics._evaluator.flat.tree
        self.space, self.scales = self.projector.space, self.projector.scales
        self.good_enough = max(_GOOD_ENOUGH, 3 * self.projector.noise)
        members = members_of(tree, True)[0]
        kinds = {joint.name: cycle_of(robot.shape, joint.index).kind for joint in members.cycles}
        self.owners = [f"cycle {name!r}" for name, kind in kinds.items() for _ in range(EQUATION_COUNTS[kind])]
        cycle_rows = len(self.owners)
        self.owners += [f"the coupling of {coupling.follower!r}" for coupling in members.couplings]
        # A base that carries a whole loop must not drift while the loop is closed.
        self.is_involved = np.asarray(self.dynamics.constraint_jacobian(robot.rest_pose + 0.01)[cycle_rows:].any(0))
        for cycle in robot.shape.cycles:
            self.is_involved[[dof for body in tree.loop(cycle.parent, cycle.child) for dof in tree.dofs_of(body)]] = (
                True
            )

    def guesses(self, begin: Array, goal: Array, is_given: NDArray[np.bool_]) -> Iterator[Array]:
        """Yield the end of a walk with the loops kept closed, and then other places to try."""
        q = self.close_loops(begin, is_given & False)[0]
        travel = self.space.difference(q, goal) * is_given
        reach = np.abs(travel / self.scales)[self.is_involved].max(initial=0.0) * bool(self.robot.shape.cycles)
        strides = min(int(reach / _STRIDE) + 1, _MOST_STRIDES)
        last = bend = np.zeros(self.robot.nv)
        for stride in range(strides - 1):
            # Going on along the same curve carries a linkage through a pose where its branches cross.
            guess = self.space.integrate(q, np.where(is_given, travel / strides, last + bend))
            before, q = q, self.close_loops(guess, is_given)[0]
            moved = self.space.difference(before, q)
            last, bend = moved, (moved - last) * (stride > 0)
        yield self.space.integrate(goal, np.where(is_given, 0.0, self.space.difference(goal, q) + last + bend))
        for spread in np.random.default_rng(0).uniform(-np.pi, np.pi, (_RESTARTS, self.robot.nv)):
            yield self.space.integrate(goal, spread * self.scales * (self.is_involved & ~is_given))

    def close_loops(self, q: Array, is_given: NDArray[np.bool_]) -> tuple[Array, float]:
        """Return where Newton's method gets to, and the largest error there."""
        is_movable = self.is_involved & ~is_given
        q, errors = self.projector.close(q, is_movable, limits_on(self.space, is_movable))
        return q, float(np.abs(errors).max(initial=0.0))

    def complaint(self, q: Array, values: Mapping[str, ArrayLike], is_given: NDArray[np.bool_]) -> str:
        errors = np.abs(self.dynamics.constraint_error(q))
        setting = (
            " with " + ", ".join(f"{name} = {np.asarray(value)}" for name, value in values.items()) if values else ""
        )
        if errors.max() < self.good_enough:
            name = cycles_beyond_limits(self.robot, q, _GOOD_ENOUGH)[0]
            return f"cycle {name!r} cannot close{setting} within its own limits"
        open_ones = dict.fromkeys(
            owner for owner, error in zip(self.owners, errors, strict=True) if error > 0.1 * errors.max()
        )
        lower, upper, _ = limits_on(self.space, self.is_involved & ~is_given)
        stopped = [
            repr(j.name)
            for j in self.robot.joints
            if j.nv == 1 and q[j.q_index] in (lower[j.q_index], upper[j.q_index])
        ]
        return f"{', '.join(open_ones)} cannot close{setting}" + (
            f" within the limits of {', '.join(stopped)}" if stopped else ""
        )
