"""Two boxes, by the separating axis test (SAT): the shortest way out is along a face's normal or across two edges."""

from robosim.kernels.collision.narrow.clipping import add_shared_points
from robosim.kernels.collision.narrow.manifold import deepest_point, keep_four
from robosim.kernels.language import Real, formula, stage
from robosim.kernels.math.algebra import Mat3, Vec3, X, Y, Z, columns, cross, dot, inverse_rotate, norm
from robosim.kernels.records.solids import NarrowPhaseScratch, Solid

_PARALLEL = 1e-6  # The sine below which two edges give no axis.


@stage
def collide_boxes(scratch: NarrowPhaseScratch, first: Solid, second: Solid, margin: float) -> Vec3:
    """Set the `clearance`, and return the normal. Boxes that touch get their points; near ones need GJK for that."""
    R_WA, slop = first.pose.rotation, min(first.slop, second.slop)
    x, y, z = columns(second.pose.rotation)
    R_AB = Mat3(inverse_rotate(R_WA, x), inverse_rotate(R_WA, y), inverse_rotate(R_WA, z))
    offset, best, gap = inverse_rotate(R_WA, second.pose.position - first.pose.position), X, -1e300
    for axis in (X, Y, Z, R_AB.x, R_AB.y, R_AB.z):
        own = _gap_along(axis, offset, R_AB, first.size, second.size)
        best, gap = (axis, own) if own > gap else (best, gap)
    for edge in (X, Y, Z):
        for other in columns(R_AB):
            axis = cross(edge, other)
            own = _gap_along(axis, offset, R_AB, first.size, second.size)
            if dot(axis, axis) > _PARALLEL**2 and own > (gap + 0.01 * slop) * norm(axis):
                best, gap = axis * (1.0 / norm(axis)), own / norm(axis)
    normal = R_WA @ (-best if dot(best, offset) < 0.0 else best)
    scratch.clearance = gap - first.rounding - second.rounding
    if gap < 0.1 * slop and scratch.clearance <= margin:
        add_shared_points(scratch, first, second, normal)
        if scratch.point_count and scratch.gaps[deepest_point(scratch, 0.0)] <= scratch.clearance + 0.1 * slop:
            keep_four(scratch, first, second, normal)
        else:
            scratch.point_count = 0
    return normal


@formula
def _gap_along(axis: Vec3, offset: Vec3, R_AB: Mat3, first_size: Vec3, second_size: Vec3) -> Real:
    one, other = Vec3(*map(abs, axis)), Vec3(*map(abs, inverse_rotate(R_AB, axis)))
    return abs(dot(axis, offset)) - dot(one, first_size) - dot(other, second_size)
