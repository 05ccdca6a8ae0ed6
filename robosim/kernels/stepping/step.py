"""One step: plan it, check it, and only then change the state."""

from robosim.kernels.collision.warm_start import store_warm_starts
from robosim.kernels.constraints.statistics import count_step, note_long_step, start_statistics
from robosim.kernels.contact.adhesion import advance_adhesions
from robosim.kernels.contact.pipeline import forward_with_contacts
from robosim.kernels.language import (
    Mask,
    Real,
    any_lane,
    clamp,
    formula,
    kernel,
    maximum,
    minimum,
    no,
    optional_stage,
    select,
    stage,
)
from robosim.kernels.motion.actuators import advance_actuators, sum_actuator_impulses
from robosim.kernels.motion.delays import delay_controls, remember_controls
from robosim.kernels.motion.energy import keep_energy, predict_energy
from robosim.kernels.motion.islands import constrain, move_freely
from robosim.kernels.motion.mocap import advance_mocaps, aim_mocaps
from robosim.kernels.motion.momentum import keep_momentum, predict_momentum
from robosim.kernels.motion.motors import advance_motors
from robosim.kernels.motion.projection import finish_positions
from robosim.kernels.motion.sleep import fall_asleep
from robosim.kernels.readings.forces import sum_contact_impulses
from robosim.kernels.readings.sampling import remember_samples
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World, if_rigid
from robosim.kernels.soft.islands import solve_soft_island
from robosim.kernels.stepping.rk4 import refine_by_rk4
from robosim.kernels.tree.kinematics import displace_dof, turn_bodies
from robosim.tables.solver_constants import HIGHEST_SPEED, LIMIT_ROUNDING, OPEN_ERROR


@stage
def forward(world: World) -> None:
    """Find every `next_speed` and `position_correction`, leaving the state as it is."""
    start_statistics(world)
    if len(world.control_history):
        delay_controls(world)
    if len(world.mocaps):
        aim_mocaps(world)
    if world.has_contacts:
        forward_with_contacts(world)
    else:
        for mechanism in world.mechanisms:
            if not mechanism.is_asleep:
                move_freely(world, mechanism)
                if world.is_soft:
                    solve_soft_island(world, mechanism.alone)
                elif len(mechanism.constraints):
                    constrain(world, mechanism)


@stage
def take_step(world: World) -> None:
    """Advance every world that has not diverged, unless the rows ran out of room."""
    if not world.is_planned:
        forward(world)
    world.known, world.is_planned = 0, False
    if world.is_full:
        return
    if world.sums_efforts:
        sum_actuator_impulses(world, no(world.has_diverged))
    if world.uses_rk4:
        refine_by_rk4(world)
    is_healthy = no(world.has_diverged)
    for mechanism in world.mechanisms:
        if not mechanism.is_asleep:
            step_ratio = select(mechanism.midpoint_failed, 1.5, 0.0)
            for dof in mechanism.dofs:
                is_healthy &= abs(dof.next_speed) < HIGHEST_SPEED
                step_ratio = maximum(abs(dof.next_speed) * dof.per_too_fast, step_ratio)
            if any_lane(step_ratio > 1.0):
                note_long_step(world, mechanism, select(step_ratio > 1.0, step_ratio, 0.0))
    world.has_diverged = no(is_healthy)
    if not any_lane(is_healthy):
        return
    count_step(world, is_healthy)
    world.steps_taken += select(is_healthy, 1.0, 0.0)
    world.summed_steps += select(is_healthy, 1.0, 0.0)
    if world.has_contacts:
        if not world.is_soft:
            store_warm_starts(world, is_healthy)
        sum_contact_impulses(world, world.contact_impulses, select(is_healthy, 1.0, 0.0))
    if len(world.adhesions):
        advance_adhesions(world, is_healthy)
    if len(world.samplings):
        remember_samples(world, is_healthy)
    if len(world.control_history):
        remember_controls(world, is_healthy)
    if len(world.motors):
        advance_motors(world, is_healthy)
    if len(world.mocaps):
        advance_mocaps(world, is_healthy)
    for mechanism in world.mechanisms:
        if not mechanism.is_asleep:
            _advance(world, mechanism, is_healthy)
    if world.allows_sleep:
        fall_asleep(world)
    world.is_full = False  # A correction that lacked room goes on in the next step.


