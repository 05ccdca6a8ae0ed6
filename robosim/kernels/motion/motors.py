"""PID controllers and DC motors. Each becomes an affine actuator with a clamp, so that its gains stay implicit.

Every part of the chain, from the controller through the voltage limit and the winding to the gear, either scales and
shifts the force or clamps it. So the whole is one line and two bounds, which each part passes on to the next.
"""

from robosim.kernels.constraints.coordinates import rate_of
from robosim.kernels.language import (
    Mask,
    Real,
    Value,
    clamp,
    decay,
    formula,
    has,
    kernel,
    maximum,
    minimum,
    optional_stage,
    select,
    sin_cos,
)
from robosim.kernels.math.algebra import Vec3, dot
from robosim.kernels.motion.actuators import NOW, control_of
from robosim.kernels.records.actuators import Motor
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World


class Force(Value):
    """clamp(`terms` · (1, length, rate), `lower`, `upper`)."""

    terms: Vec3
    lower: Real
    upper: Real


@formula
def _mapped(force: Force, scale: Real, shift: Real) -> Force:
    return Force(force.terms * scale + Vec3(shift, 0.0, 0.0), force.lower * scale + shift, force.upper * scale + shift)


@formula
def _clamped(force: Force, lower: Real, upper: Real) -> Force:
    return Force(force.terms, clamp(force.lower, lower, upper), clamp(force.upper, lower, upper))


@formula
def _value(force: Force, state: Vec3) -> Real:
    return clamp(dot(force.terms, state), force.lower, force.upper)


@optional_stage(has(Motor))
def linearise_motors(world: World, mechanism: Mechanism, horizon: float, moment: int) -> None:
    for index in mechanism.motors:
        motor = world.motors[index]
        actuator, coordinate = motor.actuator, motor.actuator.drive.constraint.coordinate
        state = Vec3(1.0, actuator.length_gear * coordinate.value, actuator.gear * rate_of(coordinate))
        target = control_of(world, actuator)
        if motor.slew_step:
            target = clamp(target, motor.setpoint - motor.slew_step, motor.setpoint + motor.slew_step)
        pushed = control_of(world, motor.force_input) - motor.bias.z * control_of(world, motor.speed_input)
        terms, lost = motor.gain * target + motor.bias + Vec3(pushed, 0.0, 0.0), motor.back_emf * state.z
        force = Force(terms, -motor.stall_force - lost, motor.stall_force - lost)
        if motor.has_extras:
            force = _with_extras(world, motor, force, state, target, moment == NOW)
        else:
            force = _clamped(force, motor.force_lower, motor.force_upper)
        actuator.bias, actuator.force_lower, actuator.force_upper = force.terms, force.lower, force.upper
        if motor.has_curve and actuator.drive.is_on_joint:
            # The bounds are those at the present speed. On the curve, its slope must be implicit too.
            given = clamp(dot(terms, state), motor.force_lower, motor.force_upper)
            slope = select(abs(given + lost) > motor.stall_force, motor.back_emf * actuator.strength, 0.0)
            coordinate.terms[0].dof.added_inertia += horizon * actuator.gear * actuator.gear * slope


@optional_stage(has(Motor, "has_extras"))
def _with_extras(world: World, motor: Motor, force: Force, state: Vec3, target: Real, is_start: bool) -> Force:
    """At the start of a step, also find the states at its end."""
    force = Force(force.terms + Vec3(motor.integral_gain * motor.integral, 0.0, 0.0), force.lower, force.upper)
    resistance = motor.ambient_resistance + motor.resistance_per_kelvin * motor.temperature
    volts = control_of(world, motor.voltage_input) * motor.motor_constant / motor.resistance
    force = _mapped(force, 1.0 / resistance, volts / resistance)
    if motor.current_gain:
        present, gap = motor.motor_constant * motor.current, motor.most_force_gap
        force = _clamped(force, present - gap, present + gap)
        force = _mapped(force, motor.current_gain, (1.0 - motor.current_gain) * present)
    current = _value(force, state) / motor.motor_constant if motor.motor_constant else 0.0
    added = motor.cogging.x * sin_cos(motor.cogging.y * state.y + motor.cogging.z)[0]
    bristle = 0.0
    if motor.bristle_stiffness:
        friction, bristle = _lugre(motor, state.z, world.dt)
        added -= friction
    if is_start:
        motor.next_setpoint, motor.next_bristle = target if motor.slew_step else 0.0, bristle
        motor.next_current = current if motor.current_gain else 0.0
        motor.next_integral = _integrated(motor, target - state.y, world.dt) if motor.integral_gain else 0.0
        if motor.thermal_resistance:
            current = motor.current if motor.current_gain else current
            heat = motor.resistance * resistance * current * current - motor.temperature / motor.thermal_resistance
            motor.next_temperature = motor.temperature + world.dt * heat / motor.thermal_capacitance
    return _mapped(_clamped(force, motor.force_lower, motor.force_upper), 1.0, added)


@kernel
def _integrated(motor: Motor, error: Real, dt: float) -> Real:
    error = select(motor.integral >= motor.integral_limit, minimum(error, 0.0), error)
    error = select(motor.integral <= -motor.integral_limit, maximum(error, 0.0), error)
    return clamp(motor.integral + dt * error, -motor.integral_bound, motor.integral_bound)


@kernel
def _lugre(motor: Motor, rate: Real, dt: float) -> tuple[Real, Real]:
    """Return the friction, and the bristles' next deflection z, from ż = v − σ₀ |v| z / g(v) at a steady v."""
    ratio = rate / motor.stribeck_speed
    sliding = motor.coulomb_force + (motor.static_force - motor.coulomb_force) * decay(ratio * ratio)
    relaxation = motor.bristle_stiffness * abs(rate) / sliding
    change, share = rate - relaxation * motor.bristle, relaxation * dt
    duration = dt * select(share > 1e-4, (1.0 - decay(share)) / share, 1.0 - 0.5 * share)
    return motor.bristle_stiffness * motor.bristle + motor.bristle_damping * change, motor.bristle + duration * change


@optional_stage(has(Motor))
def advance_motors(world: World, wanted: Mask) -> None:
    for motor in world.motors:
        if motor.has_states:
            motor.setpoint = select(wanted, motor.next_setpoint, motor.setpoint)
            motor.integral = select(wanted, motor.next_integral, motor.integral)
            motor.temperature = select(wanted, motor.next_temperature, motor.temperature)
            motor.bristle = select(wanted, motor.next_bristle, motor.bristle)
            motor.current = select(wanted, motor.next_current, motor.current)
