import io
import pickle

import numpy as np
import pytest
import urchin
from numpy.testing import assert_allclose

import robosim
from robosim.model.kinematics import link_poses
from support.drawn_robots import example_file, random_urdf


def read_by_urchin(text):
    stream = io.BytesIO(text.encode())
    stream.name = "robot.urdf"
    return urchin.URDF.load(stream)


def assert_same_kinematics(robot, urdf):
    rng = np.random.default_rng(0)
    values = {joint.name: rng.uniform(-1, 1) for joint in urdf.actuated_joints}
    poses = link_poses(robot, robot.configuration(values))
    for name, pose in urdf.link_fk(values, use_names=True).items():
        assert_allclose(poses[robot.link(name).index], pose, atol=1e-12)


@pytest.mark.parametrize("seed", range(6))
def test_both_ways_agree_with_link_fk(seed):
    text = random_urdf(seed, count=4)
    robot, urdf = robosim.loads(text), read_by_urchin(text)

    assert_same_kinematics(robosim.from_urdfpy(urdf), urdf)
    assert_same_kinematics(robot, robot.to_urdfpy())
    assert robosim.diff(robot, robosim.from_urdfpy(urdf), 1e-12).is_same


def test_changes_in_memory_are_carried_over():
    urdf = robosim.load("arm").to_urdfpy()
    urdf.joint_map["elbow"].limit.upper = 0.25

    assert robosim.from_urdfpy(urdf).joint("elbow").upper == 0.25
    assert robosim.from_urdfpy(urdf, base="floating").nv == 14


def test_the_kilogram_that_urdfpy_makes_up_is_not_kept():
    arm = robosim.load("arm")
    theirs = arm.to_urdfpy()
    theirs.link_map["tool"].inertial = None
    again = robosim.from_urdfpy(theirs)

    assert again.mass == arm.mass
    assert [finding.element for finding in again.warnings] == ["tool"]


def test_meshes_outlive_their_files():
    robot = robosim.load(example_file("ur5_robot.urdf"))
    urdf = robot.to_urdfpy()
    again = pickle.loads(pickle.dumps(robosim.from_urdfpy(urdf)))
    bounds = robot.link("forearm_link").collision_mesh.bounds

    assert_allclose(urdf.link_map["forearm_link"].collision_mesh.bounds, bounds, atol=1e-7)
    assert_allclose(again.link("forearm_link").collision_mesh.bounds, bounds, atol=1e-7)


def test_losses_are_warned_of_and_cycles_come_back():
    with pytest.warns(UserWarning, match="URDF") as caught:
        urdf = robosim.load("four_bar").to_urdfpy()

    assert any("actuators: 'crank'" in str(warning.message) for warning in caught)
    assert robosim.from_urdfpy(urdf).mobility == 1


def test_anything_else_is_refused():
    with pytest.raises(TypeError, match="not str"):
        robosim.from_urdfpy("arm.urdf")


def test_a_mesh_from_outside_the_robots_folder_goes_along(tmp_path):
    for folder in ("cad", "robot"):
        (tmp_path / folder).mkdir()
    (tmp_path / "cad/a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 2 0\nf 1 2 3\n")
    visual = '<visual><geometry><mesh filename="../cad/a.obj"/></geometry></visual>'
    (tmp_path / "robot/r.urdf").write_text(f'<robot name="r"><link name="a">{visual}</link></robot>')

    urdf = robosim.load(tmp_path / "robot/r.urdf").to_urdfpy()

    assert urdf.link_map["a"].visuals[0].geometry.mesh.meshes[0].area == 1
