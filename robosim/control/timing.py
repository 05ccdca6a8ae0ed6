"""`TimeOptimal`: the quickest motion along a path."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from robosim.control.blending import CHORD_ERROR, RoundedPath
from robosim.control.clearance import Clearance
from robosim.control.frames import reach_of
from robosim.control.holding import Holding
from robosim.control.jerk import AveragedPath
from robosim.control.limbs import limbs_of
from robosim.control.motions import Motion, limits_of, plant_of
from robosim.control.motors import top_speeds
from robosim.control.planning import Plan
from robosim.control.plant import Plant
from robosim.control.reachability import TimedPath, rows
from robosim.control.scene import Scene, scene_of
from robosim.control.smoothing import noise_of, smoothed, without_clusters
from robosim.control.targets import Configuration, Setpoint, checked_goal, configuration_from
from robosim.model.variants.arguments import within
from robosim.robot import Robot
from robosim.runtime.arguments import exactly, finite_array
from robosim.sim.simulation import Simulation
from robosim.spatial import Array
from robosim.trajectory.trajectory import Trajectory

Waypoints = Plan | Trajectory | Sequence[Configuration] | ArrayLike

_TOOL_DEVIATION = 2e-4  # In rad or m: how far a limit on jerk may take the joints off a line or an arc.
_EASING, _MOST_EASINGS = 0.75, 30  # Lower accelerations take less averaging, and so stray less.
_AVERAGING_SHARE = 0.25  # Of the deviation.
_SLIGHT_CUT = 5e-4  # In rad or m.
_MOST_OVERSHOOT = 0.01  # In rad or m.
_CHECKED_POINTS = 400


class TimeOptimal(Motion):
    """The quickest motion along `waypoints` (n×nq, a `Plan` or a `Trajectory`) within the robot's limits.

    It is used like a `PointToPoint`, and takes its `acceleration`, `jerk`, `speed` and `start_time`. It stops only at
    the ends, and at corners that cannot be rounded. A corner is cut by up to `deviation` in rad, as far as links stay
    `margin` m apart. `ground` and `holding` are as in `plan`, and a `Plan` brings these three along. What is held
    counts with its mass. Recorded waypoints are smoothed by up to their `noise` in rad, which is otherwise estimated.
    """

    def __init__(
        self,
        robot: Robot | Simulation,
        waypoints: Waypoints,
        acceleration: Configuration | None = None,
        *,
        speed: float = 1.0,
        start_time: float = 0.0,
        deviation: float = 0.1,
        margin: float = 0.0,
        ground: bool = False,
        jerk: Configuration | None = None,
        holding: Holding = None,
        noise: float | None = None,
    ) -> None:
        if not 0 < speed <= 1:
            raise ValueError(f"speed is a share of the fastest motion, above 0 and up to 1, not {speed!r}")
        deviation, begin = within("deviation", deviation), float(exactly("start_time", start_time))
        self._scene, points = _scene_and_points(robot, waypoints, holding, ground)
        scene, space, tool = self._scene, self._scene.dynamics._space, None
        limits, jerks = limits_of(scene.robot, "acceleration", acceleration), limits_of(scene.robot, "jerk", jerk)
        self._speed, self._times = speed, [begin, begin]
        self._path: TimedPath | AveragedPath | None = None
        travels = np.abs(space.difference(points[:-1], points[1:])).sum(axis=0)
        if travels.max(initial=0.0) <= 1e-12:
            return
        moving = frozenset(limbs_of(scene.robot).owners[np.ptp(points, axis=0) > 0].tolist())
        if isinstance(waypoints, Plan):
            clearance, tool = Clearance(scene, moving, within("margin", waypoints.margin)), waypoints._tool
        else:
            clearance = Clearance(scene, moving, within("margin", margin))
            points = _as_meant(clearance, points, deviation, None if noise is None else within("noise", noise))
        plant, has_jerk = plant_of(scene), np.isfinite(jerks[travels > 0]).any()
        cut = deviation * (1 - _AVERAGING_SHARE * has_jerk)
        path = RoundedPath(
            space, points, cut, (lambda _: True) if tool else _judge(clearance, isinstance(waypoints, Plan))
        )
        if not has_jerk:
            self._path = TimedPath(plant, path, limits, tool)
        else:
            # A joint that limits its jerk has no time to accelerate harder, on its way to top speed or to its goal.
            useful = np.minimum(np.sqrt(jerks * top_speeds(scene.robot)), np.cbrt(jerks**2 * travels.clip(1e-9) / 2))
            limits = np.minimum(limits, useful)
            timings = (TimedPath(plant, path, limits * _EASING**count, tool) for count in range(_MOST_EASINGS))
            stray = _TOOL_DEVIATION if tool else max(deviation - cut, CHORD_ERROR)
            self._path = _within_jerks(plant, clearance, timings, jerks, stray)
        self._times[1] += self._path.duration / speed

    def __call__(self, time: ArrayLike) -> Setpoint:
        """Return `q` (nq), `v` and `a` (nv) at a time in s. An array of times gives each of them a first axis."""
        now, (begin, end) = finite_array("time", time), self._times
        if self._path is None:
            still = np.zeros((*now.shape, self._scene.robot.nv))
            return np.tile(self._scene.start, (*now.shape, 1)), still, still.copy()
        q, v, a = self._path(((now - begin) * self._speed).clip(0.0, self._path.duration))
        pace = (self._speed * ((begin <= now) & (now < end)))[..., None]
        return self._scene.carried(q), v * pace, a * pace**2


def _scene_and_points(
    robot: Robot | Simulation, waypoints: Waypoints, holding: Holding, ground: bool
) -> tuple[Scene, Array]:
    """A plan is timed in the scene for which it was made, or with a robot that has other limits or masses."""
    if isinstance(waypoints, Plan):
        if not waypoints:
            raise ValueError(f"the plan has no path: {waypoints.reason}")
        scene = scene_of(robot, waypoints.waypoints[0], holding or waypoints.holding, ground or waypoints.ground)
        if planned := waypoints._scene:
            kept = planned.robot if scene.original is planned.original else scene.robot
            scene = replace(scene, robot=kept, mocap=planned.mocap, gravity=planned.gravity or scene.gravity)
        return scene, scene.uncarried(waypoints.waypoints)
    waypoints = waypoints.q if isinstance(waypoints, Trajectory) else waypoints
    if not np.iterable(waypoints) or not (given := list(waypoints)):
        raise ValueError("a motion needs at least one waypoint")
    scene = scene_of(robot, given[0], holding, ground)
    if not any(isinstance(point, Mapping) for point in given):
        # A joint that was recorded on its stop reads a little beyond it.
        read = np.array([configuration_from(scene.robot, "a waypoint", point) for point in given])
        inside = read.clip(*scene.dynamics._space.bounds)
        given = list(np.where(np.abs(read - inside) <= min(noise_of(read), _MOST_OVERSHOOT), inside, read))
    points = [scene.start]
    for point in given[1:]:
        points.append(checked_goal(scene.robot, point, points[-1]))
    return scene, scene.uncarried(np.array(points))


def _judge(clearance: Clearance, is_planned: bool) -> Callable[[Array], bool]:
    """Return what says whether a curve is free, given points on it whose chords stray by `CHORD_ERROR`.

    A recording may touch things itself, as closed fingers do. There, it is enough to stay very close to it.
    """
    robot = clearance.scene.robot
    room = clearance.margin + CHORD_ERROR * max(reach_of(robot, link.name) for link in robot.links)

    def is_free(chords: Array) -> bool:
        with clearance.finder(room) as finder:
            if finder.blockage(chords) is None:
                return True
            is_slight = np.linalg.norm(chords.mean(axis=0) - chords[[0, -1]].mean(axis=0)) < _SLIGHT_CUT
            return bool(is_slight and not is_planned and all(map(finder.probe.collides, chords[[0, -1]])))

    return is_free


def _as_meant(clearance: Clearance, points: Array, deviation: float, noise: float | None) -> Array:
    """Return the waypoints without noise and near repeats, unless that is what would make them collide."""
    space, tidy = clearance.scene.dynamics._space, without_clusters(points, deviation / 4)
    if noise is None and (noise := noise_of(tidy)) > deviation:
        noise = 0.0
    for tried in (noise, noise / 2, noise / 4, 0.0) if noise else (0.0,):
        curve = space.integrate(smoothed(tidy, tried), np.zeros(clearance.scene.robot.nv)) if tried else tidy
        curve = curve.clip(
            np.minimum(space.bounds[0], points.min(axis=0)), np.maximum(space.bounds[1], points.max(axis=0))
        )
        if np.array_equal(curve, points) or not clearance.blockage(curve) or clearance.blockage(points):
            return curve
    return points


def _within_jerks(
    plant: Plant, clearance: Clearance, timings: Iterable[TimedPath], jerks: Array, stray: float
) -> AveragedPath:
    """Return the first whose average is near enough to the path, free, and within the efforts."""

    def samples(path: AveragedPath) -> Setpoint:
        return path(np.linspace(0, path.duration, _CHECKED_POINTS))

    def effort(path: AveragedPath) -> float:
        q, v, a = (part[:, None] for part in samples(path))
        _, moving, spare, drag = rows(plant, q, v, a, np.full(len(jerks), 1e100))
        return float(((moving + drag) / spare).max(initial=0.0))

    for timed in timings:
        path = AveragedPath(plant.dynamics._space, timed, jerks)
        is_fine = (off := path.deviation()) <= stray and effort(path) < 1.002
        if is_fine and (off < CHORD_ERROR / 10 or not clearance.blockage(samples(path)[0])):
            return path
    raise ValueError("the limits on jerk are too low to follow this path; allow more deviation")
