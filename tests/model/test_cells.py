"""Putting a cell together from vendors' files."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import robosim

ARM = robosim.load("arm")
GRIPPER = robosim.load(Path(__file__).parents[2] / "docs" / "examples" / "gripper.urdf")


def test_a_pose_has_the_angles_of_urdf():
    pose = robosim.pose((1, 2, 3), (10, 20, 30), degrees=True)
    assert pose[:3, :3] == pytest.approx(Rotation.from_euler("xyz", (10, 20, 30), degrees=True).as_matrix())
    assert pose[:, 3].tolist() == [1, 2, 3, 1] and robosim.pose().flags.writeable
    with pytest.raises(ValueError, match="rpy takes 3"):
        robosim.pose((0, 0, 0), (1, 0, 0, 0))


def test_two_files_with_a_world_link_are_joined():
    stand = robosim.loads("""<robot name="stand"><link name="world"/><link name="top"/>
      <joint name="world_joint" type="fixed"><parent link="world"/><child link="top"/>
      <origin xyz="0 0 1"/></joint></robot>""")
    cell = stand.attach(GRIPPER, "top")
    assert cell.shape.root_from_links_at_rest[cell.link("tcp").index, :3, 3] == pytest.approx((0, 0, 1.088))
    with pytest.raises(ValueError, match="both robots have link 'palm'"):
        cell.attach(GRIPPER, None)


def test_a_hand_is_taken_off_with_what_acts_on_it():
    bare = ARM.with_drives().without("hand")
    assert bare.mass == pytest.approx(ARM.mass - ARM.subtree("hand").mass) and not bare.couplings
    assert [actuator.name for actuator in bare.actuators] == [joint.name for joint in ARM.joints if joint.nv][:5]
    assert robosim.Simulation(bare).run(0.01).q.shape[1] == 5 and not bare.warnings
    assert "is cut" in ARM.without("left_finger").warnings[-1].message
    with pytest.raises(ValueError, match="no link"):
        ARM.without("base")


@pytest.mark.parametrize("joint", ["", "<freejoint/>"])
def test_a_planar_base_moves_in_the_worlds_plane_however_it_is_mounted(joint):
    arm = '<body pos=".2 0 0"><joint/><geom size=".1"/></body>'
    base = f'<body name="base" pos="0 0 1" euler="30 40 50">{joint}<geom size=".1"/>{arm}</body>'
    robot = robosim.loads(f"<mujoco><worldbody>{base}</worldbody></mujoco>", base="planar")
    at_rest = robot.shape.root_from_links_at_rest[robot.link("base").index]
    moved = robosim.Dynamics(robot).link_pose((1, 2, 0.5, 0), "base")
    assert moved == pytest.approx(robosim.pose((1, 2, 0), (0, 0, 0.5)) @ at_rest)
    assert np.allclose(at_rest[:3, 3], (0, 0, 1))
