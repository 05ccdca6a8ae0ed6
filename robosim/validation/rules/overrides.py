"""Rules that hold MoveIt's `joint_limits.yaml` against the description."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from robosim.description import Joint, JointType
from robosim.description.phrases import listed, position_unit, range_of, suggestion
from robosim.description.registry import Family, Problem
from robosim.description.tree import is_continuous
from robosim.diagnostics import Severity, Source, nearest
from robosim.validation.rules.bounds import bound_of
from robosim.validation.rules.subject import ONE_AXIS, Subject

# Each limit, and its switch. MoveIt 2 reads none without it, but for the positions.
SWITCH_OF = {
    "min_position": "has_position_limits",
    "max_position": "has_position_limits",
    "max_velocity": "has_velocity_limits",
    "max_acceleration": "has_acceleration_limits",
    "max_deceleration": "has_deceleration_limits",
    "max_jerk": "has_jerk_limits",
    "max_effort": "has_effort_limits",
}
_POSITIONS = ("min_position", "max_position")
# MoveIt keys the coordinates of these joints one by one. Only those before the bar take position limits.
_VARIABLES = {"planar": "x y | theta", "floating": "trans_x trans_y trans_z | rot_x rot_y rot_z rot_w"}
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
        """Return a limit if it is given and, where it needs that, switched on."""
        is_read = key in self.settings and (key in _POSITIONS or self.is_on(SWITCH_OF[key]))
        return self.settings[key].value if is_read else None

    def problem(self, key: str, message: str, hint: str) -> Problem:
        """Return a problem on the line of a key."""
        return Problem(self.settings[key].source, self.joint, f"joint {self.joint!r}: {message}", hint)


class Variable(NamedTuple):
    """One coordinate as MoveIt has it. A part of a floating or virtual joint has a stand-in with no limits."""

    joint: Joint
    takes_positions: bool


@dataclass(frozen=True)
class Comparison:
    """The overrides of one file, and the robot that they are for.

    `virtual_joints` maps the names of an SRDF's to their types, and is None if there is no SRDF to say.
    """

    subject: Subject
    overrides: tuple[Override, ...]
    virtual_joints: Mapping[str, str] | None = None

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """What MoveIt looks up in the file, by key."""
        subject, joints = self.subject, self.subject.joint_named
        nodes = subject.urdf.find_all("joint") if subject.urdf else []
        types = {node.attributes.get("name", "").strip(): node.attributes.get("type", "") for node in nodes}
        found = {}
        for name, joint in joints.items():
            is_slide_of_a_plane = subject.urdf is not None and name not in types
            if joint.type in ONE_AXIS and types.get(name) not in _VARIABLES and not is_slide_of_a_plane:
                is_bounded = types[name] != "continuous" if name in types else not is_continuous(joint)
                found[name] = Variable(joint, is_bounded)
        for name, kind in (types | dict(self.virtual_joints or {})).items():
            bounded, _, turning = (part.split() for part in _VARIABLES.get(kind, "").partition("|"))
            for word in (*bounded, *turning):
                stand_in = Joint(name, JointType.PRISMATIC if word in bounded else JointType.REVOLUTE, None, None)
                own = joints.get(name if word == "theta" else f"{name}_{word}") if kind == "planar" else None
                found[f"{name}/{word}"] = Variable(own or stand_in, word in bounded)
        return found

    def pairs(self) -> Iterator[tuple[Override, Joint]]:
        """Yield each override that MoveIt reads, with its joint. Position limits that it refuses are left out."""
        for override in self.overrides:
            if (variable := self.variables.get(override.joint)) is not None:
                refused = () if variable.takes_positions else _POSITIONS
                settings = {key: value for key, value in override.settings.items() if key not in refused}
                yield replace(override, settings=settings), variable.joint


rules = Family[Comparison]()


@rules.rule("OVR001", Severity.ERROR)
def override_of_unknown_joint(comparison: Comparison) -> Iterator[Problem]:
    """The limits file names a joint that the robot does not have, or a fixed one.

    MoveIt skips the entry, and the joint that was meant keeps its wider limits. The cause is often a prefix.
    A planar joint `j` is keyed `j/x`, `j/y` and `j/theta`, and a floating one `j/trans_x` and so on. Such a key
    gets only a note if no SRDF is given, since it may belong to a virtual joint.
    """
    known, all_words = comparison.variables, " ".join(_VARIABLES.values()).split()
    for override in comparison.overrides:
        if (name := override.joint) in known:
            continue
        message, hint = f"the robot has no moving joint {name!r}", suggestion(name, known, "remove the entry")
        if parts := [key for key in known if key.startswith(f"{name}/") and key[len(name) + 1 :] in all_words]:
            message, hint = f"MoveIt does not read limits under {name!r}", f"give them under {listed(parts, 7)}"
        owner, _, word = name.rpartition("/")
        is_new = word in all_words and owner and owner not in comparison.subject.joint_named
        may_be_virtual = bool(is_new) and comparison.virtual_joints is None
        hint = "if it is a virtual joint, give the SRDF with --srdf" if may_be_virtual else hint
        yield Problem(override.source, name, message, hint, is_note=may_be_virtual)


@rules.rule("OVR002", Severity.ERROR)
def impossible_override(comparison: Comparison) -> Iterator[Problem]:
    """A limit that MoveIt reads is inverted, not above zero, or not a number.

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

    MoveIt then plans motions that the controller clips or refuses. An override may only narrow a limit. The
    description's limits include URDF 1.2's on acceleration, deceleration and jerk.

        Bad:  {has_velocity_limits: true, max_velocity: 180}
        Good: {has_velocity_limits: true, max_velocity: 3.14}
    """
    for override, joint in comparison.pairs():
        for key in SWITCH_OF:
            bound, value = bound_of(comparison.subject, joint, key[4:]), override.limit(key)
            sign, label = -1 if key == "min_position" else 1, bound.unit
            own = bound.upper if sign > 0 else bound.lower
            value = abs(value) if value and key == "max_deceleration" else value  # Pilz's planner wants it negative.
            if value is not None and bound.passed_by(value) == own:
                hint = f"write {own:.6g} or {'less' if sign > 0 else 'more'}"
                if label.startswith("rad") and abs(value) > 10 * abs(own) > 0:
                    hint += f"; if it is in degrees, write {math.radians(value):.5g}"
                yield override.problem(key, f"{key} is {value:.6g}, beyond the description's {own:.6g} {label}", hint)


@rules.rule("OVR004", Severity.WARNING)
def override_without_effect(comparison: Comparison) -> Iterator[Problem]:
    """A limit in the limits file does nothing: its key is misspelt, its switch is not on, or MoveIt refuses it.

    Position limits need no switch, but a continuous joint and the angle of a planar one refuse them. The other
    limits need theirs in MoveIt 2. An acceleration or jerk limit that is switched on and not given has no effect.

        Bad:  {max_velocity: 1.5}
        Good: {has_velocity_limits: true, max_velocity: 1.5}
    """
    known = [*SWITCH_OF, *SWITCH_OF.values()]
    for override in comparison.overrides:
        if override.joint in comparison.variables and not comparison.variables[override.joint].takes_positions:
            for key in [key for key in _POSITIONS if key in override.settings][:1]:
                hint = "remove the position limits, or give the joint a range in the description"
                yield override.problem(key, f"MoveIt refuses {key} on a joint that turns without end", hint)
    for override, _ in comparison.pairs():
        typos = {key: nearest(key, known, cutoff=0.85) for key in override.settings if key not in known}
        for key, guess in typos.items():
            if guess and "soft" not in key:
                yield override.problem(key, f"{key!r} is no setting, so it is ignored", f"did you mean {guess!r}?")
        idle = {
            switch: key
            for key, switch in SWITCH_OF.items()
            if key in override.settings and override.settings[key].value and override.limit(key) is None
        }
        for switch, key in idle.items():
            if switch not in typos.values():
                yield override.problem(key, f"{key} is ignored, as {switch} is not true", f"write {switch}: true")
        for key in ("max_acceleration", "max_jerk"):
            if override.is_on(switch := SWITCH_OF[key]) and key not in override.settings and key not in typos.values():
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
