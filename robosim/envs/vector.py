"""`RobotVectorEnv`: many worlds as a Gymnasium vector environment."""

from collections.abc import Callable, Sequence
from typing import Any, Unpack

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, DTypeLike, NDArray

from robosim.batch.simulation import BatchSimulation
from robosim.batch.variation import Variation
from robosim.envs.display import RENDER_MODES
from robosim.envs.options import EnvOptions, Measure, Reward
from robosim.envs.task import Task, Vector
from robosim.envs.timer import Flags
from robosim.robot import Robot
from robosim.runtime.arguments import whole_number


class RobotVectorEnv(VectorEnv[Vector, ArrayLike, NDArray[Any]]):
    """`num_envs` worlds of a `RobotEnv`, stepped together by the `BatchSimulation` that is `sim`.

    `reward`, `terminated` and `observe` are called once for all worlds, and `start` and `goal` once an episode.
    An episode is truncated after `max_episode_steps`. `autoreset_mode` is one of Gymnasium's three, by default a
    reset in the next step. `threads`, `dtype` and `variation` are the batch's. `variation(rng)` may also draw one
    world's anew for each episode. It, `start` and `goal` get the world's index if they have a parameter named `world`.
    The other keywords are `RobotEnv`'s. `episode_steps` (num_envs) counts the steps of each world's episode.
    """

    _is_over: Flags
    _source: np.random.Generator | None  # The one from which the worlds' generators came.

    def __init__(
        self,
        robot: Robot,
        reward: Reward,
        terminated: Measure | None = None,
        *,
        num_envs: int,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int | None = None,
        variation: Variation | Callable[..., Variation] | None = None,
        dtype: DTypeLike = np.float64,
        **options: Unpack[EnvOptions],
    ) -> None:
        task = Task(robot, reward, terminated, **options)
        self._host(task, num_envs, max_episode_steps, autoreset_mode, threads, variation, dtype)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        """Start every world, or those in `options["reset_mask"]`. One `seed` s gives world i the seed s + i."""
        count = self.num_envs
        seeds = seed if isinstance(seed, Sequence) else [seed if seed is None else int(seed) + i for i in range(count)]
        mask = np.asarray((options or {}).get("reset_mask", np.ones(count, dtype=bool)))
        if len(seeds) != count or mask.shape != (count,) or mask.dtype != bool:
            raise ValueError(f"a list of seeds, and a reset_mask of booleans, must have {count} entries")
        super().reset(seed=seeds[0])
        task, self._is_reset = self._task, True
        if self._source is not self.np_random and seeds[0] is None:  # The user has set another generator.
            task.randoms.clear()
        self._source = self.np_random
        for world, own in enumerate(seeds):
            if own is not None and mask[world]:
                task.seed(world, seeding.np_random(own)[0])
            elif world not in task.randoms:
                task.randoms[world] = np.random.default_rng(self.np_random.integers(2**63))
        self._restart(mask)
        task.display.follow(self.sim, is_reset=True)
        observations, infos = task.observe()
        return observations, _with_masks(infos, np.ones(count, dtype=bool))

    def step(self, actions: ArrayLike) -> tuple[Vector, NDArray[Any], Flags, Flags, dict[str, Any]]:
        """Hold each world's action (num_envs×actuators) for one control period."""
        if not self._is_reset:
            raise ResetNeeded("call reset before the first step")
        task, mode, everywhere = self._task, self.metadata["autoreset_mode"], np.ones(self.num_envs, dtype=bool)
        is_running = ~self._is_over if mode is AutoresetMode.NEXT_STEP else everywhere
        rewards, terminated, truncated, infos = task.step(actions, is_running)
        self.episode_steps += 1
        self._restart(~is_running)
        truncated = truncated | (self.episode_steps >= (self.max_episode_steps or np.inf))
        (observations, seen), self._is_over = task.observe(), terminated | truncated
        infos = _with_masks(infos, is_running) | _with_masks(seen, everywhere)
        if mode is AutoresetMode.SAME_STEP and self._is_over.any():
            infos |= _final_infos(observations, infos, self._is_over.copy())
            self._restart(self._is_over.copy())
            observations, seen = task.observe()
        task.display.follow(self.sim, is_reset=False)
        return observations, rewards, terminated, truncated, infos | seen

    def render(self) -> Any:
        """Return for each world what `RobotEnv.render` would."""
        return self._task.display.render(self.sim)

    def close_extras(self, **_: Any) -> None:
        """Close the viewer, if there is one. It shows the first world."""
        if hasattr(self, "_task"):  # Gymnasium also closes an environment that could not be made.
            self._task.display.close()

    def _host(
        self,
        task: Task,
        num_envs: int,
        max_episode_steps: int | None,
        mode: AutoresetMode | str,
        threads: int | None,
        variation: Variation | Callable[..., Variation] | None,
        dtype: DTypeLike,
    ) -> None:
        self._task, self.num_envs, self.render_mode = task, whole_number("num_envs", num_envs, 1), task.display.mode
        self.max_episode_steps = (
            None if max_episode_steps is None else whole_number("max_episode_steps", max_episode_steps, 1)
        )
        self.metadata = {"render_modes": RENDER_MODES, "render_fps": 1 / task.period}
        self.metadata["autoreset_mode"] = AutoresetMode(mode)
        fixed, vary = (None, variation) if callable(variation) else (variation, None)
        self.sim = BatchSimulation(task.robot, num_envs, threads, variation=fixed, dtype=dtype, **task.options)
        task.run_in(self.sim, vary)
        self.single_action_space, self.single_observation_space = task.actions.space, task.observation_space
        self.action_space = batch_space(task.actions.space, num_envs)
        self.observation_space = batch_space(task.observation_space, num_envs)
        self.episode_steps, self._is_over = np.zeros(num_envs, dtype=np.int64), np.zeros(num_envs, dtype=bool)
        self._is_reset = False
        self._source = None

    def _restart(self, mask: Flags) -> None:
        self._task.restart(mask)
        self.episode_steps[mask], self._is_over[mask] = 0, False


def _with_masks(infos: dict[str, Any], mask: Flags) -> dict[str, Any]:
    """Beside each key, Gymnasium wants one that says for which worlds it counts."""
    nested = {key: _with_masks(value, mask) if isinstance(value, dict) else value for key, value in infos.items()}
    return nested | {f"_{key}": mask for key in infos}


def _final_infos(observations: Vector, infos: dict[str, Any], is_over: Flags) -> dict[str, Any]:
    """Return the last step of the episodes that ended, as Gymnasium's own vector environments report it."""
    final = np.full(len(is_over), None, dtype=object)
    for world in np.flatnonzero(is_over):
        final[world] = observations[world]
    return {"final_obs": final, "_final_obs": is_over, "final_info": dict(infos), "_final_info": is_over}
