"""Sensors of the contacts of the planned step, and of the zones that sites mark."""

from typing import Any

from robosim.description.sensing import REDUCTIONS
from robosim.kernels.collision.narrow.shape_rays import through_solid
from robosim.kernels.contact.active_set import is_within_gap, mocap_velocity_at
from robosim.kernels.language import (
    Mask,
    Real,
    any_lane,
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
from robosim.kernels.math.algebra import TINY, ZERO, Mat3, Pose, Vec3, X, Y, dot, inverse_rotate, norm, unit
from robosim.kernels.math.spatial import STILL, Spatial, about, point_velocity
from robosim.kernels.readings.readers import has_sensor, reads, sensed_pose, write_slot
from robosim.kernels.records.mechanism import Body, Frame
from robosim.kernels.records.scene import Contact, Geom
from robosim.kernels.records.sensors import ContactSide, Sensor
from robosim.kernels.records.world import World
from robosim.kernels.soft.contacts import contact_axes
from robosim.tables.kinds import GeomKind
from robosim.tables.pools import Tables

_NEAREST, _STRONGEST, _NET = map(REDUCTIONS.index, ("mindist", "maxforce", "netforce"))
_ONLY_FOUND = 1
_FAR = 1e30
_NO_CONTACT = 0.0, ZERO, ZERO, 0.0, ZERO, ZERO, ZERO, ZERO, ZERO


@stage
def _meets(sensor: Sensor, zone: Pose, origin: Vec3, direction: Vec3) -> Real:
    start = inverse_rotate(zone.rotation, origin - zone.position)
    heading, found = unit(inverse_rotate(zone.rotation, direction)), 0.0
    for lane in range(lane_count(sensor)):
        near, far = through_solid(sensor.zone, pick(start, lane), pick(heading, lane))
        found = select(only(sensor, lane) & (max(near, 0.0) <= far), 1.0, found)
    return found


@optional_stage(has(Sensor, "has_zone"))
def _holds(world: World, sensor: Sensor, site: Frame, point: Vec3) -> Real:
    zone = sensed_pose(world, site)
    return minimum(_meets(sensor, zone, point, zone.rotation.z), _meets(sensor, zone, point, -zone.rotation.z))


@reads("insidesite")
def _is_inside(world: World, sensor: Sensor) -> Real:
    return _holds(world, sensor, sensor.reference, sensed_pose(world, sensor.frame).position)


@reads("touch")
def _touch(world: World, sensor: Sensor) -> Real:
    """A contact counts if it lies in the site, or if the site lies outside it along the normal."""
    zone, link, total = sensed_pose(world, sensor.frame), sensor.frame.link, 0.0
    for contact in part(world.scene.contacts, 0, world.scene.contact_count):
        force = maximum(dot(contact.impulse + contact.earlier_impulse, contact.normal), 0.0) / world.dt
        if link in (contact.first.link, contact.second.link) and any_lane(force > 0.0):
            outward = -contact.normal if contact.second.link == link else contact.normal
            total += force * _meets(sensor, zone, contact.position, outward)
    return total


@kernel
def _accepts(side: ContactSide, geom: Geom) -> bool:
    return side.first_geom <= geom.index <= side.last_geom and side.first_link <= geom.link <= side.last_link


@stage
def _match(world: World, sensor: Sensor, contact: Contact) -> tuple[Mask, float]:
    """Return where a contact counts, and −1 if the sensor sees it from its second geom."""
    first, second = contact.first, contact.second
    is_forward = _accepts(sensor.first_side, first) and _accepts(sensor.second_side, second)
    is_backward = _accepts(sensor.first_side, second) and _accepts(sensor.second_side, first)
    if not (is_forward or is_backward):
        return False, 1.0
    is_found = is_within_gap(world, contact) | (dot(contact.impulse + contact.earlier_impulse, contact.normal) > 0.0)
    if sensor.has_zone:
        is_found &= _holds(world, sensor, sensor.frame, contact.position) > 0.0
    if is_forward and is_backward:  # MuJoCo has these three kinds in the opposite order.
        is_forward = not GeomKind.BOX <= first.solid.kind < second.solid.kind <= GeomKind.ELLIPSOID
    return is_found, 1.0 if is_forward else -1.0


@reads("contact")
def _contacts(world: World, sensor: Sensor) -> None:
    count = 0.0
    for contact in part(world.scene.contacts, 0, world.scene.contact_count):
        count += select(_match(world, sensor, contact)[0], 1.0, 0.0)
    if sensor.data == _ONLY_FOUND:
        for slot in range(1 if sensor.reduction == _NET else sensor.slots):
            sensor.output[slot] = select(count > slot, count, 0.0)
    elif sensor.reduction == _NET:
        _write_net_force(world, sensor, count)
    else:
        _write_contacts(world, sensor, count)


def _has_details(tables: Tables) -> bool:
    return has_sensor("contact")(tables) and bool((tables.values("Sensor", "data") > _ONLY_FOUND).any())


@kernel
def _wrench_of(world: World, contact: Contact) -> Spatial:
    return Spatial(contact.twist, contact.impulse + contact.earlier_impulse) * (1.0 / world.dt)


@optional_stage(_has_details)
def _write_net_force(world: World, sensor: Sensor, count: Real) -> None:
    """The sum acts at the mean of the points, weighted by their forces."""
    origin, total, moment, weight = sensed_pose(world, sensor.frame).position, STILL, ZERO, 0.0
    for contact in part(world.scene.contacts, 0, world.scene.contact_count):
        is_found, sign = _match(world, sensor, contact)
        if any_lane(is_found):
            wrench = select(is_found, _wrench_of(world, contact) * sign, STILL)
            total += about(wrench, origin - contact.position)
            moment, weight = moment + contact.position * norm(wrench.linear), weight + norm(wrench.linear)
    center = moment * (1.0 / maximum(weight, TINY))
    data = count, total.linear, about(total, center - origin).angular, 0.0, center, X, Y, ZERO, ZERO
    write_slot(sensor, 0, select(count > 0.0, data, _NO_CONTACT))


@optional_stage(_has_details)
def _write_contacts(world: World, sensor: Sensor, count: Real) -> None:
    """Each slot takes the contact that comes next by the reduction's key, and then by its index."""
    contacts, last_key, last = part(world.scene.contacts, 0, world.scene.contact_count), -_FAR, -1.0
    for slot in range(sensor.slots):
        best_key, best, data = _FAR, -1.0, _NO_CONTACT
        for index in range(len(contacts) if any_lane(count > slot) else 0):
            is_found, sign = _match(world, sensor, contacts[index])
            if any_lane(is_found):
                own = _details(world, contacts[index], sign, count)
                key = (
                    own[3] if sensor.reduction == _NEAREST else -norm(own[1]) if sensor.reduction == _STRONGEST else 0.0
                )
                is_best = is_found & (key < best_key) & ((key > last_key) | ((key == last_key) & (index > last)))
                best_key, best, data = select(is_best, (key, float(index), own), (best_key, best, data))
        last_key, last = best_key, best
        write_slot(sensor, slot, data)


@kernel
def _velocity_at(body: Body, point: Vec3) -> Spatial:
    return Spatial(body.start_velocity.angular, point_velocity(body.start_velocity, point - body.anchor.origin))


@kernel
def _details(world: World, contact: Contact, sign: float, count: Real) -> tuple[Any, ...]:
    normal, tangent, other = contact_axes(contact)
    axes, wrench = Mat3(normal, tangent, other * sign), _wrench_of(world, contact)
    motion = _velocity_at(contact.second.body, contact.position) - _velocity_at(contact.first.body, contact.position)
    if contact.has_mocap:
        motion += mocap_velocity_at(contact)
    force, torque = inverse_rotate(axes, wrench.linear), inverse_rotate(axes, wrench.angular)
    linear, angular = inverse_rotate(axes, motion.linear), inverse_rotate(axes, motion.angular)
    return count, force, torque, contact.gap, contact.position, normal * sign, tangent * sign, linear, angular
