"""The bundled robots are what their descriptions say, to MuJoCo as well."""

from importlib.resources import files

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose

import robosim
from robosim.model.kinematics import link_poses

MOBILITY = {"arm": 7, "four_bar": 1, "delta": 3, "cartpole": 2, "quadruped": 18}


@pytest.mark.parametrize("name", MOBILITY)
def test_each_is_clean_and_moves_in_as_many_ways_as_it_should(name):
    assert [str(finding) for finding in robosim.validate(name) if finding.severity != "note"] == []
    assert robosim.load(name).mobility == MOBILITY[name]


def test_the_arm_has_a_spherical_wrist_and_its_stated_reach_and_grip():
    arm = robosim.load("arm")

    def position(link, **values):
        return link_poses(arm, arm.configuration(values))[arm.link(link).index][:3, 3]

    assert_allclose(position("flange", wrist_roll=1, wrist_pitch=-1, wrist_turn=1), position("flange"), atol=1e-15)
    assert_allclose(
        position("tool", elbow=-np.pi / 2, wrist_pitch=-np.pi / 2) - position("upper_arm"), (0, 0, 0.83), atol=1e-15
    )
    assert np.linalg.norm(
        position("left_finger", gripper=0.04) - position("right_finger", gripper=0.04)
    ) == pytest.approx(0.08)


def test_the_quadruped_stands_in_mujoco():
    text = (files("robosim_robots") / "quadruped.xml").read_text()
    model = mujoco.MjModel.from_xml_string(text.replace("<worldbody>", '<worldbody><geom type="plane" size="1 1 1"/>'))
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)

    assert data.body("rear_left_foot").xpos[2] == pytest.approx(0.02)
    mujoco.mj_step(model, data, 2000)
    assert (data.qpos[2], data.ncon, model.body_mass.sum()) == pytest.approx((0.34, 4, 12), abs=0.01)


def test_the_arm_lifts_a_4_cm_box_from_the_ground_with_default_drives():
    box = '<body name="box"><freejoint/><geom type="box" size="0.02 0.02 0.02" mass="0.2"/></body>'
    box = robosim.loads(f"<mujoco><worldbody>{box}</worldbody></mujoco>")
    sim = robosim.Simulation(robosim.load("arm").with_drives().attach(box, None, (0.4, 0, 0.02)), ground=True)

    def reach(height, opening):
        # The law of cosines for the 0.35 m upper arm and 0.32 m forearm, with the hand pointing down.
        x, z = 0.4, height + 0.16 - 0.18
        bend = np.arccos((x * x + z * z - 0.35**2 - 0.32**2) / (2 * 0.35 * 0.32))
        lift = np.arctan2(x, z) - np.arctan2(0.32 * np.sin(bend), 0.35 + 0.32 * np.cos(bend))
        sim.ctrl = (0, lift, bend - np.pi / 2, 0, np.pi / 2 - bend - lift, 0, opening)
        sim.step(1000)

    for height, opening in ((0.12, 0.04), (0.06, 0.04), (0.02, 0.04), (0.02, 0.0), (0.3, 0.0)):
        reach(height, opening)

    assert_allclose(sim.body("box").pose[:3, 3], (0.4, 0, 0.3), atol=0.005)
