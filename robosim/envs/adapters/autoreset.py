"""Learning libraries expect a world to start again in the very step in which its episode ends."""

from typing import Any

from gymnasium.vector import AutoresetMode, VectorEnv

from robosim.envs.vector import RobotVectorEnv


def with_same_step_reset(envs: VectorEnv[Any, Any, Any]) -> RobotVectorEnv:
    """Set that mode, and return the environment that is inside any wrappers."""
    inner = getattr(envs, "unwrapped", None)
    if not isinstance(inner, RobotVectorEnv):
        raise TypeError(f"expected a RobotVectorEnv, such as gymnasium.make_vec gives, not {type(envs).__name__}")
    if inner is not envs and inner.metadata["autoreset_mode"] is not AutoresetMode.SAME_STEP:
        raise ValueError("wrappers remember the autoreset mode; make the environment with autoreset_mode='SameStep'")
    inner.metadata["autoreset_mode"] = AutoresetMode.SAME_STEP
    return inner
