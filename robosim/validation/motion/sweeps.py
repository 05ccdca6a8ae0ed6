"""Motions that are functions of time, and collisions along any motion."""

from dataclasses import replace
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from robosim.robot import Robot
from robosim.spatial import Array
from robosim.trajectory.trajectory import Trajectory, names_of
from robosim.validation.rules.motion import Collision, Motion

_PERIOD, _MOST_SAMPLES = 0.002, 20_000


@runtime_checkable
class TimedMotion(Protocol):
    @property
    def duration(self) -> float: ...

    @property
    def end_time(self) -> float: ...

    def __call__(self, time: ArrayLike) -> tuple[Array, Array, Array]: ...


def sampled(robot: Robot, motion: TimedMotion) -> Trajectory:
    span = max(motion.duration, _PERIOD)
    time = motion.end_time - span + np.linspace(0, span, min(3 + int(span / _PERIOD), _MOST_SAMPLES))
    return Trajectory(time, *motion(time)[:2], _names=names_of(robot))


def with_collision(motion: Motion, robot: Robot, q: Array, has_ground: bool) -> Motion:
    """Samples are joined by straight lines. A wrapped angle takes the short way round."""
    from robosim.collision.paths import pathfinder

    q, endless = (
        q.copy(),
        [joint.q_index for joint in robot.joints if joint.nv == 1 and joint.upper - joint.lower == np.inf],
    )
    q[:, endless] = np.unwrap(q[:, endless], discont=1.5 * np.pi, axis=0)
    with pathfinder(robot, has_ground, {}, q[0]) as finder:
        blockage = finder.blockage(q)
    if blockage is None:
        return motion
    time = float(np.interp(blockage.edge + blockage.share, np.arange(len(q)), motion.time))
    if blockage.links is None:
        omission = (
            f"collisions were not checked after {time:.6g} s, where shapes slide on each other",
            "exclude that pair",
        )
        return replace(motion, omissions=[*motion.omissions, omission])
    return replace(motion, collision=Collision(blockage.links, blockage.edge, time))
