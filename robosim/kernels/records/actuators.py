"""Adhesion; and motors and muscles, which write the affine actuator that matches them at the present state."""

from robosim.kernels.language import Real, Record, Shared, State
from robosim.kernels.math.algebra import Vec3
from robosim.kernels.records.mechanism import Actuator


class MotorState(State):
    setpoint: Real
    integral: Real
    temperature: Real  # Above the ambient one.
    bristle: Real
    current: Real


class Motor(MotorState):
    """As `description.drives.Motor`. Voltages and currents are counted as the forces that they give at rest."""

    actuator: Actuator
    speed_input: Actuator  # The blank one's control is zero.
    force_input: Actuator
    voltage_input: Actuator
    gain: Vec3
    bias: Vec3
    force_lower: float
    force_upper: float
    stall_force: float
    back_emf: Real  # The force that is lost for each unit of speed.
    has_curve: bool
    has_states: bool
    has_extras: bool  # States, cogging or a raw voltage.
    slew_step: float
    integral_gain: float
    integral_limit: float
    integral_bound: float
    motor_constant: float
    resistance: float
    current_gain: float  # How far the current goes towards a steady one in a step; zero without inductance.
    most_force_gap: float  # Between those two, for the limit on the current's rate.
    thermal_resistance: float
    thermal_capacitance: float
    ambient_resistance: float  # These two in units of `resistance`.
    resistance_per_kelvin: float
    cogging: Shared[Vec3]
    bristle_stiffness: float
    bristle_damping: float
    coulomb_force: float
    static_force: float
    stribeck_speed: float

    next_setpoint: Real
    next_integral: Real
    next_temperature: Real
    next_bristle: Real
    next_current: Real


class MuscleCurve(Record):
    """The muscle's length is `offset` + `per_length` times the actuator's."""

    force: float
    offset: float
    per_length: float
    lmin: float
    lmax: float
    vmax: float
    fpmax: float
    fvmax: float


class Muscle(Record):
    actuator: Actuator
    active: MuscleCurve
    passive: MuscleCurve
    has_dynamics: bool
    activation_time: float
    deactivation_time: float
    smoothing: float


class Adhesion(Record):
    """Its actuator has no drive, and belongs to no mechanism."""

    actuator: Actuator
    link: int
