"""The shortest way out of a deep overlap, by the expanding polytope algorithm (van den Bergen).

The differences between points of two cores form a convex set, whose nearest face is the way out. A polytope
inside it grows at its own nearest facet until that facet lies on the set's surface.
"""

from robosim.kernels.collision.narrow.shapes import support
from robosim.kernels.language import kernel, part, stage
from robosim.kernels.math.algebra import Vec3, cross, dot, norm, perpendicular, unit
from robosim.kernels.records.solids import Facet, NarrowPhaseScratch, Solid

_TOLERANCE = 1e-7  # As a share of the smaller radius.
_ASKEW = Vec3(0.48, 0.6, 0.64)  # Along no edge or face of an upright shape.


@stage
def epa(scratch: NarrowPhaseScratch, first: Solid, second: Solid) -> Vec3:
    """Return the direction in which the second core leaves the first soonest."""
    corners, tolerance = scratch.polytope, _TOLERANCE * min(first.radius, second.radius)
    corners[0], corners[1] = _farthest(first, second, _ASKEW), _farthest(first, second, -_ASKEW)
    corners[2] = _farthest(first, second, perpendicular(unit(corners[1] - corners[0])))
    if norm(cross(unit(corners[1] - corners[0]), corners[2] - corners[0])) < tolerance:
        corners[2] = _farthest(first, second, -perpendicular(unit(corners[1] - corners[0])))
    _set_facet(scratch, scratch.facets[0], 0, 1, 2)
    _set_facet(scratch, scratch.facets[1], 0, 2, 1)
    count, best, least = 2, _ASKEW, dot(corners[0], _ASKEW)
    for newest in range(3, len(corners)):
        nearest = scratch.facets[0]
        for facet in part(scratch.facets, 0, count):
            if facet.distance < nearest.distance:
                nearest = facet
        if nearest.distance == 1e300:
            break
        corners[newest] = _farthest(first, second, nearest.normal)
        depth = dot(corners[newest], nearest.normal)
        if depth < least:
            best, least = nearest.normal, depth
        if least - nearest.distance < tolerance:
            break
        count = _expand(scratch, count, newest, 0.01 * tolerance)
    return best


@kernel
def _farthest(first: Solid, second: Solid, direction: Vec3) -> Vec3:
    return first.pose.position - second.pose.position + support(first, direction) - support(second, -direction)


@stage
def _set_facet(scratch: NarrowPhaseScratch, facet: Facet, a: int, b: int, c: int) -> None:
    corners = scratch.polytope
    one, other = corners[b] - corners[a], corners[c] - corners[a]
    facet.a, facet.b, facet.c, facet.normal = a, b, c, unit(cross(one, other))
    is_sliver = not norm(cross(one, other)) > 1e-12 * norm(one) * norm(other)
    facet.distance = 1e300 if is_sliver else dot(facet.normal, corners[a])


@stage
def _expand(scratch: NarrowPhaseScratch, count: int, newest: int, tolerance: float) -> int:
    """Replace the facets that see the newest corner by a fan from their rim. Return how many there are now."""
    facets, size, edges, kept = scratch.facets, len(scratch.polytope), 0, 0
    for facet in part(facets, 0, count):
        if dot(facet.normal, scratch.polytope[newest]) > facet.distance + tolerance:
            for start, end in ((facet.a, facet.b), (facet.b, facet.c), (facet.c, facet.a)):
                edges = _toggle(scratch, edges, start * size + end, end * size + start)
        else:
            place, kept = facets[kept], kept + 1
            place.a, place.b, place.c = facet.a, facet.b, facet.c
            place.normal, place.distance = facet.normal, facet.distance
    for edge in part(scratch.horizon, 0, min(edges, len(facets) - kept)):
        _set_facet(scratch, facets[kept], edge // size, edge % size, newest)
        kept += 1
    return kept


@kernel
def _toggle(scratch: NarrowPhaseScratch, count: int, edge: int, reverse: int) -> int:
    """Add an edge to the rim, unless it is shared with a facet that has gone already."""
    for index in range(count):
        if scratch.horizon[index] == reverse:
            scratch.horizon[index] = scratch.horizon[count - 1]
            return count - 1
    scratch.horizon[count] = edge
    return count + 1
