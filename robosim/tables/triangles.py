"""Meshes that are met triangle by triangle, with a tree of boxes around them.

Node 1 is the root, and the children of node i are 2i and 2i + 1. Of n triangles, the j-th of the m nodes
of a level holds those from ⌊jn/m⌋ on, so that the tree needs no links.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robosim.geometry.flattening import with_flats_merged
from robosim.spatial import Array
from robosim.tables.kinds import GeomKind
from robosim.tables.pools import Pools

_LEAF = 4  # The most triangles.
_PADDING = 1e-12  # As a share of the mesh's size.


class BoxTree(NamedTuple):
    """The `triangles` are counted from `center`. `order` gives the place that each had in the mesh."""

    center: Array
    triangles: Array
    order: NDArray[np.int64]
    poses: Array
    sizes: Array


def add_triangles(pools: Pools, tree: BoxTree) -> dict[str, Any]:
    """Add a tree's rows, and return its solid's fields."""
    size = np.abs(tree.triangles).max(axis=(0, 1))
    return {
        "kind": int(GeomKind.TRIANGLES),
        "triangles": pools.add_many("Triangle", corners=tree.triangles.reshape(-1, 9)),
        "nodes": pools.add_many("Node", pose=tree.poses, size=tree.sizes),
        "center": tree.center,
        "size": size,
        "radius": np.linalg.norm(size),
    }


def have_area(triangles: Array) -> NDArray[np.bool_]:
    one, other = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    return np.asarray(np.linalg.norm(np.cross(one, other), axis=1) > 1e-10 * (one * one + other * other).sum(axis=1))


def tree_for_contact(triangles: Array) -> BoxTree:
    return _tree_for_contact(triangles.tobytes())


@lru_cache(maxsize=4)  # A simulation and its queries ask for the same one.
def _tree_for_contact(triangles: bytes) -> BoxTree:
    return box_tree(with_flats_merged(np.frombuffer(triangles).reshape(-1, 3, 3)))


def box_tree(triangles: Array) -> BoxTree:
    """Halve the triangles, which all `have_area`, across the longest side of their middles, level by level."""
    count, center = len(triangles), (triangles.min(axis=(0, 1)) + triangles.max(axis=(0, 1))) / 2
    levels = ((count - 1) // _LEAF).bit_length() + 1
    starts = [np.arange((1 << level) + 1) * count >> level for level in range(levels)]
    order, middles = np.arange(count), np.ascontiguousarray(triangles.mean(axis=1).T - center[:, None])
    for bounds in starts[:-1]:
        spread = np.maximum.reduceat(middles, bounds[:-1], axis=1) - np.minimum.reduceat(middles, bounds[:-1], axis=1)
        node = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        keys = np.take_along_axis(middles, spread.argmax(axis=0)[node][None], axis=0)[0]
        shuffle = np.argsort(node * (4 * np.abs(keys).max() + 1e-100) + keys)
        order, middles = order[shuffle], middles.take(shuffle, axis=1)
    triangles = triangles[order] - center
    areas = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    corners, areas = np.ascontiguousarray(triangles.reshape(-1, 3).T), np.c_[areas, np.linalg.norm(areas, axis=1)]
    boxes = np.vstack([np.zeros(15), *(_boxes(corners, areas, bounds) for bounds in starts)])
    return BoxTree(center, triangles, order, boxes[:, :12], boxes[:, 12:] + _PADDING * np.abs(corners).max())


def _boxes(corners: Array, areas: Array, bounds: NDArray[np.int64]) -> Array:
    """Return the axes, centre and half-size of each node of a level. What faces many ways gets an upright box."""
    sums = np.add.reduceat(areas, bounds[:-1])
    lengths = np.linalg.norm(sums[:, :3], axis=1, keepdims=True)
    z = np.where(lengths > 0.7 * sums[:, 3:], sums[:, :3] / np.maximum(lengths, 1e-300), (0.0, 0.0, 1.0))
    x = np.cross(np.eye(3)[np.abs(z).argmin(axis=1)], z)
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    axes, ranges = np.stack([x, np.cross(z, x), z]), []
    for axis in axes:
        along = np.einsum("in,in->n", np.repeat(axis.T, 3 * np.diff(bounds), axis=1), corners)
        ranges.append([extreme.reduceat(along, 3 * bounds[:-1]) for extreme in (np.minimum, np.maximum)])
    low, high = np.swapaxes(ranges, 0, 1)
    return np.hstack([*axes, np.einsum("kn,kni->ni", (low + high) / 2, axes), (high - low).T / 2])
