"""Sensors of the distance to shapes: between two groups of them, or along rays. They work world by world."""

from robosim.kernels.collision.narrow.dispatch import collide
from robosim.kernels.collision.narrow.manifold import deepest_point
from robosim.kernels.collision.narrow.meshes import approach_mesh
from robosim.kernels.collision.narrow.shape_rays import FAR, ray_distance, surface_normal
from robosim.kernels.language import Real, has, kernel, lane_count, only, optional_stage, part, pick, select
from robosim.kernels.math.algebra import ZERO, Vec3, cross, dot, inverse_rotate, norm, transform_point
from robosim.kernels.readings.readers import is_kind, reads, sensed_pose, write_reading, write_slot
from robosim.kernels.records.sensors import SensedShape, Sensor
from robosim.kernels.records.solids import NarrowPhaseScratch, Solid
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import world_pose
from robosim.tables.kinds import GeomKind


@optional_stage(has(SensedShape))
def place_sensed_shapes(world: World) -> None:
    for shape in world.sensed_shapes:
        shape.pose = world_pose(shape.body, shape.frame)


@reads("distance", "normal", "fromto")
def _distance(world: World, sensor: Sensor) -> None:
    distance, normal, middle = sensor.reach, ZERO, ZERO
    for lane in range(lane_count(sensor)):
        nearest = sensor.reach, ZERO, ZERO
        for one in sensor.shapes:
            for other in sensor.other_shapes:
                if one is not other:
                    one.solid.pose, other.solid.pose = pick(one.pose, lane), pick(other.pose, lane)
                    nearest = _nearer(sensor.scratch, one.solid, other.solid, nearest)
        distance, normal, middle = select(only(sensor, lane), nearest, (distance, normal, middle))
    if is_kind(sensor, "distance"):
        write_reading(sensor, 0, distance)
    elif is_kind(sensor, "normal"):
        write_reading(sensor, 0, select(distance < 0.0, -normal, normal))
    else:
        write_reading(sensor, 0, (middle - normal * (0.5 * distance), middle + normal * (0.5 * distance)))


@kernel
def _nearer(
    scratch: NarrowPhaseScratch, one: Solid, other: Solid, nearest: tuple[float, Vec3, Vec3]
) -> tuple[float, Vec3, Vec3]:
    """Return the pair's signed distance, its normal and the point half way across, if that beats the nearest."""
    first, second, sign = (one, other, 1.0) if one.kind <= other.kind else (other, one, -1.0)
    if (
        second.kind <= GeomKind.PLANE
        or norm(other.pose.position - one.pose.position) - one.radius - other.radius > nearest[0]
    ):
        return nearest
    if first.kind == GeomKind.TRIANGLES:
        approach_mesh(scratch, first, second, max(nearest[0], 0.0), -1e100)
        for point in part(scratch.manifold, 0, scratch.manifold_size):
            nearest = (point.gap, point.normal * sign, point.position) if point.gap < nearest[0] else nearest
        return nearest
    normal = collide(scratch, first, second, nearest[0])
    if scratch.point_count and scratch.clearance < nearest[0]:
        return scratch.clearance, normal * sign, scratch.points[deepest_point(scratch, 0.0)]
    return nearest


@reads("rangefinder")
def _ranges(world: World, sensor: Sensor) -> None:
    pose = sensed_pose(world, sensor.frame)
    for slot in range(len(sensor.rays)):
        ray = sensor.rays[slot]
        origin, direction = transform_point(pose, ray.origin), pose.rotation @ ray.direction
        distance, normal = _cast(sensor, origin, direction)
        point, depth = origin + direction * distance, distance * abs(ray.direction.z)
        hit, miss = (distance, direction, origin, point, normal, depth), (-1.0, ZERO, origin, ZERO, ZERO, -1.0)
        write_slot(sensor, slot, select(distance >= 0.0, hit, miss))


@kernel
def _cast(sensor: Sensor, origins: Vec3, directions: Vec3) -> tuple[Real, Vec3]:
    """Return how far the ray goes past the sensor's own link, or −1, and the outward normal there."""
    distance, normal = -1.0, ZERO
    for lane in range(lane_count(sensor)):
        origin, direction, nearest = pick(origins, lane), pick(directions, lane), FAR
        for shape in sensor.shapes:
            offset, solid = origin - pick(shape.pose.position, lane), shape.solid
            aside = cross(offset, direction)
            if shape.link != sensor.frame.link and dot(aside, aside) <= solid.radius * solid.radius:
                R = pick(shape.pose.rotation, lane)
                start, heading = inverse_rotate(R, offset), inverse_rotate(R, direction)
                length, face = ray_distance(solid, start, heading, nearest)
                if length < nearest:
                    nearest, outward = length, R @ surface_normal(solid, start + heading * length, face)
                    distance, normal = select(only(sensor, lane), (length, outward), (distance, normal))
    return distance, normal
