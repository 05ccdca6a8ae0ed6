"""`assemble` against plane geometry."""

from contextlib import nullcontext

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import robosim
from support.mechanisms import CRANK_ROCKER, CROSSED, bar, busy_linkage, four_bar, rig, started


def rocker_angle(crank):
    """Where two circles meet, on the side on which the linkage is drawn. Turning about y is clockwise here."""
    tip, pin, pivot = (complex(*corner) for corner in CRANK_ROCKER)
    diagonal, coupler, rocker = tip * np.exp(-1j * crank) - pivot, abs(pin - tip), abs(pin - pivot)
    opening = np.arccos((abs(diagonal) ** 2 + rocker**2 - coupler**2) / (2 * abs(diagonal) * rocker))
    return -np.angle(diagonal * np.exp(-1j * opening) / (pin - pivot))


@pytest.mark.parametrize("scale", [1e-3, 1.0, 100.0])
@pytest.mark.parametrize("crank", [0.0, 0.4, 3.0, -2.5, 9.0, 200.0])
def test_the_rocker_goes_where_two_circles_meet(crank, scale):
    q = robosim.assemble(four_bar(scale=scale), {"crank": crank})
    assert q[0] == crank
    assert q[2] == pytest.approx(rocker_angle(crank), abs=1e-10)


@pytest.mark.parametrize("crank", [1.0, np.pi / 2 + 0.01, 2.0, np.pi, 5.0, -2.0])
def test_a_crossed_linkage_stays_crossed_past_its_flat_pose(crank):
    robot = four_bar(CROSSED)
    q = robosim.assemble(robot, {"crank": crank})
    tip, pin = 0.5j * np.exp(-1j * crank), 1 + (-0.4 - 0.3j) * np.exp(-1j * q[2])
    assert abs(pin - tip) == pytest.approx(1, abs=1e-10)
    assert tip.imag * pin.imag < 0


def test_the_start_chooses_between_two_solutions():
    robot = four_bar()
    far = robosim.assemble(robot, {"crank": 2.5})
    q = robosim.assemble(robot, {"rocker": far[2] + 0.01}, start=far)
    assert abs(q[0] - 2.5) < 0.1


def test_a_floating_base_stays_where_it_is():
    robot = four_bar(base="<freejoint/>")
    q = robosim.assemble(robot, {"crank": 1.0})
    assert_array_equal(q[:7], robot.rest_pose[:7])
    assert q[-1] == pytest.approx(rocker_angle(1.0), abs=1e-10)


def test_a_follower_sets_its_leader_and_the_loop():
    q = robosim.assemble(busy_linkage(), {"wheel": 2 * -0.2 + 0.3 * 0.2**2})
    assert_allclose(q[[0, 2]], [-0.2, rocker_angle(-0.2)], atol=1e-10)


def test_the_delta_robot_closes_from_its_three_motors():
    robot = robosim.load("delta")
    values = dict(zip((actuator.joint for actuator in robot.actuators), (0.3, -0.2, 0.1), strict=True))
    assert started(robot, robosim.assemble(robot, values)).cycle_gap() < 1e-12


def test_what_cannot_close_is_named():
    with pytest.raises(robosim.SimulationError, match="cycle 'pin' cannot close with rocker = 2"):
        robosim.assemble(four_bar(), {"rocker": 2})


def test_a_limit_that_is_in_the_way_is_named():
    with pytest.raises(robosim.SimulationError, match="limits of 'rocker'"):
        robosim.assemble(four_bar(joints=("", "", 'range="-0.05 0.05"')), {"crank": -1.0})


def test_a_cycles_own_limit_is_kept_too():
    with pytest.raises(robosim.SimulationError, match="pin"):
        robosim.assemble(four_bar(lower=-0.05, upper=0.05), {"crank": -2.0})


@pytest.mark.parametrize(("angle", "is_allowed"), [(3.5, True), (-0.1, True), (4.5, False), (-0.5, False)])
def test_assembly_and_inverse_kinematics_read_a_cycles_angle_alike(angle, is_allowed):
    arm = rig(bar("arm", (0, 0), (1, 0))).with_cycle(None, "arm", "hinge", axis=(0, 1, 0), lower=-0.2, upper=4.0)
    pose = robosim.Dynamics(arm).link_pose([angle], "arm")

    assert robosim.control.inverse_kinematics(arm, "arm", pose).success == is_allowed
    with nullcontext() if is_allowed else pytest.raises(robosim.SimulationError, match="its own limits"):
        assert robosim.assemble(arm, {"arm": angle}) == pytest.approx([angle])


def test_bad_values_are_refused():
    with pytest.raises(KeyError, match="crank"):
        robosim.assemble(four_bar(), {"crnak": 1.0})
    with pytest.raises(ValueError, match="finite"):
        robosim.assemble(four_bar(), {"crank": np.nan})
