"""Which pieces of a mesh are closed, and whether it is convex."""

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
    from scipy.sparse import coo_array, csgraph

    points, faces = welded(triangles)
    ends = faces.ravel(), np.roll(faces, 1, axis=1).ravel()
    edges = coo_array((np.ones(faces.size, np.int8), ends), shape=(len(points),) * 2).tocsr()
    count, of_point = csgraph.connected_components(edges, directed=False)
    is_closed = np.ones(count, bool)
    is_closed[of_point[(edges - edges.T).nonzero()[0]]] = False
    return np.asarray(is_closed[of_point[faces[:, 0]]])


def fills_hulls(triangles: Array, parts: list[Array]) -> bool:
    """Say whether triangles (n×3×3) are closed, face outwards, and hold all that the hulls of these points do."""
    return bool(_fills_hulls(triangles, *parts)[0])


@kept_on_disk  # That spares most runs the import of SciPy.
def _fills_hulls(triangles: Array, *parts: Array) -> Arrays:
    a, b, c = (triangles - triangles[0, 0]).swapaxes(0, 1)
    volume = np.einsum("ij,ij->", a, np.cross(b, c)) / 6
    if not (volume > 0 and in_shells(triangles).all()):
        return [np.array(False)]
    hulls = sum(enclosed_mass(hull_triangles(part)).mass for part in parts)
    return [np.array(_CONVEX * hulls <= volume <= hulls / _CONVEX)]
