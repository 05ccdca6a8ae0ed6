"""The bundled robots are what their descriptions say, to MuJoCo as well."""

from importlib.resources import files

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose

import robosim
from robosim.model.rest import link_poses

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
