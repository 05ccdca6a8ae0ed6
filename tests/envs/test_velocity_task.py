"""The velocity task: what it measures, against closed forms and the simulation's own readings."""

import pickle

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import robosim
from robosim.envs import VelocityEnv, VelocityVectorEnv
from robosim.terrains import TerrainGrid, stairs

DOG = robosim.load("quadruped")
FEET = [link.name for link in DOG.links if link.name.endswith("foot")]
STILL = np.zeros(12)
STAIRS = TerrainGrid(stairs, levels=3, tile_size=4, resolution=0.25, border=1)
CALM = {"start": None, "push": None, "observation_noise": 0}
BIPED = """<mujoco><default><geom contype="0" conaffinity="0"/></default><worldbody>
<geom name="floor" type="plane" size="0 0 1" contype="1" conaffinity="1"/>
<body name="pelvis" pos="3 0 2"><freejoint/><geom size=".1" mass="10"/>
<body name="left" pos="0 .1 0"><joint name="a" axis="0 1 0"/>
<geom name="l" type="box" size=".2 .05 .02" pos="0 0 -.6"/></body>
<body name="right" pos="0 -.1 0"><joint name="b" axis="0 1 0"/>
<geom name="r" type="box" size=".2 .05 .02" pos="0 0 -.6"/></body>
</body></worldbody><contact><pair geom1="l" geom2="floor"/><pair geom1="floor" geom2="r"/></contact>
<actuator><motor joint="b"/><motor joint="a"/></actuator></mujoco>"""


def watched(robot=DOG, feet=FEET, **options):
    """Return an environment, and the list that gets the state of each of its steps."""
    states = []
    env = VelocityEnv(
        robot, feet, {}, rewards={"watch": (1, lambda state: states.append(state) or 0)}, **CALM | options
    )
    env.reset(seed=0)
    return env, states


def test_a_standing_robot_carries_its_weight_on_its_feet():
    env, states = watched(goal=lambda random: (0, 0, 0))
    info = [env.step(STILL)[4] for _ in range(60)][-1]
    state = states[-1]

    assert state.foot_contact.all() and not state.collisions and state.foot_heights == pytest.approx(0, abs=1e-3)
    assert state.foot_forces.sum(axis=0) == pytest.approx([0, 0, 9.81 * DOG.mass], abs=0.5)
    assert state.standing_height == pytest.approx(0.34) and state.height == pytest.approx(env.sim.q[2])
    assert state.joint_efforts == pytest.approx(env.sim.efforts()[6:], abs=0.02)
    assert info["reward_terms"]["linear_tracking"] == pytest.approx(1.5 * 0.02, rel=1e-3)


def test_air_time_is_that_of_a_fall():
    env, states = watched(start=lambda random: {"root": (0, 0, 0.34 + 0.22, 1, 0, 0, 0)})
    for _ in range(14):
        env.step(STILL)
    landings = np.array([state.landed_after for state in states])

    assert landings.sum(axis=0) == pytest.approx(np.sqrt(2 * 0.22 / 9.81), abs=0.02)
    assert states[4].foot_velocities[:, 2] == pytest.approx(-9.81 * 0.09, rel=0.04)
    assert states[4].air_time == pytest.approx(0.1) and not states[4].foot_contact.any()


def test_the_observation_is_in_the_axes_of_the_base():
    turn, v = Rotation.from_euler("xyz", (0.2, -0.3, 2.0)), np.arange(18) / 10
    q = np.r_[0, 0, 1, turn.as_quat(scalar_first=True), np.arange(12) / 50]
    env, _ = watched(start=lambda random: (q, v), goal=lambda random: (0.1, 0.2, 0.3), gait=(0.25, 0, 0, 0))
    base = [turn.inv().apply(v[:3]), v[3:6] / 4, turn.inv().apply([0, 0, -1])]

    expected = np.concatenate([*base, (0.1, 0.2, 0.3), q[7:], v[6:] / 20, STILL, (1, 0)])
    assert env.reset()[0] == pytest.approx(expected, abs=1e-6)


