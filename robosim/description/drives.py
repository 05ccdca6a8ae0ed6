"""What acts on joint coordinates: tendons, couplings and actuators."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from enum import Enum
from itertools import compress
from math import inf
from typing import Any, NamedTuple

from robosim.diagnostics import NOWHERE, Source
from robosim.geometry.shapes import SOLIMP, SOLREF
from robosim.schema import bookkeeping, declare, record

UNBOUNDED = (-inf, inf)
MOTOR_INPUTS = "pos", "vel", "ff", "voltage"
MOTOR_STATES = "setpoint", "integral", "temperature", "bristle", "current"


class Waypoint(NamedTuple):
    """A `site` that a cable passes; or a ball or cylinder `shape` that it wraps, on the side of any `site`; or a
    pulley, after which a new branch starts whose length counts over the `divisor`.
    """

    site: str | None = None
    shape: str | None = None
    divisor: float | None = None


@record()
class Tendon:
    """A tendon's length is the sum of `coefficients` times the positions of `joints`, or that of a cable's `path`.

    Its spring is slack while the length is within `spring_range`. Lengths and limits are in the joints' rad
    or m, and `stiffness`, `damping` and the dry `friction` in SI units of that length.
    """

    name: str
    joints: tuple[str, ...]
    coefficients: tuple[float, ...]
    lower: float = declare(-inf, "m")
    upper: float = declare(inf, "m")
    stiffness: float = declare(0.0, "N/m", mjcf="stiffness")
    damping: float = declare(0.0, "N s/m", mjcf="damping")
    friction: float = declare(0.0, "N", mjcf="frictionloss")
    spring_range: tuple[float, float] = declare((0.0, 0.0), "m")
    actuator_range: tuple[float, float] = declare(UNBOUNDED, "N")
    source: Source = bookkeeping(NOWHERE)
    path: tuple[Waypoint, ...] = ()
    limit_margin: float = declare(0.0, "m", mjcf="margin")
    solref_limit: tuple[float, ...] = declare(SOLREF, "", "softness", "mjcf", mjcf="solreflimit")
    solimp_limit: tuple[float, ...] = declare(SOLIMP, "", "softness", "mjcf", mjcf="solimplimit")
    solref_friction: tuple[float, ...] = declare(SOLREF, "", "softness", "mjcf", mjcf="solreffriction")
    solimp_friction: tuple[float, ...] = declare(SOLIMP, "", "softness", "mjcf", mjcf="solimpfriction")


@record()
class Coupling:
    """A mimic joint, or a joint or tendon equality: follower = Σ coefficients[k] · (leader − leader_reference)ᵏ.

    There are at most five coefficients. With no leader, the follower is held at `coefficients[0]`.
    The two names are those of tendons if `on_tendons`, else of one-axis joints.
    """

    name: str
    follower: str
    leader: str | None
    coefficients: tuple[float, ...]
    leader_reference: float = 0.0
    on_tendons: bool = False
    source: Source = bookkeeping(NOWHERE)
    solref: tuple[float, ...] = declare(SOLREF, "", "softness", "mjcf", mjcf="solref")
    solimp: tuple[float, ...] = declare(SOLIMP, "", "softness", "mjcf", mjcf="solimp")

    def follow(self, leader: float) -> float:
        """Return the follower's position for this position of the leader."""
        return sum(c * (leader - self.leader_reference) ** k for k, c in enumerate(self.coefficients))


class Activation(Enum):
    """How an actuator's input follows its control."""

    NONE = "none"
    INTEGRATOR = "integrator"
    FILTER = "filter"
    FILTER_EXACT = "filterexact"
    MUSCLE = "muscle"


@record()
class Motor:
    """What MJCF's `pid` and `dcmotor` add to an actuator's affine force, in SI units and °C.

    `inputs` are some of "pos", "vel", "ff" (a feed-forward force) and "voltage". The first is the actuator's own
    control, and changes by at most `slew_rate`. The others are the controls of the next actuators, which `is_input`.
    With a `resistance` it is a DC motor, whose controller has `max_voltage` to give: so its force falls in a line from
    the `stall_force` at rest to zero at the speed `max_voltage` / `motor_constant`.
    `thermal` is the winding's thermal resistance and capacitance, its temperature coefficient, and the reference and
    ambient temperatures. `cogging` is an amplitude, a number of poles and a phase. `lugre` is the friction's stiffness
    and damping, its Coulomb and static force, and its Stribeck speed.
    """

    inputs: tuple[str, ...] = ("pos",)
    integral_gain: float = 0.0
    integral_limit: float = inf
    slew_rate: float = inf
    resistance: float = 0.0
    motor_constant: float = 0.0
    max_voltage: float = inf
    time_constant: float = 0.0  # Inductance over resistance.
    max_current_rate: float = inf
    thermal: tuple[float, ...] = (0.0,) * 5
    cogging: tuple[float, ...] = (0.0,) * 3
    lugre: tuple[float, ...] = (0.0,) * 5

    @property
    def force_per_volt(self) -> float:
        """At rest; zero unless it is a DC motor."""
        return self.motor_constant / self.resistance if self.resistance else 0.0

    @property
    def stall_force(self) -> float:
        """The most that the controller can ask for at rest, before the actuator's `force_range`."""
        return self.max_voltage * self.force_per_volt if self.force_per_volt and self.inputs[0] != "voltage" else inf

    @property
    def states(self) -> tuple[str, ...]:
        """What it remembers from step to step, in the order of MuJoCo's activations."""
        has = self.slew_rate < inf, self.integral_gain, self.thermal[0], self.lugre[0], self.time_constant
        return tuple(compress(MOTOR_STATES, has))


