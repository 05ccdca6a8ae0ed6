"""`Trajectory`: a recorded run."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robosim.collision.contact import Contact, contacts_from_arrays, contacts_to_arrays
from robosim.diagnostics import unknown_name
from robosim.dynamics.imu import ImuReading
from robosim.files import StrPath
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.trajectory.archives import StoredFileError, read_archive, write_archive
from robosim.trajectory.csv_writer import write_csv

_VERSION = 1
_OPTIONAL = ("torque", "ctrl", "energy", "cycle_gap", "poses", "diverged", "contact_forces", "mocap", "sensordata")
_PARAMETER, _IMU = "parameter.", "imu."
_SAME_TIME = 1e-9  # In s.
_POSITION_COUNTS = {1: 1, 3: 4, 6: 7}


class Names(NamedTuple):
    """What the columns of a trajectory stand for. `joints` maps each moving joint to its entries in `v`."""

    robot: str
    joints: dict[str, int]
    links: tuple[str, ...]
    actuators: tuple[str, ...]
    sensors: tuple[tuple[str, int], ...] = ()


def names_of(robot: Robot) -> Names:
    joints = {joint.name: joint.nv for joint in robot.joints if joint.nv}
    actuators, sensors = tuple(a.name for a in robot.actuators), tuple((s.name, s.size) for s in robot.sensors)
    return Names(robot.name, joints, robot.shape.link_names, actuators, sensors)


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Frames of a run, the first being its start. SI units.

    `time` has one entry a frame, `q` is frames×nq and `v` frames×nv. The rest is None unless it was recorded:
    `torque` (frames×nv) is `tau` plus the actuators' efforts in the step that led to the frame, `ctrl` has one
    column an actuator, `energy` and `cycle_gap` one entry a frame, `poses` is frames×L×4×4, and `contacts` holds
    a list for each frame. `contact_forces` (frames×L×3), `sensordata` and the `imu` readings, by name, are like
    `torque` those of the step that led to the frame. `mocap` (frames×M×7) is there if the robot has mocap links.

    From `rollout`, all but `time` gain a first axis of worlds, and `diverged` flags the
    worlds that stopped at their last good state. `parameters` holds what `robosim sweep` varied, by world.
    """

    time: Array
    q: Array
    v: Array
    torque: Array | None = None
    ctrl: Array | None = None
    energy: Array | None = None
    cycle_gap: Array | None = None
    poses: Array | None = None
    contacts: list[list[Contact]] | None = None
    diverged: NDArray[np.bool_] | None = None
    parameters: Mapping[str, Array] = field(default_factory=dict)
    _names: Names = field(default=Names("", {}, (), ()), repr=False)
    contact_forces: Array | None = None
    imu: Mapping[str, ImuReading] | None = None
    mocap: Array | None = None
    sensordata: Array | None = None
    _robot: Robot | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.time)

    def __repr__(self) -> str:
        worlds = f"{len(self.q)} worlds, " if self.q.ndim == 3 else ""
        return f"<Trajectory of {self.robot!r}: {worlds}{len(self)} frames>"

    @property
    def robot(self) -> str:
        """The robot's name."""
        return self._names.robot

    @property
    def joints(self) -> tuple[str, ...]:
        """The names of the joints that move, in the order of the columns."""
        return tuple(self._names.joints)

    def __getitem__(self, joint: str) -> Array:
        return self.position(joint)

    def position(self, joint: str) -> Array:
        """Return a joint's part of `q`: one entry a frame, or frames×4 or frames×7 with a quaternion."""
        return self.q[..., self._columns(joint, _POSITION_COUNTS)]

    def velocity(self, joint: str) -> Array:
        """Return a joint's part of `v`, in rad/s or m/s: one entry a frame, or frames×3 or frames×6."""
        return self.v[..., self._columns(joint, {})]

    def effort(self, joint: str) -> Array:
        """Return a joint's part of `torque`, in N m or N, shaped as its `velocity`."""
        return _recorded("torque", self.torque)[..., self._columns(joint, {})]

    def pose(self, link: str) -> Array:
        """Return a link's `world_from_link` (frames×4×4)."""
        if link not in self._names.links:
            raise unknown_name("link", link, self._names.links)
        return _recorded("poses", self.poses)[..., self._names.links.index(link), :, :]

    def sensor(self, name: str) -> Array:
        """Return one sensor's part of `sensordata` (frames×its size)."""
        start = 0
        for own, size in self._names.sensors:
            if own == name:
                return _recorded("sensordata", self.sensordata)[..., start : start + size]
            start += size
        raise unknown_name("sensor", name, dict(self._names.sensors))

    def world(self, index: int) -> "Trajectory":
        """Return one world of a rollout."""
        if self.q.ndim != 3:
            raise ValueError("this trajectory is of one world already")
        arrays = {name: array[index] for name, array in self._arrays().items() if name not in ("time", "diverged")}
        imu = {name: ImuReading(*(part[index] for part in reading)) for name, reading in (self.imu or {}).items()}
        return Trajectory(time=self.time, _names=self._names, _robot=self._robot, imu=imu or None, **arrays)

    def save(
        self,
        path: StrPath,
        *,
        robot: Robot | None = None,
        camera: str | ArrayLike | None = None,
        size: tuple[int, int] = (640, 480),
    ) -> None:
        """Write a versioned `.npz` with everything, or a `.csv` with named columns. It appears whole or not at all.

        An `.html` is a page that replays the run, and an `.mp4` or `.gif` a video, with the `camera` and `size` of
        `Simulation.render`. For these, a trajectory that was loaded from a file needs its `robot`.
        """
        suffix, names, robot = Path(path).suffix.lower(), self._names, robot or self._robot
        if suffix == ".csv":
            write_csv(path, self._arrays(), names.joints, names.actuators, names.links, self.imu or {}, names.sensors)
        elif suffix == ".npz":
            write_archive(path, "trajectory", _VERSION, _archive_of(self))
        elif suffix not in (".html", ".mp4", ".gif"):
            raise StoredFileError(f"{os.fspath(path)}: a trajectory is saved as .npz, .csv, .html, .mp4 or .gif")
        elif robot is None:
            raise ValueError(f"a stored trajectory has no shapes to draw; give save the robot {self.robot!r}")
        elif suffix == ".html":
            from robosim.rendering.replay import write_replay

            write_replay(robot, self, path)
        else:
            from robosim.rendering.video import write_video

            write_video(robot, self, path, camera, size)

    @classmethod
    def join(cls, runs: Iterable["Trajectory"]) -> "Trajectory":
        """Return runs of one world of one robot as one, in this order. They must have recorded the same things.

        A run that begins before the last one ends is put off until then. A frame that two share is kept once.
        """
        if not (parts := list(runs)):
            raise ValueError("there are no runs to join")
        first, *rest = parts
        for count, run in enumerate(parts, 1):
            if not isinstance(run, Trajectory):
                raise TypeError(f"join takes trajectories, not {type(run).__name__}; a motion has a trajectory()")
            if run.q.ndim != 2:
                raise ValueError(f"run {count} holds {len(run.q)} worlds; join the trajectories of one world")
            if run._names != first._names or run.q.shape[1] != first.q.shape[1]:
                raise ValueError(f"run {count} is of another robot than the first")
            if odd := sorted(_recorded_in(run) ^ _recorded_in(first)):
                raise ValueError(f"{odd[0]} is recorded in only one of runs 1 and {count}")
        times, is_new = [first.time], [np.ones(len(first), dtype=bool)]
        for run in rest:
            times.append(run.time + max(times[-1][-1] - run.time[0], 0.0))
            is_new.append(times[-1] > times[-2][-1] + _SAME_TIME)
        frames = np.flatnonzero(np.concatenate(is_new))

        def joined(arrays: Iterable[Any]) -> Any:
            return np.concatenate(list(arrays))[frames]

        fields = {name: joined(getattr(run, name) for run in parts) for name in first._arrays()}
        if first.contacts is not None:
            contacts = [frame for run in parts for frame in run.contacts or ()]
            fields["contacts"] = [contacts[frame] for frame in frames]
        imu = {
            name: ImuReading(*map(joined, zip(*((run.imu or {})[name] for run in parts), strict=True)))
            for name in first.imu or {}
        }
        return cls(**fields | {"time": joined(times)}, imu=imu or None, _names=first._names, _robot=first._robot)

    @classmethod
    def load(cls, path: StrPath) -> "Trajectory":
        """Read an `.npz` file that `save` wrote."""
        required = ("time", "q", "v", "robot", "joint_names", "joint_sizes", "link_names", "actuator_names")
        arrays = read_archive(path, "trajectory", _VERSION, required)
        try:
            joints = dict(zip(map(str, arrays["joint_names"]), arrays["joint_sizes"].tolist(), strict=True))
            links, actuators = (tuple(map(str, arrays[key])) for key in ("link_names", "actuator_names"))
            kept: dict[str, Any] = {name: arrays[name] for name in ("time", "q", "v", *_OPTIONAL) if name in arrays}
            sensors = tuple(
                zip(map(str, arrays.get("sensor_names", ())), map(int, arrays.get("sensor_sizes", ())), strict=True)
            )
            _check_shapes(kept, joints, len(links), len(actuators), sum(size for _, size in sensors))
            imu = {key.removeprefix(_IMU): _reading(arrays[key], kept) for key in arrays if key.startswith(_IMU)}
            contacts = contacts_from_arrays(arrays, len(kept["time"]))
        except (TypeError, ValueError, KeyError, IndexError):
            raise StoredFileError(f"{os.fspath(path)}: the trajectory is damaged") from None
        swept = {key.removeprefix(_PARAMETER): array for key, array in arrays.items() if key.startswith(_PARAMETER)}
        return cls(
            contacts=contacts,
            imu=imu or None,
            parameters=swept,
            _names=Names(str(arrays["robot"]), joints, links, actuators, sensors),
            **kept,
        )

    def _arrays(self) -> dict[str, Any]:
        return {name: array for name in ("time", "q", "v", *_OPTIONAL) if (array := getattr(self, name)) is not None}

    def _columns(self, joint: str, counts: dict[int, int]) -> int | slice:
        start = 0
        for name, size in self._names.joints.items():
            count = counts.get(size, size)
            if name == joint:
                return start if count == 1 else slice(start, start + count)
            start += count
        raise unknown_name("moving joint", joint, self._names.joints)


