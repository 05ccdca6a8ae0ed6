"""Rules about limits that are written in the file and do not take effect."""

import math
import re
from collections.abc import Iterator

from robosim.description.markup import Node
from robosim.description.registry import Aspect, Family, Problem
from robosim.diagnostics import Severity, Source
from robosim.validation.rules.spans import Range, all_ranges
from robosim.validation.rules.subject import Subject

rules = Family[Subject]()


@rules.rule("LIM018", Severity.WARNING, once=True)
def range_switched_off(subject: Subject) -> Iterator[Problem]:
    """An MJCF element gives a range that does not apply, because its `limited` flag is false.

    The flag may come from a default class, far from the range. The rule covers the `range` of joints and fixed
    tendons, and the `ctrlrange` and `forcerange` of actuators.

        Bad:  <joint name="elbow" range="-90 90" limited="false"/>
        Good: <joint name="elbow" range="-90 90"/>
    """
    for limit, attribute, node in _unapplied_ranges(subject):
        if _is_not_zero(written := node.attributes[attribute]):
            flag = attribute.replace("range", "limited")
            message = f'{limit.owner} {limit.element!r}: {attribute}="{written}" is ignored, as {flag} is false'
            yield Problem(limit.source, limit.element, message, f'set {flag}="true", or remove it', limit.about)


@rules.rule("LIM019", Severity.WARNING)
def range_on_fixed_joint(subject: Subject) -> Iterator[Problem]:
    """One fixed joint of a URDF has a range, as if it were meant to move.

    Where several have, they were locked on purpose to make a reduced model, and pass.

        Bad:  <joint type="fixed"> ... <limit lower="-1" upper="1" effort="20" velocity="2"/>
        Good: <joint type="revolute"> ... <limit lower="-1" upper="1" effort="20" velocity="2"/>
    """
    locked = [
        (name, limit)
        for name, kind, limit in _urdf_limits(subject)
        if kind == "fixed" and _is_not_zero(limit.attributes.get("lower", "") + limit.attributes.get("upper", ""))
    ]
    if len(locked) == 1:
        name, limit = locked[0]
        ends = " to ".join(limit.attributes.get(end, "0") for end in ("lower", "upper"))
        message = f"joint {name!r}: the range {ends} is ignored on a fixed joint"
        yield Problem(limit.source, name, message, "change the joint's type, or remove the limit", Aspect.RANGE)


@rules.rule("LIM024", Severity.WARNING)
def infinite_limit(subject: Subject) -> Iterator[Problem]:
    """A URDF limit is written as infinity.

    robosim reads it as no limit, but ROS tools refuse the file.

        Bad:  <limit lower="-1.5" upper="inf" effort="20" velocity="2"/>
        Good: <limit lower="-1.5" upper="1.5" effort="20" velocity="2"/>
    """
    for name, kind, limit in _urdf_limits(subject):
        read = ("effort", "velocity", *(("lower", "upper") if kind in ("revolute", "prismatic") else ()))
        infinite = [key for key in read if re.fullmatch(r"(?i)\s*[+-]?inf(inity)?\s*", limit.attributes.get(key, ""))]
        if infinite and kind != "fixed":
            message = f"joint {name!r}: <limit> has an infinite {' and '.join(infinite)}"
            hint = "give the real limit; a joint that turns without end is continuous"
            yield Problem(limit.source, name, message, hint, Aspect.LIMITS)


@rules.rule("LIM025", Severity.WARNING)
def zeros_for_no_limit(subject: Subject) -> Iterator[Problem]:
    """An MJCF range is "0 0", which neither locks nor limits: it means no limit at all.

    It passes where it cancels the range of a default class, or where the `limited` flag says false.

        Bad:  <joint name="elbow" range="0 0"/>
        Good: <joint name="elbow" range="-90 90"/>
    """
    defaults = subject.reading.root.find_all("default") if subject.reading.root else []
    inherited = {attribute for section in defaults for node in section.walk() for attribute in node.attributes}
    for limit, attribute, node in _unapplied_ranges(subject):
        flag = attribute.replace("range", "limited")
        if (
            not _is_not_zero(node.attributes[attribute])
            and not {attribute, flag} & inherited
            and flag not in node.attributes
        ):
            message = f'{limit.owner} {limit.element!r}: {attribute}="{node.attributes[attribute]}" leaves it unlimited'
            yield Problem(limit.source, limit.element, message, "give the real range, or leave it out", limit.about)


def _unapplied_ranges(subject: Subject) -> Iterator[tuple[Range, str, Node]]:
    """Yield each range that an MJCF element's own tag gives and that bounds nothing, with its attribute and tag."""
    if subject.reading.format != "mjcf" or subject.reading.root is None:
        return
    on_line: dict[Source, list[Node]] = {}
    for node in subject.reading.root.walk():
        on_line.setdefault(node.source, []).append(node)
    for limit in all_ranges(subject):
        # A joint's range may be written in a default class, from which a joint may well opt out.
        home = subject.joint_named[limit.element].source if limit.owner == "joint" else limit.source
        attribute, line = limit.label.removeprefix("the "), on_line.get(home, [])
        if limit.lower == -math.inf and limit.upper == math.inf:
            nodes = [node for node in line if node.attributes.get("name") == limit.element] or line
            written = nodes[0].attributes.get(attribute) if len(nodes) == 1 else None
            if written and not re.search(r"(?i)inf|e\+?3\d\d", written):
                yield limit, attribute, nodes[0]


def _urdf_limits(subject: Subject) -> Iterator[tuple[str | None, str | None, Node]]:
    """Yield the name, the type and the <limit> of each joint of a URDF that has one."""
    for joint in subject.urdf.find_all("joint") if subject.urdf else ():
        if limit := joint.find("limit"):
            yield joint.attributes.get("name"), joint.attributes.get("type"), limit


def _is_not_zero(numbers: str) -> bool:
    return any(digit in numbers for digit in "123456789")
