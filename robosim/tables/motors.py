"""The rows of motors and muscles, which rewrite those of their actuators in each step."""

import math
from collections.abc import Sequence

from robosim.description.drives import Activation, Actuator, Motor, Muscle, MuscleCurve
from robosim.tables.pools import BLANK, Pools, Span

_TINY = 1e-15
_INPUT_FIELDS = {"vel": "speed_input", "ff": "force_input", "voltage": "voltage_input"}


def add_motors_and_muscles(pools: Pools, actuators: Sequence[Actuator], dt: float) -> dict[str, Span]:
    """Return the fields of the mechanism that has these actuators, whose own rows must be there."""
    rows = {actuator.index: pools.named["Actuator", actuator.name] for actuator in actuators}
    motors = [_add_motor(pools, a, a.motor, rows, dt) for a in actuators if a.motor]
    muscles = [_add_muscle(pools, a, a.muscle, rows[a.index]) for a in actuators if a.muscle]
    return {"motors": pools.integers(motors), "muscles": pools.integers(muscles)}


def _add_motor(pools: Pools, actuator: Actuator, motor: Motor, rows: dict[int, int], dt: float) -> int:
    pools.rows["Actuator"][rows[actuator.index]].update(gain=(0.0, 0.0, 0.0), bias=(0.0, 0.0, 0.0))
    inputs = {_INPUT_FIELDS[word]: rows[actuator.index + k] for k, word in enumerate(motor.inputs) if k}
    thermal_resistance, capacitance, coefficient, reference, ambient = motor.thermal
    coefficient *= bool(thermal_resistance)
    stiffness, damping, coulomb, static, stribeck = motor.lugre
    gap = motor.max_current_rate * motor.time_constant * motor.motor_constant
    return pools.add_named(
        "Motor",
        actuator.name,
        actuator=rows[actuator.index],
        **inputs,
        gain=actuator.gain,
        bias=actuator.bias,
        force_lower=actuator.force_range[0],
        force_upper=actuator.force_range[1],
        stall_force=motor.stall_force,
        back_emf=motor.force_per_volt * motor.motor_constant,
        has_curve=motor.stall_force < math.inf,
        has_states=bool(motor.states),
        has_extras=bool(motor.states or motor.cogging[0] or "voltage_input" in inputs),
        slew_step=motor.slew_rate * dt if motor.slew_rate < math.inf else 0.0,
        integral_gain=motor.integral_gain,
        integral_limit=motor.integral_limit,
        integral_bound=motor.integral_limit if motor.resistance else math.inf,  # MuJoCo's pid stops just beyond it.
        motor_constant=motor.motor_constant,
        resistance=motor.resistance or 1.0,
        current_gain=-math.expm1(-dt / motor.time_constant) if motor.time_constant else 0.0,
        most_force_gap=gap if gap > 0 else math.inf,
        thermal_resistance=thermal_resistance,
        thermal_capacitance=capacitance,
        ambient_resistance=1 + coefficient * (ambient - reference),
        resistance_per_kelvin=coefficient,
        cogging=motor.cogging,
        bristle_stiffness=stiffness,
        bristle_damping=damping,
        coulomb_force=max(coulomb, _TINY),
        static_force=max(static, _TINY),
        stribeck_speed=max(stribeck, _TINY),
    )


def _add_muscle(pools: Pools, actuator: Actuator, muscle: Muscle, row: int) -> int:
    if has_dynamics := actuator.activation is Activation.MUSCLE:
        lower, upper = (min(max(end, 0.0), 1.0) for end in actuator.control_range)
        pools.rows["Actuator"][row].update(control_lower=lower, control_upper=upper)
    return pools.add(
        "Muscle",
        actuator=row,
        active=_add_curve(pools, muscle.active, muscle.length_range) if muscle.active else BLANK,
        passive=_add_curve(pools, muscle.passive, muscle.length_range) if muscle.passive else BLANK,
        has_dynamics=has_dynamics,
        **dict(zip(("activation_time", "deactivation_time", "smoothing"), muscle.time_constants, strict=True)),
    )


def _add_curve(pools: Pools, curve: MuscleCurve, length_range: tuple[float, float]) -> int:
    per_length = max(curve.longest - curve.shortest, _TINY) / max(length_range[1] - length_range[0], _TINY)
    return pools.add(
        "MuscleCurve",
        offset=curve.shortest - per_length * length_range[0],
        per_length=per_length,
        vmax=max(curve.vmax, _TINY),
        **{name: getattr(curve, name) for name in ("force", "lmin", "lmax", "fpmax", "fvmax")},
    )