def test_a_robot_on_its_back_has_fallen():
    env, _ = watched(start=lambda random: {"root": (0, 0, 1, 0, 1, 0, 0)})
    assert env.step(STILL)[2]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_each_world_has_the_episodes_of_a_lone_environment(mode):
    options = {"terrain": STAIRS, "goal_interval": (0.04, 0.1), "push_interval": 0.06, "scan": [(1, 0), (0, 2)]}
    options["truncated"] = lambda state: state.time > 0.11
    env = VelocityEnv(DOG, FEET, {}, **options)
    envs = VelocityVectorEnv(DOG, FEET, {}, num_envs=3, variation=None, dtype=float, autoreset_mode=mode, **options)
    assert env.reset(seed=7)[0] == pytest.approx(envs.reset(seed=5)[0][2])
    for _ in range(14):
        observation, reward, _, truncated, info = env.step(STILL)
        observations, rewards, *_, infos = envs.step(np.zeros((3, 12)))
        if truncated:
            observation, info = env.reset()
            if mode == "NextStep":
                observations, *_, infos = envs.step(np.zeros((3, 12)))
        assert observations[2] == pytest.approx(observation, abs=2e-3) and rewards[2] == pytest.approx(reward, abs=1e-4)
        assert infos["critic_observation"][2] == pytest.approx(info["critic_observation"], abs=2e-2)


def test_the_curriculum_moves_worlds_between_levels():
    envs = VelocityVectorEnv(DOG, FEET, {}, num_envs=3, terrain=STAIRS, goal=lambda random: (1, 0, 0), **CALM)
    envs.reset(seed=0)
    assert envs.terrain_levels.tolist() == [0, 0, 0]
    envs.terrain_levels[:] = 1
    envs.reset()
    envs.sim.q[0, 0] -= 2.1  # Off its tile.
    envs.sim.q[1, 0] += 0.1  # As far as it is told.
    for _ in range(5):
        envs.step(np.zeros((3, 12)))
    envs.reset()

    assert envs.terrain_levels.tolist() == [2, 1, 0]
    assert envs.sim.q[:, :3] == pytest.approx(STAIRS.origins[[2, 1, 0], 0] + (0, 0, 0.34), abs=1e-4)
    copy = pickle.loads(pickle.dumps(VelocityVectorEnv(DOG, FEET, {}, num_envs=2, terrain=STAIRS)))
    assert copy.reset(seed=0)[0].shape == (2, 48 + 187)


def test_an_episode_is_cut_short_at_the_edge_of_the_terrain():
    env, _ = watched(terrain=STAIRS)
    env.sim.q[1] = 2.5
    assert env.step(STILL)[2:4] == (False, True)


def test_a_biped_with_motors_and_listed_pairs_stands_on_terrain():
    env, states = watched(robosim.loads(BIPED), ["left", "right"], terrain=STAIRS, curriculum=None)
    assert not any(env.step([0, 0])[2] for _ in range(25))

    assert states[-1].foot_contact.all() and states[-1].height == pytest.approx(0.62, abs=2e-3)
    assert env.sim.q[2] > 0.66


def test_tilted_feet_start_on_the_ground_and_not_in_it():
    env, _ = watched(robosim.loads(BIPED), ["left", "right"], start=lambda random: [0, 0, 0, 1, 0, 0, 0, 0.1, -0.1])
    assert env.sim.q[2] == pytest.approx(0.62 * np.cos(0.1) + 0.2 * np.sin(0.1))


def test_pd_drives_are_kept_and_aim_beyond_the_limits():
    env, _ = watched(DOG.with_pd_drives(40, 1, inputs="pos ff", no_load_speed=20, delay=0.01))
    assert env.step(np.tile([3, 0], 12))[0].shape == (60,)
    assert env.sim.ctrl[:2].tolist() == [1.5, 0] and env.sim.robot.actuators[0].delay == 0.01


def test_every_episode_has_another_robot():
    envs = VelocityVectorEnv(DOG, FEET, {}, num_envs=4)
    envs.reset(seed=0)
    scales = envs.sim.variation.mass_scale
    assert len(set(scales[:, 0])) == len(set(envs.sim.variation.friction_scale)) == 4 and (scales[:, 1:] == 1).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"feet": ["front_left_fot"]}, "front_left_foot"),
        ({"robot": DOG.with_locked_joints("root")}, "base='floating'"),
        ({"rewards": {"airtime": 1}}, "air_time"),
        ({"rewards": {"mine": len}}, "a weight and a function"),
        ({"gait": (0, 0.5)}, r"gait must have the shape \(4,\)"),
        ({"goal": lambda random: 1.0}, "command"),
        ({"push_interval": (2, 1)}, "push_interval takes"),
        ({"observation_noise": [1, 2]}, r"the shape \(48,\)"),
        ({"terrain": STAIRS.ground}, "TerrainGrid"),
    ],
)
def test_mistakes_are_explained(changes, message):
    with pytest.raises((ValueError, TypeError, KeyError), match=message):
        VelocityEnv(**{"robot": DOG, "feet": FEET, "pose": {}} | changes)
