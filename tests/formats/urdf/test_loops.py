"""Every dialect of loop closure gives the same mechanism."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import robosim
from robosim import CycleKind
from robosim.model.kinematics import cycle_frames, link_poses
from robosim.model.mobility import mobility
from support.urdf_samples import LOOPS, parallelogram


@pytest.mark.parametrize("dialect", LOOPS)
def test_a_parallelogram_stays_closed_as_it_shears(dialect):
    robot = robosim.loads(parallelogram(LOOPS[dialect]))
    (cycle,), joint = robot.shape.cycles, robot.joints[-1]

    first, second = cycle_frames(robot, link_poses(robot, (0.6, -0.6, 0.6)), joint)

    assert (joint.parent, joint.child, mobility(robot)) == ("top", "right", 1)
    assert_allclose([first[:3, 3], second[:3, 3]], [(1 + 0.5 * np.sin(0.6), 0, 0.5 * np.cos(0.6))] * 2, atol=1e-15)
    assert cycle.kind is (CycleKind.BALL if dialect in ("Isaac", "Drake") else CycleKind.HINGE)
    if cycle.kind is CycleKind.HINGE:
        assert_allclose([first[:3, :3] @ joint.axis, second[:3, :3] @ joint.axis], [(0, 1, 0)] * 2, atol=1e-15)
    assert [finding.code for finding in robot.warnings] == ["SIM001"] * (dialect == "Drake bushing")


def test_a_loop_may_end_on_the_world_and_have_limits():
    closure = (
        '<loop name="rail" type="prismatic"><predecessor link="world"/><successor link="top"/>'
        '<limit lower="-1" upper="2"/></loop>'
    )

    robot = robosim.loads(parallelogram(closure))

    assert robot.shape.cycles == ((-1, robot.link("top").index, CycleKind.SLIDER),)
    assert (robot.joint("rail").lower, robot.joint("rail").upper) == (-1, 2)


@pytest.mark.parametrize(
    ("closure", "word"),
    [
        (LOOPS["Gazebo"].replace("revolute", "screw"), "screw"),
        (LOOPS["Gazebo"].replace(">top<", ">elsewhere<"), "lacks"),
        (LOOPS["URDF+"].replace("revolute", "universal"), "universal"),
        ("<force_element/>", "force_element"),
    ],
)
def test_a_closure_that_is_not_simulated_is_named(closure, word):
    robot = robosim.loads(parallelogram(closure))

    (warning,) = robot.warnings
    assert (warning.code, word in warning.message, robot.shape.cycles) == ("SIM001", True, ())


def test_a_loop_on_an_undefined_link_is_refused():
    with pytest.raises(robosim.DescriptionError, match="'tpo', which is not defined"):
        robosim.loads(parallelogram(LOOPS["URDF+"].replace('"top"', '"tpo"')))


def test_a_coupling_gears_two_branches():
    belt = '<coupling name="belt"><predecessor link="right"/><successor link="{}"/><ratio value="3"/></coupling>'

    direct, summed = (robosim.loads(parallelogram(belt.format(end))) for end in ("left", "top"))

    assert_allclose(direct.configuration({"c": 0.1}), (0.3, 0, 0.1))
    assert [tendon.joints for tendon in summed.tendons] == [("c",), ("b", "a")]
    assert mobility(direct) == mobility(summed) == 2
