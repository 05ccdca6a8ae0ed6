"""Implicit damping, which follows the soft constraints as it does in MuJoCo.

With x what the constraints gave and B the damping times the step, the change of velocity is (M + B)⁻¹ M x.
"""

from math import inf

from robosim.kernels.language import Mask, Table, any_lane, has, kernel, maximum, optional_stage, part, select, stage
from robosim.kernels.records.mechanism import Mechanism, ScalarConstraint
from robosim.kernels.records.world import World
from robosim.kernels.soft.hessian import solve_newton_step
from robosim.kernels.soft.newton import assemble_hessian, start_rows
from robosim.kernels.soft.rows import join_terms, new_tendon_row
from robosim.tables.kinds import ConstraintKind

_HAS_TENDON_DAMPERS = has(Mechanism, "has_tendon_dampers")


@kernel
def _tendon_dampers(mechanism: Mechanism) -> Table[ScalarConstraint]:
    start = len(mechanism.soft_constraints)
    return part(mechanism.constraints, start, len(mechanism.constraints) - start)


@kernel
def find_damped(world: World, mechanism: Mechanism) -> Mask:
    """Return where a mechanism has any implicit damping."""
    found = prepare_tendon_dampers(world, mechanism) if mechanism.has_tendon_dampers else False
    if not mechanism.has_factors:  # Its free motion has had it.
        for dof in mechanism.dofs:
            found |= dof.added_inertia != dof.armature
    return found


@optional_stage(_HAS_TENDON_DAMPERS)
def prepare_tendon_dampers(world: World, mechanism: Mechanism) -> Mask:
    """Add their forces. Leave the implicit part of each in its `allowance`, and return where there is one."""
    found, implicit = False, world.soft.damps_actuators_implicitly
    for constraint in _tendon_dampers(mechanism):
        constraint.allowance = constraint.strength
        if constraint.kind == ConstraintKind.DAMPER:
            rate, damping = 0.0, world.dt * constraint.strength
            for term in constraint.coordinate.terms:
                rate += term.coefficient * term.dof.speed
            for term in constraint.coordinate.terms:
                term.dof.force -= term.coefficient * constraint.strength * rate
            constraint.impulse = -damping * rate
            constraint.allowance = damping if implicit else maximum(damping - constraint.explicit_inertia, 0.0)
        if any_lane(constraint.allowance > 0.0):
            join_terms(constraint.coordinate, world.ground.last_dof)
            found |= constraint.allowance > 0.0
    return found


@stage
def damp(world: World, island: Table[int], is_solved: Mask, wanted: Mask) -> None:
    """Correct each `change`. Where the constraints were not solved for, find the whole of it."""
    system = world.soft
    system.joint_rows, system.blocks = part(system.row_buffer, 0, 0), part(system.block_buffer, 0, 0)
    system.row_count = world.entry_count = 0
    for index in island:
        mechanism = world.mechanisms[index]
        for dof in mechanism.dofs:
            damping = 0.0 if mechanism.has_factors else dof.added_inertia - dof.armature
            system.mass[dof.row_start + dof.depth] += damping
            dof.change = select(is_solved, dof.change, 0.0)
            dof.gradient = select(is_solved, damping * dof.change, -dof.free_impulse)
        if mechanism.has_tendon_dampers:
            _add_tendon_dampers(world, mechanism)
    if len(system.blocks):
        start_rows(system, True)
        assemble_hessian(system)
    solve_newton_step(world, island, system.hessian if len(system.blocks) else system.mass)
    for index in island:
        for dof in world.mechanisms[index].dofs:
            dof.change += select(wanted, dof.direction, 0.0)


@optional_stage(_HAS_TENDON_DAMPERS)
def _add_tendon_dampers(world: World, mechanism: Mechanism) -> None:
    for constraint in _tendon_dampers(mechanism):
        if any_lane(constraint.allowance > 0.0):
            row, _, change = new_tendon_row(world, constraint.coordinate)
            row.weight, row.speed, row.lower_impulse, row.upper_impulse = constraint.allowance, change, -inf, inf