@kernel
def _advance(world: World, mechanism: Mechanism, wanted: Mask) -> None:
    dt, q, v, is_corrected = world.dt, world.q, world.v, world.has_contacts or world.uses_rk4
    turn = energy = 0.0
    for dof in mechanism.dofs:
        change = dof.next_speed - dof.speed
        dof.trend, dof.last_change = _trend(change, dof.last_change), change
        turn = maximum(maximum(abs(dof.next_speed), abs(dof.speed)) * dof.per_guarded, turn)
    is_guarded = wanted & (turn > 1.0) & no(mechanism.is_smooth)
    mechanism.energy_balance = select(wanted & no(is_guarded), 0.0, mechanism.energy_balance)
    mechanism.withheld_energy = select(wanted & no(is_guarded), 0.0, mechanism.withheld_energy)
    mechanism.newton_debt = maximum(mechanism.newton_debt + mechanism.newton_cost, 0.0)
    if is_corrected or len(mechanism.constraints) or world.is_soft:
        for dof in mechanism.dofs:
            push = dof.next_speed - dof.free_speed
            dof.push_trend, dof.last_push = _trend(push, dof.last_push), push
    if world.is_soft:
        for dof in mechanism.dofs:
            dof.warm_change = select(wanted, dof.solved_change, 0.0)
    if any_lane(is_guarded):
        energy = predict_energy(world, mechanism)
    is_free_floating = False
    if mechanism.is_free_floating and not mechanism.has_factors and any_lane(no(mechanism.has_external_contact)):
        is_free_floating = wanted & no(mechanism.has_external_contact) & predict_momentum(world, mechanism)
    for dof in mechanism.dofs:
        speed = dof.next_speed
        v[dof.v_index] = select(wanted, speed, dof.speed)
        displace_dof(q, dof, dt * speed + dof.position_correction if is_corrected else dt * speed, wanted)
    if len(mechanism.turning_bodies):
        turn_bodies(q, mechanism, wanted)
    if len(mechanism.drives):
        advance_actuators(world, mechanism, wanted)
    if len(mechanism.constraints) + len(mechanism.equations) and not world.is_soft:
        _finish_constraints(world, mechanism, wanted)
    if any_lane(is_free_floating):
        keep_momentum(world, mechanism, is_free_floating)
    if any_lane(is_guarded):
        keep_energy(world, mechanism, energy, is_free_floating, is_guarded)


@formula
def _trend(change: Real, before: Real) -> Real:
    """Return the smaller of two changes in a row, or none if they disagree: an impact is no trend."""
    return clamp(change, minimum(before, 0.0), maximum(before, 0.0))


@optional_stage(if_rigid())
def _finish_constraints(world: World, mechanism: Mechanism, wanted: Mask) -> None:
    for constraint in mechanism.constraints:
        constraint.warm_impulse = constraint.impulse
    may_be_off = wanted & (len(mechanism.equations) > 0)
    for constraint in mechanism.limits:
        if constraint.q_index < 0:
            may_be_off |= wanted
        else:
            position = world.q[constraint.q_index]
            within = clamp(position, constraint.lower, constraint.upper)
            is_near = abs(position - within) < LIMIT_ROUNDING * constraint.scale
            world.q[constraint.q_index] = select(is_near & wanted, within, position)
            may_be_off |= wanted & no(is_near)
    if any_lane(may_be_off):
        finish_positions(world, mechanism, may_be_off)
        is_open = may_be_off & (mechanism.open_error > OPEN_ERROR)
        world.widest_error = maximum(select(is_open, mechanism.open_error, 0.0), world.widest_error)
        world.has_warning |= any_lane(is_open)
