"""Checks on the numbers that users hand in, made before any kernel sees them."""

import operator
from typing import SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from robosim.robot import Robot
from robosim.spatial import Array


def are_finite(array: Array) -> bool:
    return int(np.count_nonzero(np.isfinite(array))) == array.size  # For a few numbers, `all` is far slower.


def finite_array(name: str, values: ArrayLike) -> Array:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
    if not are_finite(array):
        where = np.argwhere(~np.isfinite(array))[0].tolist()
        raise ValueError(f"{name}{where or ''} is {array[tuple(where)]}; it must be finite")
    return array


def exactly(name: str, values: ArrayLike, *shape: int) -> Array:
    """Return finite numbers of just this shape."""
    array = finite_array(name, values)
    if array.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {array.shape}")
    return array


def rows_of(name: str, values: ArrayLike, size: int) -> Array:
    """Return finite numbers whose last axis has this size."""
    array = finite_array(name, values)
    if array.shape[-1:] != (size,):
        raise ValueError(f"{name} must have {size} entries along its last axis, but its shape is {array.shape}")
    return array


def whole_number(name: str, value: SupportsIndex, least: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None
    if not least <= number < 2**53:
        raise ValueError(f"{name} must be at least {least} and less than 2**53, not {number}")
    return number


def check_quaternions(robot: Robot, q: Array) -> None:
    for joint in robot.joints:
        if joint.nq > 1 and not q[..., joint.q_index + joint.nq - 4 : joint.q_index + joint.nq].any(axis=-1).all():
            raise ValueError(f"the quaternion of joint {joint.name!r} is zero; no rotation is (1, 0, 0, 0)")


def check_mocap(mocap: Array) -> None:
    """Raise unless each row of seven is a position and a quaternion."""
    if not (np.isfinite(mocap).all() and mocap[..., 3:].any(axis=-1).all()):
        raise ValueError("mocap takes a finite position, and a quaternion that is not zero, for each mocap link")
