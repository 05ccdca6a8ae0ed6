"""Removes overlap by moving bodies apart directly, so that it turns into no velocity."""

from robosim.kernels.aba import unwhiten
from robosim.kernels.contacts.factors import scale_changes
from robosim.kernels.language import Table, clamp, clear, kernel, part, stage
from robosim.kernels.records import Mechanism
from robosim.kernels.rows import residual
from robosim.kernels.solver import solve_rows
from robosim.kernels.world import World
from robosim.tables.kinds import LawKind

_RECOVERY = 0.02  # The most that one step removes, as a share of the smaller shape's radius.
_LONGEST_NUDGE = 0.05  # In radians, or lengths of the mechanism.
_SOFTNESS = 1e-4  # Some overlaps cannot be removed; this bounds the attempt.
_UNYIELDING = 0.9  # The share of an overlap that then stays.


@stage
def separate(world: World, island: Table[int]) -> None:
    """Set the `nudge` that lifts deep contacts out, reusing the island's solved rows without friction."""
    if not _is_overlapping(world):
        return
    for index in island:
        _aim_laws(world.mechanisms[index])
    for index in world.scene.island_contacts:
        contact = world.scene.contacts[index]
        if contact.is_engaged:
            deepest = -_RECOVERY * min(contact.first.radius, contact.second.radius)
            contact.row.bias = max(contact.gap / world.dt + contact.slowest + residual(contact.row), deepest / world.dt)
    world.row_count = world.plain_row_count
    for row in part(world.rows, 0, world.row_count):
        row.impulse, row.softness = 0.0, _SOFTNESS * row.diagonal
        row.diagonal, row.inverse_diagonal = row.diagonal + row.softness, row.inverse_diagonal / (1.0 + _SOFTNESS)
    for _ in range(2):
        for index in island:
            clear(world.mechanisms[index].shift)
        solve_rows(world, True, True)
        if not _give_up_on_wedges(world):
            break
    for index in island:
        _nudge(world.mechanisms[index], world.dt)


@kernel
def _is_overlapping(world: World) -> bool:
    for index in world.scene.island_contacts:
        contact = world.scene.contacts[index]
        if contact.is_engaged and contact.gap < -contact.slop:
            return True
    return False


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
