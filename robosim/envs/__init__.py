"""Gymnasium environments. Importing this registers "robosim/Cartpole-v0", "Reacher-v0" and "Walk-v0"."""

from robosim.diagnostics import missing_extra

if _message := missing_extra("gym", "robosim.envs"):
    raise ModuleNotFoundError(_message, name="gymnasium")

import gymnasium

from robosim.envs.legged.environments import VelocityEnv, VelocityVectorEnv
from robosim.envs.legged.state import VelocityState
from robosim.envs.single import RobotEnv
from robosim.envs.state import EnvState
from robosim.envs.vector import RobotVectorEnv

__all__ = ["EnvState", "RobotEnv", "RobotVectorEnv", "VelocityEnv", "VelocityState", "VelocityVectorEnv"]

for _name, _steps in (("cartpole", 500), ("reacher", 100), ("walk", 500)):
    gymnasium.register(
        f"robosim/{_name.capitalize()}-v0",
        entry_point=f"robosim.envs.bundled:{_name}",
        vector_entry_point=f"robosim.envs.bundled:{_name}s",
        max_episode_steps=_steps,
    )
