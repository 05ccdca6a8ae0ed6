"""What training a robot to walk asks of an environment."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import robosim
from robosim.envs import RobotEnv, RobotVectorEnv

DOG = robosim.load("quadruped")
CROUCH = {joint.name: -0.3 for joint in DOG.joints if joint.name.endswith("knee")}


def nothing(state, action):
    return 0.0


def both(robot=DOG, reward=nothing, **options):
    options |= {"ground": True, "dt": 0.005}
    return RobotEnv(robot, reward, **options), RobotVectorEnv(robot, reward, num_envs=3, **options)


@pytest.mark.filterwarnings("error")
def test_the_walking_task_passes_gymnasium_checks_and_rewards_the_commanded_speed():
    env = gymnasium.make("robosim/Walk-v0", goal=lambda random: (0, 0, 0)).unwrapped
    check_env(gymnasium.make("robosim/Walk-v0").unwrapped)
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
