"""Joint and tendon equalities."""

from collections.abc import Mapping

from robosim.description import Coupling, Joint, Tendon
from robosim.diagnostics import Finding
from robosim.formats.mjcf.attributes import read_attributes
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.tendons import tendon_length


def read_coupling(
    element: Element, joints: Mapping[str, Joint], tendons: Mapping[str, Tendon], findings: list[Finding]
) -> Coupling:
    """Return an equality. MJCF counts both of its sides from the rest pose."""
    fields, on_tendons = element.fields(findings, "equality"), element.tag == "tendon"

    def at_rest(name: str) -> float:
        if on_tendons:
            return tendon_length(tendons[name], joints, lambda joint: joint.reference) if name in tendons else 0.0
        return joints[name].reference if name in joints else 0.0

    follower, leader = fields.text(element, f"{element.tag}1"), element.attributes.get(f"{element.tag}2") or None
    constant, *others = fields.numbers(element, "polycoef", (0.0, 1.0, 0.0, 0.0, 0.0), fewest=1)
    while others and (leader is None or (len(others) > 1 and not others[-1])):
        others.pop()
    coefficients = (constant + at_rest(follower), *others)
    sides = follower, leader, coefficients, at_rest(leader or ""), on_tendons
    return Coupling(element.name, *sides, element.source, **read_attributes(Coupling, element, fields))
