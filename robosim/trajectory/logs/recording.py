"""A motion as a file gives it, by joint name and in SI units."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from robosim.spatial import Array

QUANTITIES = ("position", "velocity", "acceleration", "effort", "current", "command")


@dataclass(slots=True)
class Recording:
    """`series[quantity][name]` has a value for each time, or a row for a free or spherical joint.

    The names are those of joints, but a command may have an actuator's. It holds until the next one.
    `rows` holds each sample's row in a CSV file. `remarks` say what was skipped or assumed, each with a hint.
    `resampled` keeps the times and values of the series that came at other times, by quantity and name.
    """

    file: str | None
    time: Array
    rows: Sequence[int] | None = None
    series: dict[str, dict[str, Array]] = field(default_factory=lambda: {quantity: {} for quantity in QUANTITIES})
    remarks: list[tuple[str, str]] = field(default_factory=list)
    resampled: dict[tuple[str, str], tuple[Array, Array]] = field(default_factory=dict)

    def samples(self, quantity: str, name: str) -> tuple[Array, Array]:
        """Return the times and values of a series as they were measured."""
        return self.resampled.get((quantity, name)) or (self.time, self.series[quantity][name])

    def add_samples(self, quantity: str, name: str, time: Array, values: Array) -> None:
        """Keep a series that has its own times. It is interpolated without kinks or overshoot."""
        if not np.array_equal(time, self.time):
            from scipy.interpolate import PchipInterpolator

            self.resampled[quantity, name], within = (time, values), np.clip(self.time, time[0], time[-1])
            if quantity == "command" or len(time) == 1:
                values = values[np.searchsorted(time, within, side="right") - 1]
            else:
                values = PchipInterpolator(time, values)(within)
        self.series[quantity][name] = values


def nearest_samples(time: Array, wanted: Array) -> NDArray[np.intp]:
    """Return the index of the time that is nearest to each of those wanted."""
    return np.searchsorted((time[:-1] + time[1:]) / 2, wanted)
