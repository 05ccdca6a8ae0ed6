"""What a fit gives."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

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
    """One joint's smoothed effort at the fit's times: as `measured`, and by the robot `before` and `after` the fit.

    The errors are root mean squares over the times that were left out of the fit. All are in N m or N.
    """

    measured: Array
    before: Array
    after: Array
    error_before: float
    error_after: float


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    """The fitted `robot`, its `parameters` by names such as "elbow.damping", and the `predictions` by joint name.

    `time` is in s, with several logs one after another, and `is_left_out` marks the times that the fit did not see.
    `warnings` says what was skipped, assumed or found doubtful.
    """

    robot: Robot
    parameters: Mapping[str, Parameter]
    predictions: Mapping[str, Prediction]
    time: Array
    is_left_out: NDArray[np.bool_]
    warnings: tuple[str, ...]
