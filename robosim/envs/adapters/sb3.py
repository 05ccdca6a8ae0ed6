"""An adapter for Stable-Baselines3."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv
from stable_baselines3.common.vec_env import VecEnv

from robosim.envs.adapters.autoreset import with_same_step_reset


class Sb3VecEnv(VecEnv):  # type: ignore[misc]
    """A `RobotVectorEnv` for Stable-Baselines3. From now on, a world is reset in the step in which its episode ends.

    All worlds share one environment, so an attribute or a method is that of them all.
    """

    def __init__(self, envs: VectorEnv[Any, Any, Any]) -> None:
        self.envs, self._inner = envs, with_same_step_reset(envs)
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata["render_fps"] = envs.metadata["render_fps"]

    def reset(self) -> Any:
        """Start every world, with the seeds of the last call to `seed`."""
        observations, _ = self.envs.reset(seed=self._seeds)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Any) -> None:
        """Keep the actions for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        """Return the observations, the rewards, which episodes ended, and an info for each world."""
        observations, rewards, terminated, truncated, infos = self.envs.step(self._actions)
        flags = zip((truncated & ~terminated).tolist(), infos["diverged"].tolist(), strict=True)
        each: list[dict[str, Any]] = [{"TimeLimit.truncated": cut, "diverged": diverged} for cut, diverged in flags]
        for world in np.flatnonzero(terminated | truncated):
            each[world]["terminal_observation"] = infos["final_obs"][world]
        return observations, rewards.astype(np.float32), terminated | truncated, each

    def close(self) -> None:
        """Close the environment."""
        self.envs.close()

    def get_images(self) -> Any:
        """Return each world's picture."""
        return self.envs.render() or [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """Return an attribute, once for each of these worlds."""
        return [getattr(self._inner, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Set an attribute, which can only be done for all worlds."""
        self._require_all(indices)
        setattr(self._inner, attr_name, value)

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> list[Any]:
        """Call a method once, for all worlds."""
        self._require_all(indices)
        return [getattr(self._inner, method_name)(*arguments, **keywords)] * self._inner.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        """No world has a wrapper of its own. `VecMonitor` takes the place of `Monitor`."""
        return [False for _ in self._get_indices(indices)]

    def _require_all(self, indices: Any) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise ValueError("the worlds share one environment, so indices cannot choose some of them")
