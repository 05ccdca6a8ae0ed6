"""Rules that hold MoveIt's `joint_limits.yaml` against the description."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from robosim.description import Joint
from robosim.description.phrases import effort_unit, position_unit, range_of, suggestion
from robosim.description.registry import Family, Problem
from robosim.diagnostics import Severity, Source, nearest
from robosim.validation.rules.subject import ONE_AXIS, Subject

# Each limit, and the switch without which MoveIt does not read it.
SWITCH_OF = {
    "min_position": "has_position_limits",
    "max_position": "has_position_limits",
    "max_velocity": "has_velocity_limits",
    "max_acceleration": "has_acceleration_limits",
    "max_deceleration": "has_deceleration_limits",
    "max_jerk": "has_jerk_limits",
    "max_effort": "has_effort_limits",
}
_MAGNITUDES = ("max_velocity", "max_acceleration", "max_jerk", "max_effort")


class Setting(NamedTuple):
    """A number or a switch, and where it was written. `value` is None under a key that is neither."""

    value: float | bool | None
    source: Source


@dataclass(frozen=True, slots=True)
class Override:
    """What the file says about one joint, by key."""

    joint: str
    settings: Mapping[str, Setting]
    source: Source

    def is_on(self, switch: str) -> bool:
        """Return whether a switch is present and true."""
        return switch in self.settings and self.settings[switch].value is True

    def limit(self, key: str) -> float | None:
        """Return a limit if it is given and switched on."""
        return self.settings[key].value if key in self.settings and self.is_on(SWITCH_OF[key]) else None

    def problem(self, key: str, message: str, hint: str) -> Problem:
        """Return a problem on the line of a key."""
        return Problem(self.settings[key].source, self.joint, f"joint {self.joint!r}: {message}", hint)


class Comparison(NamedTuple):
    """The overrides of one file, and the robot that they are for."""

    subject: Subject
    overrides: tuple[Override, ...]

    def pairs(self) -> Iterator[tuple[Override, Joint]]:
        """Yield each override of a one-axis joint, with the joint."""
        for override in self.overrides:
            joint = self.subject.joint_named.get(override.joint)
            if joint is not None and joint.type in ONE_AXIS:
                yield override, joint


rules = Family[Comparison]()


@rules.rule("OVR001", Severity.ERROR)
def override_of_unknown_joint(comparison: Comparison) -> Iterator[Problem]:
    """The limits file names a joint that the robot does not have, or a fixed one.

    MoveIt skips the entry, and the joint that was meant keeps its wider limits. The cause is often a prefix.
    """
    moving = [name for name, joint in comparison.subject.joint_named.items() if joint.nv]
    for override in comparison.overrides:
        if override.joint not in moving:
            hint = suggestion(override.joint, moving, "remove the entry")
            yield Problem(override.source, override.joint, f"the robot has no moving joint {override.joint!r}", hint)


@rules.rule("OVR002", Severity.ERROR)
def impossible_override(comparison: Comparison) -> Iterator[Problem]:
    """A limit that is switched on is inverted, not above zero, or not a number.

    No motion can be planned within it.

        Bad:  {has_velocity_limits: true, max_velocity: 0}
        Good: {has_velocity_limits: true, max_velocity: 1.5}
    """
    for override, joint in comparison.pairs():
        for key in _MAGNITUDES:
            if (value := override.limit(key)) is not None and not value > 0:
                yield override.problem(key, f"{key} is {value:g}", f"give a value above 0, or clear {SWITCH_OF[key]}")
        lower, upper = override.limit("min_position"), override.limit("max_position")
        key = "max_position" if lower is None else "min_position"
        ends = (joint.lower if lower is None else lower, joint.upper if upper is None else upper)
        if (lower, upper) != (None, None) and not ends[0] < ends[1]:
            message = f"the range from {ends[0]:.5g} to {ends[1]:.5g} is empty"
            yield override.problem(key, message, f"the description has {range_of(joint)}")


@rules.rule("OVR003", Severity.ERROR)
def override_beyond_description(comparison: Comparison) -> Iterator[Problem]:
    """The limits file allows more than the description does.

    MoveIt then plans motions that the controller clips or refuses. An override may only narrow a limit.

        Bad:  {has_velocity_limits: true, max_velocity: 180}
        Good: {has_velocity_limits: true, max_velocity: 3.14}
    """
    for override, joint in comparison.pairs():
        unit = position_unit(joint)
        has_range = joint.lower < joint.upper
        for key, own, sign, label in (
            ("min_position", joint.lower if has_range else -math.inf, -1, unit),
            ("max_position", joint.upper if has_range else math.inf, 1, unit),
            ("max_velocity", joint.velocity_limit if joint.velocity_limit > 0 else math.inf, 1, f"{unit}/s"),
            ("max_effort", comparison.subject.effort_range(joint)[1], 1, effort_unit(joint)),
        ):
            value = override.limit(key)
            if value is not None and sign * (value - own) > 1e-3 * abs(own) + 1e-9:
                hint = f"write {own:.6g} or {'less' if sign > 0 else 'more'}"
                if label.startswith("rad") and abs(value) > 10 * abs(own) > 0:
                    hint += f"; if it is in degrees, write {math.radians(value):.5g}"
                yield override.problem(key, f"{key} is {value:.6g}, beyond the description's {own:.6g} {label}", hint)


@rules.rule("OVR004", Severity.WARNING)
def override_without_effect(comparison: Comparison) -> Iterator[Problem]:
    """A limit in the limits file does nothing: its key is misspelt, or its switch is not on.

    An acceleration limit that is switched on and not given has no effect either.

        Bad:  {max_velocity: 1.5}
        Good: {has_velocity_limits: true, max_velocity: 1.5}
    """
    known = [*SWITCH_OF, *SWITCH_OF.values()]
    for override, _ in comparison.pairs():
        typos = {key: nearest(key, known, cutoff=0.85) for key in override.settings if key not in known}
        for key, guess in typos.items():
            if guess and "soft" not in key:
                yield override.problem(key, f"{key!r} is no setting, so it is ignored", f"did you mean {guess!r}?")
        idle = {
            switch: key
            for key, switch in SWITCH_OF.items()
            if key in override.settings and override.settings[key].value and not override.is_on(switch)
        }
        for switch, key in idle.items():
            if switch not in typos.values():
                yield override.problem(key, f"{key} is ignored, as {switch} is not true", f"write {switch}: true")
        switch, key = "has_acceleration_limits", "max_acceleration"
        if override.is_on(switch) and key not in override.settings and key not in typos.values():
            yield override.problem(switch, f"{switch} is true, but there is no {key}", f"add {key}")


@rules.rule("OVR005", Severity.WARNING)
def limit_switched_off(comparison: Comparison) -> Iterator[Problem]:
    """The limits file switches off a limit that the description sets.

    MoveIt may then plan as if the joint had none. To keep the description's limit, leave the switch out.

        Bad:  {has_velocity_limits: false}
        Good: {has_velocity_limits: true, max_velocity: 1.5}
    """
    for override, joint in comparison.pairs():
        switch, stated = "has_velocity_limits", override.settings.get("max_velocity")
        is_off = switch in override.settings and not override.is_on(switch)
        if is_off and 0 < joint.velocity_limit < math.inf and not (stated and stated.value):
            own = f"{joint.velocity_limit:g} {position_unit(joint)}/s"
            yield override.problem(switch, f"{switch} is false, but the description has {own}", f"remove {switch}")
