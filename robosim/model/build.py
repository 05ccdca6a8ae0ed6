"""From a sound description to links and joints in index order."""

from collections.abc import Callable
from dataclasses import fields, replace
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np

from robosim.description import Description, Joint, JointType, Link
from robosim.description.topology import depth_first
from robosim.model.shape_info import ArticulatedShapeInfo
from robosim.spatial import Array, frozen, quaternion_from_rotation

_Record = TypeVar("_Record", Link, Joint)

# Copying through these takes half the time of `replace`.
_JOINT_FIELDS, _LINK_FIELDS = (attrgetter(*(field.name for field in fields(kind))) for kind in (Joint, Link))
_FIRST_INDEX = {kind: [field.name for field in fields(kind)].index("index") for kind in (Joint, Link)}


def indexed(description: Description) -> Description:
    """Return the description in depth-first order, with every index filled in.

    It must be sound: names are unique and defined, each link is the child of one tree joint, axes are unit.
    """
    link_named = {link.name: link for link in description.links}
    tree = depth_first(description.joints)
    cycles = [joint for joint in description.joints if joint.type is JointType.CYCLE]
    joints, nq, nv = [], 0, 0
    for index, joint in enumerate(tree + cycles):
        joints.append(_copy(joint, _JOINT_FIELDS, index, nq, nv))
        nq, nv = nq + joint.nq, nv + joint.nv
    return replace(
        description,
        links=tuple(_copy(link_named[str(joint.child)], _LINK_FIELDS, index) for index, joint in enumerate(tree)),
        joints=tuple(joints),
        actuators=tuple(replace(actuator, index=index) for index, actuator in enumerate(description.actuators)),
    )


def rest_pose(joints: tuple[Joint, ...], shape: ArticulatedShapeInfo) -> Array:
    """Return `q` as the file draws the robot."""
    q: list[float] = []
    for joint in joints:
        if joint.type is JointType.FREE:
            pose = shape.root_from_links_at_rest[joint.index]
            q += [*pose[:3, 3], *(joint.rest_sign * quaternion_from_rotation(pose[:3, :3]))]
        elif joint.type is JointType.SPHERICAL:
            q += [1.0, 0.0, 0.0, 0.0]
        elif joint.nq:
            q.append(joint.reference)
    return frozen(np.array(q))


def _copy(record: _Record, all_fields: Callable[[_Record], Any], *indices: int) -> _Record:
    values, start = list(all_fields(record)), _FIRST_INDEX[type(record)]
    values[start : start + len(indices)] = indices
    return type(record)(*values)
