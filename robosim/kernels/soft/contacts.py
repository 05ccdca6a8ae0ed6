"""Contacts as soft rows."""

from math import inf

from robosim.kernels.collision.friction import align_friction
from robosim.kernels.collision.moving_surfaces import surface_slip
from robosim.kernels.language import (
    Real,
    Table,
    any_lane,
    formula,
    has,
    is_single_precision,
    kernel,
    lane_count,
    maximum,
    optional_stage,
    select,
)
from robosim.kernels.math.algebra import ZERO, Mat3, Vec3, Y, Z, cross, dot, inverse_rotate, unit
from robosim.kernels.math.spatial import point_velocity
from robosim.kernels.records.dofs import Dof
from robosim.kernels.records.mechanism import Body
from robosim.kernels.records.scene import Contact, Geom
from robosim.kernels.records.soft import SoftBlock, SoftRow
from robosim.kernels.records.world import World
from robosim.kernels.soft.hessian import join
from robosim.kernels.soft.impedance import impedance_at, reference_of, weight_of
from robosim.kernels.soft.rows import new_block, zero_entries
from robosim.tables.kinds import GeomKind
from robosim.tables.solver_constants import FLOAT32_MIN_FRICTION, MIN_FRICTION


@optional_stage(has(Geom))
def activate_touching(world: World) -> None:
    """Find which of the island's contacts are within their margin, and join the dofs that they tie together."""
    for index in world.scene.island_contacts:
        contact = world.scene.contacts[index]
        contact.is_active = contact.is_present & (contact.gap < contact.margin)
        if any_lane(contact.is_active) and not _is_split(world, contact):
            join(contact.first.body.last_dof, contact.second.body.last_dof)


@kernel
def _is_split(world: World, contact: Contact) -> bool:
    one, other = contact.first.body, contact.second.body
    is_pile = lane_count(world) == 1 and world.soft.is_pile
    return is_pile and one.mechanism is not other.mechanism and min(one.last_dof.index, other.last_dof.index) >= 0


@optional_stage(has(Geom))
def add_contact_rows(world: World) -> None:
    for index in world.scene.island_contacts:
        contact = world.scene.contacts[index]
        if any_lane(contact.is_active):
            contact.soft_row = world.soft.row_count
            world.soft.is_constrained |= contact.is_active
            _add_contact(world, contact)


@kernel
def contact_axes(contact: Contact) -> Mat3:
    """A pyramid is not round, so its tangents are those of MuJoCo: along a capsule on a plane, or else near y or z."""
    normal, guide = contact.normal, select(abs(contact.normal.y) < 0.5, Y, Z)
    if contact.first.solid.kind == GeomKind.PLANE and contact.second.solid.kind == GeomKind.CAPSULE:
        axis = contact.second.pose.rotation.z
        guide = select(abs(dot(axis, normal)) < 1.0 - 1e-6, axis, guide)
    along = unit(guide - normal * dot(guide, normal))
    return Mat3(normal, along, cross(normal, along))


@kernel
def _shared_ancestor(one: Dof, other: Dof) -> tuple[Dof, int]:
    """Return the last dof that moves both, and the least depth of those that move only one."""
    first = max(one.depth, other.depth)
    while one is not other:
        one, other = (one, other) if one.rank > other.rank else (other, one)
        first, one = one.depth, one.parent
    return one, first


@kernel
def _add_contact(world: World, contact: Contact) -> None:
    first, second, softness = contact.first, contact.second, contact.soft
    one, other = first.body.last_dof, second.body.last_dof
    shared, start = (one, 0) if one.index < 0 else _shared_ancestor(one, other)
    count = contact.condim if contact.condim <= 3 else 6
    is_split = _is_split(world, contact)
    block = new_block(world, count, one if one.rank > other.rank and not is_split else other, start)
    if is_split:
        block.is_split, block.other_last = True, one
        for row in block.rows:
            row.other_entries = zero_entries(world, one)
    if contact.is_anisotropic:
        align_friction(contact)
    else:
        contact.axes = contact_axes(contact)
    axes = contact.axes
    rate, change = _add_forces(block.rows, contact, second.body, shared, axes, False)
    if one is not shared:
        of_first, change_of_first = _add_forces(block.rows, contact, first.body, shared, -axes, is_split)
        rate, change = rate + of_first, change + change_of_first
    violation = select(contact.is_active, contact.gap - contact.margin, 0.0)
    impedance, normal = impedance_at(softness, violation), block.rows[0]
    normal.inverse_mass = inverse_mass = first.rest_inverse_mass + second.rest_inverse_mass
    normal.weight = select(contact.is_active, weight_of(impedance, inverse_mass), 0.0)
    normal.speed = change.x + reference_of(softness, impedance, violation, rate.x)
    normal.lower_impulse, normal.upper_impulse = 0.0, inf
    if any_lane(contact.compliance > 0.0):
        _make_spring(contact, normal, world.dt, rate.x, change.x, violation)
    if world.scene.has_moving_surfaces:
        rate += inverse_rotate(axes, surface_slip(contact).linear)
    if count > 1:
        _add_friction(world, contact, block, shared, rate, change)


@kernel
def _side(row: SoftRow, is_other: bool) -> Table[Real]:
    return row.other_entries if is_other else row.entries


