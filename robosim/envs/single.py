"""`RobotEnv`: one world as a Gymnasium environment."""

from typing import Any, Unpack

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from robosim.diagnostics import SimulationError
from robosim.envs.state import EnvState
from robosim.envs.task import RENDER_MODES, EnvOptions, Measure, Reward, Task, Vector
from robosim.robot import Robot
from robosim.sim.simulation import Simulation


class RobotEnv(gymnasium.Env[Vector, ArrayLike]):
    """An environment for any robot. `reward(state, action)` and `terminated(state)` take an `EnvState`.

    An action has one entry an actuator, and −1 to 1 spans its control range; with no range, it is the control
    itself. A robot without actuators gets torque drives. Keywords: `observe(state)` replaces the observation
    (q, v, goal); `start(rng)` gives an episode's `q` or (q, v); `goal(rng)` draws its goal; `control_rate` is in
    Hz, by default about 50. With an `action_pose` (a `q`, values by joint name, or a keyframe's name), actions are
    offsets of position servos from it, and ±1 is `action_scale`. With `render_mode="rgb_array"`, `render` shows the
    `camera` at `render_size`. The others are those of `Simulation`, which is `sim`.
    """

    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012 - Gymnasium reads it from the class

    def __init__(
        self, robot: Robot, reward: Reward, terminated: Measure | None = None, **options: Unpack[EnvOptions]
    ) -> None:
        self._task = task = Task(robot, reward, terminated, **options)
        self.sim = Simulation(task.robot, **task.options)
        self.render_mode = task.render_mode
        self.metadata = {**self.metadata, "render_fps": 1 / (task.steps * self.sim.dt)}
        self.action_space, self.observation_space = task.actions.space, task.observation_space
        self._goal, self._actions = np.zeros(task.goal_shape), np.zeros((2, len(task.robot.actuators)))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Vector, dict[str, Any]]:
        """Start an episode, and return its first observation and an empty info."""
        super().reset(seed=seed)
        self.sim.reset()
        self.sim.q, self.sim.v, self._goal = self._task.drawn(self.np_random, 0)
        self._actions[:] = 0.0
        self.sim.ctrl = self._task.actions.controls(self._actions[0])
        return self._task.observation(self._state()), {}

    def step(self, action: ArrayLike) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        """Hold an action for one control period. If the simulation diverges, the episode ends and the info says so."""
        task, diverged = self._task, False
        action = task.actions.checked(action)
        self.sim.ctrl, self._actions[:] = task.actions.controls(action), (action, self._actions[0].copy())
        try:
            self.sim.step(task.steps)
        except SimulationError:
            diverged = True
        state = self._state()
        reward, ended = task.outcome(state, action)
        return task.observation(state), float(reward), bool(ended) or diverged, False, {"diverged": diverged}

    def render(self) -> Any:
        """Return the present picture (height×width×3 bytes), or None without a `render_mode`."""
        return self.render_mode and self.sim.render(self._task.camera, self._task.render_size).rgb

    def _state(self) -> EnvState:
        return self._task.state(self.sim, self.sim.time, self._goal, self._actions)
