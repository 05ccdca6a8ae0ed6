"""From `solref` and `solimp` to the kernels' `Softness`, and the rules by which two surfaces mix theirs."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from robosim.description import Options
from robosim.geometry import Surface
from robosim.geometry.shapes import SOLREF
from robosim.tables.pools import Pools, Span
from robosim.tables.solver_constants import IMPEDANCE_RANGE

Numbers = Sequence[float]
_TINY = 1e-15


class Softnesses:
    def __init__(self, pools: Pools, options: Options, dt: float) -> None:
        self._pools, self._options, self._dt, self._made = pools, options, dt, dict[tuple[float, ...], int]()

    def row_of(self, solref: Numbers, solimp: Numbers) -> int:
        if (key := (*solref, *solimp)) not in self._made:
            self._made[key] = self._pools.add("Softness", **self._fields(solref, solimp))
        return self._made[key]

    def damping_of(self, solref: Numbers, solimp: Numbers) -> float:
        return self._fields(solref, solimp)["damping"]

    def mixed(self, surfaces: Sequence[Surface]) -> tuple[list[int], list[Span]]:
        """Sort surfaces into classes. Return for each its class, and the rows for a contact with each class."""
        keys = [(surface.priority, solref_of(surface), surface.solimp) for surface in surfaces]
        classes = {key: index for index, key in enumerate(dict.fromkeys(keys))}
        rows = []
        for priority, *own in classes:
            start = self._pools.count("Softness")
            for other_priority, *other in classes:
                mixture = self._mixture(*own, *other) if priority == other_priority else None
                self._pools.add("Softness", **self._fields(*mixture or (own if priority > other_priority else other)))
            rows.append(self._pools.since("Softness", start))
        return [classes[key] for key in keys], [rows[classes[key]] for key in keys]

    def _mixture(self, solref: Numbers, solimp: Numbers, other: Numbers, its_solimp: Numbers) -> tuple[Numbers, ...]:
        means = [(a + b) / 2 for a, b in zip(solimp, its_solimp, strict=True)]
        if self._options.softness_mixing == "series":
            impedances = (_harmonic_mean(a, b) for a, b in zip(solimp[:2], its_solimp[:2], strict=True))
            return _in_series(solref, other), [*impedances, *means[2:]]
        is_direct = min(solref[0], other[0]) <= 0
        return [min(a, b) if is_direct else (a + b) / 2 for a, b in zip(solref, other, strict=True)], means

    def _fields(self, solref: Numbers, solimp: Numbers) -> dict[str, float]:
        first, last, midpoint = (min(max(solimp[index], IMPEDANCE_RANGE[0]), IMPEDANCE_RANGE[1]) for index in (0, 1, 3))
        time_constant, ratio = solref if (solref[0] > 0) == (solref[1] > 0) else SOLREF
        if time_constant > 0 and self._options.bounds_time_constants:
            time_constant = max(time_constant, 2 * self._dt)
        stiffness, damping = _spring_of((time_constant, ratio))
        fields = {"stiffness": self._dt * stiffness / last**2, "damping": self._dt * damping / last}
        if solimp[2] <= _TINY:
            first = last = (first + last) / 2
        fields |= {"first_impedance": first, "last_impedance": last, "per_width": 1 / max(solimp[2], _TINY)}
        curve = {"midpoint": midpoint, "per_early": 1 / midpoint, "per_late": 1 / (1 - midpoint)}
        return fields | curve | {"power": max(solimp[4], 1.0)}


def _spring_of(solref: Numbers) -> tuple[float, float]:
    """Return the stiffness and damping for a unit mass."""
    if solref[0] > 0:
        return 1 / max((solref[0] * solref[1]) ** 2, _TINY), 2 / solref[0]
    return -solref[0], -solref[1]


def _harmonic_mean(a: float, b: float) -> float:
    return 2 * a * b / (a + b) if a > 0 and b > 0 else 0.0


def _in_series(one: Numbers, other: Numbers) -> Numbers:
    """Each spring's damping ratio counts by its share of the deflection."""
    (k1, b1), (k2, b2) = _spring_of(one), _spring_of(other)
    if not (stiffness := _harmonic_mean(k1, k2)):
        return 0.0, -(b1 if k2 else b2 if k1 else _harmonic_mean(b1, b2))
    damping = math.sqrt(stiffness) * (k2 * b1 / math.sqrt(k1) + k1 * b2 / math.sqrt(k2)) / (k1 + k2)
    if one[0] > 0 and other[0] > 0 and damping > 0:
        return 2 / damping, damping / (2 * math.sqrt(stiffness))
    return -stiffness, -damping


def solref_of(surface: Surface) -> Numbers:
    """A surface that states its restitution gets the damping that bounces so."""
    if surface.restitution <= 0:
        return surface.solref
    stiffness = _spring_of(surface.solref)[0]
    return -stiffness, -2 * math.sqrt(stiffness) * _damping_ratio(surface.restitution)


@cache
def _damping_ratio(restitution: float) -> float:
    """A spring and damper that cannot pull give back exp(−2 ζ arccos ζ / √(1 − ζ²)) of the speed."""
    ratios = np.geomspace(1e-6, 30.0, 2000).astype(complex)
    losses = (2 * ratios * np.arccos(ratios) / np.sqrt(1 - ratios**2)).real
    return float(np.interp(-math.log(restitution), np.abs(losses), ratios.real))
