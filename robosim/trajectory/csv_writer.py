"""A trajectory as a table with named columns."""

import csv
import io
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from robosim.files import StrPath, replacing
from robosim.spatial import Array
from robosim.trajectory.archives import StoredFileError

_QUATERNION, _SPIN, _MOMENT = (".qw", ".qx", ".qy", ".qz"), (".wx", ".wy", ".wz"), (".tx", ".ty", ".tz")
# By recorded array, and by the number of a joint's velocities.
_SUFFIXES = {
    "q": {1: ("",), 3: _QUATERNION, 6: (".x", ".y", ".z", *_QUATERNION)},
    "v": {1: (".velocity",), 3: _SPIN, 6: (".vx", ".vy", ".vz", *_SPIN)},
    "torque": {1: (".torque",), 3: _MOMENT, 6: (".fx", ".fy", ".fz", *_MOMENT)},
}
_COLUMNS = ("time", "q", "v", "torque", "ctrl", "energy", "cycle_gap")
_ROWS_AT_ONCE = 4096


def write_csv(
    path: StrPath,
    arrays: Mapping[str, Array],
    joints: Mapping[str, int],
    actuators: Sequence[str],
    links: Sequence[str],
    imu: Mapping[str, Sequence[Array]],
    sensors: Sequence[tuple[str, int]],
) -> None:
    if arrays["q"].ndim != 2:
        raise StoredFileError(f"{os.fspath(path)}: a CSV file holds one world; save .npz, or take .world(index) first")
    present = [name for name in _COLUMNS if name in arrays]
    titles = [(name, title) for name in present for title in _titles(name, joints, actuators)]
    columns = [arrays[name] for name in present]
    if "contact_forces" in arrays:
        titles += [("", f"{link}.contact_{axis}") for link in links for axis in "xyz"]
        columns.append(arrays["contact_forces"].reshape(-1, 3 * len(links)))
    for place, reading in imu.items():
        titles += [("", f"{place}.imu{suffix}") for suffix in (".ax", ".ay", ".az", *_SPIN, *_QUATERNION)]
        columns += reading
    if "sensordata" in arrays:
        titles += [("", f"{name}.sensor" + f"{k}" * (size > 1)) for name, size in sensors for k in range(size)]
        columns.append(arrays["sensordata"])
    if "mocap" in arrays:
        titles += [("", f"mocap{k}{suffix}") for k in range(arrays["mocap"].shape[1]) for suffix in _SUFFIXES["q"][6]]
        columns.append(arrays["mocap"].reshape(len(arrays["time"]), -1))
    uses = Counter(title for _, title in titles)  # A joint may be named "time".
    header = [_as_text(title + ".position" * (name == "q" and uses[title] > 1)) for name, title in titles]
    with replacing(path) as stream, io.TextIOWrapper(stream, encoding="utf-8", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(header)
        for start in range(0, len(arrays["time"]), _ROWS_AT_ONCE):
            writer.writerows(np.column_stack([column[start : start + _ROWS_AT_ONCE] for column in columns]).tolist())


def _titles(name: str, joints: Mapping[str, int], actuators: Sequence[str]) -> Iterator[str]:
    if name in _SUFFIXES:
        yield from (joint + suffix for joint, size in joints.items() for suffix in _SUFFIXES[name][size])
    elif name == "ctrl":
        yield from (f"{actuator}.ctrl" for actuator in actuators)
    else:
        yield name


def _as_text(title: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return "'" + title if title.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r", "\n")) else title
