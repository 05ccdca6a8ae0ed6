"""Two robots compared by what they mean, whatever formats they came from."""

from robosim.files import StrPath
from robosim.loading import load
from robosim.robot import Robot
from robosim.validation.diff.elements import compare_actuation, compare_joints, compare_links, matched_joints
from robosim.validation.diff.motion import compare_cycles, compare_poses
from robosim.validation.diff.records import Comparison, Differences

__all__ = ["diff"]


def diff(first: Robot | StrPath, second: Robot | StrPath, tolerance: float = 1e-6) -> Comparison:
    """Compare the joints, limits, masses, mimics, cycles, actuators and link poses of two robots or files.

    `tolerance` is relative for numbers, and in m and rad for positions and poses. Shapes are not compared.
    """
    if not tolerance >= 0:
        raise ValueError(f"tolerance must not be negative, and is {tolerance!r}")
    a, b = (robot if isinstance(robot, Robot) else load(robot) for robot in (first, second))
    found, joints = Differences(tolerance), matched_joints(a, b)
    not_compared = compare_joints(a, b, joints, found)
    compare_links(a, b, found)
    compare_cycles(a, b, found)
    compare_actuation(a, b, found)
    largest = compare_poses(a, b, joints, found)
    return Comparison(tuple(found.items), tuple(not_compared), *largest)
