"""Removes overlap by moving bodies apart directly, so that it turns into no velocity."""

from math import inf, pi

from robosim.kernels.constraints.coordinates import rate_of
from robosim.kernels.constraints.laws import excess_rate
from robosim.kernels.contact.cones import NORMAL
from robosim.kernels.contact.factors import scale_changes
from robosim.kernels.contact.newton import apply_impulses, solve_contacts
from robosim.kernels.contact.response import build_rows
from robosim.kernels.language import Mask, Real, Table, any_lane, clamp, kernel, maximum, no, part, select, stage
from robosim.kernels.math.algebra import dot
from robosim.kernels.math.spatial import power, pushing_at
from robosim.kernels.records.mechanism import Body, Dof, Mechanism
from robosim.kernels.records.scene import Contact
from robosim.kernels.records.world import World
from robosim.kernels.tree.aba import unwhiten
from robosim.kernels.tree.kinematics import spread_speeds

_RECOVERY = 0.02  # The most that one step removes, as a share of the smaller shape's radius.
_LONGEST_NUDGE = 0.05  # In radians, or lengths of the mechanism.
_SOFTNESS = 1e-4  # Some overlaps cannot be removed; this bounds the attempt.
_UNYIELDING = 0.9  # The share of an overlap that then stays.
_IDLE = 0.1  # The joints do not bear on an overlap of which their whole travel is less than this share.


@kernel
def is_deep(contact: Contact) -> Mask:
    """Say where a rigid contact overlaps by more than one step removes."""
    return (contact.gap < -_RECOVERY * contact.radius) & (contact.compliance == 0.0)


@stage
def judge_overlap(world: World, contact: Contact, wanted: Mask) -> None:
    """Find whether the joints between two bodies can undo their overlap, and whether they bear on it at all."""
    first, second, lift, sway = contact.first.body, contact.second.body, 0.0, 0.0
    one, other = first.last_dof, second.last_dof
    while one is not other:
        is_second = other.place >= one.place
        dof, body = (other, second) if is_second else (one, first)
        lever = power(dof.axis, pushing_at(contact.normal, contact.position - body.anchor.origin))
        (down, up), bears = _room(world, body, dof), abs(lever) > 1e-9
        lift += select(bears, abs(lever) * select((lever if is_second else -lever) > 0.0, up, down), 0.0)
        sway += select(bears, abs(lever) * (down + up), 0.0)
        one, other = (one, other.parent) if is_second else (one.parent, other)
    contact.is_stuck, contact.is_idle = wanted & (lift < -contact.gap), wanted & (sway < -_IDLE * contact.gap)


@kernel
def _room(world: World, body: Body, dof: Dof) -> tuple[Real, Real]:
    """Return how far a dof can go down and up, while its lever stays much the same."""
    slides = dot(dof.axis.angular, dof.axis.angular) == 0.0
    down = up = select(slides, inf if body.mechanism.is_floating else 100.0 * dof.scale, 0.5 * pi)
    for law in body.mechanism.limits:
        if law.q_index == dof.q_index:
            position = world.q[dof.q_index]
            down, up = clamp(position - law.lower, 0.0, down), clamp(law.upper - position, 0.0, up)
    return down, up


@stage
def separate(world: World, island: Table[int], wanted: Mask) -> None:
    """Set the `nudge` that lifts deep contacts out, by the island's rows without friction."""
    is_overlapping = False
    for index in world.scene.island_contacts:
        contact = world.scene.contacts[index]
        is_overlapping |= contact.is_engaged & contact.is_sunk & no(contact.is_stuck)
    wanted &= is_overlapping
    if not any_lane(wanted):
        return
    build_rows(world, island, True, wanted)
    if world.is_full:
        return
    for index in island:
        _aim_laws(world.mechanisms[index])
    for index in world.scene.engaged:
        _aim_contact(world.scene.contacts[index], world.dt)
    for row in part(world.rows, 0, world.row_count):
        row.impulse, row.diagonal = 0.0, (row.diagonal - row.softness) * (1.0 + _SOFTNESS) + 1e-100
        row.softness, row.inverse_diagonal = _SOFTNESS * row.diagonal, 1.0 / row.diagonal
        row.step = row.stiffness = row.cross = row.drag = 0.0
    solve_contacts(world, island, False, wanted)
    is_wedged = _give_up_on_wedges(world, wanted)
    if any_lane(is_wedged):
        apply_impulses(world, island, is_wedged)
        solve_contacts(world, island, False, is_wedged)
    for index in island:
        _nudge(world.mechanisms[index], world.dt, wanted)
        spread_speeds(world.mechanisms[index], False)


@kernel
def _aim_contact(contact: Contact, dt: float) -> None:
    row, deepest = contact.rows[NORMAL], select(contact.is_stuck, 0.0, -_RECOVERY * contact.radius / dt)
    row.bias = maximum(contact.gap / dt + contact.outcome, deepest)
    row.most = select(contact.compliance > 0.0, 0.0, row.most)


@kernel
def _give_up_on_wedges(world: World, wanted: Mask) -> Mask:
    """Only hold the overlaps that would not yield: pressing on them would buckle a wedged body out of line."""
    rows, found = part(world.rows, 0, world.row_count), False
    for row in rows:
        is_wedged = wanted & (row.bias < 0.0) & (row.softness * row.impulse > -_UNYIELDING * row.bias)
        row.bias, found = select(is_wedged, 0.0, row.bias), found | is_wedged
    for row in rows:
        row.impulse = select(found, 0.0, row.impulse)
    return found


@kernel
def _aim_laws(mechanism: Mechanism) -> None:
    """Limits keep the room that they have left. The other laws do not resist."""
    for law in mechanism.limits:
        if law.has_row:
            law.row.bias = excess_rate(law, rate_of(law.coordinate))


@kernel
def _nudge(mechanism: Mechanism, dt: float, wanted: Mask) -> None:
    unwhiten(mechanism)
    if mechanism.has_factors:
        scale_changes(mechanism, mechanism.linear_factor, mechanism.angular_factor)
    longest = _LONGEST_NUDGE
    for dof in mechanism.dofs:
        longest = maximum(dt * abs(dof.change) / dof.scale, longest)
    for dof in mechanism.dofs:
        dof.nudge = select(wanted, dt * dof.change * (_LONGEST_NUDGE / longest), dof.nudge)
    for law in mechanism.limits:  # Also one that is no row yet wins over an overlap.
        if law.q_index >= 0:
            dof = law.coordinate.terms[0].dof
            within = clamp(dof.nudge, dt * (law.slowest - dof.next_speed), dt * (law.fastest - dof.next_speed))
            dof.nudge = select(wanted, within, dof.nudge)
