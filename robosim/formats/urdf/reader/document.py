"""A whole <robot>."""

from collections import Counter
from dataclasses import replace

from robosim.description import WORLD, Description, Joint, JointType, Link, Site, codes
from robosim.description.base import with_nested_free_joints_split
from robosim.description.compound import split_joints
from robosim.description.markup import Node
from robosim.description.names import Names, name_from_file
from robosim.description.topology import depth_first
from robosim.diagnostics import Finding
from robosim.formats.gazebo_warnings import note_in_urdf
from robosim.formats.meshes.up_axis import with_gltf_upright
from robosim.formats.paths import Locator
from robosim.formats.unsupported import Unsupported
from robosim.formats.urdf.reader.couplings import with_coupling
from robosim.formats.urdf.reader.joints import planar_split, read_joint, read_mimic
from robosim.formats.urdf.reader.links import LinkReader
from robosim.formats.urdf.reader.loops import LoopReader
from robosim.formats.urdf.reader.materials import Materials
from robosim.formats.urdf.reader.origins import Version, read_pose
from robosim.formats.urdf.reader.surfaces import (
    excluded_contacts,
    gazebo_settings,
    link_surfaces,
    self_collisions,
    with_gazebo_spring,
)
from robosim.formats.xml.fields import Fields

_VERSIONS = {"1.0": (1, 0), "1.1": (1, 1), "1.2": (1, 2)}
# Other tools' elements that would change the motion.
_NOT_SIMULATED = (
    "cable",
    "constraint",
    "deformable",
    "drake:linear_spring_damper",
    "drake:tendon_constraint",
    "equality",
    "force_element",
    "reduced_deformable",
)


def read_urdf(root: Node, locator: Locator, findings: list[Finding]) -> Description:
    """Return the description in a <robot> element, and add what is wrong with it to `findings`."""
    name, version, locator = _name(root, findings), _version(root, findings), _with_mujoco_meshdir(root, locator)
    materials, surfaces = Materials(root, locator, findings), link_surfaces(root, findings)
    reader = LinkReader(findings, version, locator, materials, surfaces, name, self_collisions(root))
    links = [with_gltf_upright(link, root) for link in map(reader.link, root.find_all("link")) if link.name]
    read = ((read_joint(n, findings, version), n) for n in root.children if n.tag in ("joint", "drake:joint"))
    settings = gazebo_settings(root)
    nodes = {with_gazebo_spring(joint, settings[joint.name], findings): node for joint, node in read}
    joints = {joint.name: joint for joint in nodes}
    mimics = [read_mimic(node, joint, joints, findings) for joint, node in nodes.items() if "mimic" in joint.sources]
    tree = Description(
        name,
        tuple(links),
        tuple(nodes),
        sites=tuple(_frame(node, findings, version) for node in root.find_all("frame")),
        couplings=tuple(mimic for mimic in mimics if mimic),
        excluded_contacts=excluded_contacts(root, {link.name for link in links}),
        source=root.source,
    )
    planar = {joint: planar_split(joint) for joint, node in nodes.items() if node.attributes.get("type") == "planar"}
    tree = with_nested_free_joints_split(_rooted(split_joints(tree, planar), findings))
    description = replace(tree, joints=(*tree.joints, *LoopReader(tree, version, findings).cycles(root)))
    for node in root.find_all("coupling"):
        description = with_coupling(description, node, findings)
    _report_not_simulated(root, links, findings)
    written = {node.attributes.get("name", "").strip() for node in root.children}
    return replace(description, made_up_names=frozenset(joint.name for joint in description.joints) - written)


def _name(root: Node, findings: list[Finding]) -> str:
    if name := root.attributes.get("name", "").strip():
        return name
    name = name_from_file(root.source.file)
    if root.find("link"):
        message = f"<robot> has no name; {name!r} was assumed, but ROS refuses the file"
        findings.append(codes.TOLERATED_VALUE.at(root.source, message, f'add name="{name}"'))
    return name


