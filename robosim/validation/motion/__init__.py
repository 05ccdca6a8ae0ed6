"""The checks that need the compiled dynamics: a motion against the limits, and links that overlap."""

import os
from collections.abc import Iterator, Mapping, Sequence

from robosim.description.reading import Reading
from robosim.diagnostics import DescriptionError, Finding
from robosim.files import StrPath
from robosim.model.core import description_of, mocaps_of
from robosim.robot import Robot, checked_robot
from robosim.trajectory.logs.reading import read_log
from robosim.trajectory.trajectory import Trajectory
from robosim.validation.examination import checked_payloads
from robosim.validation.merging import merged
from robosim.validation.motion.handling import Surroundings
from robosim.validation.motion.sweeps import TimedMotion, sampled, with_collision
from robosim.validation.motion.traces import motion_of
from robosim.validation.moveit import read_overrides
from robosim.validation.rules import Subject, motion
from robosim.validation.rules.overrides import Override


def check_motion(
    robot: Robot,
    trajectory: Trajectory | StrPath | TimedMotion,
    *,
    payloads: Mapping[str, float] | None = None,
    limits: StrPath | None = None,
    collisions: bool = False,
    ground: bool = False,
    holding: Mapping[str, str] | None = None,
) -> list[Finding]:
    """Return each joint's first and worst violation of its limits, from position to jerk and effort.

    `trajectory` is a `Trajectory`, a motion such as `TimeOptimal`, or the path of a CSV or `.npz` file or a bag.
    `payloads` maps a link's name to a mass in kg at its origin. `limits` is a MoveIt `joint_limits.yaml`, whose
    narrower limits then count. With `collisions`, the first is found too: also between samples, and with the `ground`.
    `holding` maps parts to the links that pick them up. While a part moves with its link, it may touch that hand, and
    its mass counts. A planned motion brings its own `holding` and `ground` along.
    Raises `ValueError`, with the row and the cause, if a file has no single reading.
    """
    from robosim.control.holding import held_links

    checked_robot(robot)
    held_links(robot, holding)
    holds = tuple((holding or {}).items())
    if isinstance(trajectory, TimedMotion):
        trajectory, planned = sampled(robot, trajectory)
        ground, holds = ground or planned.ground, tuple(dict.fromkeys(holds + planned.holds))
    if not isinstance(trajectory, Trajectory | str | os.PathLike):
        raise TypeError(
            f"check_motion takes a Trajectory or the path of one, not {type(trajectory).__name__}; "
            "Simulation.run records one, and Trajectory(time, q, v) makes one of arrays"
        )
    if not isinstance(payloads, Mapping | None):
        raise TypeError(f"payloads maps a link's name to a mass in kg, and cannot be {type(payloads).__name__}")
    for link in payloads or {}:
        robot.link(link)
    description = description_of(robot)
    subject = Subject(Reading((), description), description, checked_payloads(payloads or {}))
    overrides = () if limits is None else read_overrides(limits)
    return merged(motion_findings(subject, overrides, trajectory, collisions, ground, holds))


def motion_findings(
    subject: Subject,
    overrides: Sequence[Override],
    trajectory: Trajectory | StrPath,
    collisions: bool = False,
    ground: bool = False,
    holds: tuple[tuple[str, str], ...] = (),
) -> Iterator[Finding]:
    """Yield the findings about a motion of the subject's robot."""
    if (robot := subject.robot) is None:
        return
    mocap = trajectory.mocap if isinstance(trajectory, Trajectory) and mocaps_of(robot).links else None
    for recording in read_log(trajectory, robot):
        traced, q, stretches = motion_of(subject, robot, recording, overrides, Surroundings(ground, holds, mocap))
        if collisions:
            traced = with_collision(traced, robot, q, stretches)
        yield from motion.rules.run(traced, subject.doubts)


def overlap_findings(subject: Subject) -> Iterator[Finding]:
    """Yield a finding for each pair of links that overlap at rest."""
    from robosim.dynamics.dynamics import Dynamics

    if (robot := subject.robot) is None:
        return
    try:
        pairs = Dynamics(robot).overlaps(robot.rest_pose)
    except DescriptionError:
        return  # A mesh cannot be read, which has its own finding.
    overlaps = [motion.Overlap(robot.link(first), robot.link(second), depth) for first, second, depth in pairs]
    yield from motion.overlap_rules.run(overlaps, subject.doubts)
