"""Convex hulls of meshes, with their flat faces."""

from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robosim.cache import Arrays, kept_on_disk
from robosim.spatial import Array, rotation_with_z
from robosim.tables.pools import Pools
from robosim.tables.support_maps import support_map_of

MOST_FACE_CORNERS = 16
_COPLANAR = 1 - 1e-8  # Single-precision files leave the triangles of a flat face this far from parallel.
_ALMOST_COPLANAR = 0.9995


def add_hull(pools: Pools, points: Array, origin: Array | None = None) -> dict[str, Any]:
    """Add a hull's rows, and return its geom's fields. Vertices count from `origin`, or else a `center` inside."""
    center, corners, face_at, face_counts, normals, outlines, sides, inner_radius, is_rough, *support = _tables(points)
    around, rims = _spans(pools, face_at.tolist(), face_counts), _spans(pools, outlines.tolist(), sides)
    cells, starts, candidates = support
    center, corners = (center, corners) if origin is None else (origin, corners + (center - origin))
    return {
        "vertices": pools.add_many("Vertex", position=corners, faces=around),
        "faces": pools.add_many("Face", normal=normals, corners=rims),
        "support_map_cells": int(cells),
        "support_map": pools.integers(starts.tolist()),
        "candidates": pools.add_many("Candidates", number=_by_coordinate(corners, starts, candidates)),
        "center": center,
        "size": np.abs(corners).max(axis=0),
        "radius": np.linalg.norm(corners, axis=1).max(),
        "inner_radius": float(inner_radius),
        "is_rough": bool(is_rough),
    }


def _by_coordinate(corners: Array, starts: NDArray[np.int64], candidates: NDArray[np.int64]) -> Array:
    """Return each cell's x, y, z and indices in a row, which vector instructions can search."""
    counts, numbers = np.diff(starts), np.empty(4 * len(candidates))
    places = np.arange(len(candidates)) + 3 * starts[:-1].repeat(counts)
    numbers[places[:, None] + counts.repeat(counts)[:, None] * np.arange(4)] = np.c_[corners[candidates], candidates]
    return numbers


@kept_on_disk
def _tables(points: Array) -> Arrays:
    corners, triangles, normals, groups, is_rough = _hull(points)
    center = corners.mean(axis=0)
    corners = corners - center
    by_face, face_starts = np.argsort(groups, kind="stable"), np.r_[0, np.bincount(groups).cumsum()]
    firsts = by_face[face_starts[:-1]]
    outlines = triangles[firsts].tolist()
    for face in np.flatnonzero(np.diff(face_starts) > 1):
        members = by_face[face_starts[face] : face_starts[face + 1]]
        outlines[face] = _outline(corners, triangles[members], normals[members[0]]).tolist()
    vertex, face_at = np.divmod(np.unique(triangles * len(firsts) + groups[:, None]), len(firsts))
    around = face_at, np.bincount(vertex)
    faces = normals[firsts], list(chain.from_iterable(outlines)), list(map(len, outlines))
    inner_radius = (corners[triangles[:, 0]] * normals).sum(axis=1).min()
    return list(map(np.asarray, (center, corners, *around, *faces, inner_radius, is_rough, *support_map_of(corners))))


def _spans(pools: Pools, values: list[int], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """Store integers, and return the start and length of each run of them."""
    return np.stack([pools.integers(values).start + lengths.cumsum() - lengths, lengths], axis=1)


def _hull(points: Array) -> tuple[Array, NDArray[np.int64], Array, NDArray[np.int64], bool]:
    """Return the corners, anticlockwise triangles, their normals, the flat face of each, and whether it is rough."""
    from scipy.sparse import coo_array, csgraph
    from scipy.spatial import ConvexHull, QhullError

    try:
        hull = ConvexHull(points)
    except QhullError:  # A flat mesh gets a thickness that is far below any tolerance of contact.
        thickness = 1e-7 * (np.ptp(points, axis=0).max() or 1.0) * np.vstack([np.eye(3), -np.eye(3)])
        hull = ConvexHull((points[:, None] + thickness).reshape(-1, 3))
    used, triangles = np.unique(hull.simplices, return_inverse=True)
    corners, triangles, normals = hull.points[used], triangles.reshape(-1, 3), hull.equations[:, :3]
    a, b, c = corners[triangles].swapaxes(0, 1)
    is_clockwise = (np.cross(b - a, c - a) * normals).sum(axis=1) < 0
    triangles[is_clockwise] = triangles[is_clockwise, ::-1]
    cosines = (normals[:, None] * normals[hull.neighbors]).sum(axis=2)
    one, side = np.nonzero(cosines > _COPLANAR)
    is_rough = bool(((cosines > _ALMOST_COPLANAR) & (cosines <= _COPLANAR)).any())
    graph = coo_array((np.ones(len(one)), (one, hull.neighbors[one, side])), shape=(len(triangles),) * 2)
    return corners, triangles, normals, csgraph.connected_components(graph, directed=False)[1], is_rough


def _outline(corners: Array, triangles: NDArray[np.int64], normal: Array) -> NDArray[np.int64]:
    """Return a flat face's outer corners, anticlockwise, without those that add least to its area."""
    from scipy.spatial import ConvexHull, QhullError

    indices = np.unique(triangles)
    flat = corners[indices] @ rotation_with_z(normal)[:, :2]
    try:
        ring = ConvexHull(flat).vertices
    except QhullError:  # A sliver.
        return np.asarray(triangles[0])
    while len(ring) > MOST_FACE_CORNERS:
        before, after = (np.roll(flat[ring], shift, axis=0) - flat[ring] for shift in (1, -1))
        ring = np.delete(ring, np.argmin(np.abs(before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0])))
    return np.asarray(indices[ring])
