"""A robot reshaped to fit URDF: one root, links at their joints, zero at rest, no balls and no sites."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from robosim.description import WORLD, Coupling, Joint, JointType, Link
from robosim.description.linkage import motion_of
from robosim.description.names import Names
from robosim.description.tree import with_shapes_of
from robosim.formats.losses import CHANGED, REWRITTEN, Losses
from robosim.formats.mimics import mimics_of
from robosim.formats.xml.markup import is_identity
from robosim.model.core import Model, description_of
from robosim.spatial import IDENTITY


@dataclass(frozen=True, slots=True)
class Tree:
    """Links with the root first, a joint for each of the others, the cycles, and the mimics by follower."""

    links: list[Link]
    joints: list[Joint]
    cycles: list[Joint]
    mimics: dict[str, Coupling]


def urdf_tree(robot: Model, losses: Losses) -> Tree:
    """Return the robot in the form that URDF can write. Every link keeps its name and its frame."""
    link_names, joint_names = Names(robot.shape.link_names), Names(robot.shape.joint_names)
    root = _root(robot, link_names)
    links, joints = [root], []
    for link, joint in zip(robot.links, robot.joints, strict=False):
        if link.name == root.name:
            continue
        pieces = list(_pieces(joint, joint_names, losses))
        parent = joint.parent or root.name
        for piece in pieces:
            links.append(link if piece is pieces[-1] else Link(link_names.fresh(f"{piece.name}_frame")))
            joints.append(replace(piece, parent=parent, child=links[-1].name))
            parent = links[-1].name
    for site in robot.sites:
        links.append(Link(link_names.fresh(site.name)))
        mount = joint_names.fresh(f"{site.name}_mount")
        joints.append(Joint(mount, JointType.FIXED, site.link or root.name, links[-1].name, site.link_from_site))
        renamed = "" if links[-1].name == site.name else ", with a number after a name that a link has"
        losses.add(REWRITTEN, f"sites became massless links{renamed}", [site])
    cycles = [
        replace(cycle, parent=cycle.parent or root.name, child=cycle.child or root.name)
        for cycle in robot.joints[len(robot.links) :]
    ]
    losses.add(REWRITTEN, "cycles became URDF+ <loop> elements, which most other tools pass over", cycles)
    return Tree(links, joints, cycles, mimics_of(robot, "URDF", losses))


def _root(robot: Model, names: Names) -> Link:
    """Return the link that stands for the world: one of the robot's, if that changes nothing.

    A root named `world` tells Gazebo, Drake and PyBullet that the robot is bolted down. Only a URDF leaves that open.
    """
    world, tops = description_of(robot).world, [j for j in robot.joints[: len(robot.links)] if j.parent is None]
    rest = robot.shape.root_from_links_at_rest
    still = [robot.links[j.index] for j in tops if j.type is JointType.FIXED and is_identity(rest[j.index])]
    is_bare = not (world.visuals or world.collisions or any(site.link is None for site in robot.sites))
    is_alone = len(tops) == 1 and is_bare and all(-1 not in cycle[:2] for cycle in robot.shape.cycles)
    made_up = description_of(robot).made_up_names
    for link in still:
        is_left_open = link.collision_group is not None and robot.joints[link.index].name in made_up
        if (is_alone and is_left_open) or link.name == WORLD:
            return with_shapes_of(link, world)
    return replace(world, name=names.fresh(WORLD))


def _pieces(joint: Joint, names: Names, losses: Losses) -> Iterator[Joint]:
    """Yield joints in series that move as this one does, each with its child's frame at the joint."""
    before, after = joint.parent_link_from_joint, joint.joint_from_child_link
    if _commutes(joint):
        axis = after[:3, :3].T @ joint.axis
        joint, before, after = replace(joint, axis=axis), before @ after, IDENTITY
    if joint.type is JointType.SPHERICAL:
        what = "URDF has no ball joint, so three continuous joints (x, y, z) without limits stand for"
        losses.add(CHANGED, what, [joint])
        for letter, axis in zip("xyz", np.eye(3), strict=True):
            turn = replace(joint, type=JointType.REVOLUTE, axis=axis, lower=-inf, upper=inf)
            frame = before if letter == "x" else IDENTITY
            yield replace(turn, name=names.fresh(f"{joint.name}_{letter}"), parent_link_from_joint=frame)
    else:
        yield replace(joint, parent_link_from_joint=before @ motion_of(joint, -joint.reference))
    if joint.reference:
        losses.add(CHANGED, "a URDF rests at zero, so the rest pose has moved at", [joint], "positions mean the same")
    if not is_identity(after):
        losses.add(REWRITTEN, "a massless link was added at each joint that lies off its link's origin", [joint])
        yield Joint(names.fresh(f"{joint.name}_offset"), JointType.FIXED, None, None, after)


def _commutes(joint: Joint) -> bool:
    """Return whether the joint moves its link in the same way from the link's own origin."""
    offset = joint.joint_from_child_link[:3, 3]
    if joint.type is JointType.REVOLUTE:
        return not np.cross(joint.axis, offset).any()
    return joint.type is not JointType.SPHERICAL
