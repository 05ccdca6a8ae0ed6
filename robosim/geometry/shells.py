"""Which pieces of a mesh are closed, and whether it is convex."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from robosim.cache import Arrays, kept_on_disk
from robosim.geometry.flattening import welded
from robosim.geometry.mass import enclosed_mass, hull_triangles
from robosim.spatial import Array

_CONVEX = 1 - 1e-5  # The share of its hull that a convex mesh fills, once its vertices are rounded.


def in_shells(triangles: Array) -> NDArray[np.bool_]:
    """Say of each triangle (n×3×3) whether the connected piece that it belongs to is a closed shell.

    In a shell, every edge is run through as often in one direction as in the other.
    """
    piece, is_closed = _pieces(triangles)
    return is_closed[piece]


def convex_shells(triangles: Array) -> list[Array]:
    """Return the corners of each connected piece, if all of them are closed and convex; else none."""
    piece, is_closed = _pieces(triangles)
    order, shells = np.argsort(piece, kind="stable"), []
    for own in np.split(triangles[order], np.flatnonzero(np.diff(piece[order])) + 1) if is_closed.all() else ():
        if not _is_full(own, [corners := np.unique(own.reshape(-1, 3), axis=0)]):
            return []
        shells.append(corners)
    return shells


def _pieces(triangles: Array) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    from scipy.sparse import coo_array, csgraph

    points, faces = welded(triangles)
    ends = faces.ravel(), np.roll(faces, 1, axis=1).ravel()
    edges = coo_array((np.ones(faces.size, np.int8), ends), shape=(len(points),) * 2).tocsr()
    count, of_point = csgraph.connected_components(edges, directed=False)
    is_closed = np.ones(count, bool)
    is_closed[of_point[(edges - edges.T).nonzero()[0]]] = False
    return of_point[faces[:, 0]], is_closed


def fills_hulls(triangles: Array, parts: list[Array]) -> bool:
    """Say whether triangles (n×3×3) are closed, face outwards, and hold all that the hulls of these points do."""
    return bool(_fills_hulls(triangles, *parts)[0])


@kept_on_disk  # That spares most runs the import of SciPy.
def _fills_hulls(triangles: Array, *parts: Array) -> Arrays:
    return [np.array(in_shells(triangles).all() and _is_full(triangles, parts))]


def _is_full(triangles: Array, parts: Sequence[Array]) -> bool:
    a, b, c = (triangles - triangles[0, 0]).swapaxes(0, 1)
    volume = np.einsum("ij,ij->", a, np.cross(b, c)) / 6
    hulls = sum(enclosed_mass(hull_triangles(part)).mass for part in parts)
    return bool(0 < _CONVEX * hulls <= volume <= hulls / _CONVEX)
