"""Levenberg–Marquardt steps that stay within the joints' limits and keep cycles and couplings shut."""

import math
from typing import Protocol

import numpy as np
from scipy.linalg.lapack import dgesv  # At this size, numpy.linalg.solve spends most of its time on checks.

from robosim.control.search_space import SearchSpace
from robosim.model.closing import LONGEST_MOVE
from robosim.spatial import Array

_MOST_STEPS, _PATIENCE = 200, 4
# The damping is a multiple of the squared error, so that it fades as a solution comes near.
_FIRST_CAUTION, _LEAST_CAUTION, _LEAST_DAMPING = 0.1, 0.03, 1e-12
_CLOSURE_WEIGHT = 100.0


class Problem(Protocol):
    """A `residual` that a step d of the search space lowers by `jacobian` d, until its square is `good_enough`."""

    good_enough: float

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
            trial = self._advanced(q, problem.jacobian(q), residual, caution * cost + _LEAST_DAMPING)
            if trial is not None and (lower := float((left := problem.residual(trial)) @ left)) < cost:
                q, residual, cost, caution = trial, left, lower, max(caution / 2, _LEAST_CAUTION)
            else:
                caution *= 10
            costs.append(cost)
        return q, cost

    def towards(self, q: Array, wanted: Array) -> Array:
        """Return `wanted`, or as near to it as a mechanism gets from `q` without being taken apart."""
        return self.run(_Posture(self.space, wanted), q, 0.98)[0] if self.space.closure_rows.size else wanted

    def _advanced(self, q: Array, jacobian: Array, residual: Array, damping: float) -> Array | None:
        space, normal, slope = self.space, jacobian.T @ jacobian, residual @ jacobian
        if not space.closure_rows.size:
            return self._stepped(q, normal, slope, damping)
        rows = _CLOSURE_WEIGHT * space.closure_jacobian(q)
        return space.shut(self._stepped(q, normal + rows.T @ rows, slope, damping + 1e-9))

    def _stepped(self, q: Array, normal: Array, slope: Array, damping: float) -> Array:
        """Solve the normal equations, with each joint that they would take past a limit stopped at it."""
        space = self.space
        normal.flat[:: len(normal) + 1] += damping
        step = dgesv(normal, slope)[2]
        least, most = space.room(q)
        while (excess := np.maximum(least - step, step - most))[index := excess.argmax()] > 0:
            normal[index], slope[index] = 0.0, min(max(step[index], least[index]), most[index])
            normal[index, index], least[index], most[index] = 1.0, -math.inf, math.inf
            step = dgesv(normal, slope)[2]
        if space.closure_rows.size:
            step /= max(1.0, np.abs(step).max() / LONGEST_MOVE)
        return space.moved(q, step)


class _Posture:
    good_enough = 1e-2

    def __init__(self, space: SearchSpace, wanted: Array) -> None:
        self._space, self._wanted = space, wanted

    def residual(self, q: Array) -> Array:
        space = self._space
        return np.where(space.is_input, space.dynamics.difference(q, self._wanted)[space.dofs] / space.scales, 0.0)

    def jacobian(self, q: Array) -> Array:
        return np.diag(self._space.is_input * 1.0)
