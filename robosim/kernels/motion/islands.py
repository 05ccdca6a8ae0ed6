"""The velocities at the end of a step, for mechanisms that act on each other."""

from robosim.kernels.constraints.scalar import (
    activate_broken_constraints,
    add_constraint_rows,
    keep_impulses,
    prepare_constraints,
)
from robosim.kernels.constraints.solver import solve_rows
from robosim.kernels.language import (
    Mask,
    Table,
    any_lane,
    clamp,
    clear,
    has,
    kernel,
    maximum,
    optional_stage,
    select,
    stage,
)
from robosim.kernels.motion.actuators import unfold_saturated_drives
from robosim.kernels.motion.free_motion import find_forces, find_free_speeds
from robosim.kernels.motion.midpoint import solve_midpoint_rule
from robosim.kernels.records.mechanism import Mechanism, ScalarConstraint
from robosim.kernels.records.scene import Geom
from robosim.kernels.records.world import World, if_rigid
from robosim.kernels.tree.aba import prepare_whitening, unwhiten
from robosim.tables.solver_constants import ACTIVE_SET_PASSES


@stage
def move_freely(world: World, mechanism: Mechanism) -> None:
    """Find the velocities that forces, cycles and couplings alone would give.

    A stored velocity belongs to the middle of the last step. Coriolis forces need the one at its end, which is
    extrapolated along the `trend`; with the stored one, as in plain Euler, anything that spins gains energy.
    What turns fast passes smoothly over to the midpoint rule.
    """
    step_ratio = 0.0
    for dof in mechanism.dofs:
        dof.speed = speed = world.v[dof.v_index]
        dof.mid_speed, step_ratio = speed + 0.5 * dof.trend, maximum(abs(speed) * dof.per_fast, step_ratio)
    mechanism.midpoint_failed = False
    mechanism.has_free_speeds = (step_ratio > 1.0) | (not world.is_soft or world.uses_rk4 or mechanism.has_factors)
    find_forces(world, mechanism)
    if any_lane(mechanism.has_free_speeds):
        find_free_speeds(world, mechanism, True)
    if any_lane(step_ratio > 1.0):
        mechanism.midpoint_failed = solve_midpoint_rule(world, mechanism, clamp(2.0 * (step_ratio - 1.0), 0.0, 1.0))


@optional_stage(lambda tables: if_rigid(has(ScalarConstraint))(tables) and not has(Geom)(tables))
def constrain(world: World, mechanism: Mechanism) -> None:
    """Correct `next_speed` for the constraints. Whatever a solution breaks joins the rows of the next."""
    is_new = prepare_constraints(world, mechanism, True)
    for _ in range(ACTIVE_SET_PASSES):
        is_new |= activate_constraints(world, mechanism, True)
        if world.is_full or not any_lane(is_new):
            break
        solve_constraints(world, mechanism, is_new)
        is_new = False


@kernel
def activate_constraints(world: World, mechanism: Mechanism, wanted: Mask) -> Mask:
    """Make rows of the bounds and drives that `next_speed` takes too far. Return where there was one."""
    is_new = activate_broken_constraints(mechanism.bounds, wanted)
    if mechanism.has_stiff_drives:
        is_saturated = unfold_saturated_drives(world, mechanism, wanted)
        if any_lane(is_saturated):
            find_free_speeds(world, mechanism, False)
            is_new |= is_saturated
    return is_new


@optional_stage(if_rigid(has(ScalarConstraint)))
def solve_constraints(world: World, mechanism: Mechanism, wanted: Mask) -> None:
    """Set `next_speed` to `free_speed` plus what the active constraints add, in the wanted worlds."""
    add_island_constraints(world, mechanism.alone, False, wanted)
    if not world.is_full:
        solve_rows(world, wanted)
        take_solution(world, mechanism.alone, wanted)


@kernel
def add_island_constraints(world: World, island: Table[int], only_limits: bool, wanted: Mask) -> None:
    world.row_count = world.entry_count = world.nonzero_count = 0
    for index in island:
        mechanism = world.mechanisms[index]
        prepare_whitening(mechanism)
        clear(mechanism.shift)
        add_constraint_rows(world, mechanism, mechanism.limits if only_limits else mechanism.constraints, wanted)
    world.plain_row_count = world.row_count


@kernel
def take_solution(world: World, island: Table[int], wanted: Mask) -> None:
    for index in island:
        mechanism = world.mechanisms[index]
        keep_impulses(mechanism, wanted)
        unwhiten(mechanism)
        for dof in mechanism.dofs:
            dof.next_speed = select(wanted, dof.free_speed + dof.change, dof.next_speed)
