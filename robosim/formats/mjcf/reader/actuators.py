"""Actuators."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import inf

from robosim.description import WORLD, Activation, Actuator, Description, Joint, Tendon, codes
from robosim.description.drives import UNBOUNDED
from robosim.diagnostics import Finding
from robosim.formats.mjcf.attributes import read_attributes
from robosim.formats.mjcf.reader.actuator_settings import ActuatorSettings, first_three, settings_of
from robosim.formats.mjcf.reader.defaults import SIMULATED_ACTUATORS
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.motors import inputs_of, with_motor
from robosim.formats.mjcf.reader.ranges import read_delay, read_linear, read_range
from robosim.formats.unsupported import Unsupported
from robosim.formats.xml.fields import ZEROS, Fields

_ACTIVATIONS = {activation.value: activation for activation in Activation}
_MOTORS = "pid", "dcmotor"


@dataclass(frozen=True, slots=True)
class ActuatorReader:
    """Reads the actuators of a model with these `joints` and `tendons`, which are by name."""

    joints: dict[str, Joint]
    tendons: dict[str, Tendon]
    disabled_groups: set[float]
    timestep: float
    findings: list[Finding]
    unsupported: Unsupported
    # What the actuators read so far add, by joint and by tendon.
    _armature: dict[str | None, float] = field(default_factory=lambda: defaultdict(float))
    _damping: dict[tuple[str | None, str | None], float] = field(default_factory=lambda: defaultdict(float))

    def actuators(self, element: Element) -> list[Actuator]:
        """Return one for each control. One that is not simulated acts on nothing, but keeps its place in `ctrl`."""
        fields = element.fields(self.findings, "actuator")
        settings, auto_limits = settings_of(element, fields), element.compiler.auto_limits
        node = settings.shared
        idle = Actuator(
            element.name,
            kind=settings.kind,
            control_range=read_range(node, "ctrl", fields, auto_limits),
            source=element.source,
        )
        if feature := self._unsupported_feature(element, settings):
            self.unsupported.add(feature, element.source, "they keep their places in ctrl, and do nothing")
            is_motor = settings.kind in _MOTORS
            return inputs_of(with_motor(idle, node, fields), node, fields) if is_motor else [idle]
        joint, tendon = _joint_of(element), element.attributes.get("tendon") or None
        site, reference_site = (element.attributes.get(name) or None for name in ("site", "refsite"))
        if [joint, tendon, site, link := element.attributes.get("body") or None].count(None) != 3:
            hint = 'give joint="...", tendon="...", site="..." or body="..."'
            fields.report(codes.MISSING_VALUE, element.source, "it must act on one thing", hint)
        shortest, longest = fields.numbers(node, "lengthrange", (0.0, 0.0))
        actuator = replace(
            idle,
            joint=joint,
            tendon=tendon,
            site=site,
            link=link,
            reference_site=site and reference_site,
            gear=settings.gear,
            gain=first_three(settings.gain) if settings.gain_type == "affine" else (settings.gain[0], 0.0, 0.0),
            bias=first_three(settings.bias) if settings.bias_type == "affine" else ZEROS,
            activation=_ACTIVATIONS[settings.dynamics],
            time_constant=settings.times[0],
            muscle=settings.muscle((shortest, longest)),
            **read_attributes(Actuator, node, fields, delay=read_delay(node, self.timestep, fields)),
            force_range=read_range(node, "force", fields, auto_limits),
            activation_range=read_range(node, "act", fields, auto_limits) if settings.dynamics != "none" else UNBOUNDED,
        )
        self._add_rotor(actuator, element, fields.number(node, "armature"), read_linear(node, "damping", fields))
        actuator = with_motor(actuator, node, fields) if settings.kind in _MOTORS else actuator
        actuator = self._with_inherited_range(actuator, settings, fields)
        is_off = fields.number(node, "group") in self.disabled_groups  # Its rotor still turns with the joint.
        return inputs_of(actuator.switched_off() if is_off else actuator, node, fields)

    def with_rotors(self, description: Description) -> Description:
        """Return the description with the actuators' own armature and damping on what they drive."""
        if not self._damping:
            return description
        joints = tuple(
            replace(j, armature=j.armature + self._armature[j.name], damping=j.damping + self._damping[j.name, None])
            for j in description.joints
        )
        tendons = tuple(replace(t, damping=t.damping + self._damping[None, t.name]) for t in description.tendons)
        return replace(description, joints=joints, tendons=tendons)

    def joint_damping(self, name: str) -> float:
        """Return what the actuators add to a joint's damping."""
        return self._damping[name, None]

    def _unsupported_feature(self, element: Element, settings: ActuatorSettings) -> str | None:
        if element.tag not in SIMULATED_ACTUATORS:
            return f"{element.tag} actuators"
        for word in (settings.dynamics, settings.gain_type, settings.bias_type):
            if word not in (*_ACTIVATIONS, "fixed", "affine"):
                return f"general {word} actuators"
        if "cranksite" in element.attributes:
            return "actuators with a slider-crank transmission"
        if (body := element.attributes.get("body")) and (
            body == WORLD or settings.kind in _MOTORS or settings.muscle(UNBOUNDED)
        ):
            return "actuators of this kind on a body"
        in_parent = self.joints.get(element.attributes.get("jointinparent", ""))
        return "actuators with a jointinparent transmission" if in_parent and in_parent.nv > 1 else None

    def _add_rotor(self, actuator: Actuator, element: Element, armature: float, damping: float) -> None:
        if armature and actuator.tendon is not None:
            self.unsupported.add("tendon armatures", element.source, "put the armature on the joints")
        if (actuator.site or actuator.link) and (armature or damping):
            self.unsupported.add("armature and damping of actuators on sites", element.source)
        elif armature or damping:
            self._armature[actuator.joint] += armature * actuator.gear[0] ** 2
            self._damping[actuator.joint, actuator.tendon] += damping * actuator.gear[0] ** 2

    def _with_inherited_range(self, actuator: Actuator, settings: ActuatorSettings, fields: Fields) -> Actuator:
        share = fields.number(settings.shared, "inheritrange")
        targets: Mapping[str, Joint | Tendon] = self.joints if actuator.joint else self.tendons
        target = targets.get(actuator.joint or actuator.tendon or "")
        if share <= 0 or target is None or not is_servo(actuator):
            return actuator
        if (target.lower, target.upper) == UNBOUNDED:
            fields.refuse(settings.shared, "inheritrange", f"needs a range on {target.name!r}", "give it one")
        return with_inherited_range(actuator, target, share)


def with_inherited_range(actuator: Actuator, target: Joint | Tendon, share: float) -> Actuator:
    """Return a servo whose input spans this share of its target's range, if that has one."""
    if not -inf < target.lower < target.upper < inf:
        return actuator
    middle, half = (target.upper + target.lower) / 2, share * (target.upper - target.lower) / 2
    if actuator.activation is Activation.INTEGRATOR:
        return replace(actuator, activation_range=(middle - half, middle + half))
    return replace(actuator, control_range=(middle - half, middle + half))


def is_servo(actuator: Actuator) -> bool:
    """Whether the actuator's input is a position."""
    return actuator.motor.inputs[0] == "pos" if actuator.motor else actuator.gain[0] == -actuator.bias[1]


def _joint_of(element: Element) -> str | None:
    return element.attributes.get("joint") or element.attributes.get("jointinparent") or None
