"""The units that a trajectory's columns may be in."""

import math
import re

_ANGLES = {
    "rad": 1.0,
    "radian": 1.0,
    "deg": math.pi / 180,
    "degree": math.pi / 180,
    "°": math.pi / 180,
    "rev": math.tau,
}
_LENGTHS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_TIMES = {
    "s": 1.0,
    "sec": 1.0,
    "second": 1.0,
    "ms": 1e-3,
    "millisecond": 1e-3,
    "us": 1e-6,
    "μs": 1e-6,
    "ns": 1e-9,
    "min": 60.0,
}


def _rates(units: dict[str, float], *times: str) -> dict[str, float]:
    return {f"{unit}/{time}": factor for unit, factor in units.items() for time in times}


# By quantity, and whether the joint slides: the factor that gives SI units.
_FACTORS = {
    ("time", False): _TIMES,
    ("position", False): _ANGLES,
    ("position", True): _LENGTHS,
    ("velocity", False): _rates(_ANGLES, "s", "sec") | {"rpm": math.tau / 60},
    ("velocity", True): _rates(_LENGTHS, "s", "sec"),
    ("acceleration", False): _rates(_ANGLES, "s2"),
    ("acceleration", True): _rates(_LENGTHS, "s2"),
    ("effort", False): {"nm": 1.0, "nmm": 0.001},
    ("effort", True): {"n": 1.0, "kn": 1000.0},
}
for _slides in (False, True):
    _FACTORS["current", _slides] = {"a": 1.0, "amp": 1.0, "ampere": 1.0, "ma": 1e-3}
    _FACTORS["command", _slides] = {
        unit: factor for kind in ("position", "velocity", "effort") for unit, factor in _FACTORS[kind, _slides].items()
    }


def factor_of(unit: str, quantity: str, slides: bool) -> float | None:
    """Return what turns a value in this unit into SI units; None if it is no unit of the quantity."""
    factors, word = _FACTORS[quantity, slides], _plain(unit)
    return factors.get(word, factors.get(word.removesuffix("s")) if len(word) > 3 else None)


def is_unit(text: str) -> bool:
    """Return whether a text is the unit of any quantity."""
    return any(factor_of(text, *kind) for kind in _FACTORS)


def units_of(quantity: str, slides: bool) -> str:
    """Return the units of a quantity, in words."""
    return ", ".join(_FACTORS[quantity, slides])


def _plain(unit: str) -> str:
    return re.sub(r"[\s()\[\]^*·.-]", "", unit).casefold().replace("²", "2").replace("º", "°")
