"""`rollout`: many recorded runs, on this machine or on an executor's workers."""

import threading
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, replace
from typing import Any, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from robosim.batch.parameters import parameters_of
from robosim.batch.pool import Job, WorkspacePool, precision
from robosim.batch.starts import States, is_saved, rows_of_states
from robosim.batch.variation import Variation, history_for, world_counts, written_out
from robosim.model.cache import kept_with
from robosim.robot import Robot
from robosim.runtime.arguments import check_quaternions, rows_of, whole_number
from robosim.runtime.threads import thread_count
from robosim.sim.fields import RECORDED, STATISTICS
from robosim.sim.models import stepping_model
from robosim.sim.statistics import SolverWarnings
from robosim.spatial import Array
from robosim.tables.pools import Tables
from robosim.tables.settings import SimulationOptions, settings_for
from robosim.trajectory import recording
from robosim.trajectory.trajectory import Trajectory, names_of

# Enough tasks for a cluster to share and to repeat cheaply, and none with a result too large to send.
_TASKS, _FEWEST_WORLDS_A_TASK, _MOST_REALS_A_TASK = 64, 8, 1 << 24

_OUTCOMES = "has_diverged", *STATISTICS


@dataclass(frozen=True, slots=True, eq=False)
class _Order:
    """All that a worker needs. Each array has a row for each world, or one row for all."""

    tables: Tables
    dtype: np.dtype[Any]
    count: int
    steps: int
    every: int
    recorded: int
    widths: dict[str, int]
    arrays: dict[str, Array]
    holds: dict[str, int]

    def part(self, start: int, stop: int) -> "_Order":
        arrays = {name: array if len(array) == 1 else array[start:stop] for name, array in self.arrays.items()}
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
    dtype: DTypeLike = np.float64,
    **options: Unpack[SimulationOptions],
) -> Trajectory:
    """Run W worlds for `steps` steps, and return their starts and a frame after `every` so many steps.

    `q0` is W×nq and `v0` W×nv, or None for rest. `q0` may also be a `State`, or one for each world: the worlds then go
    on from it, with its inputs unless others are given. `tau` is W×nv, or has a second axis with a row for each
    `hold` steps, and `ctrl` likewise. Any of them may have one row for all worlds. `record` takes any of "torque",
    "ctrl", "energy", "cycle_gap", "contact_forces", "sensordata", and "imu:NAME" for a link or site. With an
    `executor`, parts of the worlds run on its workers, each on `threads` (by default one). `progress` is called with
    the share that is done. `dtype` is as for a `BatchSimulation`. The other keywords are those of `Simulation`.
    """
    settings, variation = settings_for(robot, **options), variation or Variation()
    steps, every, hold = whole_number("steps", steps, 0), whole_number("every", every, 1), whole_number("hold", hold, 1)
    history = history_for(variation, robot, settings.dt)
    model = stepping_model(robot, settings, variation.joint_friction is not None, history)
    pool = kept_with(robot, (model, dtype := precision(dtype)), lambda: WorkspacePool(model.tables, dtype))
    saved = rows_of_states(model, cast(States, q0)) if is_saved(q0) else {}
    given = {"q": None if saved else q0, "v": v0, "tau": tau, "ctrl": ctrl}
    arrays = saved | {
        name: _rows(robot, name, values, -(-steps // hold))
        for name, values in given.items()
        if values is not None or not saved
    }
    count = _world_count([*map(len, arrays.values()), *world_counts(variation)])
    wanted, fields = recording.chosen(robot, record, recording.OF_ROLLOUTS), written_out(variation, model.flat, count)
    recording.require_room(robot, wanted, count, recording.frame_count(steps, every))
    start = {name: values[None] for name, values in model.blank.items()} | dict.fromkeys(STATISTICS, np.zeros((1, 1)))
    arrays = start | arrays | parameters_of(fields, model.flat)
    arrays["counted_steps"] = arrays["steps_taken"]  # An overlap is warned of only at the start.
    holds = {"tau": hold, "ctrl": hold}
    widths = recording.frame_widths(robot, wanted)
    order = _Order(model.tables, dtype, count, steps, every, model.readings_for(widths), widths, arrays, holds)
    if executor is None:
        frames = _run(order, thread_count(threads), pool, _reporter(progress, count * steps))
    else:
        frames = _run_on(executor, order, thread_count(threads or 1), _reporter(progress, count))
    outcomes = {name: frames.pop(name) for name in _OUTCOMES}
    diverged = outcomes.pop("has_diverged")[:, 0] > 0
    time = (
        recording.recorded_steps(steps, every) * settings.dt
        + (arrays["start_time"] + arrays["steps_taken"] * settings.dt)[0]
    )
    healthy = {name: np.where(diverged[:, None], 0.0, values) for name, values in outcomes.items()}
    SolverWarnings(robot, settings.dt).give(healthy, np.full(count, time[-1]))
    if diverged.any():
        message = f"{diverged.sum()} of {count} worlds diverged and stay at their last good state; see .diverged"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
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


def _new_results(order: _Order) -> dict[str, Array]:
    frames = recording.new_frames(order.widths, order.count, recording.frame_count(order.steps, order.every))
    return frames | {name: np.zeros((order.count, 1)) for name in _OUTCOMES}


def _run(
    order: _Order, threads: int, pool: WorkspacePool | None = None, progress: Callable[[int], None] | None = None
) -> dict[str, Array]:
    """Return the frames, and the `_OUTCOMES`."""
    arrays = {name: _for_each(order.count, np.ascontiguousarray(array)) for name, array in order.arrays.items()}
    loads = {name: array for name, array in arrays.items() if array.ndim == 2}
    feeds = {name: array for name, array in arrays.items() if array.ndim == 3}
    results = _new_results(order)
    records = {RECORDED.get(name, name): results[name] for name in order.widths}
    job = Job(order.count, loads, {name: results[name] for name in _OUTCOMES}, feeds, records, order.holds)
    pool = pool or WorkspacePool(order.tables, order.dtype)
    pool.step(job, order.steps, threads, progress, record_every=order.every, recorded=order.recorded)
    return results


def _for_each(count: int, array: Array) -> Array:
    return array if len(array) == count else np.broadcast_to(array, (count, *array.shape[1:]))


def _run_on(
    executor: Executor, order: _Order, threads: int, progress: Callable[[int], None] | None
) -> dict[str, Array]:
    frame_count = recording.frame_count(order.steps, order.every)
    most = _MOST_REALS_A_TASK // (frame_count * sum(order.widths.values()) + 1)
    size = max(min(order.count // _TASKS, most) // _FEWEST_WORLDS_A_TASK, 1) * _FEWEST_WORLDS_A_TASK
    frames, starts = _new_results(order), range(0, order.count, size)
    pending = {
        executor.submit(_run, order.part(start, min(start + size, order.count)), threads): start for start in starts
    }
    try:
        for future in as_completed(pending):
            start, part = pending.pop(future), future.result()
            for name, array in part.items():
                frames[name][start : start + size] = array
            if progress:
                progress(len(part["q"]))
    finally:
        for future in pending:
            future.cancel()
    return frames
