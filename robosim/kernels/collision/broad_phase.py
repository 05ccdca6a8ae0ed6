"""Lists the pairs of geoms that are near: of a few geoms by trying them all, and of many by a sweep along an axis.

The boxes are grown by a skin, so that one list lasts for many steps. Its order depends on the geoms alone, and
what it knows only saves work, so no result depends on when it was made.
"""

from robosim.kernels.collision.bounding_spheres import place_geom
from robosim.kernels.collision.narrow.shapes import upright_extent
from robosim.kernels.language import Mask, any_lane, formula, kernel, minimum, optional_stage, part, stage
from robosim.kernels.math.algebra import Vec3, X, dot
from robosim.kernels.records.scene import FEW_GEOMS, BroadPhasePair, Geom, Scene
from robosim.kernels.records.solids import SeparatingAxis
from robosim.tables.solver_constants import BROAD_PHASE_STEPS

_UNKNOWN = SeparatingAxis(X, X, 1e100, 1e100)


@stage
def list_near_pairs(scene: Scene) -> None:
    """Fill `scene.pairs`, or set `is_full`."""
    for pair in scene.pairs:
        pair.clear_until -= pair.one.traveled + pair.other.traveled
    for bounds in scene.bounding_spheres:
        bounds.traveled = 0.0
        bounds.skin = bounds.reach + minimum(bounds.least_skin + BROAD_PHASE_STEPS * bounds.travel, 2.0 * bounds.radius)
    for geom in scene.geoms:
        place_geom(scene, geom)
        growth = geom.solid.rounding + geom.bounds.skin
        extent = upright_extent(geom.pose, geom.solid.size) + Vec3(growth, growth, growth)
        geom.lower, geom.upper, geom.pair_count = geom.pose.position - extent, geom.pose.position + extent, 0
    count = _try_planes(scene)
    count = _try_allowed(scene, count) if len(scene.geoms) <= FEW_GEOMS else sweep_and_prune(scene, count)
    scene.is_listed = 2 * count <= min(len(scene.found), len(scene.pair_buffer))
    if scene.is_listed:
        _arrange(scene, count)
    else:
        scene.is_full = True


@kernel
def _try_planes(scene: Scene) -> int:
    count = 0
    for plane in scene.planes:
        for geom in part(scene.geoms, len(scene.planes), len(scene.sweep_order)):
            height = dot(geom.pose.position - plane.pose.position, plane.pose.rotation.z)
            if any_lane(height < geom.solid.radius + geom.bounds.skin + plane.bounds.skin) and may_touch(geom, plane):
                count = _add_pair(scene, count, geom, plane)
    return count


@kernel
def _try_allowed(scene: Scene, count: int) -> int:
    geoms = scene.geoms
    if not len(scene.allowed):
        scene.allowed_buffer[0], size = 0, 1  # The first entry tells an empty list from none.
        for one in range(len(scene.planes), len(geoms)):
            for other in range(one + 1, len(geoms)):
                if may_touch(geoms[one], geoms[other]):
                    scene.allowed_buffer[size], scene.allowed_buffer[size + 1], size = one, other, size + 2
        scene.allowed = part(scene.allowed_buffer, 0, size)
    for at in range(1, len(scene.allowed), 2):
        a, b = geoms[scene.allowed[at]], geoms[scene.allowed[at + 1]]
        if any_lane(_is_ahead(a.lower, b.upper) & _is_ahead(b.lower, a.upper)):
            count = _add_pair(scene, count, a, b)
    return count


@optional_stage(lambda tables: tables.counts.get("Geom", 0) > FEW_GEOMS, one_world=True)
def sweep_and_prune(scene: Scene, count: int) -> int:
    """Note the pairs whose boxes meet, in one world."""
    geoms, order = scene.geoms, scene.sweep_order
    _sort(scene)
    for rank in range(len(order)):
        geom = geoms[order[rank]]
        end = dot(geom.upper, scene.sweep_axis)
        for later in range(rank + 1, len(order)):
            other = geoms[order[later]]
            if not other.sweep_start <= end:
                break
            if _is_ahead(geom.lower, other.upper) & _is_ahead(other.lower, geom.upper) and may_touch(geom, other):
                count = _add_pair(scene, count, geom, other)
    return count


