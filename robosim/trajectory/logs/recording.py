"""A motion as a file gives it, by joint name and in SI units."""

from dataclasses import dataclass, field

import numpy as np

from robosim.description import Joint
from robosim.spatial import Array


@dataclass(slots=True)
class Recording:
    """`series[quantity][joint]` has one value a sample; a spherical joint's position has a quaternion.

    `rows` holds each sample's row in a CSV file. `remarks` say what was skipped or assumed, each with a hint.
    """

    file: str | None
    time: Array
    rows: list[int] | None = None
    series: dict[str, dict[str, Array]] = field(
        default_factory=lambda: {"position": {}, "velocity": {}, "acceleration": {}, "effort": {}}
    )
    remarks: list[tuple[str, str]] = field(default_factory=list)

    def add(self, joint: Joint, quantity: str, values: Array, part: int = 0) -> None:
        """Keep a column. `part` is its place within a spherical joint's quaternion."""
        if joint.nv == 1:
            self.series[quantity][joint.name] = values
        else:
            self.series[quantity].setdefault(joint.name, np.zeros((len(values), 4)))[:, part] = values
