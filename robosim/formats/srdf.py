"""SRDF, the file in which MoveIt keeps a robot's groups, named poses and collision filters.

The records hold what the file says, each with its line. Their names are not yet checked against a robot.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from robosim.description import codes
from robosim.description.markup import Node, XmlFile
from robosim.description.phrases import suggestion
from robosim.diagnostics import Finding, Source, nearest
from robosim.files import StrPath
from robosim.formats.detection import parse_named
from robosim.formats.paths import Locator
from robosim.formats.trust import Trust, trust_in
from robosim.formats.xacro.detection import needs_expansion
from robosim.formats.xml.fields import Fields

_TAGS = {
    "robot": (
        *("group", "group_state", "virtual_joint", "end_effector", "passive_joint", "joint_property"),
        *("disable_collisions", "enable_collisions", "disable_default_collisions", "link_sphere_approximation"),
    ),
    "group": ("link", "joint", "chain", "group", "passive_joint"),
    "group_state": ("joint",),
}


class Name(NamedTuple):
    """A mention of a link, joint or group."""

    name: str
    source: Source


class Chain(NamedTuple):
    """The links and joints from `base` down to `tip`."""

    base: str
    tip: str
    source: Source


class Group(NamedTuple):
    """Joints and links that are planned for together."""

    name: str
    links: tuple[Name, ...]
    joints: tuple[Name, ...]
    chains: tuple[Chain, ...]
    subgroups: tuple[Name, ...]
    source: Source


class JointValue(NamedTuple):
    """A position in rad or m. A planar joint's is x, y, angle; a floating one's x, y, z and a quaternion, w last."""

    name: str
    values: tuple[float, ...]
    source: Source


class GroupState(NamedTuple):
    """A named pose of a group."""

    name: str
    group: str
    joints: tuple[JointValue, ...]
    source: Source


class VirtualJoint(NamedTuple):
    """What ties the root link to a frame outside the robot. `type` is "fixed", "floating" or "planar"."""

    name: str
    type: str
    parent_frame: str
    child_link: str
    source: Source


class EndEffector(NamedTuple):
    """A group that is a tool, on `parent_link`."""

    name: str
    group: str
    parent_link: str
    parent_group: str | None
    source: Source


class LinkPair(NamedTuple):
    """Two links whose collisions are switched off or on."""

    first: str
    second: str
    reason: str
    source: Source


@dataclass(frozen=True, slots=True)
class Srdf:
    """A whole file, in its order. `disabled_links` collide with nothing, except in the `enabled_pairs`.

    `files` are those that were read, and `xml_files` the XML among them as it was written.
    """

    name: str
    groups: tuple[Group, ...]
    states: tuple[GroupState, ...]
    virtual_joints: tuple[VirtualJoint, ...]
    end_effectors: tuple[EndEffector, ...]
    passive_joints: tuple[Name, ...]
    disabled_pairs: tuple[LinkPair, ...]
    enabled_pairs: tuple[LinkPair, ...]
    disabled_links: tuple[Name, ...]
    source: Source
    files: tuple[str, ...]
    xml_files: tuple[XmlFile, ...]


def read_srdf(
    path: StrPath,
    findings: list[Finding],
    packages: Mapping[str, StrPath] | None = None,
    xacro_args: Mapping[str, object] | None = None,
    trust: Trust | None = None,
) -> Srdf:
    """Return the records of an SRDF file, which may use xacro.

    A faulty element goes to `findings`, and a name that it lacks is "". Raises `DescriptionError` for a file that
    cannot be read or is no SRDF.
    """
    file = os.path.expanduser(os.fsdecode(path))
    trust = trust or trust_in(packages, xacro_args)
    main = parse_named(file, trust, findings)
    root, included, data_files = main.root, list[XmlFile](), list[str]()
    if needs_expansion(main):
        from robosim.formats.xacro.process import expand

        named = {name: os.path.expanduser(folder) for name, folder in (packages or {}).items()}
        locator = Locator(os.path.dirname(file), named, trust=trust.with_descriptions([file]))
        root, included, data_files = expand(main, locator, xacro_args or {}, findings)
    if root.tag != "robot" or root.find("link"):
        problem = "this is a URDF" if root.tag == "robot" else f"the root element is <{root.tag}>"
        raise codes.NOT_A_ROBOT.error(root.source, f"{problem}, and an SRDF was expected", "name the .srdf file")
    for holder in (root, *root.find_all("group"), *root.find_all("group_state")):
        _report_misspellings(holder, findings)
    fields = Fields(findings)
    # The Setup Assistant's own samples put passive joints inside groups.
    passive = [node for node in root.walk() if node.tag == "passive_joint"]
    return Srdf(
        name=root.attributes.get("name", "").strip(),
        groups=tuple(_group(node, findings) for node in root.find_all("group")),
        states=tuple(_state(node, findings) for node in root.find_all("group_state")),
        virtual_joints=tuple(_virtual_joint(node, findings) for node in root.find_all("virtual_joint")),
        end_effectors=tuple(_end_effector(node, findings) for node in root.find_all("end_effector")),
        passive_joints=_names(passive, fields),
        disabled_pairs=tuple(_pair(node, fields) for node in root.find_all("disable_collisions")),
        enabled_pairs=tuple(_pair(node, fields) for node in root.find_all("enable_collisions")),
        disabled_links=_names(root.find_all("disable_default_collisions"), fields, "link"),
        source=root.source,
        files=tuple(dict.fromkeys([file, *(part.file for part in included if part.file), *data_files])),
        xml_files=(main, *included),
    )


def _report_misspellings(holder: Node, findings: list[Finding]) -> None:
    """Tags unlike any of SRDF's are other tools' extensions, and pass."""
    known = _TAGS[holder.tag]
    for node in {node.tag: node for node in reversed(holder.children) if node.tag not in known}.values():
        if nearest(node.tag.lower(), known, cutoff=0.8):
            message = f"<{holder.tag}> has no element <{node.tag}>, so it is ignored"
            findings.append(codes.IGNORED_ELEMENT.at(node.source, message, suggestion(node.tag.lower(), known, "")))


def _names(nodes: list[Node], fields: Fields, attribute: str = "name") -> tuple[Name, ...]:
    return tuple(Name(fields.text(node, attribute), node.source) for node in nodes)


def _group(node: Node, findings: list[Finding]) -> Group:
    fields, name = Fields.named(findings, node)
    links, joints, subgroups = (_names(node.find_all(tag), fields) for tag in ("link", "joint", "group"))
    chains = tuple(
        Chain(fields.text(chain, "base_link"), fields.text(chain, "tip_link"), chain.source)
        for chain in node.find_all("chain")
    )
    return Group(name, links, joints, chains, subgroups, node.source)


def _state(node: Node, findings: list[Finding]) -> GroupState:
    fields, name = Fields.named(findings, node)
    joints = tuple(
        JointValue(fields.text(joint, "name"), tuple(fields.sequence(joint, "value")), joint.source)
        for joint in node.find_all("joint")
        if fields.require(joint, "value")
    )
    return GroupState(name, node.attributes.get("group", "").strip(), joints, node.source)


def _virtual_joint(node: Node, findings: list[Finding]) -> VirtualJoint:
    fields, name = Fields.named(findings, node)
    lowered = Node(node.tag, {"type": node.attributes.get("type", "fixed").lower()}, node.source, [])
    kind = fields.choice(lowered, "type", ("fixed", "floating", "planar"), "fixed")
    frame = node.attributes.get("parent_frame", "").strip()
    return VirtualJoint(name, kind, frame, fields.text(node, "child_link"), node.source)


def _end_effector(node: Node, findings: list[Finding]) -> EndEffector:
    name, group, link, parent_group = (
        node.attributes.get(word, "").strip() for word in ("name", "group", "parent_link", "parent_group")
    )
    if not (name and group and link):  # MoveIt passes over such a one, and loads the rest.
        message = f"end effector {name!r} lacks its name, group or parent_link"
        findings.append(codes.IGNORED_ELEMENT.at(node.source, message, "give all three", name or None))
    return EndEffector(name, group, link, parent_group or None, node.source)


def _pair(node: Node, fields: Fields) -> LinkPair:
    first, second = fields.text(node, "link1"), fields.text(node, "link2")
    return LinkPair(first, second, node.attributes.get("reason", ""), node.source)
