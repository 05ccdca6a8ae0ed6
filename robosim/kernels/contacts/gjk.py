"""The distance between two convex cores, after Gilbert, Johnson and Keerthi."""

from robosim.kernels.algebra import ZERO, Vec3, cross, dot
from robosim.kernels.contacts.records import Corner, Geom
from robosim.kernels.contacts.shapes import support
from robosim.kernels.language import Table, clamp, kernel, sqrt, stage

_ITERATIONS = 100
_TOLERANCE = 1e-11  # As a share of the smaller radius.


@stage
def nearest_points(simplex: Table[Corner], first: Geom, second: Geom, scale: float, shift: Vec3, far: float) -> Corner:
    """Return the nearest point of the first core, from its centre, and the offset to the second.

    Both cores are scaled about their centres and the second is shifted. The offset is zero if they overlap.
    The search ends early once they are known to be more than `far` apart.
    """
    between = second.pose.position - first.pose.position + shift
    tolerance = _TOLERANCE * min(first.radius, second.radius)
    best = simplex[0] = _corner(first, second, scale, between, between + Vec3(0.0, 0.0, tolerance))
    count = 1
    for _ in range(_ITERATIONS):
        square = dot(best.offset, best.offset)
        distance = sqrt(square)
        if distance < tolerance:
            return Corner(best.on_first, ZERO)
        corner = simplex[count] = _corner(first, second, scale, between, best.offset)
        least = dot(corner.offset, best.offset) / distance
        if distance - least < tolerance or least > far:
            break
        if count == 3 and _encloses_origin(simplex):
            return Corner(best.on_first, ZERO)
        nearer, count = _reduce(simplex, count)
        if not dot(nearer.offset, nearer.offset) < square:
            break
        best = nearer
    return best


@kernel
def _corner(first: Geom, second: Geom, scale: float, between: Vec3, direction: Vec3) -> Corner:
    on_first = support(first, direction) * scale
    return Corner(on_first, between + support(second, -direction) * scale - on_first)


@kernel
def _encloses_origin(simplex: Table[Corner]) -> bool:
    a, b, c, d = simplex[0].offset, simplex[1].offset, simplex[2].offset, simplex[3].offset
    volumes = dot(b, cross(c, d)), dot(a, cross(d, c)), dot(a, cross(b, d)), dot(a, cross(c, b))
    is_solid = abs(sum(volumes)) > 1e-13 * sqrt(dot(a, a) * dot(b, b) * dot(c, c) * dot(d, d)) ** 0.75
    return is_solid and (min(volumes) >= 0.0 or max(volumes) <= 0.0)


@stage
def _reduce(simplex: Table[Corner], count: int) -> tuple[Corner, int]:
    """Keep the edge or face through the newest corner that is nearest the origin. Return that point and the size."""
    newest = best = simplex[count]
    one = other = -1
    for i in range(count):
        edge = simplex[i] - newest
        share = clamp(-dot(newest.offset, edge.offset) / max(dot(edge.offset, edge.offset), 1e-300), 0.0, 1.0)
        point = newest + edge * share
        if dot(point.offset, point.offset) < dot(best.offset, best.offset):
            best, one, other = point, i, -1
        for j in range(i):
            point, is_inside = _nearest_in_face(newest, edge, simplex[j] - newest)
            if is_inside and dot(point.offset, point.offset) < dot(best.offset, best.offset):
                best, one, other = point, i, j
    simplex[0], simplex[1], simplex[2] = newest, simplex[max(one, 0)], simplex[max(other, 0)]
    return best, 1 + (one >= 0) + (other >= 0)


@kernel
def _nearest_in_face(start: Corner, a: Corner, b: Corner) -> tuple[Corner, bool]:
    normal = cross(a.offset, b.offset)
    inverse = 1.0 / dot(normal, normal)
    s = dot(cross(b.offset, start.offset), normal) * inverse
    t = dot(cross(start.offset, a.offset), normal) * inverse
    # The offset comes from the normal and not from the weights, which keeps its direction exact when it is short.
    point = Corner(start.on_first + a.on_first * s + b.on_first * t, normal * (dot(start.offset, normal) * inverse))
    return point, s > 0.0 and t > 0.0 and s + t < 1.0
