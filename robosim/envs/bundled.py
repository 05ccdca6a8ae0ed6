"""The registered tasks. Their numbers are part of the "-v0" in their names: a change needs a new version."""

from typing import Any

import numpy as np

from robosim.envs.single import RobotEnv
from robosim.envs.task import EnvState
from robosim.envs.vector import RobotVectorEnv
from robosim.loading import load
from robosim.spatial import Array

_MOST_LEAN, _MOST_TRAVEL = 0.2, 1.8
_GOAL_BOX = ((0.25, -0.3, 0.1), (0.55, 0.3, 0.5))


def cartpole(**options: Any) -> RobotEnv:
    return RobotEnv(**_balancing() | options)


def cartpoles(**options: Any) -> RobotVectorEnv:
    return RobotVectorEnv(**_balancing() | options)


def reacher(**options: Any) -> RobotEnv:
    return RobotEnv(**_reaching() | options)


def reachers(**options: Any) -> RobotVectorEnv:
    return RobotVectorEnv(**_reaching() | options)


def _balancing() -> dict[str, Any]:
    return {"robot": load("cartpole"), "reward": _upright, "terminated": _has_fallen, "start": _nearly_upright}


def _has_fallen(state: EnvState) -> Array:
    return np.asarray((np.abs(state.q) > (_MOST_TRAVEL, _MOST_LEAN)).any(axis=-1))


def _upright(state: EnvState, action: Array) -> Array:
    return 1.0 - _has_fallen(state)


def _nearly_upright(random: np.random.Generator) -> tuple[Array, Array]:
    return random.uniform(-0.05, 0.05, 2), random.uniform(-0.05, 0.05, 2)


def _reaching() -> dict[str, Any]:
    arm = load("arm").with_locked_joints("gripper").with_drives("velocity")
    return {"robot": arm, "reward": _nearness, "observe": _arm_and_goal, "start": _near_rest, "goal": _within_reach}


def _way_to_goal(state: EnvState) -> Array:
    return state.goal - state.dynamics.link_pose(state.q, "tool")[..., :3, 3]


def _nearness(state: EnvState, action: Array) -> Array:
    return np.asarray(-np.linalg.norm(_way_to_goal(state), axis=-1) - 0.01 * (action**2).sum(axis=-1))


def _arm_and_goal(state: EnvState) -> Array:
    return np.concatenate([state.q, state.v, state.goal, _way_to_goal(state)], axis=-1)


def _near_rest(random: np.random.Generator) -> Array:
    return random.uniform(-0.1, 0.1, 6)


def _within_reach(random: np.random.Generator) -> Array:
    return np.asarray(random.uniform(*_GOAL_BOX))
