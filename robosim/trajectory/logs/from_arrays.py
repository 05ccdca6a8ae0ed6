"""A motion from a `Trajectory`, or from the `.npz` file that it saves."""

from dataclasses import replace

import numpy as np

from robosim.description.phrases import listed
from robosim.diagnostics import Source
from robosim.formats.text_files import InputError
from robosim.robot import Robot
from robosim.trajectory.logs.recording import Recording
from robosim.trajectory.trajectory import Trajectory, names_of


def read_npz(file: str, robot: Robot) -> Recording:
    """Return the motion in a saved trajectory."""
    return recording_of(Trajectory.load(file), robot, file)


def recording_of(trajectory: Trajectory, robot: Robot, file: str | None = None) -> Recording:
    """Return a trajectory of one world. Its joints are matched to the robot's by name."""
    here = Source(file) if file else None
    if trajectory.q.ndim != 2:
        raise InputError(f"this holds {len(trajectory.q)} worlds; check the trajectory of one", here)
    if not trajectory.joints:  # Made from bare arrays, which are then in the robot's order.
        if (trajectory.q.shape, trajectory.v.shape) != ((len(trajectory), robot.nq), (len(trajectory), robot.nv)):
            raise InputError(f"q and v must have {robot.nq} and {robot.nv} columns, and a row for each time", here)
        trajectory = replace(trajectory, _names=names_of(robot))
    sizes = {joint.name: joint.nq for joint in robot.joints}
    if foreign := [name for name in trajectory.joints if sizes.get(name) != trajectory[name][:1].size]:
        problem = f"robot {robot.name!r} has no joint like {listed(foreign)}"
        raise InputError(f"{problem}; this is a run of another robot, or of one with another base", here)
    if not (np.diff(trajectory.time) > 0).all():
        raise InputError("the times must rise from frame to frame", here)
    if (broken := ~np.isfinite(np.c_[trajectory.time, trajectory.q, trajectory.v]).all(axis=1)).any():
        raise InputError(f"frame {np.argmax(broken)} holds a value that is not a number", here)
    recording = Recording(file, trajectory.time)
    for joint in map(robot.joint, trajectory.joints):
        recording.series["position"][joint.name] = trajectory.position(joint.name)
        recording.series["velocity"][joint.name] = trajectory.velocity(joint.name)
        if joint.nv == 1 and trajectory.torque is not None:
            recording.series["effort"][joint.name] = trajectory.effort(joint.name)
    if trajectory.ctrl is not None:  # A frame has the controls that led to it.
        following = np.r_[trajectory.ctrl[1:], trajectory.ctrl[-1:]]
        recording.series["command"] = dict(zip(trajectory._names.actuators, following.T, strict=False))
    return recording
