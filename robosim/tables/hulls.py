"""Convex hulls of meshes, with the adjacency by which a kernel climbs them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robosim.spatial import Array, rotation_with_z
from robosim.tables.pools import Pools, Span

MOST_FACE_CORNERS = 16
_COPLANAR = 1 - 1e-8  # Single-precision files leave the triangles of a flat face this far from parallel.
_ALMOST_COPLANAR = 0.9995


class Hull(NamedTuple):
    """Its rows, with vertices counted from `center`, which lies inside."""

    vertices: Span
    faces: Span
    center: Array
    half_size: Array
    radius: float
    is_rough: bool


def add_hull(pools: Pools, points: Array) -> Hull:
    corners, triangles, normals, groups, is_rough = _hull(points)
    center = corners.mean(axis=0)
    corners = corners - center
    neighbours: list[set[int]] = [set() for _ in corners]
    faces_at: list[set[int]] = [set() for _ in corners]
    members: list[list[int]] = [[] for _ in range(groups.max() + 1)]
    for index, (triangle, group) in enumerate(zip(triangles.tolist(), groups.tolist(), strict=True)):
        members[group].append(index)
        for corner in triangle:
            neighbours[corner].update(triangle)
            faces_at[corner].add(group)
    first_vertex, first_face = pools.count("Vertex"), pools.count("Face")
    for index, position in enumerate(corners):
        around = pools.integers(sorted(neighbours[index] - {index}))
        pools.add("Vertex", position=position, neighbours=around, faces=pools.integers(sorted(faces_at[index])))
    for group in members:
        outline = triangles[group[0]] if len(group) == 1 else _outline(corners, triangles[group], normals[group[0]])
        pools.add("Face", normal=normals[group[0]], corners=pools.integers(outline.tolist()))
    spans = pools.since("Vertex", first_vertex), pools.since("Face", first_face)
    return Hull(*spans, center, np.abs(corners).max(axis=0), float(np.linalg.norm(corners, axis=1).max()), is_rough)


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
