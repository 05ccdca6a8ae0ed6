"""Motions, which give a setpoint at any time: `PointToPoint`, and a `MotionSequence` of several."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robosim.control.holding import with_held_masses
from robosim.control.motors import Motors, top_speeds
from robosim.control.plant import Plant
from robosim.control.scene import Scene, scene_of
from robosim.control.targets import (
    Configuration,
    Setpoint,
    checked_goal,
    rates_from,
    with_loops_closed,
)
from robosim.model.cache import kept_with
from robosim.model.configurations import ConfigurationSpace
from robosim.model.core import mocaps_of
from robosim.model.variants.arguments import within
from robosim.robot import Robot
from robosim.runtime.arguments import exactly, finite_array
from robosim.runtime.memory import require_memory
from robosim.sim.simulation import Simulation
from robosim.spatial import Array
from robosim.trajectory.trajectory import Trajectory, names_of

# Of the quintic, over a unit of way and of time.
_PEAK_SPEED, _PEAK_ACCELERATION, _PEAK_JERK = 15 / 8, 10 / math.sqrt(3), 60
QUICKEST_START = 0.1  # In s: no joint accelerates harder than would take it to its top speed in this time.
# The share of a motor's spare effort that a motion may use, and the share of all its effort that counts as spare
# even if gravity takes more.
_EFFORT_SHARE, _LEAST_SPARE = 0.8, 0.05
_SAMPLES = 24
_LONGEST_JUMP = 0.01  # In rad or m: by so much, a motion may begin beside the end of the one before.


class Motion(ABC):
    """Calling it with a time in s returns (q, v, a). Before it starts and after `end_time` it stands still."""

    _scene: Scene
    _times: list[float]

    @property
    def duration(self) -> float:
        """How long it takes, in s."""
        return self._times[-1] - self._times[0]

    @property
    def end_time(self) -> float:
        """When it arrives, in s."""
        return self._times[-1]

    @abstractmethod
    def __call__(self, time: ArrayLike) -> Setpoint:
        """Return `q` (nq), `v` and `a` (nv) at a time in s. An array of times gives each of them a first axis."""

    def trajectory(self, dt: float = 0.01) -> Trajectory:
        """Return a frame for every `dt` s until it has arrived, to save as a table or a video, or to join to runs."""
        robot, count = self._scene.original, math.ceil(self.duration / within("dt", dt, 1e-9) - 1e-9) + 1
        require_memory(count * 3 * robot.nq, f"{count:,} frames", "take a longer dt")
        time = self._times[0] + dt * np.arange(count)
        mocap = self._mocap(time) if mocaps_of(robot).links else None
        return Trajectory(time, *self(time)[:2], mocap=mocap, _names=names_of(robot), _robot=robot)

    def _mocap(self, time: Array) -> Array:
        poses = mocaps_of(self._scene.robot).rest if self._scene.mocap is None else self._scene.mocap
        return np.tile(poses, (len(time), 1, 1))

    @property
    def _scenes(self) -> list[Scene]:
        return [self._scene]


class MotionSequence(Motion):
    """One motion after the other, from `start_time` on, whatever their own were. A number is a pause of so many s.

    Each must begin where the one before it ends. It is used like a `PointToPoint`.
    """

    def __init__(self, *motions: Motion | float, start_time: float = 0.0) -> None:
        starts, self._motions, now = list[float](), list[Motion](), float(exactly("start_time", start_time))
        self._times = [now]
        for count, motion in enumerate(motions, 1):
            if isinstance(motion, Motion):
                if self._motions:
                    _check_continuity(self._motions[-1], motion, count)
                starts.append(now)
                self._motions.append(motion)
            elif not isinstance(motion, int | float):
                raise TypeError(
                    f"a sequence takes motions and pauses, not {type(motion).__name__}; TimeOptimal makes one"
                )
            now += motion.duration if isinstance(motion, Motion) else within("a pause", motion)
            self._times.append(now)
        if not self._motions:
            raise TypeError("a sequence needs at least one motion")
        self._starts, self._scene = starts, self._motions[0]._scene

    @property
    def times(self) -> tuple[float, ...]:
        """When it starts, and when each motion or pause ends, in s."""
        return tuple(self._times)

    def __call__(self, time: ArrayLike) -> Setpoint:
        """Return `q` (nq), `v` and `a` (nv) at a time in s. An array of times gives each of them a first axis."""
        now, robot = finite_array("time", time), self._scene.robot
        q, v, a = (np.empty((*now.shape, size)) for size in (robot.nq, robot.nv, robot.nv))
        for motion, is_its, own_time in self._shared_out(now):
            q[is_its], v[is_its], a[is_its] = motion(own_time)
        return q, v, a

    def _shared_out(self, time: Array) -> Iterator[tuple[Motion, NDArray[np.bool_], Array]]:
        owners = np.searchsorted(self._starts[1:], time, side="right")
        for index in np.unique(owners).tolist():
            motion, is_its = self._motions[index], np.asarray(owners == index)
            yield motion, is_its, time[is_its] - self._starts[index] + motion._times[0]

    def _mocap(self, time: Array) -> Array:
        return np.concatenate([motion._mocap(own_time) for motion, _, own_time in self._shared_out(time)])

    @property
    def _scenes(self) -> list[Scene]:
        return [scene for motion in self._motions for scene in motion._scenes]


def _check_continuity(before: Motion, after: Motion, count: int) -> None:
    """Free links are left alone, since a part may have fallen or settled."""
    robot = after._scene.robot
    if names_of(robot).joints != names_of(before._scene.robot).joints:
        raise ValueError(f"motion {count} is of another robot than the one before it")
    jumps = np.abs(after._scene.dynamics.difference(before(before.end_time)[0], after(after._times[0])[0]))
    for joint in (joint for joint in robot.joints if 0 < joint.nv < 6):
        if (jump := jumps[joint.v_index : joint.v_index + joint.nv].max()) > _LONGEST_JUMP:
            raise ValueError(f"motion {count} begins with {joint.name!r} {jump:.3g} from where the one before it ends")


class PointToPoint(Motion):
    """A motion from `start` through each of `goals`, straight in joint space and at rest at each.

    Each is `q` (nq) or values by joint name, the other joints being as in the one before. Speed and acceleration
    are continuous. Each leg is as quick as the velocity and effort limits allow, times `speed` (up to 1), unless
    `duration` gives a longer total in s. Calling it with a time in s returns (q, v, a), so it is a controller's
    target; before `start_time` and after `end_time` it stands still. `acceleration` limits that of the joints, in
    rad/s² or m/s²: one number, one for each entry of `v`, or some by joint name. `jerk` does so in rad/s³ or m/s³.
    """

    def __init__(
        self,
        robot: Robot | Simulation,
        start: Configuration,
        *goals: Configuration,
        duration: float | None = None,
        speed: float = 1.0,
        start_time: float = 0.0,
        acceleration: Configuration | None = None,
        jerk: Configuration | None = None,
    ) -> None:
        if not goals:
            raise TypeError("a motion needs a start and at least one goal")
        if not 0 < speed <= 1:
            raise ValueError(f"speed is a share of the fastest motion, above 0 and up to 1, not {speed!r}")
        self._scene = scene_of(robot, start, None, False)
        robot = self._scene.robot
        self._space, self._points = ConfigurationSpace(robot), [self._scene.start]
        for goal in goals:
            self._points.append(checked_goal(robot, goal, self._points[-1]))
        self._ways = [self._space.difference(*leg) for leg in itertools.pairwise(self._points)]
        plant, limits = (
            plant_of(self._scene),
            (limits_of(robot, "acceleration", acceleration), limits_of(robot, "jerk", jerk)),
        )
        times = (
            np.array([_least_time(plant, q, way, *limits) for q, way in zip(self._points, self._ways, strict=False)])
            / speed
        )
        if duration is not None:
            if not times.sum() <= exactly("duration", duration):
                raise ValueError(f"the robot's limits need {times.sum():.4g} s for this motion, not {duration!r}")
            shares = times if times.any() else np.ones(len(times))
            times = shares * duration / shares.sum()
        self._times = (exactly("start_time", start_time) + np.cumsum([0.0, *times])).tolist()

    @property
    def times(self) -> tuple[float, ...]:
        """When it is at the start and at each goal, in s."""
        return tuple(self._times)

    def __call__(self, time: ArrayLike) -> Setpoint:
        """Return `q` (nq), `v` and `a` (nv) at a time in s. An array of times gives each of them a first axis."""
        now, times = finite_array("time", time), np.array(self._times)
        leg = np.searchsorted(times[1:], now, side="right")  # From the end on, it rests at the last point.
        spans = np.append(np.diff(times), math.inf).clip(1e-100)[leg]
        way, span = np.array([*self._ways, 0 * self._ways[0]])[leg], spans[..., None]
        share, rate, curve = _quintic(((now - times[leg]).clip(0.0) / spans)[..., None])
        q = self._scene.carried(self._space.integrate(np.array(self._points)[leg], share * way))
        return q, rate / span * way, curve / span**2 * way


def _quintic(s: Any) -> tuple[Any, Any, Any]:
    """Return the path of least jerk from 0 to 1, and its two derivatives."""
    return s**3 * (10 - 15 * s + 6 * s * s), 30 * (s * (1 - s)) ** 2, 60 * s * (1 - s) * (1 - 2 * s)


def limits_of(robot: Robot, quantity: str, given: Configuration | None) -> Array:
    """Return the narrower of the file's and the given limits (nv) of "acceleration" or "jerk".

    They are given as one number, one for each dof, or some by name. A limit of deceleration counts both ways.
    """
    fields = ("jerk_limit",) if quantity == "jerk" else ("acceleration_limit", "deceleration_limit")
    limits = np.array([min(getattr(j, f) or math.inf for f in fields) for j in robot.joints for _ in range(j.nv)])
    if given is not None:
        values = list(given.values()) if isinstance(given, Mapping) else [given]
        if not all(np.all(np.asarray(value, dtype=np.float64) > 0) for value in values):
            raise ValueError(f"{quantity} must be above zero, not {given!r}")
        rates = rates_from(robot, quantity, np.full(robot.nv, given) if np.isscalar(given) else given)
        limits = np.minimum(limits, np.where(rates > 0, rates, math.inf))
    return limits


def plant_of(scene: Scene) -> Plant:
    """Return the scene's robot with the parts that it holds."""
    motors = kept_with(scene.robot, "motors", lambda: Motors(scene.robot))
    loaded = with_held_masses(scene.robot, scene.grasps)
    return Plant(scene.dynamics if loaded is scene.robot else scene.dynamics_of(loaded), motors)


def _least_time(plant: Plant, start: Array, way: Array, accelerations: Array, jerks: Array) -> float:
    robot, slowest, shares = plant.dynamics.robot, 0.0, way / top_speeds(plant.dynamics.robot)
    for first, translations, rotations in robot.shape.dof_info:
        parts = np.split(shares[first : first + translations + rotations], [translations])
        slowest = max(slowest, *(math.hypot(*part) for part in parts))
    steepest = max(QUICKEST_START * slowest, np.abs(way / accelerations).max(initial=0.0))
    time = max(_PEAK_SPEED * slowest, math.sqrt(_PEAK_ACCELERATION * steepest))
    time = max(time, math.cbrt(_PEAK_JERK * np.abs(way / jerks).max(initial=0.0)))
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