def _version(root: Node, findings: list[Finding]) -> Version:
    text = root.attributes.get("version", "1.0").strip()
    if text not in _VERSIONS:
        message = f"URDF version {text!r} is unknown; the file was read as 1.0, but ROS refuses it"
        findings.append(codes.TOLERATED_VALUE.at(root.source, message, f"use one of {', '.join(_VERSIONS)}"))
    return _VERSIONS.get(text, (1, 0))


def _with_mujoco_meshdir(root: Node, locator: Locator) -> Locator:
    compiler = (root.find("mujoco") or root).find("compiler")
    folder = compiler.attributes.get("meshdir") if compiler else None
    return Locator(locator.folder, locator.packages, folder, locator.trust) if folder else locator


def _frame(node: Node, findings: list[Finding], version: Version) -> Site:
    fields, name = Fields.named(findings, node)
    link = fields.text(node, "link")
    return Site(name, None if link == WORLD else link, read_pose(node, fields, version), node.source)


def _rooted(tree: Description, findings: list[Finding]) -> Description:
    """Fix the root link to the world, and let a `world` that is not declared mean the world."""
    joints, names = list(tree.joints), Names(joint.name for joint in tree.joints)
    link_names = {link.name for link in tree.links}
    on_world = [] if WORLD in link_names else [joint for joint in joints if joint.parent == WORLD]
    if on_world:
        message = f"joint {on_world[0].name!r}: its parent 'world' is not declared, and was taken to be the world"
        hint = 'add <link name="world"/>, or ROS refuses the file'
        findings.append(codes.UNDECLARED_WORLD.at(on_world[0].source, message, hint, on_world[0].name))
        joints = [replace(joint, parent=None) if joint.parent == WORLD else joint for joint in joints]
    children = {joint.child for joint in joints}
    roots = {link.name: link for link in tree.links if link.name not in children}
    mounts = [
        Joint(names.fresh("root_joint"), JointType.FIXED, None, name, source=link.source)
        for name, link in roots.items()
    ]
    # A joint whose child is misspelt leaves a root behind, and that one cause is reported already.
    if len(mounts) + bool(on_world) > 1 and children <= link_names:
        _report_extra_roots(mounts, joints, bool(on_world), findings)
    return replace(tree, joints=(*mounts, *joints))


def _report_extra_roots(mounts: list[Joint], joints: list[Joint], world_is_root: bool, findings: list[Finding]) -> None:
    """Blame the roots of all trees but the largest."""
    sizes: Counter[str | None] = Counter()
    top = None
    for joint in depth_first([*mounts, *(joint for joint in joints if joint.parent is not None)]):
        top = joint.child if joint.parent is None else top
        sizes[top] += 1
    main = None if world_is_root else sizes.most_common(1)[0][0]
    for mount in mounts:
        if mount.child != main:
            message = f"link {mount.child!r} is a second root: no joint attaches it to {main or WORLD!r}"
            findings.append(
                codes.SEVERAL_ROOTS.at(mount.source, message, "add a joint with it as the child", mount.child)
            )


def _report_not_simulated(root: Node, links: list[Link], findings: list[Finding]) -> None:
    note_in_urdf(root, unsupported := Unsupported())
    findings += unsupported.findings()
    for_mujoco = (child for block in root.find_all("mujoco") for child in block.children)
    first_of = {node.tag: node for node in reversed([*root.children, *for_mujoco])}
    for tag in _NOT_SIMULATED:
        if tag in first_of:
            hint = "the robot moves as if it were not there"
            findings.append(codes.NOT_SIMULATED.at(first_of[tag].source, f"<{tag}> is not simulated", hint))
    for link in links:
        if link.name.startswith("closing_") and link.name.endswith("_2"):
            message = (
                f"link {link.name!r} marks a loop of onshape-to-robot, which is left open: its joint type is unknown"
            )
            findings.append(codes.NOT_SIMULATED.at(link.source, message, "close it with a <loop>", link.name))
