"""Bundles of rays against the solids of a scene."""

from robosim.kernels.collision.narrow.shape_rays import FAR, ray_distance, surface_normal
from robosim.kernels.language import Table, kernel, on_demand, one_world_stage, optional_stage, part, sqrt
from robosim.kernels.math.algebra import ZERO, Mat3, Pose, Vec3, cross, dot, inverse_rotate, norm
from robosim.kernels.records.sensors import RayCast
from robosim.kernels.records.solids import Solid
from robosim.kernels.records.world import World
from robosim.tables.kinds import GeomKind

_THROUGH_A_FACE = 1e-6  # In m.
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
            distance, face = ray_distance(solid, start, heading, nearest)
            if distance < min(cast.culling, nearest) and dot(offset, offset) < solid.radius * solid.radius:
                distance, face = _past_back_faces(solid, start, heading, distance, face, cast.culling)
            if distance < nearest:
                nearest, found, triangle = distance, index, face
                normal = solid.pose.rotation @ surface_normal(solid, start + heading * distance, face)
    normal = -normal if dot(normal, direction) > 0.0 else normal
    hit[0], hit[1], hit[2], hit[3], hit[4], hit[5] = nearest, normal.x, normal.y, normal.z, found, triangle


@optional_stage(on_demand, one_world=True)
def _past_back_faces(
    solid: Solid, start: Vec3, heading: Vec3, distance: float, face: int, reach: float
) -> tuple[float, int]:
    while distance < reach and dot(surface_normal(solid, start + heading * distance, face), heading) > 0.0:
        passed = distance + _THROUGH_A_FACE
        distance, face = ray_distance(solid, start + heading * passed, heading, FAR)
        distance += passed
    return distance, face
