"""Limits, dry friction, dampers and drives as rows.

A limit bounds the speed by (limit − position) / h, so a joint lands on it exactly and does not rebound. It is
a row only if it pushed in the last step, or once a solution is found to break it.
"""

from robosim.kernels.constraints.coordinates import rate_of
from robosim.kernels.constraints.rows import find_nonzeros, finish_row, has_room, new_entries, new_row
from robosim.kernels.language import (
    Mask,
    Real,
    Table,
    any_lane,
    clamp,
    kernel,
    lane_count,
    maximum,
    minimum,
    part,
    select,
    stage,
)
from robosim.kernels.records.mechanism import Mechanism, ScalarConstraint
from robosim.kernels.records.world import World
from robosim.kernels.tree.aba import whiten_force
from robosim.tables.kinds import ConstraintKind
from robosim.tables.solver_constants import ACTIVATION_SPEED, MOCAP_WELD_LAG, MOCAP_WELD_SOFTNESS, MOCAP_WELD_STIFFNESS


@stage
def prepare_constraints(world: World, mechanism: Mechanism, wanted: Mask) -> Mask:
    """Set the constraints up for a step; drives have been already. Return where some are rows from the start."""
    has_rows, per_step = False, 1.0 / world.dt
    for constraint in mechanism.constraints:
        if constraint.kind != ConstraintKind.DRIVE:
            warm = constraint.warm_impulse
            constraint.impulse = select(wanted, warm, constraint.impulse)
            constraint.side = select(wanted, select(warm > 0.0, 1.0, select(warm < 0.0, -1.0, 0.0)), constraint.side)
        if constraint.kind == ConstraintKind.LIMIT:
            # One that is already past its limit only stops. Its position is corrected later, with no launch.
            constraint.min_speed = minimum((constraint.lower - constraint.coordinate.value) * per_step, 0.0)
            constraint.max_speed = maximum((constraint.upper - constraint.coordinate.value) * per_step, 0.0)
            if mechanism.has_cables:  # Aim along the chord, as cycles do.
                bend = 0.5 * world.dt * constraint.coordinate.curvature
                constraint.min_speed, constraint.max_speed = constraint.min_speed - bend, constraint.max_speed - bend
        elif constraint.kind == ConstraintKind.FRICTION:
            constraint.lower_impulse, constraint.upper_impulse = (
                -world.dt * constraint.strength,
                world.dt * constraint.strength,
            )
            constraint.side = select(constraint.strength > 0.0, 1.0, 0.0)
        elif constraint.kind == ConstraintKind.DAMPER:
            constraint.side, constraint.softness = 1.0, per_step / constraint.strength
        elif constraint.kind == ConstraintKind.MOCAP_WELD:
            _prepare_mocap_weld(constraint, world.dt)
        has_rows |= constraint.side != 0.0
    return has_rows


@kernel
def _prepare_mocap_weld(constraint: ScalarConstraint, dt: float) -> None:
    """Follow exactly if that can be done, but with a bounded force: a mocap link may well be moved into a table."""
    error, mass = constraint.coordinate.value, constraint.strength
    constraint.min_speed = constraint.max_speed = constraint.coordinate.target_rate - error / max(
        MOCAP_WELD_LAG, 2.0 * dt
    )
    constraint.upper_impulse = dt * mass * (constraint.upper + MOCAP_WELD_STIFFNESS * abs(error))
    constraint.lower_impulse, constraint.softness = -constraint.upper_impulse, MOCAP_WELD_SOFTNESS / mass
    constraint.side = select(constraint.coordinate.cycle.off > 0.0, 0.0, 1.0)
    constraint.impulse *= constraint.side


@stage
def activate_broken_constraints(constraints: Table[ScalarConstraint], wanted: Mask) -> Mask:
    """Make a row of each of these limits or velocity limits that `next_speed` breaks. Return where there was one."""
    found = False
    for constraint in constraints:
        rate = rate_of(constraint.coordinate)
        is_slow = (rate < constraint.min_speed - ACTIVATION_SPEED) & (constraint.side <= 0.0)
        is_fast = (rate > constraint.max_speed + ACTIVATION_SPEED) & (constraint.side >= 0.0)
        is_broken = (
            wanted & (is_slow | is_fast) & ((constraint.side == 0.0) | (constraint.min_speed < constraint.max_speed))
        )
        if any_lane(is_broken):
            constraint.side = select(is_broken, select(is_slow, 1.0, -1.0), constraint.side)
            found |= is_broken
    return found


@stage
def add_constraint_rows(world: World, mechanism: Mechanism, constraints: Table[ScalarConstraint], wanted: Mask) -> None:
    index = world.row_count
    for constraint in constraints:
        constraint.has_row = any_lane(wanted & (constraint.side != 0.0)) and has_room(world, 1, len(mechanism.dofs))
        if constraint.has_row:
            _add_row(world, mechanism, constraint)
    for constraint in constraints:  # Apart, since entries just written one by one are slow to read as a vector.
        if constraint.has_row:
            finish_row(constraint.row)
            constraint.inverse_mass = constraint.row.diagonal - constraint.row.softness
            if lane_count(world) > 1:  # One world needs them only with contact.
                find_nonzeros(world, part(world.rows, index, 1))
            index += 1


@kernel
def _add_row(world: World, mechanism: Mechanism, constraint: ScalarConstraint) -> None:
    row, terms = new_row(world), constraint.coordinate.terms
    constraint.row, row.mechanism, row.other = row, mechanism, world.ground.mechanism
    row.entries = new_entries(world, mechanism, terms[len(terms) - 1].dof.index)
    row.other_entries = part(row.entries, 0, 0)
    rate = 0.0
    for term in terms:
        whiten_force(row.entries, term.dof, term.coefficient)
        rate += term.coefficient * term.dof.free_speed
    is_off, is_window = constraint.side == 0.0, constraint.min_speed < constraint.max_speed
    row.bias = excess_rate(constraint, rate)
    row.lower_impulse = select(is_off | (is_window & (constraint.side > 0.0)), 0.0, constraint.lower_impulse)
    row.upper_impulse = select(is_off | (is_window & (constraint.side < 0.0)), 0.0, constraint.upper_impulse)
    row.softness, row.impulse = constraint.softness, constraint.impulse


@kernel
def excess_rate(constraint: ScalarConstraint, rate: Real) -> Real:
    """Return by how much a rate is above the one that a constraint's row holds."""
    return select(
        constraint.side == 0.0, 0.0, rate - select(constraint.side > 0.0, constraint.min_speed, constraint.max_speed)
    )


@kernel
def keep_impulses(mechanism: Mechanism, wanted: Mask) -> None:
    for constraint in mechanism.constraints:
        if constraint.has_row:
            constraint.impulse = select(
                wanted,
                clamp(constraint.row.impulse, constraint.row.lower_impulse, constraint.row.upper_impulse),
                constraint.impulse,
            )
