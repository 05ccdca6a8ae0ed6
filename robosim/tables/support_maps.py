"""For each direction, the few vertices of a hull among which the farthest one is."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robosim.spatial import Array

_MOST_CELLS = 32


class SupportMap(NamedTuple):
    """Directions pass through a cube whose faces have `cells` × `cells` squares.

    Those are in the order of the face's axis, its side, and the two axes that follow. The `candidates` of each lie
    between two `starts`, with the last repeated up to a multiple of four.
    """

    cells: int
    starts: NDArray[np.int64]
    candidates: NDArray[np.int64]


def support_map_of(corners: Array) -> SupportMap:
    """Halve the squares again and again, and rule out in each the vertices that another is beyond all over it."""
    seen = np.stack([np.roll(corners, -axis, axis=1) * (side, 1, 1) for axis in range(3) for side in (1, -1)])
    face, vertex = np.divmod(np.arange(6 * len(corners)), len(corners))
    cells, row, column = 1, np.zeros_like(face), np.zeros_like(face)
    while True:
        square = (face * cells + row) * cells + column
        order = np.argsort(square, kind="stable")
        ahead, u, v = seen[face[order], vertex[order]].T
        ticks = [
            (2 * (row[order] + i) / cells - 1, 2 * (column[order] + j) / cells - 1) for i in (0, 1) for j in (0, 1)
        ]
        kept = order[_is_undominated(square[order], np.array([ahead + u * s + v * t for s, t in ticks]))]
        # A large hull gets longer lists, since its table is slower to fetch than to search.
        if cells == _MOST_CELLS or (64 if cells >= 4 else 8) * cells * cells > len(corners):
            counts, repeats = np.bincount(square[kept]), np.ones(len(kept), int)
            repeats[counts.cumsum() - 1] += -counts % 4
            return SupportMap(cells, np.r_[0, (counts + -counts % 4).cumsum()], vertex[kept].repeat(repeats))
        cells, face, vertex = 2 * cells, face[kept].repeat(4), vertex[kept].repeat(4)
        row, column = (2 * row[kept, None] + (0, 0, 1, 1)).ravel(), (2 * column[kept, None] + (0, 1, 0, 1)).ravel()


def _is_undominated(square: NDArray[np.int64], heights: Array) -> NDArray[np.bool_]:
    """Compare each vertex with the best of its square. Heights are linear, so the square's four corners decide."""
    starts, is_undominated = np.searchsorted(square, np.arange(square[-1] + 1)), np.ones(len(square), bool)
    for score in (*heights, heights.sum(axis=0)):
        is_best = score == np.maximum.reduceat(score, starts)[square]
        lead = heights[:, np.maximum.reduceat(np.arange(len(square)) * is_best, starts)[square]] - heights
        is_undominated &= (lead.min(axis=0) < 0) | (lead.max(axis=0) == 0)
    return is_undominated
