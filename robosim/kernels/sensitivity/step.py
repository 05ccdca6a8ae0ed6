"""The derivatives of the next step, by the implicit function theorem.

The step is solved once. Its conditions are then differentiated with the speeds and impulses held: the tree's forces in
closed form, and the rest by differences, which involve no solver and so are good to about seven digits.

The output has 2 nv lines, with columns for q, v, tau, ctrl and `mid_speed`. The last are filled only if something turns
so fast that the midpoint rule sets that speed. A second pass then differentiates the rule, and once the caller has put
the two together, a third finds the positions.
"""

from robosim.kernels.language import clamp, kernel, one_world_stage, padded, part, stage
from robosim.kernels.math.algebra import dot
from robosim.kernels.motion.islands import move_freely
from robosim.kernels.queries.transfers import receive, send
from robosim.kernels.records.derivatives import Solution
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World
from robosim.kernels.sensitivity.conditions import EQUALITY, list_conditions, most_conditions
from robosim.kernels.sensitivity.contacts import find_active_contacts
from robosim.kernels.sensitivity.positions import advance_changes
from robosim.kernels.sensitivity.residuals import add_differences, find_residuals
from robosim.kernels.sensitivity.system import fill_system, solve_system
from robosim.kernels.stepping.driver import look_ahead
from robosim.tables.solver_constants import HIGHEST_SPEED

# What `differentiate_step` returns. A positive number is that of the conditions which it needs room for.
DONE, TURNS_FAST, NEEDS_ROWS, HAS_OTHER_CONDITIONS = 0, -1, -2, -3
OF_THE_STEP, OF_THE_RULE, OF_POSITIONS = 0, 1, 2  # Its tasks.


@one_world_stage
def differentiate_step(world: World, task: int) -> int:
    """Fill `output`. The world's `backup` must pair its state with a place to keep it."""
    send(world, world.backup, 0)
    look_ahead(world, 0)
    outcome = _classify_step(world)
    if outcome in (DONE, TURNS_FAST):
        _do(world, task, outcome == TURNS_FAST)
    receive(world, world.backup, 0)
    world.known, world.is_planned, world.is_fresh = 0, False, True
    return outcome


@kernel
def _do(world: World, task: int, turns_fast: bool) -> None:
    if task == OF_THE_RULE:
        for mechanism in world.mechanisms:
            move_freely(world, mechanism)
    if task != OF_POSITIONS:
        _differentiate_speeds(world, task == OF_THE_RULE, turns_fast)
    for mechanism in world.mechanisms:
        if task == OF_THE_RULE:
            _differentiate_rule(world, mechanism)
        elif task == OF_POSITIONS or not turns_fast:
            advance_changes(world, mechanism, 4 * len(world.v) + len(world.ctrl))


@kernel
def _classify_step(world: World) -> int:
    if world.is_full:
        return NEEDS_ROWS
    is_plain, turns_fast = not (world.has_diverged or world.uses_rk4), False
    for mechanism in world.mechanisms:
        is_plain &= not (mechanism.has_factors or mechanism.midpoint_failed or mechanism.is_taut)
        for dof in mechanism.dofs:
            is_plain &= abs(dof.next_speed) < HIGHEST_SPEED
            turns_fast |= dof.mid_speed != dof.speed + 0.5 * dof.trend
    for contact in part(world.scene.contacts, 0, world.scene.contact_count):
        if dot(contact.impulse + contact.earlier_impulse, contact.normal) > 0.0:
            bounces = contact.target_speed > 0.0 or dot(contact.earlier_impulse, contact.earlier_impulse) > 0.0
            is_plain &= contact.compliance == 0.0 and not bounces
    if not is_plain:
        return HAS_OTHER_CONDITIONS
    if most_conditions(world) > len(world.conditions):
        return most_conditions(world)
    return TURNS_FAST if turns_fast else DONE


@stage
def _differentiate_speeds(world: World, is_free: bool, by_mid_speeds: bool) -> None:
    """Fill the output's lines for δv. If the motion `is_free`, only equalities hold it."""
    solution, nv = world.solution, len(world.v)
    start, longest = nv * padded(3 * nv + 3), padded(nv + len(world.conditions))  # The tree's lines come first.
    solution.speeds = part(world.derivative_scratch, start, nv)
    solution.here, solution.ahead = (
        part(world.derivative_scratch, start + longest, longest),
        part(world.derivative_scratch, start + 2 * longest, longest),
    )
    for mechanism in world.mechanisms:
        for dof in mechanism.dofs:
            solution.speeds[dof.v_index] = dof.next_speed
            dof.mid_error = dof.mid_speed - (dof.speed + 0.5 * dof.trend)  # What the midpoint rule adds.
        for constraint in mechanism.constraints:  # So the same constraints are rows whenever they are prepared again.
            constraint.warm_impulse = constraint.warm_impulse if is_free else constraint.impulse
    solution.active_contacts = part(
        world.active_contacts, 0, find_active_contacts(world) if world.has_contacts and not is_free else 0
    )
    solution.conditions = part(world.conditions, 0, 0)
    find_residuals(world, solution, False, solution.here)
    solution.conditions = part(world.conditions, 0, list_conditions(world, len(solution.active_contacts), is_free))
    size, width = nv + len(solution.conditions), 4 * nv + len(world.ctrl)
    filled = width if by_mid_speeds else width - nv
    solution.stride, solution.by_mid_speeds = padded(size) + padded(filled + 1), by_mid_speeds
    solution.system = part(world.derivative_scratch, start + 3 * longest, size * solution.stride)
    _find_multipliers(world, solution)
    fill_system(world, solution)
    add_differences(world, solution)
    solve_system(world, solution)
    for place in range(nv):
        line = part(solution.system, place * solution.stride + padded(size), filled)
        for column in range(width):
            world.output[(nv + place) * width + column] = line[column] if column < filled else 0.0


@kernel
def _find_multipliers(world: World, solution: Solution) -> None:
    """The step keeps no impulses of equalities. They are those that take up what all others leave."""
    nv, conditions, stride, has_equalities = len(world.v), solution.conditions, solution.stride, False
    for condition in conditions:
        has_equalities |= condition.kind == EQUALITY
    if has_equalities:
        fill_system(world, solution)
        find_residuals(world, solution, False, solution.here)
        for place in range(nv):
            solution.system[(place + 1) * stride - 1] += solution.here[place]
        solve_system(world, solution)
        for index in range(len(conditions)):
            if conditions[index].kind == EQUALITY:
                conditions[index].impulse = solution.system[(nv + index + 1) * stride - 1]


@kernel
def _differentiate_rule(world: World, mechanism: Mechanism) -> None:
    """Turn the lines of the free speeds into those of `mid_speed` − v, a share of half their gain."""
    nv, step_ratio, fastest, is_ruled = len(world.v), 0.0, mechanism.dofs[0], False
    for dof in mechanism.dofs:
        is_ruled |= dof.mid_error != 0.0
        if abs(world.v[dof.v_index]) * dof.per_fast > step_ratio:
            step_ratio, fastest = abs(world.v[dof.v_index]) * dof.per_fast, dof
    share, width = clamp(2.0 * (step_ratio - 1.0), 0.0, 1.0) if is_ruled else 0.0, 4 * nv + len(world.ctrl)
    for dof in mechanism.dofs:
        line = part(world.output, (nv + dof.v_index) * width, width)
        line[nv + dof.v_index] -= 1.0
        for column in range(width):
            line[column] *= 0.5 * share
        if 0.0 < share < 1.0:
            line[nv + fastest.v_index] += dof.mid_error / share * 2.0 * step_ratio / world.v[fastest.v_index]
