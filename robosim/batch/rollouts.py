"""`rollout`: many recorded runs, on this machine or on an executor's workers."""

import threading
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, replace
from typing import Any, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from robosim.batch.delays import delayed, delays_of
from robosim.batch.fleet import Fleet, Worlds
from robosim.batch.parameters import parameters_of
from robosim.batch.starts import States, is_saved, rows_of_states
from robosim.batch.variation import Variation, world_counts, written_out
from robosim.model.keeping import kept_with
from robosim.robot import Robot
from robosim.runtime.arguments import check_quaternions, rows_of, whole_number
from robosim.runtime.threads import thread_count
from robosim.sim.models import stepping_model
from robosim.sim.pieces import HISTORY, INPUTS, OUTCOMES, Piece
from robosim.sim.statistics import Notices
from robosim.spatial import Array
from robosim.tables.pools import Tables
from robosim.tables.settings import SimulationOptions, settings_for
from robosim.trajectory import recording
from robosim.trajectory.trajectory import Trajectory, names_of

# Enough tasks for a cluster to share and to repeat cheaply, and none with a result too large to send.
_TASKS, _FEWEST_WORLDS_A_TASK, _MOST_REALS_A_TASK = 64, 8, 1 << 24

# The frames, and for each world whether it diverged and how far a cycle stayed open.
Result = tuple[dict[str, Array], Array]


@dataclass(frozen=True, slots=True, eq=False)
class _Order:
    """All that a worker needs. Each array has a row for each world, or one row for all."""

    tables: Tables
    count: int
    steps: int
    every: int
    widths: dict[str, int]
    arrays: dict[Piece, Array]
    holds: dict[Piece, int]

    def part(self, start: int, stop: int) -> "_Order":
        arrays = {piece: array if len(array) == 1 else array[start:stop] for piece, array in self.arrays.items()}
        return replace(self, count=stop - start, arrays=arrays)


