"""From a sound description to links and joints in index order."""

from dataclasses import replace

import numpy as np

from robosim.description import Description, Joint, JointType
from robosim.description.topology import depth_first
from robosim.model.shape_info import ArticulatedShapeInfo
from robosim.spatial import Array, frozen, quaternion_from_rotation


def indexed(description: Description) -> Description:
    """Return the description in depth-first order, with every index filled in.

    It must be sound: names are unique and defined, each link is the child of one tree joint, axes are unit.
    """
    link_named = {link.name: link for link in description.links}
    tree = depth_first(description.joints)
    cycles = [joint for joint in description.joints if joint.type is JointType.CYCLE]
    joints, nq, nv = [], 0, 0
    for index, joint in enumerate(tree + cycles):
        joints.append(replace(joint, index=index, q_index=nq, v_index=nv))
        nq, nv = nq + joint.nq, nv + joint.nv
    return replace(
        description,
        links=tuple(replace(link_named[str(joint.child)], index=index) for index, joint in enumerate(tree)),
        joints=tuple(joints),
        actuators=tuple(replace(actuator, index=index) for index, actuator in enumerate(description.actuators)),
    )


def rest_pose(joints: tuple[Joint, ...], shape: ArticulatedShapeInfo) -> Array:
    """Return `q` as the file draws the robot."""
    q: list[float] = []
    for joint in joints:
        if joint.type is JointType.FREE:
            pose = shape.root_from_links_at_rest[joint.index]
            q += [*pose[:3, 3], *quaternion_from_rotation(pose[:3, :3])]
        elif joint.type is JointType.SPHERICAL:
            q += [1.0, 0.0, 0.0, 0.0]
        elif joint.nq:
            q.append(joint.reference)
    return frozen(np.array(q))
