"""Rotations, transforms and inertias in NumPy. Quaternions are w, x, y, z."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

_NEXT, _LAST = np.array([2, 3, 1]), np.array([3, 1, 2])


def frozen(values: ArrayLike) -> Array:
    """Return a read-only float64 copy."""
    array = np.array(values, dtype=np.float64)
    array.flags.writeable = False
    return array


IDENTITY = frozen(np.eye(4))
ZERO_VECTOR = frozen(np.zeros(3))
ZERO_MATRIX = frozen(np.zeros((3, 3)))


def transform(rotation: ArrayLike | None = None, position: ArrayLike | None = None) -> Array:
    """Return the 4×4 transform with this 3×3 rotation and position."""
    pose = IDENTITY.copy()
    if rotation is not None:
        pose[:3, :3] = rotation
    if position is not None:
        pose[:3, 3] = position
    return pose


def inverse(a_from_b: Array) -> Array:
    """Return `b_from_a`."""
    rotation = a_from_b[:3, :3].T
    return transform(rotation, -rotation @ a_from_b[:3, 3])


def transform_points(a_from_b: Array, points_b: ArrayLike) -> Array:
    """Return one point (3) or many (n×3) in frame a."""
    return np.asarray(np.asarray(points_b) @ a_from_b[:3, :3].T + a_from_b[:3, 3], dtype=np.float64)


def skew(vector: ArrayLike) -> Array:
    """Return the matrix that takes the cross product with `vector`."""
    x, y, z = np.asarray(vector, dtype=np.float64)
    return np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])


_CROSS = np.array([skew(axis) for axis in np.eye(3)]).reshape(3, 9)


def quaternion_product(a: Array, b: Array) -> Array:
    """Return the product of two quaternions. It takes batch axes."""
    scalar = a[..., :1] * b[..., :1] - (a[..., 1:] * b[..., 1:]).sum(axis=-1, keepdims=True)
    cross = a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)  # np.cross is slow to start.
    vector = a[..., :1] * b[..., 1:] + b[..., :1] * a[..., 1:] + cross
    return np.concatenate([scalar, vector], axis=-1)


def rotation_from_quaternion(quaternion: ArrayLike) -> Array:
    """Return the rotation of a quaternion of any non-zero length."""
    w, x, y, z = np.asarray(quaternion, dtype=np.float64).tolist()
    s = 2.0 / (w * w + x * x + y * y + z * z)
    return np.array(
        [
            [1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)],
            [s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x)],
            [s * (x * z - w * y), s * (y * z + w * x), 1 - s * (x * x + y * y)],
        ]
    )


def quaternion_from_rotation(rotation: Array) -> Array:
    """Return the unit quaternion with w ≥ 0."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation.tolist()
    # Each row is the quaternion times four times one of its parts; the largest part loses no digits.
    rows = [
        [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
        [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
        [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
        [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
    ]
    best = rows[max(range(4), key=lambda i: rows[i][i])]
    return np.asarray(np.divide(best, math.copysign(math.hypot(*best), best[0])))


def poses_from_vectors(vectors: ArrayLike) -> Array:
    """Return the transforms (…×4×4) of positions and quaternions of any non-zero length (…×7)."""
    vectors = np.asarray(vectors, dtype=np.float64)
    poses = np.tile(IDENTITY, (*vectors.shape[:-1], 1, 1))
    poses[..., :3, :3], poses[..., :3, 3] = rotations(vectors[..., 3:4], vectors[..., 4:]), vectors[..., :3]
    return poses


def vectors_from_poses(poses: Array) -> Array:
    """Undo `poses_from_vectors`."""
    turns = [quaternion_from_rotation(pose[:3, :3]) for pose in poses.reshape(-1, 4, 4)]
    return np.concatenate([poses[..., :3, 3], np.reshape(turns, (*poses.shape[:-2], 4))], axis=-1)


def rotations(scalar: Array, vector: Array) -> Array:
    """Return the rotations (…×3×3) of quaternions of any non-zero length, given as (…×1) and (…×3)."""
    cross = (vector @ _CROSS).reshape(*vector.shape, 3)
    factor = 2 / (scalar * scalar + (vector * vector).sum(axis=-1, keepdims=True))
    return np.asarray(np.eye(3) + factor[..., None] * (scalar[..., None] * cross + cross @ cross))


def rotation_about(axis: ArrayLike, angle: float) -> Array:
    """Return the rotation by `angle` about a unit axis."""
    x, y, z = np.asarray(axis, dtype=np.float64).tolist()
    s = math.sin(angle / 2)
    return rotation_from_quaternion((math.cos(angle / 2), s * x, s * y, s * z))


def pose_from_rpy(xyz: Sequence[float], rpy: Sequence[float]) -> Array:
    """Return the read-only transform of a position and of roll, pitch and yaw about the fixed x, y and z axes."""
    (x, y, z), (roll, pitch, yaw) = xyz, rpy
    if not (x or y or z or roll or pitch or yaw):
        return IDENTITY
    cr, cp, cy = math.cos(roll), math.cos(pitch), math.cos(yaw)
    sr, sp, sy = math.sin(roll), math.sin(pitch), math.sin(yaw)
    return frozen(
        (
            (cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, x),
            (sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, y),
            (0.0 - sp, cp * sr, cp * cr, z),
            (0.0, 0.0, 0.0, 1.0),
        )
    )


def roll_pitch_yaw(rotation: Array) -> tuple[float, float, float]:
    """Return the angles about the fixed x, y and z axes. They stay exact with the pitch near a quarter turn."""
    (xx, xy, xz), (yx, yy, yz), (zx, _, _) = rotation.tolist()
    level = math.hypot(xx, yx)
    yaw = math.atan2(yx, xx) if level > 1e-15 else 0.0
    # The roll comes from what is left after the yaw, so it makes up for an ill-defined yaw.
    cos, sin = math.cos(yaw), math.sin(yaw)
    return math.atan2(sin * xz - cos * yz, cos * yy - sin * xy), math.atan2(-zx, level), yaw


def rotation_with_z(axis: ArrayLike) -> Array:
    """Return the shortest rotation that takes z to a unit axis; a half turn about x for −z."""
    x, y, z = np.asarray(axis, dtype=np.float64).tolist()
    sideways = x * x + y * y
    if sideways < 1e-100 and z < 0:  # The square of any less would vanish.
        return np.diag([1.0, -1.0, -1.0])
    # 1 + z, in a form that keeps its digits near the south pole.
    return rotation_from_quaternion((1 + z if z > 0 else sideways / (1 - z), -y, x, 0.0))


def point_inertia(mass: float, offset: Array) -> Array:
    """Return the 3×3 inertia of a point mass at `offset`: the parallel-axis term."""
    return np.asarray(mass * (offset @ offset * np.eye(3) - np.outer(offset, offset)), dtype=np.float64)
