"""Sensors. Positions and speeds are those at the start of the planned step, and forces those within it.

Each row of `SENSOR_KINDS` has one function here, which returns its reading as a number or a value.
"""

from collections.abc import Callable
from typing import Any

from robosim.description.sensing import SENSOR_KINDS
from robosim.kernels.collision.narrow.shape_rays import through_solid
from robosim.kernels.constraints.statistics import time_of
from robosim.kernels.language import (
    Real,
    Stage,
    any_lane,
    clamp,
    formula,
    has,
    kernel,
    lane_count,
    maximum,
    minimum,
    only,
    optional_stage,
    part,
    pick,
    select,
    stage,
)
from robosim.kernels.language.memory import numbers_of
from robosim.kernels.math.algebra import (
    ZERO,
    Pose,
    Quaternion,
    Vec3,
    cross,
    dot,
    inverse_rotate,
    quaternion_of,
    relative,
    unit,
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
from robosim.kernels.records.mechanism import Coordinate, Frame
from robosim.kernels.records.sensors import Sensor
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import quaternion_at

_READERS: list[tuple[tuple[int, ...], Stage[Any, Any]]] = []


def _reads(*kinds: str) -> Callable[[Callable[[World, Sensor], Any]], Stage[Any, Any]]:
    def register(function: Callable[[World, Sensor], Any]) -> Stage[Any, Any]:
        numbers = tuple(map(list(SENSOR_KINDS).index, kinds))
        _READERS.append((numbers, optional_stage(has(Sensor, "kind", *numbers))(function)))
        return _READERS[-1][1]

    return register


@formula
def _readers() -> tuple[Any, ...]:
    return tuple(_READERS)


@formula
def _is(sensor: Sensor, kind: str) -> bool:
    return sensor.kind == list(SENSOR_KINDS).index(kind)


@formula
def _write(world: World, sensor: Sensor, reading: Any) -> None:
    for index, number in enumerate(numbers_of(reading)):
        world.sensordata[sensor.start + index] = clamp(number, -sensor.cutoff, sensor.cutoff)


@optional_stage(has(Sensor))
def read_sensors(world: World, need_forces: bool) -> None:
    for sensor in world.sensors:
        if sensor.needs_forces == need_forces:
            for kinds, read in _readers():
                if sensor.kind in kinds:
                    _write(world, sensor, read(world, sensor))
                    break


@kernel
def _pose(world: World, frame: Frame) -> Pose:
    pose = anchored_pose(world, frame)
    return Pose(pose.rotation, pose.position + frame.body.anchor.origin)


@_reads("clock")
def _clock(world: World, sensor: Sensor) -> Real:
    return time_of(world)


@_reads("framepos")
def _position(world: World, sensor: Sensor) -> Vec3:
    return relative(_pose(world, sensor.reference), _pose(world, sensor.frame)).position


@_reads("framequat")
def _orientation(world: World, sensor: Sensor) -> Quaternion:
    return quaternion_of(relative(_pose(world, sensor.reference), _pose(world, sensor.frame)).rotation)


@_reads("framexaxis", "frameyaxis", "framezaxis")
def _axis(world: World, sensor: Sensor) -> Vec3:
    R = relative(_pose(world, sensor.reference), _pose(world, sensor.frame)).rotation
    return R.x if _is(sensor, "framexaxis") else R.y if _is(sensor, "frameyaxis") else R.z


@_reads("magnetometer")
def _magnetic_field(world: World, sensor: Sensor) -> Vec3:
    return inverse_rotate(anchored_pose(world, sensor.frame).rotation, sensor.field)


@_reads("gyro", "velocimeter")
def _own_velocity(world: World, sensor: Sensor) -> Vec3:
    pose, velocity = anchored_pose(world, sensor.frame), sensor.frame.body.start_velocity
    seen = velocity.angular if _is(sensor, "gyro") else point_velocity(velocity, pose.position)
    return inverse_rotate(pose.rotation, seen)


@_reads("frameangvel", "framelinvel")
def _relative_velocity(world: World, sensor: Sensor) -> Vec3:
    body, other, point = sensor.frame.body, sensor.reference.body, anchored_pose(world, sensor.frame).position
    passed = point_velocity(other.start_velocity, point + (body.anchor.origin - other.anchor.origin))
    seen = point_velocity(body.start_velocity, point) - passed
    seen = body.start_velocity.angular - other.start_velocity.angular if _is(sensor, "frameangvel") else seen
    return inverse_rotate(anchored_pose(world, sensor.reference).rotation, seen)


@_reads("accelerometer", "framelinacc", "frameangacc")
def _acceleration(world: World, sensor: Sensor) -> Vec3:
    body, pose = sensor.frame.body, anchored_pose(world, sensor.frame)
    rate = acceleration_of(world, body)
    seen = rate.angular if _is(sensor, "frameangacc") else point_acceleration(body.velocity, rate, pose.position)
    return inverse_rotate(pose.rotation, seen) if _is(sensor, "accelerometer") else seen


@_reads("force", "torque")
def _wrench(world: World, sensor: Sensor) -> Vec3:
    pose = anchored_pose(world, sensor.frame)
    wrench = about(world.links[sensor.frame.link].wrench, pose.position) if sensor.frame.link >= 0 else STILL
    return inverse_rotate(pose.rotation, wrench.linear if _is(sensor, "force") else wrench.angular)


@_reads("subtreecom", "subtreelinvel", "subtreeangmom")
def _subtree(world: World, sensor: Sensor) -> Vec3:
    origin, total, moment, momentum = _pose(world, sensor.frame).position, 1e-300, ZERO, STILL
    for index in range(max(sensor.frame.link, 0), sensor.last_link + 1):
        body = world.links[index].body
        mass, offset = placed_mass(body.pose, world.links[index].mass), body.anchor.origin - origin
        total, moment = total + mass.mass, moment + (mass.center + offset) * mass.mass
        momentum += about(spatial_inertia(mass) @ body.start_velocity, -offset)
    if _is(sensor, "subtreeangmom"):
        return momentum.angular - cross(moment, momentum.linear) * (1.0 / total)
    return origin + moment * (1.0 / total) if _is(sensor, "subtreecom") else momentum.linear * (1.0 / total)


@_reads("e_kinetic", "e_potential")
def _energy(world: World, sensor: Sensor) -> Real:
    kinetic, potential = energies(world)
    return kinetic if _is(sensor, "e_kinetic") else potential


@_reads("jointpos", "jointvel")
def _joint_state(world: World, sensor: Sensor) -> Real:
    return world.q[sensor.q_index] if _is(sensor, "jointpos") else world.v[sensor.v_index]


@_reads("ballquat")
def _ball_orientation(world: World, sensor: Sensor) -> Quaternion:
    return quaternion_at(world.q, sensor.q_index)


@_reads("ballangvel")
def _ball_velocity(world: World, sensor: Sensor) -> Vec3:
    return Vec3(world.v[sensor.v_index], world.v[sensor.v_index + 1], world.v[sensor.v_index + 2])


@_reads("jointactuatorfrc")
def _joint_effort(world: World, sensor: Sensor) -> Real:
    return world.efforts[sensor.v_index] - world.tau[sensor.v_index]


@kernel
def _rate(world: World, coordinate: Coordinate) -> Real:
    rate = 0.0
    for term in coordinate.terms:
        rate += term.coefficient * world.v[term.dof.v_index]
    return rate


@_reads("tendonpos", "tendonvel")
def _tendon_state(world: World, sensor: Sensor) -> Real:
    return sensor.coordinate.value if _is(sensor, "tendonpos") else _rate(world, sensor.coordinate)


@_reads("actuatorpos", "actuatorvel")
def _actuator_state(world: World, sensor: Sensor) -> Real:
    actuator, coordinate = sensor.actuator, sensor.actuator.drive.constraint.coordinate
    if _is(sensor, "actuatorpos"):
        return actuator.length_gear * coordinate.value
    return actuator.gear * _rate(world, coordinate)


@_reads("actuatorfrc", "tendonactuatorfrc")
def _actuator_force(world: World, sensor: Sensor) -> Real:
    force = 0.0
    for actuator in sensor.mechanism.actuators:
        if actuator is sensor.actuator or actuator.drive.constraint.coordinate is sensor.coordinate:
            force += planned_force(world, actuator)
    return force


@_reads("jointlimitpos", "tendonlimitpos", "jointlimitvel", "tendonlimitvel")
def _limit_state(world: World, sensor: Sensor) -> Real:
    limit = sensor.limit
    above, below = limit.coordinate.value - limit.lower, limit.upper - limit.coordinate.value
    if _is(sensor, "jointlimitpos") or _is(sensor, "tendonlimitpos"):
        return minimum(minimum(above, below), 0.0)
    return select(minimum(above, below) <= 0.0, select(above < below, 1.0, -1.0) * _rate(world, limit.coordinate), 0.0)


@_reads("jointlimitfrc", "tendonlimitfrc")
def _limit_force(world: World, sensor: Sensor) -> Real:
    return abs(sensor.limit.impulse) / world.dt


@_reads("insidesite")
def _is_inside(world: World, sensor: Sensor) -> Real:
    zone, point = _pose(world, sensor.reference), _pose(world, sensor.frame).position
    return minimum(_meets(sensor, zone, point, zone.rotation.z), _meets(sensor, zone, point, -zone.rotation.z))


@_reads("touch")
def _touch(world: World, sensor: Sensor) -> Real:
    """A contact counts if it lies in the site, or if the site lies outside it along the normal."""
    zone, link, total = _pose(world, sensor.frame), sensor.frame.link, 0.0
    for contact in part(world.scene.contacts, 0, world.scene.contact_count):
        force = maximum(dot(contact.impulse + contact.earlier_impulse, contact.normal), 0.0) / world.dt
        if link in (contact.first.link, contact.second.link) and any_lane(force > 0.0):
            outward = -contact.normal if contact.second.link == link else contact.normal
            total += force * _meets(sensor, zone, contact.position, outward)
    return total


@stage
def _meets(sensor: Sensor, zone: Pose, origin: Vec3, direction: Vec3) -> Real:
    start = inverse_rotate(zone.rotation, origin - zone.position)
    heading, found = unit(inverse_rotate(zone.rotation, direction)), 0.0
    for lane in range(lane_count(sensor)):
        near, far = through_solid(sensor.zone, pick(start, lane), pick(heading, lane))
        found = select(only(sensor, lane) & (max(near, 0.0) <= far), 1.0, found)
    return found
