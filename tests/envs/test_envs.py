import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

import robosim
from robosim.envs import RobotEnv, RobotVectorEnv

TASKS = ["robosim/Cartpole-v0", "robosim/Reacher-v0"]


def height(state, action):
    return state.dynamics.center_of_mass(state.q)[..., 2]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", TASKS)
def test_registered_tasks_pass_gymnasium_checks(task, monkeypatch):
    monkeypatch.setattr("webbrowser.open", bool)
    env = gymnasium.make(task)
    check_env(env.unwrapped)
    assert env.reset(seed=0)[0] in env.observation_space


@pytest.mark.parametrize("name", ["arm", "delta", "quadruped"])
def test_any_robot_makes_an_environment(name):
    env = RobotEnv(robosim.load(name), height, ground=name == "quadruped")
    check_env(env, skip_render_check=True)
    env.reset()
    env.step(np.ones(env.action_space.shape))
    assert env.sim.time == pytest.approx(0.02)
    assert env.sim.ctrl == pytest.approx([actuator.control_range[1] for actuator in env.sim.robot.actuators])


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP, AutoresetMode.DISABLED])
@pytest.mark.parametrize("task", TASKS)
def test_the_vector_environment_matches_gymnasium_own(task, mode):
    ours = gymnasium.make_vec(task, 5, max_episode_steps=12, autoreset_mode=mode)
    theirs = gymnasium.make_vec(task, 5, "sync", vector_kwargs={"autoreset_mode": mode}, max_episode_steps=12)
    assert isinstance(ours, RobotVectorEnv)
    assert ours.observation_space == theirs.observation_space
    assert data_equivalence(ours.reset(seed=4), theirs.reset(seed=4))
    ours.action_space.seed(0)
    episodes = 0
    for _ in range(40):
        actions = ours.action_space.sample()
        (*got, info), (*expected, their_info) = ours.step(actions), theirs.step(actions)
        for one, other in zip(got, expected, strict=True):
            np.testing.assert_allclose(one, other, atol=1e-5)
        episodes += (is_over := got[2] | got[3]).sum()
        if mode is AutoresetMode.SAME_STEP and is_over.any():
            assert data_equivalence(info["final_obs"][is_over][0], their_info["final_obs"][is_over][0])
        if mode is AutoresetMode.DISABLED and is_over.any():
            assert data_equivalence(*(env.reset(options={"reset_mask": is_over})[0] for env in (ours, theirs)))
    assert episodes >= 15


def test_a_linear_policy_solves_the_cartpole_and_idleness_does_not():
    env = gymnasium.make("robosim/Cartpole-v0")
    gain = robosim.control.LQR(robosim.load("cartpole")).gain(0.02) / 20

    def score(policy):
        observation, total, is_over = env.reset(seed=1)[0], 0, False
        while not is_over:
            observation, reward, terminated, truncated, _ = env.step(policy(observation))
            total, is_over = total + reward, terminated or truncated
        return total

    assert score(lambda observation: -gain @ observation) == 500
    assert score(lambda observation: [0.0]) < 100


def test_the_reacher_goals_can_be_reached():
    envs = gymnasium.make_vec("robosim/Reacher-v0", 16)
    observations, dynamics = envs.reset(seed=0)[0], robosim.Dynamics(envs.sim.robot)
    for _ in range(99):
        J = dynamics.jacobian(observations[:, :6], "tool")[:, :3]
        observations, rewards, *_ = envs.step(2 * (np.linalg.pinv(J) @ observations[:, -3:, None])[..., 0])
    assert rewards.min() > -1e-3


def test_a_world_that_diverges_ends_its_own_episode():
    tireless = robosim.load("arm").with_joints(effort_limit=np.inf, velocity_limit=np.inf)
    envs, env = RobotVectorEnv(tireless, height, num_envs=2), RobotEnv(tireless, height)
    envs.reset()
    env.reset()
    _, _, terminated, _, info = envs.step([[1e30] * 7, [0] * 7])
    assert terminated.tolist() == info["diverged"].tolist() == [True, False]
    assert not envs.step(np.zeros((2, 7)))[4]["diverged"].any()
    assert env.step([1e30] * 7)[2::2] == (True, {"diverged": True})


def test_mistakes_are_explained():
    envs = RobotVectorEnv(robosim.load("cartpole"), lambda state, action: state.q[0], num_envs=3)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(np.zeros((3, 1)))
    envs.reset()
    with pytest.raises(ValueError, match=r"action must have the shape \(3, 1\)"):
        envs.step(np.zeros(3))
    with pytest.raises(ValueError, match=r"reward must return the shape \(3,\)"):
        envs.step(np.zeros((3, 1)))


def test_without_gymnasium_the_message_says_what_to_install():
    code = "import sys; sys.modules['gymnasium'] = None; import robosim.envs"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install "gymnasium>=1.1"' in result.stderr.splitlines()[-1]
