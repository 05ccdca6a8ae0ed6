"""Sensors, read once a step is planned: positions and speeds are those at its start, and forces those within it."""

from robosim.kernels.constraints.coordinates import stretch_of
from robosim.kernels.language import (
    Real,
    any_lane,
    kernel,
    lane_count,
    maximum,
    minimum,
    on_demand,
    only,
    optional_stage,
    part,
    pick,
    select,
    stage,
)
from robosim.kernels.math.algebra import ZERO, Pose, Vec3, cross, dot, place, quaternion_of, relative, unit, unrotate
from robosim.kernels.math.spatial import (
    STILL,
    BodyMass,
    Spatial,
    about,
    needed_wrench,
    placed_mass,
    point_acceleration,
    point_velocity,
    power,
    pushing_at,
    spatial_inertia,
)
from robosim.kernels.motion.actuators import planned_force
from robosim.kernels.queries.rays import through_solid
from robosim.kernels.records.mechanism import Body, Coordinate, Mechanism
from robosim.kernels.records.senses import Sensor, Share
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import pose_of
from robosim.tables.kinds import CoordinateKind, LawKind, SensorKind


@optional_stage(on_demand)
def read_sensors(world: World) -> None:
    """Fill `sensordata`. The forces must have been reported."""
    data, world.ground.acceleration = world.sensordata, Spatial(ZERO, -world.gravity)
    for sensor in world.sensors:
        kind, at = sensor.kind, sensor.start
        if kind == SensorKind.Q or kind == SensorKind.V:
            for index in range(sensor.size):
                data[at + index] = (world.q if kind == SensorKind.Q else world.v)[sensor.index + index]
        elif kind == SensorKind.ORIENTATION:
            turn = quaternion_of(relative(pose_of(sensor.reference), pose_of(sensor.frame)).rotation)
            data[at], data[at + 1], data[at + 2], data[at + 3] = turn.w, turn.vector.x, turn.vector.y, turn.vector.z
        elif kind == SensorKind.TOUCH or kind == SensorKind.INSIDE:
            data[at] = read_zone(world, sensor)
        elif kind > SensorKind.V:
            data[at] = _of_transmission(world, sensor)
        else:
            vector = _of_frame(world, sensor) if kind <= SensorKind.TORQUE else _of_subtree(world, sensor)
            data[at] = vector.x
            if sensor.size == 3:
                data[at + 1], data[at + 2] = vector.y, vector.z


@stage
def _motion(world: World, body: Body) -> tuple[Spatial, Spatial]:
    """Return a body's velocity and its acceleration, in which gravity counts, about its anchor."""
    velocity, acceleration, dof = STILL, body.acceleration, body.last_dof
    while dof.place >= 0:
        velocity += dof.axis * world.v[dof.v_index]
        acceleration += dof.axis * world.accelerations[dof.v_index]
        dof = dof.parent
    return velocity, acceleration


@stage
def _of_frame(world: World, sensor: Sensor) -> Vec3:
    kind, body, other = sensor.kind, sensor.frame.body, sensor.reference.body
    pose, reference, vector = pose_of(sensor.frame), pose_of(sensor.reference), ZERO + sensor.field
    point = place(body.pose, sensor.frame.pose.position)
    if kind == SensorKind.POSITION:
        vector = pose.position - reference.position
    elif kind == SensorKind.AXIS:
        vector = pose.rotation @ sensor.field
    elif kind == SensorKind.VELOCITY or kind == SensorKind.SPIN:
        own, carrier = _motion(world, body)[0], _motion(world, other)[0]
        passing = point_velocity(own, point) - point_velocity(carrier, pose.position - other.anchor.origin)
        vector = passing if kind == SensorKind.VELOCITY else own.angular - carrier.angular
    elif kind == SensorKind.ACCELERATION or kind == SensorKind.SPIN_RATE:
        rate = _motion(world, body)[1]
        vector = rate.angular if kind == SensorKind.SPIN_RATE else point_acceleration(body.velocity, rate, point)
    elif kind != SensorKind.FIELD:
        wrench = _wrench_from_parent(world, sensor, pose.position)
        vector = wrench.linear if kind == SensorKind.FORCE else wrench.angular
    return unrotate(pose.rotation if sensor.in_own_axes else reference.rotation, vector)


@kernel
def _mass(share: Share) -> BodyMass:
    return placed_mass(share.body.pose, share.body.mass) if share.is_whole else placed_mass(share.body.pose, share.mass)


@kernel
def _has(sensor: Sensor, link: int) -> bool:
    return sensor.first_link <= link <= sensor.last_link


@stage
def _wrench_from_parent(world: World, sensor: Sensor, point: Vec3) -> Spatial:
    """Return what a subtree's motion needs beyond gravity, contact, cables and the user's forces, about a point."""
    total = STILL
    for share in sensor.shares:
        body, load = share.body, share.load
        wrench = needed_wrench(_mass(share), body.velocity, _motion(world, body)[1])
        wrench -= pushing_at(load.force, place(body.pose, load.point)) + Spatial(load.torque, ZERO)
        total += about(wrench, point - body.anchor.origin)
    for contact in part(world.scene.contacts, 0, world.scene.contact_count):
        sign = int(_has(sensor, contact.first.link)) - int(_has(sensor, contact.second.link))
        if sign:
            impulse = pushing_at(contact.impulse + contact.spent, contact.position - point) + Spatial(
                contact.twist, ZERO
            )
            total += impulse * (sign / world.dt)
    for coordinate in sensor.mechanism.coordinates:
        if coordinate.kind == CoordinateKind.CABLE:
            total += _cable_wrench(sensor, coordinate, point) * _tension(world, sensor.mechanism, coordinate)
    return total


