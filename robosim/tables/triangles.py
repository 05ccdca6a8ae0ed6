"""Meshes that are met triangle by triangle, with a tree of boxes around them.

Node 1 is the root, and the children of node i are 2i and 2i + 1. Of n triangles, the j-th of the m nodes
of a level holds those from ⌊jn/m⌋ on, so that the tree needs no links.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robosim.cache import Arrays, digest, digest_of_code, kept_arrays
from robosim.geometry.flattening import areas_of, blocks, with_flats_merged
from robosim.geometry.shapes import Mesh
from robosim.geometry.shells import in_shells
from robosim.geometry.terrain import Terrain
from robosim.spatial import Array
from robosim.tables.kinds import GeomKind
from robosim.tables.pools import Pools

_LEAF = 4  # The most triangles.
_PADDING = 1e-12  # As a share of the mesh's size.


class BoxTree(NamedTuple):
    """The `triangles` are counted from `center`. `order` gives the place that each had in the mesh.

    There, the first `in_shells` of them were those that enclose a solid.
    """

    center: Array
    triangles: Array
    order: NDArray[np.int64]
    poses: Array
    sizes: Array
    in_shells: NDArray[np.int64] = np.array(0)


def add_triangles(pools: Pools, tree: BoxTree) -> dict[str, Any]:
    """Add a tree's rows, and return its solid's fields."""
    size = np.maximum(tree.triangles.max(axis=(0, 1)), -tree.triangles.min(axis=(0, 1)))
    is_in_shell = tree.order < tree.in_shells
    return {
        "kind": int(GeomKind.TRIANGLES),
        "triangles": pools.add_many("Triangle", corners=tree.triangles.reshape(-1, 9), is_in_shell=is_in_shell),
        "has_interior": bool(tree.in_shells),
        "nodes": pools.add_many("Node", pose=tree.poses, size=tree.sizes),
        "center": tree.center,
        "size": size,
        "radius": np.linalg.norm(size),
    }


def have_area(triangles: Array) -> NDArray[np.bool_]:
    found = np.empty(len(triangles), bool)
    for block in blocks(len(triangles)):
        sides = triangles[block, 1:] - triangles[block, :1]
        found[block] = np.linalg.norm(areas_of(triangles[block]), axis=1) > 1e-10 * (sides * sides).sum(axis=(1, 2))
    return found


def tree_for_contact(mesh: Mesh) -> BoxTree | None:
    """Return the tree of a mesh's triangles, or None if none has an area."""
    triangles, may_enclose = [mesh.triangles()], not isinstance(mesh, Terrain)
    key = digest(digest_of_code(__name__), triangles[0], may_enclose)
    if not (kept := _kept_trees(key)):
        kept.append(kept_arrays(key, lambda: _tree_of(triangles.pop(), may_enclose)))  # It lets the mesh go early.
    return BoxTree(*kept[0]) if kept[0] else None


def _simplified(triangles: Array) -> Array:
    has_area = have_area(triangles)
    return with_flats_merged(triangles if has_area.all() else triangles[has_area])


@lru_cache(maxsize=4)  # A simulation, its queries and the robot's copies ask for the same one.
def _kept_trees(_key: str) -> list[Arrays]:
    return []


def _tree_of(triangles: Array, may_enclose: bool) -> Arrays:
    shells = triangles[:0]
    if may_enclose and (is_in_shell := in_shells(triangles)).any():
        shells, triangles = triangles[is_in_shell], triangles[~is_in_shell]
    shells, triangles = _simplified(shells), _simplified(triangles)
    triangles = np.concatenate([shells, triangles]) if len(shells) else triangles
    return box_tree(triangles)._replace(in_shells=np.array(len(shells))) if len(triangles) else ()


def box_tree(triangles: Array) -> BoxTree:
    """Halve the triangles, which all `have_area`, across the longest side of their middles, level by level."""
    count, center = len(triangles), (triangles.min(axis=(0, 1)) + triangles.max(axis=(0, 1))) / 2
    levels = ((count - 1) // _LEAF).bit_length() + 1
    starts = [np.arange((1 << level) + 1) * count >> level for level in range(levels)]
    order = _halving_order(np.ascontiguousarray((triangles.mean(axis=1) - center).T), starts[:-1])
    triangles = triangles[order]
    triangles -= center
    poses, sizes = np.zeros((1 << levels, 4, 3)), np.zeros((1 << levels, 3))
    _set_axes(poses[:, :3], triangles, starts)
    for level, bounds in enumerate(starts):
        nodes = slice(1 << level, 2 << level)
        low, high = _extents(triangles, poses[nodes, :3], bounds)
        poses[nodes, 3], sizes[nodes] = np.einsum("nk,nki->ni", (low + high) / 2, poses[nodes, :3]), (high - low) / 2
    sizes += _PADDING * max(triangles.max(), -triangles.min())
    return BoxTree(center, triangles, order, poses.reshape(-1, 12), sizes)


def _halving_order(middles: Array, starts: list[NDArray[np.int64]]) -> NDArray[np.int64]:
    order = np.arange(middles.shape[1])
    for bounds in starts:
        spread = np.maximum.reduceat(middles, bounds[:-1], axis=1) - np.minimum.reduceat(middles, bounds[:-1], axis=1)
        node = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        keys = np.take_along_axis(middles, spread.argmax(axis=0)[node][None], axis=0)[0]
        shuffle = np.argsort(node * (4 * np.abs(keys).max() + 1e-100) + keys)
        order, middles = order[shuffle], middles.take(shuffle, axis=1)
    return order


def _set_axes(axes: Array, triangles: Array, starts: list[NDArray[np.int64]]) -> None:
    """Give each node axes (3×3) with z along its mean normal. What faces many ways gets an upright box."""
    areas = areas_of(triangles)
    sizes = np.sqrt(np.einsum("ni,ni->n", areas, areas))
    for level, bounds in enumerate(starts):
        for block in blocks(1 << level):
            own, firsts = slice(bounds[block.start], bounds[block.stop]), bounds[block] - bounds[block.start]
            sums, total = np.add.reduceat(areas[own], firsts), np.add.reduceat(sizes[own], firsts)[:, None]
            lengths = np.linalg.norm(sums, axis=1, keepdims=True)
            z = np.where(lengths > 0.7 * total, sums / np.maximum(lengths, 1e-300), (0.0, 0.0, 1.0))
            x = np.cross(np.eye(3)[np.abs(z).argmin(axis=1)], z)
            x /= np.linalg.norm(x, axis=1, keepdims=True)
            axes[1 << level :][block] = np.stack([x, np.cross(z, x), z], axis=1)


def _extents(triangles: Array, axes: Array, bounds: NDArray[np.int64]) -> tuple[Array, Array]:
    """Return how far the triangles of each node of a level reach along its axes, down and up (n×3)."""
    low, high = np.full((len(axes), 3), np.inf), np.full((len(axes), 3), -np.inf)
    for block in blocks(len(triangles)):
        first, last = np.searchsorted(bounds, block.start, side="right") - 1, np.searchsorted(bounds, block.stop)
        own = 3 * (bounds[first : last + 1].clip(block.start, block.stop) - block.start)
        corners = np.ascontiguousarray(triangles[block].reshape(-1, 3).T)
        for k in range(3):
            along = np.einsum("in,in->n", np.repeat(axes[first:last, k].T, np.diff(own), axis=1), corners)
            for ends, extreme in ((low[first:last, k], np.minimum), (high[first:last, k], np.maximum)):
                extreme(ends, extreme.reduceat(along, own[:-1]), out=ends)
    return low, high
