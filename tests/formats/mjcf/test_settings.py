"""Settings that change the motion in less obvious ways, against MuJoCo."""

import mujoco
import numpy as np
import pytest

import robosim
from robosim.model.core import description_of

ARM = '<body name="a" gravcomp="1"><joint name="j" axis="0 1 0" {}/><geom size=".1" pos=".3 0 0"/></body>'
PULLED = '<tendon><fixed name="t" actuatorfrcrange="-1 2"><joint joint="j" coef="1.5"/></fixed></tendon>'


def arm(sections, on_joint=""):
    return f"<mujoco><worldbody>{ARM.format(on_joint)}</worldbody>{sections}</mujoco>"


def accelerations(text, robot):
    model = mujoco.MjModel.from_xml_string(text)
    model.opt.timestep = dt = 1e-7
    data, sim = mujoco.MjData(model), robosim.Simulation(robot, dt=dt)
    data.qvel[:] = data.ctrl[:] = sim.v[:] = sim.ctrl[:] = 1.0
    mujoco.mj_step(model, data)
    sim.step()
    return (sim.v - 1) / dt, (data.qvel - 1) / dt


@pytest.mark.parametrize(
    "text",
    [
        arm('<option><flag spring="disable" damper="disable"/></option>'),
        arm('<option><flag spring="disable"/></option>'),
        arm(
            '<option><flag actuation="disable"/></option><actuator><motor joint="j"/></actuator>',
            'actuatorgravcomp="true"',
        ),
        arm("", 'actuatorgravcomp="true"'),
        arm('<option actuatorgroupdisable="0"/><actuator><motor joint="j" armature="2" damping="3"/></actuator>'),
        arm(PULLED + '<actuator><position tendon="t" kp="50" gear="10"/></actuator>'),
        arm(PULLED + '<actuator><motor tendon="t" gear="-3"/><position tendon="t" kp="9" gear="-3"/></actuator>'),
    ],
    ids=["passive", "springs", "actuation", "no actuator", "group", "gear", "shared gear"],
)
def test_the_acceleration_is_mujocos_also_after_writing(text, tmp_path):
    robot = robosim.loads(text)
    robosim.save(robot, tmp_path / "again.xml")

    for each in (robot, robosim.load(tmp_path / "again.xml")):
        ours, theirs = accelerations(text, each)
        assert ours == pytest.approx(theirs, rel=1e-4, abs=1e-4)
    assert robot.warnings == ()


@pytest.mark.parametrize("conflict", ["warning", "merge"])
def test_the_options_of_an_attached_model(conflict, tmp_path):
    (tmp_path / "arm.xml").write_text(arm('<option gravity="0 0 -1" timestep=".001"><flag limit="disable"/></option>'))
    (tmp_path / "all.xml").write_text(
        f'<mujoco><compiler conflict="{conflict}"/><option timestep=".004"/><asset><model name="m" file="arm.xml"/>'
        '</asset><worldbody><attach model="m" body="a" prefix="p"/></worldbody></mujoco>'
    )

    robot, theirs = robosim.load(tmp_path / "all.xml"), mujoco.MjModel.from_xml_path(str(tmp_path / "all.xml")).opt

    ours = description_of(robot).options
    assert (ours.timestep, ours.gravity or (0, 0, -9.81)) == (theirs.timestep, tuple(theirs.gravity))
    assert bool(ours.disabled) == bool(theirs.disableflags) == (not robot.warnings)


@pytest.mark.parametrize(
    "geom", ['size=".05"', 'type="box" size=".2 .2 .05"', 'type="cylinder" size=".2 .05"', 'type="mesh" mesh="m"']
)
@pytest.mark.parametrize("floor", ['type="plane" size="1 1 1"', 'type="box" size="1 1 .1" pos="0 0 -.1"'])
def test_margins_add_up_and_hold_shapes_apart(geom, floor):
    corners = " ".join(f"{x} {y} {z}" for x in (-0.1, 0.1) for y in (-0.1, 0.1) for z in (-0.05, 0.05))
    text = (
        f'<mujoco><asset><mesh name="m" vertex="{corners}"/></asset><worldbody><geom {floor} margin=".01"/>'
        f'<body pos="0 0 .1"><freejoint/><geom {geom} margin=".02"/></body></worldbody></mujoco>'
    )
    model, sim = mujoco.MjModel.from_xml_string(text), robosim.Simulation(robosim.loads(text))
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 400)
    sim.step(400)

    assert sim.q[2] == pytest.approx(0.08, abs=2e-5)
    assert sim.q[2] == pytest.approx(data.qpos[2], abs=1e-3)  # MuJoCo's contacts sink in a little.


def test_a_joint_stops_at_the_margin_of_its_limit():
    text = arm("", 'range="-30 30" margin=".1"').replace('gravcomp="1"', "")
    model, sim = mujoco.MjModel.from_xml_string(text), robosim.Simulation(robosim.loads(text))
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 1000)
    sim.step(1000)

    assert sim.q[0] == pytest.approx(np.radians(30) - 0.1)
    assert sim.q[0] == pytest.approx(data.qpos[0], abs=3e-3)  # MuJoCo's limits give a little.


def test_the_rest_pose_has_the_signs_of_qpos0(tmp_path):
    random = np.random.default_rng(0)
    forms = {"quat": (4, 1), "euler": (3, 300), "axisangle": (4, 300), "xyaxes": (6, 1), "zaxis": (3, 1)}

    def turned(form):
        return f'{form}="{" ".join(map(str, random.normal(size=forms[form][0]) * forms[form][1]))}"'

    bodies = [
        f'<frame {turned(a)}><body {turned(b)}><freejoint/><geom size="1"/></body></frame>'
        for a in forms
        for b in [*forms] * 3
    ]
    bodies += [
        '<replicate count="5" euler="0 0 100"><body euler="180 0 0"><freejoint/><geom size="1"/></body></replicate>'
    ]
    text = f"<mujoco><worldbody>{''.join(bodies)}</worldbody></mujoco>"
    robot, wanted = robosim.loads(text), mujoco.MjModel.from_xml_string(text).qpos0
    robosim.save(robot, tmp_path / "again.xml")

    assert robot.rest_pose == pytest.approx(wanted)
    assert mujoco.MjModel.from_xml_path(str(tmp_path / "again.xml")).qpos0 == pytest.approx(wanted)
