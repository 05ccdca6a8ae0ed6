"""A joint's own limits, as other files and motions are held against them."""

import math
from typing import NamedTuple

from robosim.description import Joint
from robosim.description.phrases import effort_unit, position_unit
from robosim.validation.rules.subject import Subject

_PER_TIME = {"velocity": "/s", "acceleration": "/s²", "deceleration": "/s²", "jerk": "/s³"}


class Bound(NamedTuple):
    """What a quantity must keep within."""

    lower: float
    upper: float
    unit: str

    def passed_by(self, value: float) -> float | None:
        """Return the end that a value lies beyond by more than rounding."""
        ends = ((self.lower, -1), (self.upper, 1))
        return next((end for end, sign in ends if sign * (value - end) > 1e-3 * abs(end) + 1e-9), None)


def bound_of(subject: Subject, joint: Joint, quantity: str) -> Bound:
    """Return the bound on a one-axis joint's position, effort or one of its rates.

    A limit that cannot be right has its own finding, and counts as none here.
    """
    if quantity == "position":
        ends = (joint.lower, joint.upper) if joint.lower < joint.upper else (-math.inf, math.inf)
        return Bound(*ends, position_unit(joint))
    if quantity == "effort":
        return Bound(*subject.effort_range(joint), effort_unit(joint))
    limit = getattr(joint, f"{quantity}_limit")
    most = limit if limit > 0 else math.inf
    return Bound(-most, most, position_unit(joint) + _PER_TIME[quantity])
