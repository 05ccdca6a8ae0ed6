"""A motion within the limits whose log determines the parameters well."""

import math
from collections.abc import Iterable
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize
from scipy.interpolate import BSpline

from robosim.description import Joint, JointType
from robosim.description.phrases import listed
from robosim.dynamics.assembly import AssemblyError
from robosim.dynamics.closure import times
from robosim.dynamics.dynamics import Dynamics
from robosim.identification.equations import columns_of
from robosim.identification.linkage import Linkage
from robosim.identification.selection import LOSSES, fitted_links
from robosim.identification.unknowns import Unknowns
from robosim.model.variants.drives import input_joints
from robosim.robot import Robot
from robosim.runtime.arguments import exactly
from robosim.spatial import Array

_DEGREE, _KNOT_SPACING = 5, 0.6  # s
_SHARE = 0.8  # Of each range, speed and effort, which leaves a margin for the controller and for errors in the file.
_SEARCH_RATE, _CHECK_RATE = 8, 100  # Hz
_GENERATIONS, _POPULATION, _FINALISTS = 12, 16, 3
_SIZES = 0.8 ** np.arange(16)
_USUAL_SPEEDS = {JointType.REVOLUTE: 3.0, JointType.PRISMATIC: 1.0}


class ExcitingMotion:
    """A function of the time that returns `q`, `v` and `a`: a target for the controllers. It takes arrays of times too.

    It moves `joints`, and is at rest at its start before 0 and after `duration`.
    """

    def __init__(self, linkage: Linkage, curve: BSpline, duration: float) -> None:
        self._linkage, self._curve, self.duration = linkage, curve, duration
        self.joints = tuple(joint.name for joint in linkage.leaders)

    def __call__(self, time: ArrayLike) -> tuple[Array, Array, Array]:
        q, v, a, _ = self._states(np.clip(np.ravel(time), 0.0, self.duration))
        shape = (*np.shape(time), -1)
        return q.reshape(shape), v.reshape(shape), a.reshape(shape)

    def _states(self, time: Array) -> tuple[Array, Array, Array, Array]:
        q = self._linkage.positions(self._curve(time))
        return q, *self._linkage.rates(q, self._curve(time, 1), self._curve(time, 2))


def exciting_motion(
    robot: Robot,
    duration: float = 20.0,
    start: ArrayLike | None = None,
    *,
    joints: Iterable[str] | None = None,
    speed: float = 1.0,
    seed: int = 0,
) -> ExcitingMotion:
    """Return a smooth motion of `duration` seconds, from and to rest at `start` (nq), that is good for `identify`.

    It keeps to the position limits and to 80% of the velocity and effort limits, and is free of the robot's own
    collisions. `speed` is a share of that pace. By default all `joints` move that a motor would drive.
    """
    if not (exactly("duration", duration) >= 3 and 0 < exactly("speed", speed) <= 1):
        raise ValueError(f"duration must be at least 3 s, and speed above 0 and at most 1, not {duration} and {speed}")
    q = robot.rest_pose if start is None else exactly("start", start, robot.nq)
    chosen = list(input_joints(robot)) if joints is None else [robot.joint(name) for name in joints]
    if not chosen or any(joint.nv != 1 for joint in chosen):
        raise ValueError(
            f"only revolute and prismatic joints can be excited, not {listed(j.name for j in chosen) or 'none'}"
        )
    if free := [joint.name for joint in robot.joints if joint.type is JointType.FREE]:
        raise ValueError(f"joint {free[0]!r} is free, and this motion needs a fixed base; load with base='fixed'")
    search = _Search(Dynamics(robot), chosen, q, duration, speed)
    population = np.random.default_rng(seed).uniform(-1, 1, (_POPULATION, search.size))
    options = {"maxiter": _GENERATIONS, "init": population, "seed": seed, "polish": False, "tol": 0}
    found = optimize.differential_evolution(search.cost, [(-1, 1)] * search.size, **options)
    for size in _SIZES:
        for shape in found.population[np.argsort(found.population_energies)[:_FINALISTS]]:
            if search.is_safe(motion := search.motion(shape, size)):
                return motion
    raise ValueError("no motion from this start is within the limits and free of collisions; choose another start")


