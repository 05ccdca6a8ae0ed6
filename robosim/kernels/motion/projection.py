"""Corrects positions after a step, by Newton's method in the metric of the mass matrix."""

from robosim.kernels.constraints.coordinates import measure_coordinates
from robosim.kernels.constraints.equalities import build_equations, meet_again, meet_equations, pick_strong_directions
from robosim.kernels.constraints.scalar import activate_broken_constraints
from robosim.kernels.constraints.tension import stiffen_if_taut
from robosim.kernels.language import (
    Mask,
    Real,
    any_lane,
    clamp,
    has,
    kernel,
    maximum,
    no,
    optional_stage,
    select,
    stage,
)
from robosim.kernels.motion.islands import solve_constraints
from robosim.kernels.records.mechanism import Cycle, Equation, Mechanism, ScalarConstraint
from robosim.kernels.records.world import World
from robosim.kernels.tree.aba import aba_backward_pass
from robosim.kernels.tree.kinematics import displace, forward_kinematics
from robosim.tables.solver_constants import (
    CHORD_ITERATIONS,
    CHORD_PROGRESS,
    CHORD_RANGE,
    LIMIT_RECOVERY,
    LOOP_ROUNDING,
    PROJECTION_ITERATIONS,
    PROJECTION_LIMIT_PASSES,
    PROJECTION_LIMIT_TOLERANCE,
    PROJECTION_MAX_CUTOFF,
    PROJECTION_MAX_MOVE,
    PROJECTION_MIN_CUTOFF,
    PROJECTION_STALL,
)


@optional_stage(lambda tables: has(ScalarConstraint)(tables) or has(Equation)(tables))
def finish_positions(world: World, mechanism: Mechanism, wanted: Mask) -> None:
    """Correct the positions after a step. What the step itself opened is taken from its velocity too, as in RATTLE.

    Else a direction that was left free would gather speed while its position is pulled back.
    """
    is_own_doing = wanted & mechanism.was_closed & no(mechanism.is_smooth) & _follows_bodies(mechanism)
    for dof in mechanism.dofs:
        dof.projection = 0.0
        is_own_doing &= dof.position_correction == 0.0
    is_open = wanted
    if len(mechanism.cycles) and not world.uses_rk4:
        is_open = _close_by_chord_method(world, mechanism, wanted, is_own_doing & suits_chord_method(mechanism))
    if any_lane(is_open):
        correct_positions(world, mechanism, is_open, True)
    if any_lane(is_own_doing):
        for dof in mechanism.dofs:
            world.v[dof.v_index] += select(is_own_doing, dof.projection * (1.0 / world.dt), 0.0)


@kernel
def suits_chord_method(mechanism: Mechanism) -> Mask:
    """Say where the step had no weak direction, and no limit that pushed."""
    is_regular = mechanism.tension == 0.0
    for constraint in mechanism.limits:
        is_regular &= constraint.impulse == 0.0
    return is_regular


@optional_stage(has(Cycle))
def _close_by_chord_method(world: World, mechanism: Mechanism, wanted: Mask, is_regular: Mask) -> Mask:
    """Iterate with the equations as the step has reduced them. Return where Newton's method is still needed."""
    last_error = 0.0
    for iteration in range(CHORD_ITERATIONS):
        if not any_lane(is_regular):
            break
        forward_kinematics(world, mechanism)
        measure_coordinates(world, mechanism)
        error, excess = _equality_error(mechanism, False), _limit_excess(mechanism, True)[0]
        is_regular &= error < (CHORD_PROGRESS * last_error if iteration else CHORD_RANGE)
        is_regular &= no(excess > PROJECTION_LIMIT_TOLERANCE)
        is_moved = is_regular & (error > mechanism.tolerance) & (error > LOOP_ROUNDING)
        if any_lane(is_moved):
            meet_again(mechanism)
            for dof in mechanism.dofs:
                dof.displacement = dof.change
                dof.projection += select(is_moved, dof.change, 0.0)
            displace(world, mechanism, is_moved)
        is_closed = is_regular & no(is_moved)
        mechanism.open_error = select(is_closed, error, mechanism.open_error)
        wanted, is_regular, last_error = wanted & no(is_closed), is_moved, error
    return wanted


@kernel
def _follows_bodies(mechanism: Mechanism) -> bool:
    return len(mechanism.cycles) > 0 or mechanism.has_cables


