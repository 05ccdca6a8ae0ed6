"""`RobotEnv`: one world as a Gymnasium environment."""

from typing import Any, Unpack

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from robosim.diagnostics import SimulationError
from robosim.envs.task import EnvOptions, EnvState, Measure, Reward, Task, Vector
from robosim.robot import Robot
from robosim.sim.simulation import Simulation


class RobotEnv(gymnasium.Env[Vector, ArrayLike]):
    """An environment for any robot. `reward(state, action)` and `terminated(state)` take an `EnvState`.

    An action has one entry an actuator, and −1 to 1 spans its control range; with no range, it is the control
    itself. A robot without actuators gets torque drives. Keywords: `observe(state)` replaces the observation
    (q, v, goal); `start(rng)` gives an episode's `q` or (q, v); `goal(rng)` draws its goal; `control_rate` is in
    Hz, by default about 50. The others are those of `Simulation`, which is `sim`.
    """

    def __init__(
        self, robot: Robot, reward: Reward, terminated: Measure | None = None, **options: Unpack[EnvOptions]
    ) -> None:
        self._task = task = Task(robot, reward, terminated, **options)
        self.sim = Simulation(task.robot, **task.options)
        self.action_space, self.observation_space = task.action_space, task.observation_space
        self._goal = np.zeros(task.goal_shape)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Vector, dict[str, Any]]:
        """Start an episode, and return its first observation and an empty info."""
        super().reset(seed=seed)
        self.sim.reset()
        self.sim.q, self.sim.v, self._goal = self._task.drawn(self.np_random)
        return self._task.observation(self._state()), {}

    def step(self, action: ArrayLike) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        """Hold an action for one control period. If the simulation diverges, the episode ends and the info says so."""
        task, diverged = self._task, False
        action = task.checked(action)
        self.sim.ctrl = task.controls(action)
        try:
            self.sim.step(task.steps)
        except SimulationError:
            diverged = True
        state = self._state()
        reward, ended = task.outcome(state, action)
        return task.observation(state), float(reward), bool(ended) or diverged, False, {"diverged": diverged}

    def _state(self) -> EnvState:
        sim = self.sim
        return EnvState(sim.q.copy(), sim.v.copy(), np.array(sim.time), self._goal.copy(), self._task.dynamics)
