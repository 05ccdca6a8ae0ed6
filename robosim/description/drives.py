"""What acts on joint coordinates: tendons, couplings and actuators."""

from collections.abc import Iterable
from dataclasses import replace
from enum import Enum
from math import inf
from typing import NamedTuple

from robosim.diagnostics import NOWHERE, Source
from robosim.geometry.shapes import SOLIMP, SOLREF
from robosim.schema import bookkeeping, declare, record

UNBOUNDED = (-inf, inf)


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


@record()
class Actuator:
    """An affine actuator on a joint, tendon or site. With none, it keeps its place in `ctrl` and does nothing.

    With x = (1, length, velocity) and input u, force = (gain · x) u + bias · x. Length is `gear[0]` times the
    position; on a spherical or free joint, `gear` has one entry for each entry of the joint's velocity.
    On a site it is a force and a torque in that site's axes or, against a `reference_site`, in the latter's.
    `kind` is the MJCF tag that it was written with, such as "position". The joint's speed is kept within
    `speed_limit`, in rad/s or m/s. Forces are in N m or N, `time_constant` is in s, and each range is (lower, upper).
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

    @property
    def is_idle(self) -> bool:
        """Whether it acts on nothing."""
        return not (self.joint or self.tendon or self.site)

    def switched_off(self) -> "Actuator":
        """Return one that keeps its place in `ctrl`, and acts on nothing."""
        return replace(self, joint=None, tendon=None, site=None, reference_site=None)


def force_bounds(actuator: Actuator, gear: float) -> tuple[float, float]:
    """Return the lowest and the highest effort that an actuator can give through this gear."""
    ends: Iterable[float] = actuator.force_range
    if actuator.gain[0] and not (any(actuator.bias) or any(actuator.gain[1:])):
        signals = actuator.activation_range if actuator.activation is Activation.INTEGRATOR else actuator.control_range
        ends = (min(max(actuator.gain[0] * u, actuator.force_range[0]), actuator.force_range[1]) for u in signals)
    lower, upper = sorted(gear * end for end in ends)
    return lower, upper
