"""Islands of many loose things, which get iterative solvers."""

import mujoco
import numpy as np
import pytest

import robosim

G, SIDE, WALL = 9.81, 3, 0.235
SHAPES = 'type="box" size=".045 .035 .03"', 'size=".05"', 'type="capsule" size=".03 .035"'


def bin_of(count, shapes=SHAPES, more="", rest=""):
    rng, parts = np.random.default_rng(0), ['<geom type="plane" size="1 1 1"/>']
    for at in (WALL + 0.02, -WALL - 0.02):
        parts.append(f'<geom type="box" size=".02 {WALL} .5" pos="{at} 0 .5"/>')
        parts.append(f'<geom type="box" size="{WALL} .02 .5" pos="0 {at} .5"/>')
    for i in range(count):
        x, y = 0.15 * (np.array([i % SIDE, i // SIDE % SIDE]) - 1) + rng.uniform(-0.01, 0.01, 2)
        pose = f'pos="{x} {y} {0.07 + 0.135 * (i // SIDE**2)}" euler="{rng.uniform(0, 90)} {rng.uniform(0, 90)} 0"'
        parts.append(f'<body {pose}><freejoint/><geom {shapes[i % len(shapes)]} mass=".5"/></body>')
    return f"<mujoco><worldbody>{''.join(parts)}{more}</worldbody>{rest}</mujoco>"


@pytest.mark.parametrize(("model", "overlap"), [("rigid", 1e-4), ("soft", 4e-3)])
def test_a_pile_settles_and_goes_on_from_a_saved_state(model, overlap):
    sim = robosim.Simulation(robosim.loads(bin_of(45)), constraint_model=model)
    energy = sim.energy()
    for _ in range(20):
        sim.step(50)
        energy, before = sim.energy(), energy
        assert energy < before + (1e-3 if model == "rigid" else 0.1)
    assert sim.statistics.unconverged == 0 and sim.statistics.iterations < 20 * sim.statistics.steps
    assert max(contact.depth for contact in sim.contacts()) < overlap and np.median(np.abs(sim.v)) < 0.02
    state = sim.save_state()
    sim.step(20)
    q = sim.q.copy()
    sim.restore_state(state)
    sim.step(20)
    assert (sim.q == q).all()


def test_a_step_of_a_soft_pile_is_mujocos():
    text = bin_of(40, SHAPES[1:2])
    model, sim = mujoco.MjModel.from_xml_string(text), robosim.Simulation(robosim.loads(text), constraint_model="soft")
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 400)
    sim.q, sim.v = data.qpos, data.qvel
    sim.step(), mujoco.mj_step(model, data)
    misses = np.abs(sim.v - data.qvel).reshape(-1, 6)[:, :3]
    assert data.ncon > 70 and misses.max() < 0.02 * G * sim.dt


@pytest.mark.filterwarnings("ignore:.*missed its tolerance")
def test_a_heavy_lid_rests_on_a_light_pile():
    lid = f'<body pos="0 0 .7"><freejoint/><geom type="box" size="{WALL - 0.01} {WALL - 0.01} .02" mass="50"/></body>'
    sim = robosim.Simulation(robosim.loads(bin_of(36, more=lid)))
    sim.step(1000)
    assert np.abs(sim.v[-6:-3]).max() < 5e-3 and max(contact.depth for contact in sim.contacts()) < 2e-4


def test_a_robot_that_presses_on_a_pile_feels_its_own_force():
    ram = """<body name="arm" pos="0 0 .7"><joint name="ram" type="slide" axis="0 0 -1" damping="20"/>
    <geom size=".01" pos="0 0 .1" mass="1"/><body name="pad"><joint axis="1 0 0" stiffness="50" damping="1"/>
    <geom type="box" size=".1 .1 .02" mass="1"/></body></body>"""
    sim = robosim.Simulation(robosim.loads(bin_of(36, more=ram)))
    sim.step(1200)
    lift = sum(
        contact.force[2] * ((contact.links[1] == "pad") - (contact.links[0] == "pad")) for contact in sim.contacts()
    )
    assert lift == pytest.approx(2 * G, rel=0.01) and sim.statistics.unconverged == 0
