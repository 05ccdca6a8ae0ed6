"""Sensors of motion and force. Positions and speeds are those at the start of the planned step, forces those in it."""

from robosim.kernels.constraints.statistics import time_of
from robosim.kernels.language import (
    Real,
    kernel,
    minimum,
    select,
)
from robosim.kernels.math.algebra import (
    ZERO,
    Quaternion,
    Vec3,
    cross,
    inverse_rotate,
    quaternion_of,
    relative,
)
from robosim.kernels.math.spatial import (
    STILL,
    about,
    placed_mass,
    point_acceleration,
    point_velocity,
    spatial_inertia,
)
from robosim.kernels.motion.actuators import planned_force
from robosim.kernels.readings.motion import acceleration_of, anchored_pose, energies
from robosim.kernels.readings.readers import is_kind, reads, sensed_pose
from robosim.kernels.records.mechanism import Coordinate
from robosim.kernels.records.sensors import Sensor
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import quaternion_at

_ON_THE_LENS = 1e-15  # In m.


@reads("clock")
def _clock(world: World, sensor: Sensor) -> Real:
    return time_of(world)


@reads("framepos")
def _position(world: World, sensor: Sensor) -> Vec3:
    return relative(sensed_pose(world, sensor.reference), sensed_pose(world, sensor.frame)).position


@reads("framequat")
def _orientation(world: World, sensor: Sensor) -> Quaternion:
    return quaternion_of(relative(sensed_pose(world, sensor.reference), sensed_pose(world, sensor.frame)).rotation)


@reads("framexaxis", "frameyaxis", "framezaxis")
def _axis(world: World, sensor: Sensor) -> Vec3:
    R = relative(sensed_pose(world, sensor.reference), sensed_pose(world, sensor.frame)).rotation
    return R.x if is_kind(sensor, "framexaxis") else R.y if is_kind(sensor, "frameyaxis") else R.z


@reads("magnetometer")
def _magnetic_field(world: World, sensor: Sensor) -> Vec3:
    return inverse_rotate(anchored_pose(world, sensor.frame).rotation, sensor.field)


@reads("gyro", "velocimeter")
def _own_velocity(world: World, sensor: Sensor) -> Vec3:
    pose, velocity = anchored_pose(world, sensor.frame), sensor.frame.body.start_velocity
    seen = velocity.angular if is_kind(sensor, "gyro") else point_velocity(velocity, pose.position)
    return inverse_rotate(pose.rotation, seen)


@reads("frameangvel", "framelinvel")
def _relative_velocity(world: World, sensor: Sensor) -> Vec3:
    body, other, point = sensor.frame.body, sensor.reference.body, anchored_pose(world, sensor.frame).position
    passed = point_velocity(other.start_velocity, point + (body.anchor.origin - other.anchor.origin))
    seen = point_velocity(body.start_velocity, point) - passed
    seen = body.start_velocity.angular - other.start_velocity.angular if is_kind(sensor, "frameangvel") else seen
    return inverse_rotate(anchored_pose(world, sensor.reference).rotation, seen)


@reads("accelerometer", "framelinacc", "frameangacc")
def _acceleration(world: World, sensor: Sensor) -> Vec3:
    body, pose = sensor.frame.body, anchored_pose(world, sensor.frame)
    rate = acceleration_of(world, body)
    seen = rate.angular if is_kind(sensor, "frameangacc") else point_acceleration(body.velocity, rate, pose.position)
    return inverse_rotate(pose.rotation, seen) if is_kind(sensor, "accelerometer") else seen


@reads("force", "torque")
def _wrench(world: World, sensor: Sensor) -> Vec3:
    pose = anchored_pose(world, sensor.frame)
    wrench = about(world.links[sensor.frame.link].wrench, pose.position) if sensor.frame.link >= 0 else STILL
    return inverse_rotate(pose.rotation, wrench.linear if is_kind(sensor, "force") else wrench.angular)


