"""Shutting loops outside the kernels: Newton's method, damped wherever a full step would open them further."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robosim.description import Joint
from robosim.model.configurations import ConfigurationSpace
from robosim.model.equations import Terms
from robosim.spatial import Array, quaternion_from_rotation, rotation_about

# In radians, or lengths of the loop. A longer move could land a linkage in another way of putting it together.
LONGEST_MOVE, _TOLERANCE = 0.4, 1e-13
_STALLED = 1 - 1e-6


class Bounds(NamedTuple):
    """The least and the most of each entry of `q`, and the spherical joints that must keep to their cones."""

    lower: Array
    upper: Array
    cones: Sequence[Joint] = ()

    def confined(self, q: Array) -> Array:
        q = np.minimum(np.maximum(q, self.lower), self.upper)
        for joint in self.cones:
            quaternion = q[joint.q_index : joint.q_index + 4]
            sine = math.copysign(math.hypot(*quaternion[1:]), quaternion[0])
            if abs(sine) > math.sin(joint.upper / 2):
                quaternion[:] = quaternion_from_rotation(rotation_about(quaternion[1:] / sine, joint.upper))
        return q


def limits_on(space: ConfigurationSpace, is_limited: NDArray[np.bool_]) -> Bounds:
    """Return the bounds that hold these dofs (nv) to their joints' limits, and leave the others free."""
    lower, upper = space.bounds
    is_bounded = np.zeros(len(lower), dtype=bool)
    is_bounded[space.plain_q] = is_limited[space.plain_v]
    return Bounds(np.where(is_bounded, lower, -np.inf), np.where(is_bounded, upper, np.inf))


@dataclass(frozen=True, eq=False)
class Closer:
    """`scales` (nv) is how much of each dof counts as one radian. Directions weaker than `noise` are left open."""

    space: ConfigurationSpace
    terms: Callable[[Array], Terms]
    scales: Array
    noise: float = 0.0

    def shut(self, q: Array, is_movable: NDArray[np.bool_], bounds: Bounds, steps: int = 60) -> tuple[Array, Array]:
        """Move these dofs (nv) until the equations hold or get no nearer. Return that `q`, and its errors."""
        q, damping = bounds.confined(q), 0.0
        errors, rows = self.terms(q)
        for _ in range(steps):
            if not _TOLERANCE <= np.abs(errors).max(initial=0.0) < math.inf:
                break
            step = self._step(q, errors, rows * self.scales, is_movable.copy(), bounds, damping)
            if (longest := np.abs(step).max(initial=0.0)) < 1e-15 + 1e-9 * self.noise:
                break
            trial = bounds.confined(self.space.integrate(q, step * self.scales / max(1.0, longest / LONGEST_MOVE)))
            left, trial_rows = self.terms(trial)
            before, after = math.hypot(*errors), math.hypot(*left)
            if after < before:
                q, errors, rows, damping = trial, left, trial_rows, damping / 3
                if after > _STALLED * before:
                    break
            else:
                damping = max(10 * damping, 0.1 * before)
        return q, errors

    def _step(
        self, q: Array, errors: Array, rows: Array, is_free: NDArray[np.bool_], bounds: Bounds, damping: float
    ) -> Array:
        """Return the least-squares step in radians, with each dof held that it would press against a bound."""
        plain_q, plain_v = self.space.plain_q, self.space.plain_v
        # While a loop is open its redundant equations look independent, to about the size of the error.
        cutoff = max(min(max(np.abs(errors).max(), 1e-8), 0.01), self.noise)
        while True:
            step = np.zeros(len(is_free))
            left, strengths, right = np.linalg.svd(rows[:, is_free], full_matrices=False)
            is_strong = strengths > cutoff * strengths.max(initial=0.0)
            step[is_free] = -(errors @ left * strengths / np.where(is_strong, strengths**2 + damping, np.inf)) @ right
            along = step[plain_v]
            is_blocked = ((along < 0) & (q <= bounds.lower)[plain_q]) | ((along > 0) & (q >= bounds.upper)[plain_q])
            if not is_blocked.any():
                return step
            is_free[plain_v[is_blocked]] = False
