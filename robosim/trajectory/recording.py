"""The arrays into which a run is recorded."""

import math
from collections.abc import Iterable
from itertools import accumulate, pairwise

import numpy as np

from robosim.robot import Robot
from robosim.runtime.memory import require_memory
from robosim.spatial import Array

CHOICES = ("torque", "ctrl", "energy", "cycle_gap", "poses", "contacts")
_HUGE_PAGE = (2 << 20) // 8  # In reals.


def chosen(record: Iterable[str], choices: Iterable[str] = CHOICES) -> frozenset[str]:
    wanted, known = frozenset([record] if isinstance(record, str) else record) - {"q", "v"}, list(choices)
    if unknown := sorted(map(repr, wanted - set(known))):
        raise ValueError(f"cannot record {', '.join(unknown)}; the choices are {', '.join(known)}")
    return wanted


def frame_count(steps: int, every: int) -> int:
    return -(-steps // every) + 1


def recorded_steps(steps: int, every: int) -> Array:
    """Return the number of steps before each frame: none, each multiple of `every`, and all of them."""
    return np.minimum(np.arange(frame_count(steps, every), dtype=np.float64) * every, steps)


def frame_widths(robot: Robot, wanted: frozenset[str]) -> dict[str, int]:
    """Return how many numbers a frame has of each thing that the kernels record."""
    widths = {"torque": robot.nv, "ctrl": len(robot.actuators), "energy": 1, "cycle_gap": 1}
    return {"q": robot.nq, "v": robot.nv} | {name: width for name, width in widths.items() if name in wanted}


def require_room(robot: Robot, wanted: frozenset[str], worlds: int, frames: int) -> None:
    width = sum(frame_widths(robot, wanted).values()) + 16 * len(robot.links) * ("poses" in wanted)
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


def finished(frames: dict[str, Array]) -> dict[str, Array]:
    """Give the arrays the shapes of a trajectory's. No step leads to the first frame, so it takes the next torque."""
    if "torque" in frames:
        torque = frames["torque"]
        torque[:, 0] = torque[:, 1] if torque.shape[1] > 1 else 0.0
    return {name: array[..., 0] if name in ("energy", "cycle_gap") else array for name, array in frames.items()}


def steps_in(name: str, seconds: float, dt: float) -> int:
    """Return the nearest whole number of steps."""
    if not 0 <= seconds / dt < 2**53 or math.isnan(seconds):
        raise ValueError(f"{name} must be a finite number of seconds, zero or more, not {seconds!r}")
    return round(seconds / dt)
