"""Drives with default gains, on real robots."""

import math
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest

import robosim
from robosim.model.kinematics import axis_inertias
from support.drawn_robots import example_file


def names(robot):
    return [actuator.name for actuator in robot.actuators]


def test_joints_that_follow_others_get_no_drive():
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
    sim = robosim.Simulation(robot, self_collision=False)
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


LEG = """<mujoco><compiler angle="radian"/><option gravity="0 0 0"/>
<default><geom size=".1" mass="5" contype="0" conaffinity="0"/></default><worldbody>
<body><joint name="hip"/><geom/></body><body><joint name="knee"/><geom/></body>
<body><joint name="a"/><geom/></body><body><joint name="b"/><geom/></body></worldbody>
<tendon><fixed name="toes"><joint joint="a" coef="1"/><joint joint="b" coef="1"/></fixed></tendon>
<actuator><motor name="knee_motor" joint="knee" gear="20" ctrlrange="-1 .5"/>
<motor name="curl" tendon="toes" ctrlrange="-9 9"/><position name="hip_servo" joint="hip" kp="50" kv="3"/></actuator>
<sensor><actuatorfrc name="load" actuator="knee_motor"/></sensor>
<keyframe><key name="bent" qpos=".1 .2 .3 .4" ctrl="1 1 .1"/></keyframe></mujoco>"""


@pytest.mark.parametrize("gains", [{}, {"kp": 100, "kv": 4}])
def test_position_drives_take_the_places_of_motors(gains):
    robot = robosim.loads(LEG).with_drives("position", **gains)
    sim = robosim.Simulation(robot)
    sim.ctrl = 0.3, 0.8, -0.2
    assert sim.sensor("load") == pytest.approx(10)  # The motor's strength.
    sim.run(2.0)

    assert names(robot) == ["knee", "curl", "hip" if gains else "hip_servo"]
    assert sim.q == pytest.approx([-0.2, 0.3, 0.4, 0.4], abs=1e-4)
    assert robot.keyframes["bent"].ctrl == pytest.approx([0.2, 0.7, 0.1])


def test_torque_drives_take_the_places_of_servos_and_gears():
    sim = robosim.Simulation(robosim.loads(LEG).with_drives("torque"))
    sim.q[:], sim.ctrl = 0.5, (-3, 2, 1)
    assert sim.efforts() == pytest.approx([1, -3, 2, 2])


def test_a_named_joint_loses_its_servo_and_a_new_rating_counts():
    robot = robosim.loads(LEG).with_drives("velocity", ["hip", "knee"]).with_joints("knee", effort_limit=70)
    assert [(a.name, a.kind) for a in robot.actuators] == [("knee", "velocity"), ("curl", "motor"), ("hip", "velocity")]
    assert robot.actuator("knee").force_range == (-70, 70)


def test_drives_of_an_earlier_call_stay_while_there_are_other_joints():
    arm = robosim.load("arm")
    mixed = arm.with_drives("velocity", "elbow").with_drives()
    assert [actuator.kind for actuator in mixed.actuators] == ["velocity"] + ["position"] * 6
    assert {actuator.kind for actuator in arm.with_drives("torque").with_drives().actuators} == {"position"}


def test_the_inertia_about_each_axis_is_mujocos():
    body = """<body pos=".3 .1 -.2" euler="20 40 -70"><joint type="{}" axis="1 2 3" pos=".1 0 .2" armature=".01"/>
    <geom type="box" size=".1 .2 .3" pos="0 .2 .1" euler="10 20 30"/>{}</body>"""
    limb = body.format("hinge", body.format("slide", body.format("hinge", "")) + body.format("hinge", ""))
    model = mujoco.MjModel.from_xml_string(text := f"<mujoco><worldbody>{limb}</worldbody></mujoco>")

    assert axis_inertias(robosim.loads(text), model.qpos0) == pytest.approx(model.dof_M0, rel=1e-12)


def test_a_planar_walker_is_not_pinned_by_its_base():
    hopper = robosim.load(Path(gymnasium.__file__).parent / "envs/mujoco/assets/hopper.xml")
    assert names(hopper.with_drives()) == ["thigh_joint", "leg_joint", "foot_joint"]


@pytest.mark.parametrize("has_own_servo", [False, True])
def test_actuators_keep_to_limits_that_are_set_later(has_own_servo):
    robot = robosim.loads(LEG) if has_own_servo else robosim.loads(LEG).with_joints(lower=-0.1, upper=0.1)
    robot = robot if has_own_servo else robot.with_drives(joints="hip")
    sim = robosim.Simulation(robot.with_joints("hip", effort_limit=0.4, velocity_limit=0.5, upper=1))
    sim.ctrl[2] = 0.6
    run = sim.run(3.0, record=["torque"])

    assert (np.abs(run.effort("hip")).max(), run.v[:, 0].max(), sim.q[0]) == pytest.approx((0.4, 0.5, 0.6), rel=1e-3)


def test_a_sprung_joint_of_a_driven_loop_is_left_to_give_way():
    bar = '<body name="{0}" pos="{1}"><joint name="{0}" axis="0 1 0" stiffness="{2}"/><geom size=".01"/>{3}</body>'
    left = bar.format("driver", "0 0 0", 0, bar.format("coupler", "0 0 .1", 0, ""))
    right = bar.format("spring", ".1 0 0", 1, bar.format("pad", "0 0 .1", 0, ""))
    five_bar = robosim.loads(f"<mujoco><worldbody>{left}{right}</worldbody></mujoco>")
    assert names(five_bar.with_cycle("coupler", "pad", anchor=(0.05, 0, 0.05)).with_drives()) == ["driver"]
