"""The quickest pace along a path, by reachability analysis (Pham and Pham).

With x the squared speed along the path and u its acceleration, each limit at each place is a row a u + b x ≤ c.
"""

import math

import numpy as np

from robosim.control.blending import RoundedPath
from robosim.control.motions import QUICKEST_START
from robosim.control.motors import top_speeds
from robosim.control.planning import ToolSpeed
from robosim.control.plant import Plant
from robosim.control.targets import Setpoint
from robosim.spatial import Array

_INTERVALS, _FEWEST_A_PIECE, _FEWEST_IF_SLIGHT = 400, 6, 2
_SLIGHT_TURN = 0.05  # In rad.
_DAMPED_PASSES = 3


class TimedPath:
    """A path at its quickest pace within the `accelerations` (nv) and the plant's limits, from time zero."""

    def __init__(self, plant: Plant, path: RoundedPath, accelerations: Array, tool: ToolSpeed | None) -> None:
        is_slight = (path.turns < _SLIGHT_TURN) & (len(path.turns) > _INTERVALS / _FEWEST_A_PIECE)
        fewest = np.where(is_slight, _FEWEST_IF_SLIGHT, _FEWEST_A_PIECE)
        counts = np.maximum(np.ceil(_INTERVALS * path.lengths / path.lengths.sum()), fewest).astype(int)
        self._path, self._pieces = path, np.repeat(np.arange(len(counts)), counts)
        steps = np.repeat(path.lengths / counts, counts)
        ranks = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        self._places, self._is_stop = ranks * steps, (ranks == 0) & path.stops[self._pieces]
        # Each interval keeps the limits at both of its ends.
        q, heading, bend = path(self._pieces[:, None], self._places[:, None] + steps[:, None] * (0, 1))
        fastest = _fastest(plant, q, heading, tool)
        ceilings = np.r_[np.where(self._is_stop, 0.0, fastest[:, 0]), 0.0]
        (a, b, c, drag), squares = rows(plant, q, heading, bend, accelerations), np.minimum(fastest, 1e12)
        for _ in range(_DAMPED_PASSES if drag.any() else 1):
            # Damping grows with √x, which is below its tangent at any guess.
            guess = np.minimum(np.sqrt(squares)[..., None].clip(1e-3), c / drag.clip(1e-300)).clip(1e-12)
            slope, spare = b + drag / (2 * guess), c - drag * guess / 2
            by_u = a + slope * 2 * steps[:, None, None] * np.array([[0], [1]])
            x = _quickest(steps, ceilings, *(terms.reshape(len(steps), -1) for terms in (by_u, slope, spare)))
            squares = np.c_[x[:-1], x[1:]]
        self._speeds, self._accelerations = np.sqrt(x), np.diff(x) / (2 * steps)
        self._times = np.r_[0.0, np.cumsum(2 * steps / (self._speeds[:-1] + self._speeds[1:]))]
        self.duration = float(self._times[-1])

    @property
    def stops(self) -> Array:
        """When it is at rest: at both ends, and at sharp corners."""
        return np.compress(np.r_[self._is_stop, True], self._times)

    def __call__(self, time: Array) -> Setpoint:
        """Take times from zero to the duration."""
        k = np.searchsorted(self._times[1:-1], time, side="right")
        since, u = time - self._times[k], self._accelerations[k]
        q, heading, bend = self._path(self._pieces[k], self._places[k] + since * (self._speeds[k] + since * u / 2))
        rate = (self._speeds[k] + since * u)[..., None]
        return q, heading * rate, heading * u[..., None] + bend * rate**2


def _fastest(plant: Plant, q: Array, heading: Array, tool: ToolSpeed | None) -> Array:
    """Return the most x that the speeds of the joints and of the tool allow."""
    shares = np.abs(heading / top_speeds(plant.dynamics.robot)).max(axis=-1)
    if tool:
        speeds = np.linalg.norm(
            plant.dynamics.link_velocity(q, heading, tool.link).reshape(*shares.shape, 2, 3), axis=-1
        )
        shares = np.maximum(shares, (speeds / (tool.linear, tool.angular)).max(axis=-1))
    with np.errstate(divide="ignore"):
        return np.asarray(1 / shares**2)


def rows(plant: Plant, q: Array, heading: Array, bend: Array, limits: Array) -> tuple[Array, ...]:
    """Return a, b and c, and the damping that adds to the left side in proportion to √x."""
    dynamics, motors, robot, still = plant.dynamics, plant.motors, plant.dynamics.robot, np.zeros(heading.shape)
    weight = dynamics.gravity_torque(q)
    steady = plant.weight(q) - plant.passive.springs(q) - plant.passive.friction(heading)
    inertial, curving = dynamics.inverse(q, still, heading) - weight, dynamics.inverse(q, heading, bend) - weight
    efforts = np.stack([inertial, curving, steady, heading @ plant.passive.damping], axis=-1)
    carried = [
        plant.carrying(*pair) for pair in zip(q.reshape(-1, robot.nq), efforts.reshape(-1, robot.nv, 4), strict=True)
    ]
    a, b, steady, drag = np.moveaxis(np.reshape(carried, (*q.shape[:2], len(motors.dofs), 4)), -1, 0)
    is_bounded = np.isfinite(motors.strength) & a.any(axis=(0, 1))
    spare = np.concatenate([motors.most - steady, steady - motors.least], axis=-1)
    if spare.size and spare.min() <= 0:
        name = motors.joints[spare.min(axis=(0, 1)).argmin() % len(motors.dofs)].name
        raise ValueError(
            f"the effort limit of joint {name!r} cannot hold the robot and its load still all along this path"
        )
    is_limited = np.isfinite(limits) | np.isin(np.arange(robot.nv), motors.dofs[is_bounded])
    limits = np.where(is_limited, limits, top_speeds(robot) / QUICKEST_START)
    c = np.concatenate([spare, np.broadcast_to(np.tile(limits, 2), (*q.shape[:2], 2 * robot.nv))], axis=-1)
    terms = [np.concatenate([e, -e, j, -j], axis=-1) for e, j in ((a, heading), (b, bend), (drag, still))]
    is_kept = np.isfinite(c).all(axis=(0, 1)) & (terms[0].any(axis=(0, 1)) | terms[1].any(axis=(0, 1)))
    return terms[0][..., is_kept], terms[1][..., is_kept], c[..., is_kept], terms[2][..., is_kept].clip(0)


def _quickest(steps: Array, ceilings: Array, a: Array, b: Array, c: Array) -> Array:
    """Return x at each end of the intervals: backwards the most from which one can still stop, then forwards."""
    x = ceilings.copy()
    for k in reversed(range(len(steps))):
        terms = np.array([[*a[k], 2 * steps[k], -2 * steps[k]], [*b[k], 1.0, -1.0], [*c[k], x[k + 1], 0.0]])
        (a1, b1, c1), (a2, b2, c2) = terms[:, terms[0] >= 0, None], terms[:, terms[0] < 0]
        slopes = a1 * b2 - a2 * b1  # A row that bounds u from above and one that does from below leave one for x.
        x[k] = min(
            x[k], np.divide(a1 * c2 - a2 * c1, slopes, out=np.full(slopes.shape, math.inf), where=slopes > 0).min()
        )
    for k, step in enumerate(steps):
        rises = a[k] > 1e-12
        u = ((c[k] - b[k] * x[k])[rises] / a[k][rises]).min(initial=math.inf)
        x[k + 1] = min(x[k + 1], max(x[k] + 2 * step * u, 1e-12))
    return x
