"""The registered tasks. Their numbers are part of the "-v0" in their names: a change needs a new version."""

from typing import Any

import numpy as np

from robosim.envs.single import RobotEnv
from robosim.envs.state import EnvState
from robosim.envs.vector import RobotVectorEnv
from robosim.loading import load
from robosim.spatial import Array

_MOST_LEAN, _MOST_TRAVEL = 0.2, 1.8
_GOAL_BOX = ((0.25, -0.3, 0.1), (0.55, 0.3, 0.5))
_COMMAND_BOX = ((0.0, -0.3, -0.8), (1.2, 0.3, 0.8))  # Forward and sideways in m/s, and turning in rad/s.
_STRIDES_A_SECOND = 2.5


def cartpole(**options: Any) -> RobotEnv:
    return RobotEnv(**_balancing() | options)


def cartpoles(**options: Any) -> RobotVectorEnv:
    return RobotVectorEnv(**_balancing() | options)


def reacher(**options: Any) -> RobotEnv:
    return RobotEnv(**_reaching() | options)


def reachers(**options: Any) -> RobotVectorEnv:
    return RobotVectorEnv(**_reaching() | options)


def walk(**options: Any) -> RobotEnv:
    return RobotEnv(**_walking() | options)


def walks(**options: Any) -> RobotVectorEnv:
    return RobotVectorEnv(**_walking() | options)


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


def _walking() -> dict[str, Any]:
    task = {"reward": _follows_command, "terminated": _is_down, "observe": _gait_and_command, "goal": _commanded}
    return task | {"robot": load("quadruped"), "ground": True, "dt": 0.005, "action_pose": {}, "action_scale": 0.4}


def _in_trunk_axes(state: EnvState) -> tuple[Array, Array]:
    """Return which way is up, and the speeds forward, sideways and of turning."""
    R_WT = state.dynamics.link_pose(state.q, "trunk")[..., :3, :3]
    velocity = (state.v[..., None, :3] @ R_WT)[..., 0, :]
    return R_WT[..., 2, :], np.concatenate([velocity[..., :2], state.v[..., 5:6]], axis=-1)


def _is_down(state: EnvState) -> Array:
    return np.asarray((state.q[..., 2] < 0.2) | (_in_trunk_axes(state)[0][..., 2] < 0.8))


def _follows_command(state: EnvState, action: Array) -> Array:
    up, speeds = _in_trunk_axes(state)
    error = (speeds - state.goal) ** 2
    following = np.exp(-error[..., :2].sum(axis=-1) / 0.25) + 0.5 * np.exp(-error[..., 2] / 0.25)
    jerks = ((action - state.previous_action) ** 2).sum(axis=-1)
    return np.asarray(following - 5.0 * (1.0 - up[..., 2]) - 0.2 * state.v[..., 2] ** 2 - 0.03 * jerks)


def _gait_and_command(state: EnvState) -> Array:
    phase = 2 * np.pi * _STRIDES_A_SECOND * state.time[..., None]
    up, speeds = _in_trunk_axes(state)
    trunk = [up[..., :2], speeds, state.v[..., 2:5]]
    return np.concatenate([np.sin(phase), np.cos(phase), state.goal, *trunk, state.q[..., 7:], state.v[..., 6:]], -1)


def _commanded(random: np.random.Generator) -> Array:
    return np.asarray(random.uniform(*_COMMAND_BOX))
