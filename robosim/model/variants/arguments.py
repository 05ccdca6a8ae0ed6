"""Checks on the values that users pass to a robot's copying methods."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from robosim.spatial import Array, frozen, pose_from_rpy

Names = str | Iterable[str]


def listed(names: Names) -> list[str]:
    """Return one name, or several, as a list without repeats."""
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def finite(what: str, value: ArrayLike, shape: tuple[int, ...]) -> Array:
    """Return a read-only array of this shape, with no NaN or infinity in it."""
    try:
        array = frozen(value)
        if array.shape == shape and np.isfinite(array).all():
            return array
    except (TypeError, ValueError):
        pass
    wanted = f"{'×'.join(map(str, shape))} finite numbers" if shape else "a finite number"
    raise ValueError(f"{what} takes {wanted}, not {value!r}")


def within(what: str, value: float, lower: float = 0.0, upper: float = math.inf) -> float:
    """Return a finite number between these bounds."""
    number = float(finite(what, value, ()))
    if not lower <= number <= upper:
        bounds = f"at least {lower:g}" if upper == math.inf else f"between {lower:g} and {upper:g}"
        raise ValueError(f"{what} must be {bounds}, not {number:g}")
    return number


def direction(what: str, value: ArrayLike) -> Array:
    """Return a unit vector."""
    vector = finite(what, value, (3,))
    if not vector.any():
        raise ValueError(f"{what} must not be zero")
    return frozen(vector / math.hypot(*vector))


def rigid(what: str, value: ArrayLike) -> Array:
    """Return the 4×4 transform for a transform or a position."""
    if np.shape(value) == (3,):
        pose = np.eye(4)
        pose[:3, 3] = finite(what, value, (3,))
        return pose
    pose = finite(what, value, (4, 4)).copy()
    rotation = pose[:3, :3]
    error = np.abs(rotation.T @ rotation - np.eye(3)).max()
    if error > 1e-3 or np.linalg.det(rotation) < 0 or pose[3].tolist() != [0, 0, 0, 1]:
        raise ValueError(f"{what} must be a rotation and a translation, with 0 0 0 1 as its last row")
    if error > 1e-14:  # Digits such as 0.7071 would otherwise stretch the robot.
        left, _, right = np.linalg.svd(rotation)
        pose[:3, :3] = left @ right
    return pose


def pose(position: ArrayLike = (0.0, 0.0, 0.0), rpy: ArrayLike = (0.0, 0.0, 0.0), *, degrees: bool = False) -> Array:
    """Return the 4×4 transform of a position (3) in m, and of roll, pitch and yaw about the fixed x, y and z axes.

    These are URDF's `xyz` and `rpy`. The angles are in radians, unless they are in `degrees`.
    """
    angles = finite("rpy", rpy, (3,)) * (math.pi / 180 if degrees else 1.0)
    return pose_from_rpy(finite("position", position, (3,)).tolist(), angles.tolist()).copy()


def ordered(what: str, lower: float, upper: float) -> None:
    """Refuse limits that leave no position between them."""
    if not lower <= upper or lower == math.inf or upper == -math.inf:
        raise ValueError(f"{what}: the lower limit {lower:g} must not be above the upper limit {upper:g}")


def refuse_taken(kind: str, name: str, taken: Iterable[str]) -> None:
    if not isinstance(name, str) or not name:
        raise ValueError(f"a name is a text that is not empty, not {name!r}")
    if name in taken:
        raise ValueError(f"there is a {kind} named {name!r} already")
