"""The distance between two convex cores, after Gilbert, Johnson and Keerthi."""

from robosim.kernels.collision.narrow.shapes import support
from robosim.kernels.language import Table, clamp, kernel, sqrt, stage
from robosim.kernels.math.algebra import TINY, ZERO, Vec3, cross, dot
from robosim.kernels.records.solids import NarrowPhaseScratch, SimplexVertex, Solid

_ITERATIONS, _ROUGHLY = 100, 0.7
_TOLERANCE = 1e-9  # As a share of the smaller radius.


@stage
def gjk_direction(scratch: NarrowPhaseScratch, first: Solid, second: Solid, scale: float) -> Vec3:
    """Return a rough offset from the first core to the second, or zero if they overlap.

    Both are scaled about their centres. The corners that were found stay, for `gjk`.
    """
    simplex, between = scratch.simplex, second.pose.position - first.pose.position
    simplex[0] = _corner(first, second, scale, between, between + Vec3(0.0, 0.0, _TOLERANCE * first.slop))
    scratch.corner_count = 1
    offset = _search(scratch, first, second, scale, between, simplex[0], _ROUGHLY).offset
    for index in range(scratch.corner_count):
        simplex[index] = (simplex[index] - SimplexVertex(ZERO, between)) * (1.0 / scale)
    return offset


@stage
def gjk(scratch: NarrowPhaseScratch, first: Solid, second: Solid, shift: Vec3) -> SimplexVertex:
    """Return the nearest point of the first core, from its centre, and the offset to the shifted second.

    The offset is zero if they overlap. The search starts from the corners of the last.
    """
    simplex, between = scratch.simplex, second.pose.position - first.pose.position + shift
    moved, earlier = SimplexVertex(ZERO, between), (simplex[1], simplex[2])
    best = simplex[0] = simplex[0] + moved
    count = 1
    for index in range(scratch.corner_count - 1):
        simplex[count] = earlier[index] + moved
        best, count = _reduce(simplex, count, best)
    scratch.corner_count = count
    best = _search(scratch, first, second, 1.0, between, best, 1.0)
    for index in range(scratch.corner_count):
        simplex[index] -= moved
    return best


@stage
def _search(
    scratch: NarrowPhaseScratch,
    first: Solid,
    second: Solid,
    scale: float,
    between: Vec3,
    best: SimplexVertex,
    share: float,
) -> SimplexVertex:
    """Improve the simplex until the cores are known to be this share of its distance apart."""
    simplex, tolerance = scratch.simplex, _TOLERANCE * min(first.radius, second.radius)
    for _ in range(_ITERATIONS):
        square, count = dot(best.offset, best.offset), scratch.corner_count
        distance = sqrt(square)
        if distance < tolerance:
            return SimplexVertex(best.on_first, ZERO)
        corner = simplex[count] = _corner(first, second, scale, between, best.offset)
        if dot(corner.offset, best.offset) > share * square - tolerance * distance:
            break
        if count == 3 and _encloses_origin(simplex):
            return SimplexVertex(best.on_first, ZERO)
        best, scratch.corner_count = _reduce(simplex, count, best)
        if not dot(best.offset, best.offset) < square:
            break
    return best


@kernel
def _corner(first: Solid, second: Solid, scale: float, between: Vec3, direction: Vec3) -> SimplexVertex:
    on_first = support(first, direction) * scale
    return SimplexVertex(on_first, between + support(second, -direction) * scale - on_first)


@kernel
def _encloses_origin(simplex: Table[SimplexVertex]) -> bool:
    a, b, c, d = simplex[0].offset, simplex[1].offset, simplex[2].offset, simplex[3].offset
    volumes = dot(b, cross(c, d)), dot(a, cross(d, c)), dot(a, cross(b, d)), dot(a, cross(c, b))
    if min(volumes) * max(volumes) < 0.0:
        return False
    length = sqrt(sqrt(sqrt(dot(a, a) * dot(b, b) * dot(c, c) * dot(d, d))))
    return abs(sum(volumes)) > 1e-13 * length**3


@stage
def _reduce(simplex: Table[SimplexVertex], count: int, before: SimplexVertex) -> tuple[SimplexVertex, int]:
    """Keep the edge or face through the newest corner that is nearest the origin. Return that point and the size.

    If it is no nearer than the point `before`, the newest corner goes instead.
    """
    newest = best = simplex[count]
    one = other = -1
    least = dot(best.offset, best.offset)
    for i in range(count):
        edge = simplex[i] - newest
        share = clamp(-dot(newest.offset, edge.offset) / (dot(edge.offset, edge.offset) + TINY), 0.0, 1.0)
        point = newest + edge * share
        if dot(point.offset, point.offset) < least:
            best, least, one, other = point, dot(point.offset, point.offset), i, -1
        for j in range(i):
            point, is_inside = _nearest_in_face(newest, edge, simplex[j] - newest)
            if is_inside & (dot(point.offset, point.offset) < least):
                best, least, one, other = point, dot(point.offset, point.offset), i, j
    if not least < dot(before.offset, before.offset):
        return before, count
    simplex[0], simplex[1], simplex[2] = newest, simplex[max(one, 0)], simplex[max(other, 0)]
    return best, 1 + (one >= 0) + (other >= 0)


@kernel
def _nearest_in_face(start: SimplexVertex, a: SimplexVertex, b: SimplexVertex) -> tuple[SimplexVertex, bool]:
    normal = cross(a.offset, b.offset)
    inverse = 1.0 / dot(normal, normal)
    s = dot(cross(b.offset, start.offset), normal) * inverse
    t = dot(cross(start.offset, a.offset), normal) * inverse
    # The offset comes from the normal and not from the weights, which keeps its direction exact when it is short.
    point = SimplexVertex(
        start.on_first + a.on_first * s + b.on_first * t, normal * (dot(start.offset, normal) * inverse)
    )
    return point, (s > 0.0) & (t > 0.0) & (s + t < 1.0)
