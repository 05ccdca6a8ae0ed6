"""Newton's method on the cost of an island's soft rows, with an exact line search.

Most rows are linear all along a step, and the Hessian has accounted for those. So the line search visits only the
others, only they change the gradient by more than the step foresaw, and a step that has none ends at the minimum.
"""

from robosim.kernels.language import (
    Mask,
    Real,
    Table,
    any_lane,
    copy,
    is_single_precision,
    kernel,
    lane_count,
    part,
    select,
    stage,
)
from robosim.kernels.records.soft import SoftSystem
from robosim.kernels.records.world import World
from robosim.kernels.soft.blocks import (
    add_to_hessian,
    advance_block,
    advance_rows,
    for_rows,
    is_nonlinear,
    line_terms,
    start_block,
    take_trials,
    try_share,
    try_whole_step,
)
from robosim.kernels.soft.cones import meet_bounds
from robosim.kernels.soft.hessian import solve_newton_step
from robosim.kernels.soft.piles import conjugate_gradients, keep_residuals
from robosim.tables.solver_constants import (
    FLOAT32_TOLERANCE,
    LINE_SEARCH_ITERATIONS,
    LINE_SEARCH_TOLERANCE,
    SOFT_PILE_TOLERANCE,
    SOFT_RELATIVE_TOLERANCE,
)


@stage
def minimise_cost(world: World, island: Table[int], wanted: Mask) -> Mask:
    """Improve each dof's `change`, given its `gradient` for the rows' present impulses. Return where that failed."""
    system = world.soft
    tolerance = max(world.tolerance, FLOAT32_TOLERANCE) if is_single_precision(world) else world.tolerance
    is_pile, is_rough = lane_count(world) == 1 and system.is_pile, False
    tolerance *= SOFT_PILE_TOLERANCE if is_pile else 1.0
    start_rows(system, wanted)
    for _ in range(world.max_iterations):
        world.step_iterations += select(wanted, 1.0, 0.0)
        assemble_hessian(system)
        decrement = solve_newton_step(world, island, system.hessian)
        if is_pile:
            decrement, is_rough = conjugate_gradients(world, island, tolerance)
        is_open = _try_whole_step(system, tolerance, wanted)
        share = select(wanted, _search_line(system, decrement, is_open) if any_lane(is_open) else 1.0, 0.0)
        for index in island:
            for dof in world.mechanisms[index].dofs:
                dof.change, dof.gradient = dof.change + share * dof.direction, (1.0 - share) * dof.gradient
        if is_pile:
            keep_residuals(world, island, share)
        _advance(system, share)
        wanted = is_open | is_rough
        if not any_lane(wanted):
            break
    return wanted


@stage
def start_rows(system: SoftSystem, wanted: Mask) -> None:
    for row in system.joint_rows:
        meet_bounds((row,), (row.speed,))
        row.dof.gradient -= take_trials((row,), wanted)[0]
    for block in system.blocks:
        for_rows(start_block, system, block, wanted)


@stage
def assemble_hessian(system: SoftSystem) -> None:
    copy(system.hessian, system.mass)
    for row in system.joint_rows:
        system.hessian[row.dof.row_start + row.dof.depth] += row.stiffness
    for block in system.blocks:
        if not block.is_cone or any_lane(block.rows[0].stiffness > 0.0):
            for_rows(add_to_hessian, system, block)


@stage
def _try_whole_step(system: SoftSystem, tolerance: float, wanted: Mask) -> Mask:
    """List what is not linear along the step, and return where anything is."""
    listed, count, found, tolerances = (
        system.nonlinear_buffer,
        0,
        False,
        (tolerance, SOFT_RELATIVE_TOLERANCE * tolerance),
    )
    for index in range(len(system.joint_rows)):
        row = system.joint_rows[index]
        row.speed_step, row.impulse_step = row.dof.direction, -row.stiffness * row.dof.direction
        meet_bounds((row,), (row.speed + row.speed_step,))
        row.is_nonlinear = is_new = wanted & is_nonlinear((row,), tolerances)
        listed[count], count, found = index, count + any_lane(is_new), found | is_new
    system.nonlinear_rows, start = part(listed, 0, count), count
    for index in range(len(system.blocks)):
        block = system.blocks[index]
        block.is_nonlinear = is_new = wanted & for_rows(try_whole_step, system, block, tolerances)
        listed[count], count, found = index, count + any_lane(is_new), found | is_new
    system.nonlinear_blocks = part(listed, start, count - start)
    return found


@stage
def _search_line(system: SoftSystem, decrement: Real, wanted: Mask) -> Real:
    """Return the share of the step at which the cost is least, but no more than all of it. The trials are of there."""
    share, low, high, low_slope, high_slope = 1.0, 0.0, 1.0, -decrement, 0.0
    for iteration in range(LINE_SEARCH_ITERATIONS):
        slope, curvature = _derivatives_at(system, share, iteration > 0, decrement)
        wanted &= (abs(slope) if iteration else slope) > LINE_SEARCH_TOLERANCE * decrement
        if not any_lane(wanted) or iteration == LINE_SEARCH_ITERATIONS - 1:
            break
        low, low_slope = select(slope < 0.0, (share, slope), (low, low_slope))
        high, high_slope = select(slope < 0.0, (high, high_slope), (share, slope))
        tangent, secant = share - slope / curvature, low + (high - low) * low_slope / (low_slope - high_slope)
        fallback = secant if iteration & 1 == 0 else 0.5 * (low + high)
        share = select(wanted, select((low < tangent) & (tangent < high), tangent, fallback), share)
    return share


@kernel
def _derivatives_at(system: SoftSystem, share: Real, is_new: bool, decrement: Real) -> tuple[Real, Real]:
    slope, curvature = (share - 1.0) * decrement, decrement
    for index in system.nonlinear_rows:
        row = system.joint_rows[index]
        if is_new:
            meet_bounds((row,), (row.speed + select(row.is_nonlinear, share, 1.0) * row.speed_step,))
        first, second = line_terms((row,), (row.stiffness * row.speed_step,), share, row.is_nonlinear)
        slope, curvature = slope + first, curvature + second
    for index in system.nonlinear_blocks:
        first, second = for_rows(try_share, system, system.blocks[index], share, is_new)
        slope, curvature = slope + first, curvature + second
    return slope, curvature


@stage
def _advance(system: SoftSystem, share: Real) -> None:
    for row in system.joint_rows:
        row.dof.gradient -= advance_rows((row,), share, row.is_nonlinear)[0]
    for block in system.blocks:
        for_rows(advance_block, system, block, share)
