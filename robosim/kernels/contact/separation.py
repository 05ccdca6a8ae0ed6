"""Removes overlap by moving bodies apart directly, so that it turns into no velocity."""

from math import inf, pi

from robosim.kernels.constraints.rows import residual
from robosim.kernels.contact.cones import NORMAL
from robosim.kernels.contact.factors import scale_changes
from robosim.kernels.contact.newton import apply_impulses, solve_contacts
from robosim.kernels.language import Table, clamp, kernel, part, stage
from robosim.kernels.math.spatial import power, pushing_at
from robosim.kernels.records.mechanism import Body, Dof, Mechanism
from robosim.kernels.records.scene import Contact
from robosim.kernels.records.world import World
from robosim.kernels.tree.aba import unwhiten
from robosim.kernels.tree.kinematics import spread_speeds
from robosim.tables.kinds import LawKind

_RECOVERY = 0.02  # The most that one step removes, as a share of the smaller shape's radius.
_LONGEST_NUDGE = 0.05  # In radians, or lengths of the mechanism.
_SOFTNESS = 1e-4  # Some overlaps cannot be removed; this bounds the attempt.
_UNYIELDING = 0.9  # The share of an overlap that then stays.
_IDLE = 0.1  # The joints do not bear on an overlap of which their whole travel is less than this share.


@kernel
def is_deep(contact: Contact) -> bool:
    """Say whether a rigid contact overlaps by more than one step removes."""
    return contact.gap < -_RECOVERY * min(contact.first.radius, contact.second.radius) and contact.compliance == 0.0


@stage
def judge_overlap(world: World, contact: Contact) -> None:
    """Find whether the joints between two bodies can undo their overlap, and whether they bear on it at all."""
    first, second, lift, sway = contact.first.body, contact.second.body, 0.0, 0.0
    one, other = first.last_dof, second.last_dof
    while one is not other:
        is_second = other.place >= one.place
        dof, body = (other, second) if is_second else (one, first)
        lever = power(dof.axis, pushing_at(contact.normal, contact.position - body.anchor.origin))
        down, up = _room(world, body, dof)
        if abs(lever) > 1e-9:
            lift, sway = (
                lift + abs(lever) * (up if (lever > 0.0) == is_second else down),
                sway + abs(lever) * (down + up),
            )
        one, other = (one, other.parent) if is_second else (one.parent, other)
    contact.is_stuck, contact.is_idle = lift < -contact.gap, sway < -_IDLE * contact.gap


@kernel
def _room(world: World, body: Body, dof: Dof) -> tuple[float, float]:
    """Return how far a dof can go down and up, while its lever stays much the same."""
    slides = dof.axis.angular.x == dof.axis.angular.y == dof.axis.angular.z == 0.0
    down = up = (inf if body.mechanism.is_floating else 100.0 * dof.scale) if slides else 0.5 * pi
    for law in body.mechanism.limits:
        if law.q_index == dof.q_index:
            position = world.q[dof.q_index]
            down, up = clamp(position - law.lower, 0.0, down), clamp(law.upper - position, 0.0, up)
    return down, up


@stage
def separate(world: World, island: Table[int]) -> None:
    """Set the `nudge` that lifts deep contacts out, reusing the island's solved rows without friction."""
    if not _is_overlapping(world):
        return
    for index in island:
        _aim_laws(world.mechanisms[index])
    for index in world.scene.engaged:
        _aim_contact(world.scene.contacts[index], world.dt)
    for row in part(world.rows, 0, world.row_count):
        row.impulse, row.diagonal = 0.0, (row.diagonal - row.softness) * (1.0 + _SOFTNESS) + 1e-100
        row.softness, row.inverse_diagonal = _SOFTNESS * row.diagonal, 1.0 / row.diagonal
    for _ in range(2):
        apply_impulses(world, island)
        solve_contacts(world, island, False)
        if not _give_up_on_wedges(world):
            break
    for index in island:
        _nudge(world.mechanisms[index], world.dt)
        spread_speeds(world.mechanisms[index], False)


@kernel
def _is_overlapping(world: World) -> bool:
    for index in world.scene.engaged:
        contact = world.scene.contacts[index]
        if contact.is_sunk and not contact.is_stuck:
            return True
    return False


@kernel
def _aim_contact(contact: Contact, dt: float) -> None:
    row, deepest = contact.rows[NORMAL], -_RECOVERY * min(contact.first.radius, contact.second.radius)
    row.bias = max(contact.gap / dt + contact.slowest + residual(row), 0.0 if contact.is_stuck else deepest / dt)
    if contact.compliance > 0.0:
        row.most = 0.0


@kernel
def _give_up_on_wedges(world: World) -> bool:
    """Only hold the overlaps that would not yield: pressing on them would buckle a wedged body out of line."""
    rows, found = part(world.rows, 0, world.row_count), False
    for row in rows:
        if row.bias < 0.0 and row.softness * row.impulse > -_UNYIELDING * row.bias:
            row.bias, found = 0.0, True
    for row in rows:
        row.impulse *= not found
    return found


@kernel
def _aim_laws(mechanism: Mechanism) -> None:
    """Limits keep the room that they have left. The other laws do not resist."""
    for law in mechanism.laws:
        if law.has_row:
            law.row.bias = residual(law.row)
            if law.kind != LawKind.LIMIT:
                law.row.least = law.row.most = 0.0


@kernel
def _nudge(mechanism: Mechanism, dt: float) -> None:
    unwhiten(mechanism)
    if mechanism.has_factors:
        scale_changes(mechanism, mechanism.linear_factor, mechanism.angular_factor)
    longest = _LONGEST_NUDGE
    for dof in mechanism.dofs:
        longest = max(longest, dt * abs(dof.change) / dof.scale)
    for dof in mechanism.dofs:
        dof.nudge = dt * dof.change * (_LONGEST_NUDGE / longest)
    for law in mechanism.limits:  # Also one that is no row yet wins over an overlap.
        if law.q_index >= 0:
            dof = law.coordinate.terms[0].dof
            dof.nudge = clamp(dof.nudge, dt * (law.slowest - dof.next_speed), dt * (law.fastest - dof.next_speed))
