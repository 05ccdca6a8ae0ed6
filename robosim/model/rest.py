"""Kinematics and the mass matrix in plain NumPy, for the few evaluations that loading and validating need."""

import numpy as np
from numpy.typing import ArrayLike

from robosim.description import Joint, JointType
from robosim.model.core import Model
from robosim.spatial import (
    IDENTITY,
    Array,
    inverse,
    quaternion_from_rotation,
    rotation_about,
    rotation_from_quaternion,
    skew,
    transform,
)


def link_poses(robot: Model, q: ArrayLike) -> Array:
    """Return `world_from_link` for every link (L×4×4) at positions `q` (nq)."""
    q = np.asarray(q, dtype=np.float64)
    poses = np.empty((len(robot.links), 4, 4))
    for joint, parent in zip(robot.joints, robot.shape.parents.tolist(), strict=False):
        values = q[joint.q_index : joint.q_index + joint.nq]
        if joint.type is JointType.FREE:
            poses[joint.index] = transform(rotation_from_quaternion(values[3:]), values[:3])
        else:
            X_WJ = _pose_of(poses, parent) @ joint.parent_link_from_joint
            poses[joint.index] = X_WJ @ _motion(joint, values) @ joint.joint_from_child_link
    return poses


def jacobian(robot: Model, poses: Array, link: int, point: ArrayLike) -> Array:
    """Return the 6×nv Jacobian, linear rows first, of a link's point now at `point` (3). All is in world axes."""
    columns = np.zeros((6, robot.nv))
    while link >= 0:
        joint = robot.joints[link]
        if joint.nv:
            columns[:, joint.v_index : joint.v_index + joint.nv] = _twists(joint, poses[link], np.asarray(point))
        link = int(robot.shape.parents[link])
    return columns


def mass_matrix(robot: Model, q: ArrayLike) -> Array:
    """Return the joint-space inertia (nv×nv) at positions `q` (nq), armature included."""
    poses = link_poses(robot, q)
    matrix = np.diag([joint.armature for joint in robot.joints for _ in range(joint.nv)]).reshape(robot.nv, robot.nv)
    for link, pose in zip(robot.links, poses, strict=True):
        if link.mass or link.inertia.any():
            R_WL = pose[:3, :3]
            J = jacobian(robot, poses, link.index, pose[:3, 3] + R_WL @ link.center_of_mass)
            used = np.flatnonzero(J.any(axis=0))
            linear, angular = J[:3, used], R_WL.T @ J[3:, used]
            matrix[np.ix_(used, used)] += link.mass * linear.T @ linear + angular.T @ link.inertia @ angular
    return matrix


def cycle_frames(robot: Model, poses: Array, joint: Joint) -> tuple[Array, Array]:
    """Return a cycle joint's frame in the world (4×4) as its parent carries it, and as its child does."""
    cycle = robot.shape.cycles[joint.index - len(robot.links)]
    on_parent = _pose_of(poses, cycle.parent) @ joint.parent_link_from_joint
    return on_parent, _pose_of(poses, cycle.child) @ inverse(joint.joint_from_child_link)


def displaced(robot: Model, q: Array, step: Array) -> Array:
    """Return the positions (nq) that the velocity `step` (nv) reaches from `q` in unit time."""
    moved = q.copy()
    for joint in robot.joints:
        values, travel = moved[joint.q_index : joint.q_index + joint.nq], step[joint.v_index : joint.v_index + joint.nv]
        if joint.nv == 1:
            values += travel
        elif joint.nv:
            values[:-4] += travel[:-3]
            if angle := float(np.linalg.norm(travel[-3:])):
                turn = rotation_about(travel[-3:] / angle, angle)
                values[-4:] = quaternion_from_rotation(rotation_from_quaternion(values[-4:]) @ turn)
    return moved


def _pose_of(poses: Array, link: int) -> Array:
    return poses[link] if link >= 0 else IDENTITY


def _motion(joint: Joint, values: Array) -> Array:
    if joint.type is JointType.REVOLUTE:
        return transform(rotation_about(joint.axis, values[0] - joint.reference))
    if joint.type is JointType.PRISMATIC:
        return transform(position=joint.axis * (values[0] - joint.reference))
    return transform(rotation_from_quaternion(values)) if joint.type is JointType.SPHERICAL else IDENTITY


def _twists(joint: Joint, X_WL: Array, point: Array) -> Array:
    """Return the velocity at `point` and the angular velocity (6×nv of the joint) for each unit joint velocity."""
    X_WJ = X_WL if joint.type is JointType.FREE else X_WL @ inverse(joint.joint_from_child_link)
    axes = X_WJ[:3, :3] @ joint.axis[:, None] if joint.nv == 1 else X_WL[:3, :3]
    if joint.type is JointType.PRISMATIC:
        return np.vstack([axes, np.zeros((3, 1))])
    turns = np.vstack([skew(X_WJ[:3, 3] - point) @ axes, axes])
    return np.hstack([np.eye(6, 3), turns]) if joint.type is JointType.FREE else turns
