"""Kinematics and the mass matrix of a robot's record in plain NumPy, for all that must not wait for the compiler."""

import numpy as np
from numpy.typing import ArrayLike

from robosim.description import Joint, JointType
from robosim.description.topology import lineage
from robosim.model.core import Model
from robosim.model.shape_info import composed, cycle_of
from robosim.spatial import IDENTITY, Array, inverse, rotations, skew


def link_poses(robot: Model, q: ArrayLike) -> Array:
    """Return `world_from_link` for every link (…×L×4×4) at positions `q` (…×nq)."""
    q, shape, count = np.asarray(q, dtype=np.float64), robot.shape, len(robot.links)
    motions = np.tile(IDENTITY, (*q.shape[:-1], count, 1, 1))
    links_of: dict[JointType, list[int]] = {}
    for link in range(count):
        links_of.setdefault(shape.joint_types[link], []).append(link)
    for kind, links in links_of.items():
        places = np.array([[robot.joints[link].q_index] for link in links]) + np.arange(robot.joints[links[0]].nq)
        if kind is JointType.PRISMATIC:
            motions[..., :3, 3][..., links, :] = (q[..., places] - robot.rest_pose[places]) * shape.joint_axes[links]
        elif kind is JointType.REVOLUTE:
            half = (q[..., places] - robot.rest_pose[places]) / 2
            motions[..., links, :3, :3] = rotations(np.cos(half), np.sin(half) * shape.joint_axes[links])
        elif kind is not JointType.FIXED:
            motions[..., links, :3, :3] = rotations(q[..., places[:, -4:-3]], q[..., places[:, -3:]])
        if kind is JointType.FREE:
            motions[..., :3, 3][..., links, :] = q[..., places[:, :3]]
    poses = shape.parent_link_from_joint[:count] @ motions @ shape.joint_from_child_link[:count]
    parents = shape.parents.copy()
    if free := links_of.get(JointType.FREE):  # Their positions are poses in the world.
        poses[..., free, :, :], parents[free] = motions[..., free, :, :], -1
    return composed(parents, poses)


def joint_frame(robot: Model, poses: Array, link: int) -> Array:
    """Return the frame of a link's joint in the world (…×4×4), as that link carries it."""
    if robot.shape.joint_types[link] is JointType.FREE:
        return poses[..., link, :, :]
    return poses[..., link, :, :] @ inverse(robot.shape.joint_from_child_link[link])


def jacobian(robot: Model, poses: Array, link: int, point: Array) -> Array:
    """Return the 6×nv Jacobian, linear rows first, of a link's point now at `point` (3). All is in world axes."""
    shape, columns = robot.shape, np.zeros((6, robot.nv))
    for mover in lineage(shape.parents, link):
        first, translations, turns = shape.dof_info[mover]
        if translations or turns:
            X_WJ, last = joint_frame(robot, poses, mover), first + translations + turns
            is_one_axis = translations + turns == 1
            axes = X_WJ[:3, :3] @ shape.joint_axes[mover, :, None] if is_one_axis else poses[mover, :3, :3]
            if translations:
                columns[:3, first : first + translations] = axes if is_one_axis else np.eye(3)
            if turns:
                columns[:3, last - turns : last] = skew(X_WJ[:3, 3] - point) @ axes
                columns[3:, last - turns : last] = axes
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


def axis_inertias(robot: Model, q: ArrayLike) -> Array:
    """Return the mass matrix's diagonal entry for each link's one-axis joint (…×L) at `q` (…×nq), in linear time.

    This is the composite rigid body algorithm, with each subtree's moments taken about its own joint.
    """
    poses, shape, count = link_poses(robot, q), robot.shape, len(robot.links)
    frames = poses @ np.linalg.inv(shape.joint_from_child_link[:count])
    R_WL, origins = poses[..., :3, :3], frames[..., :3, 3]
    axes = np.einsum("...ij,...j->...i", frames[..., :3, :3], shape.joint_axes[:count])
    mass = np.array([link.mass for link in robot.links])
    centers = np.reshape([link.center_of_mass for link in robot.links], (-1, 3))
    arms = np.einsum("...ij,...j->...i", R_WL, centers) + poses[..., :3, 3] - origins
    own = R_WL @ np.reshape([link.inertia for link in robot.links], (-1, 3, 3)) @ R_WL.swapaxes(-1, -2)
    # Σ m r and Σ m r rᵀ, which move to another origin more simply than an inertia does.
    first = mass[:, None] * arms
    second = first[..., None] * arms[..., None, :] - own + np.einsum("...ii", own)[..., None, None] / 2 * np.eye(3)
    for child, parent in reversed(list(enumerate(shape.parents.tolist()))):
        if parent >= 0:
            shift = origins[..., child, :] - origins[..., parent, :]
            moved = first[..., child, :] + mass[child] * shift
            second[..., parent, :, :] += second[..., child, :, :] + shift[..., None] * moved[..., None, :]
            second[..., parent, :, :] += first[..., child, :, None] * shift[..., None, :]
            first[..., parent, :] += moved
            mass[parent] += mass[child]
    turning = np.einsum("...ii", second) - np.einsum("...i,...ij,...j", axes, second, axes)
    is_sliding = [kind is JointType.PRISMATIC for kind in shape.joint_types[:count]]
    return np.asarray(np.where(is_sliding, mass, turning) + [joint.armature for joint in robot.joints[:count]])


def cycle_frames(robot: Model, poses: Array, joint: Joint) -> tuple[Array, Array]:
    """Return a cycle joint's frame in the world (4×4) as its parent carries it, and as its child does."""
    shape, index = robot.shape, joint.index
    X_WP, X_WC = (poses[link] if link >= 0 else IDENTITY for link in cycle_of(shape, index)[:2])
    return X_WP @ shape.parent_link_from_joint[index], X_WC @ inverse(shape.joint_from_child_link[index])
