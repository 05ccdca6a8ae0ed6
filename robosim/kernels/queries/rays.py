"""Rays against solids: exact for round shapes and boxes, and by their triangles for meshes."""

from robosim.kernels.collision.narrow.bvh import cast_at_triangles, through_box, within
from robosim.kernels.language import Table, kernel, one_world_stage, part, sqrt, stage
from robosim.kernels.math.algebra import (
    TINY,
    ZERO,
    Mat3,
    Pose,
    Vec3,
    X,
    Y,
    Z,
    columns,
    cross,
    dot,
    each_times,
    inverse_rotate,
    norm,
    unit,
)
from robosim.kernels.records.sensors import RayCast
from robosim.kernels.records.solids import Solid
from robosim.kernels.records.world import World
from robosim.tables.kinds import GeomKind

FAR = 1e200
_BUNDLE = 16  # So many rays in a row share one search for the solids that are in their way.


@one_world_stage
def cast_rays(world: World) -> None:
    cast = world.cast
    count, solids = cast.ray_count, len(cast.solids)
    for place in range(len(cast.hits) // (6 * count)):
        for index in range(solids):
            at = 12 * (place * solids + index) % len(cast.poses)
            axes = Mat3(_vector(cast.poses, at), _vector(cast.poses, at + 3), _vector(cast.poses, at + 6))
            cast.solids[index].pose = Pose(axes, _vector(cast.poses, at + 9))
        center, radius = _ball_around(cast)
        for first in range(place * count, (place + 1) * count, _BUNDLE):
            size = min(_BUNDLE, (place + 1) * count - first)
            rays = part(cast.rays, 6 * first % len(cast.rays), 6 * size)
            candidates = _in_the_way(cast, rays, center, radius)
            for ray in range(size):
                hit = part(cast.hits, 6 * (first + ray), 6)
                _cast(cast, candidates, _vector(rays, 6 * ray), _vector(rays, 6 * ray + 3), hit)


@kernel
def _vector(numbers: Table[float], at: int) -> Vec3:
    return Vec3(numbers[at], numbers[at + 1], numbers[at + 2])


@kernel
def _ball_around(cast: RayCast) -> tuple[Vec3, float]:
    """Return one that holds all solids but the planes."""
    center, count, radius = ZERO, 0, 0.0
    for solid in cast.solids:
        if solid.kind != GeomKind.PLANE:
            center, count = center + solid.pose.position, count + 1
    center *= 1.0 / max(count, 1)
    for solid in cast.solids:
        if solid.kind != GeomKind.PLANE:
            radius = max(radius, norm(solid.pose.position - center) + solid.radius)
    return center, radius


@kernel
def _in_the_way(cast: RayCast, rays: Table[float], center: Vec3, radius: float) -> Table[int]:
    middle = len(rays) // 12 * 6
    origin, direction, width, spread, count = _vector(rays, middle), _vector(rays, middle + 3), 0.0, 0.0, 0
    for at in range(0, len(rays), 6):
        shift, turn = _vector(rays, at) - origin, _vector(rays, at + 3) - direction
        width, spread = max(width, dot(shift, shift)), max(spread, dot(turn, turn))
    width, spread = sqrt(width), sqrt(spread)
    is_near = _meets_ball(center - origin, radius + width, direction, spread)
    spread *= norm(center - origin) + radius + width  # Within that ball, the rays are no farther apart than this.
    for index in range(len(cast.solids)):
        solid, cast.candidates[count] = cast.solids[index], index
        if solid.kind == GeomKind.PLANE:
            count += 1
        elif is_near:
            offset, reach = solid.pose.position - origin, solid.radius + width + spread
            aside = offset - direction * max(dot(offset, direction), 0.0)
            count += dot(aside, aside) <= reach * reach
    for rank in range(1, count):  # The nearest first, since what it hides is then soon ruled out.
        index, place = cast.candidates[rank], rank
        center = cast.solids[index].pose.position
        while place and dot(cast.solids[cast.candidates[place - 1]].pose.position - center, direction) > 0.0:
            cast.candidates[place], place = cast.candidates[place - 1], place - 1
        cast.candidates[place] = index
    return part(cast.candidates, 0, count)


@kernel
def _meets_ball(offset: Vec3, radius: float, direction: Vec3, spread: float) -> bool:
    return norm(offset - direction * max(dot(offset, direction), 0.0)) <= radius + spread * (norm(offset) + radius)


@kernel
def _cast(cast: RayCast, candidates: Table[int], origin: Vec3, direction: Vec3, hit: Table[float]) -> None:
    nearest, found, triangle, normal = FAR, -1, -1, ZERO
    for index in candidates:
        solid = cast.solids[index]
        offset = origin - solid.pose.position
        aside = cross(offset, direction)
        if dot(aside, aside) <= solid.radius * solid.radius:
            start, heading = inverse_rotate(solid.pose.rotation, offset), inverse_rotate(solid.pose.rotation, direction)
            distance, face = _meet(solid, start, heading, nearest)
            if distance < nearest:
                nearest, found, triangle = distance, index, face
                normal = solid.pose.rotation @ _normal_at(solid, start + heading * distance, face)
    normal = -normal if dot(normal, direction) > 0.0 else normal
    hit[0], hit[1], hit[2], hit[3], hit[4], hit[5] = nearest, normal.x, normal.y, normal.z, found, triangle


@kernel
def _meet(solid: Solid, origin: Vec3, direction: Vec3, farthest: float) -> tuple[float, int]:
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
def _normal_at(solid: Solid, point: Vec3, triangle: int) -> Vec3:
    size = solid.size
    if solid.kind == GeomKind.TRIANGLES:
        a, b, c = columns(solid.triangles[triangle].corners)
        return unit(cross(b - a, c - a))
    if solid.kind == GeomKind.PLANE:
        return Z
    if solid.rounding > 0.0:
        return unit(point - within(point, size))
    if solid.kind == GeomKind.ELLIPSOID:
        return unit(Vec3(point.x / size.x**2, point.y / size.y**2, point.z / size.z**2))
    x, y, z, outward = abs(point.x) - size.x, abs(point.y) - size.y, abs(point.z) - size.z, Vec3(point.x, point.y, 0.0)
    if solid.kind == GeomKind.CYLINDER:
        return Z if z > norm(outward) - size.x else unit(outward)
    return X if x > max(y, z) else Y if y > z else Z
