"""What every picture of a recorded run first asks of it."""

from typing import Protocol

from robosim.collision.contact import Contact
from robosim.diagnostics import RobosimError
from robosim.model.core import mocaps_of
from robosim.model.kinematics import link_poses
from robosim.robot import Robot
from robosim.spatial import Array

_BASE_HINTS = {7: "; if its base was free, give --floating", -7: "; if its base was fixed, give --fixed"}


class Recording(Protocol):
    """What a picture needs of a `Trajectory`."""

    @property
    def time(self) -> Array: ...

    @property
    def q(self) -> Array: ...

    @property
    def mocap(self) -> Array | None: ...

    @property
    def contacts(self) -> list[list[Contact]] | None: ...

    @property
    def joints(self) -> tuple[str, ...]: ...


def poses_at(robot: Robot, run: Recording, frame: int) -> Array:
    """Return the links' poses (L×4×4) in one frame."""
    return mocaps_of(robot).moved(link_poses(robot, run.q[frame]), None if run.mocap is None else run.mocap[frame])


def check_fit(robot: Robot, trajectory: Recording) -> None:
    """Refuse a recording that is empty, holds many worlds, or is another robot's."""
    shape = trajectory.q.shape
    if len(shape) != 2:
        raise RobosimError(f"the recording holds {shape[0]} worlds, and a picture shows one")
    if shape[0] == 0:
        raise RobosimError("the recording has no frames")
    if shape[1] != robot.nq:
        hint = _BASE_HINTS.get(shape[1] - robot.nq, "")
        raise RobosimError(f"the recording has {shape[1]} coordinates and {robot.name!r} has {robot.nq}{hint}")
    if trajectory.mocap is not None and (count := trajectory.mocap.shape[1]) != len(mocaps_of(robot).links):
        raise RobosimError(f"the recording has {count} mocap links, and {robot.name!r} has another number")
    moving = [joint.name for joint in robot.joints if joint.nv]
    for recorded, own in zip(trajectory.joints, moving, strict=False):
        if recorded != own:
            raise RobosimError(f"the recording has joint {recorded!r} where {robot.name!r} has {own!r}")
