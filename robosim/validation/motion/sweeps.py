"""Motions that are functions of time, and collisions along any motion."""

from dataclasses import replace
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from robosim.description import JointType
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.trajectory.trajectory import Trajectory, names_of
from robosim.validation.motion.handling import Stretch, Surroundings
from robosim.validation.rules.motion import Collision, Motion

if TYPE_CHECKING:
    from robosim.collision.paths import Blockage

_PERIOD, _MOST_SAMPLES = 0.002, 20_000
_STILL = 1e-3  # In rad or m: a joint that is held may move by so much.


@runtime_checkable
class TimedMotion(Protocol):
    @property
    def duration(self) -> float: ...

    @property
    def end_time(self) -> float: ...

    def __call__(self, time: ArrayLike) -> tuple[Array, Array, Array]: ...


def sampled(robot: Robot, motion: TimedMotion) -> tuple[Trajectory, Surroundings]:
    """A motion that was planned knows the ground, the mocap links and the parts that it holds."""
    from robosim.control import motions

    span = max(motion.duration, _PERIOD)
    time = motion.end_time - span + np.linspace(0, span, min(3 + int(span / _PERIOD), _MOST_SAMPLES))
    scenes, mocap = (motion._scenes, motion._mocap(time)) if isinstance(motion, motions.Motion) else ([], None)
    holds = dict.fromkeys(hold for scene in scenes for hold in scene.holding.items())
    trajectory = Trajectory(time, *motion(time)[:2], mocap=mocap, _names=names_of(robot))
    return trajectory, Surroundings(any(scene.ground for scene in scenes), tuple(holds))


def with_collision(motion: Motion, robot: Robot, q: Array, stretches: list[Stretch]) -> Motion:
    """Samples are joined by straight lines. A wrapped angle takes the short way round."""
    q, turning = q.copy(), (joint for joint in robot.joints if joint.type is JointType.REVOLUTE)
    endless = [joint.q_index for joint in turning if joint.upper - joint.lower == np.inf]
    q[:, endless] = np.unwrap(q[:, endless], discont=1.5 * np.pi, axis=0)
    parts = {part for stretch in stretches for part in stretch.scene.holding}
    for stretch in stretches:
        if blockage := _blockage(stretch, q[stretch.samples], parts):
            break
    else:
        return motion
    edge = stretch.samples.start + blockage.edge
    time = float(np.interp(edge + blockage.share, np.arange(len(q)), motion.time))
    if blockage.links is None:
        omission = (
            f"collisions were not checked after {time:.6g} s, where shapes slide on each other",
            "exclude that pair",
        )
        return replace(motion, omissions=[*motion.omissions, omission])
    return replace(motion, collision=Collision(blockage.links, edge, time))


def _blockage(stretch: Stretch, q: Array, parts: set[str]) -> "Blockage | None":
    """Parts that are handled may fall and settle while they are not held. Only the robot must not run into them."""
    from robosim.control.clearance import Clearance
    from robosim.control.holding import links_with, loose_parts

    scene, robot = stretch.scene, stretch.scene.robot
    travels = {j.index: np.ptp(q[:, j.q_index : j.q_index + j.nq], axis=0).max() for j in robot.joints if j.nv}
    moving, loose = frozenset(index for index in travels if travels[index] > _STILL), set(loose_parts(robot))
    seen = replace(scene, start=q[0], holding=scene.holding if stretch.is_rigid else {})
    clearance = Clearance(seen, moving, 0.0, travels.keys() - loose)
    for part, hand, _ in scene.grasps:
        clearance.leave_out(links_with(robot, part), links_with(robot, hand))
    held = {grasp.part for grasp in scene.grasps}
    driven = {link for index in (travels.keys() - loose) | held for link in links_with(robot, index)}
    for name in parts - scene.holding.keys():
        clearance.leave_out(links_with(robot, robot.link(name).index), {-1, *range(len(robot.links))} - driven)
    return clearance.blockage(q)
