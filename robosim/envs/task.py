"""What an environment asks of a robot, in a form that serves one world and many alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from robosim.control.targets import configuration_from, rates_from
from robosim.dynamics.dynamics import Dynamics
from robosim.robot import Robot
from robosim.runtime.arguments import exactly, finite_array
from robosim.sim.running import steps_a_period
from robosim.spatial import Array
from robosim.tables.settings import SimulationOptions, settings_for

Vector = NDArray[np.float32]

_USUAL_PERIOD = 0.02  # In s.
_LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True, slots=True, eq=False)
class EnvState:
    """What a task's functions are given. In a vector environment each array gains a first axis of worlds.

    `q` (nq) and `v` (nv) are copies of the state, `time` is the episode's in s, and `goal` is what the task drew
    for it (empty if it draws none). `dynamics` gives the poses and velocities of links, for one world or many.
    """

    q: Array
    v: Array
    time: Array
    goal: Array
    dynamics: Dynamics


Reward = Callable[[EnvState, Array], ArrayLike]
Measure = Callable[[EnvState], ArrayLike]


class EnvOptions(SimulationOptions, total=False):
    observe: Measure | None
    start: Callable[[np.random.Generator], Any] | None
    goal: Callable[[np.random.Generator], ArrayLike] | None
    control_rate: float | None
    render_mode: None


class Task:
    """A robot with its actions, observations and rewards. `options` are those left for the simulation."""

    def __init__(self, robot: Robot, reward: Reward, terminated: Measure | None, **options: Unpack[EnvOptions]) -> None:
        self._reward, self._terminated, self._observe = reward, terminated, options.pop("observe", None)
        self._start, self._goal = options.pop("start", None), options.pop("goal", None)
        if (mode := options.pop("render_mode", None)) is not None:
            raise ValueError(f"there is no render_mode {mode!r}; show a simulation with robosim.Viewer")
        rate = options.pop("control_rate", None)
        self.options: dict[str, Any] = dict(options)
        settings = settings_for(robot, **self.options)
        self.robot = robot if robot.actuators else robot.with_drives("torque")
        if not self.robot.actuators:
            raise ValueError(f"robot {robot.name!r} has no actuator, and no joint that could take one")
        self.steps = max(round(_USUAL_PERIOD / settings.dt), 1) if rate is None else steps_a_period(rate, settings.dt)
        self.dynamics = Dynamics(self.robot, settings.gravity)
        ranges = [a.control_range for a in self.robot.actuators]
        is_bounded = np.isfinite(ranges).all(axis=1)
        lower, upper = np.where(is_bounded, np.transpose(ranges), [[-1.0], [1.0]])
        self._middle, self._swing = (upper + lower) / 2, (upper - lower) / 2
        self._most_action = np.where(is_bounded, 1.0, math.inf)
        self.action_space = Box(-self._most_action.astype(np.float32), self._most_action.astype(np.float32))
        self.goal_shape = self._drawn_goal(np.random.default_rng(0)).shape
        q, v, goal = self.drawn(np.random.default_rng(0))
        example = self._observed(EnvState(q, v, np.zeros(()), goal, self.dynamics))
        self.observation_space = Box(-_LARGEST, _LARGEST, example.shape)

    def drawn(self, random: np.random.Generator) -> tuple[Array, Array, Array]:
        """Return an episode's first `q` and `v`, and its goal."""
        start = {} if self._start is None else self._start(random)
        q, v = start if isinstance(start, tuple) and not np.isscalar(start[0]) else (start, {})
        goal = exactly("the goal", self._drawn_goal(random), *self.goal_shape)
        return configuration_from(self.robot, "the start", q), rates_from(self.robot, "the start's v", v), goal

    def checked(self, action: ArrayLike, *worlds: int) -> Array:
        return np.clip(exactly("action", action, *worlds, len(self._swing)), -self._most_action, self._most_action)

    def controls(self, action: Array) -> Array:
        return np.asarray(self._middle + self._swing * action)

    def observation(self, state: EnvState) -> Vector:
        observed = _shaped("observe", self._observed(state), (*state.time.shape, *self.observation_space.shape))
        return observed.astype(np.float32)

    def outcome(self, state: EnvState, action: Array) -> tuple[Array, NDArray[np.bool_]]:
        """Return each world's reward, and whether its episode is over."""
        ended = False if self._terminated is None else self._terminated(state)
        reward = _shaped("reward", self._reward(state, action), state.time.shape)
        return reward, _shaped("terminated", ended, state.time.shape) != 0

    def _drawn_goal(self, random: np.random.Generator) -> Array:
        return np.zeros(0) if self._goal is None else np.atleast_1d(finite_array("the goal", self._goal(random)))

    def _observed(self, state: EnvState) -> Array:
        if self._observe is None:
            return np.concatenate([state.q, state.v, state.goal.reshape(*state.time.shape, -1)], axis=-1)
        return finite_array("what observe returned", self._observe(state))


def _shaped(function: str, given: ArrayLike, shape: tuple[int, ...]) -> Array:
    values = finite_array(f"what {function} returned", given)
    if values.shape not in (shape, ()):
        raise ValueError(
            f"{function} must return the shape {shape}, not {values.shape}; "
            "index the state as q[..., i] and sum with axis=-1, so that it serves any number of worlds"
        )
    return np.full(shape, values)
