"""The arrays into which a run is recorded."""

import math
from collections.abc import Iterable

import numpy as np

from robosim.model.robot import Robot
from robosim.sim.memory import require_memory
from robosim.spatial import Array

CHOICES = ("torque", "ctrl", "energy", "cycle_gap", "poses", "contacts")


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


def require_room(robot: Robot, wanted: frozenset[str], worlds: int, frames: int, state_size: int = 0) -> None:
    width = sum(frame_widths(robot, wanted).values()) + 16 * len(robot.links) * ("poses" in wanted)
    what = f"recording {frames:,} frames" + (f" of {worlds:,} worlds" if worlds > 1 else "")
    require_memory(
        worlds * (frames * width + state_size) + 2 * frames, what, "record less often, with a larger `every`"
    )


def new_frames(widths: dict[str, int], worlds: int, frames: int) -> dict[str, Array]:
    return {name: np.empty((worlds, frames, width)) for name, width in widths.items()}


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
