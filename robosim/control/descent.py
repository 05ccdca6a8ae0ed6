"""Levenberg–Marquardt steps that stay within the joints' limits and keep cycles and couplings closed."""

import math
from typing import NamedTuple, Protocol

import daqp
import numpy as np
from scipy.linalg.lapack import dgesv  # At this size, numpy.linalg.solve spends most of its time on checks.

from robosim.control.search_space import SearchSpace
from robosim.model.closing import LONGEST_MOVE
from robosim.spatial import Array

_MOST_STEPS, _PATIENCE = 200, 4
# The damping is a multiple of the squared error, so that it fades as a solution comes near.
_FIRST_CAUTION, _LEAST_CAUTION, _LEAST_DAMPING = 0.1, 0.03, 1e-12
_REGULAR = 1e-13
_CLOSURE_WEIGHT = 100.0


class StepBounds(NamedTuple):
    """A step d has entries up to `longest`, and `rows` d is `least` or more."""

    longest: Array
    rows: Array
    least: Array


class Problem(Protocol):
    """A `residual` that a step d of the search space lowers by `jacobian` d, until its square is `good_enough`."""

    good_enough: float
    inertia: Array

    def residual(self, q: Array) -> Array: ...

    def jacobian(self, q: Array) -> Array: ...


class Descent:
    def __init__(self, space: SearchSpace) -> None:
        self.space = space

    def run(self, problem: Problem, q: Array, stalled: float) -> tuple[Array, float]:
        """Return where the descent ends, and the squared residual there."""
        residual = problem.residual(q)
        costs, caution = [cost := float(residual @ residual)], _FIRST_CAUTION
        for count in range(_MOST_STEPS if self.space.dofs.size else 0):
            if not problem.good_enough < cost < math.inf or (count > _PATIENCE and cost > stalled * costs[-_PATIENCE]):
                break
            trial = self.step(q, problem.jacobian(q), residual, (caution * cost + _LEAST_DAMPING) * problem.inertia)
            if trial is not None and (lower := float((left := problem.residual(trial)) @ left)) < cost:
                q, residual, cost, caution = trial, left, lower, max(caution / 2, _LEAST_CAUTION)
            else:
                caution *= 10
            costs.append(cost)
        return q, cost

    def towards(self, q: Array, wanted: Array) -> Array:
        """Return `wanted`, or as near to it as a mechanism gets from `q` without being taken apart."""
        return self.run(_Posture(self.space, wanted), q, 0.98)[0] if self.space.closure_rows.size else wanted

    def step(
        self,
        q: Array,
        jacobian: Array,
        residual: Array,
        damping: Array | float,
        pull: Array | float = 0.0,
        bounds: StepBounds | None = None,
    ) -> Array | None:
        """Return where the best step leads. It is damped towards `pull`, and stays within the limits and the bounds."""
        space, normal, slope = self.space, jacobian.T @ jacobian, residual @ jacobian + damping * pull
        if is_tied := space.closure_rows.size:
            rows = _CLOSURE_WEIGHT * space.closure_jacobian(q)
            normal, damping = normal + rows.T @ rows, damping + 1e-9
        normal.flat[:: len(normal) + 1] += damping
        step = _within(normal, slope, space.room(q), bounds)
        return (
            space.close_loops(space.moved(q, step / max(1.0, np.abs(step).max() / LONGEST_MOVE)))
            if is_tied
            else space.moved(q, step)
        )


def _within(normal: Array, slope: Array, room: Array, bounds: StepBounds | None) -> Array:
    """Solve the normal equations within bounds. Most steps meet none, and need no quadratic program."""
    step: Array = dgesv(normal, slope)[2]
    if bounds is None and (room[0] <= step).all() and (step <= room[1]).all():
        return step
    longest, rows, least = bounds or (math.inf, np.zeros((0, len(step))), np.zeros(0))
    lower, upper, scale = *room.clip(-longest, longest).clip(-1e30, 1e30), 1 / normal.diagonal().max()
    for floor in (least, np.minimum(least, 0.0)):  # What is too near already may not be able to back away.
        ends = np.concatenate([upper, np.full(len(floor), 1e30)]), np.concatenate([lower, floor])
        step, _, outcome, _ = daqp.solve(
            normal * scale + _REGULAR * np.eye(len(step)), -slope * scale, rows, *ends, primal_tol=1e-10
        )
        if outcome > 0:
            return np.asarray(step)
    return np.zeros(len(slope))


class _Posture:
    good_enough = 1e-2

    def __init__(self, space: SearchSpace, wanted: Array) -> None:
        self._space, self._wanted, self.inertia = space, wanted, np.ones(len(space.dofs))

    def residual(self, q: Array) -> Array:
        space = self._space
        return np.where(space.is_input, space.dynamics.difference(q, self._wanted)[space.dofs] / space.scales, 0.0)

    def jacobian(self, q: Array) -> Array:
        return np.diag(self._space.is_input * 1.0)
