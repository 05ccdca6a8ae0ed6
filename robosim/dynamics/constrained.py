"""The derivatives of the acceleration while cycles and couplings hold."""

import numpy as np

from robosim.dynamics.closure import times
from robosim.dynamics.dynamics import Dynamics
from robosim.spatial import Array

_PROBE = 1e-5  # In radians. Central differences of this width are good to about its square.


def constrained_derivatives(dynamics: Dynamics, q: Array, v: Array, tau: Array) -> tuple[Array, Array, Array]:
    """Return the derivatives of `constrained_forward` by `q`, `v` and `tau`. All take batch axes.

    They follow from M a + b = tau + Jᵀ λ and J a + curvature = 0. The tree's part is exact; J and the curvature are
    differenced.
    """
    if not (dynamics.robot.shape.cycles or dynamics.robot.couplings):
        return dynamics.forward_derivatives(q, v, tau)
    a, terms, nv = dynamics.constrained_forward(q, v, tau), dynamics._closure(q, v), dynamics.robot.nv
    by_q, by_v, M = dynamics.inverse_derivatives(q, v, a)
    found = terms.directions()
    is_strong, right = found.strengths > 0, found.right
    mixing = (found.left * found.inverses()[..., None, :]).swapaxes(-1, -2)  # To orthonormal rows.
    rows = mixing @ terms.jacobian
    multipliers = times(mixing.swapaxes(-1, -2), times(right, (dynamics.inverse(q, v, a) - tau) * terms.scales))

    def conditions(positions: Array, speeds: Array) -> Array:
        moved = dynamics._closure(positions, speeds)
        pushed = times(moved.jacobian.swapaxes(-1, -2), multipliers[..., None, :])
        return np.concatenate([pushed, times(moved.jacobian, a[..., None, :]) + moved.curvature], -1).swapaxes(-1, -2)

    at, speeds, probes = q[..., None, :], v[..., None, :], _PROBE * terms.scales
    ahead, behind = (conditions(dynamics.integrate(at, np.diag(side * probes)), speeds) for side in (1, -1))
    moving = (ahead - behind) / (2 * probes)
    speeding = (conditions(at, speeds + np.eye(nv)) - conditions(at, speeds - np.eye(nv))) / 2  # Quadratic, so exact.
    inverse = np.linalg.inv(M)
    response = inverse @ rows.swapaxes(-1, -2)
    shares = response @ np.linalg.inv(rows @ response + np.eye(rows.shape[-2]) * ~is_strong[..., None])
    by_tau, by_gap = inverse - shares @ response.swapaxes(-1, -2), -shares @ mixing
    by_q = by_tau @ (moving[..., :nv, :] - by_q) + by_gap @ moving[..., nv:, :]
    return by_q, by_gap @ speeding[..., nv:, :] - by_tau @ by_v, by_tau
