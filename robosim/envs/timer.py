"""Times for what happens within an episode, such as a push."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robosim.runtime.arguments import finite_array

Flags = NDArray[np.bool_]


class Timer:
    """Comes due again and again in each world, after `seconds`: one number, or a range to draw from; None is never."""

    def __init__(self, name: str, seconds: ArrayLike | None, period: float, leading: tuple[int, ...]) -> None:
        self._left, self._range = np.full(leading, math.inf), None
        if seconds is not None:
            ends = finite_array(name, seconds)
            if ends.shape not in ((), (2,)) or not 0 < ends.flat[0] <= ends.flat[-1]:
                raise ValueError(f"{name} takes a positive time in s, or the least and the most, not {seconds!r}")
            self._range = ends.flat[0] / period, ends.flat[-1] / period

    def restart(self, world: int, random: np.random.Generator) -> None:
        if self._range:
            self._left.flat[world] = round(random.uniform(*self._range))

    def advance(self, is_running: Flags) -> list[int]:
        """Let a control period pass, and return the worlds in which it is due."""
        self._left -= is_running
        return np.flatnonzero(is_running & (self._left <= 0)).tolist()
