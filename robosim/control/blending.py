"""A path of straight lines whose corners are rounded by parabolas."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from robosim.model.configurations import ConfigurationSpace
from robosim.spatial import Array

_STRAIGHT, _HALVINGS = 1e-9, 8
CHORD_ERROR = 1e-4  # How far a rounded corner lies from the lines that stand for it, in the units of `q`.


class RoundedPath:
    """Piece k is its corner moved by `offsets[k]` · (1, s, s²), for s from 0 to `lengths[k]`.

    `stops` says before which pieces it has a sharp corner, and `turns` by about what angle each bends. `is_free` judges
    the lines through some configurations.
    """

    def __init__(
        self, space: ConfigurationSpace, points: Array, deviation: float, is_free: Callable[[Array], bool]
    ) -> None:
        self._space, corners = space, _corners(space, points)
        ways = space.difference(corners[:-1], corners[1:])
        lengths = np.linalg.norm(ways, axis=1)
        headings = ways / lengths[:, None]
        cuts = [0.0] * len(corners)
        for k, (before, after) in enumerate(pairwise(headings), 1):
            longest = min(lengths[k - 1] / 2, lengths[k] / 2, 4 * deviation / np.linalg.norm(after - before))
            tried = (longest / 2**halving for halving in range(_HALVINGS) if longest)
            cuts[k] = next((cut for cut in tried if is_free(self._chords(corners[k], before, after, cut))), 0.0)
        pieces = []
        for k, heading in enumerate(headings):
            if cuts[k]:
                pieces.append((2 * cuts[k], corners[k], _bend(headings[k - 1], heading, cuts[k]), False))
            if (line := lengths[k] - cuts[k] - cuts[k + 1]) > _STRAIGHT * lengths[k]:
                pieces.append((line, corners[k], np.array([cuts[k] * heading, heading, 0 * heading]), not cuts[k]))
        self.lengths, self._corners, self._offsets, self.stops = map(np.array, zip(*pieces, strict=True))
        self.turns = 2 * self.lengths * np.linalg.norm(self._offsets[:, 2], axis=1)

    def __call__(self, piece: Any, along: Array) -> tuple[Array, Array, Array]:
        """Return `q` and its first and second derivatives, so far along these pieces."""
        (place, heading, bend), s = np.moveaxis(self._offsets[piece], -2, 0), np.asarray(along)[..., None]
        q = self._space.integrate(self._corners[piece], place + s * (heading + s * bend))
        return q, heading + 2 * s * bend, 2 * bend * np.ones_like(s)

    def _chords(self, corner: Array, before: Array, after: Array, cut: float) -> Array:
        count = math.ceil(math.sqrt(cut * np.linalg.norm(after - before) / (4 * CHORD_ERROR)))
        return self._space.integrate(
            corner, np.linspace(0, 2 * cut, count + 1)[:, None] ** (0, 1, 2) @ _bend(before, after, cut)
        )


def _bend(before: Array, after: Array, cut: float) -> Array:
    return np.array([-cut * before, before, (after - before) / (4 * cut)])


def _corners(space: ConfigurationSpace, points: Array) -> Array:
    """Leave out the points that repeat, and those on a line."""
    points = points[np.r_[True, np.linalg.norm(space.difference(points[:-1], points[1:]), axis=1) > 1e-12]]
    headings = space.difference(points[:-1], points[1:])
    headings /= np.linalg.norm(headings, axis=1, keepdims=True)
    return points[np.r_[True, np.linalg.norm(np.diff(headings, axis=0), axis=1) > _STRAIGHT, True]]
