"""Velocities and accelerations from samples, which a spreadsheet may have rounded."""

import math

import numpy as np

from robosim.spatial import Array

# Differences reach over several samples where rounding alone would else show as more than these, in SI units.
_VELOCITY_NOISE = 0.005
_ACCELERATION_NOISE = 0.1
_LONGEST_REACH = 0.05  # s


def resolution(values: Array) -> float:
    """Return the step that the values were rounded to; 0 if it is too fine to matter."""
    for decimals in range(2, 10):
        scaled = values * 10.0**decimals
        if np.abs(scaled - scaled.round()).max() < 1e-4:
            return 10.0**-decimals
    return 0.0


def segment_velocities(time: Array, positions: Array) -> Array:
    """Return the mean velocity from the sample before to each one; NaN for the first.

    The true speed reaches it somewhere between the two. A step that rounding can explain counts only as far
    as the samples before or after it bear it out.
    """
    single: Array = np.r_[np.nan, np.diff(positions) / np.diff(time)]
    reach = _reach(time, resolution(positions) / _VELOCITY_NOISE)
    if reach == 1:
        return single
    wide = np.abs(positions[reach:] - positions[:-reach]) / (time[reach:] - time[:-reach])
    confirmed = np.maximum(np.r_[np.zeros(reach), wide], np.r_[0.0, wide, np.zeros(reach - 1)])
    certain = np.abs(single) - resolution(positions) / np.r_[np.nan, np.diff(time)]
    return np.asarray(np.sign(single) * np.minimum(np.abs(single), np.maximum(confirmed, certain)))


def first_derivative(time: Array, values: Array) -> Array:
    """Return the rate at each sample. Near the ends it is a mean rate, as going on from a kink would overshoot."""
    reach = _reach(time, resolution(values) / _ACCELERATION_NOISE)
    rate, curvature = _parabola(time, values, reach)
    if len(time) < 3:
        return rate
    inner = np.clip(time, (time[0] + time[reach]) / 2, (time[-1] + time[-1 - reach]) / 2)
    return np.asarray(rate + curvature * (inner - time))


def both_derivatives(time: Array, values: Array) -> tuple[Array, Array]:
    """Return the rate at each sample, and the rate of that."""
    return _parabola(time, values, _reach(time, math.sqrt(2 * resolution(values) / _ACCELERATION_NOISE)))


def _reach(time: Array, duration: float) -> int:
    """Return how many samples span about this duration."""
    if len(time) < 3:
        return 1
    samples = min(duration, _LONGEST_REACH) / float(np.median(np.diff(time)))
    return max(1, min(math.floor(samples), (len(time) - 1) // 2))


def _parabola(time: Array, values: Array, reach: int) -> tuple[Array, Array]:
    """Fit a parabola through each sample and the two that are `reach` away; at the ends, use the nearest."""
    if len(time) < 3:
        slope = (values[-1] - values[0]) / (time[-1] - time[0]) if len(time) == 2 else 0.0
        return np.full(len(time), slope), np.zeros(len(time))
    middle = np.clip(np.arange(len(time)), reach, len(time) - 1 - reach)
    before, after = middle - reach, middle + reach
    early = (values[middle] - values[before]) / (time[middle] - time[before])
    late = (values[after] - values[middle]) / (time[after] - time[middle])
    curvature = 2 * (late - early) / (time[after] - time[before])
    return early + curvature * (time - (time[before] + time[middle]) / 2), curvature


def proven_derivative(time: Array, values: Array, order: int) -> Array:
    """Return, for each sample, a value that the derivative of this order certainly reaches near it.

    A divided difference equals the derivative somewhere among its samples. What rounding could have added is taken
    off, and samples further apart are tried too, since they suffer less from it.
    """
    steps, error = np.diff(time), max(resolution(values), 1e-9) / 2
    if len(steps) and np.ptp(steps) > 1e-6 * steps.mean():  # The times may be rounded too.
        error += resolution(time) / 2 * float(np.abs(np.diff(values) / steps).max())
    proven, stride = np.zeros(len(time)), 1
    while order * stride < len(time):
        rates, noise = values, np.full(len(time), error)
        for level in range(1, order + 1):
            spans = (time[level * stride :] - time[: -level * stride]) / level
            rates, noise = (rates[stride:] - rates[:-stride]) / spans, (noise[stride:] + noise[:-stride]) / spans
        certain, middle = np.maximum(np.abs(rates) - noise, 0), proven[order * stride // 2 :][: len(rates)]
        np.copyto(middle, np.copysign(certain, rates), where=certain > np.abs(middle))
        stride *= 2
    return proven
