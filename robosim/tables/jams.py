"""Couplings that run into their followers' limits, so that a leader cannot travel its own range."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import NDArray

from robosim.description import Coupling, Joint, Tendon
from robosim.model.core import tendon_named
from robosim.robot import Robot
from robosim.spatial import Array

_SAMPLES = 1001
# Files round their limits: a leader may lose this share of its range, and a follower be this far out.
_NOTICEABLE_SHARE, _ROUNDING = 0.01, 1e-6

_Followers = dict[tuple[bool, str | None], list[Coupling]]
_Outside = dict[Coupling, NDArray[np.bool_]]


def jams(robot: Robot) -> Iterator[tuple[Coupling, str]]:
    """Yield, for each leader that is held back, the coupling most to blame and what it does."""
    followers: _Followers = defaultdict(list)
    for coupling in robot.couplings:
        followers[coupling.on_tendons, coupling.leader].append(coupling)
    for on_tendons, leader in sorted(followers.keys() - {(c.on_tendons, c.follower) for c in robot.couplings}, key=str):
        direct = followers[on_tendons, leader]
        own = (0.0, 0.0) if leader is None else _limits(robot, on_tendons, leader)
        is_bounded = math.isfinite(own[1] - own[0])
        positions = np.linspace(*(own if is_bounded else _window(robot, direct, *own)), _SAMPLES)
        outside = _outside(robot, followers, direct, positions)
        free = positions[~np.any(list(outside.values()), axis=0)]
        # A leader without limits is meant to be stopped by its followers', but not to be locked.
        if len(free) < _SAMPLES * (1 - _NOTICEABLE_SHARE) if is_bounded else _is_locked(free):
            culprit = max(outside, key=lambda coupling: int(outside[coupling].sum()))
            yield culprit, _account(robot, culprit, leader, free)


def _limits(robot: Robot, on_tendons: bool, name: str) -> tuple[float, float]:
    element: Joint | Tendon = tendon_named(robot, name) if on_tendons else robot.joint(name)
    return element.lower, element.upper


def _window(robot: Robot, direct: list[Coupling], lower: float, upper: float) -> tuple[float, float]:
    """Return a finite stretch of an endless range, which holds all that a linear follower's limits allow."""
    for coupling in direct:
        offset, slope, *bends = (*coupling.coefficients, 0.0)
        ends = np.array(_limits(robot, coupling.on_tendons, coupling.follower))
        if slope and not any(bends) and np.isfinite(ends).all():
            first, last = np.clip(np.sort(coupling.leader_reference + (ends - offset) / slope), lower, upper)
            return first, last
    middle = min(max(direct[0].leader_reference, lower), upper)
    return max(middle - math.tau, lower), min(middle + math.tau, upper)


def _outside(robot: Robot, followers: _Followers, direct: list[Coupling], positions: Array) -> _Outside:
    """Return, for each coupling down the chains, at which of the leader's positions its follower is past a limit."""
    outside: _Outside = {}
    pending = [(coupling, positions) for coupling in direct]
    for coupling, led in pending:
        if coupling not in outside:
            with np.errstate(all="ignore"):
                values = np.asarray(polyval(led - coupling.leader_reference, coupling.coefficients), np.float64)
            lower, upper = _limits(robot, coupling.on_tendons, coupling.follower)
            outside[coupling] = (values < lower - _ROUNDING) | (values > upper + _ROUNDING)
            pending += [(next_, values) for next_ in followers.get((coupling.on_tendons, coupling.follower), ())]
    return outside


def _is_locked(free: Array) -> bool:
    return not len(free) or free[-1] - free[0] <= _ROUNDING


def _account(robot: Robot, culprit: Coupling, leader: str | None, free: Array) -> str:
    lower, upper = _limits(robot, culprit.on_tendons, culprit.follower)
    if leader is None or not len(free):
        effect = "they and the coupling can never both hold"
    elif _is_locked(free):
        effect = f"{leader!r} cannot move from {free[0]:.3g}"
    else:
        effect = f"{leader!r} can only move from {free[0]:.3g} to {free[-1]:.3g}"
    return f"jams against its limits, {lower:g} to {upper:g}, so {effect}"
