"""Polygons as triangles."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from robosim.spatial import Array, rotation_with_z

_Indices = NDArray[np.int64]


def triangulated(points: Array, counts: _Indices, corners: _Indices) -> _Indices:
    """Return the faces (n×3) of polygons that each take so many of the `corners`. A convex one becomes a fan."""
    starts, fans = np.cumsum(counts) - counts, np.maximum(counts - 2, 0)
    owner = np.repeat(np.arange(len(counts)), fans)
    second = starts[owner] + 1 + np.arange(len(owner)) - (np.cumsum(fans) - fans)[owner]
    faces = corners[np.column_stack([starts[owner], second, second + 1])]
    if counts.max(initial=0) <= 3:
        return faces
    areas = np.cross(points[faces[:, 1]] - points[faces[:, 0]], points[faces[:, 2]] - points[faces[:, 0]])
    normals = np.zeros((len(counts), 3))
    np.add.at(normals, owner, areas)
    is_folded = np.einsum("ij,ij->i", areas, normals[owner]) < -1e-9 * np.square(normals).sum(axis=1)[owner]
    cut = [faces[~np.isin(owner, owner[is_folded])]]
    for polygon in np.unique(owner[is_folded]):
        ring, normal = corners[starts[polygon] :][: counts[polygon]], normals[polygon]
        cut.append(ring[_filled([points[ring] @ rotation_with_z(normal / np.linalg.norm(normal))[:, :2]])])
    return np.concatenate(cut)


def extruded(outlines: Sequence[Array], height: float) -> tuple[Array, _Indices]:
    """Return the points and faces of the prisms over outlines (n×2), from z = 0. One within another is a hole."""
    rings = [ring[(ring != np.roll(ring, 1, axis=0)).any(axis=1)] for ring in outlines]
    rings = [ring for ring in rings if len(ring) >= 3]
    low, high = np.reshape([(ring.min(axis=0), ring.max(axis=0)) for ring in rings], (-1, 2, 2)).swapaxes(0, 1)
    wider = (np.flatnonzero(((low < a) & (b < high)).all(axis=1)).tolist() for a, b in zip(low, high, strict=True))
    around = [{k for k in some if _holds(rings[k], ring)} for some, ring in zip(wider, rings, strict=True)]
    flat, top = np.zeros((0, 2)), np.zeros((0, 3), np.int64)
    for outer in (k for k in range(len(rings)) if len(around[k]) % 2 == 0):
        piece = [rings[outer], *(ring for k, ring in enumerate(rings) if around[k] == around[outer] | {outer})]
        flat, top = np.concatenate([flat, *piece]), np.concatenate([top, _filled(piece) + len(flat)])
    count, edges = len(flat), np.stack([top, np.roll(top, -1, axis=1)], axis=2).reshape(-1, 2)
    a, b = edges[~np.isin(edges @ (count, 1), edges @ (1, count))].T
    walls = np.column_stack([a, b, b + count, a, b + count, a + count]).reshape(-1, 3)
    points = np.concatenate([np.insert(flat, 2, z, axis=1) for z in sorted((0.0, height))])
    return points, np.concatenate([top[:, ::-1], top + count, walls])


def _filled(rings: Sequence[Array]) -> _Indices:
    """Return anticlockwise faces that fill the first ring (n×2), less the others."""
    import mapbox_earcut

    flat, ends = np.concatenate(rings), np.cumsum([len(ring) for ring in rings], dtype=np.uint32)
    faces: _Indices = mapbox_earcut.triangulate_float64(flat, ends).astype(np.int64).reshape(-1, 3)
    return faces[:, ::-1] if np.linalg.det(flat[faces[:, 1:]] - flat[faces[:, :1]]).sum() < 0 else faces


def _holds(outer: Array, inner: Array) -> bool:
    seen = (outer @ (1, 1j))[None] - (inner[:: len(inner) // 8 + 1] @ (1, 1j))[:, None]
    return bool((np.abs(np.angle(np.roll(seen, -1, axis=1) * seen.conj()).sum(axis=1)) > 1.5 * np.pi).all())
