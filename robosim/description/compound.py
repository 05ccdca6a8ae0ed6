"""Joints that move in several ways, as chains of simple joints with massless links between."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from robosim.description.document import Description
from robosim.description.names import Names
from robosim.description.tree import Joint, JointType, Link
from robosim.spatial import IDENTITY, frozen

# The axis of each slide by the ending of its name, and the type of the joint that follows the slides.
Split = tuple[Mapping[str, Sequence[float]], JointType]


def split_joints(description: Description, splits: Mapping[Joint, Split]) -> Description:
    """Return the description with slides put before some joints, which keep their names."""
    if not splits:
        return description
    link_names = Names(link.name for link in description.links)
    joint_names = Names(joint.name for joint in description.joints)
    groups = {link.name: link.collision_group for link in description.links}
    links, joints = list(description.links), []
    for joint in description.joints:
        slides, last_type = splits.get(joint, ({}, joint.type))
        parent, frame = joint.parent, joint.parent_link_from_joint
        for ending, axis in slides.items():
            name = joint_names.fresh(f"{joint.name}_{ending}")
            group = groups.get(str(joint.child))
            links.append(
                Link(link_names.fresh(f"{name}_link"), collision_group=group, is_filler=True, source=joint.source)
            )
            slide = Joint(name, JointType.PRISMATIC, parent, links[-1].name, frame, axis=frozen(axis))
            joints.append(replace(slide, damping=joint.damping, friction=joint.friction, source=joint.source))
            parent, frame = links[-1].name, IDENTITY
        joints.append(replace(joint, type=last_type, parent=parent, parent_link_from_joint=frame) if slides else joint)
    return replace(description, links=tuple(links), joints=tuple(joints))
