"""Rules about what urdfdom, the parser of ROS, MoveIt, Gazebo and Pinocchio, refuses or drops.

They follow urdfdom 6.0. A fault in a joint ends the parse. One in a link is logged, and the rest of that link is lost.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from robosim.description.markup import Node
from robosim.description.registry import Family, Problem
from robosim.diagnostics import Severity, Source
from robosim.validation.rules.subject import Examined

rules = Family[Examined]()

_NUMBER = re.compile(r"[ \t\r\n]*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
# XML makes a space of a tab or line break in a value. urdfdom does not, and forgives one only just before a number.
_BREAK_AFTER_A_NUMBER = re.compile(r"""\b(xyz|rpy|size|scale)\s*=\s*["'][^"']*?(?:[\d.][\t\n]|[\t\n] )""")
_COMMENT = re.compile(r"<!--.*?-->|<!\[CDATA\[.*?]]>", re.DOTALL)
_LATE_INSTRUCTION = re.compile(r"\A(?>.*?<robot\b).*?<\?", re.DOTALL)
_VECTORS = ("xyz", "rpy", "size", "scale")
_RATES = ("acceleration", "deceleration", "jerk")
_NUMBERS_IN = {
    "origin": ("xyz", "rpy"),
    "axis": ("xyz",),
    "limit": ("lower", "upper", "effort", "velocity"),
    "safety_controller": ("soft_lower_limit", "soft_upper_limit", "k_position", "k_velocity"),
    "calibration": ("rising", "falling"),
    "mimic": ("multiplier", "offset"),
    "dynamics": ("damping", "friction"),
    "mass": ("value",),
    "inertia": ("ixx", "ixy", "ixz", "iyy", "iyz", "izz"),
    "box": ("size",),
    "cylinder": ("radius", "length"),
    "capsule": ("radius", "length"),
    "sphere": ("radius",),
    "mesh": ("scale",),
}
_JOINT_PARTS = ("origin", "axis", "limit", "safety_controller", "calibration", "mimic", "dynamics")
_JOINT_TYPES = ("revolute", "continuous", "prismatic", "fixed", "floating", "planar")
_SHAPES = ("box", "cylinder", "capsule", "sphere", "mesh")
# The findings that already say what is wrong with a value.
_SAME_CAUSE = (
    "VAL001",
    "VAL002",
    "VAL003",
    "VAL004",
    "LIM001",
    "LIM002",
    "LIM010",
    "LIM011",
    "LIM020",
    "LIM024",
    "SPL",
)

_Fault = tuple[Source, str, str]  # Where, what, and a hint.


@rules.rule("POR001", Severity.ERROR)
def refused_by_ros(examined: Examined) -> Iterator[Problem]:
    """urdfdom refuses the file, so ROS, MoveIt, Gazebo and Pinocchio cannot open it.

    robosim forgives these: a `<dynamics>` with neither damping nor friction, a safety controller with no
    `k_velocity`, a faulty part of a fixed joint, a space after a number or a name, a material that is defined twice,
    a joint type that URDF lacks, and UTF-16. For a file that is not meant for those tools, ignore the rule.

        Bad:  <safety_controller soft_lower_limit="-1" soft_upper_limit="1"/>
        Good: <safety_controller soft_lower_limit="-1" soft_upper_limit="1" k_velocity="10"/>
    """
    if (root := examined.subject.urdf) is None:
        return
    parser = _Parser(examined)
    faults = [(root, parser.document_faults(root)), *parser.material_faults(root)]
    faults += [(joint, parser.joint_faults(joint)) for joint in root.children if joint.tag in ("joint", "drake:joint")]
    yield from _problems(examined, faults, "ROS refuses the file")


@rules.rule("POR002", Severity.WARNING)
def dropped_by_ros(examined: Examined) -> Iterator[Problem]:
    """urdfdom gives up part of the way through a link, so ROS and Pinocchio lose the rest of it.

    It logs an error, and loads the robot all the same. It reads the inertial, then the visuals, then the collisions,
    so a mistake in a visual costs the link all its collision shapes.

        Bad:  <material><color rgba="1 0 0 1"/></material>
        Good: <material name="red"><color rgba="1 0 0 1"/></material>
    """
    if (root := examined.subject.urdf) is not None:
        parser = _Parser(examined)
        faults = [(link, parser.link_faults(link)) for link in root.find_all("link")]
        yield from _problems(examined, faults, "ROS drops the rest of the link")


def _problems(examined: Examined, faults: Iterable[tuple[Node, Iterable[_Fault]]], outcome: str) -> Iterator[Problem]:
    said = defaultdict(set)
    for finding in examined.findings:
        if finding.code.startswith(_SAME_CAUSE) and finding.severity is not Severity.NOTE:
            said[Source(finding.file, finding.line)].add(finding.element)
    for owner, found in faults:
        name = None if owner.tag == "robot" else owner.attributes.get("name", "").strip()
        for source, what, hint in found:
            if name not in said[source]:
                label = f"{owner.tag.removeprefix('drake:')} {name!r}: " if name else ""
                yield Problem(source, name or None, f"{label}{what}; {outcome}", hint)


class _Parser:
    """Goes through a file as urdfdom does."""

    def __init__(self, examined: Examined) -> None:
        self._reading = reading = examined.subject.reading
        self._is_1_2 = reading.root is not None and reading.root.attributes.get("version") == "1.2"
        # xacro writes its output afresh, so only a plain file reaches urdfdom as it was saved.
        self._plain = next((file for file in reading.xml_files[:1] if file.root is reading.root), None)
        self._lines = self._plain.text.split("\n") if self._plain else []

    def document_faults(self, root: Node) -> Iterator[_Fault]:
        yield from _spaces(root, "version")
        if self._plain and (late := _LATE_INSTRUCTION.search(_COMMENT.sub(_line_ends, self._plain.text))):
            line = late.string.count("\n", 0, late.end()) + 1
            yield Source(self._plain.file, line), "there is a <?...?> among the elements", "remove it"
        if self._plain and self._plain.file:
            with open(self._plain.file, "rb") as stream:
                if b"\0" in stream.read(4):
                    yield Source(self._plain.file, 1), "the file is in UTF-16 or UTF-32", "save it as UTF-8"
        links = {link.attributes.get("name", ""): link for link in root.find_all("link")}
        ends = [end for joint in root.find_all("joint") for end in joint.children if end.tag in ("parent", "child")]
        spelling = {name.strip(): name for name in links}
        for end in ends:
            name = end.attributes.get("link", "")
            if name not in links and name.strip() in spelling:
                own = spelling[name.strip()]
                place = end if name != name.strip() else links[own]
                yield place.source, f"the link names {name!r} and {own!r} differ by a space", "remove the space"

    def material_faults(self, root: Node) -> Iterator[tuple[Node, list[_Fault]]]:
        first: dict[str, Node] = {}
        for node in root.find_all("material"):
            if (earlier := first.setdefault(node.attributes.get("name", ""), node)) is not node:
                hint = f"remove it, or the one on line {earlier.source.line}"
                yield node, [(node.source, "a material of this name is already defined", hint)]

    def joint_faults(self, joint: Node) -> Iterator[_Fault]:
        kind = joint.attributes.get("type", "")
        if joint.tag != "joint" or kind in ("spherical", "ball"):
            what = f"URDF has no {kind} joint" if joint.tag == "joint" else f"only Drake reads <{joint.tag}>"
            yield joint.source, what, f"use <joint> with one of {', '.join(_JOINT_TYPES)}"
            return
        yield from _spaces(joint, "type")
        for node in filter(None, map(joint.find, _JOINT_PARTS)):
            if node.tag != "axis" or kind not in ("fixed", "floating"):
                yield from self._number_faults(node, _NUMBERS_IN[node.tag])
        if limit := joint.find("limit"):
            yield from self._limit_faults(limit)
        for tag, needed, hint in (
            ("dynamics", ("damping", "friction"), 'add damping="0", or remove the element'),
            ("safety_controller", ("k_velocity",), 'add k_velocity="...", the gain that bounds the effort'),
            ("mimic", ("joint",), "name the joint that it follows, or remove it"),
        ):
            if (part := joint.find(tag)) and not part.attributes.keys() & needed:
                yield part.source, f"<{tag}> has no {' and no '.join(needed)}", hint

    def link_faults(self, link: Node) -> Iterator[_Fault]:
        inertial = link.find("inertial")
        for node in filter(None, map(inertial.find, ("origin", "mass", "inertia"))) if inertial else ():
            yield from self._number_faults(node, _NUMBERS_IN[node.tag])
        for part in (*link.find_all("visual"), *link.find_all("collision")):
            if origin := part.find("origin"):
                yield from self._number_faults(origin, _NUMBERS_IN["origin"])
            if (geometry := part.find("geometry")) and geometry.children:
                yield from self._shape_faults(geometry.children[0])
            if part.tag == "visual" and (material := part.find("material")) and "name" not in material.attributes:
                yield material.source, "a <material> has no name", 'add name="..."'

    def _shape_faults(self, shape: Node) -> Iterator[_Fault]:
        if shape.tag not in _SHAPES:
            yield shape.source, f"URDF has no shape <{shape.tag}>", f"begin <geometry> with one of {', '.join(_SHAPES)}"
            return
        yield from self._number_faults(shape, _NUMBERS_IN[shape.tag])
        if self._is_1_2 and shape.tag == "sphere" and _value(shape, "radius") == 0:
            yield shape.source, "URDF 1.2 has no sphere of radius 0", "give it a small radius"

    def _limit_faults(self, limit: Node) -> Iterator[_Fault]:
        if not self._is_1_2:
            if absent := [name for name in ("effort", "velocity") if name not in limit.attributes]:
                yield limit.source, f"<limit> has no {' and no '.join(absent)}", "give both, or remove the limit"
            return
        yield from self._number_faults(limit, _RATES)
        for name in ("effort", "velocity", *_RATES):
            if _value(limit, name) < 0:
                yield limit.source, f"the {name} limit is negative", "give its magnitude, or leave it out"
        if _value(limit, "lower") > _value(limit, "upper"):
            yield limit.source, "the lower limit is above the upper", "swap them, or remove the limit"

    def _number_faults(self, node: Node, attributes: Iterable[str]) -> Iterator[_Fault]:
        for name in attributes:
            if (text := node.attributes.get(name)) is None:
                continue
            words = [word for word in text.split(" ") if word] if name in _VECTORS else [text]
            if not all(_NUMBER.fullmatch(word) and math.isfinite(float(word)) for word in words):
                has_space = text != text.rstrip() and _NUMBER.fullmatch(text.rstrip())
                hint = "remove the space after the number" if has_space else "write a finite number in plain digits"
                yield node.source, f"<{node.tag}> {name}={text[:40]!r} is not a plain number", hint
            elif name in _VECTORS and self._has_break(node, name):
                what = f"<{node.tag}> {name} has a tab or line break in it"
                yield node.source, what, "put only spaces between the numbers"

    def _has_break(self, node: Node, attribute: str) -> bool:
        start = (node.source.line or 1) - 1
        text = "\n".join(line[:2000] for line in self._lines[start : start + 8])
        tag = text.partition(f"<{node.tag}")[2].partition(">")[0]
        return any(match[1] == attribute for match in _BREAK_AFTER_A_NUMBER.finditer(tag))


def _line_ends(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _spaces(node: Node, attribute: str) -> Iterator[_Fault]:
    if (text := node.attributes.get(attribute, "")) != text.strip():
        yield node.source, f"{attribute}={text!r} has a space in it", "remove the space"


def _value(node: Node, attribute: str) -> float:
    text = node.attributes.get(attribute, "")
    return float(text) if _NUMBER.fullmatch(text) else math.nan
