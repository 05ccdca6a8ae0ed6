"""A plane against any other shape."""

from robosim.kernels.algebra import Vec3, dot
from robosim.kernels.contacts.manifold import add_point, keep_four
from robosim.kernels.contacts.records import Geom, Scene
from robosim.kernels.contacts.shapes import feature, outline, support
from robosim.kernels.language import kernel, part, stage
from robosim.tables.kinds import GeomKind


@stage
def touch_plane(scene: Scene, plane: Geom, geom: Geom, margin: float) -> Vec3:
    """Add the points of contact, and return the normal."""
    normal = plane.pose.rotation.z
    if geom.kind <= GeomKind.CAPSULE:
        half = geom.pose.rotation.z * geom.size.z
        _add(scene, plane, geom, geom.pose.position + half, margin)
        if geom.kind == GeomKind.CAPSULE:
            _add(scene, plane, geom, geom.pose.position - half, margin)
        return normal
    lowest = geom.pose.position + support(geom, -normal)
    depth = dot(lowest - plane.pose.position, normal)
    if depth > margin:
        return normal
    count, has_lowest = feature(geom, -normal, scene.second_feature)[0], False
    for point in part(scene.second_feature, 0, count):
        _add(scene, plane, geom, point, margin)
        has_lowest |= dot(point - lowest, normal) < 0.1 * geom.slop
    if not has_lowest:
        _add(scene, plane, geom, lowest, margin)
    keep_four(scene, 0, normal, geom.slop)
    if geom.is_rough:
        start = scene.point_count
        for point in outline(geom, -normal, scene.outline):
            _add(scene, plane, geom, point, margin)
        keep_four(scene, start, normal, geom.slop)
    return normal


@kernel
def _add(scene: Scene, plane: Geom, geom: Geom, core_point: Vec3, margin: float) -> None:
    normal = plane.pose.rotation.z
    height = dot(core_point - plane.pose.position, normal)
    add_point(scene, core_point - normal * height, normal, height - geom.rounding, margin)
