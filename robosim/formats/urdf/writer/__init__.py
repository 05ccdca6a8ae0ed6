"""A robot as URDF 1.0, which every ROS release reads, with its cycles as URDF+ loops."""

from collections.abc import Sequence
from math import inf

from robosim.description import JointType, Options
from robosim.formats.losses import CHANGED, LEFT_OUT, Losses, Named, only_in_mjcf
from robosim.formats.meshes.assets import Assets
from robosim.formats.urdf.writer.joints import add_joint, add_loop
from robosim.formats.urdf.writer.links import LinkWriter
from robosim.formats.urdf.writer.tree import urdf_tree
from robosim.formats.xml.markup import Element, add
from robosim.geometry import Surface
from robosim.model.core import Model, description_of


def urdf_element(robot: Model, assets: Assets, losses: Losses) -> Element:
    """Return the `<robot>` element."""
    root = add(None, "robot", name=robot.name or "robot")
    tree, writer = urdf_tree(robot, losses), LinkWriter(root, assets, losses)
    joint_of = {joint.child: joint for joint in tree.joints}
    for link in tree.links:
        if link.name in joint_of:
            add_joint(root, joint_of[link.name], tree.mimics.get(joint_of[link.name].name))
        writer.add_link(link, is_root=link.name not in joint_of)
    for cycle in tree.cycles:
        add_loop(root, cycle)
    _list_what_urdf_lacks(robot, losses)
    return root


def _list_what_urdf_lacks(robot: Model, losses: Losses) -> None:
    d = description_of(robot)
    lacking: dict[str, Sequence[Named]] = {
        "armature": [joint for joint in d.joints if joint.armature],
        "joint springs": [joint for joint in d.joints if joint.stiffness],
        "damping or friction on a floating joint": [
            joint for joint in d.joints if joint.type is JointType.FREE and (joint.damping or joint.friction)
        ],
        "gravity compensation": [link for link in d.links if link.gravity_compensation],
        "damping or friction on a joint that closes a loop": [
            j for j in d.joints if j.cycle_kind and (j.damping or j.friction)
        ],
        "effort or velocity limits on a joint that closes a loop": [
            j for j in d.joints if j.cycle_kind and min(j.effort_limit, j.velocity_limit) < inf
        ],
        "effort limits that differ by direction": [j for j in d.joints if j.actuator_range[0] != -j.actuator_range[1]],
        "passive joints": [joint for joint in d.joints if joint.is_passive],
        **only_in_mjcf(d),
        "contact settings beyond sliding friction": [
            link for link in d.links if any(_is_special(shape.surface) for shape in link.collisions)
        ],
    }
    for what, elements in lacking.items():
        losses.add(LEFT_OUT, f"URDF has no {what}", elements)
    named: list[Named] = [d, *d.links, *d.joints, *d.sites]
    losses.add(CHANGED, "spaces around a name are lost on reading URDF", [e for e in named if e.name != e.name.strip()])
    for first, second in (*d.excluded_contacts, *((pair.first, pair.second) for pair in d.contact_pairs)):
        losses.add_name(LEFT_OUT, "URDF has no contact filters", f"{first} with {second}")
    if d.options != Options():
        losses.add(LEFT_OUT, "URDF has no time step, gravity or other simulation options", [d])
    answering = [link for link in d.links if any(shape.surface.conaffinity for shape in link.collisions)]
    if len({link.collision_group or link.name for link in answering}) > 1:
        hint = "simulate it with self_collision=True"
        losses.add(LEFT_OUT, "URDF cannot say which links collide with each other", [d], hint)


def _is_special(surface: Surface) -> bool:
    return surface != Surface(friction=(surface.friction[0], *Surface().friction[1:]))
