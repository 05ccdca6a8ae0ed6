"""Corrects positions after a step, by Newton's method in the metric of the mass matrix."""

from robosim.kernels.constraints.coordinates import measure_coordinates
from robosim.kernels.constraints.equalities import build_equations, meet_equations, pick_strong_directions
from robosim.kernels.constraints.laws import engage_broken_laws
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
from robosim.kernels.motion.islands import solve_laws
from robosim.kernels.records.mechanism import Equation, Law, Mechanism
from robosim.kernels.records.world import World
from robosim.kernels.tree.aba import articulate
from robosim.kernels.tree.kinematics import displace, move_bodies

_ITERATIONS, _LIMIT_ATTEMPTS = 20, 4
# All in radians, or in lengths of the mechanism.
_LONGEST_MOVE = 0.3
_RECOVERY = 0.02  # How far one step brings a joint back towards a limit that it started beyond.
_LIMIT_TOLERANCE = 1e-10


@optional_stage(lambda tables: has(Law)(tables) or has(Equation)(tables))
def finish_positions(world: World, mechanism: Mechanism, wanted: Mask) -> None:
    """Correct the positions after a step. What the step itself opened is taken from its velocity too, as in RATTLE.

    Else a direction that was left free would gather speed while its position is pulled back.
    """
    is_own_doing = wanted & mechanism.was_shut & no(mechanism.is_smooth) & _follows_bodies(mechanism)
    for dof in mechanism.dofs:
        dof.correction = 0.0
        is_own_doing &= dof.nudge == 0.0
    correct_positions(world, mechanism, wanted, True)
    if any_lane(is_own_doing):
        for dof in mechanism.dofs:
            world.v[dof.v_index] += select(is_own_doing, dof.correction * (1.0 / world.dt), 0.0)


@kernel
def _follows_bodies(mechanism: Mechanism) -> bool:
    return len(mechanism.cycles) > 0 or mechanism.has_cables


@stage
def correct_positions(world: World, mechanism: Mechanism, is_open: Mask, obeys_limits: bool) -> None:
    """Shut the cycles and couplings, and bring coordinates back within their limits."""
    last_error = 1e300
    for iteration in range(_ITERATIONS + 1):
        if _follows_bodies(mechanism):
            move_bodies(world, mechanism)
        measure_coordinates(world, mechanism)
        error = _equality_error(mechanism)
        excess, allowed = _limit_excess(mechanism, iteration == 0) if obeys_limits else (0.0, 0.0)
        is_noise = error < 3.0 * mechanism.noise
        # While a joint is still on its way back to its range, a loop may have to wait for it.
        mechanism.open_error = select(is_open, select((allowed > 0.0) | is_noise, 0.0, error), mechanism.open_error)
        # Redundant equations that disagree can never all hold; their error stops falling.
        is_closing = select(error < 1e-9, error < 0.5 * last_error, abs(last_error - error) > 0.01 * error)
        is_beyond = (excess > _LIMIT_TOLERANCE) & (iteration < _LIMIT_ATTEMPTS)
        is_open &= ((error > mechanism.tolerance) & is_closing) | is_beyond
        if iteration == _ITERATIONS or not any_lane(is_open):
            break
        last_error = error
        # While a loop is open its redundant equations look independent, to about the size of the error.
        _move_closer(world, mechanism, clamp(10.0 * error, 1e-8, 0.03), is_open, obeys_limits)


@kernel
def _equality_error(mechanism: Mechanism) -> Real:
    build_equations(mechanism)
    error = 0.0
    for equation in mechanism.equations:
        equation.wanted = -equation.error
        error = maximum(abs(equation.error), error)
    return error


@kernel
def _excess(law: Law) -> Real:
    return maximum(maximum(law.lower - law.coordinate.value, law.coordinate.value - law.upper), 0.0)


@kernel
def _limit_excess(mechanism: Mechanism, is_first: bool) -> tuple[Real, Real]:
    """Return the most by which a limit is passed beyond its allowance, and the sum of the allowances."""
    largest, allowed = 0.0, 0.0
    for law in mechanism.limits:
        if is_first:
            law.allowance = maximum(_excess(law) - _RECOVERY * law.scale, 0.0)
        largest = maximum((_excess(law) - law.allowance) / law.scale, largest)
        allowed += law.allowance
    return largest, allowed


@stage
def _move_closer(world: World, mechanism: Mechanism, cutoff: Real, is_open: Mask, obeys_limits: bool) -> None:
    """Take one Newton step. The speeds of the dofs stand for displacements here."""
    if not _follows_bodies(mechanism):
        move_bodies(world, mechanism)
    for attempt in range(2):
        articulate(mechanism)
        for dof in mechanism.dofs:
            dof.free_speed = 0.0
        if not len(mechanism.equations):
            break
        pick_strong_directions(mechanism, cutoff)
        meet_equations(mechanism)
        if attempt or not any_lane(stiffen_if_taut(world, mechanism, 1.0, is_open)):
            break
        _equality_error(mechanism)
    for dof in mechanism.dofs:
        dof.next_speed = dof.free_speed
    if obeys_limits and len(mechanism.limits):
        _keep_within_limits(world, mechanism)
    longest = _LONGEST_MOVE
    for dof in mechanism.dofs:
        longest = maximum(abs(dof.next_speed) / dof.scale, longest)
    for dof in mechanism.dofs:
        dof.displacement = dof.next_speed * (_LONGEST_MOVE / longest)
        is_open &= dof.displacement == dof.displacement
    for dof in mechanism.dofs:
        dof.correction += select(is_open, dof.displacement, 0.0)
    displace(world, mechanism, is_open)


@kernel
def _keep_within_limits(world: World, mechanism: Mechanism) -> None:
    for law in mechanism.laws:
        law.side = law.impulse = 0.0
    for law in mechanism.limits:
        law.slowest = law.lower - law.allowance - law.coordinate.value
        law.fastest = law.upper + law.allowance - law.coordinate.value
    for _ in range(_LIMIT_ATTEMPTS):
        is_new = engage_broken_laws(mechanism.limits, True)
        if not any_lane(is_new):
            break
        solve_laws(world, mechanism, is_new)