def _check_shapes(arrays: dict[str, Any], joints: dict[str, int], links: int, actuators: int, readings: int) -> None:
    worlds, frames = arrays["q"].shape[:-2], len(arrays["time"])
    nq, nv = sum(_POSITION_COUNTS[size] for size in joints.values()), sum(joints.values())
    of_a_frame: dict[str, tuple[int, ...]] = {
        "q": (nq,),
        "v": (nv,),
        "torque": (nv,),
        "ctrl": (actuators,),
        "sensordata": (readings,),
        "poses": (links, 4, 4),
    }
    of_a_frame["contact_forces"] = links, 3
    of_a_frame["mocap"] = *np.shape(arrays.get("mocap", ()))[-2:-1], 7
    for name, array in arrays.items():
        shape = {"time": (frames,), "diverged": worlds}.get(name, (*worlds, frames, *of_a_frame.get(name, ())))
        if len(worlds) > 1 or array.shape != shape or array.dtype.kind != ("b" if name == "diverged" else "f"):
            raise ValueError(name)


def _reading(columns: Array, arrays: dict[str, Any]) -> ImuReading:
    return ImuReading(*np.split(columns.reshape(*arrays["q"].shape[:-1], 10).astype(float), [3, 6], axis=-1))


def _archive_of(trajectory: Trajectory) -> dict[str, Any]:
    """Return the arrays of a trajectory's file."""
    names = trajectory._names
    texts = {"joint_names": list(names.joints), "link_names": names.links, "actuator_names": names.actuators}
    arrays = trajectory._arrays() | {key: np.array(words, dtype=str) for key, words in texts.items()}
    arrays |= {"robot": names.robot, "joint_sizes": np.array(list(names.joints.values()), dtype=np.int64)}
    if names.sensors:
        arrays["sensor_names"], arrays["sensor_sizes"] = map(np.array, zip(*names.sensors, strict=True))
    arrays |= {_PARAMETER + name: values for name, values in trajectory.parameters.items()}
    arrays |= {_IMU + name: np.concatenate(reading, axis=-1) for name, reading in (trajectory.imu or {}).items()}
    return arrays | ({} if trajectory.contacts is None else contacts_to_arrays(trajectory.contacts))


def _recorded_in(run: Trajectory) -> set[str]:
    return {*run._arrays(), *(f"imu:{name}" for name in run.imu or {}), *["contacts"] * (run.contacts is not None)}


def _recorded(name: str, array: Array | None) -> Array:
    if array is None:
        raise ValueError(f"this trajectory has no {name}; ask for it with record=[{name!r}]")
    return array
