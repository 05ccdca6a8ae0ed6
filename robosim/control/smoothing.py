"""Waypoints as they were meant: without the noise of a recording, and without points that nearly repeat."""

import numpy as np
from numpy.typing import NDArray

from robosim.spatial import Array

_FEWEST_SAMPLES = 12  # Among fewer, noise cannot be told from shape.
_HARMLESS_CURVATURE = 0.05  # In 1/rad.
_CLUSTER = 0.1  # Points count as one if they span this share of the lines before and after them.
_POINTS_A_SPAN = 16


def without_clusters(points: Array, radius: float) -> Array:
    """Keep one of each run of points within a `radius`, if it is small beside the lines that join it."""
    steps, kept = np.r_[np.inf, np.linalg.norm(np.diff(points, axis=0), axis=1), np.inf], list[int]()
    starts = _runs(points, radius)
    for first, stop in zip(starts, [*starts[1:], len(points)], strict=True):
        extent = np.linalg.norm(points[first:stop] - points[first], axis=1).max()
        is_cluster = len(starts) > 1 and extent < _CLUSTER * min(steps[first], steps[stop])
        kept += [stop - 1 if stop == len(points) else first] if is_cluster else list(range(first, stop))
    return points[kept]


def noise_of(points: Array) -> float:
    """Return a distance that bounds how far samples scatter about a smooth curve; zero if that does no harm."""
    points = points[np.r_[True, np.diff(points, axis=0).any(axis=1)]]
    if len(points) < _FEWEST_SAMPLES:
        return 0.0
    # Fourth differences leave little of a curve, and √70 times the noise. A fifth of normal samples are beyond 1.28 σ.
    spreads = np.quantile(np.abs(np.diff(points, 4, axis=0)), 0.8, axis=0) / (1.28 * np.sqrt(70))
    spread, step = np.linalg.norm(spreads), np.median(np.linalg.norm(np.diff(points, axis=0), axis=1))
    return float(2 * spread + 2.5 * spreads.max()) if spread > _HARMLESS_CURVATURE * step**2 else 0.0


def smoothed(points: Array, noise: float) -> Array:
    """Return points on a cubic spline from the first to the last, with as few knots as keep it within the `noise`."""
    from scipy.interpolate import make_lsq_spline

    # Where a recording pauses, its samples give no direction, so each run of them counts as its mean.
    starts = _runs(points, 2 * noise)
    counts = np.diff([*starts, len(points)])
    means, weights = np.add.reduceat(points, starts) / counts[:, None], np.sqrt(counts)
    if len(means) < 2:
        return points[[0, -1]]
    means[[0, -1]], weights[[0, -1]] = points[[0, -1]], 1e3 * weights.max()
    along = np.r_[0.0, np.cumsum(np.linalg.norm(np.diff(means, axis=0), axis=1) + 1e-9 * noise)]
    degree, knots = min(3, len(means) - 1), np.array([0, len(means) - 1])
    while True:
        padded = np.pad(along[knots], degree, mode="edge")
        spline = make_lsq_spline(along, means, padded, degree, weights)
        worst = np.maximum.reduceat(np.linalg.norm(spline(along) - means, axis=1), knots[:-1])
        if not (is_split := (worst > noise) & (np.diff(knots) >= 4)).any():
            break
        knots = np.union1d(knots, ((knots[:-1] + knots[1:]) // 2)[is_split])
    # A span that is too short to split and still strays has a true corner, so its own points stand.
    shares = np.arange(_POINTS_A_SPAN) / _POINTS_A_SPAN
    spans = [
        means[first:last] if miss > 2 * noise else spline(along[first] + shares * (along[last] - along[first]))
        for first, last, miss in zip(knots[:-1], knots[1:], worst, strict=True)
    ]
    curve = np.vstack([*spans, points[-1:]])
    curve[0] = points[0]
    return np.where(np.ptp(points, axis=0) > 0, curve, points[0])


def _runs(points: Array, radius: float) -> NDArray[np.int64]:
    """Return the index at which each run begins whose points are within `radius` of its first."""
    starts = [0]
    for index, point in enumerate(points):
        if (way := point - points[starts[-1]]) @ way > radius**2:
            starts.append(index)
    return np.array(starts)
