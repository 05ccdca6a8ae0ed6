"""Gymnasium environments. Importing this registers "robosim/Cartpole-v0", "Reacher-v0" and "Walk-v0"."""

try:
    import gymnasium
except ModuleNotFoundError as error:
    if error.name != "gymnasium":
        raise
    raise ModuleNotFoundError(
        'robosim.envs needs Gymnasium; install it with: pip install "gymnasium>=1.1"', name=error.name
    ) from None

from robosim.envs.single import RobotEnv
from robosim.envs.state import EnvState
from robosim.envs.vector import RobotVectorEnv

__all__ = ["EnvState", "RobotEnv", "RobotVectorEnv"]

for _name, _steps in (("cartpole", 500), ("reacher", 100), ("walk", 500)):
    gymnasium.register(
        f"robosim/{_name.capitalize()}-v0",
        entry_point=f"robosim.envs.bundled:{_name}",
        vector_entry_point=f"robosim.envs.bundled:{_name}s",
        max_episode_steps=_steps,
    )
