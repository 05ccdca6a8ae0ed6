"""Finds the pairs of geoms that may touch within a step, by sweeping their boxes along one axis."""

from robosim.kernels.algebra import ZERO, Pose, Vec3, dot, norm, place
from robosim.kernels.contacts.narrow_phase import collide
from robosim.kernels.contacts.records import Geom, Scene
from robosim.kernels.kinematics import world_pose
from robosim.kernels.language import formula, kernel, part, stage
from robosim.kernels.spatial import point_velocity
from robosim.kernels.world import World
from robosim.tables.kinds import GeomKind


@formula
def _extent(pose: Pose, size: Vec3) -> Vec3:
    """Return half the size of the upright box around a turned one."""
    x, y, z = (Vec3(*map(abs, axis)) for axis in pose.rotation)
    return x * size.x + y * size.y + z * size.z


@stage
def place_geoms(world: World) -> None:
    """Set each geom's pose, and its box grown by its `reach`: how far it can get in this step."""
    fastest = 0.0
    for geom in world.scene.geoms:
        body = geom.body
        if not body.mechanism.is_asleep:
            velocity, lever = body.last_dof.response, 0.0 if geom.kind == GeomKind.SPHERE else geom.radius
            center = place(body.pose, geom.frame.position)
            geom.travel = point_velocity(body.velocity, center) * world.dt
            geom.reach = world.dt * (norm(point_velocity(velocity, center)) + norm(velocity.angular) * lever)
            fastest = max(fastest, geom.reach)
    for geom in world.scene.geoms:
        mechanism = geom.body.mechanism
        if not mechanism.is_asleep:
            # An impact can hand a slow body the speed of the fastest; `share_reach` sees to the worst cases.
            place_geom(geom, geom.reach + min(fastest, geom.radius) + geom.slop)
        elif not mechanism.is_placed:
            geom.travel = ZERO
            place_geom(geom, 0.0)
    for mechanism in world.mechanisms:
        mechanism.is_placed = True
    world.ground.mechanism.is_placed = True


@stage
def share_reach(scene: Scene) -> bool:
    """Give a geom the reach of a far faster one that may strike it. Return whether contacts must be found again."""
    has_grown = False
    for contact in part(scene.contacts, 0, scene.contact_count):
        reach = max(contact.first.reach, contact.second.reach)
        for geom in (contact.first, contact.second):
            if reach > geom.reach + geom.radius and not geom.body.mechanism.is_asleep:
                place_geom(geom, reach)
                has_grown = True
    return has_grown


@kernel
def place_geom(geom: Geom, reach: float) -> None:
    pose, growth = world_pose(geom.body, geom.frame), geom.rounding + reach
    extent = _extent(pose, geom.size) + Vec3(growth, growth, growth)
    geom.pose, geom.reach, geom.lower, geom.upper = pose, reach, pose.position - extent, pose.position + extent


@stage
def find_contacts(scene: Scene) -> None:
    """Fill `scene.contacts`, or set `is_full`."""
    scene.contact_count, scene.is_full = 0, False
    geoms, order = scene.geoms, scene.sweep_order
    for plane in scene.planes:
        for geom in geoms:
            if _may_touch(plane, geom) and _reaches_plane(plane, geom):
                _collide_by_masks(scene, plane, geom)
    _sort(scene)
    for rank in range(len(order)):
        geom = geoms[order[rank]]
        end = dot(geom.upper, scene.sweep_axis)
        for later in range(rank + 1, len(order)):
            other = geoms[order[later]]
            if not other.sweep_start <= end:
                break
            if _boxes_meet(geom, other) and _may_touch(geom, other):
                _collide_by_masks(scene, geom, other)
    for pair in scene.pairs:
        if _is_live(pair.first, pair.second):
            collide(scene, pair.first, pair.second, pair.surface)


@kernel
def _sort(scene: Scene) -> None:
    """Sort by insertion, since little changes in a step. Ties go by index, so the last order leaves no trace."""
    geoms, order = scene.geoms, scene.sweep_order
    for rank in range(len(order)):
        geom, slot = geoms[order[rank]], rank
        geom.sweep_start = dot(geom.lower, scene.sweep_axis)
        while slot > 0 and _comes_before(geom, geoms[order[slot - 1]]):
            order[slot] = order[slot - 1]
            slot -= 1
        order[slot] = geom.index


@kernel
def _comes_before(a: Geom, b: Geom) -> bool:
    return a.sweep_start < b.sweep_start or (a.sweep_start == b.sweep_start and a.index < b.index)


@kernel
def _is_live(a: Geom, b: Geom) -> bool:
    return not (a.body.mechanism.is_asleep and b.body.mechanism.is_asleep)


@kernel
def _may_touch(a: Geom, b: Geom) -> bool:
    return (a.partners[b.index >> 6] >> (b.index & 63)) & 1 == 1 and _is_live(a, b)


@formula
def _is_ahead(lower: Vec3, upper: Vec3) -> bool:
    return (lower.x <= upper.x) & (lower.y <= upper.y) & (lower.z <= upper.z)


@kernel
def _boxes_meet(a: Geom, b: Geom) -> bool:
    return _is_ahead(a.lower, b.upper) & _is_ahead(b.lower, a.upper)


@kernel
def _reaches_plane(plane: Geom, geom: Geom) -> bool:
    return dot(geom.pose.position - plane.pose.position, plane.pose.rotation.z) < geom.radius + geom.reach + plane.reach


@stage
def _collide_by_masks(scene: Scene, a: Geom, b: Geom) -> None:
    """Collide two geoms on the surface of the higher priority, or on the larger values of the two."""
    first, second, mixed = a.surface, b.surface, scene.surface
    if first.priority != second.priority:
        first = second = first if first.priority > second.priority else second
    mixed.sliding, mixed.condim = max(first.sliding, second.sliding), max(first.condim, second.condim)
    mixed.torsional, mixed.rolling = max(first.torsional, second.torsional), max(first.rolling, second.rolling)
    mixed.restitution = max(first.restitution, second.restitution)
    collide(scene, a, b, mixed)
