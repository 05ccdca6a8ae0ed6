"""Contacts as rows.

A contact that is still open may close at gap / h and no faster, so nothing sinks in or tunnels. Like a limit,
it becomes a row only if it pushed in the last step or once a solution is found to break it.
"""

from math import inf

from robosim.kernels.aba import whiten_wrench
from robosim.kernels.algebra import ZERO, Vec3, cross, dot, norm, perpendicular
from robosim.kernels.contacts.factors import scale_changes, scale_wrench
from robosim.kernels.contacts.friction import ROLLING, TORSION
from robosim.kernels.contacts.records import Contact
from robosim.kernels.language import Mask, Real, Table, kernel, optional_stage, part, stage
from robosim.kernels.records import Body, Mechanism, Row
from robosim.kernels.rows import coupling, finish_row, has_room, new_entries, new_row
from robosim.kernels.spatial import Spatial, point_velocity, power, pushing_at
from robosim.kernels.world import World

_SLOWEST_BOUNCE = 0.02  # m/s; below it, and below a few steps of free fall, a body comes to rest.


@stage
def spread_speeds(mechanism: Mechanism, is_free: bool) -> None:
    """Leave each body's velocity at `free_speed` or `next_speed` in its last dof's `response`."""
    for dof in mechanism.dofs:
        dof.response = dof.parent.response + dof.axis * (dof.free_speed if is_free else dof.next_speed)


@kernel
def _speed_along(body: Body, contact: Contact) -> float:
    return dot(contact.normal, point_velocity(body.last_dof.response, contact.position - body.anchor.origin))


@kernel
def _speed_before(body: Body, contact: Contact) -> float:
    wrench, dof, speed = pushing_at(contact.normal, contact.position - body.anchor.origin), body.last_dof, 0.0
    while dof.place >= 0:
        speed += power(dof.axis, wrench) * dof.speed
        dof = dof.parent
    return speed


@optional_stage
def engage_contacts(world: World, island: Table[int]) -> Mask:
    """Engage each contact that `next_speed` would close. Return whether there was one."""
    for index in island:
        spread_speeds(world.mechanisms[index], False)
    found = False
    for index in world.scene.island_contacts:
        contact = world.scene.contacts[index]
        if not contact.is_engaged:
            parting = _speed_along(contact.second.body, contact) - _speed_along(contact.first.body, contact)
            closes = contact.gap + world.dt * min(parting, 0.0) < 0.1 * contact.slop
            if closes or dot(contact.impulse, contact.normal) > 0.0:
                contact.is_engaged = found = True
                contact.slowest = _slowest_parting(world, contact)
    return found


@kernel
def _slowest_parting(world: World, contact: Contact) -> float:
    if contact.restitution > 0.0:
        approach = _speed_before(contact.first.body, contact) - _speed_before(contact.second.body, contact)
        if approach > max(_SLOWEST_BOUNCE, 4.0 * world.dt * norm(world.gravity)):
            return contact.restitution * approach
    return -max(contact.gap, 0.0) / world.dt


@optional_stage
def add_contact_rows(world: World, island: Table[int]) -> None:
    """Add the normal rows to the plain ones, and the friction rows after them."""
    scene = world.scene
    for index in island:
        spread_speeds(world.mechanisms[index], True)
    for index in scene.island_contacts:
        contact = scene.contacts[index]
        if contact.is_engaged and _has_room(world, contact, 1):
            contact.row = _add_row(world, contact, contact.normal, ZERO, 0.0)
            contact.row.bias -= contact.slowest
    world.plain_row_count = world.row_count
    for index in scene.island_contacts:
        contact = scene.contacts[index]
        count = 5 if contact.rolling > 0.0 else 3 if contact.torsional > 0.0 else 2 if contact.sliding > 0.0 else 0
        count = count if contact.is_engaged and _has_room(world, contact, count) else 0
        contact.friction_rows = part(world.rows, world.row_count, count)
        if count:
            _add_friction_rows(world, contact)


@kernel
def _has_room(world: World, contact: Contact, rows: int) -> bool:
    return has_room(world, rows, len(contact.first.body.mechanism.dofs) + len(contact.second.body.mechanism.dofs))


@kernel
def _tangents(contact: Contact) -> tuple[Vec3, Vec3]:
    along = perpendicular(contact.normal)
    return along, cross(contact.normal, along)


@kernel
def _add_friction_rows(world: World, contact: Contact) -> None:
    (along, across), count = _tangents(contact), len(contact.friction_rows)
    first = _add_row(world, contact, along, ZERO, -inf)
    contact.sliding_coupling = coupling(first, _add_row(world, contact, across, ZERO, -inf))
    if count > TORSION:
        _add_row(world, contact, ZERO, contact.normal, -inf)
    if count > ROLLING:
        first = _add_row(world, contact, ZERO, along, -inf)
        contact.rolling_coupling = coupling(first, _add_row(world, contact, ZERO, across, -inf))


@stage
def _add_row(world: World, contact: Contact, force: Vec3, torque: Vec3, least: float) -> Row:
    """Add the row of a unit force or torque on the second body, and the opposite on the first."""
    row, first, second = new_row(world), contact.first.body, contact.second.body
    row.bias, row.softness, row.least, row.most = 0.0, 0.0, least, inf
    row.impulse = dot(contact.impulse, force) + dot(contact.twist, torque)
    if second.last_dof.place < 0:
        first, second, force, torque = second, first, -force, -torque
    shares_entries = first.mechanism is second.mechanism
    row.mechanism, row.other = second.mechanism, world.ground.mechanism if shares_entries else first.mechanism
    last_place = max(second.last_dof.place, first.last_dof.place if shares_entries else -1)
    row.entries = new_entries(world, row.mechanism, last_place)
    row.other_entries = new_entries(world, row.other, -1 if shares_entries else first.last_dof.place)
    _add_side(row, row.entries, second, contact.position, force, torque)
    if first.last_dof.place >= 0:
        _add_side(row, row.entries if shares_entries else row.other_entries, first, contact.position, -force, -torque)
    finish_row(row)
    return row


@kernel
def _add_side(row: Row, entries: Table[Real], body: Body, position: Vec3, force: Vec3, torque: Vec3) -> None:
    wrench = pushing_at(force, position - body.anchor.origin) + Spatial(torque, ZERO)
    row.bias += power(body.last_dof.response, wrench)
    whiten_wrench(entries, body.last_dof, scale_wrench(body, wrench) if body.mechanism.has_factors else wrench)


@optional_stage
def keep_contact_impulses(world: World, island: Table[int]) -> None:
    for index in island:
        mechanism = world.mechanisms[index]
        if mechanism.has_factors:
            scale_changes(mechanism, mechanism.linear_factor, mechanism.angular_factor)
            for dof in mechanism.dofs:
                dof.next_speed = dof.free_speed + dof.change
    for index in world.scene.island_contacts:
        contact = world.scene.contacts[index]
        if contact.is_engaged:
            rows, (along, across) = contact.friction_rows, _tangents(contact)
            contact.impulse, contact.twist = contact.normal * contact.row.impulse, ZERO
            if len(rows):
                contact.impulse += along * rows[0].impulse + across * rows[1].impulse
            if len(rows) > TORSION:
                contact.twist = contact.normal * rows[TORSION].impulse
            if len(rows) > ROLLING:
                contact.twist += along * rows[3].impulse + across * rows[4].impulse