class _Search:
    """A motion is a spline, which stays among its control points. The first three and the last three are the start."""

    def __init__(self, dynamics: Dynamics, joints: list[Joint], q: Array, duration: float, speed: float) -> None:
        self._dynamics, self._duration = dynamics, duration
        self._linkage = Linkage(dynamics, joints, q)
        leaders, spans = self._linkage.leaders, round(duration / _KNOT_SPACING)
        self._knots = np.r_[[0.0] * _DEGREE, np.linspace(0, duration, spans + 1), [duration] * _DEGREE]
        self.size, self._start = (spans + _DEGREE - 6) * len(leaders), q[[joint.q_index for joint in leaders]]
        lower, upper, fastest = np.array([(j.lower, j.upper, _speed_limit(j)) for j in leaders]).T
        self._below, self._above = (
            _SHARE * np.clip(room, 0, math.pi) for room in (self._start - lower, upper - self._start)
        )
        self._fastest = _SHARE * speed * fastest
        self._strongest = _SHARE * np.array([joint.effort_limit or math.inf for joint in leaders])
        self._unknowns = Unknowns(dynamics.robot, fitted_links(dynamics.robot, None), list(product(leaders, LOSSES)))
        self._scales = np.r_[self._unknowns.inertial_scales(), np.ones(len(self._unknowns.losses))]

    def motion(self, shape: Array, size: float = 1.0) -> ExcitingMotion:
        """`shape` says for each control point how far to go towards either end of the range, as far as speeds allow."""
        shape = shape.reshape(-1, len(self._start))
        points = np.pad(size * shape * np.where(shape > 0, self._above, self._below), ((3, 3), (0, 0)))
        # The speed's control points are the differences over these widths.
        steps = np.outer(
            (self._knots[_DEGREE + 1 : -1] - self._knots[1 : -_DEGREE - 1]) / _DEGREE, size * self._fastest
        )
        for index in range(3, len(points) - 3):
            points[index] = np.clip(
                points[index], points[index - 1] - steps[index - 1], points[index - 1] + steps[index - 1]
            )
        for index in range(len(points) - 4, 2, -1):
            points[index] = np.clip(points[index], points[index + 1] - steps[index], points[index + 1] + steps[index])
        return ExcitingMotion(self._linkage, BSpline(self._knots, self._start + points, _DEGREE), self._duration)

    def cost(self, shape: Array) -> float:
        """Return the log of the volume in which the parameters would remain uncertain."""
        try:
            q, v, a, carrying = self.motion(shape)._states(self._times(_SEARCH_RATE))
        except AssemblyError:
            return math.inf
        columns = carrying @ columns_of(self._dynamics, self._unknowns, q, v, a) * self._scales
        efforts = np.abs(times(carrying, self._dynamics.inverse(q, v, a))).max()
        rows = columns.reshape(-1, len(self._scales)) / (0.01 * efforts + 1e-9)
        return -float(np.linalg.slogdet(rows.T @ rows + np.eye(len(self._scales)))[1])

    def is_safe(self, motion: ExcitingMotion) -> bool:
        try:
            q, v, a, carrying = motion._states(self._times(_CHECK_RATE))
        except AssemblyError:
            return False
        dynamics, (lower, upper) = self._dynamics, self._dynamics._space.bounds
        efforts = times(carrying, dynamics.inverse(q, v, a, damping=True, springs=True, friction=True))
        fastest = [joint.velocity_limit or math.inf for joint in dynamics.robot.joints for _ in range(joint.nv)]
        is_within = ((lower - 1e-9 <= q) & (q <= upper + 1e-9)).all() and (np.abs(v) <= fastest).all()
        return bool(is_within and (np.abs(efforts) <= self._strongest).all() and not any(map(dynamics.collides, q)))

    def _times(self, rate: float) -> Array:
        return np.linspace(0, self._duration, round(rate * self._duration) + 1)


def _speed_limit(joint: Joint) -> float:
    return joint.velocity_limit if 0 < joint.velocity_limit < math.inf else _USUAL_SPEEDS[joint.type]
