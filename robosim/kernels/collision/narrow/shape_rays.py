"""Where a ray meets each kind of shape, in the shape's own frame: exactly, or by the triangles of a mesh."""

from robosim.kernels.collision.narrow.bvh import cast_at_triangles, corners_of, through_box, within
from robosim.kernels.language import kernel, sqrt, stage
from robosim.kernels.math.algebra import (
    TINY,
    Vec3,
    X,
    Y,
    Z,
    columns,
    cross,
    dot,
    each_times,
    norm,
    unit,
)
from robosim.kernels.records.solids import Solid
from robosim.tables.kinds import GeomKind

FAR = 1e200


@kernel
def ray_distance(solid: Solid, origin: Vec3, direction: Vec3, farthest: float) -> tuple[float, int]:
    """A plane is seen from above only, and ends at its size if it has one."""
    if solid.kind == GeomKind.TRIANGLES:
        return cast_at_triangles(solid, origin, direction, farthest)
    if solid.kind == GeomKind.PLANE:
        distance, size = -origin.z / direction.z, solid.size
        point = origin + direction * distance
        is_beside = 0.0 < size.x < abs(point.x) or 0.0 < size.y < abs(point.y)
        return distance if direction.z < 0.0 <= origin.z and not is_beside else FAR, -1
    near, far = through_solid(solid, origin, direction)
    return FAR if not max(near, 0.0) <= far else near if near >= 0.0 else far, -1


@stage
def through_solid(solid: Solid, origin: Vec3, direction: Vec3) -> tuple[float, float]:
    """Do `through_box` for any shape but a plane or a mesh, in its own frame."""
    size = solid.size
    if solid.kind == GeomKind.BOX:
        return through_box(origin, direction, size)
    if solid.kind == GeomKind.ELLIPSOID:
        return _through_ball(origin, direction, Vec3(1.0 / size.x, 1.0 / size.y, 1.0 / size.z))
    per_radius = 1.0 / (size.x + solid.rounding)
    near, far = _through_ball(origin, direction, Vec3(per_radius, per_radius, 0.0))
    lower, upper = through_box(origin, direction, Vec3(1e99, 1e99, size.z))
    near, far = (max(near, lower), min(far, upper)) if max(near, lower) <= min(far, upper) else (FAR, -FAR)
    if solid.rounding > 0.0:
        for end in (size.z, -size.z):
            lower, upper = _through_ball(origin - Z * end, direction, Vec3(per_radius, per_radius, per_radius))
            near, far = min(near, lower), max(far, upper)
    return near, far


@kernel
def _through_ball(origin: Vec3, direction: Vec3, scales: Vec3) -> tuple[float, float]:
    start, heading = each_times(origin, scales), each_times(direction, scales)
    square = dot(heading, heading) + TINY
    middle = -dot(start, heading) / square
    room = 1.0 - dot(start + heading * middle, start + heading * middle)
    return (middle - sqrt(room / square), middle + sqrt(room / square)) if room >= 0.0 else (FAR, -FAR)


@kernel
def surface_normal(solid: Solid, point: Vec3, triangle: int) -> Vec3:
    size = solid.size
    if solid.kind == GeomKind.TRIANGLES:
        a, b, c = columns(corners_of(solid, triangle))
        return unit(cross(b - a, c - a))
    if solid.kind == GeomKind.PLANE:
        return Z
    if solid.rounding > 0.0:
        return unit(point - within(point, size))
    if solid.kind == GeomKind.ELLIPSOID:
        return unit(Vec3(point.x / size.x**2, point.y / size.y**2, point.z / size.z**2))
    x, y, z, outward = abs(point.x) - size.x, abs(point.y) - size.y, abs(point.z) - size.z, Vec3(point.x, point.y, 0.0)
    if solid.kind == GeomKind.CYLINDER:
        axis = Z if z > norm(outward) - size.x else unit(outward)
    else:
        axis = X if x > max(y, z) else Y if y > z else Z
    return -axis if dot(axis, point) < 0.0 else axis
