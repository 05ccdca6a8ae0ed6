"""A motion from a `Trajectory`, or from the `.npz` file that it saves."""

from typing import TYPE_CHECKING

import numpy as np

from robosim.description import JointType
from robosim.diagnostics import Source
from robosim.model.robot import Robot
from robosim.motion_checks.recording import Recording
from robosim.validation.inputs import InputError

if TYPE_CHECKING:
    from robosim.sim.trajectory import Trajectory


def read_npz(file: str, robot: Robot) -> Recording:
    """Return the motion in a saved trajectory."""
    from robosim.sim.trajectory import Trajectory

    return recording_of(Trajectory.load(file), robot, file)


def recording_of(trajectory: "Trajectory", robot: Robot, file: str | None = None) -> Recording:
    """Return a trajectory of one world by joint name."""
    time, q, v, torque = trajectory.time, trajectory.q, trajectory.v, trajectory.torque
    here = Source(file) if file else None
    if q.ndim != 2:
        raise InputError(f"this holds {len(q)} worlds; check the trajectory of one", here)
    if q.shape != (len(time), robot.nq) or v.shape != (len(time), robot.nv):
        raise InputError(f"this has {q.shape[1]} positions a frame, but robot {robot.name!r} has {robot.nq}", here)
    if not len(time) or not (np.diff(time) > 0).all():
        raise InputError("the times must rise from frame to frame", here)
    if (broken := ~np.isfinite(np.c_[time, q, v]).all(axis=1)).any():
        raise InputError(f"frame {np.argmax(broken)} holds a value that is not a number", here)
    recording = Recording(file, time)
    for joint in robot.joints:
        if joint.type is JointType.SPHERICAL:
            recording.series["position"][joint.name] = q[:, joint.q_index : joint.q_index + 4]
        elif joint.nv == 1:
            recording.add(joint, "position", q[:, joint.q_index])
            recording.add(joint, "velocity", v[:, joint.v_index])
            if torque is not None:
                recording.add(joint, "effort", torque[:, joint.v_index])
    return recording
