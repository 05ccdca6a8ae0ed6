"""Adhesion actuators and moving surfaces, against closed forms and MuJoCo."""

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose

import robosim

MODELS = ["rigid", "soft"]
CUP = """<mujoco model="cup"><default><geom solref=".02 1"/></default><worldbody>
<body name="cup" pos="0 0 1"><joint name="lift" type="slide" stiffness="4000" damping="100"/>
<geom type="box" size=".2 .2 .05" mass="1" gap=".02"/></body>
<body name="ball" pos=".05 0 .84"><freejoint/><geom size=".1" mass="1"/></body></worldbody>
<actuator>{}</actuator><sensor><actuatorfrc actuator="suck"/></sensor></mujoco>"""
SUCTION = '<adhesion name="suck" body="cup" ctrlrange="0 1" gain="30"/>'
LAGGING = '<general name="suck" body="cup" gainprm="60" dyntype="filter" dynprm=".01" forcerange="0 25"/>'
BELT = """<mujoco model="belt"><option cone="{cone}"/>
<default><geom solref=".02 1" friction=".5 .02" condim="4"/></default>
<asset><mesh name="slab" vertex="-1 -2 -.2 3 -2 -.2 3 5 -.2 -1 2 -.2 -1 -2 0 3 -2 0 3 5 0 -1 2 0"/></asset>
<worldbody>{belt}<body pos=".3 .1 .1"><freejoint/><geom {load} mass="1"/></body></worldbody></mujoco>"""
BOX = 'type="box" size=".1 .1 .1"'


def in_mujoco(text, steps, ctrl=()):
    data = mujoco.MjData(model := mujoco.MjModel.from_xml_string(text))
    data.ctrl[:] = ctrl
    mujoco.mj_step(model, data, steps)
    return data


@pytest.mark.parametrize("actuator", [SUCTION, LAGGING])
def test_suction_across_a_gap_moves_a_ball_as_in_mujoco_and_is_saved(actuator, tmp_path):
    sim, data = robosim.Simulation(robosim.loads(CUP.format(actuator))), in_mujoco(CUP.format(actuator), 200, 1.0)
    sim.ctrl = [1]
    sim.step(200)
    robosim.save(sim.robot, path := tmp_path / "cup.xml")

    assert sim.q[3] > 0.84
    assert_allclose(sim.q, data.qpos, atol=1e-6)
    assert_allclose(sim.sensordata, data.sensordata)
    assert robosim.diff(sim.robot, robosim.load(path)).is_same
    assert_allclose(in_mujoco(path.read_text(), 200, 1.0).qpos, data.qpos, atol=1e-6)


@pytest.mark.parametrize("options", [{"constraint_model": "soft"}, {}, {"sleeping": True}, {"integrator": "rk4"}])
def test_a_ball_hangs_while_the_suction_exceeds_its_weight(options):
    robot = robosim.load("arm").attach(robosim.loads(CUP.format(SUCTION)), None, (3, 0, 0), prefix="own_")
    batch = robosim.BatchSimulation(robot, 3, **{"constraint_model": "rigid", "dt": 0.002} | options)
    batch.ctrl = [1]
    batch.step(600)
    batch.ctrl = [[1], [0.34], [0.32]]
    batch.step(400)

    assert (batch.q[:, -5] > 0.8).tolist() == [True, True, False]
    assert_allclose(batch.q[0, -8], -2 * 9.81 / 4000, rtol=1e-3)  # The cup carries both.


@pytest.mark.parametrize("model", MODELS)
def test_a_belt_drags_a_box_by_friction_up_to_its_own_speed(model):
    belt = '<geom type="box" size="9 9 .1" pos="0 0 -.1" euler="0 0 90" surfacevel="1 0 .5 0 0 0"/>'
    robot = robosim.loads(BELT.format(cone="elliptic", belt=belt, load=BOX))
    run = robosim.rollout(robot, [robot.rest_pose] * 2, None, 400, constraint_model=model)

    assert_allclose(run.v[:, 75, 1], 0.5 * 9.81 * 0.15, rtol=0.1 if model == "soft" else 1e-4)
    assert_allclose(run.v[:, -1], [[0, 1, 0, 0, 0, 0]] * 2, atol=1e-4)


@pytest.mark.parametrize("model", MODELS)
def test_a_belt_on_a_free_body_drives_it(model):
    text = BELT.format(
        cone="pyramidal", belt='<geom type="plane" size="9 9 1"/>', load=f'{BOX} surfacevel="-.3 0 0 0 0 0"'
    )
    (sim := robosim.Simulation(robosim.loads(text), constraint_model=model)).step(300)

    assert_allclose(sim.v, [0.3, 0, 0, 0, 0, 0], atol=1e-4)


@pytest.mark.parametrize("cone", ["pyramidal", "elliptic"])
@pytest.mark.parametrize("shape", ['type="plane" size="9 9 1"', 'type="mesh" mesh="slab"'])
def test_a_turntable_rolls_and_spins_a_ball_as_in_mujoco(cone, shape):
    belt = f'<geom {shape} pos=".1 0 0" euler="0 0 20" surfacevel=".1 .2 0 0 0 2"/>'
    text = BELT.format(cone=cone, belt=belt, load='size=".1"')
    soft, rigid = (robosim.Simulation(robosim.loads(text), constraint_model=model) for model in ("soft", "rigid"))
    for sim in (soft, rigid):
        sim.step(200)

    assert_allclose(soft.v, in_mujoco(text, 200).qvel, atol=5e-3)
    assert_allclose(rigid.v, soft.v, atol=(0.05 if cone == "elliptic" else 0.1) * np.abs(soft.v).max())
