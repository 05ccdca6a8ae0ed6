"""Any two convex shapes.

GJK needs cores that are apart, but resting ones touch exactly. So a first direction comes from cores that are
shrunk a little, or from `way_out` if they overlap deeply. Then they are pulled just apart along it and measured
again, which can only improve the direction, until it settles.
"""

from robosim.kernels.collision.clipping import add_shared_points
from robosim.kernels.collision.gjk import find_direction_between, nearest_points
from robosim.kernels.collision.manifold import add_point, deepest_point, keep_four
from robosim.kernels.collision.overlap import way_out
from robosim.kernels.collision.shapes import separation
from robosim.kernels.language import optional_stage
from robosim.kernels.math.algebra import ZERO, Vec3, dot, norm, unit
from robosim.kernels.records.scene import Geom, Scene

_SHRINK, _CLEARANCE = 3e-4, 1e-3  # Shares of the shapes' sizes.
_REFINEMENTS = 8


@optional_stage
def touch_convex(scene: Scene, first: Geom, second: Geom, margin: float) -> Vec3:
    """Add the points of contact, and return the normal."""
    rounding, normal = (
        first.rounding + second.rounding,
        unit(find_direction_between(scene, first, second, 1.0 - _SHRINK)),
    )
    apart, clearance = separation(first, second, normal), _CLEARANCE * min(first.radius, second.radius)
    if norm(normal) == 0.0:
        normal = way_out(scene, first, second)
        apart = separation(first, second, normal)
    on_first = ZERO
    for _ in range(_REFINEMENTS if apart - rounding <= margin else 0):
        shift = normal * max(clearance - apart, 0.0)
        nearest = nearest_points(scene, first, second, shift)
        better, on_first = unit(nearest.offset), nearest.on_first
        if norm(better) == 0.0:
            break
        is_settled = apart >= clearance or dot(better, normal) > 1.0 - 1e-12
        normal, apart = better, separation(first, second, better)
        if is_settled:
            break
    scene.clearance = gap = apart - rounding
    if gap <= margin:
        add_shared_points(scene, first, second, normal)
        if not scene.point_count or scene.gaps[deepest_point(scene, 0.0)] > gap + 0.1 * min(first.slop, second.slop):
            add_point(scene, first.pose.position + on_first + normal * first.rounding, normal, gap)
        keep_four(scene, first, second, normal)
    return normal
