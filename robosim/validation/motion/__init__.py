"""The checks that need the compiled dynamics: a motion against the limits, and links that overlap."""

import os
from collections.abc import Iterator, Mapping, Sequence

from robosim.description.reading import Reading
from robosim.diagnostics import DescriptionError, Finding
from robosim.files import StrPath
from robosim.model.core import description_of
from robosim.robot import Robot, checked_robot
from robosim.trajectory.logs.reading import read_log
from robosim.trajectory.trajectory import Trajectory
from robosim.validation.examination import checked_payloads
from robosim.validation.merging import merged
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
) -> list[Finding]:
    """Return each joint's first and worst violation of its limits, from position to jerk and effort.

    `trajectory` is a `Trajectory`, a motion such as `TimeOptimal`, or the path of a CSV or `.npz` file or a bag.
    `payloads` maps a link's name to a mass in kg at its origin. `limits` is a MoveIt `joint_limits.yaml`, whose
    narrower limits then count. With `collisions`, the first is found too: also between samples, and with the `ground`.
    Raises `ValueError`, with the row and the cause, if a file has no single reading.
    """
    checked_robot(robot)
    if isinstance(trajectory, TimedMotion):
        trajectory = sampled(robot, trajectory)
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
    return merged(motion_findings(subject, overrides, trajectory, collisions, ground))


def motion_findings(
    subject: Subject,
    overrides: Sequence[Override],
    trajectory: Trajectory | StrPath,
    collisions: bool = False,
    ground: bool = False,
) -> Iterator[Finding]:
    """Yield the findings about a motion of the subject's robot."""
    if (robot := subject.robot) is None:
        return
    for recording in read_log(trajectory, robot):
        traced, q = motion_of(subject, robot, recording, overrides)
        if collisions:
            traced = with_collision(traced, robot, trajectory.q if isinstance(trajectory, Trajectory) else q, ground)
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
