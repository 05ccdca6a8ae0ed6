"""Jerk limits by a moving average, as industrial drives meet them.

The mean of a motion over a time T keeps its limits of position, velocity and acceleration, and is T longer. Its jerk is
the change of acceleration within T, over T. It stays on straight lines, and cuts inside a bend by about a T² / 24.
"""

import math
from itertools import pairwise

import numpy as np

from robosim.control.reachability import TimedPath
from robosim.control.targets import Setpoint
from robosim.model.configurations import ConfigurationSpace
from robosim.spatial import Array

_PERIOD, _MOST_SAMPLES = 1e-3, 20_000  # In s, unless there would be too many.
_DEGREE = 3


class AveragedPath:
    """A timed path, averaged over the shortest time that keeps the `jerks` (nv).

    The averaged samples are the coefficients of a cubic B-spline, whose derivatives are bounded by their differences.
    It waits at sharp corners, so that those are not cut.
    """

    def __init__(self, space: ConfigurationSpace, timed: TimedPath, jerks: Array) -> None:
        from scipy.interpolate import BSpline

        period, stops = max(_PERIOD, timed.duration / _MOST_SAMPLES), timed.stops
        self._space, self._nq, legs, widths = space, len(timed(stops[0])[0]), [], []
        for first, last in pairwise(stops):
            q, v, _ = timed(np.r_[np.arange(first, last, period), last])
            changes = space.difference(q[:-1], q[1:]) / (period**3 * jerks)
            widths.append(_least_width(np.diff(np.pad(changes, ((1, 1), (0, 0))), axis=0)))
            legs.append(np.c_[q, v])
        self._samples = np.vstack(legs)[:, : self._nq]
        self._means = np.vstack([_averaged(leg, width) for leg, width in zip(legs, widths, strict=True)])
        knots = (np.arange(len(self._means) + _DEGREE + 1) - _DEGREE) * period
        self._spline, self.duration = BSpline(knots, self._means, _DEGREE), float(knots[len(self._means)])

    def __call__(self, time: Array) -> Setpoint:
        """Take times from zero to the duration."""
        space, (place, rate, bend) = self._space, (self._spline(time, order) for order in range(3))
        v, a = place[..., self._nq :], rate[..., self._nq :]
        v[..., space.plain_v], a[..., space.plain_v] = rate[..., space.plain_q], bend[..., space.plain_q]
        return space.integrate(place[..., : self._nq], 0 * v), v, a

    def deviation(self) -> float:
        """Return how far it strays from the path, in the units of `q`."""
        from scipy.spatial import KDTree

        samples, means = self._samples, self._means[:: 1 + len(self._means) // 2000, : self._nq]
        nearest, misses = KDTree(samples).query(means)[1], []
        for side in (-1, 1):
            way, offset = (
                samples[(nearest + side).clip(0, len(samples) - 1)] - samples[nearest],
                means - samples[nearest],
            )
            share = ((offset * way).sum(axis=1) / (way * way).sum(axis=1).clip(1e-300)).clip(0, 1)
            misses.append(np.linalg.norm(offset - share[:, None] * way, axis=1))
        return float(np.min(misses, axis=0).max())


def _least_width(accelerations: Array) -> int:
    """Return a small n for which no acceleration changes by more than n within n samples. Each is zero outside them."""
    width = max(math.floor(np.abs(accelerations).max() / 2), 1)
    while True:
        padded = np.pad(accelerations, ((width, width), (0, 0)))
        if np.abs(padded[width:] - padded[:-width]).max() <= width:
            return width
        width += 1 + width // 50


def _averaged(samples: Array, width: int) -> Array:
    """Return the moving average, with each end repeated so that a spline comes to rest on it."""
    padded = np.pad(samples - samples[0], ((width, width - 1), (0, 0)), mode="edge")
    sums = np.cumsum(padded, axis=0)
    means = samples[0] + (sums[width:] - sums[:-width]) / width
    means[-1] = samples[-1]
    return np.pad(means, ((_DEGREE - 1, _DEGREE - 1), (0, 0)), mode="edge")
