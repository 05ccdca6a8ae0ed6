"""Which constraint model a scene or a saved file gets, and what MuJoCo makes of that file."""

import mujoco
import numpy as np
import pytest

import robosim
from robosim.model.core import description_of

BALL = (
    '<mujoco model="ball">{}<worldbody><body name="ball"><freejoint/><geom size="0.1" {}/></body></worldbody></mujoco>'
)
FINGER = """<link name="{0}"><inertial><mass value=".03"/>
<inertia ixx="1e-5" iyy="1e-5" izz="1e-5" ixy="0" ixz="0" iyz="0"/>
</inertial><collision><geometry><box size=".02 .02 .02"/></geometry></collision></link>
<joint name="{0}" type="prismatic"><parent link="palm"/><child link="{0}"/><origin xyz="0 {1} 0"/><axis xyz="0 {2} 0"/>
<limit lower="0" upper=".03" effort="40" velocity=".2"/></joint>"""


def in_mujoco(robot, path, seconds, q=None, ctrl=0.0):
    robosim.save(robot, path)
    model = mujoco.MjModel.from_xml_path(str(path))
    data = mujoco.MjData(model)
    data.qpos, data.ctrl = robot.rest_pose if q is None else q, ctrl
    mujoco.mj_step(model, data, round(seconds / model.opt.timestep))
    return data.qpos


def test_a_soft_part_makes_the_scene_soft_and_brings_its_cone():
    arm, ball = robosim.load("arm"), robosim.loads(BALL.format('<option cone="elliptic"/>', 'solref="0.03 1"'))
    for scene in (arm.attach(ball, None), ball.attach(robosim.objects.box((1, 1, 1)), None)):
        assert (scene.constraint_model, description_of(scene).options.cone) == ("soft", "elliptic")
        assert not scene.warnings
    assert arm.attach(robosim.loads(BALL.format("", "")), None).constraint_model == "rigid"


def test_options_that_give_way_are_named():
    first, second = (
        robosim.loads(BALL.format(f"<option {option}/>", 'solref="0.03 1"'))
        for option in ('impratio="3"', 'impratio="5" timestep="0.0005"')
    )
    (warning,) = first.attach(second, None, prefix="other_").warnings
    assert "time step and impratio" in warning.message


def test_a_saved_gripper_holds_its_part_in_mujoco_and_reads_back_rigid(tmp_path):
    fingers = FINGER.format("left", 0.032, -1) + FINGER.format("right", -0.032, 1)
    hand = robosim.loads(f'<robot name="hand"><link name="palm"/>{fingers}</robot>').with_drives()
    cell = hand.attach(robosim.objects.box((0.04, 0.04, 0.04), mass=0.05), None)
    q = in_mujoco(cell, tmp_path / "cell.xml", 1.0, ctrl=0.03)
    assert q[:2].mean() == pytest.approx(0.002, abs=3e-4)  # The gap to the part.
    assert q[4] > -0.003
    again = robosim.load(tmp_path / "cell.xml")
    assert (again.constraint_model, robosim.Simulation(again).dt) == ("rigid", 0.001)


def test_a_saved_linkage_swings_in_mujoco_as_it_does_here(tmp_path):
    linkage = robosim.load("four_bar")
    sim = robosim.Simulation(linkage)
    sim.q = start = robosim.assemble(linkage, {"crank": 1.0})
    sim.run(1.0)
    np.testing.assert_allclose(in_mujoco(linkage, tmp_path / "linkage.xml", 1.0, start), sim.q, atol=0.05)
    assert robosim.diff(linkage, tmp_path / "linkage.xml").is_same


def test_a_soft_robot_at_the_default_values_reads_back_soft(tmp_path):
    robosim.save(robosim.loads(BALL.format("", 'solref="0.02 1"')), tmp_path / "ball.xml")
    assert robosim.load(tmp_path / "ball.xml").constraint_model == "soft"
