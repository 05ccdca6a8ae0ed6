"""Delays, as weights on a signal's present value and on those of the last steps."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from robosim.diagnostics import NOWHERE
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.tables.pools import Column, Tables
from robosim.tables.refusals import UnusableError

_ROUNDING = 1e-6  # Of a step.
_MOST_NUMBERS = 1 << 22


def history_length(steps: float, width: int) -> int:
    """Return how many steps must be remembered of so many signals, for any interpolation."""
    if width * steps > _MOST_NUMBERS:
        raise UnusableError(f"a delay of {steps:.3g} steps is too long to remember; is it in seconds?")
    return math.ceil(steps - _ROUNDING) + 1 if steps > 0 else 0


def delay_weights(steps: ArrayLike, interpolation: str, length: int) -> Array:
    """Return the weights of the ages 0 to `length`, along a new last axis. As in MuJoCo, no delay is under a step."""
    steps = np.asarray(steps, dtype=np.float64)[..., None]
    steps = np.where(steps > 0, np.maximum(steps, 1.0), 0.0)
    ages, older = np.arange(length + 1), np.ceil(steps - _ROUNDING)
    t = np.maximum(older - steps, 0.0) * (interpolation != "zoh")
    before, start, end, after = (1.0 * (ages == older + offset) for offset in (1, 0, -1, -2))
    if interpolation != "cubic":
        return np.asarray((1 - t) * start + t * end)
    slopes = (end - before) / 2, (after - start) / 2 * (older > 2)  # Catmull–Rom, level at the latest sample.
    rise = t * t * (3 - 2 * t)
    return np.asarray((1 - rise) * start + rise * end + t * (1 - t) * ((1 - t) * slopes[0] - t * slopes[1]))


def control_weights(robot: Robot, steps: Array, length: int) -> Array:
    """Return the world's `delay_weights`, given each control's delay in steps along the last axis."""
    weights = [delay_weights(steps[..., a.index], a.interpolation, length) for a in robot.actuators]
    return np.stack(weights, axis=-1).reshape(*steps.shape[:-1], -1)


def with_control_delays(tables: Tables, robot: Robot, dt: float, least_length: int) -> Tables:
    """Add the history of `ctrl`. It comes after all else, so that states fit whatever its length.

    Under a file's delay the history starts at zero, as in MuJoCo; otherwise the first control acts at once.
    """
    steps, count = np.array([actuator.delay / dt for actuator in robot.actuators]), len(robot.actuators)
    if not count * (length := max(history_length(steps.max(initial=0.0), count), least_length)):
        return tables
    start = [0.0 if actuator.delay and actuator.source != NOWHERE else np.nan for actuator in robot.actuators]
    added = {
        "arrived_ctrl": np.zeros(count),
        "control_history": np.tile(start, length),
        "delay_weights": control_weights(robot, steps, length),
    }
    world, end, reals = dict(tables.columns["World"]), tables.real_count, list(tables.initial_reals)
    for name, values in added.items():
        world[name] = Column(np.zeros(1, np.int64), np.array([[end, len(values)]]))
        reals.append((end, values))
        end += len(values)
    return replace(tables, columns=tables.columns | {"World": world}, real_count=end, initial_reals=tuple(reals))


def fitted_history(history: Array, size: int, ctrl: Array) -> Array:
    """Return a history of `ctrl` (…×n) with `size` numbers. Its oldest row, or else `ctrl`, fills what it lacks."""
    if not size:
        return history[..., :0]
    rows = (history if history.shape[-1] else ctrl).reshape(*ctrl.shape[:-1], -1, ctrl.shape[-1])
    ages = np.minimum(np.arange(size // ctrl.shape[-1]), rows.shape[-2] - 1)
    return np.ascontiguousarray(rows[..., ages, :]).reshape(*ctrl.shape[:-1], size)
