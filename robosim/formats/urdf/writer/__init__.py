"""A robot as URDF 1.0, which every ROS release reads, with its cycles as URDF+ loops."""

from robosim.description import WORLD, JointType
from robosim.description import Options as Options
from robosim.description.topology import moving_links, scenery
from robosim.formats.losses import CHANGED, LEFT_OUT, Losses, Named
from robosim.formats.meshes.assets import Assets
from robosim.formats.urdf.writer.contacts import add_contact_rules
from robosim.formats.urdf.writer.joints import add_joint, add_loop
from robosim.formats.urdf.writer.links import LinkWriter
from robosim.formats.urdf.writer.tree import urdf_tree
from robosim.formats.xml.markup import Element, add
from robosim.geometry import Surface as Surface
from robosim.model.core import Model, description_of

_KEPT_ON = {
    JointType.FREE: "",
    JointType.CYCLE: "lower upper",
    JointType.SPHERICAL: "velocity_limit effort_limit damping friction",
}


def urdf_element(robot: Model, assets: Assets, losses: Losses) -> Element:
    """Return the `<robot>` element."""
    root = add(None, "robot", name=robot.name or "robot")
    tree = urdf_tree(robot, losses)
    bolted = {tree.links[0].name, *scenery(robot.joints)} if tree.links[0].name.startswith(WORLD) else set()
    writer = LinkWriter(root, assets, losses, moving_links(robot.joints), bolted)
    joint_of = {joint.child: joint for joint in tree.joints}
    for link in tree.links:
        if link.name in joint_of:
            add_joint(root, joint_of[link.name], tree.mimics.get(joint_of[link.name].name))
        writer.add_link(link, is_root=link.name not in joint_of)
    for cycle in tree.cycles:
        add_loop(root, cycle)
    add_contact_rules(root, robot, tree.links, losses)
    _list_what_urdf_lacks(robot, losses)
    return root


def _list_what_urdf_lacks(robot: Model, losses: Losses) -> None:
    d = description_of(robot)
    losses.add_lost_fields(d, "URDF", _KEPT_ON)
    lopsided = [joint for joint in d.joints if joint.actuator_range[0] != -joint.actuator_range[1]]
    losses.add(LEFT_OUT, "URDF has no effort limits that differ by direction", lopsided)
    named: list[Named] = [d, *d.links, *d.joints, *d.sites]
    losses.add(CHANGED, "spaces around a name are lost on reading URDF", [e for e in named if e.name != e.name.strip()])