@reads("subtreecom", "subtreelinvel", "subtreeangmom")
def _subtree(world: World, sensor: Sensor) -> Vec3:
    origin, total, moment, momentum = sensed_pose(world, sensor.frame).position, 1e-300, ZERO, STILL
    for index in range(max(sensor.frame.link, 0), sensor.last_link + 1):
        body = world.links[index].body
        mass, offset = placed_mass(body.pose, world.links[index].mass), body.anchor.origin - origin
        total, moment = total + mass.mass, moment + (mass.center + offset) * mass.mass
        momentum += about(spatial_inertia(mass) @ body.start_velocity, -offset)
    if is_kind(sensor, "subtreeangmom"):
        return momentum.angular - cross(moment, momentum.linear) * (1.0 / total)
    return origin + moment * (1.0 / total) if is_kind(sensor, "subtreecom") else momentum.linear * (1.0 / total)


@reads("e_kinetic", "e_potential")
def _energy(world: World, sensor: Sensor) -> Real:
    kinetic, potential = energies(world)
    return kinetic if is_kind(sensor, "e_kinetic") else potential


@reads("jointpos", "jointvel")
def _joint_state(world: World, sensor: Sensor) -> Real:
    return world.q[sensor.q_index] if is_kind(sensor, "jointpos") else world.v[sensor.v_index]


@reads("ballquat")
def _ball_orientation(world: World, sensor: Sensor) -> Quaternion:
    return quaternion_at(world.q, sensor.q_index)


@reads("ballangvel")
def _ball_velocity(world: World, sensor: Sensor) -> Vec3:
    return Vec3(world.v[sensor.v_index], world.v[sensor.v_index + 1], world.v[sensor.v_index + 2])


@reads("jointactuatorfrc")
def _joint_effort(world: World, sensor: Sensor) -> Real:
    return world.efforts[sensor.v_index] - world.tau[sensor.v_index]


@kernel
def _rate(world: World, coordinate: Coordinate) -> Real:
    rate = 0.0
    for term in coordinate.terms:
        rate += term.coefficient * world.v[term.dof.v_index]
    return rate


@reads("tendonpos", "tendonvel")
def _tendon_state(world: World, sensor: Sensor) -> Real:
    return sensor.coordinate.value if is_kind(sensor, "tendonpos") else _rate(world, sensor.coordinate)


@reads("actuatorpos", "actuatorvel")
def _actuator_state(world: World, sensor: Sensor) -> Real:
    actuator, coordinate = sensor.actuator, sensor.actuator.drive.constraint.coordinate
    if is_kind(sensor, "actuatorpos"):
        return actuator.length_gear * coordinate.value
    return actuator.gear * _rate(world, coordinate)


@reads("actuatorfrc")
def _actuator_force(world: World, sensor: Sensor) -> Real:
    return planned_force(world, sensor.actuator)


@reads("tendonactuatorfrc")
def _tendon_force(world: World, sensor: Sensor) -> Real:
    force = 0.0
    for actuator in sensor.mechanism.actuators:
        if actuator.drive.constraint.coordinate is sensor.coordinate:
            force += planned_force(world, actuator)
    return force


@reads("jointlimitpos", "tendonlimitpos", "jointlimitvel", "tendonlimitvel")
def _limit_state(world: World, sensor: Sensor) -> Real:
    limit = sensor.limit
    above, below = limit.coordinate.value - limit.lower, limit.upper - limit.coordinate.value
    if is_kind(sensor, "jointlimitpos") or is_kind(sensor, "tendonlimitpos"):
        return minimum(minimum(above, below), 0.0)
    return select(minimum(above, below) <= 0.0, select(above < below, 1.0, -1.0) * _rate(world, limit.coordinate), 0.0)


@reads("jointlimitfrc", "tendonlimitfrc")
def _limit_force(world: World, sensor: Sensor) -> Real:
    return abs(sensor.limit.impulse) / world.dt


@reads("camprojection")
def _pixel(world: World, sensor: Sensor) -> tuple[Real, Real]:
    seen = relative(sensed_pose(world, sensor.reference), sensed_pose(world, sensor.frame)).position
    per_depth = -1.0 / select(abs(seen.z) < _ON_THE_LENS, -_ON_THE_LENS, seen.z)
    focal, center = sensor.focal_length, sensor.principal_point
    return center.x + focal.x * seen.x * per_depth, center.y - focal.y * seen.y * per_depth
