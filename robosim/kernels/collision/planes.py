"""A plane against any other shape."""

from robosim.kernels.collision.manifold import add_point, keep_four
from robosim.kernels.collision.shapes import feature, outline, support
from robosim.kernels.language import kernel, part, stage
from robosim.kernels.math.algebra import Vec3, dot
from robosim.kernels.records.scene import Geom, Scene
from robosim.tables.kinds import GeomKind


@stage
def touch_plane(scene: Scene, plane: Geom, geom: Geom, margin: float) -> Vec3:
    """Add the points of contact, and return the normal."""
    normal = plane.pose.rotation.z
    lowest = geom.pose.position + support(geom, -normal)
    scene.clearance = dot(lowest - plane.pose.position, normal) - geom.rounding
    if not scene.clearance <= margin:
        return normal
    for point in part(scene.second_feature, 0, feature(geom, -normal, scene.second_feature)[0]):
        _add(scene, plane, geom, point)
    if geom.kind == GeomKind.CYLINDER or geom.kind == GeomKind.HULL:
        _add(scene, plane, geom, lowest)
        if geom.is_rough:
            for point in outline(geom, -normal, scene.outline):
                _add(scene, plane, geom, point)
        keep_four(scene, plane, geom, normal)
    return normal


@kernel
def _add(scene: Scene, plane: Geom, geom: Geom, core_point: Vec3) -> None:
    normal = plane.pose.rotation.z
    height = dot(core_point - plane.pose.position, normal)
    add_point(scene, core_point - normal * height, normal, height - geom.rounding)
