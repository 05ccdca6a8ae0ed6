"""Hinges on a loop that are parallel but for the file's rounding, made exactly so.

Where every link has a pose of its own, each axis is rounded apart from the others. A planar loop is then slightly
skew, and could only move by opening.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from robosim.description import codes
from robosim.description.topology import depth_first, poses_at_rest
from robosim.description.tree import CycleKind, Joint, JointType
from robosim.diagnostics import Finding
from robosim.spatial import Array, frozen, inverse, rotation_with_z, transform

# In rad. 1.5708 is off by 4e-6; single precision by less than the tolerance at which `diff` sees a change.
_EXACT, _UNSEEN, _ROUNDED = 1e-14, 1e-6, 1e-5


def with_true_loops(joints: tuple[Joint, ...], findings: list[Finding]) -> tuple[Joint, ...]:
    """Return the joints of a tree and its cycles, with no link moved."""
    cycles = [joint for joint in joints if joint.type is JointType.CYCLE]
    if not cycles:
        return joints
    poses, above = poses_at_rest(joints), {j.child: (order, j) for order, j in enumerate(depth_first(joints))}
    directions: dict[Joint, Array] = {}
    for cycle in cycles:
        hinges = [j for j in _loop(cycle, above) if j.type is JointType.REVOLUTE or j.cycle_kind is CycleKind.HINGE]
        distinct = np.zeros((0, 3))
        for hinge in sorted(hinges, key=lambda joint: joint not in directions):
            own = directions.get(hinge, (poses[hinge.parent] @ hinge.parent_link_from_joint)[:3, :3] @ hinge.axis)
            alike = distinct[np.linalg.norm(np.cross(distinct, own), axis=1) < _ROUNDED]
            directions.setdefault(hinge, alike[0] * np.sign(alike[0] @ own) if len(alike) else own)
            distinct = distinct if len(alike) else np.vstack([distinct, own])
    return tuple(_turned(j, directions[j], poses, findings) if j in directions else j for j in joints)


def _loop(cycle: Joint, above: Mapping[str | None, tuple[int, Joint]]) -> Iterator[Joint]:
    ends = [cycle.parent, cycle.child]
    while ends[0] != ends[1]:
        ends.sort(key=lambda link: above[link][0] if link in above else -1)
        joint = above[ends[1]][1]
        yield joint
        ends[1] = joint.parent
    yield cycle


def _turned(joint: Joint, axis_W: Array, poses: Mapping[str | None, Array], findings: list[Finding]) -> Joint:
    """Turn the joint's frame, on each of its links, so that its axis lies along this one."""
    R_JZ, frames, tilt = rotation_with_z(joint.axis), [], 0.0
    for link, X_LJ in (
        (joint.parent, joint.parent_link_from_joint),
        (joint.child, inverse(joint.joint_from_child_link)),
    ):
        axis_Z = ((poses[link] @ X_LJ)[:3, :3] @ R_JZ).T @ axis_W
        tilt = max(tilt, float(np.linalg.norm(axis_Z - (0.0, 0.0, 1.0))))
        frames.append(X_LJ @ transform(R_JZ @ rotation_with_z(axis_Z) @ R_JZ.T))
    if not _EXACT < tilt < 2 * _ROUNDED:  # More than that is a loop which is drawn open.
        return joint
    if tilt > _UNSEEN:
        message = f"joint {joint.name!r}: its axis was turned by {tilt:.1g} rad, to be parallel to another on its loop"
        findings.append(codes.TOLERATED_VALUE.at(joint.source, message, "write angles with more digits", joint.name))
    return replace(joint, parent_link_from_joint=frozen(frames[0]), joint_from_child_link=frozen(inverse(frames[1])))
