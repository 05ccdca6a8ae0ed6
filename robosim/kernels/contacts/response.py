"""Contacts as rows: one along the normal, and up to five of friction."""

from math import inf

from robosim.kernels.aba import whiten_three
from robosim.kernels.algebra import ZERO, Mat3, cross, dot, perpendicular, unrotate
from robosim.kernels.contacts.engagement import spread_speeds
from robosim.kernels.contacts.factors import scale_changes, scale_wrench
from robosim.kernels.contacts.friction import ROLLING, TORSION
from robosim.kernels.contacts.records import Contact
from robosim.kernels.language import Table, kernel, optional_stage, part, stage
from robosim.kernels.records import Body, Row
from robosim.kernels.rows import coupling, finish_row, has_room, new_entries
from robosim.kernels.spatial import Spatial, point_acceleration, power, pushing_at
from robosim.kernels.world import World

_ROLLING = 1e-4  # Radians a step.


@optional_stage
def add_contact_rows(world: World, island: Table[int]) -> None:
    """Add the normal rows to the plain ones, and the friction rows after them."""
    scene, normal_row = world.scene, world.row_count
    for index in island:
        spread_speeds(world.mechanisms[index], True)
    for index in scene.island_contacts:
        world.row_count += scene.contacts[index].is_engaged
    world.plain_row_count = world.row_count
    for index in scene.island_contacts:
        contact = scene.contacts[index]
        contact.friction_rows = part(world.rows, world.row_count, 0)
        width = len(contact.first.body.mechanism.dofs) + len(contact.second.body.mechanism.dofs)
        if contact.is_engaged and has_room(world, 6, width):
            contact.row, normal_row = world.rows[normal_row], normal_row + 1
            _add_rows(world, contact)


@kernel
def _add_rows(world: World, contact: Contact) -> None:
    """Rows are built in threes. Those that the contact has no use for lie past the count, and are written over."""
    count = 5 if contact.rolling > 0.0 else 3 if contact.torsional > 0.0 else 2 if contact.sliding > 0.0 else 0
    rows = contact.friction_rows = part(world.rows, world.row_count, count)
    world.row_count += count
    _build_three(world, contact, contact.row, rows[0], rows[1], False)
    contact.row.bias -= contact.slowest
    _follow_curves(world, contact, rows[0], rows[1])
    contact.sliding_coupling = coupling(rows[0], rows[1])
    if count > TORSION:
        _build_three(world, contact, rows[2], rows[3], rows[4], True)
        contact.rolling_coupling = coupling(rows[3], rows[4])


@kernel
def _follow_curves(world: World, contact: Contact, along: Row, across: Row) -> None:
    """Aim along the chord, as a cycle does, so that what is gripped or carried does not creep outwards on a bend.

    That holds for the points of the bodies that touch now, and so only while they do not roll on each other.
    """
    first, second = contact.first.body, contact.second.body
    turn = (second.velocity.angular - first.velocity.angular) * world.dt
    if dot(turn, turn) < _ROLLING**2:
        bend = point_acceleration(second.velocity, second.acceleration, contact.position - second.anchor.origin)
        bend -= point_acceleration(first.velocity, first.acceleration, contact.position - first.anchor.origin)
        bias = unrotate(_axes(contact), bend * (0.5 * world.dt))
        contact.row.bias, along.bias, across.bias = contact.row.bias + bias.x, along.bias + bias.y, across.bias + bias.z


@kernel
def _axes(contact: Contact) -> Mat3:
    along = perpendicular(contact.normal)
    return Mat3(contact.normal, along, cross(contact.normal, along))


@stage
def _build_three(world: World, contact: Contact, a: Row, b: Row, c: Row, are_torques: bool) -> None:
    """Build the rows of unit forces or torques on the second body along the contact's axes, and their opposites."""
    first, second, axes = contact.first.body, contact.second.body, _axes(contact)
    warm = contact.twist if are_torques else contact.impulse
    a.impulse, b.impulse, c.impulse = dot(warm, axes.x), dot(warm, axes.y), dot(warm, axes.z)
    if second.last_dof.place < 0:
        first, second, axes = second, first, -axes
    shares_entries = first.mechanism is second.mechanism
    last_place = max(second.last_dof.place, first.last_dof.place if shares_entries else -1)
    for row in (a, b, c):
        row.bias, row.softness, row.least, row.most = 0.0, 0.0, 0.0 if row is contact.row else -inf, inf
        row.mechanism, row.other = second.mechanism, world.ground.mechanism if shares_entries else first.mechanism
        row.entries = new_entries(world, row.mechanism, last_place)
        row.other_entries = new_entries(world, row.other, -1 if shares_entries else first.last_dof.place)
    _add_side(contact, second, axes, a, b, c, are_torques)
    if first.last_dof.place >= 0:
        _add_side(contact, first, -axes, a, b, c, are_torques)
    for row in (a, b, c):
        finish_row(row)


@stage
def _add_side(contact: Contact, body: Body, axes: Mat3, a: Row, b: Row, c: Row, are_torques: bool) -> None:
    point, velocity = contact.position - body.anchor.origin, body.last_dof.response
    x, y, z = pushing_at(axes.x, point), pushing_at(axes.y, point), pushing_at(axes.z, point)
    if are_torques:
        x, y, z = Spatial(axes.x, ZERO), Spatial(axes.y, ZERO), Spatial(axes.z, ZERO)
    a.bias, b.bias, c.bias = a.bias + power(velocity, x), b.bias + power(velocity, y), c.bias + power(velocity, z)
    if body.mechanism.has_factors:
        x, y, z = scale_wrench(body, x), scale_wrench(body, y), scale_wrench(body, z)
    is_own = body.mechanism is a.mechanism
    entries = (a.entries, b.entries, c.entries) if is_own else (a.other_entries, b.other_entries, c.other_entries)
    whiten_three(entries, body.last_dof, x, y, z)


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
            rows, axes = contact.friction_rows, _axes(contact)
            contact.impulse, contact.twist = contact.normal * contact.row.impulse, ZERO
            if len(rows):
                contact.impulse += axes.y * rows[0].impulse + axes.z * rows[1].impulse
            if len(rows) > TORSION:
                contact.twist = contact.normal * rows[TORSION].impulse
            if len(rows) > ROLLING:
                contact.twist += axes.y * rows[3].impulse + axes.z * rows[4].impulse
