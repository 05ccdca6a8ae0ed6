"""Soft rows: making them, and those of limits, dry friction and couplings."""

from math import inf

from robosim.kernels.constraints.equalities import coupling_terms
from robosim.kernels.language import (
    Real,
    Table,
    any_lane,
    clear,
    has,
    kernel,
    optional_stage,
    padded,
    part,
    select,
    stage,
)
from robosim.kernels.records.dofs import Dof
from robosim.kernels.records.mechanism import Coordinate, Coupling, Mechanism, ScalarConstraint
from robosim.kernels.records.soft import SoftBlock, SoftRow
from robosim.kernels.records.world import World
from robosim.kernels.soft.hessian import join
from robosim.kernels.soft.impedance import impedance_at, reference_of, weight_of
from robosim.tables.kinds import ConstraintKind
from robosim.tables.solver_constants import VELOCITY_LIMIT_IMPEDANCE


@kernel
def new_block(world: World, count: int, last: Dof, first: int) -> SoftBlock:
    """Return rows of zeros. If their entries find no room, they share the start of it and `is_full` is set."""
    system = world.soft
    system.blocks = part(system.block_buffer, 0, len(system.blocks) + 1)
    block = system.blocks[len(system.blocks) - 1]
    block.rows, block.last, block.first = part(system.row_buffer, system.row_count, count), last, first
    block.is_cone, block.is_split, block.coupling = False, False, 0.0
    system.row_count += count
    for row in block.rows:
        row.entries, row.impulse, row.cross, row.is_friction = zero_entries(world, last), 0.0, 0.0, False
    return block


@kernel
def zero_entries(world: World, last: Dof) -> Table[Real]:
    start, world.entry_count = world.entry_count, world.entry_count + padded(last.depth + 1)
    world.is_full |= world.entry_count > len(world.entries)
    entries = part(world.entries, 0 if world.is_full else start, last.depth + 1)
    clear(entries)
    return entries


@kernel
def speeds_along(block: SoftBlock, row: SoftRow) -> tuple[Real, Real]:
    """Return a row's rate at the start of the step, and what the dofs' `change` adds to it."""
    dof, rate, change = block.last, 0.0, 0.0
    while dof.depth >= block.first:
        entry = row.entries[dof.depth]
        rate, change, dof = rate + entry * dof.speed, change + entry * dof.change, dof.above
    return rate, change


@kernel
def join_terms(coordinate: Coordinate, last: Dof) -> Dof:
    for term in coordinate.terms:
        last = join(last, term.dof)
    return last


@kernel
def _span_of(coordinate: Coordinate, last: Dof, first: int) -> tuple[Dof, int]:
    """Extend a stretch of the elimination tree by a coordinate's dofs, which are in order."""
    terms = coordinate.terms
    if not len(terms):
        return last, first
    deepest = terms[len(terms) - 1].dof
    return deepest if deepest.rank > last.rank else last, min(first, terms[0].dof.depth)


@kernel
def _add_terms(row: SoftRow, coordinate: Coordinate, factor: Real) -> None:
    for term in coordinate.terms:
        row.entries[term.dof.depth] += term.coefficient * factor


@kernel
def is_needed(constraint: ScalarConstraint) -> bool:
    if constraint.kind == ConstraintKind.LIMIT:
        value = constraint.coordinate.value
        return any_lane((value < constraint.lower) | (value > constraint.upper))
    return True


@stage
def add_joint_rows(world: World, mechanism: Mechanism) -> None:
    """Add those of the constraints that are on one dof."""
    system = world.soft
    for constraint in mechanism.soft_constraints:
        dof = constraint.dof
        if dof.index >= 0:
            constraint.has_row, constraint.impulse = is_needed(constraint), 0.0
            if constraint.has_row:
                constraint.soft_row, row = system.row_count, system.row_buffer[system.row_count]
                system.row_count, row.dof, row.impulse = system.row_count + 1, dof, 0.0
                _set_up(world, constraint, row, dof.speed, dof.change)


@optional_stage(has(Mechanism, "has_tendon_rows"))
def add_tendon_rows(world: World, mechanism: Mechanism) -> None:
    """Add those of the other constraints."""
    for constraint in mechanism.soft_constraints:
        if constraint.dof.index < 0:
            constraint.has_row, constraint.impulse = is_needed(constraint), 0.0
            if constraint.has_row:
                constraint.soft_row = world.soft.row_count
                _set_up(world, constraint, *new_tendon_row(world, constraint.coordinate))


@stage
def new_tendon_row(world: World, coordinate: Coordinate) -> tuple[SoftRow, Real, Real]:
    """Return it with its `speeds_along`."""
    block = new_block(world, 1, *_span_of(coordinate, world.ground.last_dof, len(world.v)))
    _add_terms(block.rows[0], coordinate, 1.0)
    return block.rows[0], *speeds_along(block, block.rows[0])


@kernel
def _set_up(world: World, constraint: ScalarConstraint, row: SoftRow, rate: Real, change: Real) -> None:
    softness, kind, inverse_mass = constraint.soft, constraint.kind, constraint.rest_inverse_mass
    row.inverse_mass, row.is_friction = inverse_mass, kind == ConstraintKind.FRICTION
    if kind == ConstraintKind.FRICTION:
        row.weight, row.speed = weight_of(softness.first_impedance, inverse_mass), change + softness.damping * rate
        row.lower_impulse, row.upper_impulse = -world.dt * constraint.strength, world.dt * constraint.strength
    elif kind == ConstraintKind.LIMIT:
        value = constraint.coordinate.value
        is_low, is_high = value < constraint.lower, value > constraint.upper
        violation = select(is_low, value - constraint.lower, select(is_high, value - constraint.upper, 0.0))
        impedance = impedance_at(softness, violation)
        row.weight = weight_of(impedance, inverse_mass)
        row.speed = change + reference_of(softness, impedance, violation, rate)
        row.lower_impulse, row.upper_impulse = select(is_high, -inf, 0.0), select(is_low, inf, 0.0)
        world.soft.is_constrained |= is_low | is_high
        return
    else:
        is_forward = rate + change > 0.0
        row.weight = weight_of(VELOCITY_LIMIT_IMPEDANCE, inverse_mass)
        row.speed = change + rate - select(is_forward, constraint.max_speed, constraint.min_speed)
        row.lower_impulse = select(is_forward, constraint.lower_impulse, 0.0)
        row.upper_impulse = select(is_forward, 0.0, constraint.upper_impulse)
    world.soft.is_constrained = True


@optional_stage(has(Coupling))
def add_coupling_rows(world: World, couplings: Table[Coupling]) -> None:
    for coupling in couplings:
        error, slope, _ = coupling_terms(coupling)
        span = _span_of(coupling.follower, world.ground.last_dof, len(world.v))
        block = new_block(world, 1, *_span_of(coupling.leader, *span))
        row, impedance = block.rows[0], impedance_at(coupling.soft, error)
        _add_terms(row, coupling.follower, 1.0)
        _add_terms(row, coupling.leader, -slope)
        rate, change = speeds_along(block, row)
        row.inverse_mass, row.lower_impulse, row.upper_impulse = coupling.rest_inverse_mass, -inf, inf
        row.weight = weight_of(impedance, coupling.rest_inverse_mass) * (1.0 - coupling.off)
        row.speed = change + reference_of(coupling.soft, impedance, error, rate)
        world.soft.is_constrained = True
