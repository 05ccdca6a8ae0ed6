"""Steps of inverse kinematics, at the rates of teleoperation."""

import numpy as np
import pytest

import robosim
from robosim import objects, pose
from robosim.control import inverse_kinematics, inverse_kinematics_step
from support.cells import TABLE, cube, densely, gantry, planar_arm

ARM = robosim.load("arm")
START = inverse_kinematics(ARM, "tool", pose((0.4, 0, 0.3), (0, np.pi, 0)), {"gripper": 0.03}).q


def steps(robot, link, target, q, rate, seconds, **options):
    path = [np.array(q, dtype=float)]
    for count in range(round(rate * seconds)):
        now = target(count / rate) if callable(target) else target
        path.append(inverse_kinematics_step(robot, link, now, path[-1], dt=1 / rate, **options))
    return np.array(path)


@pytest.mark.parametrize(("rate", "distance"), [(20, 0.905), (20, 3.0), (200, 1.2)])
def test_the_arm_comes_to_rest_stretched_towards_what_it_cannot_reach(rate, distance):
    path = steps(planar_arm(3), "tip", (distance, 0, 0), (0.3, 0.5, -0.4), rate, 20 / rate + 0.5)
    assert np.abs(path[-1]).max() < 5e-3 and np.abs(path[-1] - path[-2]).max() * rate < 0.01


def test_it_does_not_shake_while_it_follows_a_target_out_of_reach():
    path = steps(ARM, "tool", lambda t: (1.5 * np.cos(t / 2), 1.5 * np.sin(t / 2), 0.5), START, 50, 2.0)
    assert np.abs(np.diff(path[-30:], axis=0) * 50 - 0.5 * np.eye(8)[0]).max() < 0.02


def test_a_linkage_comes_to_rest_too():
    delta = robosim.load("delta")
    path = steps(delta, "platform", (0.1, 0, -3), delta.rest_pose, 20, 3.0)
    assert np.abs(path[-1] - path[-2]).max() * 20 < 0.02


def test_a_target_within_reach_is_followed_closely():
    def circle(t):
        return 0.35 + 0.05 * np.cos(4 * t), 0.05 * np.sin(4 * t), 0.3

    end = steps(ARM, "tool", circle, START, 20, 1.0)[-1]
    assert robosim.Dynamics(ARM).link_pose(end, "tool")[:3, 3] == pytest.approx(circle(0.95), abs=5e-4)


@pytest.mark.parametrize("rate", [8, 20, 100])
def test_the_margin_holds_between_steps_at_any_rate(rate):
    cell = ARM.attach(objects.box((0.002, 1, 1), name="sheet"), None, (0.55, 0, 0.5))
    path = steps(cell, "tool", (0.8, 0.2, -0.3), START, rate, 0.7 + 5 / rate, margin=0.01, ground=True)
    dynamics = robosim.Dynamics(cell, ground=True)
    assert not dynamics.collides(densely(path, 20), 0.01 - 5e-5).any() and dynamics.collides(path[-1], 0.012)


def test_a_held_part_slides_along_its_table_and_does_not_sink_in():
    robot = gantry(TABLE, cube())
    start = robot.configuration({"x": -0.5, "z": 0.06})
    path = steps(robot, "hand", (0, 0, -1), start, 20, 1.0, margin=0.0, holding={"cube": "hand"})
    assert path[-1, 3] == pytest.approx(0, abs=1e-3) and path[:, 5].min() > 0.02 - 2e-5
