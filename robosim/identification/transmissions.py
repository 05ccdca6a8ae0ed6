"""Finds motors that turn two joints, as in a coupled or a differential wrist, from what a fit leaves unexplained.

Such a motor's speed is r · v for a row r with two entries. Its friction and damping act on both joints, as those of a
fixed tendon with these coefficients do.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy import optimize

from robosim.description import Joint, Tendon
from robosim.description.names import Names
from robosim.description.topology import subtree_of
from robosim.identification.equations import Equations
from robosim.identification.estimation import System
from robosim.identification.solving import nonnegative_least_squares
from robosim.robot import Robot
from robosim.spatial import Array

_RATIOS = np.geomspace(1 / 16, 16, 17)
_NEIGHBOURS = 2  # How far apart in the chain two such joints may be.
_CLEAR = 0.3  # The share of two joints' squared errors that a motor must explain.
_NOTICEABLE = 0.03  # And the share of a joint's effort.
_AS_GOOD = 0.9  # For a ratio of one, which most wrists have.


class Leftover:
    """The errors (n×k, in units of each joint's) that remain when the unknowns and some more columns are fitted."""

    def __init__(self, system: System, equations: Equations) -> None:
        self._shape, self._basis = equations.measured.shape, system.basis()
        self._weights, self._spreads = 1 / system.noise, equations.measured.std(axis=0)
        self._spreads = np.maximum(self._spreads, 0.1 * self._spreads.max())
        self.errors = self._unexplained(system.b)

    def _unexplained(self, columns: Array) -> Array:
        return np.asarray(columns - self._basis @ (self._basis.T @ columns))

    def _weighted(self, columns: Array) -> Array:
        return self._unexplained((columns * self._weights[:, None]).reshape(-1, columns.shape[-1]))

    def gain(self, columns: Array, joints: Sequence[int]) -> float:
        """Return the share of these joints' squared errors that columns (n×k×c) explain; 0 if that is but little."""
        weighted = self._weighted(columns)
        explained = weighted @ nonnegative_least_squares(weighted, self.errors)[0]
        sizes = np.sqrt(np.mean(explained.reshape(self._shape) ** 2, axis=0)) / self._weights
        if (sizes < _NOTICEABLE * self._spreads).all():
            return 0.0
        before = np.sum(self.errors.reshape(self._shape)[:, joints] ** 2)
        return float((self.errors @ self.errors - np.sum((self.errors - explained) ** 2)) / before)

    def add(self, columns: Array) -> None:
        axes, sizes, _ = np.linalg.svd(self._weighted(columns), full_matrices=False)
        self._basis = np.c_[self._basis, axes[:, sizes > 1e-6 * sizes[0]]]
        self.errors = self._unexplained(self.errors)


def with_offsets(leftover: Leftover, joints: Sequence[Joint]) -> list[str]:
    """Return the joints whose efforts clearly have an offset, and fit all offsets."""
    count, found = len(leftover.errors) // len(joints), []
    offsets = np.broadcast_to(np.eye(len(joints)), (count, len(joints), len(joints)))
    for index, joint in enumerate(joints):
        found += [joint.name] * (leftover.gain(offsets[..., [index, index]] * (1, -1), [index]) > _CLEAR)
    leftover.add(offsets)
    return found


def shared_motors(robot: Robot, leftover: Leftover, equations: Equations, joints: Sequence[Joint]) -> list[Tendon]:
    """Return a tendon with no losses for each motor that the errors clearly show."""
    names, found = Names(tendon.name for tendon in robot.tendons), list[Tendon]()
    pairs = [
        (i, k)
        for i, k in combinations(range(len(joints)), 2)
        if k - i <= _NEIGHBOURS and joints[k].index < subtree_of(robot.shape.parents, joints[i].index).stop
    ]

    def columns(pair: tuple[int, int], ratio: float) -> Array:
        row = np.zeros(len(joints))
        row[list(pair)] = ratio, 1.0
        speeds = equations.speeds @ row
        # Averaging has rounded each change of sign by about the change of speed in one sample.
        signs = np.clip(speeds / (np.abs(np.gradient(speeds)) + 1e-3), -1, 1)
        return np.stack([np.outer(speeds, row), np.outer(signs, row)], axis=-1)

    def best_ratio(pair: tuple[int, int]) -> tuple[float, float, tuple[int, int]]:
        gains = {ratio: leftover.gain(columns(pair, ratio), pair) for ratio in np.r_[_RATIOS, -_RATIOS].tolist()}
        ratio, even = (
            max(gains, key=gains.__getitem__),
            max(np.r_[_RATIOS[8], -_RATIOS[8]].tolist(), key=gains.__getitem__),
        )
        if gains[ratio] > _CLEAR / 2:
            bounds = sorted((ratio / 1.5, ratio * 1.5))
            best = optimize.minimize_scalar(
                lambda r: -leftover.gain(columns(pair, r), pair), bounds=bounds, options={"xatol": 1e-3}
            )
            gains[ratio := round(float(best.x), 3)] = -best.fun
        return (
            (gains[even], round(even), pair) if gains[even] > _AS_GOOD * gains[ratio] else (gains[ratio], ratio, pair)
        )

    while pairs and len(found) < len(joints):
        gain, ratio, pair = max(map(best_ratio, pairs))
        if gain < _CLEAR:
            break
        leftover.add(columns(pair, ratio))
        first, second = (joints[index].name for index in pair)
        found.append(Tendon(names.fresh(f"{first}_{second}"), (first, second), (float(ratio), 1.0)))
    return found
