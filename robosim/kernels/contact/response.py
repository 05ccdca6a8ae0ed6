"""Contacts as rows, and the velocities that they lead to."""

from math import inf

from robosim.kernels.constraints.rows import finish_row, has_room, new_entries
from robosim.kernels.contact.cones import NORMAL, SLIDING, TORSION
from robosim.kernels.contact.curves import bend_of, can_foresee, charge_for_sinking
from robosim.kernels.contact.factors import scale_changes, scale_wrench
from robosim.kernels.contact.newton import apply_impulses, blame_worst_contact, solve_contacts
from robosim.kernels.contact.sharing import FRICTION_SOFTNESS, share_loads, soften, soften_friction
from robosim.kernels.language import Table, kernel, part, stage
from robosim.kernels.math.algebra import ZERO, Mat3, Vec3, cross, dot, perpendicular, unrotate
from robosim.kernels.math.spatial import Spatial, power, pushing_at
from robosim.kernels.motion.islands import add_island_laws, take_solution
from robosim.kernels.records.mechanism import Body, Row
from robosim.kernels.records.scene import Contact
from robosim.kernels.records.world import World
from robosim.kernels.tree.aba import whiten_three
from robosim.kernels.tree.kinematics import spread_speeds

_RIGID = 1e3  # A stated spring for which (ω h)² is larger cannot be told from none.


@stage
def solve_with_contacts(world: World, island: Table[int]) -> None:
    """Set `next_speed` to `free_speed` plus what the engaged laws and contacts add."""
    scene, mass = world.scene, 1e-30
    add_island_laws(world, island)
    for index in island:
        spread_speeds(world.mechanisms[index], True)
        for body in world.mechanisms[index].bodies:
            mass += body.mass.mass
    for index in scene.engaged:
        contact = scene.contacts[index]
        width = len(contact.first.body.mechanism.dofs) + len(contact.second.body.mechanism.dofs)
        if has_room(world, 6, width):
            _add_rows(world, contact, FRICTION_SOFTNESS / mass)
    if world.is_full:
        return
    apply_impulses(world, island)
    share_loads(world, mass)
    if not solve_contacts(world, island, True):
        blame_worst_contact(world)
    take_solution(world, island, True)
    _keep_impulses(world, island)


@kernel
def _add_rows(world: World, contact: Contact, softness: float) -> None:
    is_foreseen = can_foresee(contact, world.dt)
    if not is_foreseen:
        charge_for_sinking(contact, world.dt)
    count = 6 if contact.torsional + contact.rolling > 0.0 else 3
    rows = contact.rows = part(world.rows, world.row_count, count)
    world.row_count += count
    _build_three(world, contact, rows[0], rows[1], rows[2], False)
    if is_foreseen:
        bias = unrotate(_axes(contact), bend_of(contact) * (0.5 * world.dt))
        rows[0].bias, rows[1].bias, rows[2].bias = rows[0].bias + bias.x, rows[1].bias + bias.y, rows[2].bias + bias.z
    normal = rows[NORMAL]
    normal.most = 0.0 if contact.is_idle else normal.most
    if contact.compliance * _RIGID > world.dt * world.dt * normal.diagonal:
        _make_spring(contact, normal, world.dt)
    else:
        normal.bias, contact.compliance = normal.bias - contact.slowest, 0.0
    soften_friction(rows[SLIDING], rows[SLIDING + 1], softness)
    if count > TORSION:
        _build_three(world, contact, rows[3], rows[4], rows[5], True)
        softness /= min(contact.first.radius, contact.second.radius) ** 2
        soften_friction(rows[TORSION], rows[TORSION], softness)
        soften_friction(rows[4], rows[5], softness)


@kernel
def _make_spring(contact: Contact, row: Row, dt: float) -> None:
    """Make the force k (depth − τ · speed). A spring that the step resolves is explicit, which keeps its energy."""
    implicit = min(4.0 * dt * dt * row.diagonal / contact.compliance, 1.0)
    lag = implicit * dt + (contact.relaxation if contact.room == 0.0 else 0.0) + 1e-9 * dt
    row.bias += contact.gap / lag
    soften(row, contact.compliance / (dt * lag), 0.0, row.diagonal)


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
        row.bias, row.softness, row.least, row.most = 0.0, 0.0, 0.0 if row is contact.rows[NORMAL] else -inf, inf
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


@kernel
def _keep_impulses(world: World, island: Table[int]) -> None:
    for index in island:
        mechanism = world.mechanisms[index]
        if mechanism.has_factors:
            scale_changes(mechanism, mechanism.linear_factor, mechanism.angular_factor)
            for dof in mechanism.dofs:
                dof.next_speed = dof.free_speed + dof.change
    for index in world.scene.engaged:
        contact = world.scene.contacts[index]
        rows, axes = contact.rows, _axes(contact)
        contact.impulse = contact.twist = ZERO
        if rows[NORMAL].impulse > 0.0 and rows[NORMAL].trial > 0.0:
            contact.impulse = axes @ Vec3(rows[0].impulse, rows[1].impulse, rows[2].impulse)
            if len(rows) > TORSION:
                contact.twist = axes @ Vec3(rows[3].impulse, rows[4].impulse, rows[5].impulse)
