"""Inverse kinematics with tasks, and controllers that push with a stated force."""

import numpy as np
import pytest

import robosim
from robosim import objects
from robosim.control import Axis, CenterOfMass, Grip, Impedance, inverse_kinematics, inverse_kinematics_step
from robosim.spatial import rotation_about, transform

ARM = robosim.load("arm")
DYNAMICS = robosim.Dynamics(ARM)
DOWN = transform(np.diag([-1.0, 1.0, -1.0]), (0.4, 0.1, 0.2))


def test_an_orientation_and_an_axis_are_reached():
    turn = rotation_about((0.6, 0, 0.8), 2.0)
    assert DYNAMICS.link_pose(inverse_kinematics(ARM, "tool", turn).q, "tool")[:3, :3] == pytest.approx(turn, abs=1e-6)
    found = inverse_kinematics(
        ARM, "tool", Axis((0, 0, 1), (0, 1, -1), (0.4, 0.2, 0.2)), joints=ARM.shape.joint_names[:6]
    )
    assert found and DYNAMICS.link_pose(found.q, "tool")[:3, 2:].T.ravel() == pytest.approx(
        [0, 0.5**0.5, -(0.5**0.5), 0.4, 0.2, 0.2], abs=1e-6
    )


def test_a_quadruped_shifts_its_weight_with_its_feet_planted():
    dog = robosim.load("quadruped")
    dynamics, feet = robosim.Dynamics(dog), [link.name for link in dog.links if link.name.endswith("foot")]
    targets = {foot: dynamics.link_pose(dog.rest_pose, foot)[:3, 3] for foot in feet}
    found = inverse_kinematics(dog, targets | {dog.links[0].name: CenterOfMass((0.04, -0.03))})
    assert found and dynamics.center_of_mass(found.q)[:2] == pytest.approx((0.04, -0.03), abs=1e-6)


def test_weights_share_a_miss_and_choose_the_joints():
    rail = robosim.loads("""<mujoco><worldbody><body name="a"><joint name="x" type="slide" axis="1 0 0"/>
    <geom size=".1"/><site name="s"/><body name="b"><joint name="y" type="slide" axis="1 0 0"/><geom size=".1"/>
    </body></body></worldbody></mujoco>""")
    assert inverse_kinematics(rail, {"a": (1, 0, 0), "s": (0, 0, 0)}, weights={"a": 2}).q[0] == pytest.approx(
        0.8, abs=1e-3
    )
    assert inverse_kinematics(rail, "b", (1, 0, 0), weights={"x": 3}).q == pytest.approx([0.25, 0.75], abs=1e-4)
    assert inverse_kinematics(rail, "b", (1, 5, 0), weights={"b": (1, 0, 1)})
    assert inverse_kinematics(rail, "b", (1, 0, 0), [0, 0], posture=[3, 0]).q == pytest.approx([2, -1], abs=1e-3)


def test_a_solution_keeps_its_distance():
    plain = inverse_kinematics(ARM, "tool", (0.5, 0, 0.2)).q
    cell = ARM.attach(objects.sphere(0.05), None, DYNAMICS.link_pose(plain, "forearm")[:3, 3])
    found = inverse_kinematics(cell, "tool", (0.5, 0, 0.2), {"gripper": 0.04}, margin=0.005, ground=True)
    dynamics = robosim.Dynamics(cell, ground=True)
    assert dynamics.collides(plain) and found and not dynamics.collides(found.q, 0.005)
    assert not inverse_kinematics(ARM, "tool", (0.4, 0, -0.1), margin=0, ground=True, restarts=5)


def test_steps_keep_to_speeds_and_stop_at_a_margin():
    q, tops = inverse_kinematics(ARM, "tool", DOWN, {"gripper": 0.03}).q, [j.velocity_limit for j in ARM.joints if j.nv]
    for _ in range(150):
        q, before = inverse_kinematics_step(ARM, "tool", (0.3, -0.2, -0.1), q, dt=0.02, margin=0.01, ground=True), q
        assert (np.abs(q - before) <= 0.02 * np.array(tops) + 1e-8).all()
    assert robosim.Dynamics(ARM, ground=True).closest(q, 0.1)[0].distance == pytest.approx(0.01, abs=5e-4)
    assert DYNAMICS.link_pose(q, "tool")[:2, 3] == pytest.approx((0.3, -0.2), abs=5e-3)


@pytest.mark.parametrize("rate", [None, 200])
def test_each_axis_gives_way_by_its_stiffness(rate):
    sim = robosim.Simulation(ARM.with_joints(friction=0.0))
    sim.q = inverse_kinematics(ARM, "tool", DOWN).q
    spring = Impedance(sim.robot, "tool", DOWN, (200, 500, 2000, 10, 10, 10))
    sim.run(3.0, lambda sim: (spring(sim), sim.body("tool").apply_central_force((4, 4, 4))), control_rate=rate)
    assert sim.body("tool").pose[:3, 3] - DOWN[:3, 3] == pytest.approx([0.02, 0.008, 0.002], abs=1e-5)


def test_a_wrench_presses_on_the_floor():
    sim, pose = robosim.Simulation(ARM.with_joints(friction=0.0), ground=True), transform(DOWN[:3, :3], (0.4, 0, 0.02))
    sim.q = inverse_kinematics(ARM, "tool", pose, {"gripper": 0.02}).q
    sim.run(1.5, Impedance(sim.robot, "tool", pose, (800, 800, 0, 30, 30, 30), wrench=(0, 0, 15), axes="target"))
    assert sim.contact_forces().sum(axis=0)[2] == pytest.approx(15, rel=0.02)


def test_a_grip_presses_with_its_force():
    q = inverse_kinematics(ARM, "tool", DOWN, {"gripper": 0.04}).q
    cell = ARM.with_joints(friction=0.0).attach(objects.box((0.03,) * 3), None, DOWN)
    sim, grip = robosim.Simulation(cell), Grip(cell, ("left_finger", "right_finger"), 12.0)
    sim.q, hold = q, robosim.control.ComputedTorque(cell, q)
    sim.run(0.8, lambda sim: (hold(sim), grip(sim)))
    assert grip.joints == ("gripper",)
    assert np.abs(sim.contact_forces(["left_finger", "right_finger"])[:, 1]).mean() == pytest.approx(12, rel=0.01)