@kernel
def _add_forces(
    rows: Table[SoftRow], contact: Contact, body: Body, shared: Dof, axes: Mat3, is_other: bool
) -> tuple[Vec3, Vec3]:
    """Write the entries of unit forces along the axes. Return the rates along them, and what `change` adds."""
    point, dof, rate, change = contact.position - body.anchor.origin, body.last_dof, ZERO, ZERO
    while dof is not shared:
        entries = inverse_rotate(axes, point_velocity(dof.axis, point))
        _side(rows[0], is_other)[dof.depth] = entries.x
        if len(rows) > 1:
            _side(rows[1], is_other)[dof.depth], _side(rows[2], is_other)[dof.depth] = entries.y, entries.z
        rate, change, dof = rate + entries * dof.speed, change + entries * dof.change, dof.parent
    return rate, change


@kernel
def _add_torques(rows: Table[SoftRow], dof: Dof, shared: Dof, axes: Mat3, damping: float, is_other: bool) -> Vec3:
    speed = ZERO
    while dof is not shared:
        entries = inverse_rotate(axes, dof.axis.angular)
        for row, entry in ((rows[3], entries.x), (rows[4], entries.y), (rows[5], entries.z)):
            _side(row, is_other)[dof.depth] = entry
        speed, dof = speed + entries * (dof.change + damping * dof.speed), dof.parent
    return speed


@kernel
def _make_spring(contact: Contact, row: SoftRow, dt: float, rate: Real, change: Real, violation: Real) -> None:
    """Give the force k (depth − τ · speed) at the end of the step, in place of the reference's."""
    lag = dt + contact.relaxation
    row.weight = select(contact.is_active, dt * lag / contact.compliance, 0.0)
    row.speed = rate + change + violation / lag


@kernel
def _add_friction(world: World, contact: Contact, block: SoftBlock, shared: Dof, rate: Vec3, change: Vec3) -> None:
    system, rows, surface = world.soft, block.rows, contact.surface
    is_ellipse = system.is_elliptic
    damping = surface.friction_damping if is_ellipse and surface.friction_damping > 0.0 else contact.soft.damping
    sliding, weight, slip = maximum(contact.sliding, MIN_FRICTION), rows[0].weight, change + rate * damping
    block.is_cone, block.friction_squared = True, sliding * sliding / system.impratio
    if is_ellipse:
        weight /= block.friction_squared
    elif any_lane(contact.compliance > 0.0):
        weight /= 2.0 * (contact.condim - 1)
    else:
        least = FLOAT32_MIN_FRICTION if is_single_precision(world) else 0.0
        weight /= 2.0 * maximum(block.friction_squared, least) * (1.0 + sliding * sliding)
    across = sliding * surface.sliding_anisotropy
    if contact.is_anisotropic:
        across = maximum(sliding * contact.anisotropy, MIN_FRICTION)
    _set_friction(rows[1], sliding, slip.y, weight, rows[0].inverse_mass, is_ellipse)
    _set_friction(rows[2], across, slip.z, weight, rows[0].inverse_mass, is_ellipse)
    if len(rows) > 3:
        turn = _add_torques(rows, contact.second.body.last_dof, shared, contact.axes, damping, False)
        turn += _add_torques(
            rows, contact.first.body.last_dof, shared, -contact.axes, damping, _is_split(world, contact)
        )
        if world.scene.has_moving_surfaces:
            turn += inverse_rotate(contact.axes, surface_slip(contact).angular) * damping
        inverse = contact.first.rest_inverse_inertia + contact.second.rest_inverse_inertia
        _set_friction(rows[3], maximum(contact.torsional, MIN_FRICTION), turn.x, weight, inverse, is_ellipse)
        rolling, rolls = maximum(contact.rolling, MIN_FRICTION), 1.0 if contact.condim == 6 else 0.0
        _set_friction(rows[4], rolling * rolls, turn.y, weight * rolls, inverse, is_ellipse)
        across = rolling * rolls * surface.rolling_anisotropy
        _set_friction(rows[5], across, turn.z, weight * rolls, inverse, is_ellipse)


@kernel
def _set_friction(
    row: SoftRow, friction: Real, speed: Real, weight: Real, inverse_mass: float, is_ellipse: bool
) -> None:
    row.friction, row.speed, row.inverse_mass, row.is_friction = friction, speed, inverse_mass, True
    row.weight = weight * friction * friction if is_ellipse else weight


@formula
def _impulses(rows: Table[SoftRow], start: int) -> Vec3:
    return Vec3(*(rows[start + axis].impulse for axis in range(3)))


@optional_stage(has(Geom))
def keep_contact_impulses(world: World) -> None:
    rows = world.soft.row_buffer
    for index in world.scene.island_contacts:
        contact = world.scene.contacts[index]
        if any_lane(contact.is_active):
            start, pushes = contact.soft_row, contact.is_active & (rows[contact.soft_row].trial > 0.0)
            impulse = (
                contact.axes @ _impulses(rows, start) if contact.condim > 1 else contact.normal * rows[start].impulse
            )
            contact.impulse = select(pushes, impulse, ZERO)
            if contact.condim > 3:
                contact.twist = select(pushes, contact.axes @ _impulses(rows, start + 3), ZERO)
