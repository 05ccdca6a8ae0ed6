"""The registered tasks. Their numbers are part of the "-v0" in their names: a change needs a new version."""

from functools import partial
from typing import Any

import numpy as np

from robosim.envs.legged.environments import VelocityEnv, VelocityVectorEnv
from robosim.envs.legged.rewards import USUAL_REWARDS
from robosim.envs.legged.state import VelocityState
from robosim.envs.single import RobotEnv
from robosim.envs.state import EnvState
from robosim.envs.vector import RobotVectorEnv
from robosim.loading import load
from robosim.spatial import Array

_MOST_LEAN, _MOST_TRAVEL = 0.2, 1.8
_GOAL_BOX = ((0.25, -0.3, 0.1), (0.55, 0.3, 0.5))
_COMMAND_BOX = ((0.0, -0.3, -0.8), (1.2, 0.3, 0.8))  # Forward and sideways in m/s, and turning in rad/s.
_STRIDES_A_SECOND = 2.5
_WALK_WEIGHTS = {"linear_tracking": 50, "angular_tracking": 25, "tilt": -250, "bounce": -10, "action_rate": -1.5}


def cartpole(**options: Any) -> RobotEnv:
    return RobotEnv(**_balancing() | options)


def cartpoles(**options: Any) -> RobotVectorEnv:
    return RobotVectorEnv(**_balancing() | options)


def reacher(**options: Any) -> RobotEnv:
    return RobotEnv(**_reaching() | options)


def reachers(**options: Any) -> RobotVectorEnv:
    return RobotVectorEnv(**_reaching() | options)


def walk(**options: Any) -> VelocityEnv:
    return VelocityEnv(**_walking(options))


def walks(**options: Any) -> VelocityVectorEnv:
    return VelocityVectorEnv(**_walking({"variation": None, "dtype": np.float64} | options))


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


def _walking(options: dict[str, Any]) -> dict[str, Any]:
    """The velocity task at its plainest: level ground, a clock to step by, and nothing that disturbs."""
    dog = load("quadruped")
    task: dict[str, Any] = dict.fromkeys(("start", "goal_interval", "push", "observe_critic")) | {
        "robot": dog,
        "feet": [link.name for link in dog.links if link.name.endswith("_foot")],
        "pose": {},
        "terminated": _is_down,
        "observe": _gait_and_command,
        "goal": partial(_commanded, options.get("command_range", _COMMAND_BOX)),
        "action_scale": 0.4,
        "action_limit": 1.0,
    }
    if "reward" not in options:
        options["rewards"] = dict.fromkeys(USUAL_REWARDS, 0) | _WALK_WEIGHTS | options.get("rewards", {})
    return task | options


def _is_down(state: VelocityState) -> Array:
    return np.asarray((state.height < 0.2) | (state.projected_gravity[..., 2] > -0.8))


def _gait_and_command(state: VelocityState) -> Array:
    phase = 2 * np.pi * _STRIDES_A_SECOND * state.time[..., None]
    level = [-state.projected_gravity[..., :2], state.linear_velocity[..., :2], state.angular_velocity[..., 2:]]
    joints = [state.joint_positions, state.joint_velocities]
    return np.concatenate([np.sin(phase), np.cos(phase), state.goal, *level, state.v[..., 2:5], *joints], axis=-1)


def _commanded(box: Any, random: np.random.Generator) -> Array:
    return np.asarray(random.uniform(*box))
