"""Closing loops outside the kernels: Newton's method, damped wherever a full step would open them further."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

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


class Directions(NamedTuple):
    """Equations as `left` · diag(`strengths`) · `right`. The strengths of the redundant directions are zero."""

    left: Array
    strengths: Array
    right: Array

    @property
    def rank(self) -> Any:
        return np.count_nonzero(self.strengths, axis=-1)

    def inverses(self, damping: Array | float = 0.0) -> Array:
        """Return 1 / `strengths`, damped as by Levenberg and Marquardt, and zero for the redundant directions."""
        return self.strengths / np.where(self.strengths > 0, self.strengths**2 + damping, 1.0)

    def solve(self, wanted: Array, damping: Array | float = 0.0) -> Array:
        """Return the shortest x with which the equations come nearest to `wanted`."""
        along = wanted[..., None, :] @ self.left * self.inverses(damping)[..., None, :]
        return np.asarray((along @ self.right[..., : along.shape[-1], :])[..., 0, :])


def truncated_svd(rows: Array, cutoff: Array | float, is_relative: bool = False, is_full: bool = False) -> Directions:
    """Tell real equations (…×m×n, free of units) from redundant ones: those no stronger than the `cutoff`.

    If it `is_relative`, it is a share of the strongest. If `is_full`, `right` goes on with the motions that are left.
    """
    left, strengths, right = np.linalg.svd(rows, full_matrices=is_full)
    is_strong = strengths > (cutoff * strengths[..., :1] if is_relative else cutoff)
    return Directions(left[..., : strengths.shape[-1]], strengths * is_strong, right)


@dataclass(frozen=True, eq=False)
class LoopProjector:
    """`scales` (nv) is how much of each dof counts as one radian. Directions weaker than `noise` are left open."""

    space: ConfigurationSpace
    terms: Callable[[Array], Terms]
    scales: Array
    noise: float = 0.0

    def close(self, q: Array, is_movable: NDArray[np.bool_], bounds: Bounds, steps: int = 60) -> tuple[Array, Array]:
        """Move these dofs (nv) until the equations hold or get no nearer. Return that `q`, and its errors.

        If `terms` takes batch axes, so does this; the configurations are then accepted or damped together.
        """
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
            before, after = (math.sqrt(np.vdot(each, each)) for each in (errors, left))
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
        at_lower, at_upper = (q <= bounds.lower)[..., plain_q], (q >= bounds.upper)[..., plain_q]
        while True:
            step = np.zeros((*q.shape[:-1], len(is_free)))
            step[..., is_free] = truncated_svd(rows[..., is_free], cutoff, is_relative=True).solve(-errors, damping)
            is_blocked = np.where(step[..., plain_v] < 0, at_lower, at_upper & (step[..., plain_v] > 0))
            if not is_blocked.any():
                return step
            is_free[plain_v[np.nonzero(is_blocked)[-1]]] = False
