"""Even, smooth samples of positions and their rates, from a log's uneven and noisy ones."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import signal
from scipy.interpolate import CubicSpline
from scipy.ndimage import maximum_filter1d

from robosim.spatial import Array

_WORKING_RATE, _LOWEST_CUTOFF, _HIGHEST_CUTOFF = 250.0, 3.0, 30.0  # Hz
_REST, _SHORTEST = 0.1, 1.0  # s
_FEWEST_SAMPLES = 32
_CLEARLY = 4.0  # Standard deviations of the noise.


class Stretch(NamedTuple):
    """Samples with no gap. A speed that cannot be told from noise is zero."""

    time: Array
    positions: Array
    speeds: Array
    accelerations: Array
    efforts: Array


def smoothed(time: Array, positions: Array, efforts: Array) -> Stretch | None:
    """Return samples with no gap, less the ends that filtering spoils; None if they are too few to be filtered."""
    if len(time) < _FEWEST_SAMPLES or time[-1] - time[0] < _SHORTEST:
        return None
    stretch = _filtered(time, positions, efforts)
    return stretch if len(stretch.time) > 1 else None


def block_means(values: Array, count: int) -> Array:
    """Return the mean of each `count` rows. An incomplete last block is left out."""
    return np.asarray(values[: len(values) // count * count].reshape(-1, count, *values.shape[1:]).mean(axis=1))


def _filtered(time: Array, positions: Array, efforts: Array) -> Stretch:
    even, step = np.linspace(time[0], time[-1], len(time), retstep=True)
    positions, efforts = (_by_column(partial(np.interp, even, time), values) for values in (positions, efforts))
    rate = 1 / float(step)
    cutoff, noise = _bandwidth(positions, rate)
    smooth = _by_column(partial(signal.sosfiltfilt, signal.butter(4, cutoff, fs=rate, output="sos")), positions)
    speeds = _by_column(lambda column: CubicSpline(even, column)(even, 1), smooth)
    accelerations = _by_column(lambda column: CubicSpline(even, column)(even, 2), smooth)
    speed_noise = 2 * np.pi * np.sqrt(noise * cutoff**3 / 3)
    is_still = np.ptp(smooth, axis=0) < 4 * _CLEARLY * np.sqrt(noise * cutoff) + 1e-9
    speeds[(np.abs(speeds) < _CLEARLY * speed_noise + 1e-5) & _is_slow_around(speeds, speed_noise, rate)] = 0.0
    speeds[:, is_still] = accelerations[:, is_still] = 0.0
    smooth[:, is_still] = smooth[:, is_still].mean(axis=0)
    edge, count = round(1.5 * rate / cutoff), max(1, int(rate / _WORKING_RATE))
    return Stretch(
        *(block_means(values[edge:-edge], count) for values in (even, smooth, speeds, accelerations, efforts))
    )


def _by_column(change: Callable[[Array], Any], values: Array) -> Array:
    """SciPy would take many times the memory of a long log for all columns at once."""
    return np.apply_along_axis(change, 0, values)


def _is_slow_around(speeds: Array, noise: Array, rate: float) -> NDArray[np.bool_]:
    """Tell a rest from a mere turn, through which the sign of the speed is still the best guess."""
    return np.asarray(maximum_filter1d(np.abs(speeds), 1 + round(_REST * rate), axis=0) < 2 * _CLEARLY * noise + 1e-4)


def _bandwidth(positions: Array, rate: float) -> tuple[float, Array]:
    """Return a frequency above which all joints show only noise, and each one's density of that noise."""
    length = min(len(positions), max(round(4 * rate), _FEWEST_SAMPLES))
    spectra = [signal.welch(column, rate, ("kaiser", 12.0), length) for column in positions.T]
    frequencies, density = spectra[0][0], np.column_stack([own for _, own in spectra])
    noise = np.median(density[len(density) // 2 :], axis=0)
    highest = frequencies[(density > 20 * noise).any(axis=1)].max(initial=0.0)
    return min(max(2 * highest, _LOWEST_CUTOFF), _HIGHEST_CUTOFF, 0.4 * rate), noise
