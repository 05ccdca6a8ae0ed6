"""The terms of the velocity task's reward. Lengths count in standing heights, so that the weights suit any size."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robosim.diagnostics import unknown_name
from robosim.envs.legged.state import VelocityState
from robosim.runtime.arguments import exactly
from robosim.spatial import Array

Term = Callable[[VelocityState], ArrayLike]
Rewards = Mapping[str, float | tuple[float, Term]]

_TOLERANCE = 0.25  # The squared error of a speed at which its reward has fallen to 1/e.
_SHORT_FLIGHT, _LONG_FLIGHT = 0.2, 0.5  # In s.
_SWING_HEIGHT = 0.25
_LIMIT_MARGIN = 0.05
_LEAST_COMMAND = 0.1


def alive(state: VelocityState) -> Any:
    return 1.0


def linear_tracking(state: VelocityState) -> Any:
    return np.exp(-_square(state.linear_velocity[..., :2] - state.goal[..., :2]) / _TOLERANCE)


def linear_error(state: VelocityState) -> Any:
    """The bell of `linear_tracking` is flat both far from the command and close to it; this is not."""
    return np.sqrt(_square(state.linear_velocity[..., :2] - state.goal[..., :2]))


def angular_tracking(state: VelocityState) -> Any:
    return np.exp(-((state.angular_velocity[..., 2] - state.goal[..., 2]) ** 2) / _TOLERANCE)


def bounce(state: VelocityState) -> Any:
    return np.sum(state.linear_velocity * state.projected_gravity, axis=-1) ** 2


def wobble(state: VelocityState) -> Any:
    return _square(state.angular_velocity[..., :2])


def tilt(state: VelocityState) -> Any:
    return 1.0 + state.projected_gravity[..., 2]


def height(state: VelocityState) -> Any:
    return (state.height / state.standing_height - 1.0) ** 2


def posture(state: VelocityState) -> Any:
    return _square(state.joint_positions) / state.joint_positions.shape[-1]


def effort(state: VelocityState) -> Any:
    return _square(state.joint_efforts / (9.81 * state.mass * state.standing_height))


def action_rate(state: VelocityState) -> Any:
    return _square(state.action - state.previous_action)


def joint_limits(state: VelocityState) -> Any:
    return np.maximum(1.0 - state.joint_margins / _LIMIT_MARGIN, 0.0).sum(axis=-1)


def air_time(state: VelocityState) -> Any:
    flights = np.minimum(state.landed_after, _LONG_FLIGHT) - _SHORT_FLIGHT
    return (flights * (state.landed_after > 0)).sum(axis=-1) * _should_move(state)


def foot_slip(state: VelocityState) -> Any:
    return (_square(state.foot_velocities[..., :2]) * state.foot_contact).sum(axis=-1)


def foot_clearance(state: VelocityState) -> Any:
    lack = np.maximum(_SWING_HEIGHT - state.foot_heights / state.standing_height, 0.0)
    return (lack**2 * np.sqrt(_square(state.foot_velocities[..., :2]))).sum(axis=-1)


def gait(state: VelocityState) -> Any:
    """The share of the feet that are up or down as the gait has it."""
    if not state.gait_phases.size:
        return 0.0
    should_swing = (state.gait_phases >= 0.5) & _should_move(state)[..., None]
    return (state.foot_contact != should_swing).mean(axis=-1)


def gait_height(state: VelocityState) -> Any:
    """Unlike contact, height tells a foot that has not left the ground yet which way to go."""
    if not state.gait_phases.size:
        return 0.0
    wanted = np.maximum(-np.sin(2 * np.pi * state.gait_phases), 0.0) * _should_move(state)[..., None]
    return abs(state.foot_heights / (_SWING_HEIGHT * state.standing_height) - wanted).mean(axis=-1)


def stand_still(state: VelocityState) -> Any:
    return (~state.foot_contact).mean(axis=-1) * ~_should_move(state)


def collisions(state: VelocityState) -> Any:
    return state.collisions


def _square(vectors: Array) -> Array:
    return np.asarray(np.einsum("...i,...i", vectors, vectors))


def _should_move(state: VelocityState) -> Any:
    return np.asarray(_square(state.goal) > _LEAST_COMMAND**2)


_WEIGHTS: dict[Term, float] = {
    alive: 2.0,
    linear_tracking: 1.5,
    linear_error: -1.5,
    angular_tracking: 1.0,
    bounce: -1.0,
    wobble: -0.05,
    tilt: -5.0,
    height: -2.0,
    posture: -1.5,
    effort: -0.3,
    action_rate: -0.03,
    joint_limits: -0.5,
    air_time: 2.0,
    foot_slip: -0.1,
    foot_clearance: -1.0,
    gait: 0.5,
    gait_height: -1.5,
    stand_still: -0.5,
    collisions: -0.5,
}
USUAL_REWARDS = {term.__name__: (weight, term) for term, weight in _WEIGHTS.items()}


def chosen_terms(changes: Rewards) -> dict[str, tuple[float, Term]]:
    """Return the usual terms, with other weights or functions where `changes` has them. A weight of zero drops one."""
    terms = dict(USUAL_REWARDS)
    for name, change in changes.items():
        if isinstance(change, tuple | list) and len(change) == 2 and callable(change[1]):
            weight, term = change
        elif callable(change):
            raise ValueError(f"rewards[{name!r}] must be a weight, or a weight and a function")
        elif name in USUAL_REWARDS:
            weight, term = change, USUAL_REWARDS[name][1]
        else:
            raise unknown_name("reward term", name, USUAL_REWARDS)
        terms[name] = float(exactly(f"the weight of {name!r}", weight)), term
    return {name: each for name, each in terms.items() if each[0]}
