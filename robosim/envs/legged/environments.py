"""The velocity task as Gymnasium environments."""

from collections.abc import Callable, Iterable
from typing import Literal, Unpack

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import DTypeLike, NDArray

from robosim.batch.variation import Variation
from robosim.control.targets import Configuration
from robosim.envs.legged.task import VelocityOptions, VelocityTask
from robosim.envs.single import RobotEnv
from robosim.envs.vector import RobotVectorEnv
from robosim.robot import Robot


class VelocityEnv(RobotEnv):
    """A legged robot that should follow commanded speeds. `feet` names links, and `pose` is how it stands.

    The pose is values by joint name, a `q`, or a keyframe's name. Actions are offsets of position servos from it; a
    robot without those gets PD drives that suit its size. `command_range` (2×3) is the least and the most, forward and
    left in m/s and turning in rad/s. `rewards` changes terms by name, to a weight or to a weight and a function.
    A `gait` is each foot's phase from 0 to 1 in a stride of `gait_period` s; a clock is then observed, and rewarded.

    On a `terrain` grid, `curriculum(state)` says by how many levels a world moves when its episode ends; with None,
    levels are drawn at random. `scan` (n×2) are the points round the base at which heights are observed.

    Every keyword of `RobotEnv`, `reward` and `terminated` too, replaces the task's own part, and None removes it.
    Functions are given a `VelocityState`.
    """

    def __init__(
        self, robot: Robot, feet: Iterable[str], pose: Configuration | str, **options: Unpack[VelocityOptions]
    ) -> None:
        self._host(VelocityTask(robot, feet, pose, **options))


class VelocityVectorEnv(RobotVectorEnv):
    """`num_envs` worlds of a `VelocityEnv`, with the keywords of that and of `RobotVectorEnv`.

    The "usual" `variation` draws the trunk's mass and centre of mass, the friction and the servos for each episode.
    """

    _task: VelocityTask

    def __init__(
        self,
        robot: Robot,
        feet: Iterable[str],
        pose: Configuration | str,
        *,
        num_envs: int,
        max_episode_steps: int | None = 1000,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int | None = None,
        variation: Variation | Callable[..., Variation] | Literal["usual"] | None = "usual",
        dtype: DTypeLike = np.float32,
        **options: Unpack[VelocityOptions],
    ) -> None:
        task = VelocityTask(robot, feet, pose, **options)
        vary = task.usual_variation if variation == "usual" else variation
        self._host(task, num_envs, max_episode_steps, autoreset_mode, threads, vary, dtype)

    @property
    def terrain_levels(self) -> NDArray[np.int64]:
        """The terrain level that each world is on; empty with none.

        What is written here counts from a world's next reset. A reset with a seed sets it to zero.
        """
        return self._task.levels if self._task.terrain else np.zeros(0, dtype=np.int64)
