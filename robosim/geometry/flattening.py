"""Fewer triangles for the flat parts of a mesh, so that what rests on a floor does not meet thousands."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from robosim.spatial import Array, rotation_with_z

_COPLANAR = 1 - 1e-7
_FLAT = 3e-7  # How far single precision leaves a vertex from its plane, as a share of the largest coordinate.
_MANY = 64  # Smaller regions are not worth the time.
_ROUNDS = 12
_BLOCK = 1 << 14

_Indices = NDArray[np.int32]


def blocks(count: int) -> Iterator[slice]:
    """Cut a range into stretches, so that the temporary arrays of a large mesh stay small."""
    return (slice(start, min(start + _BLOCK, count)) for start in range(0, count, _BLOCK))


def areas_of(triangles: Array) -> Array:
    """Return each triangle's normal (n×3), as long as twice its area."""
    areas = np.empty((len(triangles), 3))
    for block in blocks(len(triangles)):
        a, b, c = triangles[block].swapaxes(0, 1)
        areas[block] = np.cross(b - a, c - a)
    return areas


def with_flats_merged(triangles: Array) -> Array:
    """Return the same surface (n×3×3), with each large flat region spanned between the corners of its outline."""
    if len(triangles) < _MANY:
        return triangles
    points, faces = welded(triangles)
    regions, is_rim = _flat_regions(triangles, *_twin_edges(faces, len(points)))
    by_region, sizes, tolerance = np.argsort(regions), np.bincount(regions), _FLAT * np.abs(points).max()
    areas, ends, is_kept, merged = areas_of(triangles), sizes.cumsum(), np.ones(len(faces), bool), []
    for region in np.flatnonzero(sizes >= _MANY):
        members = by_region[ends[region] - sizes[region] : ends[region]]
        area = areas[members].sum(axis=0)
        heights = (triangles[members[block]] @ area for block in blocks(len(members)))
        if area.any() and np.ptp([(h.min(), h.max()) for h in heights]) < 2 * tolerance * np.linalg.norm(area):
            rows, sides = np.nonzero(is_rim[members])
            rim = faces[members[rows, None], (sides[:, None] + (0, 1)) % 3]
            spanned = _spanned(_straightened(points, rim, tolerance), area)
            if spanned is not None and 2 * len(spanned) < len(members):
                is_kept[members] = False
                merged.append(spanned)
    return np.concatenate([triangles[is_kept], *merged]) if merged else triangles


def welded(triangles: Array) -> tuple[Array, _Indices]:
    """Return the distinct points, and the faces (n×3) that index them."""
    corners = triangles.reshape(-1, 3)
    # Sorting one number is many times faster than sorting rows. Points that share it by chance only stay apart.
    order = np.argsort(corners @ (1.0, np.pi * 10, np.e * 100))
    is_new, indices = np.ones(len(order), bool), np.empty(len(order), np.int32)
    for block in blocks(len(order) - 1):
        is_new[1:][block] = (corners[order[1:][block]] != corners[order[block]]).any(axis=1)
    indices[order] = is_new.cumsum(dtype=np.int32) - 1
    return corners[order[is_new]], indices.reshape(-1, 3)


def _twin_edges(faces: _Indices, point_count: int) -> tuple[_Indices, _Indices]:
    """Return the pairs of edges that have the same ends. Edge 3i + k starts at corner k of face i."""
    keys = np.empty(faces.size, np.int64)
    for block in blocks(len(faces)):
        starts, ends = faces[block].astype(np.int64), np.roll(faces[block], -1, axis=1)
        keys.reshape(-1, 3)[block] = np.minimum(starts, ends) * point_count + np.maximum(starts, ends)
    order = np.argsort(keys).astype(np.int32)
    keys.sort()
    is_twin = keys[1:] == keys[:-1]
    return order[:-1][is_twin], order[1:][is_twin]


def _flat_regions(triangles: Array, one: _Indices, other: _Indices) -> tuple[_Indices, NDArray[np.bool_]]:
    """Return each triangle's region, and which of its edges (n×3) lie on that region's outline."""
    from scipy.sparse import coo_array, csgraph

    normals, is_level = areas_of(triangles), np.empty(len(one), bool)
    normals /= np.sqrt(np.einsum("ni,ni->n", normals, normals))[:, None]
    for block in blocks(len(one)):
        is_level[block] = (normals[one[block] // 3] * normals[other[block] // 3]).sum(axis=1) > _COPLANAR
    del normals
    graph = coo_array((np.ones(is_level.sum()), (one[is_level] // 3, other[is_level] // 3)), (len(triangles),) * 2)
    regions = csgraph.connected_components(graph, directed=False)[1]
    is_rim, is_inner = np.ones(3 * len(triangles), bool), regions[one // 3] == regions[other // 3]
    is_rim[one[is_inner]] = is_rim[other[is_inner]] = False
    return regions, is_rim.reshape(-1, 3)


def _straightened(points: Array, rim: _Indices, tolerance: float) -> Array:
    """Return an outline's edges (n×2×3), with those that continue each other joined."""
    rim = rim[np.argsort(rim[:, 0])]
    following = np.searchsorted(rim[:, 0], rim[:, 1]) % len(rim)
    start, middle, end = points[rim[:, 0]], points[rim[:, 1]], points[rim[following, 1]]
    bend = np.linalg.norm(np.cross(middle - start, end - start), axis=1)
    is_alone = np.searchsorted(rim[:, 0], rim[:, 1], side="right") == following + 1
    goes_on = is_alone & (bend < tolerance * np.linalg.norm(end - start, axis=1))
    last = np.where(goes_on, following, np.arange(len(rim)))
    for _ in range(len(rim).bit_length()):
        last = last[last]
    firsts = np.setdiff1d(np.arange(len(rim)), following[goes_on])
    return np.stack([start[firsts], middle[last[firsts]]], axis=1)


def _spanned(outline: Array, area: Array) -> Array | None:
    """Fill an outline of half this area with Delaunay triangles. Its edges are halved until they are among theirs."""
    from scipy.spatial import Delaunay, QhullError

    axes = rotation_with_z(area / np.linalg.norm(area))[:, :2]
    for _ in range(_ROUNDS):
        if not 3 <= len(outline) <= 2000:
            break
        corners, ends = np.unique(outline.reshape(-1, 3), axis=0, return_inverse=True)
        flat, ends = (corners - corners[0]) @ axes, ends.reshape(-1, 2)
        try:
            faces = Delaunay(flat).simplices.astype(np.int64)
        except QhullError:
            break
        is_there = np.isin(ends @ (len(flat), 1), faces * len(flat) + np.roll(faces, -1, axis=1))
        if is_there.all():
            seen = (flat @ (1, 1j))[ends][None] - (flat @ (1, 1j))[faces].mean(axis=1)[:, None, None]
            filled = corners[faces[np.angle(seen[..., 1] * seen[..., 0].conj()).sum(axis=1) > np.pi]]
            found = np.cross(filled[:, 1] - filled[:, 0], filled[:, 2] - filled[:, 0]).sum(axis=0)
            return filled if np.linalg.norm(found - area) < 1e-5 * np.linalg.norm(area) else None
        start, end = outline[~is_there].swapaxes(0, 1)
        halves = np.stack([start, (start + end) / 2], axis=1), np.stack([(start + end) / 2, end], axis=1)
        outline = np.concatenate([outline[is_there], *halves])
    return None
