"""Default gains on robots whose base is carried by the ground."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest

import robosim
from robosim.control import ComputedTorque, Impedance, JointPD, OperationalSpace, inverse_kinematics
from support.drawn_robots import example_file

DOG = robosim.load("quadruped").with_drives("torque")
# Parts of joints' names, and their angles in a standing pose.
POSES = {
    "go2.urdf": {"thigh": 0.8, "calf": -1.5},
    "anymal.urdf": {"F_HFE": 0.7, "F_KFE": -1.2, "H_HFE": -0.7, "H_KFE": 1.2},
    "talos_reduced_box.urdf": {"arm_left_2": 0.2, "arm_right_2": -0.2}
    | {f"leg_{side}_{k}": angle for side in ("left", "right") for k, angle in ((3, -0.4), (4, 0.85), (5, -0.45))},
}


def standing(robot, pose=None):
    sim = robosim.Simulation(robot, dt=0.002, ground=True)
    angles = {j.name: a for j in robot.joints if j.nv == 1 for part, a in (pose or {}).items() if part in j.name}
    sim.q = robot.configuration(angles)
    sim.place_on_ground()
    return sim


@pytest.mark.parametrize("rate", [250, 25])
@pytest.mark.parametrize("file", ["quadruped", *POSES])
@pytest.mark.parametrize("kind", [JointPD, ComputedTorque])
def test_a_legged_robot_keeps_its_pose(kind, file, rate):
    robot = robosim.load(example_file(file), base="floating") if file in POSES else robosim.load(file)
    sim = standing(robot, POSES.get(file))
    start = sim.q.copy()
    sim.run(1.0, kind(robot), control_rate=rate)

    assert sim.q == pytest.approx(start, abs=0.01)
    assert sim.contact_forces()[:, 2].sum() == pytest.approx(9.81 * robot.mass, rel=0.02)


def test_elastic_feet_do_not_chatter_under_a_standing_robot():
    robot = robosim.load(example_file("solo12.urdf"), base="floating")  # Its feet have a restitution of 0.5.
    sim = standing(robot, {"FL_HFE": 0.8, "FR_HFE": 0.8, "HL_HFE": 0.8, "HR_HFE": 0.8, "KFE": -1.6})
    start = sim.q.copy()
    sim.run(2.0, JointPD(robot), control_rate=100)
    assert sim.q == pytest.approx(start, abs=0.02)


def test_a_planar_walker_stands():
    cheetah = robosim.load(Path(gymnasium.__file__).parent / "envs/mujoco/assets/half_cheetah.xml")
    sim = robosim.Simulation(cheetah)
    sim.run(2.0, JointPD(cheetah), control_rate=50)
    assert np.abs(sim.q[3:]).max() < 0.02


@pytest.mark.parametrize("rate", [250, 50])
def test_a_foot_is_lifted_while_the_others_carry_the_weight(rate):
    target = {f"{leg}_pitch": -0.2 for leg in ("front_right", "rear_left", "rear_right")}
    target |= {"front_left_pitch": 0.3, "front_left_knee": -0.6}
    sim = standing(DOG)
    sim.run(1.5, JointPD(DOG, target), control_rate=rate)

    assert sim.q[7:] == pytest.approx(DOG.configuration(target)[7:], abs=0.04)
    assert not sim.contact_forces("front_left_foot").any()


def test_a_robot_stands_on_a_loose_crate_on_a_slope():
    scene = DOG.attach(robosim.objects.box((1, 1, 0.1), mass=3), None, (0, 0, 0.05))
    sim = robosim.Simulation(scene, ground=True, gravity=(2, 0, -9.6))
    sim.q[2] += 0.1
    sim.run(1.0, JointPD(scene), control_rate=50)
    assert sim.q[:3] == pytest.approx((0, 0, 0.44), abs=3e-3)


@pytest.mark.parametrize("make", [OperationalSpace, lambda *task: Impedance(*task, (300, 10))])
def test_an_arm_on_a_loose_base_holds_its_tool(make):
    arm = robosim.load("arm").with_locked_joints("gripper")
    robot = robosim.objects.box((0.8, 0.8, 0.1), mass=60).attach(arm, "box", (0, 0, 0.05))
    sim = standing(robot)
    sim.q = inverse_kinematics(robot, "tool", (0.4, 0.1, 0.5), sim.q).q
    sim.step(50)
    target = sim.body("tool").pose
    sim.v[:] = 0
    sim.run(1.0, make(robot, "tool", target), control_rate=100)
    assert sim.body("tool").pose == pytest.approx(target, abs=1e-3)
