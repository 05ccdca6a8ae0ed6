"""Planar loops whose axes were rounded in the file move as the exact ones do."""

import numpy as np
import pytest

import robosim

BAR = '<geom type="capsule" size="0.01" fromto="0 0 0 {}" contype="0" conaffinity="0"/>'
FOUR_BAR = f"""<mujoco><worldbody>
<body name="crank"><joint name="crank" axis="0 1 0"/>{BAR.format("0.1 0 0.3")}
  <body name="coupler" pos="0.1 0 0.3"><joint axis="0 1 0"/>{BAR.format("0.7 0 0.5")}</body></body>
<body name="rocker" pos="1 0 0"><joint axis="TILT 1 0"/>{BAR.format("-0.2 0 0.8")}</body>
</worldbody></mujoco>"""


def linkage(tilt):
    tree = robosim.loads(FOUR_BAR.replace("TILT", str(tilt)))
    return tree.with_cycle("coupler", "rocker", "hinge", anchor=(0.7, 0, 0.5), axis=(0, 1, 0))


@pytest.mark.parametrize("written", [1.5708, 1.571, 1.57])
def test_a_rounded_right_angle_does_not_lock_the_loop(written):
    tilt = abs(written - np.pi / 2)
    with pytest.warns(UserWarning, match="slightly misaligned"):
        sim = robosim.Simulation(linkage(tilt))
    run, exact = sim.run(1.0, record="cycle_gap"), robosim.Simulation(linkage(0)).run(1.0)

    assert sim.robot.mobility == 1
    assert np.ptp(exact["crank"]) > 1
    assert run.q == pytest.approx(exact.q, abs=1e-3)
    assert run.cycle_gap.max() < 3 * tilt


@pytest.mark.parametrize("tilt", [4e-6, 8e-4])
def test_a_rounded_loop_assembles_and_has_the_exact_ones_dynamics(tilt):
    q = robosim.assemble(linkage(tilt), {"crank": 2.0})
    rounded, exact = (robosim.Dynamics(linkage(t)).constrained_forward(q, np.zeros(3), np.zeros(3)) for t in (tilt, 0))

    assert q == pytest.approx(robosim.assemble(linkage(0), {"crank": 2.0}), abs=1e-4)
    assert rounded == pytest.approx(exact, rel=1e-3)


def test_a_loop_that_is_really_skew_stays_rigid_and_shut():
    sim = robosim.Simulation(linkage(0.1))
    sim.step(500)

    assert sim.robot.mobility == 0
    assert np.abs(sim.q).max() < 1e-9 and sim.cycle_gap() < 1e-11
