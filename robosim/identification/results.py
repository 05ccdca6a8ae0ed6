"""What a fit gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from robosim.batch.variation import Variation
from robosim.robot import Robot
from robosim.spatial import Array


@dataclass(frozen=True, slots=True)
class Parameter:
    """One fitted `value` in its `unit`, with the file's as `before` and one standard deviation as `uncertainty`.

    It `is_identified` if the log shows it on its own. If not, it `is_kept` at the file's value, or else the log shows
    it only faintly or in sums with others, and it took a share of their change.
    """

    value: float
    uncertainty: float
    is_identified: bool
    is_kept: bool
    before: float
    unit: str


@dataclass(frozen=True, slots=True, eq=False)
class Prediction:
    """One joint's effort or position at the fit's times: as `measured`, and by the robot `before` and `after` the fit.

    The errors are root mean squares over the times that were left out of the fit. All are in the `unit`.
    """

    measured: Array
    before: Array
    after: Array
    error_before: float
    error_after: float
    unit: str = ""


class _Spread(Protocol):
    def variation(self, worlds: int, seed: int | np.random.Generator | None, widen: float) -> Variation: ...


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    """The fitted `robot`, its `parameters` by names such as "elbow.damping", and the `predictions` by joint name.

    These are of efforts if the `method` was "efforts", and of positions if it was "simulation". `time` is in s, with
    several logs one after another, and `is_left_out` marks the times that the fit did not see. `warnings` says what
    was skipped, assumed or found doubtful.
    """

    robot: Robot
    parameters: Mapping[str, Parameter]
    predictions: Mapping[str, Prediction]
    time: Array
    is_left_out: NDArray[np.bool_]
    warnings: tuple[str, ...]
    method: str = "efforts"
    _spread: _Spread | None = field(default=None, repr=False)

    def variation(self, worlds: int, seed: int | np.random.Generator | None = None, widen: float = 1.0) -> Variation:
        """Return a `Variation` of `robot` that is drawn from the fit's uncertainty, times `widen`.

        Values that the log shows only together vary together. Those that it does not show at all do not vary.
        """
        if self._spread is None:
            raise ValueError("this fit has no spread, as it does not come from identify")
        return self._spread.variation(worlds, seed, widen)
