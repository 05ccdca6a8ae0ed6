"""Any two convex shapes.

GJK needs cores that are apart, but resting ones touch exactly. So a first direction comes from cores that are
shrunk a little, or from `way_out` if they overlap deeply. Then they are pulled just apart along it and measured
again, which can only improve the direction, until it settles.
"""

from robosim.kernels.collision.narrow.clipping import add_shared_points
from robosim.kernels.collision.narrow.gjk import find_direction_between, nearest_points
from robosim.kernels.collision.narrow.manifold import add_point, deepest_point, keep_four
from robosim.kernels.collision.narrow.overlap import way_out
from robosim.kernels.collision.narrow.shapes import separation
from robosim.kernels.language import optional_stage
from robosim.kernels.math.algebra import ZERO, Vec3, dot, norm, unit
from robosim.kernels.records.solids import Bench, Solid

_SHRINK, _CLEARANCE = 3e-4, 1e-3  # Shares of the shapes' sizes.
_REFINEMENTS = 8


@optional_stage
def touch_convex(bench: Bench, first: Solid, second: Solid, margin: float) -> Vec3:
    """Add the points of contact, and return the normal."""
    rounding, normal = (
        first.rounding + second.rounding,
        unit(find_direction_between(bench, first, second, 1.0 - _SHRINK)),
    )
    apart, clearance = separation(first, second, normal), _CLEARANCE * min(first.radius, second.radius)
    if norm(normal) == 0.0:
        normal = way_out(bench, first, second)
        apart = separation(first, second, normal)
    on_first = ZERO
    for _ in range(_REFINEMENTS if apart - rounding <= margin else 0):
        shift = normal * max(clearance - apart, 0.0)
        nearest = nearest_points(bench, first, second, shift)
        better, on_first = unit(nearest.offset), nearest.on_first
        if norm(better) == 0.0:
            break
        is_settled = apart >= clearance or dot(better, normal) > 1.0 - 1e-12
        normal, apart = better, separation(first, second, better)
        if is_settled:
            break
    bench.clearance = gap = apart - rounding
    if gap <= margin:
        add_shared_points(bench, first, second, normal)
        if not bench.point_count or bench.gaps[deepest_point(bench, 0.0)] > gap + 0.1 * min(first.slop, second.slop):
            add_point(bench, first.pose.position + on_first + normal * first.rounding, normal, gap)
        keep_four(bench, first, second, normal)
    return normal
