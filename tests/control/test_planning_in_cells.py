"""The planner finds a path where there is one: with every joint, turn and scene as it is."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import robosim
from robosim import objects, pose
from robosim.control import Axis, TimeOptimal, inverse_kinematics, inverse_kinematics_step, plan
from support.cells import TABLE, WALL, chain, cube, densely, gantry, planar_arm

ARM = robosim.load("arm")
BIN = Path(__file__).parents[2] / "docs" / "examples" / "bin.obj"
DOWN = (0, np.pi, 0)


def test_a_quill_lifts_although_both_ends_are_at_one_height():
    scara = chain(("revolute", "", "0 0 1", 1), ("prismatic", 'xyz=".3 0 0"', "0 0 1", 0.2))
    cell = scara.attach(objects.box((0.2, 0.02, 0.4), name="wall"), None, (0.5, 0, -0.1))
    path = plan(cell, (-0.6, 0), (0.6, 0))
    over = densely(path.waypoints)
    assert over[np.abs(over[:, 0]) < 0.02, 1].min() > 0.11 - 1e-4


def test_a_joint_on_a_branch_folds_away_but_fingers_stay():
    finger = """<body pos="0 {0} -.05"><joint name="f{0}" type="slide" axis="0 1 0" range="-.01 .01"/>
      <geom size=".005"/></body>"""
    mast = """<body><joint name="mast" axis="0 1 0" range="-100 100"/>
      <geom type="capsule" fromto="0 0 .05 0 0 .4" size=".01"/></body>"""
    beam = '<geom type="box" size=".02 3 1" pos="0 0 1.2"/><geom type="box" size="3 3 1" pos="0 0 -1.1"/>'
    robot = gantry(beam, in_hand=finger.format(0.02) + finger.format(-0.02) + mast)
    path = plan(robot, {"x": -0.5}, {"x": 0.5})
    assert np.abs(path.waypoints[:, 5]).max() > np.arccos(0.3 / 0.4) and not path.waypoints[:, 3:5].any()


def test_a_joint_that_is_of_no_use_keeps_still():
    robot = gantry(WALL.replace(".01 2 .1", ".01 2 .5"))
    for seed in range(3):
        assert not plan(robot, (-0.5, 0, 0.1), (0.5, 0, 0.1), seed=seed).waypoints[:, 1].any()


@pytest.mark.parametrize(("kind", "limit"), [("continuous", 0), ("revolute", 6.3)])
def test_a_joint_goes_round_the_free_way(kind, limit):
    cell = planar_arm(1, kind, limit).attach(objects.box(0.05, name="post"), None, (0.2, 0, 0))
    path = plan(cell, [-0.8], (0.3 * np.cos(0.8), 0.3 * np.sin(0.8), 0), link="tip")
    assert path.waypoints[-1] == pytest.approx([0.8 - 2 * np.pi], abs=1e-5)
    assert bool(plan(cell, [-0.8], [0.8], timeout=1.0 if kind == "continuous" else 0.05)) == (kind == "continuous")


@pytest.mark.parametrize(("margin", "sunk"), [(0.01, 0), (0.01, 4e-4), (0, 4e-4)])
def test_a_part_is_lifted_and_set_down_and_keeps_the_margin_between(margin, sunk):
    robot = gantry(TABLE + WALL, cube(at=(-0.5, 0, 0.02 - sunk)) + cube("idle", (0.8, 0.8, 0.019)))
    path = plan(robot, {"x": -0.5, "z": 0.06 - sunk}, {"x": 0.5}, margin, holding={"cube": "hand"})
    motion = TimeOptimal(robot, path, acceleration=3.0)
    for q in (densely(path.waypoints), motion(np.linspace(0, motion.duration, 500))[0]):
        x, z = q[:, 3], q[:, 5] - 0.02
        assert x[-1] == pytest.approx(0.5) and z.min() == pytest.approx(-sunk, abs=1e-6)
        assert z[np.abs(x) < 0.499].min() > margin - 3e-5 and z[np.abs(x) < 0.03].min() > 0.2 + margin - 3e-5
    assert not [f for f in robosim.check_motion(robot, motion, collisions=True) if f.severity == "error"]


def test_a_part_leaves_a_pocket_that_is_tighter_than_the_margin():
    sides = "".join(f'<geom type="box" size=".01 .1 .015" pos="{x} 0 .015"/>' for x in (-0.532, -0.468))
    robot = gantry(TABLE + sides, cube())
    part = densely(plan(robot, {"x": -0.5, "z": 0.06}, {"x": 0, "z": 0.2}, 0.01, holding={"cube": "hand"}).waypoints)
    assert np.abs(part[part[:, 5] < 0.05, 3] + 0.5).max() < 0.002


def test_an_arm_sets_a_part_down_in_a_concave_bin():
    cell = ARM.attach(objects.box(0.04, mass=0.1, name="cube"), None, (0.4, -0.3, 0.02))
    cell = cell.attach(objects.mesh(BIN, concave=True, name="bin"), None, (0.4, 0.3, 0))
    start = inverse_kinematics(cell, "tool", pose((0.4, -0.3, 0.02), DOWN), {"gripper": 0.02}).q
    options = {"link": "tool", "holding": {"cube": "tool"}, "ground": True}
    path = plan(cell, start, pose((0.4, 0.3, 0.025), DOWN), 0.01, **options)
    assert path.waypoints[-1, 8:11] == pytest.approx((0.4, 0.3, 0.025), abs=1e-5)
    assert "'cube' and 'bin' collide" in plan(cell, start, pose((0.4, 0.3, 0.02), DOWN), 0.01, **options).reason


def test_only_a_held_part_may_end_within_the_margin():
    assert "within 0.01 m at the goal" in plan(gantry(TABLE), (0, 0, 0.5), (0, 0, 0.025), 0.01).reason
    assert "collide at the start" in plan(gantry(TABLE), (0, 0, 0.0195), (0, 0, 0.5), 0.01).reason
    assert plan(gantry(TABLE), (0, 0, 0.025), (0.5, 0, 0.5), 0.01).waypoints[1, :2] == pytest.approx((0, 0))


def test_links_that_are_built_close_need_only_not_collide():
    stack = chain(*(("revolute", f'xyz="0 0 {0.012 * (k > 0)}"', "0 0 1", 0.1) for k in range(3)))
    cell = stack.attach(objects.box(0.1, name="post"), None, (0.2, 0.085, 0))
    assert plan(cell, (-0.1, 0, 0), (0, 0, 0.01), 0.01)
    assert "'post' are within" in plan(cell, (-0.1, 0, 0), (0.07, 0, 0), 0.01).reason


def test_a_measured_start_may_have_its_mimic_a_little_off():
    start = ARM.configuration({"gripper": 0.02, "gripper_mirror": 0.0203})
    for goal, link in (({"elbow": 0.5}, None), ((0.4, 0.1, 0.3), "tool")):
        assert (plan(ARM, start, goal, link=link).waypoints[:, 6:] == start[6:]).all()
    opening = plan(ARM, start, {"gripper": 0.04}).waypoints
    assert (opening[0] == start).all() and opening[1:, 6] == pytest.approx(opening[1:, 7])
    assert "does not hold" in plan(ARM, start + 0.015 * np.eye(8)[7] - 0.02 * np.eye(8)[6], {"gripper": 0.04}).reason


@pytest.mark.parametrize("quarter", [1.5708, 1.571])
def test_five_axes_with_rounded_angles_point_down(quarter):
    origins = (
        'xyz="0 0 .3"',
        f'rpy="{quarter} 0 0"',
        'xyz=".3 0 0"',
        'xyz=".3 0 0"',
        f'xyz=".1 0 0" rpy="0 {quarter} 0"',
    )
    arm = chain(*(("revolute", origin, "0 0 1", 3) for origin in origins))
    start, target = (0, 0.8, -1.2, -0.8, 0), Axis((0, 0, 1), (0, 0, -1), (0.4, 0.1, 0.1))
    end = robosim.Dynamics(arm).link_pose(plan(arm, start, target, link="tip").waypoints[-1], "tip")
    assert pytest.approx(np.array([(0, 0, -1), (0.4, 0.1, 0.1)]), abs=5 * (quarter - np.pi / 2)) == end[:3, 2:].T
    assert "the nearest misses it by" in plan(arm, start, target, link="tip", tolerance=1e-7).reason


def test_a_simulation_shows_its_ground_and_mocap_poses():
    sim = robosim.Simulation(gantry().attach(objects.box(0.3, name="block", mocap=True), None, (0, 0, 5)), ground=True)
    sim.q, sim.body("block").pose = (-0.6, 0, 0.05), (0, 0, 0.05)
    path = plan(sim, None, {"x": 0.6})
    motion = TimeOptimal(sim.robot, pickle.loads(pickle.dumps(path)), deviation=1.0)
    for q in (densely(path.waypoints), motion(np.linspace(0, motion.duration, 500))[0]):
        assert np.linalg.norm((np.abs(q - (0, 0, 0.05)) - 0.15).clip(0), axis=1).min() > 0.02 - 3e-5 < q[:, 2].min()
    assert not inverse_kinematics(sim, "hand", (0, 0, 0.05), margin=0.0, restarts=2)
    assert inverse_kinematics_step(sim, "hand", (0, 0, 0.05), (-0.181, 0, 0.05), dt=0.1, margin=0.01)[0] < -0.18
    assert len(plan(sim.robot, sim.q, {"x": 0.6}).waypoints) == 2


def test_an_arm_on_a_mocap_link_reaches_from_where_that_is():
    mount = """<body name="mount" mocap="true">
      <body name="slider"><joint type="slide" axis="1 0 0"/><geom size=".1"/></body></body>"""
    sim = robosim.Simulation(robosim.loads(f"<mujoco><worldbody>{mount}</worldbody></mujoco>"))
    sim.body("mount").pose = pose((1, 2, 3), (0, 0, 90), degrees=True)
    assert inverse_kinematics(sim, "slider", (1, 2.5, 3)).q == pytest.approx([0.5], abs=1e-5)
    assert not inverse_kinematics(sim.robot, "slider", (1, 2.5, 3), restarts=0)


def test_a_weld_that_is_switched_on_holds_its_part():
    sim = robosim.Simulation(gantry(TABLE + WALL, cube()).with_cycle("hand", "cube", "weld", name="cup", active=False))
    sim.q[:3] = -0.5, 0, 0.06
    assert (plan(sim, sim.q, {"x": 0.5}).waypoints[:, 3] == -0.5).all()
    sim.set_active("cup", True, here=True)
    path = plan(sim, sim.q, {"x": 0.5}, 0.005)
    assert path.holding == {"cube": "hand"} and path.waypoints[:, 3:6] == pytest.approx(
        path.waypoints[:, :3] - (0, 0, 0.04)
    )


def test_a_planar_base_drives_round_a_wall_on_its_floor():
    rover = robosim.load("arm", base="planar")
    cell = rover.attach(objects.box((0.05, 5, 2), name="wall"), None, (1.2, 0, 1))
    path = plan(cell, {"gripper": 0.02}, pose((2.5, 0, 0.2), DOWN), 0.02, link="tool", ground=True)
    dynamics, q = robosim.Dynamics(cell), densely(path.waypoints, 50)
    assert dynamics.link_pose(q[-1], "tool") == pytest.approx(pose((2.5, 0, 0.2), DOWN), abs=1e-5)
    assert np.abs(q[:, 1]).max() > 2.5 and np.abs(dynamics.link_pose(q, "base")[:, 2] - (0, 0, 1, 0)).max() < 1e-12
    assert min(dynamics.distance(one, "base", "wall") for one in q) > 0.02 - 3e-5
