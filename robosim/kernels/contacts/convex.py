"""Any two convex shapes.

GJK needs cores that are apart, but resting ones touch exactly. So they are first shrunk until they part, which
gives a direction. Then they are pulled just apart along it and measured again, which can only improve the
direction, until it settles.
"""

from robosim.kernels.algebra import ZERO, Vec3, Z, dot, norm, unit
from robosim.kernels.contacts.clipping import add_shared_points
from robosim.kernels.contacts.gjk import nearest_points
from robosim.kernels.contacts.manifold import add_point, least_gap
from robosim.kernels.contacts.records import Geom, Scene
from robosim.kernels.contacts.shapes import separation
from robosim.kernels.language import kernel, optional_stage

_FIRST_SHRINK, _CLEARANCE = 1e-4, 1e-3  # Shares of the shapes' sizes.
_REFINEMENTS = 8


@optional_stage
def touch_convex(scene: Scene, first: Geom, second: Geom, margin: float) -> Vec3:
    """Add the points of contact, and return the normal."""
    far = margin + first.rounding + second.rounding
    normal = _rough_normal(scene, first, second, far + _FIRST_SHRINK * (first.radius + second.radius))
    apart, clearance = separation(first, second, normal), _CLEARANCE * min(first.radius, second.radius)
    if apart > far:
        return normal
    on_first = ZERO
    for _ in range(_REFINEMENTS):
        nearest = nearest_points(scene.simplex, first, second, 1.0, normal * max(clearance - apart, 0.0), 1e300)
        better, on_first = unit(nearest.offset), nearest.on_first
        if norm(better) == 0.0:
            break
        is_settled = apart >= clearance or dot(better, normal) > 1.0 - 1e-12
        normal, apart = better, separation(first, second, better)
        if is_settled:
            break
    gap = apart - first.rounding - second.rounding
    if gap <= margin:
        add_shared_points(scene, first, second, normal)
        if least_gap(scene) > gap + 0.1 * min(first.slop, second.slop):
            add_point(scene, first.pose.position + on_first + normal * first.rounding, normal, gap, margin)
    return normal


@kernel
def _rough_normal(scene: Scene, first: Geom, second: Geom, far: float) -> Vec3:
    shrink = _FIRST_SHRINK
    while shrink < 2.0:
        offset = nearest_points(scene.simplex, first, second, max(1.0 - shrink, 0.0), ZERO, far).offset
        if norm(offset) > 0.0:
            return unit(offset)
        shrink *= 3.0
    return Z
