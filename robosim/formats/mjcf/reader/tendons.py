"""Fixed and spatial tendons."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from robosim.description import Description, Joint, Tendon, Waypoint, codes
from robosim.description.drives import UNBOUNDED
from robosim.diagnostics import Finding
from robosim.formats.mjcf.attributes import read_attributes
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.geoms import Geom
from robosim.formats.mjcf.reader.ranges import read_linear, read_range
from robosim.formats.unsupported import Unsupported
from robosim.formats.xml.fields import Fields
from robosim.geometry import ShapeKind

AUTOMATIC = -1.0  # As a spring's length: that of the tendon with the joints' springs at rest.


def read_tendon(
    element: Element,
    joints: Mapping[str, Joint],
    geoms: Mapping[str, Geom | None],
    findings: list[Finding],
    unsupported: Unsupported,
) -> Tendon:
    """Return the tendon of a <fixed> or <spatial> element. A cable's automatic spring length is left for later."""
    fields, auto_limits = element.fields(findings, "tendon"), element.compiler.auto_limits
    terms = [term for term in element.find_all("joint") if fields.require(term, "joint", "coef")]
    path = _path(element, geoms, fields, unsupported) if element.tag == "spatial" else ()
    if element.tag != "spatial" and not element.find("joint"):
        fields.report(codes.MISSING_VALUE, element.source, "it has no joints", 'add <joint joint="..." coef="..."/>')
    if fields.number(element, "armature"):
        unsupported.add("tendon armatures", element.source, "put the armature on the joints")
    lower, upper = read_range(element, "", fields, auto_limits)
    linear = {name: read_linear(element, name, fields) for name in ("damping", "stiffness")}
    tendon = Tendon(
        element.name,
        tuple(term.attributes["joint"] for term in terms),
        tuple(fields.number(term, "coef") for term in terms),
        lower,
        upper,
        **read_attributes(Tendon, element, fields, **linear),
        actuator_range=read_range(element, "actuatorfrc", fields, auto_limits),
        source=element.source,
        path=path,
    )
    slack = fields.sequence(element, "springlength", range(1, 3)) if "springlength" in element.attributes else []
    if set(slack) <= {AUTOMATIC}:
        slack = [AUTOMATIC if path else tendon_length(tendon, joints, lambda joint: joint.spring_rest)]
    return replace(tendon, spring_range=(slack[0], slack[-1]))


def _path(
    element: Element, geoms: Mapping[str, Geom | None], fields: Fields, unsupported: Unsupported
) -> tuple[Waypoint, ...]:
    path = []
    for point in element.parts:
        if fields.number(point, "capstan") or fields.number(point, "turns"):
            unsupported.add("friction and turns of cables (capstan, turns)", point.source, "they slide freely")
        if point.tag == "site":
            path.append(Waypoint(fields.text(point, "site")))
        elif point.tag == "pulley":
            if fields.require(point, "divisor") and fields.number(point, "divisor", 1.0) <= 0:
                fields.refuse(point, "divisor", "is not positive", "give the number of branches")
            path.append(Waypoint(divisor=fields.number(point, "divisor", 1.0)))
        elif point.tag == "geom":
            geom = geoms.get(name := fields.text(point, "geom"))
            if geom and geom.shape.kind not in (ShapeKind.SPHERE, ShapeKind.CYLINDER):
                fields.refuse(point, "geom", f"is a {geom.shape.kind.value}", "a cable wraps a sphere or a cylinder")
            path.append(Waypoint(point.attributes.get("sidesite") or None, name))
    if not is_sound_path(path):
        hint = "each branch runs through two or more sites, with at most one geom between two of them"
        fields.report(codes.BAD_VALUE, element.source, "its path is broken", hint)
    return tuple(path)


def is_sound_path(path: Iterable[Waypoint]) -> bool:
    """Say whether each branch runs through two or more sites, with at most one shape between two of them."""
    kinds = ("p" if p.divisor is not None else "g" if p.shape else "s" if p.site else "?" for p in path)
    return re.fullmatch("p?s(g?s)+(ps(g?s)+)*", "".join(kinds)) is not None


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
