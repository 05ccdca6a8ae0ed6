"""Lists the pairs of geoms that are near: of a few geoms by trying them all, and of many by a sweep along an axis.

The boxes are grown by a skin, so that one list lasts for many steps. Its order depends on the geoms alone, and
what it knows only saves work, so no result depends on when it was made.
"""

from robosim.kernels.collision.carriers import place_geom
from robosim.kernels.language import Mask, any_lane, formula, kernel, minimum, optional_stage, part, stage
from robosim.kernels.math.algebra import Pose, Vec3, X, dot
from robosim.kernels.records.scene import FEW_GEOMS, Geom, Near, Scene
from robosim.kernels.records.solids import Parting

_STEPS_A_LIST = 20.0
_UNKNOWN = Parting(X, X, 1e100, 1e100)


@stage
def list_near_pairs(scene: Scene) -> None:
    """Fill `scene.near`, or set `is_full`."""
    for near in scene.near:
        near.due -= near.one.odometer + near.other.odometer
    for carrier in scene.carriers:
        carrier.odometer = 0.0
        carrier.skin = carrier.reach + minimum(
            carrier.least_skin + _STEPS_A_LIST * carrier.travel, 2.0 * carrier.radius
        )
    for geom in scene.geoms:
        place_geom(scene, geom)
        growth = geom.solid.rounding + geom.carrier.skin
        extent = _extent(geom.pose, geom.solid.size) + Vec3(growth, growth, growth)
        geom.lower, geom.upper, geom.near_count = geom.pose.position - extent, geom.pose.position + extent, 0
    count = _try_planes(scene)
    count = _try_allowed(scene, count) if len(scene.geoms) <= FEW_GEOMS else sweep_geoms(scene, count)
    scene.is_listed = 2 * count <= min(len(scene.found), len(scene.near_room))
    if scene.is_listed:
        _arrange(scene, count)
    else:
        scene.is_full = True


@formula
def _extent(pose: Pose, size: Vec3) -> Vec3:
    """Return half the size of the upright box around a turned one."""
    x, y, z = (Vec3(*map(abs, axis)) for axis in pose.rotation)
    return x * size.x + y * size.y + z * size.z


@kernel
def _try_planes(scene: Scene) -> int:
    count = 0
    for plane in scene.planes:
        for geom in part(scene.geoms, len(scene.planes), len(scene.sweep_order)):
            height = dot(geom.pose.position - plane.pose.position, plane.pose.rotation.z)
            if any_lane(height < geom.solid.radius + geom.carrier.skin + plane.carrier.skin) and may_touch(geom, plane):
                count = _note(scene, count, geom, plane)
    return count


@kernel
def _try_allowed(scene: Scene, count: int) -> int:
    geoms = scene.geoms
    if not len(scene.allowed):
        scene.allowed_room[0], size = 0, 1  # The first entry tells an empty list from none.
        for one in range(len(scene.planes), len(geoms)):
            for other in range(one + 1, len(geoms)):
                if may_touch(geoms[one], geoms[other]):
                    scene.allowed_room[size], scene.allowed_room[size + 1], size = one, other, size + 2
        scene.allowed = part(scene.allowed_room, 0, size)
    for at in range(1, len(scene.allowed), 2):
        a, b = geoms[scene.allowed[at]], geoms[scene.allowed[at + 1]]
        if any_lane(_is_ahead(a.lower, b.upper) & _is_ahead(b.lower, a.upper)):
            count = _note(scene, count, a, b)
    return count


@optional_stage(lambda tables: tables.counts.get("Geom", 0) > FEW_GEOMS, one_world=True)
def sweep_geoms(scene: Scene, count: int) -> int:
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
                count = _note(scene, count, geom, other)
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
def _note(scene: Scene, count: int, a: Geom, b: Geom) -> int:
    """Write a pair's indices to `scene.found` if they fit, and return how many pairs there are."""
    if (b.solid.radius, b.index) < (a.solid.radius, a.index):
        a, b = b, a
    if 2 * count + 1 < len(scene.found):
        scene.found[2 * count], scene.found[2 * count + 1] = a.index, b.index
    a.near_count += 1
    return count + 1


@stage
def may_touch(a: Geom, b: Geom) -> bool:
    for pair in a.pairs:
        if pair.other is b:
            return True
    if a.group == b.group or a.tree == b.tree or not (a.contype & b.conaffinity or b.contype & a.conaffinity):
        return False
    for link in a.shunned:  # noqa: SIM110 - kernels have no generators
        if link == b.link:
            return False
    return True


@stage
def _arrange(scene: Scene, count: int) -> None:
    """Put the pairs in the order of the smaller geom, and then of the larger."""
    is_first_list = len(scene.near) == 0
    scene.near_start = 0 if scene.near_start else len(scene.near_room) // 2
    scene.near, start = part(scene.near_room, scene.near_start, count), 0
    for geom in scene.geoms:
        geom.earlier_near = part(scene.near, 0, 0) if is_first_list else geom.near
        geom.near, start, geom.near_count = part(scene.near, start, geom.near_count), start + geom.near_count, 0
    for index in range(count):
        geom, other = scene.geoms[scene.found[2 * index]], scene.geoms[scene.found[2 * index + 1]]
        slot, geom.near_count = geom.near_count, geom.near_count + 1
        while slot > 0 and geom.near[slot - 1].second.index > other.index:
            geom.near[slot].second = geom.near[slot - 1].second
            slot -= 1
        geom.near[slot].second = other
    for geom in scene.geoms:
        for near in geom.near:
            _introduce(scene, near, geom, near.second)


@kernel
def in_order(one: Geom, other: Geom) -> tuple[Geom, Geom]:
    return (one, other) if (one.solid.kind, one.index) < (other.solid.kind, other.index) else (other, one)


@kernel
def _introduce(scene: Scene, near: Near, geom: Geom, other: Geom) -> None:
    first, second = in_order(geom, other)
    near.first, near.second, near.one, near.other = first, second, geom.carrier, other.carrier
    near.due, near.touched_at, near.parting, near.surface = 0.0, 0.0, _UNKNOWN, scene.surface
    near.measured_at = 0
    for pair in geom.pairs:
        if pair.other is other:
            near.surface = pair.surface
    for earlier in geom.earlier_near:
        if earlier.first is first and earlier.second is second:
            near.due, near.touched_at, near.parting = earlier.due, earlier.touched_at, earlier.parting
