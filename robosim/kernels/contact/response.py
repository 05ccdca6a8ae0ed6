"""Contacts as rows, and the velocities that they lead to."""

from math import inf

from robosim.kernels.collision.friction import align_friction
from robosim.kernels.collision.moving_surfaces import surface_slip
from robosim.kernels.constraints.rows import find_nonzeros, finish_row, has_room, new_entries
from robosim.kernels.contact.active_set import list_active, mocap_velocity_at
from robosim.kernels.contact.cones import NORMAL, SLIDING, TORSION
from robosim.kernels.contact.curvature import bend_of, can_predict, cancel_friction_work
from robosim.kernels.contact.factors import scale_changes, scale_wrench
from robosim.kernels.contact.load_sharing import share_loads, soften, soften_friction
from robosim.kernels.contact.newton import apply_impulses, blame_worst_contact
from robosim.kernels.contact.solver import solve_contacts
from robosim.kernels.language import (
    Mask,
    Real,
    Table,
    any_lane,
    clamp,
    inner_at,
    kernel,
    lane_count,
    minimum,
    no,
    part,
    select,
    stage,
)
from robosim.kernels.math.algebra import TINY, ZERO, Mat3, Vec3, cross, dot, inverse_rotate, perpendicular
from robosim.kernels.math.spatial import Spatial, power, pushing_at
from robosim.kernels.motion.islands import add_island_constraints, take_solution
from robosim.kernels.records.mechanism import Body, Row
from robosim.kernels.records.scene import Contact
from robosim.kernels.records.world import World
from robosim.kernels.tree.aba import whiten_three
from robosim.kernels.tree.kinematics import spread_speeds
from robosim.tables.solver_constants import FRICTION_SOFTNESS, RIGID_SPRING


@stage
def solve_with_contacts(world: World, island: Table[int], wanted: Mask) -> None:
    """Set `next_speed` to `free_speed` plus what the active constraints and contacts add."""
    mass = build_rows(world, island, False, wanted)
    if world.is_full:
        return
    apply_impulses(world, island, True)
    share_loads(world, mass)
    has_missed = solve_contacts(world, island, True, wanted)
    if any_lane(has_missed):
        blame_worst_contact(world, has_missed)
    take_solution(world, island, wanted)
    _keep_impulses(world, island)


@stage
def build_rows(world: World, island: Table[int], only_limits: bool, wanted: Mask) -> Real:
    """Make rows of the active constraints and contacts, and return the island's mass."""
    scene, mass = world.scene, 1e-30
    add_island_constraints(world, island, only_limits, wanted)
    for index in range(world.row_count if lane_count(world) == 1 else 0):
        find_nonzeros(world, part(world.rows, index, 1))
    for index in island:
        spread_speeds(world.mechanisms[index], True)
        for body in world.mechanisms[index].bodies:
            mass += body.mass.mass
    list_active(scene, wanted)
    softness = FRICTION_SOFTNESS / mass
    for index in scene.active:
        contact = scene.contacts[index]
        contact.is_solving = wanted & contact.is_active
        if has_room(world, 6, len(contact.first.body.mechanism.dofs) + len(contact.second.body.mechanism.dofs)):
            _add_rows(world, contact, softness)
    return mass


@kernel
def _add_rows(world: World, contact: Contact, softness: Real) -> None:
    """In a world where the contact is not live, the rows can carry nothing and so change no bit."""
    is_predicted, is_solving = can_predict(contact, world.dt), contact.is_solving
    cancel_friction_work(contact, world.dt, is_solving & no(is_predicted) & (not world.scene.has_moving_surfaces))
    twists = is_solving & (contact.torsional + contact.rolling > 0.0)
    count = 6 if any_lane(twists) else 3
    rows = contact.rows = part(world.rows, world.row_count, count)
    world.row_count += count
    if contact.is_anisotropic:
        align_friction(contact)
    _build_three(world, contact, 0, select(is_solving, contact.impulse, ZERO))
    if contact.is_anisotropic:
        most = contact.sliding * abs(rows[NORMAL].impulse)
        rows[2].impulse = clamp(rows[2].impulse / (contact.anisotropy * contact.anisotropy + TINY), -most, most)
    if any_lane(is_predicted):
        bias = select(is_predicted, inverse_rotate(_axes(contact, False), bend_of(contact) * (0.5 * world.dt)), ZERO)
        rows[0].bias, rows[1].bias, rows[2].bias = rows[0].bias + bias.x, rows[1].bias + bias.y, rows[2].bias + bias.z
    normal = rows[NORMAL]
    normal.upper_impulse = select(is_solving & no(contact.is_idle), normal.upper_impulse, 0.0)
    if any_lane(contact.compliance > 0.0):
        _make_spring(contact, normal, world.dt)
    normal.bias -= select(contact.compliance > 0.0, 0.0, contact.target_speed)
    soften_friction(rows[SLIDING], rows[SLIDING + 1], softness)
    if count > TORSION:
        _build_three(world, contact, TORSION, select(twists, contact.twist, ZERO))
        softness /= contact.radius * contact.radius
        soften_friction(rows[TORSION], rows[TORSION], softness)
        soften_friction(rows[4], rows[5], softness)
    find_nonzeros(world, rows)
    for row in (rows[SLIDING], rows[SLIDING + 1]):
        row.normal_response = inner_at(row.nonzeros, row.entries, normal.entries)
        row.normal_response += inner_at(row.other_nonzeros, row.other_entries, normal.other_entries)


