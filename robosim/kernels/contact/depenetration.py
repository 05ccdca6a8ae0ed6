"""Removes overlap by moving bodies apart directly, so that it turns into no velocity."""

from math import inf, pi

from robosim.kernels.constraints.coordinates import rate_of
from robosim.kernels.constraints.scalar import excess_rate
from robosim.kernels.contact.cones import NORMAL
from robosim.kernels.contact.factors import scale_changes
from robosim.kernels.contact.newton import apply_impulses
from robosim.kernels.contact.response import build_rows
from robosim.kernels.contact.solver import solve_contacts
from robosim.kernels.language import Mask, Real, Table, any_lane, clamp, kernel, maximum, no, part, select, stage
from robosim.kernels.math.algebra import dot
from robosim.kernels.math.spatial import power, pushing_at
from robosim.kernels.records.dofs import Dof
from robosim.kernels.records.mechanism import Body, Mechanism
from robosim.kernels.records.scene import Contact
from robosim.kernels.records.world import World
from robosim.kernels.tree.aba import unwhiten
from robosim.kernels.tree.kinematics import spread_speeds
from robosim.tables.solver_constants import (
    DEPENETRATION_MAX_MOVE,
    DEPENETRATION_SHARE,
    DEPENETRATION_SOFTNESS,
    IDLE_SHARE,
    WEDGED_SHARE,
)


@kernel
def is_deep(contact: Contact) -> Mask:
    """Say where a rigid contact overlaps by more than one step removes."""
    return (contact.gap < -DEPENETRATION_SHARE * contact.radius) & (contact.compliance == 0.0)


@stage
def judge_overlap(world: World, contact: Contact, wanted: Mask) -> None:
    """Find whether the joints between two bodies can undo their overlap, and whether they bear on it at all."""
    first, second, lift, sway = contact.first.body, contact.second.body, 0.0, 0.0
    one, other = first.last_dof, second.last_dof
    while one is not other:
        is_second = other.index >= one.index
        dof, body = (other, second) if is_second else (one, first)
        lever = power(dof.axis, pushing_at(contact.normal, contact.position - body.anchor.origin))
        (down, up), bears = _room(world, body, dof), abs(lever) > 1e-9
        lift += select(bears, abs(lever) * select((lever if is_second else -lever) > 0.0, up, down), 0.0)
        sway += select(bears, abs(lever) * (down + up), 0.0)
        one, other = (one, other.parent) if is_second else (one.parent, other)
    contact.is_stuck, contact.is_idle = wanted & (lift < -contact.gap), wanted & (sway < -IDLE_SHARE * contact.gap)


@kernel
def _room(world: World, body: Body, dof: Dof) -> tuple[Real, Real]:
    """Return how far a dof can go down and up, while its lever stays much the same."""
    slides = dot(dof.axis.angular, dof.axis.angular) == 0.0
    down = up = select(slides, inf if body.mechanism.is_floating else 100.0 * dof.scale, 0.5 * pi)
    for constraint in body.mechanism.limits:
        if constraint.q_index == dof.q_index:
            position = world.q[dof.q_index]
            down, up = clamp(position - constraint.lower, 0.0, down), clamp(constraint.upper - position, 0.0, up)
    return down, up


@stage
def depenetrate(world: World, island: Table[int], wanted: Mask) -> None:
    """Set the `position_correction` that lifts deep contacts out, by the island's rows without friction."""
    is_overlapping = False
    for index in world.scene.island_contacts:
        contact = world.scene.contacts[index]
        is_overlapping |= contact.is_active & contact.is_penetrating & no(contact.is_stuck)
    wanted &= is_overlapping
    if not any_lane(wanted):
        return
    build_rows(world, island, True, wanted)
    if world.is_full:
        return
    for index in island:
        _aim_constraints(world.mechanisms[index])
    for index in world.scene.active:
        _aim_contact(world.scene.contacts[index], world.dt)
    for row in part(world.rows, 0, world.row_count):
        row.impulse, row.diagonal = 0.0, (row.diagonal - row.softness) * (1.0 + DEPENETRATION_SOFTNESS) + 1e-100
        row.softness, row.inverse_diagonal = DEPENETRATION_SOFTNESS * row.diagonal, 1.0 / row.diagonal
        row.step = row.stiffness = row.cross = row.drag = 0.0
    solve_contacts(world, island, False, wanted)
    is_wedged = _give_up_on_wedges(world, wanted)
    if any_lane(is_wedged):
        apply_impulses(world, island, is_wedged)
        solve_contacts(world, island, False, is_wedged)
    for index in island:
        _set_position_correction(world.mechanisms[index], world.dt, wanted)
        spread_speeds(world.mechanisms[index], False)


@kernel
def _aim_contact(contact: Contact, dt: float) -> None:
    row, deepest = contact.rows[NORMAL], select(contact.is_stuck, 0.0, -DEPENETRATION_SHARE * contact.radius / dt)
    row.bias = maximum(contact.gap / dt + contact.solved_speed, deepest)
    row.upper_impulse = select(contact.compliance > 0.0, 0.0, row.upper_impulse)


@kernel
def _give_up_on_wedges(world: World, wanted: Mask) -> Mask:
    """Only hold the overlaps that would not yield: pressing on them would buckle a wedged body out of line."""
    rows, found = part(world.rows, 0, world.row_count), False
    for row in rows:
        is_wedged = wanted & (row.bias < 0.0) & (row.softness * row.impulse > -WEDGED_SHARE * row.bias)
        row.bias, found = select(is_wedged, 0.0, row.bias), found | is_wedged
    for row in rows:
        row.impulse = select(found, 0.0, row.impulse)
    return found


@kernel
def _aim_constraints(mechanism: Mechanism) -> None:
    """Limits keep the room that they have left. The other constraints do not resist."""
    for constraint in mechanism.limits:
        if constraint.has_row:
            constraint.row.bias = excess_rate(constraint, rate_of(constraint.coordinate))


@kernel
def _set_position_correction(mechanism: Mechanism, dt: float, wanted: Mask) -> None:
    unwhiten(mechanism)
    if mechanism.has_factors:
        scale_changes(mechanism, mechanism.linear_factor, mechanism.angular_factor)
    longest = DEPENETRATION_MAX_MOVE
    for dof in mechanism.dofs:
        longest = maximum(dt * abs(dof.change) / dof.scale, longest)
    for dof in mechanism.dofs:
        dof.position_correction = select(
            wanted, dt * dof.change * (DEPENETRATION_MAX_MOVE / longest), dof.position_correction
        )
    for constraint in mechanism.limits:  # Also one that is no row yet wins over an overlap.
        if constraint.q_index >= 0:
            dof = constraint.coordinate.terms[0].dof
            within = clamp(
                dof.position_correction,
                dt * (constraint.min_speed - dof.next_speed),
                dt * (constraint.max_speed - dof.next_speed),
            )
            dof.position_correction = select(wanted, within, dof.position_correction)
