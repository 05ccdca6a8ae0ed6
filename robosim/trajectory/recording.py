"""The arrays into which a run is recorded."""

import math
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from robosim.diagnostics import unknown_name
from robosim.dynamics.dynamics import Dynamics
from robosim.dynamics.imu import imu_reading
from robosim.model.cache import kept_with
from robosim.model.core import mocaps_of
from robosim.robot import Robot
from robosim.runtime.memory import require_memory
from robosim.spatial import Array
from robosim.tables.settings import Settings

OF_ROLLOUTS = ("torque", "ctrl", "energy", "cycle_gap", "contact_forces", "sensordata")
CHOICES = (*OF_ROLLOUTS, "poses", "contacts")
# A frame has these of the step that led to it.
OF_STEPS = frozenset({"torque", "contact_forces", "acceleration", "sensordata"})
_IMU = "imu:"
_HUGE_PAGE = (2 << 20) // 8  # In reals.


def chosen(robot: Robot, record: Iterable[str], choices: Iterable[str] = CHOICES) -> frozenset[str]:
    wanted, known = frozenset([record] if isinstance(record, str) else record) - {"q", "v"}, list(choices)
    if unknown := sorted(repr(name) for name in wanted - set(known) if not str(name).startswith(_IMU)):
        raise ValueError(f"cannot record {', '.join(unknown)}; the choices are {', '.join(known)} and {_IMU}NAME")
    places = [*robot.shape.link_names, *(site.name for site in robot.sites)]
    for name in _imu_names(wanted):
        if name not in places:
            raise unknown_name("link or site", name, places)
    return wanted


def _imu_names(wanted: frozenset[str]) -> list[str]:
    return sorted(name.removeprefix(_IMU) for name in wanted if name.startswith(_IMU))


def frame_count(steps: int, every: int) -> int:
    return -(-steps // every) + 1


def recorded_steps(steps: int, every: int) -> Array:
    """Return the number of steps before each frame: none, each multiple of `every`, and all of them."""
    return np.minimum(np.arange(frame_count(steps, every), dtype=np.float64) * every, steps)


def frame_widths(robot: Robot, wanted: frozenset[str]) -> dict[str, int]:
    """Return how many numbers a frame has of each thing that the kernels record."""
    widths = {"torque": robot.nv, "ctrl": len(robot.actuators), "energy": 1, "cycle_gap": 1}
    widths |= {"contact_forces": 3 * len(robot.links), "acceleration": robot.nv}
    widths |= {"mocap": mocaps_of(robot).rest.size, "sensordata": sum(sensor.size for sensor in robot.sensors)}
    wanted |= {"acceleration"} if _imu_names(wanted) else set()
    wanted |= {"mocap"} if widths["mocap"] else set()
    return {"q": robot.nq, "v": robot.nv} | {name: width for name, width in widths.items() if name in wanted}


def require_room(robot: Robot, wanted: frozenset[str], worlds: int, frames: int) -> None:
    width = sum(frame_widths(robot, wanted).values()) + 16 * len(robot.links) * ("poses" in wanted)
    width += 60 * len(_imu_names(wanted))
    what = f"recording {frames:,} frames" + (f" of {worlds:,} worlds" if worlds > 1 else "")
    require_memory(worlds * frames * width + 2 * frames, what, "record less often, with a larger `every`")


def new_frames(widths: dict[str, int], worlds: int, frames: int) -> dict[str, Array]:
    """Return empty arrays, worlds×frames×width each."""
    ends = [0, *accumulate(worlds * frames * width for width in widths.values())]
    block = _in_huge_pages(ends[-1])
    parts = zip(widths.items(), pairwise(ends), strict=True)
    return {name: block[start:end].reshape(worlds, frames, width) for (name, width), (start, end) in parts}


def _in_huge_pages(count: int) -> Array:
    """First touching ordinary pages costs a quarter of a fast rollout. NumPy asks for huge ones from 4 MiB on."""
    if count < _HUGE_PAGE // 4:
        return np.empty(count)
    block = np.empty(count + -count % _HUGE_PAGE + _HUGE_PAGE)
    return block[-block.ctypes.data // 8 % _HUGE_PAGE :][:count]


def finished(
    frames: dict[str, Array], time: Array, wanted: frozenset[str], robot: Robot, settings: Settings
) -> dict[str, Any]:
    """Return a trajectory's fields, from arrays of […×] frames × width. The first frame takes the first step's."""

    def dynamics() -> Dynamics:
        return kept_with(robot, ("dynamics", settings.gravity), lambda: Dynamics(robot, settings.gravity))

    def poses() -> Array:
        return mocaps_of(robot).moved(dynamics().link_poses(frames["q"]), fields.get("mocap"))

    for array in (frames[name] for name in OF_STEPS & frames.keys()):
        array[..., 0, :] = array[..., 1, :] if array.shape[-2] > 1 else 0.0
    fields: dict[str, Any] = frames | {name: frames[name][..., 0] for name in {"energy", "cycle_gap"} & frames.keys()}
    if "contact_forces" in frames:
        fields["contact_forces"] = frames["contact_forces"].reshape(*frames["q"].shape[:-1], -1, 3)
    if "mocap" in frames:
        fields["mocap"] = frames["mocap"].reshape(*frames["q"].shape[:-1], -1, 7)
    fields |= {"time": time, "poses": poses() if "poses" in wanted else None}
    motion = frames["q"], frames["v"], frames["v"], fields.pop("acceleration", None), fields.get("mocap")
    return fields | {"imu": {name: imu_reading(dynamics(), name, None, *motion) for name in _imu_names(wanted)} or None}


def steps_in(name: str, seconds: float, dt: float) -> int:
    """Return the nearest whole number of steps."""
    if not 0 <= seconds / dt < 2**53 or math.isnan(seconds):
        raise ValueError(f"{name} must be a finite number of seconds, zero or more, not {seconds!r}")
    return round(seconds / dt)
