"""Fixed tendons."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace

from robosim.description import Description, Joint, Tendon, codes
from robosim.description.drives import UNBOUNDED
from robosim.diagnostics import Finding
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.ranges import read_linear, read_range
from robosim.formats.unsupported import Unsupported

_AUTOMATIC = -1.0


def read_tendon(
    element: Element, joints: Mapping[str, Joint], findings: list[Finding], unsupported: Unsupported
) -> Tendon:
    """Return the tendon of a <fixed> element."""
    fields, auto_limits = element.fields(findings, "tendon"), element.compiler.auto_limits
    terms = [term for term in element.find_all("joint") if fields.require(term, "joint", "coef")]
    if not element.find("joint"):
        fields.report(codes.MISSING_VALUE, element.source, "it has no joints", 'add <joint joint="..." coef="..."/>')
    if fields.number(element, "armature"):
        unsupported.add("tendon armatures", element.source, "put the armature on the joints")
    lower, upper = read_range(element, "", fields, auto_limits)
    tendon = Tendon(
        element.name,
        tuple(term.attributes["joint"] for term in terms),
        tuple(fields.number(term, "coef") for term in terms),
        lower,
        upper,
        read_linear(element, "stiffness", fields),
        read_linear(element, "damping", fields),
        fields.number(element, "frictionloss"),
        actuator_range=read_range(element, "actuatorfrc", fields, auto_limits),
        source=element.source,
    )
    slack = fields.sequence(element, "springlength", range(1, 3)) if "springlength" in element.attributes else []
    if set(slack) <= {_AUTOMATIC}:
        slack = [tendon_length(tendon, joints, lambda joint: joint.spring_rest)]
    return replace(tendon, spring_range=(slack[0], slack[-1]))


def with_geared_force_ranges(description: Description, unsupported: Unsupported) -> Description:
    """MJCF bounds the actuators' force on a tendon before their gear, and our record bounds it after."""
    gears: dict[str | None, set[float]] = defaultdict(set)
    for actuator in (actuator for actuator in description.actuators if actuator.gear[0]):
        gears[actuator.tendon].add(actuator.gear[0])
    tendons = []
    for tendon in description.tendons:
        own = gears[tendon.name] if tendon.actuator_range != UNBOUNDED else set()
        if len(own) > 1:
            unsupported.add("force ranges of tendons under several gears", tendon.source, "the largest gear counts")
        lower, upper = sorted(end * max(own, key=abs, default=1.0) for end in tendon.actuator_range)
        tendons.append(replace(tendon, actuator_range=(lower, upper)) if own else tendon)
    return replace(description, tendons=tuple(tendons))


def tendon_length(tendon: Tendon, joints: Mapping[str, Joint], position: Callable[[Joint], float]) -> float:
    """Return a tendon's length with each joint at `position(joint)`."""
    terms = zip(tendon.joints, tendon.coefficients, strict=True)
    return float(sum(coefficient * position(joints[name]) for name, coefficient in terms if name in joints))
