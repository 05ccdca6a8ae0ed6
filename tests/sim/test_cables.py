"""Cables, thrusters and drag, against MuJoCo and closed forms."""

import mujoco
import numpy as np
import pytest

import robosim

RIG = """<mujoco><option {option}/><worldbody>
<site name="roof" pos="0.1 0.2 1.2"/><site name="wall" pos="-0.4 0.05 0.3"/><site name="above" pos="0.2 0 1.1"/>
<geom name="ball" size="0.15" pos="0.2 0.02 0.5" contype="0" conaffinity="0"/>
<body name="reel" pos="0.25 0 0.45"><joint name="lift" type="slide"/>
  <geom name="drum" type="cylinder" size="0.12 0.3" euler="80 0 5" contype="0" conaffinity="0"/></body>
<body name="hull" pos="1 0 0"><freejoint/><geom type="box" size="0.12 0.2 0.04"/>
  <site name="deck" pos="0.03 0.04 0.1" euler="15 25 -20"/>
  <body name="fin" pos="0.12 0 0"><joint name="flap" axis="0 1 0"/><geom type="box" size="0.2 0.05 0.01" pos="0.2 0 0"/>
    <site name="tip" pos="0.4 0 0" euler="0 10 0"/></body></body></worldbody>{rest}</mujoco>"""
CABLE = """<tendon><spatial name="c" stiffness="25" damping="3" springlength="0.2">{}</spatial></tendon>
<actuator><position tendon="c" kp="7" gear="2"/></actuator>"""
OVER = '<site site="wall"/><geom geom="{}" {}/><site site="deck"/>'
CASES = {
    "straight": ("", CABLE.format('<site site="roof"/><site site="deck"/><site site="tip"/>')),
    "over a moving drum": ("", CABLE.format(OVER.format("drum", 'sidesite="above"'))),
    "over a ball": ("", CABLE.format(OVER.format("ball", 'sidesite="above"'))),
    "past a drum": ("", CABLE.format(OVER.format("drum", ""))),
    "pulley": (
        "",
        CABLE.format(
            '<site site="roof"/><site site="tip"/><pulley divisor="3"/><site site="wall"/><site site="deck"/>'
        ),
    ),
    "thruster": ("", '<actuator><motor site="tip" gear="3 -1 2 0.2 0 0.1"/></actuator>'),
    "servo between sites": ("", '<actuator><position site="tip" refsite="deck" kp="9" gear="1 0 2 0 0 0"/></actuator>'),
    "water": ('density="900" viscosity="0.3" wind="0.5 -1 0"', ""),
}


def shaken_pair(text, dt=1e-6):
    model, rng = mujoco.MjModel.from_xml_string(text), np.random.default_rng(3)
    model.opt.timestep, data = dt, mujoco.MjData(model)
    mujoco.mj_integratePos(model, data.qpos, rng.uniform(-0.1, 0.1, model.nv), 1)
    data.qvel[:], data.ctrl[:] = rng.uniform(-1, 1, model.nv), rng.uniform(-1, 1, model.nu)
    sim = robosim.Simulation(robosim.loads(text), dt=dt)
    sim.q, sim.v, sim.ctrl = data.qpos, data.qvel, data.ctrl
    mujoco.mj_forward(model, data)
    return sim, data


@pytest.mark.parametrize("case", CASES)
def test_forces_are_mujocos_alone_and_in_a_batch(case):
    sim, data = shaken_pair(RIG.format(option=CASES[case][0], rest=CASES[case][1]))
    batch = robosim.BatchSimulation(sim.robot, 5, dt=sim.dt)
    batch.restore_state(sim.save_state(), worlds=[3])
    sim.step(), batch.step()
    assert (sim.v - data.qvel) / sim.dt == pytest.approx(data.qacc, rel=2e-3, abs=2e-3)
    assert batch.v[3] == pytest.approx(sim.v, abs=1e-12)


ROPE = """<mujoco><worldbody><body name="crane" mocap="true"><site name="hook"/></body>
<body pos="0.4 0 -0.3"><freejoint/><geom size="0.05" mass="20"/><site name="eye"/></body></worldbody>
<tendon><spatial range="0 0.5"><site site="hook"/><site site="eye"/></spatial></tendon></mujoco>"""


@pytest.mark.parametrize("integrator", [None, "rk4"])
def test_a_weight_on_a_rope_swings_without_stretch_or_loss(integrator):
    run = robosim.Simulation(robosim.loads(ROPE), dt=1e-3, integrator=integrator).run(10.0)
    assert np.abs(np.linalg.norm(run.q[:, :3], axis=1) - 0.5).max() < 1e-8
    assert run.q[-1600:, 2].max() == pytest.approx(-0.3, abs=1e-3)


def test_a_rope_lifts_its_weight_at_the_speed_of_the_crane():
    sim = robosim.Simulation(robosim.loads(ROPE), dt=1e-3)
    sim.q[:3] = 0, 0, -0.5
    for step in range(1, 300):
        sim.mocap[0, 2] = 0.4e-3 * step
        sim.step()
    assert sim.q[2] == pytest.approx(sim.mocap[0, 2] - 0.5, abs=1e-8) and sim.v[2] == pytest.approx(0.4, abs=1e-4)


def test_a_ball_sinks_at_the_speed_that_its_box_gives():
    text = '<mujoco><option viscosity="20"/><worldbody><body><freejoint/><geom type="box" size=".05 .05 .05" mass="1"/>'
    sim = robosim.Simulation(robosim.loads(text + "</body></worldbody></mujoco>"))
    sim.step(2000)
    assert sim.v[2] == pytest.approx(-9.81 / (3 * np.pi * 20 * 0.1), rel=1e-6)


def test_derivatives_and_inverse_dynamics_know_of_cables():
    sim, data = shaken_pair(RIG.format(option="", rest=CASES["over a ball"][1]), dt=1e-4)
    assert sim.step_derivatives().is_differenced
    needed = sim.dynamics.inverse(sim.q, sim.v, data.qacc, damping=True, springs=True)
    assert needed == pytest.approx(data.qfrc_actuator, abs=1e-6)
