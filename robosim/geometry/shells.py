"""The connected pieces of a mesh, and which of them are closed or convex."""

import numpy as np
from numpy.typing import NDArray

from robosim.geometry.flattening import welded
from robosim.geometry.mass import enclosed_mass, hull_triangles
from robosim.spatial import Array

_CONVEX = 1 - 1e-5  # The share of its hull that a convex mesh fills, once its vertices are rounded.


def components(triangles: Array) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """Return the connected component of each triangle (n×3×3), and for each component whether it is a closed shell.

    In a shell, every edge is run through as often in one direction as in the other.
    """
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
    a, b, c = (triangles - triangles[0, 0]).swapaxes(0, 1)
    volume = np.einsum("ij,ij->", a, np.cross(b, c)) / 6
    if not (volume > 0 and components(triangles)[1].all()):
        return False
    hulls = sum(enclosed_mass(hull_triangles(part)).mass for part in parts)
    return bool(_CONVEX * hulls <= volume <= hulls / _CONVEX)
