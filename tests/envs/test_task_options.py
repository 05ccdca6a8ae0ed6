"""What training a robot to walk asks of an environment."""

import pickle
import webbrowser

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import robosim
from robosim.envs import RobotEnv, RobotVectorEnv

DOG = robosim.load("quadruped")
CROUCH = {joint.name: -0.3 for joint in DOG.joints if joint.name.endswith("knee")}
SLIDER = """<mujoco><worldbody><body><joint name="x" type="slide" axis="1 0 0"/><geom size=".1"/></body></worldbody>
</mujoco>"""


def nothing(state, action):
    return 0.0


def both(robot=DOG, reward=nothing, **options):
    options |= {"ground": True, "dt": 0.005}
    return RobotEnv(robot, reward, **options), RobotVectorEnv(robot, reward, num_envs=3, **options)


@pytest.mark.filterwarnings("error")
def test_the_walking_task_passes_gymnasium_checks_and_rewards_the_commanded_speed():
    env = gymnasium.make("robosim/Walk-v0", goal=lambda random: (0, 0, 0)).unwrapped
    check_env(gymnasium.make("robosim/Walk-v0").unwrapped, skip_render_check=True)
    env.reset()

    assert [env.step(np.zeros(12))[1] for _ in range(50)][-1] == pytest.approx(1.5, abs=0.01)


@pytest.mark.filterwarnings("error")
def test_a_start_is_lifted_out_of_the_ground():
    stretched = dict.fromkeys(CROUCH, 0.6) | {name.replace("knee", "pitch"): -0.3 for name in CROUCH}
    for pose in (stretched, {name: -angle for name, angle in stretched.items()}):
        for env in both(start=lambda random, pose=pose: pose):
            env.reset(seed=0)
            env.step(np.zeros(env.action_space.shape))
    assert (
        max(both(action_pose=pose)[0].reset()[0][2] for pose in (stretched, {n: -a for n, a in stretched.items()}))
        > 0.36
    )