@stage
def correct_positions(world: World, mechanism: Mechanism, is_open: Mask, obeys_limits: bool) -> None:
    """Close the cycles and couplings, and bring coordinates back within their limits."""
    last_error = 1e300
    for iteration in range(PROJECTION_ITERATIONS + 1):
        if _follows_bodies(mechanism):
            forward_kinematics(world, mechanism)
        measure_coordinates(world, mechanism)
        error = _equality_error(mechanism, True)
        excess, allowed = _limit_excess(mechanism, iteration == 0) if obeys_limits else (0.0, 0.0)
        is_noise = error < 3.0 * mechanism.noise
        # While a joint is still on its way back to its range, a loop may have to wait for it.
        mechanism.open_error = select(is_open, select((allowed > 0.0) | is_noise, 0.0, error), mechanism.open_error)
        # Redundant equations that disagree can never all hold; their error stops falling.
        is_closing = select(error < 1e-9, error < 0.5 * last_error, abs(last_error - error) > PROJECTION_STALL * error)
        is_beyond = (excess > PROJECTION_LIMIT_TOLERANCE) & (iteration < PROJECTION_LIMIT_PASSES)
        is_open &= ((error > mechanism.tolerance) & (error > LOOP_ROUNDING) & is_closing) | is_beyond
        if iteration == PROJECTION_ITERATIONS or not any_lane(is_open):
            break
        last_error = select(is_beyond, 1e300, error)  # Meeting a limit may open the loop again.
        # While a loop is open its redundant equations look independent, to about the size of the error.
        _move_closer(
            world, mechanism, clamp(10.0 * error, PROJECTION_MIN_CUTOFF, PROJECTION_MAX_CUTOFF), is_open, obeys_limits
        )


@kernel
def _equality_error(mechanism: Mechanism, has_entries: bool) -> Real:
    build_equations(mechanism, has_entries)
    error = 0.0
    for equation in mechanism.equations:
        equation.wanted = -equation.error
        error = maximum(abs(equation.error), error)
    return error


@kernel
def _excess(constraint: ScalarConstraint) -> Real:
    return maximum(
        maximum(constraint.lower - constraint.coordinate.value, constraint.coordinate.value - constraint.upper), 0.0
    )


@kernel
def _limit_excess(mechanism: Mechanism, is_first: bool) -> tuple[Real, Real]:
    """Return the most by which a limit is passed beyond its allowance, and the sum of the allowances."""
    largest, allowed = 0.0, 0.0
    for constraint in mechanism.limits:
        if is_first:
            constraint.allowance = maximum(_excess(constraint) - LIMIT_RECOVERY * constraint.scale, 0.0)
        largest = maximum((_excess(constraint) - constraint.allowance) / constraint.scale, largest)
        allowed += constraint.allowance
    return largest, allowed


@stage
def _move_closer(world: World, mechanism: Mechanism, cutoff: Real, is_open: Mask, obeys_limits: bool) -> None:
    """Take one Newton step. The speeds of the dofs stand for displacements here."""
    if not _follows_bodies(mechanism):
        forward_kinematics(world, mechanism)
    for attempt in range(2):
        aba_backward_pass(mechanism)
        for dof in mechanism.dofs:
            dof.free_speed = 0.0
        if not len(mechanism.equations):
            break
        pick_strong_directions(mechanism, cutoff)
        meet_equations(mechanism)
        if attempt or not any_lane(stiffen_if_taut(world, mechanism, 1.0, is_open)):
            break
        _equality_error(mechanism, True)
    for dof in mechanism.dofs:
        dof.next_speed = dof.free_speed
    if obeys_limits and len(mechanism.limits):
        _keep_within_limits(world, mechanism)
    longest = PROJECTION_MAX_MOVE
    for dof in mechanism.dofs:
        longest = maximum(abs(dof.next_speed) / dof.scale, longest)
    for dof in mechanism.dofs:
        dof.displacement = dof.next_speed * (PROJECTION_MAX_MOVE / longest)
        is_open &= dof.displacement == dof.displacement
    for dof in mechanism.dofs:
        dof.projection += select(is_open, dof.displacement, 0.0)
    displace(world, mechanism, is_open)


@kernel
def _keep_within_limits(world: World, mechanism: Mechanism) -> None:
    for constraint in mechanism.constraints:
        constraint.side = constraint.impulse = 0.0
    for constraint in mechanism.limits:
        constraint.min_speed = constraint.lower - constraint.allowance - constraint.coordinate.value
        constraint.max_speed = constraint.upper + constraint.allowance - constraint.coordinate.value
    for _ in range(PROJECTION_LIMIT_PASSES):
        is_new = activate_broken_constraints(mechanism.limits, True)
        if not any_lane(is_new):
            break
        solve_constraints(world, mechanism, is_new)
