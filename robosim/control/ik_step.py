"""One step of differential inverse kinematics.

Gauss–Newton drops the curvature of the targets, which is fair only if the step meets them. Out of reach, it then
overshoots the stretched pose in every step. So the curvature along the miss that a step leaves is put back.
"""

import numpy as np

from robosim.control.descent import StepBounds
from robosim.control.ik_search import Search
from robosim.control.motors import top_speeds
from robosim.control.targets import Configuration
from robosim.spatial import Array

_DAMPING, _DAMPING_BY_MISS = 1e-3, 0.01
_POSTURE_TIME = 0.3  # In s: how soon steps come near a posture.
_APPROACH_TIME = 0.1  # In s: how soon they come near an obstacle.
_LOOKAHEAD = 0.1  # Steps slow down for obstacles within this share of the reach.
_PROBE = 1e-6
_MOST_TRIES = 16


def step(search: Search, dt: float, posture: Configuration | None) -> Array:
    """Return where the step ends. The straight way there keeps the margin."""
    space, goal, clearance, q = search.space, search.goal, search.clearance, search.scene.start
    if not space.dofs.size:
        return q
    longest = dt * top_speeds(space.robot)[space.dofs] / space.scales
    bounds = StepBounds(longest, np.zeros((0, len(space.dofs))), np.zeros(0))
    if clearance:
        rooms, rates = clearance.rooms(q, _LOOKAHEAD * space.reach)
        bounds = _with_rows(search, bounds, rates, -rooms * min(0.5, dt / _APPROACH_TIME))
    jacobian, residual = goal.jacobian(q), goal.residual(q)
    pull = 0.0 if posture is None else search.way_to(q, posture) * min(dt / _POSTURE_TIME, 1.0)
    damping = (_DAMPING + _DAMPING_BY_MISS * residual @ residual) * goal.inertia
    end = search.descent.step(q, jacobian, residual, damping, pull, bounds)
    left = residual if end is None else residual - jacobian @ search.way_to(q, end)
    if np.linalg.norm(left) > _DAMPING / 10:
        jacobian = np.vstack([jacobian, _curvature(search, q, jacobian, left)])
        residual = np.r_[residual, np.zeros(len(space.dofs))]
        end = search.descent.step(q, jacobian, residual, damping, pull, bounds)
    for attempt in range(_MOST_TRIES):
        blockage = None if end is None or clearance is None else clearance.blockage_of_step(q, end)
        if end is not None and blockage is None:
            return end
        way = bounds.longest if end is None else search.way_to(q, end)
        if clearance and blockage and attempt % 2 == 0:
            # The way bends towards something. Bound it as it is at the end, or where it is first too near.
            for share in (blockage.share, 1.0):
                rooms, rates = clearance.rooms(space.moved(q, share * way), 0.0)
                least = rates[:, space.dofs] * space.scales @ way - rooms / max(share, 1e-3)
                bounds = _with_rows(search, bounds, rates[rooms > -clearance.margin], least[rooms > -clearance.margin])
        else:
            bounds = bounds._replace(longest=bounds.longest * np.abs(way / bounds.longest).max(initial=1e-9) / 2)
        end = search.descent.step(q, jacobian, residual, damping, pull, bounds)
    return q


def _with_rows(search: Search, bounds: StepBounds, rates: Array, least: Array) -> StepBounds:
    space = search.space
    rows = rates[:, space.dofs] * space.scales / space.reach
    return StepBounds(bounds.longest, np.vstack([bounds.rows, rows]), np.r_[bounds.least, least / space.reach])


def _curvature(search: Search, q: Array, jacobian: Array, miss: Array) -> Array:
    """Return rows whose square is the size of the second derivative of the targets, along a miss."""
    space, probes = search.space, np.zeros((len(search.space.dofs), search.space.robot.nv))
    probes[range(len(probes)), space.dofs] = _PROBE * space.scales
    slopes = np.array([miss @ search.goal.jacobian(near) for near in space.dynamics.integrate(q, probes)])
    changes = (slopes - miss @ jacobian) / _PROBE
    values, vectors = np.linalg.eigh(changes + changes.T)
    return np.asarray(np.sqrt(np.abs(values) / 2)[:, None] * vectors.T)