@kernel
def _cable_wrench(sensor: Sensor, coordinate: Coordinate, point: Vec3) -> Spatial:
    """Return what it takes to hold the subtree against a unit of tension."""
    total = STILL
    for stretch in coordinate.stretches:
        landing, leaving = (
            pushing_at(stretch.outward, stretch.landing - point),
            pushing_at(stretch.inward, stretch.leaving - point),
        )
        if _has(sensor, stretch.start.link):
            total -= landing
        if _has(sensor, stretch.end.link):
            total += leaving
        if stretch.radius > 0.0 and _has(sensor, stretch.drum.link):
            total += landing - leaving
    return total


@kernel
def _tension(world: World, mechanism: Mechanism, coordinate: Coordinate) -> Real:
    tension = coordinate.stiffness * stretch_of(coordinate)
    for law in mechanism.laws:
        if law.coordinate is coordinate and law.kind != LawKind.DRIVE:
            tension -= law.impulse / world.dt
    for drive in mechanism.drives:
        if drive.law.coordinate is coordinate:
            tension -= select(drive.law.side == 0.0, drive.force, drive.law.impulse / world.dt)
    return tension


@stage
def _of_subtree(world: World, sensor: Sensor) -> Vec3:
    """An energy is the x of the result."""
    origin, total, moment, momentum, energy = pose_of(sensor.frame).position, 1e-300, ZERO, STILL, 0.0
    for share in sensor.shares:
        mass, velocity, offset = _mass(share), _motion(world, share.body)[0], share.body.anchor.origin - origin
        own = spatial_inertia(mass) @ velocity
        total, moment = total + mass.mass, moment + (mass.center + offset) * mass.mass
        momentum, energy = momentum + about(own, -offset), energy + 0.5 * power(velocity, own)
    if sensor.kind == SensorKind.CENTER:
        return origin + moment * (1.0 / total)
    if sensor.kind == SensorKind.CENTER_VELOCITY:
        return momentum.linear * (1.0 / total)
    if sensor.kind == SensorKind.MOMENTUM:
        return momentum.angular - cross(moment, momentum.linear) * (1.0 / total)
    stored = -dot(world.gravity, moment + origin * total)
    for mechanism in world.mechanisms:
        for dof in mechanism.dofs:
            energy += 0.5 * dof.armature * world.v[dof.v_index] * world.v[dof.v_index]
        for coordinate in mechanism.coordinates:
            stretch = stretch_of(coordinate)
            stored += 0.5 * coordinate.stiffness * stretch * stretch
    return Vec3(energy if sensor.kind == SensorKind.KINETIC_ENERGY else stored, stored, stored)


@kernel
def _rate(world: World, coordinate: Coordinate) -> Real:
    rate = 0.0
    for term in coordinate.terms:
        rate += term.coefficient * world.v[term.dof.v_index]
    return rate


@stage
def _of_transmission(world: World, sensor: Sensor) -> Real:
    kind, coordinate, limit = sensor.kind, sensor.coordinate, sensor.limit
    if kind == SensorKind.EFFORT:
        return world.efforts[sensor.index] - world.tau[sensor.index]
    if kind == SensorKind.LENGTH or kind == SensorKind.RATE:
        return coordinate.value if kind == SensorKind.LENGTH else _rate(world, coordinate)
    if kind == SensorKind.PULL or kind == SensorKind.ACTUATOR_FORCE:
        force = 0.0
        for actuator in sensor.mechanism.actuators:
            if actuator.drive.law.coordinate is coordinate if kind == SensorKind.PULL else actuator is sensor.actuator:
                force += planned_force(world, actuator)
        return force
    if kind >= SensorKind.ACTUATOR_LENGTH:
        actuator, coordinate = sensor.actuator, sensor.actuator.drive.law.coordinate
        if kind == SensorKind.ACTUATOR_LENGTH:
            return actuator.length_gear * coordinate.value
        return actuator.gear * _rate(world, coordinate)
    if kind == SensorKind.LIMIT_FORCE:
        return abs(limit.impulse) / world.dt
    above, below = limit.coordinate.value - limit.lower, limit.upper - limit.coordinate.value
    if kind == SensorKind.LIMIT_DEPTH:
        return minimum(minimum(above, below), 0.0)
    return select(minimum(above, below) <= 0.0, select(above < below, 1.0, -1.0) * _rate(world, limit.coordinate), 0.0)


@optional_stage(on_demand)
def read_zone(world: World, sensor: Sensor) -> Real:
    """A contact counts as a touch if it lies in the site, or if the site lies outside it along the normal."""
    if sensor.kind == SensorKind.INSIDE:
        zone, point = pose_of(sensor.reference), pose_of(sensor.frame).position
        return minimum(_meets(sensor, zone, point, zone.rotation.z), _meets(sensor, zone, point, -zone.rotation.z))
    zone, total = pose_of(sensor.frame), 0.0
    for contact in part(world.scene.contacts, 0, world.scene.contact_count):
        force = maximum(dot(contact.impulse + contact.spent, contact.normal), 0.0) / world.dt
        if (_has(sensor, contact.first.link) or _has(sensor, contact.second.link)) and any_lane(force > 0.0):
            outward = -contact.normal if _has(sensor, contact.second.link) else contact.normal
            total += force * _meets(sensor, zone, contact.position, outward)
    return total


@kernel
def _meets(sensor: Sensor, zone: Pose, origin: Vec3, direction: Vec3) -> Real:
    start, heading = unrotate(zone.rotation, origin - zone.position), unit(unrotate(zone.rotation, direction))
    found = 0.0
    for lane in range(lane_count(sensor)):
        near, far = through_solid(sensor.zone, pick(start, lane), pick(heading, lane))
        if max(near, 0.0) <= far:
            found = select(only(sensor, lane), 1.0, found)
    return found
