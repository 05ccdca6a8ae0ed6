"""Lines and arcs of a tool, against their geometry."""

import numpy as np
import pytest

import robosim
from robosim import objects, pose
from robosim.control import Axis, TimeOptimal, inverse_kinematics, plan_arc, plan_line
from support.cells import TABLE, cube, gantry, planar_arm

ARM = robosim.load("arm")
DYNAMICS, HERE = robosim.Dynamics(ARM), np.array([0.4, 0.0, 0.3])
FIRST = pose(HERE, (0, np.pi, 0))
START = inverse_kinematics(ARM, "tool", FIRST, {"gripper": 0.03}, tolerance=1e-12).q


def followed(path, **options):
    motion = TimeOptimal(ARM, path, acceleration=20.0, **options)
    q, v, _ = motion(np.linspace(0, motion.duration, 500))
    return DYNAMICS.link_pose(q, "tool"), DYNAMICS.link_velocity(q, v, "tool")


@pytest.mark.parametrize("jerk", [None, 200.0])
def test_a_line_is_straight_and_at_its_speed(jerk):
    way = np.array([0.1, 0.2, -0.2])
    poses, velocity = followed(plan_line(ARM, START, HERE + way, link="tool", speed=0.15), jerk=jerk)
    assert np.abs(np.cross(poses[:, :3, 3] - HERE, way / 0.3)).max() < 1e-4
    assert np.abs(poses[:, :3, :3] - FIRST[:3, :3]).max() < 2e-4 and poses[-1, :3, 3] == pytest.approx(HERE + way)
    assert velocity[60:-60, :3] == pytest.approx(np.tile(way / 2, (380, 1)), abs=1.5e-3)


def test_the_tool_turns_evenly_on_its_way():
    goal = pose((0.4, 0.2, 0.3), (0, np.pi, 0.8))
    poses, velocity = followed(plan_line(ARM, START, goal, link="tool", speed=0.5, angular_speed=0.4))
    assert velocity[250] == pytest.approx((0, 0.1, 0, 0, 0, 0.4), abs=3e-4) and poses[-1] == pytest.approx(
        goal, abs=1e-8
    )
    end = plan_line(ARM, START, Axis((0, 0, 1), (1, 0, -1)), link="tool").waypoints[-1]
    assert pytest.approx(np.array([(0.5**0.5, 0, -(0.5**0.5)), HERE])) == DYNAMICS.link_pose(end, "tool")[:3, 2:].T


@pytest.mark.parametrize(
    ("via", "end", "angle"), [([1], 2, 2), ([1], 5, 5), ([-1], 1, 1 - 2 * np.pi), ([2, 4], 0, 2 * np.pi)]
)
def test_an_arc_keeps_to_its_circle(via, end, angle):
    center, axes = HERE - (0.03, 0, 0.04), np.array([(0.6, 0, 0.8), (0, 1, 0)])

    def at(turn):
        return center + 0.05 * np.array([np.cos(turn), np.sin(turn)]) @ axes

    path = plan_arc(ARM, START, at(end), via=np.squeeze([at(turn) for turn in via]), link="tool", speed=0.1)
    poses, velocity = followed(path)
    x, y = axes @ (poses[:, :3, 3] - center).T
    assert np.abs(np.hypot(x, y) - 0.05).max() < 2e-5 and np.unwrap(np.arctan2(y, x))[-1] == pytest.approx(angle)
    assert np.linalg.norm(velocity[30:-30, :3], axis=1) == pytest.approx(0.1, rel=2e-3)


def test_an_arm_with_two_joints_lets_its_tool_turn():
    arm = planar_arm(2)
    places = robosim.Dynamics(arm).link_pose(
        plan_line(arm, (0, np.pi / 2), (0.3, -0.3, 0), link="tip").waypoints, "tip"
    )
    assert places[:, 0, 3] == pytest.approx(0.3) and places[-1, 1, 3] == pytest.approx(-0.3)


def test_an_elbow_to_spare_swerves():
    arm, start = planar_arm(4), np.array([0.9, -0.6, -0.6, -0.6])
    goal = robosim.Dynamics(arm).link_pose(start, "tip")[:3, 3] - (0.3, 0, 0)
    cell = arm.attach(objects.sphere(0.03, name="post"), None, (0.22, 0.46, 0))
    path = plan_line(cell, start, goal, link="tip")
    assert path and not robosim.Dynamics(cell).collides(path.waypoints).any()
    assert robosim.Dynamics(cell).collides(plan_line(arm, start, goal, link="tip").waypoints).any()


def test_a_part_is_lifted_from_within_the_margin_but_not_pushed_through():
    robot = gantry(TABLE, cube(at=(-0.5, 0, 0.0197)))
    start, options = {"x": -0.5, "z": 0.06}, {"link": "hand", "holding": {"cube": "hand"}}
    assert plan_line(robot, start, (-0.5, 0, 0.2), 0.01, **options).waypoints[-1, 5] == pytest.approx(0.1597)
    assert "'world' and 'cube'" in plan_line(robot, start, (-0.4, 0, 0.05), **options).reason


def test_the_reason_names_the_cause_and_the_place():
    robot = gantry('<geom type="box" size=".0001 1 1"/>')
    assert plan_line(robot, (-0.27, 0, 0), (0.73, 0, 0), link="hand").reason.startswith(
        "'world' and 'hand' collide at 2"
    )
    assert (
        plan_line(robot, (0.5, 0, 0), (1.5, 0, 0), link="hand").reason
        == "joint 'x' reaches its limit at 50% of the way"
    )
    assert (
        "end of its reach at 50%"
        in plan_line(planar_arm(2), (np.pi / 3, -2 * np.pi / 3), (0.9, 0, 0), link="tip").reason
    )
    fast = plan_line(robot, (0.1, 0, 0), (0.4, 0.4, 0), link="hand", speed=2.0).reason
    assert "'y' would need 1.6 m/s" in fast and "a speed of 1.24" in fast


@pytest.mark.parametrize(
    ("miss", "speed", "words"), [(1e-3, None, "meets a singularity"), (0.09, 0.2, "near a singularity")]
)
def test_a_wrist_that_would_flip_is_refused(miss, speed, words):
    wrist = {"wrist_roll": 1.5, "wrist_pitch": -1.2, "wrist_turn": -1.5}
    straight = DYNAMICS.link_pose(ARM.configuration({"wrist_pitch": -np.pi / 2}), "tool")
    first, last = (pose((0, side, miss / 3)) @ straight for side in (-0.1, 0.1))
    start = inverse_kinematics(ARM, "tool", first, wrist).q
    assert words in plan_line(ARM.with_joints(lower=-9, upper=9), start, last, link="tool", speed=speed).reason


def test_points_on_no_circle_are_refused():
    with pytest.raises(ValueError, match="on one line"):
        plan_arc(ARM, START, HERE + 0.1, via=HERE + 0.05, link="tool")
    with pytest.raises(ValueError, match="speed"):
        plan_line(ARM, START, HERE, link="tool", speed=0)
    assert TimeOptimal(ARM, plan_line(ARM, START, FIRST, link="tool", speed=0.1)).duration == 0
