"""`TimeOptimal`: the quickest motion along a path, by reachability analysis (Pham and Pham).

With x the squared speed along the path and u its acceleration, each limit at each place is a row a u + b x ≤ c.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from robosim.collision.paths import pathfinder
from robosim.control.blending import CHORD_ERROR, RoundedPath
from robosim.control.frames import reach_of
from robosim.control.holding import carried, held_links
from robosim.control.motions import QUICKEST_START, acceleration_limits, plant_of
from robosim.control.motors import top_speeds
from robosim.control.planning import Plan
from robosim.control.plant import Plant
from robosim.control.targets import Configuration, Setpoint, checked_goal, configuration_from
from robosim.model.configurations import ConfigurationSpace
from robosim.model.variants.arguments import within
from robosim.robot import Robot, checked_robot
from robosim.runtime.arguments import exactly, finite_array
from robosim.spatial import Array

_INTERVALS, _FEWEST_A_PIECE = 400, 6
_DAMPED_PASSES = 3


class TimeOptimal:
    """The quickest motion along `waypoints` (n×nq, or a `Plan`) within the velocity, acceleration and effort limits.

    It is used like a `PointToPoint`, and takes its `acceleration`, `speed` and `start_time`. It stops only at the
    ends, and at corners that cannot be rounded. A corner is cut by up to `deviation` in rad, as far as links stay
    `margin` m apart, above the `ground` if there is one; a `Plan` brings these two along.
    """

    def __init__(
        self,
        robot: Robot,
        waypoints: Plan | Sequence[Configuration] | ArrayLike,
        acceleration: Configuration | None = None,
        *,
        speed: float = 1.0,
        start_time: float = 0.0,
        deviation: float = 0.1,
        margin: float = 0.0,
        ground: bool = False,
    ) -> None:
        checked_robot(robot)
        if not 0 < speed <= 1:
            raise ValueError(f"speed is a share of the fastest motion, above 0 and up to 1, not {speed!r}")
        planned = (
            waypoints if isinstance(waypoints, Plan) else Plan(True, _points(robot, waypoints), "", margin, ground)
        )
        if not planned:
            raise ValueError(f"the plan has no path: {planned.reason}")
        self._robot, self._held, self._first = robot, held_links(robot, planned.holding), planned.waypoints[0]
        points, space, limits = (
            planned.waypoints.copy(),
            ConfigurationSpace(robot),
            acceleration_limits(robot, acceleration),
        )
        for at in (robot.joints[thing].q_index for thing in self._held):
            points[:, at : at + 7] = self._first[at : at + 7]
        self._times, self._path = np.full(1, exactly("start_time", start_time)), None
        if np.abs(space.difference(points[0], points)).max(initial=0.0) > 1e-12:
            room = within("margin", planned.margin) + CHORD_ERROR * max(
                reach_of(robot, link.name) for link in robot.links
            )
            moving = frozenset(
                j.index for j in robot.joints if np.ptp(points[:, j.q_index : j.q_index + j.nq], axis=0).any()
            )

            def is_free(chords: Array) -> bool:
                with pathfinder(robot, planned.ground, self._held, self._first) as finder:
                    finder.narrow(moving, room)
                    return finder.blockage(chords) is None

            self._path = RoundedPath(space, points, within("deviation", deviation), is_free)
            self._pace(plant_of(robot), self._path, limits, speed)

    @property
    def duration(self) -> float:
        """How long it takes, in s."""
        return float(self._times[-1] - self._times[0])

    @property
    def end_time(self) -> float:
        """When it arrives, in s."""
        return float(self._times[-1])

    def __call__(self, time: ArrayLike) -> Setpoint:
        """Return `q` (nq), `v` and `a` (nv) at a time in s. An array of times gives each of them a first axis."""
        now = finite_array("time", time)
        if self._path is None:
            still = np.zeros((*now.shape, self._robot.nv))
            return np.tile(self._first, (*now.shape, 1)), still, still.copy()
        within_it = now.clip(self._times[0], self._times[-1])
        k = np.searchsorted(self._times[1:-1], within_it, side="right")
        since, u = within_it - self._times[k], self._accelerations[k]
        q, heading, bend = self._path(self._pieces[k], self._places[k] + since * (self._speeds[k] + since * u / 2))
        is_moving = (self._times[0] <= now) & (now < self._times[-1])
        rate, u = ((value * is_moving)[..., None] for value in (self._speeds[k] + since * u, u))
        if self._held:
            q = np.apply_along_axis(lambda one: carried(self._robot, self._held, self._first, one), -1, q)
        return q, heading * rate, heading * u + bend * rate**2

    def _pace(self, plant: Plant, path: RoundedPath, limits: Array, speed: float) -> None:
        counts = np.maximum(np.ceil(_INTERVALS * path.lengths / path.lengths.sum()), _FEWEST_A_PIECE).astype(int)
        self._pieces, steps = np.repeat(np.arange(len(counts)), counts), np.repeat(path.lengths / counts, counts)
        ranks = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        self._places = ranks * steps
        # Each interval keeps the limits at both of its ends.
        q, heading, bend = path(self._pieces[:, None], self._places[:, None] + steps[:, None] * (0, 1))
        with np.errstate(divide="ignore"):
            fastest = np.square(top_speeds(self._robot) / heading).min(axis=2)
        ceilings = np.r_[np.where((ranks == 0) & path.stops[self._pieces], 0.0, fastest[:, 0]), 0.0]
        (a, b, c, drag), squares = _rows(plant, q, heading, bend, limits), np.minimum(fastest, 1e12)
        for _ in range(_DAMPED_PASSES if drag.any() else 1):
            # Damping grows with √x, which is below its tangent at any guess.
            guess = np.minimum(np.sqrt(squares)[..., None].clip(1e-3), c / drag.clip(1e-300)).clip(1e-12)
            slope, spare = b + drag / (2 * guess), c - drag * guess / 2
            by_u = a + slope * 2 * steps[:, None, None] * np.array([[0], [1]])
            x = _quickest(steps, ceilings, *(rows.reshape(len(steps), -1) for rows in (by_u, slope, spare)))
            squares = np.c_[x[:-1], x[1:]]
        self._speeds, self._accelerations = speed * np.sqrt(x), speed**2 * np.diff(x) / (2 * steps)
        self._times = self._times[0] + np.r_[0.0, np.cumsum(2 * steps / (self._speeds[:-1] + self._speeds[1:]))]


def _points(robot: Robot, waypoints: Sequence[Configuration] | ArrayLike) -> Array:
    if not np.iterable(waypoints) or not (given := list(waypoints)):
        raise ValueError("a motion needs at least one waypoint")
    points = [configuration_from(robot, "a waypoint", given[0])]
    for point in given[1:]:
        points.append(checked_goal(robot, point, points[-1]))
    return np.array(points)


def _rows(plant: Plant, q: Array, heading: Array, bend: Array, limits: Array) -> tuple[Array, ...]:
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
        raise ValueError(f"the effort limit of joint {name!r} cannot hold the robot still all along this path")
    is_limited = np.isfinite(limits) | np.isin(np.arange(robot.nv), motors.dofs[is_bounded])
    limits = np.where(is_limited, limits, top_speeds(robot) / QUICKEST_START)
    c = np.concatenate([spare, np.broadcast_to(np.tile(limits, 2), (*q.shape[:2], 2 * robot.nv))], axis=-1)
    rows = [np.concatenate([e, -e, j, -j], axis=-1) for e, j in ((a, heading), (b, bend), (drag, still))]
    is_kept = np.isfinite(c).all(axis=(0, 1)) & (rows[0].any(axis=(0, 1)) | rows[1].any(axis=(0, 1)))
    return rows[0][..., is_kept], rows[1][..., is_kept], c[..., is_kept], rows[2][..., is_kept].clip(0)


def _quickest(steps: Array, ceilings: Array, a: Array, b: Array, c: Array) -> Array:
    """Return x at each end of the intervals: backwards the most from which one can still stop, then forwards."""
    x = ceilings.copy()
    for k in reversed(range(len(steps))):
        rows = np.array([[*a[k], 2 * steps[k], -2 * steps[k]], [*b[k], 1.0, -1.0], [*c[k], x[k + 1], 0.0]])
        (a1, b1, c1), (a2, b2, c2) = rows[:, rows[0] >= 0, None], rows[:, rows[0] < 0]
        slopes = a1 * b2 - a2 * b1  # A row that bounds u from above and one that does from below leave one for x.
        x[k] = min(
            x[k], np.divide(a1 * c2 - a2 * c1, slopes, out=np.full(slopes.shape, math.inf), where=slopes > 0).min()
        )
    for k, step in enumerate(steps):
        rises = a[k] > 1e-12
        u = ((c[k] - b[k] * x[k])[rises] / a[k][rises]).min(initial=math.inf)
        x[k + 1] = min(x[k + 1], max(x[k] + 2 * step * u, 1e-12))
    return x
