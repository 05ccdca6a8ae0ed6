"""What a file holds and the simulation does not is said once, from the user's own line."""

import gymnasium
import pytest

import robosim
import robosim.envs

TEXT = """<mujoco><worldbody><body name="a"><joint name="a"/><geom size=".1"/></body></worldbody>
<actuator><motor joint="a"/><general joint="a" gaintype="user"/></actuator>
<sensor><user dim="1"/></sensor></mujoco>"""


def no_reward(state, action):
    return 0.0


@pytest.mark.parametrize(
    "simulate",
    [
        lambda robot: robosim.Simulation(robot),
        lambda robot: robosim.BatchSimulation(robot, 2),
        lambda robot: robosim.rollout(robot, [[0]], None, 1),
        lambda robot: robosim.envs.RobotEnv(robot, no_reward),
        lambda robot: robosim.envs.RobotVectorEnv(robot, no_reward, num_envs=2),
        lambda robot: gymnasium.make("robosim/Cartpole-v0", robot=robot, start=None, terminated=None),
    ],
)
def test_the_first_simulation_lists_all_that_is_not_simulated(simulate, recwarn):
    robot = robosim.loads(TEXT)
    assert not recwarn

    simulate(robot)
    simulate(robot)
    robosim.Simulation(robot.with_joints(damping=1), dt=0.01)

    (warning,) = recwarn
    assert warning.filename == __file__
    assert "user actuators" in str(warning.message) and "user sensors" in str(warning.message)


def test_a_scene_tells_of_the_robot_that_it_gains(recwarn):
    arm = robosim.load("arm")
    robosim.Simulation(arm)
    assert not recwarn
    with pytest.warns(UserWarning, match="user actuators"):
        robosim.Simulation(arm.attach(robosim.loads(TEXT), None, (2, 0, 0)))
