"""`RobotVectorEnv`: many worlds as a Gymnasium vector environment."""

from collections.abc import Callable, Sequence
from itertools import starmap
from typing import Any, Unpack

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, DTypeLike, NDArray

from robosim.batch.simulation import BatchSimulation
from robosim.batch.variation import Variation, stacked
from robosim.envs.state import EnvState
from robosim.envs.task import RENDER_MODES, EnvOptions, Measure, Reward, Task, Vector, for_each_world
from robosim.robot import Robot
from robosim.runtime.arguments import whole_number

Flags = NDArray[np.bool_]


class RobotVectorEnv(VectorEnv[Vector, ArrayLike, NDArray[Any]]):
    """`num_envs` worlds of a `RobotEnv`, stepped together by the `BatchSimulation` that is `sim`.

    `reward`, `terminated` and `observe` are called once for all worlds, and `start` and `goal` once an episode.
    An episode is truncated after `max_episode_steps`. `autoreset_mode` is one of Gymnasium's three, by default a
    reset in the next step. `threads`, `dtype` and `variation` are the batch's. `variation(rng)` may also draw one
    world's anew for each episode. It, `start` and `goal` get the world's index if they have a parameter named `world`.
    The other keywords are `RobotEnv`'s.
    """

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
        self._task = task = Task(robot, reward, terminated, **options)
        self.num_envs, self._mode = whole_number("num_envs", num_envs, 1), AutoresetMode(autoreset_mode)
        self._vary = for_each_world(variation) if callable(variation) else None
        fixed = None if callable(variation) else variation
        self.sim = BatchSimulation(task.robot, num_envs, threads, variation=fixed, dtype=dtype, **task.options)
        self.render_mode, rate = task.render_mode, 1 / (task.steps * self.sim.dt)
        self.metadata = {"render_modes": RENDER_MODES, "render_fps": rate, "autoreset_mode": self._mode}
        self.single_action_space, self.single_observation_space = task.actions.space, task.observation_space
        self.action_space = batch_space(task.actions.space, num_envs)
        self.observation_space = batch_space(task.observation_space, num_envs)
        self._longest = np.inf if max_episode_steps is None else whole_number("max_episode_steps", max_episode_steps, 1)
        self._goals, self._ages = np.zeros((num_envs, *task.goal_shape)), np.zeros(num_envs, dtype=np.int64)
        self._is_over = np.zeros(num_envs, dtype=bool)
        self._actions, self._is_reset = np.zeros((2, num_envs, len(task.robot.actuators))), False
        self._randoms: dict[int, np.random.Generator] = {}
        self._source: np.random.Generator | None = None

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
        if self._source is not self.np_random and seeds[0] is None:  # The user has set another generator.
            self._randoms = {}
        self._source = self.np_random
        self._is_reset = True
        for world in np.flatnonzero(mask).tolist():
            if seeds[world] is not None:
                self._randoms[world] = seeding.np_random(seeds[world])[0]
        self._restart(mask)
        return self._task.observation(self._state()), {}

    def step(self, actions: ArrayLike) -> tuple[Vector, NDArray[Any], Flags, Flags, dict[str, Any]]:
        """Hold each world's action (num_envs×actuators) for one control period."""
        if not self._is_reset:
            raise ResetNeeded("call reset before the first step")
        task, actions = self._task, self._task.actions.checked(actions, self.num_envs)
        self.sim.ctrl, self._actions[:] = task.actions.controls(actions), (actions, self._actions[0].copy())
        self.sim.step(task.steps)
        self._ages += 1
        is_running = ~self._is_over if self._mode is AutoresetMode.NEXT_STEP else np.ones(self.num_envs, dtype=bool)
        self._restart(~is_running)
        state, diverged = self._state(), np.array(self.sim.diverged)
        rewards, ended = task.outcome(state, actions)
        terminated, truncated = (ended | diverged) & is_running, self._ages >= self._longest
        observations, self._is_over = task.observation(state), terminated | truncated
        infos: dict[str, Any] = {"diverged": diverged, "_diverged": is_running}
        if self._mode is AutoresetMode.SAME_STEP and self._is_over.any():
            infos |= _final_infos(observations, infos, self._is_over.copy())
            self._restart(self._is_over.copy())
            observations = task.observation(self._state())
        return observations, np.where(is_running, rewards, 0.0), terminated, truncated, infos

    def render(self) -> Any:
        """Return each world's picture (height×width×3 bytes), or None without a `render_mode`."""
        return self.render_mode and tuple(self.sim.render(self._task.camera, self._task.render_size).rgb)

    def _restart(self, mask: Flags) -> None:
        if not (worlds := np.flatnonzero(mask).tolist()):
            return
        for world in (world for world in worlds if world not in self._randoms):
            self._randoms[world] = np.random.default_rng(self.np_random.integers(2**63))
        task, randoms = self._task, [(self._randoms[world], world) for world in worlds]
        q, v, self._goals[mask] = zip(*starmap(task.drawn, randoms), strict=True)
        self.sim.reset(mask, q, v, variation=stacked(list(starmap(self._vary, randoms))) if self._vary else None)
        self._ages[mask], self._is_over[mask], self._actions[:, mask] = 0, False, 0.0
        self.sim.ctrl[mask] = task.actions.controls(self._actions[0, mask])

    def _state(self) -> EnvState:
        return self._task.state(self.sim, self.sim.times, self._goals, self._actions)


def _final_infos(observations: Vector, infos: dict[str, Any], is_over: Flags) -> dict[str, Any]:
    """Return the last step of the episodes that ended, as Gymnasium's own vector environments report it."""
    final = np.full(len(is_over), None, dtype=object)
    for world in np.flatnonzero(is_over):
        final[world] = observations[world]
    return {"final_obs": final, "_final_obs": is_over, "final_info": dict(infos), "_final_info": is_over}
