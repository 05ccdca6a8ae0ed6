"""Fixed tendons."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from robosim.description import Joint, Tendon, codes
from robosim.diagnostics import Finding
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.ranges import read_linear, read_range
from robosim.formats.mjcf.reader.unsupported import Unsupported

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
        unsupported.add("tendon armatures", element, "put the armature on the joints")
    unsupported.add_if_used(element)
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


def tendon_length(tendon: Tendon, joints: Mapping[str, Joint], position: Callable[[Joint], float]) -> float:
    """Return a tendon's length with each joint at `position(joint)`."""
    terms = zip(tendon.joints, tendon.coefficients, strict=True)
    return float(sum(coefficient * position(joints[name]) for name, coefficient in terms if name in joints))