@kernel
def _make_spring(contact: Contact, row: Row, dt: float) -> None:
    """Make the force k (depth − τ · speed). A spring that the step resolves is explicit, which keeps its energy."""
    is_rigid = contact.is_solving & no(contact.compliance * RIGID_SPRING > dt * dt * row.diagonal)
    contact.compliance = compliance = select(is_rigid, 0.0, contact.compliance)
    implicit = minimum(4.0 * dt * dt * row.diagonal / compliance, 1.0)
    lag = implicit * dt + select(contact.slack == 0.0, contact.relaxation, 0.0) + 1e-9 * dt
    row.bias += select(compliance > 0.0, contact.gap / lag, 0.0)
    soften(row, compliance / (dt * lag), 0.0, row.diagonal)


@kernel
def _axes(contact: Contact, are_torques: bool) -> Mat3:
    """Anisotropic friction has its weaker tangent shortened, so that a disc of impulses is an ellipse of forces."""
    if contact.is_anisotropic and not are_torques:
        return Mat3(contact.axes.x, contact.axes.y, contact.axes.z * contact.anisotropy)
    along = perpendicular(contact.normal)
    return Mat3(contact.normal, along, cross(contact.normal, along))


@stage
def _build_three(world: World, contact: Contact, start: int, warm: Vec3) -> None:
    """Build the rows of unit forces or torques on the second body along the contact's axes, and their opposites."""
    first, second, axes = contact.first.body, contact.second.body, _axes(contact, start == TORSION)
    a, b, c, are_torques = contact.rows[start], contact.rows[start + 1], contact.rows[start + 2], start == TORSION
    a.impulse, b.impulse, c.impulse = dot(warm, axes.x), dot(warm, axes.y), dot(warm, axes.z)
    if second.last_dof.index < 0:
        first, second, axes = second, first, -axes
    shares_entries = first.mechanism is second.mechanism
    last_column = max(second.last_dof.index, first.last_dof.index if shares_entries else -1)
    for row in (a, b, c):
        row.bias, row.softness, row.lower_impulse, row.upper_impulse = (
            0.0,
            0.0,
            0.0 if row is contact.rows[NORMAL] else -inf,
            inf,
        )
        row.mechanism, row.other = second.mechanism, world.ground.mechanism if shares_entries else first.mechanism
        row.entries = new_entries(world, row.mechanism, last_column)
        row.other_entries = new_entries(world, row.other, -1 if shares_entries else first.last_dof.index)
    _add_side(contact, second, axes, a, b, c, are_torques)
    if first.last_dof.index >= 0:
        _add_side(contact, first, -axes, a, b, c, are_torques)
    elif contact.has_mocap:
        _add_motion(contact, mocap_velocity_at(contact), start)
    if world.scene.has_moving_surfaces:
        _add_motion(contact, surface_slip(contact), start)
    for row in (a, b, c):
        finish_row(row)


@kernel
def _add_motion(contact: Contact, motion: Spatial, start: int) -> None:
    """Add a motion of the second surface on the first, which no dof gives, to three rows."""
    a, b, c, are_torques = contact.rows[start], contact.rows[start + 1], contact.rows[start + 2], start == TORSION
    velocity = inverse_rotate(_axes(contact, are_torques), motion.angular if are_torques else motion.linear)
    a.bias, b.bias, c.bias = a.bias + velocity.x, b.bias + velocity.y, c.bias + velocity.z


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
    for index in world.scene.active:
        contact = world.scene.contacts[index]
        rows, axes = contact.rows, _axes(contact, False)
        is_solving, normal = contact.is_solving, rows[NORMAL]
        pushes, twist = (normal.impulse > 0.0) & (normal.trial > 0.0), ZERO
        impulse = select(pushes, axes @ Vec3(normal.impulse, rows[1].impulse, rows[2].impulse), ZERO)
        if len(rows) > TORSION:
            twist = select(pushes, _axes(contact, True) @ Vec3(rows[3].impulse, rows[4].impulse, rows[5].impulse), ZERO)
        contact.impulse, contact.twist = (
            select(is_solving, impulse, contact.impulse),
            select(is_solving, twist, contact.twist),
        )
        contact.solved_speed = select(is_solving, normal.speed + contact.target_speed, contact.solved_speed)