def test_actions_are_offsets_from_a_pose():
    for env in both(action_pose=CROUCH, action_scale=0.25):
        env.reset()
        assert env.sim.q[..., 9] == pytest.approx(-0.3)
        env.step(np.full(env.action_space.shape, 2.0))
        assert env.sim.ctrl.reshape(-1, 3) == pytest.approx(np.tile([0.25, 0.25, -0.05], (env.sim.ctrl.size // 3, 1)))
    with pytest.raises(ValueError, match="position servos"):
        RobotEnv(robosim.load("cartpole"), nothing, action_pose={})


def test_a_task_reads_forces_the_imu_efforts_and_actions():
    def observe(state):
        weight = state.contact_forces(mean=True).sum(axis=-2)[..., 2:]
        felt, changed = state.imu("imu").acceleration[..., 2:], (state.action - state.previous_action)[..., :1]
        return np.concatenate([weight, felt, changed, state.efforts()[..., 8:9]], axis=-1)

    for env in both(observe=observe, action_pose={}, action_scale=0.01):
        env.reset()
        for step in range(80):
            observation = env.step(np.full(env.action_space.shape, step * 0.001))[0]
        weight, felt, changed, effort = observation.reshape(-1, 4)[-1]

        assert (weight, felt, changed) == pytest.approx((DOG.mass * 9.81, 9.81, 0.001), rel=0.01)
        assert effort == pytest.approx(env.sim.efforts().reshape(-1, 18)[-1, 8]) and abs(effort) > 1


def test_an_old_state_refuses_to_read_sensors():
    states = []
    env = both(reward=lambda state, action: states.append(state) or 0.0)[0]
    env.reset()
    env.step(np.zeros(12)), env.step(np.zeros(12))
    with pytest.raises(RuntimeError, match="earlier step"):
        states[0].efforts()


def test_each_episode_draws_its_variation_and_knows_its_world():
    def vary(random, world):
        return robosim.Variation(mass_scale={"trunk": world + random.uniform(1, 1.5)}, action_delay=0.01)

    envs = RobotVectorEnv(DOG, nothing, num_envs=3, variation=vary, goal=lambda random, world: world, ground=True)
    assert envs.reset(seed=0)[0][:, -1].tolist() == [0, 1, 2]
    first = envs.sim.variation.mass_scale[:, 0]
    envs.reset(options={"reset_mask": np.array([False, True, False])})

    assert first.astype(int).tolist() == [1, 2, 3]
    assert (envs.sim.variation.mass_scale[:, 0] != first).tolist() == [False, True, False]


def test_starts_come_from_a_generator_that_was_set():
    envs, starts = gymnasium.make_vec("robosim/Cartpole-v0", 2), []
    for seed in (1, 1, 2):
        envs.np_random = np.random.default_rng(seed)
        starts.append(envs.reset()[0].tolist())

    assert starts[0] == starts[1] != starts[2]


def test_goals_change_and_pushes_come_within_an_episode():
    ball = robosim.loads(SLIDER)
    options = {"goal": lambda random: random.random(), "goal_interval": 0.1, "push": lambda random: {"x": 2.0}}
    env = RobotEnv(ball, lambda state, action: state.goal[0], push_interval=(0.2, 0.2), **options)
    first = env.reset(seed=0)[0]
    observations, rewards, *_ = zip(*(env.step([0.0]) for _ in range(20)), strict=True)
    _, speeds, goals = np.transpose([first, *observations])

    assert np.flatnonzero(np.diff(goals)).tolist() == [4, 9, 14, 19]
    assert speeds.tolist() == [0] * 10 + [2] * 10 + [4]
    assert rewards == pytest.approx(goals[:-1])  # An action is judged by the goal that the policy saw.


def test_noise_is_bounded_and_spares_the_critic():
    def position(state):
        return state.q[..., :2]

    envs = both(observe=position, observe_critic=position, observation_noise=(0.1, 0))[1]
    envs.reset(seed=0)
    errors = np.array([step[0] - step[4]["critic_observation"] for step in map(envs.step, np.zeros((40, 3, 12)))])

    assert 0.09 < abs(errors[..., 0]).max() < 0.1001 and not errors[..., 1].any()
    assert errors[..., 0].std() == pytest.approx(0.1 / np.sqrt(3), rel=0.15)


def test_named_terms_add_up_and_a_function_truncates():
    for env in both(reward=lambda state, action: {"a": 1, "b": state.time}, truncated=lambda state: state.time > 0.03):
        env.reset()
        assert not np.any(env.step(np.zeros(env.action_space.shape))[3])
        _, reward, terminated, truncated, info = env.step(np.zeros(env.action_space.shape))
        assert reward == pytest.approx(1.04) and info["reward_terms"]["b"] == pytest.approx(0.04)
        assert np.all(truncated) and not np.any(terminated)


@pytest.mark.parametrize("task", ["robosim/Cartpole-v0", "robosim/Walk-v0"])
def test_a_pickled_environment_goes_on_alike(task):
    for env in gymnasium.make(task), gymnasium.make_vec(task, 2):
        env.reset(seed=0)
        env.step(action := np.full(env.action_space.shape, 0.5, np.float32))
        copy = pickle.loads(pickle.dumps(env))
        assert np.array_equal(copy.step(action)[0], env.step(action)[0])
        assert np.array_equal(copy.reset()[0], env.reset()[0])


def test_pictures_are_collected_until_they_are_asked_for():
    options = {"render_mode": "rgb_array_list", "render_size": (8, 6)}
    env, envs = (
        gymnasium.make("robosim/Cartpole-v0", **options),
        gymnasium.make_vec("robosim/Cartpole-v0", 2, **options),
    )
    for each in env, envs:
        each.reset()
        each.reset()
        each.step(each.action_space.sample())

    assert np.shape(env.render()) == (2, 6, 8, 3) and np.shape(envs.render()) == (2, 2, 6, 8, 3)
    assert env.render() == []


def test_a_person_is_shown_the_viewer(monkeypatch):
    monkeypatch.setattr(webbrowser, "open", (pages := []).append)
    name = "robosim/Cartpole-v0"
    for env in gymnasium.make(name, render_mode="human"), gymnasium.make_vec(name, 2, render_mode="human"):
        env.reset()
        env.step(env.action_space.sample())
        assert env.render() is None and pickle.loads(pickle.dumps(env)).render_mode == "human"
        env.close()
    assert [page.startswith("http://127.0.0.1") for page in pages] == [True, True]
