"""Turns a pair of geoms into contacts."""

from robosim.kernels.algebra import ZERO
from robosim.kernels.contacts.convex import touch_convex
from robosim.kernels.contacts.manifold import keep_four
from robosim.kernels.contacts.planes import touch_plane
from robosim.kernels.contacts.records import Geom, Scene, Surface
from robosim.kernels.contacts.round_pairs import touch_round, touch_sphere_box
from robosim.kernels.language import stage
from robosim.tables.kinds import GeomKind


@stage
def collide(scene: Scene, first: Geom, second: Geom, surface: Surface) -> None:
    """Add a contact for each point at which the geoms are within their reach of each other."""
    if (first.kind, first.index) > (second.kind, second.index):
        first, second = second, first
    scene.point_count, margin = 0, first.reach + second.reach
    first.nearest_vertex = second.nearest_vertex = 0  # Where a search starts must not depend on earlier ones.
    if first.kind == GeomKind.PLANE:
        normal = touch_plane(scene, first, second, margin)
    elif second.kind <= GeomKind.CAPSULE:
        normal = touch_round(scene, first, second, margin)
    elif first.kind == GeomKind.SPHERE and second.kind == GeomKind.BOX:
        normal = touch_sphere_box(scene, first, second, margin)
    else:
        normal = touch_convex(scene, first, second, margin)
    slop = min(first.slop, second.slop)
    if scene.point_count > 4:
        keep_four(scene, normal, slop)
    if scene.contact_count + scene.point_count > len(scene.contacts):
        scene.is_full = True
        return
    for index in range(scene.point_count):
        contact = scene.contacts[scene.contact_count + index]
        contact.first, contact.second, contact.normal, contact.slop = first, second, normal, slop
        contact.position, contact.gap = scene.points[index], scene.gaps[index]
        contact.sliding = surface.sliding if surface.condim >= 3 else 0.0
        contact.torsional = surface.torsional if surface.condim >= 4 else 0.0
        contact.rolling = surface.rolling if surface.condim >= 6 else 0.0
        contact.restitution, contact.is_engaged, contact.impulse, contact.twist = surface.restitution, False, ZERO, ZERO
    scene.contact_count += scene.point_count
