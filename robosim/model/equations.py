"""The equations of cycles and couplings in NumPy, and the one rule for a hinge cycle's angle."""

import math
from collections.abc import Sequence

import numpy as np

from robosim.description import Coupling, CycleKind, Joint, Tendon
from robosim.model.cables import tendon_terms
from robosim.model.core import Model, tendon_named
from robosim.model.kinematics import cycle_frames, jacobian, link_poses
from robosim.model.shape_info import cycle_of, limits_of
from robosim.spatial import Array, inverse, quaternion_from_rotation, skew

# Errors (m), free of units, and their Jacobian (m×nv).
Terms = tuple[Array, Array]

# An angle that is past a limit by less than this, in radians, is not taken for one a turn further in.
_OVERSHOOT = 0.1


def angle_anchors(lower: float, upper: float) -> tuple[float, float]:
    """Return the least and the most anchor of a hinge cycle with these limits.

    Frames give an angle only up to whole turns. We take the one nearest to the anchor, which is the last angle, or
    zero if there is none, brought between these two. So turns are counted, and a pose that is set from outside is
    read as within the limits if it can be. For a range of less than a turn, both are its middle.
    """
    half = min((upper - lower) / 2, math.pi - _OVERSHOOT)
    return lower + half, upper - half


def cycle_excess(robot: Model, poses: Array, joint: Joint) -> float:
    """Return how far a cycle is above its upper limit or, if negative, below its lower one; in rad or m."""
    (lower, upper), axis = limits_of(robot.shape, joint.index), robot.shape.joint_axes[joint.index]
    X_WA, X_WB = cycle_frames(robot, poses, joint)
    X_AB = inverse(X_WA) @ X_WB
    position = float(X_AB[:3, 3] @ axis)
    if cycle_of(robot.shape, joint.index).kind is CycleKind.HINGE:
        turn, anchor = quaternion_from_rotation(X_AB[:3, :3]), float(np.clip(0.0, *angle_anchors(lower, upper)))
        position = anchor + math.remainder(2 * math.atan2(turn[1:] @ axis, turn[0]) - anchor, math.tau)
    return position - min(max(position, lower), upper)


def cycles_beyond_limits(robot: Model, q: Array, tolerance: float) -> list[str]:
    closures = robot.joints[len(robot.links) :]
    limited = [joint for joint in closures if np.isfinite(limits_of(robot.shape, joint.index)).any()]
    poses = link_poses(robot, q) if limited else np.zeros(0)
    return [joint.name for joint in limited if abs(cycle_excess(robot, poses, joint)) > tolerance]


def cycle_terms(robot: Model, poses: Array, joint: Joint, length: float, excess: float = 0.0) -> Terms:
    """Return six equations in the axes of the cycle's frame, of which those that it leaves free are zero.

    Distances count in `length`. A `cycle_excess` takes the place of the free motion of a hinge or slider.
    """
    (parent, child, kind), axis = cycle_of(robot.shape, joint.index), robot.shape.joint_axes[joint.index]
    X_WA, X_WB = cycle_frames(robot, poses, joint)
    X_AB, along = inverse(X_WA) @ X_WB, np.outer(axis, axis)
    relative = jacobian(robot, poses, child, X_WB[:3, 3]) - jacobian(robot, poses, parent, X_WB[:3, 3])
    shift, shifting, spin = X_AB[:3, 3], X_WA[:3, :3].T @ relative[:3], X_WA[:3, :3].T @ relative[3:]
    if kind is CycleKind.SLIDER:
        shift, shifting = shift - along @ shift + excess * axis, shifting - (not excess) * along @ shifting
    if kind is CycleKind.BALL:
        turn, turning = np.zeros(3), 0 * spin
    elif kind is CycleKind.HINGE:
        tilted = X_AB[:3, :3] @ axis
        turn, turning = tilted - axis + excess * axis, (bool(excess) * along - skew(tilted)) @ spin
    else:
        half_turn = quaternion_from_rotation(X_AB[:3, :3])
        turn, turning = 2 * half_turn[1:], (half_turn[0] * np.eye(3) - skew(half_turn[1:])) @ spin
    return np.concatenate([shift / length, turn]), np.vstack([shifting / length, turning])


def coupling_terms(robot: Model, q: Array, coupling: Coupling, scales: Array) -> Terms:
    follower, follower_row = _coordinate(robot, q, coupling.follower, coupling.on_tendons)
    leader, leader_row = _coordinate(robot, q, coupling.leader, coupling.on_tendons)
    leader = leader if coupling.leader else coupling.leader_reference
    travel = leader - coupling.leader_reference
    slope = sum(k * c * travel ** (k - 1) for k, c in enumerate(coupling.coefficients) if k)
    row = follower_row - slope * leader_row
    scale = float(np.linalg.norm(row * scales)) or 1.0
    return np.array([follower - coupling.follow(leader)]) / scale, row[None] / scale


def stacked(parts: Sequence[Terms]) -> Terms:
    return np.concatenate([errors for errors, _ in parts]), np.vstack([rows for _, rows in parts])


def _coordinate(robot: Model, q: Array, name: str | None, is_tendon: bool) -> tuple[float, Array]:
    """Return a joint's position or a tendon's length, and its gradient (nv)."""
    if name is None:
        return 0.0, np.zeros(robot.nv)
    return tendon_terms(robot, q, tendon_named(robot, name) if is_tendon else Tendon(name, (name,), (1.0,)))
