import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import robosim
from robosim.control import inverse_kinematics
from robosim.control.frames import offset
from robosim.model.kinematics import link_poses
from robosim.spatial import transform


def pose_of(robot, q, link):
    """The NumPy kinematics share no code with the kernels that the solver calls."""
    return link_poses(robot, q)[robot.link(link).index]


def drawn(robot, random):
    joints = [joint for joint in robot.joints if joint.nv and joint.name != "gripper_mirror"]
    return robot.configuration({joint.name: random.uniform(joint.lower, joint.upper) for joint in joints})


@pytest.mark.parametrize("link", ["tool", "right_finger"])
def test_reachable_poses_are_reached_within_the_limits_and_through_the_mimic(arm, link):
    random = np.random.default_rng(1)
    for _ in range(40):
        target = pose_of(arm, drawn(arm, random), link)
        result = inverse_kinematics(arm, link, target)
        assert result.success
        assert pose_of(arm, result.q, link) == pytest.approx(target, abs=2e-6)
        assert all(j.lower <= result.q[j.q_index] <= j.upper for j in arm.joints if j.nv)
        assert result.q[6] == pytest.approx(result.q[7], abs=1e-9)


def test_an_unreachable_point_gives_the_nearest_miss(arm):
    result = inverse_kinematics(arm, "tool", (3, 0, 0.18), restarts=5)
    assert not result
    assert result.error == pytest.approx(3 - 0.83, abs=1e-3)


def test_a_limit_makes_a_point_unreachable(arm):
    target = pose_of(arm, arm.configuration({"shoulder_pan": 1.0}), "tool")[:3, 3]
    result = inverse_kinematics(arm.with_joints("shoulder_pan", upper=0.5), "tool", target, joints="shoulder_pan")
    assert not result.success
    assert result.q == pytest.approx(arm.configuration({"shoulder_pan": 0.5}))


def test_the_solution_is_near_the_start_and_leaves_other_joints_alone(arm):
    q = arm.configuration({"shoulder_pan": 2, "elbow": -2.2, "wrist_roll": 1, "wrist_turn": -3, "gripper": 0.03})
    start = q + np.r_[np.full(6, 0.05), 0, 0]
    assert inverse_kinematics(arm, "tool", pose_of(arm, q, "tool"), start).q == pytest.approx(q, abs=1e-4)


def test_an_endless_joint_takes_the_turn_nearest_its_start(arm):
    endless = arm.with_joints("shoulder_pan", lower=-np.inf, upper=np.inf)
    target = pose_of(arm, arm.configuration({"shoulder_pan": 0.3}), "tool")
    assert inverse_kinematics(endless, "tool", target, {"shoulder_pan": 12.5}).q[0] == pytest.approx(0.3 + 4 * np.pi)


def test_restarts_are_seeded(arm):
    target = pose_of(arm, arm.configuration({"shoulder_lift": -1.6, "elbow": -2.7}), "tool")[:3, 3] * 2
    first, second = (inverse_kinematics(arm, "tool", target, seed=3, restarts=4).q for _ in range(2))
    assert np.array_equal(first, second)


def test_the_delta_robot_stays_in_one_piece(robots):
    delta = robots["delta"]
    for motors in np.random.default_rng(0).uniform(-0.5, 1.1, (5, 3)):
        q = robosim.assemble(delta, dict(zip(["motor1", "motor2", "motor3"], motors, strict=True)))
        result = inverse_kinematics(delta, "platform", pose_of(delta, q, "platform")[:3, 3])
        assert result.success
        assert result.q == pytest.approx(q, abs=1e-4)


def test_a_miss_keeps_the_cycles_closed(robots):
    sim = robosim.Simulation(robots["delta"])
    result = inverse_kinematics(sim.robot, "platform", (0, 0, -2), restarts=2)
    sim.q = result.q
    assert not result.success
    assert sim.cycle_gap() < 1e-8


def test_the_limit_of_a_cycle_joint_counts(arm):
    cranking = arm.with_cycle("tool", None, "hinge", anchor=(0.05, 0, 0), axis=(0, 0, 1), lower=-0.5, upper=0.5)
    for angle, is_reachable in ((0.4, True), (0.8, False)):
        turn = transform(Rotation.from_rotvec((0, 0, angle)).as_matrix(), (0.05, 0, 0))
        target = pose_of(arm, arm.rest_pose, "tool") @ turn @ transform(None, (-0.05, 0, 0))
        assert inverse_kinematics(cranking, "tool", target, restarts=1).success is is_reachable


def test_a_free_base_moves_only_for_a_target_of_its_own(robots):
    dog = robots["quadruped"]
    feet = {link.name: pose_of(dog, dog.rest_pose, link.name)[:3, 3] for link in dog.links if "foot" in link.name}
    raised = inverse_kinematics(dog, list(feet), np.add(list(feet.values()), (0, 0, 0.05)))
    assert raised.success
    assert np.array_equal(raised.q[:7], dog.rest_pose[:7])
    trunk = transform(Rotation.from_rotvec((0.1, 0.1, 0.2)).as_matrix(), (0.02, 0, 0.28))
    crouched = inverse_kinematics(dog, feet | {"trunk": trunk})
    assert pose_of(dog, crouched.q, "trunk") == pytest.approx(trunk, abs=1e-5)
    assert all(pose_of(dog, crouched.q, foot)[:3, 3] == pytest.approx(at, abs=1e-5) for foot, at in feet.items())


def test_a_site_behind_a_limited_ball_joint(robots):
    robot, dynamics = robots["wobbler"], robosim.Dynamics(robots["wobbler"])
    near = dynamics.link_pose(dynamics.integrate(robot.rest_pose, [0.3, 0.5, -0.4, 0.6, 0.05]), "tip")
    assert dynamics.link_pose(inverse_kinematics(robot, "tip", near).q, "tip") == pytest.approx(near, abs=1e-5)
    behind = inverse_kinematics(robot, "lower", (-0.3, 0, 1), restarts=3)
    assert not behind.success
    assert 2 * np.arccos(abs(behind.q[0])) == pytest.approx(1)


@pytest.mark.parametrize("angle", [0, 1e-9, 1, 3.1, np.pi - 1e-7])
def test_the_rotation_error_matches_scipy(angle):
    for start in Rotation.random(6, np.random.default_rng(0)):
        turn = start.apply((0, 0, angle))
        end = Rotation.from_rotvec(turn) * start
        assert offset(transform(start.as_matrix()), transform(end.as_matrix()))[3:] == pytest.approx(turn, abs=1e-12)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (("tol", (0, 0, 0)), KeyError, "did you mean 'tool'"),
        (("tool", (0, 0)), ValueError, "position"),
        (("tool", (0, np.nan, 0)), ValueError, "finite"),
        (("tool", np.diag([1, 1, -1, 1])), ValueError, "not a pose"),
        (("tool",), TypeError, "its target"),
        ((["tool", "hand"], [(0, 0, 0)]), ValueError, "one target"),
        (("tool", (0, 0, 0), [0.0]), ValueError, "start"),
    ],
)
def test_bad_arguments_are_explained(arm, arguments, error, message):
    with pytest.raises(error, match=message):
        inverse_kinematics(arm, *arguments)
