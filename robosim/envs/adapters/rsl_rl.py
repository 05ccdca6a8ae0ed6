"""An adapter for rsl_rl."""

from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from rsl_rl.env import VecEnv
from tensordict import TensorDict

from robosim.envs.adapters.autoreset import with_same_step_reset


class RslRlVecEnv(VecEnv):  # type: ignore[misc]
    """A `RobotVectorEnv` for rsl_rl's runners. It is reset with `seed`, and from then on in the step that ends a world.

    The observation groups are "actor" and "critic". Terms of the reward and the mean terrain level are logged.
    """

    def __init__(self, envs: VectorEnv[Any, Any, Any], seed: int | None = None, device: str = "cpu") -> None:
        self.envs, self._inner = envs, with_same_step_reset(envs)
        self.num_envs, self.num_actions, self.device = envs.num_envs, len(self._inner.sim.robot.actuators), device
        self.max_episode_length = self._inner.max_episode_steps or 1  # It only bounds the random first lengths.
        self.cfg = {"robot": self._inner.sim.robot.name, "num_envs": self.num_envs, "dt": self._inner.sim.dt}
        self._observations = self._groups(*envs.reset(seed=seed))

    @property
    def episode_length_buf(self) -> Any:
        """The steps of each world's episode so far. A runner sets them, so that episodes do not end together."""
        return torch.tensor(self._inner.episode_steps, device=self.device)

    @episode_length_buf.setter
    def episode_length_buf(self, steps: Any) -> None:
        self._inner.episode_steps[:] = steps.cpu().numpy()

    def get_observations(self) -> Any:
        """Return the present observations."""
        return self._observations

    def step(self, actions: Any) -> tuple[Any, Any, Any, dict[str, Any]]:
        """Return the observations, the rewards, which episodes ended, and the extras."""
        observations, rewards, terminated, truncated, infos = self.envs.step(actions.detach().cpu().numpy())
        self._observations, ended = self._groups(observations, infos), terminated | truncated
        terms = infos.get("reward_terms", {})
        log = {f"Reward/{name}": float(terms[name].mean()) for name in terms if f"_{name}" in terms}
        if len(levels := getattr(self._inner, "terrain_levels", np.zeros(0))):
            log["Curriculum/terrain_level"] = float(levels.mean())
        extras = {"time_outs": self._tensor(truncated & ~terminated, bool), "log": log}
        if ended.any():
            last = np.array(observations)
            last[ended] = np.stack(infos["final_obs"][ended])
            extras["final_obs"] = self._groups(last, infos["final_info"])
        return self._observations, self._tensor(rewards), self._tensor(ended, bool), extras

    def _groups(self, observations: Any, infos: dict[str, Any]) -> Any:
        groups = {"actor": observations, "critic": infos.get("critic_observation", observations)}
        return TensorDict({name: self._tensor(values) for name, values in groups.items()}, [self.num_envs])

    def _tensor(self, values: Any, dtype: type = np.float32) -> Any:
        return torch.from_numpy(np.asarray(values, dtype)).to(self.device)
