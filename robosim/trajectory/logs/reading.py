"""The choice of a reader for a log."""

import os

from robosim.files import StrPath
from robosim.robot import Robot
from robosim.trajectory.logs.from_arrays import read_npz, recording_of
from robosim.trajectory.logs.from_bag import read_bag
from robosim.trajectory.logs.from_csv import read_csv
from robosim.trajectory.logs.recording import Recording
from robosim.trajectory.trajectory import Trajectory

Log = Trajectory | StrPath


def read_log(log: Log, robot: Robot) -> Recording:
    """Return the motion in a `Trajectory`, a CSV or `.npz` file, or a bag: its folder, or one of its files."""
    if isinstance(log, Trajectory):
        return recording_of(log, robot)
    file = os.fspath(log)
    if os.path.isdir(file) or file.lower().endswith((".mcap", ".db3", ".bag")):
        return read_bag(file, robot)
    return read_npz(file, robot) if file.lower().endswith(".npz") else read_csv(file, robot)