def rollout(
    robot: Robot,
    q0: ArrayLike | States,
    v0: ArrayLike | None,
    steps: int,
    tau: ArrayLike | None = None,
    ctrl: ArrayLike | None = None,
    every: int = 1,
    threads: int | None = None,
    executor: Executor | None = None,
    *,
    variation: Variation | None = None,
    record: Iterable[str] = (),
    progress: Callable[[float], object] | None = None,
    hold: int = 1,
    **options: Unpack[SimulationOptions],
) -> Trajectory:
    """Run W worlds for `steps` steps, and return their starts and a frame after `every` so many steps.

    `q0` is W×nq and `v0` W×nv, or None for rest. `q0` may also be a `State`, or one for each world: the worlds then go
    on from it, with its inputs unless others are given. `tau` is W×nv, or has a second axis with a row for each
    `hold` steps, and `ctrl` likewise. Any of them may have one row for all worlds. `record` takes any of "torque",
    "ctrl", "energy", "cycle_gap", "contact_forces", "sensordata", and "imu:NAME" for a link or site. With an
    `executor`, parts of the worlds run on its workers, each on `threads` (by default one). `progress` is called with
    the share that is done. The other keywords are those of `Simulation`.
    """
    settings, variation = settings_for(robot, **options), variation or Variation()
    steps, every, hold = whole_number("steps", steps, 0), whole_number("every", every, 1), whole_number("hold", hold, 1)
    flat = stepping_model(robot, settings, variation.joint_friction is not None)
    fleet = kept_with(robot, flat, lambda: Fleet(flat.tables))
    saved = rows_of_states(robot, settings, fleet, cast(States, q0)) if is_saved(q0) else {}
    given = {"q": None if saved else q0, "v": v0, "tau": tau, "ctrl": ctrl}
    arrays = saved | {
        INPUTS[name]: _rows(robot, name, values, -(-steps // hold))
        for name, values in given.items()
        if values is not None or not saved
    }
    count = _world_count([*map(len, arrays.values()), *world_counts(variation)])
    wanted, fields = recording.chosen(robot, record, recording.OF_ROLLOUTS), written_out(variation, flat, count)
    recording.require_room(robot, wanted, count, recording.frame_count(steps, every))
    arrays |= parameters_of(fields, flat)
    holds = {INPUTS["tau"]: hold, INPUTS["ctrl"]: hold}
    if (delays := delays_of(fields, settings.dt)) is not None and steps:
        rows = [_for_each(count, start[INPUTS["ctrl"]]) for start in (saved, arrays) if start]
        timeline = np.concatenate([array if array.ndim == 3 else array[:, None] for array in rows], axis=1)
        arrays[INPUTS["ctrl"]] = delayed(timeline, len(rows) - 1, delays, steps, holds.pop(INPUTS["ctrl"]))
    order = _Order(flat.tables, count, steps, every, recording.frame_widths(robot, wanted), arrays, holds)
    if executor is None:
        frames, outcomes = _run(order, thread_count(threads), fleet, _reporter(progress, count * steps))
    else:
        frames, outcomes = _run_on(executor, order, thread_count(threads or 1), _reporter(progress, count))
    diverged = outcomes[:, 0] > 0
    Notices(robot.name).of_worlds(np.where(diverged[:, None], 0.0, outcomes[:, 1:]), settings.dt)
    if diverged.any():
        message = f"{diverged.sum()} of {count} worlds diverged and stay at their last good state; see .diverged"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    time = (recording.recorded_steps(steps, every) + (saved[HISTORY["steps"]][0] if saved else 0.0)) * settings.dt
    recorded = recording.finished(frames, time, wanted, robot, settings)
    names = kept_with(robot, "names", lambda: names_of(robot))
    return Trajectory(diverged=diverged, _names=names, _robot=robot, **recorded)


def _rows(robot: Robot, name: str, values: Any, steps: int) -> Array:
    size = {"q": robot.nq, "ctrl": len(robot.actuators)}.get(name, robot.nv)
    label, may_change = (f"{name}0", False) if name in ("q", "v") else (name, True)
    if values is None:
        return robot.rest_pose[None] if name == "q" else np.zeros((1, size))
    array = np.atleast_2d(rows_of(label, values, size))
    if array.ndim > 2 + may_change or (array.ndim == 3 and array.shape[1] != steps):
        shapes = f"worlds×{size}" + f" or worlds×{steps}×{size}" * may_change
        raise ValueError(f"{label} must be {shapes}, but its shape is {array.shape}")
    if name == "q":
        check_quaternions(robot, array)
    return array


def _world_count(counts: list[int]) -> int:
    if len(several := sorted(set(counts) - {1})) > 1:
        raise ValueError(
            f"the arguments disagree on the number of worlds: {' and '.join(map(str, several))}; "
            "one schedule for all worlds has the shape 1×steps×n"
        )
    return several[0] if several else 1


def _reporter(progress: Callable[[float], object] | None, total: int) -> Callable[[int], None] | None:
    if progress is None:
        return None
    lock, done = threading.Lock(), 0

    def report(amount: int) -> None:
        nonlocal done
        with lock:
            done += amount
            progress(done / total if total else 1.0)

    return report


def _run(
    order: _Order, threads: int, fleet: Fleet | None = None, progress: Callable[[int], None] | None = None
) -> Result:
    arrays = {piece: _for_each(order.count, np.ascontiguousarray(array)) for piece, array in order.arrays.items()}
    loads = {piece: array for piece, array in arrays.items() if array.ndim == 2}
    feeds = {piece: array for piece, array in arrays.items() if array.ndim == 3}
    frames = recording.new_frames(order.widths, order.count, recording.frame_count(order.steps, order.every))
    outcomes = np.zeros((order.count, 1 + len(OUTCOMES)))
    stores = {piece: outcomes[:, k, None] for k, piece in enumerate((HISTORY["diverged"], *OUTCOMES))}
    worlds = Worlds(order.count, loads, stores, feeds, frames, order.holds)
    (fleet or Fleet(order.tables)).run(worlds, order.steps, order.every, threads, progress, is_last=True)
    return frames, outcomes


def _for_each(count: int, array: Array) -> Array:
    return array if len(array) == count else np.broadcast_to(array, (count, *array.shape[1:]))


def _run_on(executor: Executor, order: _Order, threads: int, progress: Callable[[int], None] | None) -> Result:
    frame_count = recording.frame_count(order.steps, order.every)
    most = _MOST_REALS_A_TASK // (frame_count * sum(order.widths.values()) + 1)
    size = max(min(order.count // _TASKS, most) // _FEWEST_WORLDS_A_TASK, 1) * _FEWEST_WORLDS_A_TASK
    frames, outcomes = (
        recording.new_frames(order.widths, order.count, frame_count),
        np.zeros((order.count, 1 + len(OUTCOMES))),
    )
    starts = range(0, order.count, size)
    pending = {
        executor.submit(_run, order.part(start, min(start + size, order.count)), threads): start for start in starts
    }
    try:
        for future in as_completed(pending):
            start, (part, flags) = pending.pop(future), future.result()
            outcomes[start : start + size] = flags
            for name, array in part.items():
                frames[name][start : start + size] = array
            if progress:
                progress(len(flags))
    finally:
        for future in pending:
            future.cancel()
    return frames, outcomes