class MuscleCurve(NamedTuple):
    """MJCF's numbers for a muscle's force. Lengths are in units of the optimal one, and forces of the peak `force`."""

    shortest: float = 0.75
    longest: float = 1.05
    force: float = -1.0
    scale: float = 200.0
    lmin: float = 0.5
    lmax: float = 1.6
    vmax: float = 1.5
    fpmax: float = 1.3
    fvmax: float = 1.2


@record()
class Muscle:
    """The `active` curve takes the place of an actuator's gain, and the `passive` one of its bias.

    They span the actuator's `length_range`. `time_constants` are those of activation and deactivation, in s, and the
    width over which one passes into the other.
    """

    active: MuscleCurve | None = None
    passive: MuscleCurve | None = None
    length_range: tuple[float, float] = (0.0, 0.0)
    time_constants: tuple[float, float, float] = (0.01, 0.04, 0.0)


@record()
class Actuator:
    """An affine actuator on a joint, tendon or site. With none, it keeps its place in `ctrl` and does nothing.

    With x = (1, length, velocity) and input u, force = (gain · x) u + bias · x. Length is `gear[0]` times the
    position; on a spherical or free joint, `gear` has one entry for each entry of the joint's velocity.
    On a site it is a force and a torque in that site's axes or, against a `reference_site`, in the latter's.
    `kind` is the MJCF tag that it was written with, such as "position". The joint's speed is kept within
    `speed_limit`, in rad/s or m/s. Forces are in N m or N, `time_constant` is in s, and each range is (lower, upper).
    On a `link` it is adhesion: the force is shared among the link's contacts, and pulls them shut.
    The control arrives `delay` seconds late. A `motor` or a `muscle` makes the force more than affine.
    """

    name: str
    joint: str | None = None
    tendon: str | None = None
    kind: str = bookkeeping("general")
    gear: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    gain: tuple[float, float, float] = (1.0, 0.0, 0.0)
    bias: tuple[float, float, float] = (0.0, 0.0, 0.0)
    activation: Activation = Activation.NONE
    time_constant: float = declare(1.0, "s")
    acts_early: bool = declare(False, mjcf="actearly")
    control_range: tuple[float, float] = UNBOUNDED
    force_range: tuple[float, float] = declare(UNBOUNDED, "N m")
    activation_range: tuple[float, float] = UNBOUNDED
    speed_limit: float = declare(inf, "rad/s", formats="")
    source: Source = bookkeeping(NOWHERE)
    index: int = bookkeeping(-1)
    site: str | None = None
    reference_site: str | None = None
    delay: float = declare(0.0, "s", mjcf="delay")
    interpolation: str = declare("zoh", mjcf="interp", choices="zoh linear cubic")
    motor: Motor | None = None
    muscle: Muscle | None = None
    is_input: bool = False
    link: str | None = None

    @property
    def is_idle(self) -> bool:
        """Whether it acts on nothing."""
        return not (self.joint or self.tendon or self.site or self.link)

    def switched_off(self) -> "Actuator":
        """Return one that keeps its place in `ctrl`, and acts on nothing."""
        return replace(self, joint=None, tendon=None, site=None, reference_site=None, link=None)


def servo_terms(motor: Motor, kp: float, kv: float) -> dict[str, Any]:
    """Return the `gain` and `bias` of an actuator with this motor."""
    first = motor.inputs[0]
    gain = {"pos": kp, "vel": kv, "ff": 1.0, "voltage": motor.force_per_volt}[first]
    bias = (0.0, 0.0, -gain * motor.motor_constant) if first == "voltage" else (0.0, -kp, -kv)
    return {"gain": (gain, 0.0, 0.0), "bias": bias}


def with_inputs(actuator: Actuator, ranges: Mapping[str, tuple[float, float]]) -> list[Actuator]:
    """Return an actuator, and one without force for each further input of its motor, with these ranges."""
    blank = replace(actuator, gain=(0.0, 0.0, 0.0), bias=(0.0, 0.0, 0.0), force_range=(0.0, 0.0), motor=None)
    return [actuator] + [
        replace(blank, name=f"{actuator.name}.{word}", kind="input", control_range=ranges[word], is_input=True)
        for word in (actuator.motor.inputs[1:] if actuator.motor else ())
    ]


def force_bounds(actuator: Actuator, gear: float) -> tuple[float, float]:
    """Return the lowest and the highest effort that an actuator can give through this gear."""
    ends: Iterable[float] = actuator.force_range
    if actuator.gain[0] and not (any(actuator.bias) or any(actuator.gain[1:]) or actuator.motor or actuator.muscle):
        signals = actuator.activation_range if actuator.activation is Activation.INTEGRATOR else actuator.control_range
        ends = (min(max(actuator.gain[0] * u, actuator.force_range[0]), actuator.force_range[1]) for u in signals)
    lower, upper = sorted(gear * end for end in ends)
    return lower, upper
