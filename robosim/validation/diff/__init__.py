"""Two robots compared by what they mean, whatever formats they came from."""

from collections.abc import Iterable

from robosim.files import StrPath
from robosim.loading import load
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.validation.diff.elements import compare_couplings, compare_joints, compare_links, compare_named
from robosim.validation.diff.matching import matched_joints, with_links_renamed
from robosim.validation.diff.motion import compare_cycles, compare_poses
from robosim.validation.diff.quantities import groups_named
from robosim.validation.diff.records import Comparison, Differences

__all__ = ["diff"]


def diff(
    first: Robot | StrPath,
    second: Robot | StrPath,
    tolerance: float = 1e-6,
    *,
    select: Iterable[str] = ("all",),
    ignore: Iterable[str] = (),
) -> Comparison:
    """Compare two robots or files in all that bears on their motion and their readings.

    `tolerance` is relative for numbers, and in m and rad for positions and poses. `select` and `ignore` hold groups
    of quantities, such as "limits", "mass" or "shapes"; `ValueError` lists them all.
    """
    if not tolerance >= 0:
        raise ValueError(f"tolerance must not be negative, and is {tolerance!r}")
    wanted = groups_named(select) - groups_named(ignore)
    a, b = (robot if isinstance(robot, Robot) else load(robot) for robot in (first, second))
    are_rigid = a.constraint_model == b.constraint_model == "rigid"
    found = Differences(tolerance, wanted - {"softness"} if are_rigid else wanted)
    b = with_links_renamed(b, a, found)
    joints = matched_joints(a, b)
    compare_joints(a, b, joints, found)
    compare_links(a, b, found)
    compare_cycles(a, b, found)
    compare_couplings(description_of(a), description_of(b), found)
    compare_named(a, b, found)
    largest = compare_poses(a, b, joints, found)
    return Comparison(tuple(found.items), tuple(found.not_compared), *largest)
