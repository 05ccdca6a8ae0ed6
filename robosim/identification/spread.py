"""Robots that fit the log as well as the fitted one does."""

from typing import NamedTuple

import numpy as np

from robosim.batch.variation import Variation
from robosim.description.phrases import listed
from robosim.diagnostics import warn
from robosim.identification.scalars import NOT_VARIED, variation_of
from robosim.identification.search import Posterior
from robosim.robot import Robot
from robosim.runtime.arguments import exactly, whole_number
from robosim.runtime.memory import require_memory

_WIDTHS = 0.1  # What the log leaves open is drawn within this share of the search's widths: a tenth of a mass.


class Spread(NamedTuple):
    robot: Robot
    posterior: Posterior

    def variation(self, worlds: int, seed: int | np.random.Generator | None, widen: float) -> Variation:
        scalars, own, _, is_kept = self.posterior
        require_memory(10 * whole_number("worlds", worlds, 1) * len(scalars), f"{worlds:,} worlds", "use fewer")
        if exactly("widen", widen) < 0:
            raise ValueError(f"widen cannot be negative, but is {widen}")
        if shared := [scalar.name for scalar in scalars.each if scalar.kind in NOT_VARIED and scalar.kind != "offset"]:
            warn(f"the worlds of a batch cannot differ in {listed(shared)}, which keep their fitted values")
        root = np.linalg.cholesky(self.posterior.covariance(_WIDTHS))
        steps = widen * np.random.default_rng(seed).standard_normal((worlds, len(scalars))) @ root.T
        values = np.where(is_kept, own, scalars.values(scalars.point(own) + steps))
        return variation_of(self.robot, scalars, own, values)
