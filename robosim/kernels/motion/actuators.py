"""Actuators, summed into one drive for each joint or tendon.

A drive's force falls with the speed at the end of the step, and is clamped. While a joint's drive is within its
clamp it is *folded* into the joint's force and inertia, which costs nothing. One that reaches its clamp, and any
on a tendon, becomes a row instead. Both ways give the same exact answer. The soft model has `explicit_actuators`.
"""

from robosim.kernels.constraints.coordinates import rate_of
from robosim.kernels.language import (
    Mask,
    Real,
    Table,
    any_lane,
    clamp,
    has,
    kernel,
    maximum,
    minimum,
    optional_stage,
    part,
    select,
)
from robosim.kernels.math.algebra import Vec3, dot
from robosim.kernels.records.mechanism import Actuator, Drive, Mechanism
from robosim.kernels.records.world import World, if_rigid

NOW, HALF_WAY, STEP_END = 0, 1, 2


@optional_stage(if_rigid(has(Drive)))
def apply_actuators(world: World, mechanism: Mechanism, horizon: float, moment: int) -> None:
    """Add the drives' forces, and prepare their constraints. `moment` says how far into the step activations are."""
    for drive in mechanism.drives:
        drive.steady = drive.force = drive.slope = drive.min_force = drive.max_force = 0.0
    for actuator in mechanism.actuators:
        _add_actuator(actuator, input_of(world, actuator, moment), horizon)
    for drive in mechanism.drives:  # Tendons come first, since a joint's clamp includes their pull.
        _close_drive(drive)
        if horizon > 0.0 and mechanism.has_stiff_drives:
            _prepare_constraints(drive, horizon)
        else:
            drive.constraint.side = 0.0
        is_row = drive.constraint.side != 0.0
        if drive.is_on_joint:
            _fold(drive, select(is_row, 0.0, 1.0), horizon)
        else:
            for term in drive.constraint.coordinate.terms:
                term.dof.actuation += term.coefficient * select(is_row, 0.0, drive.force)
    for dof in mechanism.dofs:
        dof.force += dof.actuation


@kernel
def control_of(world: World, actuator: Actuator) -> Real:
    return clamp(world.arrived_ctrl[actuator.control_index], actuator.control_lower, actuator.control_upper)


@kernel
def input_of(world: World, actuator: Actuator, moment: int) -> Real:
    control = control_of(world, actuator)
    if not actuator.has_activation:
        return control
    if moment == NOW and not actuator.acts_early:
        return actuator.activation
    gain = actuator.half_step_gain if moment == HALF_WAY else actuator.step_gain
    activation = actuator.activation + gain * (control - actuator.leak * actuator.activation)
    return clamp(activation, actuator.activation_lower, actuator.activation_upper)


@kernel
def force_terms(actuator: Actuator, signal: Real) -> Vec3:
    """Return the force as the factors of 1, of the length and of the speed."""
    return actuator.gain * signal + actuator.bias


@kernel
def _add_actuator(actuator: Actuator, signal: Real, horizon: float) -> None:
    drive, gear = actuator.drive, actuator.gear
    rate = gear * rate_of(drive.constraint.coordinate)
    terms = force_terms(actuator, signal)
    force = dot(terms, Vec3(1.0, actuator.length_gear * drive.constraint.coordinate.value, rate))
    clamped = clamp(force, actuator.force_lower, actuator.force_upper)
    lever = gear * actuator.strength
    if horizon == 0.0 or not actuator.is_implicit:
        drive.steady += lever * clamped
        return
    # Actuators on one drive share one clamp, so one that is at its own counts as steady.
    is_steady = (force != clamped) & actuator.shares_drive
    by_length, by_rate = minimum(terms.y, 0.0), minimum(terms.z, 0.0)
    one_end, other_end = gear * actuator.force_lower, gear * actuator.force_upper
    drive.steady += select(is_steady, lever * clamped, 0.0)
    drive.force += select(is_steady, 0.0, lever * (force - by_rate * rate))
    drive.slope -= select(is_steady, 0.0, lever * gear * (by_rate + horizon * by_length))
    drive.min_force += select(is_steady, 0.0, minimum(one_end, other_end) * actuator.strength)
    drive.max_force += select(is_steady, 0.0, maximum(one_end, other_end) * actuator.strength)


@kernel
def _close_drive(drive: Drive) -> None:
    """Apply the clamp on the sum, and narrow it to the forces that the drive gives within its speed limit."""
    steady, constraint = drive.steady, drive.constraint
    if drive.is_on_joint:
        dof = constraint.coordinate.terms[0].dof
        steady += dof.actuation
        dof.actuation = 0.0
    force = drive.force + steady
    least, most = (
        clamp(drive.min_force + steady, constraint.lower, constraint.upper),
        clamp(drive.max_force + steady, constraint.lower, constraint.upper),
    )
    if drive.has_velocity_limit:
        reserve = drive.slope * drive.velocity_limit.upper
        least, most = clamp(force - reserve, least, most), clamp(force + reserve, least, most)
    is_constant = (drive.slope == 0.0) | (least == most)
    drive.force, drive.slope = (
        select(is_constant, clamp(force, least, most), force),
        select(is_constant, 0.0, drive.slope),
    )
    drive.min_force, drive.max_force = least, most


