"""Drives with default gains, on real robots."""

import math

import numpy as np
import pytest

import robosim
from support.drawn_robots import example_file


def names(robot):
    return [actuator.name for actuator in robot.actuators]


def test_only_joints_that_nothing_moves_get_a_drive():
    arm, four_bar = robosim.load("arm"), robosim.load("four_bar")

    assert names(arm.with_drives()) == [joint.name for joint in arm.joints if joint.nv][:-1]
    assert names(four_bar.with_drives()) == ["crank"]
    assert names(robosim.load("delta").with_drives()) == ["motor1", "motor2", "motor3"]
    assert names(robosim.load("cartpole").with_drives()) == ["slider", "hinge"]
    assert [a.kind for a in four_bar.with_drives("velocity", "crank").actuators] == ["velocity"]


def test_a_drive_takes_its_bounds_from_the_joint_and_zero_means_unknown():
    arm = robosim.load("arm")
    drive = arm.with_drives(kp={"elbow": 200}, kv=20).actuator("elbow")
    unknown = arm.with_joints(effort_limit=0, velocity_limit=0).with_drives().actuator("elbow")

    assert (drive.control_range, drive.force_range, drive.speed_limit) == ((-2.8, 1.1), (-50, 50), 3)
    assert drive.bias == (0, -200, -20)
    assert (unknown.force_range, unknown.speed_limit) == ((-math.inf, math.inf), math.inf)


@pytest.mark.parametrize("file", ["arm", "ur5_robot.urdf", "panda.urdf"])
def test_default_gains_reach_a_far_target_without_overshoot_or_sag(file):
    robot = robosim.load(file if file == "arm" else example_file(file)).with_drives()
    joints = [robot.joint(name) for name in names(robot)]
    places = [joint.q_index for joint in joints]
    lower, upper = np.array([(max(j.lower, -2), min(j.upper, 2)) for j in joints]).T
    sim = robosim.Simulation(robot)
    sim.q = robot.configuration(dict(zip(names(robot), 0.7 * lower + 0.3 * upper, strict=True)))
    sim.ctrl = target = 0.25 * lower + 0.75 * upper
    run = sim.run(2.5)

    assert np.abs(sim.q[places] - target).max() < 1e-3
    assert (run.q[:, places] - target).max() < 5e-3


def test_a_velocity_drive_keeps_its_speed_against_gravity():
    sim = robosim.Simulation(robosim.load("four_bar").with_drives("velocity", "crank"))
    sim.ctrl[0] = 2.0
    run = sim.run(3.0)

    assert run.v[100:, 0] == pytest.approx(2.0, abs=0.02)


def test_a_robot_without_actuators_says_how_to_get_them():
    with pytest.raises(KeyError, match="with_drives"):
        robosim.load("arm").actuator("elbow")
