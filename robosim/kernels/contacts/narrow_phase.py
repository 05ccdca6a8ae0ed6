"""Turns a pair of geoms into contacts."""

from robosim.kernels.algebra import ZERO, Pose, Vec3, dot
from robosim.kernels.contacts.convex import touch_convex
from robosim.kernels.contacts.manifold import least_gap
from robosim.kernels.contacts.planes import touch_plane
from robosim.kernels.contacts.records import Geom, Scene, Surface
from robosim.kernels.contacts.round_pairs import touch_round, touch_sphere_box
from robosim.kernels.contacts.shapes import separation
from robosim.kernels.language import kernel, stage
from robosim.tables.kinds import GeomKind


@stage
def collide(scene: Scene, first: Geom, second: Geom, surface: Surface) -> None:
    """Add a contact for each point at which the geoms are within their reach of each other."""
    if (first.kind, first.index) > (second.kind, second.index):
        first, second = second, first
    normal, slop = _touch(scene, first, second), min(first.slop, second.slop)
    if scene.point_count and first.kind != GeomKind.PLANE:
        travel, gap = second.travel - first.travel, least_gap(scene)
        if gap > -2.0 * slop > gap + dot(travel, normal):
            normal = _look_ahead(scene, first, second, gap + dot(travel, normal))
    if scene.contact_count + scene.point_count > len(scene.contacts):
        scene.is_full = True
    else:
        _add_contacts(scene, first, second, surface, normal)


@stage
def _touch(scene: Scene, first: Geom, second: Geom) -> Vec3:
    scene.point_count, margin = 0, first.reach + second.reach
    first.nearest_vertex = second.nearest_vertex = 0  # Where a search starts must not depend on earlier ones.
    if first.kind == GeomKind.PLANE:
        return touch_plane(scene, first, second, margin)
    if second.kind <= GeomKind.CAPSULE:
        return touch_round(scene, first, second, margin)
    if first.kind == GeomKind.SPHERE and second.kind == GeomKind.BOX:
        return touch_sphere_box(scene, first, second, margin)
    return touch_convex(scene, first, second, margin)


@stage
def _look_ahead(scene: Scene, first: Geom, second: Geom, end_gap: float) -> Vec3:
    """Take the points from where the step would end, if their plane parts the geoms now and hinders them less.

    The plane between the nearest points is a wall that is not there when a body glides past an edge.
    """
    travel, pose = second.travel - first.travel, second.pose
    second.pose = Pose(pose.rotation, pose.position + travel)
    normal = _touch(scene, first, second)
    second.pose = pose
    gap = separation(first, second, normal) - first.rounding - second.rounding
    if not scene.point_count or gap < -2.0 * min(first.slop, second.slop) or gap + dot(travel, normal) <= end_gap:
        return _touch(scene, first, second)
    for index in range(scene.point_count):
        scene.gaps[index] -= dot(travel, normal)
        if second.radius < first.radius:  # The point stays with the smaller, on which its lever matters more.
            scene.points[index] -= travel
    return normal


@kernel
def _add_contacts(scene: Scene, first: Geom, second: Geom, surface: Surface, normal: Vec3) -> None:
    for index in range(scene.point_count):
        contact = scene.contacts[scene.contact_count + index]
        contact.first, contact.second, contact.slop = first, second, min(first.slop, second.slop)
        contact.position, contact.normal, contact.gap = scene.points[index], normal, scene.gaps[index]
        contact.sliding = surface.sliding if surface.condim >= 3 else 0.0
        contact.torsional = surface.torsional if surface.condim >= 4 else 0.0
        contact.rolling = surface.rolling if surface.condim >= 6 else 0.0
        contact.restitution, contact.is_engaged, contact.impulse, contact.twist = surface.restitution, False, ZERO, ZERO
    scene.contact_count += scene.point_count
