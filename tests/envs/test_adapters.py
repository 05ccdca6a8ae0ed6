"""The adapters keep their libraries' contracts. Those tests run only where the library is installed."""

import gymnasium
import numpy as np
import pytest

import robosim
from robosim.envs import RobotVectorEnv
from robosim.envs.adapters.autoreset import with_same_step_reset


def carts():
    """All are cut short in their third step, in which the first also fails."""
    return RobotVectorEnv(
        robosim.load("cartpole"),
        lambda state, action: {"time": state.time},
        lambda state: (state.time > 0.05) & (state.goal[:, 0] == 0),
        num_envs=2,
        max_episode_steps=3,
        goal=lambda random, world: world,
        observe=lambda state: state.time[:, None],
        observe_critic=lambda state: -state.time[:, None],
    )


def test_a_bare_environment_is_switched_to_resets_in_the_same_step():
    envs = with_same_step_reset(carts())
    envs.reset()
    observations, *_, infos = [envs.step(np.zeros((2, 1))) for _ in range(3)][-1]

    assert not observations.any() and not infos["critic_observation"].any()
    assert infos["final_obs"][1] == pytest.approx(0.06) == -infos["final_info"]["critic_observation"][1, 0]
    with pytest.raises(ValueError, match="SameStep"):
        with_same_step_reset(gymnasium.wrappers.vector.RecordEpisodeStatistics(carts()))
    with pytest.raises(TypeError, match="make_vec"):
        with_same_step_reset(gymnasium.make("robosim/Cartpole-v0"))


def test_stable_baselines_is_told_how_each_episode_ended():
    monitor = pytest.importorskip("stable_baselines3.common.vec_env").VecMonitor
    from robosim.envs.adapters.sb3 import Sb3VecEnv

    envs = monitor(Sb3VecEnv(carts()))
    envs.reset()
    observations, rewards, dones, infos = [envs.step(np.zeros((2, 1))) for _ in range(3)][-1]

    assert dones.all() and not observations.any() and rewards.dtype == np.float32
    assert [info["TimeLimit.truncated"] for info in infos] == [False, True]
    assert (infos[1]["terminal_observation"][0], infos[1]["episode"]["r"]) == pytest.approx((0.06, 0.12))


def test_rsl_rl_is_told_how_each_episode_ended():
    pytest.importorskip("rsl_rl")
    import torch

    from robosim.envs.adapters.rsl_rl import RslRlVecEnv

    envs = RslRlVecEnv(carts())
    observations, rewards, dones, extras = [envs.step(torch.zeros(2, 1)) for _ in range(3)][-1]

    assert dones.all() and not observations["critic"].any() and rewards.dtype == torch.float32
    assert extras["time_outs"].tolist() == [False, True] and extras["log"] == {"Reward/time": pytest.approx(0.06)}
    assert extras["final_obs"]["critic"][1].item() == pytest.approx(-0.06)
    envs.episode_length_buf = torch.tensor([0, 2])
    assert envs.step(torch.zeros(2, 1))[2].tolist() == [False, True]
