"""The contact manifold of a pair of solids that may meet within the step."""

from robosim.kernels.collision.narrow.dispatch import collide_in_motion, has_closed_form
from robosim.kernels.collision.narrow.manifold import deepest_point
from robosim.kernels.collision.narrow.shapes import extent
from robosim.kernels.language import Real, formula, kernel, select, stage
from robosim.kernels.math.algebra import Vec3, dot, inverse_rotate, norm, unit
from robosim.kernels.math.spatial import Spatial
from robosim.kernels.records.solids import ContactPoint, NarrowPhaseScratch, SeparatingAxis, Solid
from robosim.tables.kinds import GeomKind

# A gap below this share of the slop carries load.
TOUCHING = 0.5
# So does a point that a tilt of so many radians and metres would close: real faces give that much.
# It counts as squeezed by up to half as much as the deepest point of its pair.
_FLAT_ANGLE, _FLAT_GAP = 1e-3, 2e-5
SCISSORS = 0.25  # The share of the margin below which the closing along a hinge is looked at.
_INNER_SPHERE = 0.5  # As a share of the inner radius.


@formula
def scissors(motion: Spatial, offset: Vec3, margin_factor: Real, base_margin: Real) -> tuple[Vec3, Real]:
    """Return a pair's hinge, and how far it may close along that. Blades pass quickly and closely, but never do."""
    hinge = unit(motion.angular)
    return select(dot(hinge, offset) > 0.0, hinge, -hinge), margin_factor * abs(dot(motion.linear, hinge)) + base_margin


@stage
def find_manifold(
    scratch: NarrowPhaseScratch, first: Solid, second: Solid, margin: float, margin_factor: float, base_margin: float
) -> None:
    """Set the `manifold`, the `clearance` and, for a pair with no closed form, the `separating_axis`.

    A travel reaches `margin_factor` times as far, plus the `base_margin`.
    """
    scratch.manifold_size, is_general = 0, not has_closed_form(first, second)
    if is_general:
        hinge, closing = scissors(
            scratch.motion, second.pose.position - first.pose.position, margin_factor, base_margin
        )
        if closing < SCISSORS * margin:
            scratch.clearance = _separate_along(scratch, first, second, hinge)
            if scratch.clearance > closing:
                return
    normal = collide_in_motion(scratch, first, second, margin, scratch.motion)
    if is_general:
        _separate_along(scratch, first, second, normal)
    if scratch.point_count:
        add_to_manifold(scratch, min(first.slop, second.slop), normal)
        if scratch.point_count < 4 and first.kind != GeomKind.PLANE:
            _add_inner_sphere(scratch, first, second, margin)


@kernel
def _separate_along(scratch: NarrowPhaseScratch, first: Solid, second: Solid, axis: Vec3) -> float:
    """Set `separating_axis`, and return the gap along it."""
    a, b = inverse_rotate(first.pose.rotation, axis), inverse_rotate(second.pose.rotation, axis)
    scratch.separating_axis = separating_axis = SeparatingAxis(a, b, extent(first, a), extent(second, -b))
    room = dot(second.pose.position - first.pose.position, axis) - first.rounding - second.rounding
    return room - separating_axis.first_extent - separating_axis.second_extent


@kernel
def _add_inner_sphere(scratch: NarrowPhaseScratch, first: Solid, second: Solid, margin: float) -> None:
    """Keep a ball at the centre of the smaller solid outside the other, if the step is long for its thickness.

    A thin shape that turns can sink in beside its contacts. With its centre outside, it leaves the way it came.
    """
    small, large, side = (first, second, 1.0) if first.radius < second.radius else (second, first, -1.0)
    if small.kind != GeomKind.SPHERE and margin > _INNER_SPHERE * small.inner_radius:
        inner_sphere, clearance = scratch.inner_sphere, scratch.clearance
        inner_sphere.kind, inner_sphere.pose, inner_sphere.slop = GeomKind.SPHERE, small.pose, small.slop
        inner_sphere.radius = inner_sphere.rounding = max(_INNER_SPHERE * small.inner_radius, small.slop)
        normal = collide_in_motion(scratch, inner_sphere, large, margin, scratch.motion * side)
        if scratch.point_count and scratch.clearance > -0.5 * inner_sphere.radius:
            scratch.point_count = 1
            add_to_manifold(scratch, min(first.slop, second.slop), normal * side)
        scratch.clearance = clearance


@stage
def add_to_manifold(scratch: NarrowPhaseScratch, slop: float, normal: Vec3) -> None:
    """Add the points to the manifold."""
    deepest = deepest_point(scratch, 0.0)
    for index in range(scratch.point_count):
        point, gap, level = scratch.points[index], scratch.gaps[index], TOUCHING * slop
        if scratch.gaps[deepest] < level:
            level += min(_FLAT_ANGLE * norm(point - scratch.points[deepest]), _FLAT_GAP)
        load_depth = -gap if gap <= 0.0 else -0.5 * min(scratch.gaps[deepest], 0.0) * max(1.0 - gap / level, 0.0)
        scratch.manifold[scratch.manifold_size] = ContactPoint(
            point, normal, gap, 0.0 if gap < level else gap, load_depth
        )
        scratch.manifold_size += 1
