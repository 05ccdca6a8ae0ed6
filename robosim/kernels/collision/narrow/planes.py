"""A plane against any other shape."""

from robosim.kernels.collision.narrow.manifold import add_point, keep_four
from robosim.kernels.collision.narrow.shapes import feature, outline, support
from robosim.kernels.language import kernel, part, stage
from robosim.kernels.math.algebra import Vec3, dot
from robosim.kernels.records.solids import NarrowPhaseScratch, Solid
from robosim.tables.kinds import GeomKind


@stage
def collide_plane(scratch: NarrowPhaseScratch, plane: Solid, solid: Solid, margin: float) -> Vec3:
    """Add the points of contact, and return the normal."""
    normal = plane.pose.rotation.z
    lowest = solid.pose.position + support(solid, -normal)
    scratch.clearance = dot(lowest - plane.pose.position, normal) - solid.rounding
    if not scratch.clearance <= margin:
        return normal
    for point in part(scratch.second_feature, 0, feature(solid, -normal, scratch.second_feature)[0]):
        _add(scratch, plane, solid, point)
    if solid.kind == GeomKind.CYLINDER or solid.kind == GeomKind.HULL:
        _add(scratch, plane, solid, lowest)
        if solid.is_rough:
            for point in outline(solid, -normal, scratch.outline):
                _add(scratch, plane, solid, point)
        keep_four(scratch, plane, solid, normal)
    return normal


@kernel
def _add(scratch: NarrowPhaseScratch, plane: Solid, solid: Solid, core_point: Vec3) -> None:
    normal = plane.pose.rotation.z
    height = dot(core_point - plane.pose.position, normal)
    add_point(scratch, core_point - normal * height, normal, height - solid.rounding)
