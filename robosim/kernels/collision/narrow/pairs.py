"""The touches of a pair of solids that may meet within the step."""

from robosim.kernels.collision.narrow.manifold import deepest_point
from robosim.kernels.collision.narrow.shapes import extent
from robosim.kernels.collision.narrow.touching import has_closed_form, touch_in_motion
from robosim.kernels.language import Real, formula, kernel, select, stage
from robosim.kernels.math.algebra import Vec3, dot, norm, unit, unrotate
from robosim.kernels.math.spatial import Spatial
from robosim.kernels.records.solids import Bench, Parting, Solid, Touch
from robosim.tables.kinds import GeomKind

# A gap below this share of the slop carries load.
TOUCHING = 0.5
# So does a point that a tilt of so many radians and metres would close: real faces give that much.
# It counts as squeezed by up to half as much as the deepest point of its pair.
_FLAT_ANGLE, _FLAT_GAP = 1e-3, 2e-5
SCISSORS = 0.25  # The share of the margin below which the closing along a hinge is looked at.
_HEART = 0.5  # As a share of the inner radius.


@formula
def scissors(motion: Spatial, offset: Vec3, haste: Real, cushion: Real) -> tuple[Vec3, Real]:
    """Return a pair's hinge, and how far it may close along that. Blades pass quickly and closely, but never do."""
    hinge = unit(motion.angular)
    return select(dot(hinge, offset) > 0.0, hinge, -hinge), haste * abs(dot(motion.linear, hinge)) + cushion


@stage
def find_touches(bench: Bench, first: Solid, second: Solid, margin: float, haste: float, cushion: float) -> None:
    """Set the `touches`, the `clearance` and, for a pair with no closed form, the `parting`.

    A travel reaches `haste` times as far, plus the `cushion`.
    """
    bench.touch_count, is_general = 0, not has_closed_form(first, second)
    if is_general:
        hinge, closing = scissors(bench.motion, second.pose.position - first.pose.position, haste, cushion)
        if closing < SCISSORS * margin:
            bench.clearance = _part_along(bench, first, second, hinge)
            if bench.clearance > closing:
                return
    normal = touch_in_motion(bench, first, second, margin, bench.motion)
    if is_general:
        _part_along(bench, first, second, normal)
    if bench.point_count:
        add_touches(bench, min(first.slop, second.slop), normal)
        if bench.point_count < 4 and first.kind != GeomKind.PLANE:
            _guard_heart(bench, first, second, margin)


@kernel
def _part_along(bench: Bench, first: Solid, second: Solid, axis: Vec3) -> float:
    """Set `parting`, and return the gap along it."""
    a, b = unrotate(first.pose.rotation, axis), unrotate(second.pose.rotation, axis)
    bench.parting = parting = Parting(a, b, extent(first, a), extent(second, -b))
    room = dot(second.pose.position - first.pose.position, axis) - first.rounding - second.rounding
    return room - parting.first_extent - parting.second_extent


@kernel
def _guard_heart(bench: Bench, first: Solid, second: Solid, margin: float) -> None:
    """Keep a ball at the centre of the smaller solid outside the other, if the step is long for its thickness.

    A thin shape that turns can sink in beside its contacts. With its centre outside, it leaves the way it came.
    """
    small, large, side = (first, second, 1.0) if first.radius < second.radius else (second, first, -1.0)
    if small.kind != GeomKind.SPHERE and margin > _HEART * small.inner_radius:
        heart, clearance = bench.heart, bench.clearance
        heart.kind, heart.pose, heart.slop = GeomKind.SPHERE, small.pose, small.slop
        heart.radius = heart.rounding = max(_HEART * small.inner_radius, small.slop)
        normal = touch_in_motion(bench, heart, large, margin, bench.motion * side)
        if bench.point_count and bench.clearance > -0.5 * heart.radius:
            bench.point_count = 1
            add_touches(bench, min(first.slop, second.slop), normal * side)
        bench.clearance = clearance


@stage
def add_touches(bench: Bench, slop: float, normal: Vec3) -> None:
    """Make a touch of each of the points."""
    deepest = deepest_point(bench, 0.0)
    for index in range(bench.point_count):
        point, gap, level = bench.points[index], bench.gaps[index], TOUCHING * slop
        if bench.gaps[deepest] < level:
            level += min(_FLAT_ANGLE * norm(point - bench.points[deepest]), _FLAT_GAP)
        squeeze = -gap if gap <= 0.0 else -0.5 * min(bench.gaps[deepest], 0.0) * max(1.0 - gap / level, 0.0)
        bench.touches[bench.touch_count] = Touch(point, normal, gap, 0.0 if gap < level else gap, squeeze)
        bench.touch_count += 1