@kernel
def _sort(scene: Scene) -> None:
    """Sort by insertion, since little changes from one list to the next."""
    geoms, order = scene.geoms, scene.sweep_order
    for rank in range(len(order)):
        geom, slot = geoms[order[rank]], rank
        geom.sweep_start = dot(geom.lower, scene.sweep_axis)
        while slot > 0 and geom.sweep_start < geoms[order[slot - 1]].sweep_start:
            order[slot] = order[slot - 1]
            slot -= 1
        order[slot] = geom.index


@formula
def _is_ahead(lower: Vec3, upper: Vec3) -> Mask:
    return (lower.x <= upper.x) & (lower.y <= upper.y) & (lower.z <= upper.z)


@stage
def _add_pair(scene: Scene, count: int, a: Geom, b: Geom) -> int:
    """Write a pair's indices to `scene.found` if they fit, and return how many pairs there are."""
    if (b.solid.radius, b.index) < (a.solid.radius, a.index):
        a, b = b, a
    if 2 * count + 1 < len(scene.found):
        scene.found[2 * count], scene.found[2 * count + 1] = a.index, b.index
    a.pair_count += 1
    return count + 1


@stage
def may_touch(a: Geom, b: Geom) -> bool:
    for explicit in a.explicit_pairs:
        if explicit.other is b:
            return True
    if a.group == b.group or a.tree == b.tree or not (a.contype & b.conaffinity or b.contype & a.conaffinity):
        return False
    for link in a.excluded:  # noqa: SIM110 - kernels have no generators
        if link == b.link:
            return False
    return True


@stage
def _arrange(scene: Scene, count: int) -> None:
    """Put the pairs in the order of the smaller geom, and then of the larger."""
    is_first_list = len(scene.pairs) == 0
    scene.pair_start = 0 if scene.pair_start else len(scene.pair_buffer) // 2
    scene.pairs, start = part(scene.pair_buffer, scene.pair_start, count), 0
    for geom in scene.geoms:
        geom.earlier_pairs = part(scene.pairs, 0, 0) if is_first_list else geom.pairs
        geom.pairs, start, geom.pair_count = part(scene.pairs, start, geom.pair_count), start + geom.pair_count, 0
    for index in range(count):
        geom, other = scene.geoms[scene.found[2 * index]], scene.geoms[scene.found[2 * index + 1]]
        slot, geom.pair_count = geom.pair_count, geom.pair_count + 1
        while slot > 0 and geom.pairs[slot - 1].second.index > other.index:
            geom.pairs[slot].second = geom.pairs[slot - 1].second
            slot -= 1
        geom.pairs[slot].second = other
    for geom in scene.geoms:
        for pair in geom.pairs:
            _start_pair(scene, pair, geom, pair.second)


@kernel
def in_order(one: Geom, other: Geom) -> tuple[Geom, Geom]:
    return (one, other) if (one.solid.kind, one.index) < (other.solid.kind, other.index) else (other, one)


@kernel
def _start_pair(scene: Scene, pair: BroadPhasePair, geom: Geom, other: Geom) -> None:
    first, second = in_order(geom, other)
    pair.first, pair.second, pair.one, pair.other = first, second, geom.bounds, other.bounds
    pair.clear_until, pair.touched_at, pair.separating_axis, pair.surface = 0.0, 0.0, _UNKNOWN, scene.surface
    pair.measured_at = 0
    for explicit in geom.explicit_pairs:
        if explicit.other is other:
            pair.surface = explicit.surface
    for earlier in geom.earlier_pairs:
        if earlier.first is first and earlier.second is second:
            pair.clear_until, pair.touched_at, pair.separating_axis = (
                earlier.clear_until,
                earlier.touched_at,
                earlier.separating_axis,
            )
