"""The choice of a reader for a log."""

import os

import numpy as np
from numpy.typing import ArrayLike

from robosim.diagnostics import Source
from robosim.files import StrPath
from robosim.formats.text_files import InputError
from robosim.robot import Robot
from robosim.trajectory.logs.from_arrays import read_npz, recording_of
from robosim.trajectory.logs.from_bag import read_bag
from robosim.trajectory.logs.from_csv import read_csv
from robosim.trajectory.logs.recording import Recording
from robosim.trajectory.trajectory import Trajectory

Log = Trajectory | StrPath

_LARGEST, _SHORTEST_STEP = 1e15, 1e-12


def read_log(log: Log, robot: Robot) -> list[Recording]:
    """Return the motion in a `Trajectory`, a CSV or `.npz` file, or a bag: its folder, or one of its files.

    A bag whose clock was reset holds several.
    """
    recordings = [recording_of(log, robot)] if isinstance(log, Trajectory) else _read_file(os.fspath(log), robot)
    for recording in recordings:
        _refuse_absurd_numbers(recording)
    return recordings


def _read_file(file: str, robot: Robot) -> list[Recording]:
    if os.path.isdir(file) or file.lower().endswith((".mcap", ".db3", ".bag")):
        return read_bag(file, robot)
    return [read_npz(file, robot) if file.lower().endswith(".npz") else read_csv(file, robot)]


def _refuse_absurd_numbers(recording: Recording) -> None:
    """Within these bounds, the third derivative and the square of any rate stay finite."""

    def check(is_fine: ArrayLike, problem: str) -> None:
        if not np.all(is_fine):
            sample = int(np.argmin(is_fine))
            place = Source(recording.file, recording.rows[sample] if recording.rows else None)
            raise InputError(f"in sample {sample + 1}, {problem}", place)

    check(np.abs(recording.time) < _LARGEST, f"the time is beyond {_LARGEST:g} s")
    check(
        np.r_[True, np.diff(recording.time) >= _SHORTEST_STEP], f"the time moves on by less than {_SHORTEST_STEP:g} s"
    )
    for quantity, series in recording.series.items():
        for joint, values in series.items():
            is_absurd = np.any(np.abs(values) > _LARGEST, axis=tuple(range(1, values.ndim)))
            check(~is_absurd, f"the {quantity} of {joint!r} is beyond {_LARGEST:g}, which no robot reaches")
