"""`RobotEnv`: one world as a Gymnasium environment."""

from typing import Any, Unpack

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from robosim.envs.display import RENDER_MODES
from robosim.envs.options import EnvOptions, Measure, Reward
from robosim.envs.task import Task, Vector
from robosim.robot import Robot
from robosim.sim.simulation import Simulation


class RobotEnv(gymnasium.Env[Vector, ArrayLike]):
    """An environment for any robot. `reward(state, action)` and `terminated(state)` take an `EnvState`.

    A reward may be a mapping of named terms, which are added up. An action has one entry an actuator, and −1 to 1
    spans its control range; with no range, it is the control itself. A robot without actuators gets torque drives.
    With an `action_pose` (a `q`, values by joint name, or a keyframe's name), actions are offsets of position servos
    from it, and ±1 is `action_scale`. They are clipped at `action_limit`. `control_rate` is in Hz, by default about 50.

    `observe(state)` replaces the observation (q, v, goal), to which up to ± `observation_noise` is added.
    `observe_critic(state)` goes into the info, and `truncated(state)` cuts an episode short. `start(rng)` gives an
    episode's `q` or (q, v). `goal(rng)` draws its goal, and another after each `goal_interval`; `push(rng)` draws a
    change of `v` after each `push_interval`. An interval is a time in s, or the least and the most.

    A `render_mode` with pictures shows the `camera` at `render_size`, and "human" opens the viewer.
    The other keywords are those of `Simulation`, which is `sim`.
    """

    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012 - Gymnasium reads it from the class

    def __init__(
        self, robot: Robot, reward: Reward, terminated: Measure | None = None, **options: Unpack[EnvOptions]
    ) -> None:
        self._host(Task(robot, reward, terminated, **options))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Vector, dict[str, Any]]:
        """Start an episode, and return its first observation and info."""
        super().reset(seed=seed)
        if seed is not None:
            self._task.seed(0, self.np_random)
        self._task.randoms[0] = self.np_random
        self._task.restart(np.array(True))
        self._task.display.follow(self.sim, is_reset=True)
        return self._task.observe()

    def step(self, action: ArrayLike) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        """Hold an action for one control period. If the simulation diverges, the episode ends and the info says so."""
        self._task.randoms[0] = self.np_random
        reward, terminated, truncated, info = self._task.step(action, np.array(True))
        observation, seen = self._task.observe()
        self._task.display.follow(self.sim, is_reset=False)
        return observation, float(reward), bool(terminated), bool(truncated), _plain(info) | seen

    def render(self) -> Any:
        """Return the present picture (height×width×3 bytes), those since the last call, or None: see `render_mode`."""
        return self._task.display.render(self.sim)

    def close(self) -> None:
        """Close the viewer, if there is one."""
        self._task.display.close()

    def _host(self, task: Task) -> None:
        self._task, self.sim, self.render_mode = task, Simulation(task.robot, **task.options), task.display.mode
        task.run_in(self.sim)
        self.metadata = {**self.metadata, "render_fps": 1 / task.period}
        self.action_space, self.observation_space = task.actions.space, task.observation_space


def _plain(info: dict[str, Any]) -> dict[str, Any]:
    return {key: _plain(value) if isinstance(value, dict) else value.item() for key, value in info.items()}
