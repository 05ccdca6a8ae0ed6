"""Any two convex shapes.

GJK needs cores that are apart, but resting ones touch exactly. So a first direction comes from cores that are
shrunk a little, or from `epa` if they overlap deeply. Then they are pulled just apart along it and measured
again, which can only improve the direction, until it settles. Boxes that touch, and what lies over a box's face,
need none of that.
"""

from robosim.kernels.collision.narrow.boxes import collide_boxes
from robosim.kernels.collision.narrow.clipping import add_shared_points
from robosim.kernels.collision.narrow.epa import epa
from robosim.kernels.collision.narrow.gjk import gjk, gjk_direction
from robosim.kernels.collision.narrow.manifold import add_point, deepest_point, keep_four
from robosim.kernels.collision.narrow.shapes import separation, support
from robosim.kernels.language import has, kernel, optional_stage, stage
from robosim.kernels.math.algebra import ZERO, Vec3, X, Y, Z, dot, inverse_rotate, norm, unit
from robosim.kernels.records.scene import Scene
from robosim.kernels.records.sensors import Sensor
from robosim.kernels.records.solids import NarrowPhaseScratch, Solid
from robosim.tables.kinds import GeomKind

_SHRINK, _CLEARANCE = 3e-4, 1e-3  # Shares of the shapes' sizes.
_REFINEMENTS = 8


@optional_stage(lambda tables: has(Scene, "has_general_pairs")(tables) or has(Sensor, "other_shapes")(tables))
def collide_convex(scratch: NarrowPhaseScratch, first: Solid, second: Solid, margin: float) -> Vec3:
    """Add the points of contact, and return the normal."""
    rounding, normal, apart, on_first = first.rounding + second.rounding, ZERO, 0.0, ZERO
    if second.kind == GeomKind.BOX:
        normal, apart, on_first = _over_face(second, first)
        normal = -normal
    if first.kind == GeomKind.BOX and dot(normal, normal) == 0.0:
        normal, apart, on_second = _over_face(first, second)
        on_first = second.pose.position - first.pose.position + on_second - normal * apart
    if first.kind == GeomKind.BOX and second.kind == GeomKind.BOX and dot(normal, normal) == 0.0:
        normal = collide_boxes(scratch, first, second, margin)
        if scratch.point_count or scratch.clearance > margin:
            return normal
        normal = ZERO
    if dot(normal, normal) == 0.0:
        normal, apart, on_first = _search_normal(scratch, first, second, margin + rounding)
    scratch.clearance = gap = apart - rounding
    if gap <= margin:
        add_shared_points(scratch, first, second, normal)
        if not scratch.point_count or scratch.gaps[deepest_point(scratch, 0.0)] > gap + 0.1 * min(
            first.slop, second.slop
        ):
            add_point(scratch, first.pose.position + on_first + normal * first.rounding, normal, gap)
        keep_four(scratch, first, second, normal)
    return normal


@stage
def _over_face(box: Solid, other: Solid) -> tuple[Vec3, float, Vec3]:
    """Return the normal of the face over which the other core's lowest point lies, its height, and that point.

    The normal is zero if the point is beside the face or nearer to another. Otherwise no way out is shorter.
    """
    center, size = inverse_rotate(box.pose.rotation, other.pose.position - box.pose.position), box.size
    x, y, z = abs(center.x) - size.x, abs(center.y) - size.y, abs(center.z) - size.z
    axis = X if x > max(y, z) else Y if y > z else Z
    side = -1.0 if dot(center, axis) < 0.0 else 1.0
    normal = box.pose.rotation @ axis * side
    lowest = support(other, -normal)
    point = center + inverse_rotate(box.pose.rotation, lowest)
    height = side * dot(point, axis) - dot(size, axis)
    inside = Vec3(size.x - abs(point.x), size.y - abs(point.y), size.z - abs(point.z)) + axis * 1e100
    is_over = min(inside.x, inside.y, inside.z, dot(size, axis)) >= max(-height, 0.0)
    return normal if is_over else ZERO, height, lowest


@kernel
def _search_normal(scratch: NarrowPhaseScratch, first: Solid, second: Solid, enough: float) -> tuple[Vec3, float, Vec3]:
    """Return the normal, how far apart the cores are along it and, unless that is enough, the first's nearest point."""
    normal = unit(gjk_direction(scratch, first, second, 1.0 - _SHRINK))
    if norm(normal) == 0.0:
        normal = epa(scratch, first, second)
    apart, clearance, on_first = separation(first, second, normal), _CLEARANCE * min(first.radius, second.radius), ZERO
    for _ in range(_REFINEMENTS if apart <= enough else 0):
        nearest = gjk(scratch, first, second, normal * max(clearance - apart, 0.0))
        better, on_first = unit(nearest.offset), nearest.on_first
        if norm(better) == 0.0:
            break
        is_settled = apart >= clearance or dot(better, normal) > 1.0 - 1e-9
        normal, apart = better, separation(first, second, better)
        if is_settled:
            break
    return normal, apart, on_first
