"""The points at which two convex shapes meet: the corners of what their flattest parts share, seen along the normal."""

from robosim.kernels.collision.narrow.manifold import add_point
from robosim.kernels.collision.narrow.shapes import feature, outline, separation
from robosim.kernels.language import Table, kernel, part, stage
from robosim.kernels.math.algebra import Vec3, cross, dot, unit
from robosim.kernels.records.solids import NarrowPhaseScratch, Solid
from robosim.tables.kinds import GeomKind

_PARALLEL, _FACING = 0.995, 0.5  # Cosines.


@stage
def add_shared_points(scratch: NarrowPhaseScratch, first: Solid, second: Solid, normal: Vec3) -> None:
    count, first_normal = feature(first, normal, scratch.first_feature)
    other_count, second_normal = feature(second, -normal, scratch.second_feature)
    of_first, of_second = part(scratch.first_feature, 0, count), part(scratch.second_feature, 0, other_count)
    if count == 1 or other_count == 1:
        # A shape that is round all over touches at its support point, which is more exact than GJK's.
        apart, is_round = separation(first, second, normal), first.kind in (GeomKind.SPHERE, GeomKind.ELLIPSOID)
        _add(scratch, first, second, normal, of_first[0] if is_round else of_second[0] - normal * apart, apart)
    elif count == 2 and other_count == 2:
        _add_along_segments(scratch, first, second, normal)
    elif -dot(second_normal, normal) > dot(first_normal, normal) + 1e-6:
        add_over_face(scratch, first, second, normal, of_second, second_normal, of_first)
    else:
        add_over_face(scratch, first, second, normal, of_first, first_normal, of_second)
    if first.is_rough:
        add_over_face(scratch, first, second, normal, of_second, second_normal, outline(first, normal, scratch.outline))
    if second.is_rough:
        add_over_face(scratch, first, second, normal, of_first, first_normal, outline(second, -normal, scratch.outline))


@kernel
def _add(
    scratch: NarrowPhaseScratch, first: Solid, second: Solid, normal: Vec3, on_first_core: Vec3, apart: float
) -> None:
    gap = apart - first.rounding - second.rounding
    add_point(scratch, on_first_core + normal * first.rounding, normal, gap)


@kernel
def _add_along_segments(scratch: NarrowPhaseScratch, first: Solid, second: Solid, normal: Vec3) -> None:
    start, end, other = scratch.first_feature[0], scratch.first_feature[1], part(scratch.second_feature, 0, 2)
    along = unit(end - start)
    if abs(dot(along, unit(other[1] - other[0]))) > _PARALLEL and abs(dot(along, normal)) < 0.1:
        across = normal - along * dot(along, normal)
        for point in _clip(_clip(other, start, along, scratch.clipped, 0), end, -along, scratch.clipped, 1):
            apart = dot(point - start, across) / dot(normal, across)
            _add(scratch, first, second, normal, point - normal * apart, apart)


@stage
def add_over_face(
    scratch: NarrowPhaseScratch,
    first: Solid,
    second: Solid,
    normal: Vec3,
    face: Table[Vec3],
    face_normal: Vec3,
    points: Table[Vec3],
) -> None:
    """Add the part of one solid's polygon or segment that lies over a face of the other."""
    facing = dot(face_normal, normal)
    if len(face) < 3 or abs(facing) < _FACING or not len(points):
        return
    outward = normal if facing > 0.0 else -normal
    for index in range(len(face)):
        corner, following = face[index], face[index + 1 if index + 1 < len(face) else 0]
        points = _clip(points, corner, cross(outward, following - corner), scratch.clipped, index & 1)
    for point in points:
        apart = dot(point - face[0], face_normal) / abs(facing)
        _add(scratch, first, second, normal, point - normal * apart if facing > 0.0 else point, apart)


@kernel
def _clip(points: Table[Vec3], corner: Vec3, inward: Vec3, room: Table[Vec3], half: int) -> Table[Vec3]:
    """Return the part of a polygon or segment on the inner side of a plane, in one half of `room`."""
    kept, count, size = part(room, half * (len(room) // 2), len(room) // 2), 0, len(points)
    point = points[size - 1] if size else corner
    here = dot(point - corner, inward)
    for index in range(min(size, len(room) // 4)):
        following = points[index]
        there = dot(following - corner, inward)
        if here * there < 0.0 and (size > 2 or index == 1):
            kept[count], count = point + (following - point) * (here / (here - there)), count + 1
        kept[count], count = following, count + (there >= 0.0)
        point, here = following, there
    return part(kept, 0, min(count, len(room) // 4))
