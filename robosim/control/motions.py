"""`PointToPoint`: smooth motions through configurations, timed by the robot's limits."""

import bisect
import itertools
import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from robosim.control.motors import Motors, top_speeds
from robosim.control.plant import Plant
from robosim.control.targets import (
    Configuration,
    Setpoint,
    checked_goal,
    configuration_from,
    rates_from,
    with_loops_closed,
)
from robosim.dynamics.dynamics import Dynamics
from robosim.model.cache import kept_with
from robosim.model.configurations import ConfigurationSpace
from robosim.robot import Robot
from robosim.runtime.arguments import exactly
from robosim.spatial import Array

_PEAK_SPEED, _PEAK_ACCELERATION = 15 / 8, 10 / math.sqrt(3)  # Of the quintic, over a unit of way and of time.
QUICKEST_START = 0.1  # In s: no joint accelerates harder than would take it to its top speed in this time.
# The share of a motor's spare effort that a motion may use, and the share of all its effort that counts as spare
# even if gravity takes more.
_EFFORT_SHARE, _LEAST_SPARE = 0.8, 0.05
_SAMPLES = 24


class PointToPoint:
    """A motion from `start` through each of `goals`, straight in joint space and at rest at each.

    Each is `q` (nq) or values by joint name, the other joints being as in the one before. Speed and acceleration
    are continuous. Each leg is as quick as the velocity and effort limits allow, times `speed` (up to 1), unless
    `duration` gives a longer total in s. Calling it with a time in s returns (q, v, a), so it is a controller's
    target; before `start_time` and after `end_time` it stands still. `acceleration` limits that of the joints, in
    rad/s² or m/s²: one number, one for each entry of `v`, or some by joint name.
    """

    def __init__(
        self,
        robot: Robot,
        start: Configuration,
        *goals: Configuration,
        duration: float | None = None,
        speed: float = 1.0,
        start_time: float = 0.0,
        acceleration: Configuration | None = None,
    ) -> None:
        if not goals:
            raise TypeError("a motion needs a start and at least one goal")
        if not 0 < speed <= 1:
            raise ValueError(f"speed is a share of the fastest motion, above 0 and up to 1, not {speed!r}")
        self._space, self._points = ConfigurationSpace(robot), [configuration_from(robot, "start", start)]
        for goal in goals:
            self._points.append(checked_goal(robot, goal, self._points[-1]))
        self._ways = [self._space.difference(*leg) for leg in itertools.pairwise(self._points)]
        plant, limits = plant_of(robot), acceleration_limits(robot, acceleration)
        times = (
            np.array([_least_time(plant, q, way, limits) for q, way in zip(self._points, self._ways, strict=False)])
            / speed
        )
        if duration is not None:
            if not times.sum() <= exactly("duration", duration):
                raise ValueError(f"the robot's limits need {times.sum():.4g} s for this motion, not {duration!r}")
            shares = times if times.any() else np.ones(len(times))
            times = shares * duration / shares.sum()
        self._times: list[float] = (exactly("start_time", start_time) + np.cumsum([0.0, *times])).tolist()

    @property
    def times(self) -> tuple[float, ...]:
        """When it is at the start and at each goal, in s."""
        return tuple(self._times)

    @property
    def duration(self) -> float:
        """How long it takes, in s."""
        return self._times[-1] - self._times[0]

    @property
    def end_time(self) -> float:
        """When it arrives at the last goal, in s."""
        return self._times[-1]

    def __call__(self, time: ArrayLike) -> Setpoint:
        """Return `q` (nq), `v` and `a` (nv) at a time in s. An array of times gives each of them a first axis."""
        if np.ndim(time):
            q, v, a = (np.array(part) for part in zip(*map(self, np.asarray(time)), strict=True))
            return q, v, a
        now = float(exactly("time", time))
        leg = bisect.bisect_right(self._times, now) - 1
        if not 0 <= leg < len(self._ways):
            return self._points[max(leg, 0)].copy(), 0 * self._ways[0], 0 * self._ways[0]
        span, way = self._times[leg + 1] - self._times[leg], self._ways[leg]
        share, rate, curve = _quintic((now - self._times[leg]) / span)
        return self._space.integrate(self._points[leg], share * way), rate / span * way, curve / span**2 * way


def _quintic(s: float) -> tuple[float, float, float]:
    """Return the path of least jerk from 0 to 1, and its two derivatives."""
    return s**3 * (10 - 15 * s + 6 * s * s), 30 * (s * (1 - s)) ** 2, 60 * s * (1 - s) * (1 - 2 * s)


def acceleration_limits(robot: Robot, given: Configuration | None) -> Array:
    """Return the narrower of the file's and the given limits (nv): one number, one for each dof, or some by name."""
    limits = np.array([joint.acceleration_limit or math.inf for joint in robot.joints for _ in range(joint.nv)])
    if given is not None:
        values = list(given.values()) if isinstance(given, Mapping) else [given]
        if not all(np.all(np.asarray(value, dtype=np.float64) > 0) for value in values):
            raise ValueError(f"acceleration must be above zero, not {given!r}")
        rates = rates_from(robot, "acceleration", np.full(robot.nv, given) if np.isscalar(given) else given)
        limits = np.minimum(limits, np.where(rates > 0, rates, math.inf))
    return limits


def plant_of(robot: Robot) -> Plant:
    return kept_with(robot, "plant", lambda: Plant(Dynamics(robot), Motors(robot)))


def _least_time(plant: Plant, start: Array, way: Array, accelerations: Array) -> float:
    robot, slowest, shares = plant.dynamics.robot, 0.0, way / top_speeds(plant.dynamics.robot)
    for first, translations, rotations in robot.shape.dof_info:
        parts = np.split(shares[first : first + translations + rotations], [translations])
        slowest = max(slowest, *(math.hypot(*part) for part in parts))
    steepest = max(QUICKEST_START * slowest, np.abs(way / accelerations).max(initial=0.0))
    time = max(_PEAK_SPEED * slowest, math.sqrt(_PEAK_ACCELERATION * steepest))
    return (
        max(time, _time_for_efforts(plant, start, way)) if time and np.isfinite(plant.motors.strength).any() else time
    )


def _time_for_efforts(plant: Plant, start: Array, way: Array) -> float:
    """Over a time T, the torques that the motion adds are inertial / T² + viscous / T."""
    dynamics, motors, time, q = plant.dynamics, plant.motors, 0.0, start
    names = [joint.name for joint in motors.joints]
    for share, rate, curve in map(_quintic, np.linspace(0, 1, _SAMPLES + 1)[1:-1].tolist()):
        q = with_loops_closed(dynamics.robot, dynamics.integrate(start, share * way), q)
        still, moving = (dynamics.constrained_inverse(q, k * rate * way, k * curve * way, names) for k in (0, 1))
        inertial, viscous = (moving - still)[motors.dofs], plant.carrying(q, plant.passive.damping @ way * rate)
        steady = plant.holding(q) + plant.carrying(q, -plant.passive.friction(way))
        for sign, limit in ((1, motors.most), (-1, motors.least)):
            spare = _EFFORT_SHARE * np.maximum(sign * (limit - steady), _LEAST_SPARE * motors.strength).clip(1e-12)
            linear, square = (sign * viscous).clip(0) / spare, (sign * inertial).clip(0) / spare
            time = max(time, float((linear / 2 + np.sqrt(linear**2 / 4 + square)).max()))
    return time
