"""One step: plan it, check it, and only then change the state."""

from robosim.kernels.collision.memory import remember_contacts
from robosim.kernels.constraints.tally import count_step, note_haste, start_tally
from robosim.kernels.contact.planning import plan_with_contacts
from robosim.kernels.language import Mask, Real, any_lane, clamp, formula, kernel, maximum, minimum, no, select, stage
from robosim.kernels.motion.actuators import advance_actuators
from robosim.kernels.motion.energy import foresee_energy, keep_energy
from robosim.kernels.motion.islands import constrain, move_freely
from robosim.kernels.motion.mocap import advance_mocaps, aim_mocaps
from robosim.kernels.motion.momentum import foresee_momentum, keep_momentum
from robosim.kernels.motion.projection import finish_positions
from robosim.kernels.motion.sleep import fall_asleep
from robosim.kernels.queries.readings import report_forces, sum_contact_impulses
from robosim.kernels.queries.sensors import read_sensors
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World
from robosim.kernels.stepping.rk4 import refine_by_rk4
from robosim.kernels.tree.kinematics import displace_dof, turn_bodies

HIGHEST_SPEED = 1e10
_ROUNDING = 1e-7


@stage
def plan_step(world: World) -> None:
    """Find every `next_speed` and `nudge`, leaving the state as it is."""
    start_tally(world)
    if len(world.mocaps):
        aim_mocaps(world)
    if world.has_contacts:
        plan_with_contacts(world)
    else:
        for mechanism in world.mechanisms:
            if not mechanism.is_asleep:
                move_freely(world, mechanism)
                if len(mechanism.laws):
                    constrain(world, mechanism)
    if world.reports_forces:
        report_forces(world)
        if world.senses:
            read_sensors(world)


@stage
def take_step(world: World) -> None:
    """Advance every world that has not diverged, unless the rows ran out of room."""
    plan_step(world)
    if world.is_full:
        return
    if world.uses_rk4:
        refine_by_rk4(world)
    is_healthy = no(world.has_diverged)
    for mechanism in world.mechanisms:
        if not mechanism.is_asleep:
            haste = select(mechanism.is_unsettled, 1.5, 0.0)
            for dof in mechanism.dofs:
                is_healthy &= abs(dof.next_speed) < HIGHEST_SPEED
                haste = maximum(abs(dof.next_speed) * dof.per_too_fast, haste)
            if any_lane(haste > 1.0):
                note_haste(world, mechanism, select(haste > 1.0, haste, 0.0))
    world.has_diverged = no(is_healthy)
    if not any_lane(is_healthy):
        return
    count_step(world, is_healthy)
    world.steps_taken += select(is_healthy, 1.0, 0.0)
    if world.has_contacts:
        remember_contacts(world, is_healthy)
        sum_contact_impulses(world, world.contact_impulses, select(is_healthy, 1.0, 0.0))
        world.summed_steps += select(is_healthy, 1.0, 0.0)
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
    dt, q, v, is_nudged = world.dt, world.q, world.v, world.has_contacts or world.uses_rk4
    turn = energy = 0.0
    for dof in mechanism.dofs:
        change = dof.next_speed - dof.speed
        dof.trend, dof.last_change = _trend(change, dof.last_change), change
        turn = maximum(maximum(abs(dof.next_speed), abs(dof.speed)) * dof.per_guarded, turn)
    is_guarded = wanted & (turn > 1.0) & no(mechanism.is_smooth)
    mechanism.energy_balance = select(wanted & no(is_guarded), 0.0, mechanism.energy_balance)
    mechanism.withheld_energy = select(wanted & no(is_guarded), 0.0, mechanism.withheld_energy)
    if any_lane(is_guarded):
        energy = foresee_energy(world, mechanism)
    if is_nudged or len(mechanism.laws):
        for dof in mechanism.dofs:
            push = dof.next_speed - dof.free_speed
            dof.push_trend, dof.last_push = _trend(push, dof.last_push), push
    is_adrift = False
    if mechanism.is_adrift and not mechanism.has_factors and any_lane(no(mechanism.is_borne)):
        is_adrift = wanted & no(mechanism.is_borne) & foresee_momentum(world, mechanism)
    for dof in mechanism.dofs:
        speed = dof.next_speed
        v[dof.v_index] = select(wanted, speed, dof.speed)
        displace_dof(q, dof, dt * speed + dof.nudge if is_nudged else dt * speed, wanted)
    if len(mechanism.turning_bodies):
        turn_bodies(q, mechanism, wanted)
    if len(mechanism.laws) + len(mechanism.equations) + len(mechanism.drives):
        _settle(world, mechanism, wanted)
    if any_lane(is_adrift):
        keep_momentum(world, mechanism, is_adrift)
    if any_lane(is_guarded):
        keep_energy(world, mechanism, energy, is_adrift, is_guarded)


@formula
def _trend(change: Real, before: Real) -> Real:
    """Return the smaller of two changes in a row, or none if they disagree: an impact is no trend."""
    return clamp(change, minimum(before, 0.0), maximum(before, 0.0))


@stage
def _settle(world: World, mechanism: Mechanism, wanted: Mask) -> None:
    if len(mechanism.drives):
        advance_actuators(world, mechanism, wanted)
    for law in mechanism.laws:
        law.warm_impulse = law.impulse
    may_be_off = wanted & (len(mechanism.equations) > 0)
    for law in mechanism.limits:
        if law.q_index < 0:
            may_be_off |= wanted
        else:
            position = world.q[law.q_index]
            within = clamp(position, law.lower, law.upper)
            is_near = abs(position - within) < _ROUNDING * law.scale
            world.q[law.q_index] = select(is_near & wanted, within, position)
            may_be_off |= wanted & no(is_near)
    if any_lane(may_be_off):
        finish_positions(world, mechanism, may_be_off)
        world.widest_error = maximum(select(may_be_off, mechanism.open_error, 0.0), world.widest_error)
