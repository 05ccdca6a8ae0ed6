"""Linear algebra on the equations of cycles and couplings, which may be redundant. All take batch axes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robosim.model.closing import Directions, truncated_svd
from robosim.spatial import Array


class Closure(NamedTuple):
    """C = `error`, Ċ = `jacobian` v and C̈ = `jacobian` v̇ + `curvature`, without units.

    `scales` (nv) is how much of each dof counts as one radian, and `cutoff` the weakest direction that counts.
    """

    error: Array
    jacobian: Array
    curvature: Array
    scales: Array
    cutoff: float

    def directions(self) -> Directions:
        return truncated_svd(self.jacobian * self.scales, self.cutoff)

    def independent(self) -> tuple[Array, Array]:
        """Return rows E and offsets e for which E v̇ + e = 0 says the same. Redundant rows are zero."""
        found = self.directions()
        offsets = times(found.left.swapaxes(-1, -2), self.curvature) * found.inverses()
        return found.right * (found.strengths > 0)[..., None] / self.scales, offsets


def times(matrix: NDArray[Any], vector: Array) -> Array:
    return np.asarray((matrix @ vector[..., None])[..., 0])


def constrained_acceleration(closure: Closure, mass_matrix: Array, free: Array) -> Array:
    """Return the acceleration nearest the free one that keeps the equations: Gauss's principle."""
    rows, offsets = closure.independent()
    response = np.linalg.solve(mass_matrix, rows.swapaxes(-1, -2))
    inverse_mass = rows @ response + np.eye(rows.shape[-2]) * ~rows.any(axis=-1, keepdims=True)
    impulses = np.linalg.solve(inverse_mass, (times(rows, free) + offsets)[..., None])
    return np.asarray(free - (response @ impulses)[..., 0])


def following(closure: Closure, is_driven: NDArray[np.bool_]) -> Array:
    """Return the matrix that takes rates of the equations to the least motion of the passive dofs that has them."""
    movable = closure.scales * ~is_driven
    found = truncated_svd(closure.jacobian * movable, closure.cutoff, is_relative=True)
    return np.asarray(((found.left * found.inverses()[..., None, :]) @ found.right * movable).swapaxes(-1, -2))


def completed(closure: Closure, rates: Array, is_driven: NDArray[np.bool_], offset: Array | float) -> Array:
    """Return `rates` with the passive entries changed as little as can be so that J rates + offset = 0."""
    return rates - times(following(closure, is_driven), times(closure.jacobian, rates) + offset)


def equivalent_torques(closure: Closure, torques: Array, is_driven: NDArray[np.bool_]) -> Array:
    """Return the least torques on the driven dofs that do the same work in every motion that is possible."""
    rows = closure.independent()[0] * closure.scales
    possible = (np.eye(len(is_driven)) - rows.swapaxes(-1, -2) @ rows) * closure.scales
    return times(np.linalg.pinv(possible * is_driven, rcond=1e-9), times(possible, torques)) * is_driven