@kernel
def _prepare_constraints(drive: Drive, horizon: float) -> None:
    constraint, is_stiff = drive.constraint, drive.slope > 0.0
    inverse_slope = select(is_stiff, 1.0 / drive.slope, 0.0)
    constraint.min_speed = constraint.max_speed = drive.force * inverse_slope
    constraint.softness = inverse_slope / horizon
    constraint.lower_impulse, constraint.upper_impulse = horizon * drive.min_force, horizon * drive.max_force
    constraint.side = select(is_stiff & ((constraint.warm_impulse != 0.0) | (not drive.is_on_joint)), 1.0, 0.0)
    constraint.impulse = constraint.side * constraint.warm_impulse
    if drive.has_velocity_limit:  # It brakes with whatever force the drive has left.
        drive.velocity_limit.lower_impulse = horizon * minimum(drive.lower - drive.min_force, 0.0)
        drive.velocity_limit.upper_impulse = -horizon * minimum(drive.max_force - drive.upper, 0.0)


@kernel
def _fold(drive: Drive, share: Real, horizon: float) -> None:
    dof = drive.constraint.coordinate.terms[0].dof
    dof.force += share * (drive.force - drive.slope * dof.speed)
    dof.added_inertia += share * horizon * drive.slope


@optional_stage(if_rigid(has(Drive)))
def unfold_saturated_drives(world: World, mechanism: Mechanism, wanted: Mask) -> Mask:
    """Turn each folded drive that `next_speed` takes past its clamp into a row. Return where there was one."""
    found = False
    for drive in mechanism.drives:
        if drive.is_on_joint:
            force = drive.force - drive.slope * rate_of(drive.constraint.coordinate)
            is_past = wanted & (drive.constraint.side == 0.0) & ((force < drive.min_force) | (force > drive.max_force))
            if any_lane(is_past):
                _fold(drive, select(is_past, -1.0, 0.0), world.dt)
                drive.constraint.side = select(is_past, 1.0, drive.constraint.side)
                found |= is_past
    return found


@kernel
def add_efforts(world: World, mechanism: Mechanism, efforts: Table[Real], factor: Real) -> None:
    """Add a multiple of what the actuators give in the planned step."""
    for dof in mechanism.dofs:
        efforts[dof.v_index] += factor * dof.actuation
    for drive in mechanism.drives:
        coordinate = drive.constraint.coordinate
        force = (drive.constraint.impulse + drive.velocity_limit.impulse) / world.dt
        if drive.is_on_joint and not world.is_soft:
            force += select(drive.constraint.side == 0.0, drive.force - drive.slope * rate_of(coordinate), 0.0)
        for term in coordinate.terms:
            efforts[term.dof.v_index] += factor * term.coefficient * force


@optional_stage(has(Drive))
def sum_actuator_impulses(world: World, wanted: Mask) -> None:
    for mechanism in world.mechanisms:
        if len(mechanism.drives) and not mechanism.is_asleep:
            add_efforts(world, mechanism, world.actuator_impulses, select(wanted, world.dt, 0.0))


@kernel
def planned_force(world: World, actuator: Actuator) -> Real:
    """Return the force that an actuator gives in the planned step, before its gear."""
    coordinate, terms = actuator.drive.constraint.coordinate, force_terms(actuator, input_of(world, actuator, NOW))
    rate, next_rate = 0.0, actuator.gear * rate_of(coordinate)
    for term in coordinate.terms:
        rate += actuator.gear * term.coefficient * world.v[term.dof.v_index]
    force = dot(terms, Vec3(1.0, actuator.length_gear * coordinate.value, rate))
    if actuator.is_implicit and not world.is_soft:
        force += minimum(terms.z, 0.0) * (next_rate - rate) + world.dt * minimum(terms.y, 0.0) * next_rate
    return actuator.strength * clamp(force, actuator.force_lower, actuator.force_upper)


@optional_stage(has(Drive))
def advance_actuators(world: World, mechanism: Mechanism, wanted: Mask) -> None:
    """Step the activations, and let each drive that has left its clamp be folded again."""
    for actuator in mechanism.actuators:
        if actuator.has_activation:
            actuator.activation = select(wanted, input_of(world, actuator, STEP_END), actuator.activation)
    for drive in part(mechanism.drives, 0, 0 if world.is_soft else len(mechanism.drives)):
        constraint = drive.constraint
        if drive.is_on_joint:
            constraint.impulse = select(
                (constraint.impulse > constraint.lower_impulse) & (constraint.impulse < constraint.upper_impulse),
                0.0,
                constraint.impulse,
            )
