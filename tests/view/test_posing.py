"""The logic behind the viewer's sliders and markers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import robosim
from robosim.model.kinematics import cycle_frames, link_poses
from robosim.rendering.drawing import Drawing
from robosim.spatial import transform_points
from robosim.view.markers import inertia_box, joint_lines
from robosim.view.posing import Poser, knobs_of


def turned(robot, **values):
    poser, knobs = Poser(robot, robot.rest_pose), {knob.label: knob for knob in knobs_of(robot, 1.0)}
    return poser, [poser.turn(knobs[label], value) for label, value in values.items()]


def widest_gap(robot, q):
    ends = [cycle_frames(robot, link_poses(robot, q), joint) for joint in robot.joints[len(robot.links) :]]
    return max(np.abs(first - second)[:3, 3].max() for first, second in ends)


def test_a_mimic_follows_and_other_joints_stay():
    poser, _ = turned(robosim.load("arm"), elbow=0.5, gripper=0.03)

    assert poser.q.tolist() == [0, 0, 0.5, 0, 0, 0, 0.03, 0.03]


def test_the_delta_stays_closed_and_level_and_its_other_motors_stay():
    delta = robosim.load("delta")
    poser, reached = turned(delta, motor1=0.6, motor2=-0.4)

    assert reached == [True, True]
    assert_allclose([poser.q[delta.joint(f"motor{i}").q_index] for i in (1, 2, 3)], (0.6, -0.4, 0), atol=1e-9)
    assert widest_gap(delta, poser.q) < 1e-9
    assert_allclose(link_poses(delta, poser.q)[delta.link("platform").index, :3, :3], np.eye(3), atol=1e-7)


def test_a_rocker_stops_where_its_loop_would_open():
    four_bar = robosim.load("four_bar")
    poser, reached = turned(four_bar, rocker=-3.0)

    assert reached == [False]
    assert -1.5 < poser.q[2] < -0.3
    assert widest_gap(four_bar, poser.q) < 1e-9


def test_a_free_base_turns_by_its_rotation_vector():
    poser, _ = turned(robosim.load("quadruped"), **{"root rz": np.pi / 2, "root x": 0.5})

    assert_allclose(poser.q[:7], (0.5, 0, 0.34, 0.5**0.5, 0, 0, 0.5**0.5), atol=1e-15)


def test_a_floating_robot_starts_on_the_floor_and_within_its_limits():
    robot = robosim.loads("""<mujoco><worldbody><body><freejoint/><geom type="box" size="0.1 0.1 0.3"/>
      <body><joint range="90 180"/><geom size="0.1"/></body></body></worldbody></mujoco>""")

    assert_allclose(Drawing(robot).start[[2, 7]], (0.3, np.pi / 2))


def test_the_inertia_of_a_box_is_drawn_as_that_box():
    text = """<mujoco><worldbody><body name="b"><geom type="box" size="1 2 3" pos="4 5 6" euler="10 20 30"/></body>
      </worldbody></mujoco>"""
    link = robosim.loads(text).link("b")
    pose, sides = inertia_box(link)

    assert_allclose(sides, (6, 4, 2))
    assert_allclose(
        np.abs(np.linalg.inv(link.collisions[0].link_from_shape) @ pose)[:3], np.eye(3, 4)[::-1], atol=1e-12
    )


@pytest.mark.parametrize(("limit", "segment"), [("lower", 5), ("upper", -1)])
def test_the_pointer_meets_the_end_of_the_drawn_range_at_the_limit(limit, segment):
    arm = robosim.load("arm")
    joint = arm.joint("wrist_pitch")
    poses = link_poses(arm, arm.configuration({joint.name: getattr(joint, limit)}))
    outline, pointer = joint_lines(joint, 1.0)
    edge = transform_points(poses[joint.index - 1], outline[segment])
    needle = transform_points(poses[joint.index], pointer[0])

    assert_allclose(np.ptp(needle, axis=0), 1.2 * np.ptp(edge, axis=0), atol=1e-12)
