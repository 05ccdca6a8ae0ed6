"""The shortest way out of a deep overlap, by the expanding polytope algorithm (van den Bergen).

The differences between points of two cores form a convex set, whose nearest face is the way out. A polytope
inside it grows at its own nearest facet until that facet lies on the set's surface.
"""

from robosim.kernels.collision.narrow.shapes import support
from robosim.kernels.language import kernel, minimum, part, stage
from robosim.kernels.math.algebra import Vec3, cross, dot, norm, perpendicular, unit
from robosim.kernels.records.solids import Facet, NarrowPhaseScratch, SimplexVertex, Solid

_TOLERANCE = 1e-7  # As a share of the smaller radius.
_ASKEW = Vec3(0.48, 0.6, 0.64)  # Along no edge or face of an upright shape.


@stage
def epa(scratch: NarrowPhaseScratch, first: Solid, second: Solid) -> Vec3:
    """Return the direction in which the second core leaves the first soonest. Its facet's corners stay, for `gjk`."""
    corners, tolerance = scratch.polytope, _TOLERANCE * min(first.radius, second.radius)
    corners[0], corners[1] = _farthest(first, second, _ASKEW), _farthest(first, second, -_ASKEW)
    start, along = corners[0].offset, unit(corners[1].offset - corners[0].offset)
    corners[2] = _farthest(first, second, perpendicular(along))
    if norm(cross(along, corners[2].offset - start)) < tolerance:
        corners[2] = _farthest(first, second, -perpendicular(along))
    _set_facet(scratch, scratch.facets[0], 0, 1, 2)
    _set_facet(scratch, scratch.facets[1], 0, 2, 1)
    count, best, least, ends = 2, _ASKEW, dot(start, _ASKEW), (0, 1, 2)
    for newest in range(3, len(corners)):
        nearest, distance = 0, 1e300
        for index in range(count):
            own = scratch.facets[index].distance
            nearest, distance = index if own < distance else nearest, minimum(own, distance)
        if distance == 1e300:
            break
        facet = scratch.facets[nearest]
        corners[newest] = _farthest(first, second, facet.normal)
        depth = dot(corners[newest].offset, facet.normal)
        if depth < least:
            best, least, ends = facet.normal, depth, (facet.a, facet.b, facet.c)
        if least - distance < tolerance:
            break
        count = _expand(scratch, count, newest, 0.01 * tolerance)
    between, scratch.corner_count = second.pose.position - first.pose.position, 3
    for index in (0, 1, 2):
        scratch.simplex[index] = SimplexVertex(corners[ends[index]].on_first, -corners[ends[index]].offset - between)
    return best


@kernel
def _farthest(first: Solid, second: Solid, direction: Vec3) -> SimplexVertex:
    on_first = support(first, direction)
    return SimplexVertex(on_first, first.pose.position - second.pose.position + on_first - support(second, -direction))


@stage
def _set_facet(scratch: NarrowPhaseScratch, facet: Facet, a: int, b: int, c: int) -> None:
    start = scratch.polytope[a].offset
    one, other = scratch.polytope[b].offset - start, scratch.polytope[c].offset - start
    normal = cross(one, other)
    is_sliver = not dot(normal, normal) > 1e-24 * dot(one, one) * dot(other, other)
    facet.a, facet.b, facet.c, facet.normal = a, b, c, unit(normal)
    facet.distance = 1e300 if is_sliver else dot(facet.normal, start)


@stage
def _expand(scratch: NarrowPhaseScratch, count: int, newest: int, tolerance: float) -> int:
    """Replace the facets that see the newest corner by a fan from their rim. Return how many there are now."""
    facets, corner, edges = scratch.facets, scratch.polytope[newest].offset, 0
    for index in range(count - 1, -1, -1):
        facet = facets[index]
        if dot(facet.normal, corner) > facet.distance + tolerance:
            for start, end in ((facet.a, facet.b), (facet.b, facet.c), (facet.c, facet.a)):
                edges = _toggle(scratch, edges, start << 16 | end, end << 16 | start)
            count -= 1
            last = facets[count]
            facet.a, facet.b, facet.c, facet.normal, facet.distance = last.a, last.b, last.c, last.normal, last.distance
    for edge in part(scratch.horizon, 0, min(edges, len(facets) - count)):
        _set_facet(scratch, facets[count], edge >> 16, edge & 0xFFFF, newest)
        count += 1
    return count


@kernel
def _toggle(scratch: NarrowPhaseScratch, count: int, edge: int, reverse: int) -> int:
    """Add an edge to the rim, unless it is shared with a facet that has gone already."""
    for index in range(count):
        if scratch.horizon[index] == reverse:
            scratch.horizon[index] = scratch.horizon[count - 1]
            return count - 1
    scratch.horizon[count] = edge
    return count + 1
