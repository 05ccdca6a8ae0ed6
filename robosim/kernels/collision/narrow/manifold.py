"""The points that one pair of solids shares, and the choice of four that hold it as well as all would."""

from robosim.kernels.language import Real, Table, clamp, formula, kernel, part, stage
from robosim.kernels.math.algebra import TINY, Vec3, cross, dot
from robosim.kernels.records.solids import NarrowPhaseScratch, Solid

# A later point must be better by this factor, so that rounding does not change the choice from step to step.
_CLEARLY = 1.002
_DISTINCT = 1e-3  # As a share of the smaller radius.


@kernel
def add_point(scratch: NarrowPhaseScratch, on_first: Vec3, normal: Vec3, gap: float) -> None:
    """Add the point half way across the gap."""
    scratch.points[scratch.point_count], scratch.gaps[scratch.point_count] = on_first + normal * (0.5 * gap), gap
    scratch.point_count += 1


@kernel
def deepest_point(scratch: NarrowPhaseScratch, slack: float) -> int:
    """Return the first point that no other is deeper than by more than `slack`."""
    deepest = 0
    for index in range(1, scratch.point_count):
        if scratch.gaps[index] < scratch.gaps[deepest] - slack:
            deepest = index
    return deepest


@stage
def keep_four(scratch: NarrowPhaseScratch, first: Solid, second: Solid, normal: Vec3) -> None:
    """Keep the deepest point, and then thrice the one that the least tilt about those kept would make touch.

    Gaps that differ by less than a step's travel count as level, so the points of a face are spread widely.
    """
    points, gaps = part(scratch.points, 0, scratch.point_count), part(scratch.gaps, 0, scratch.point_count)
    slop, radius = min(first.slop, second.slop), min(first.radius, second.radius)
    deepest, travel = deepest_point(scratch, 0.1 * slop), scratch.travel
    floor, kept = gaps[deepest] - slop - travel, 1
    _swap(points, gaps, 0, _outermost(points, gaps, deepest, 0.1 * min(slop + travel, 30.0 * slop), 0.5 * radius))
    while kept < min(4, len(points)):
        best, highest = -1, 0.0
        for index in range(kept, len(points)):
            offset, rise = points[index] - points[0], gaps[index] - floor
            needed = max(highest * _CLEARLY * rise * rise, (_DISTINCT * radius) ** 2)
            if dot(offset, offset) > needed:
                outside = _squared_distance(part(points, 0, kept), points[index], normal)
                if outside > needed:
                    best, highest = index, outside / (rise * rise)
        if best < 0:
            break
        _swap(points, gaps, kept, best)
        kept += 1
    scratch.point_count = kept


@kernel
def _outermost(points: Table[Vec3], gaps: Table[Real], deepest: int, slack: float, least: float) -> int:
    """Return the farthest of the far points that are as good as the deepest, which may lie in the middle of an edge."""
    best, farthest = deepest, least * least
    for index in range(len(points)):
        distance = dot(points[index] - points[deepest], points[index] - points[deepest])
        if gaps[index] < gaps[deepest] + slack and distance > _CLEARLY * farthest:
            best, farthest = index, distance
    return best


@kernel
def _swap(points: Table[Vec3], gaps: Table[Real], one: int, other: int) -> None:
    points[one], points[other], gaps[one], gaps[other] = points[other], points[one], gaps[other], gaps[one]


@kernel
def _squared_distance(corners: Table[Vec3], point: Vec3, normal: Vec3) -> float:
    """Measure to a point, segment or triangle, as seen along the normal."""
    a = _flat(corners[0] - point, normal)
    if len(corners) == 1:
        return dot(a, a)
    b = _flat(corners[1] - point, normal)
    if len(corners) == 2:
        return _to_segment(a, b)
    c = _flat(corners[2] - point, normal)
    areas = dot(cross(a, b), normal), dot(cross(b, c), normal), dot(cross(c, a), normal)
    return 0.0 if min(areas) * max(areas) > 0.0 else min(_to_segment(a, b), _to_segment(b, c), _to_segment(c, a))


@formula
def _flat(offset: Vec3, normal: Vec3) -> Vec3:
    return offset - normal * dot(offset, normal)


@formula
def _to_segment(a: Vec3, b: Vec3) -> Real:
    nearest = a + (b - a) * clamp(dot(a, a - b) / (dot(b - a, b - a) + TINY), 0.0, 1.0)
    return dot(nearest, nearest)
