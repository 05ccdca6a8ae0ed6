"""MJCF's sensors, against MuJoCo."""

import mujoco
import numpy as np
import pytest

import robosim

BODIES = """<geom type="plane" size="9 9 1" pos="0 0 -2"/><site name="mast" pos="0 0 1" euler="5 10 15"/>
<site name="room" type="box" size="2 2 2"/><site name="cupboard" type="capsule" size=".1 .1" pos="0 0 1"/>
<body name="trunk" pos="0.5 0.2 0"><freejoint/><geom name="shell" type="box" size=".1 .2 .06" euler="0 0 20"/>
 <site name="imu" pos=".03 -.02 .08" euler="20 -10 40"/><site name="eye" euler="170 0 0"/>
 <body name="leg" pos=".1 0 0"><joint name="hip" axis="0 1 0" stiffness="2" armature=".01" range="-90 90"/>
  <geom type="capsule" fromto="0 0 0 .3 0 0" size=".03"/>
  <body name="cell" pos=".35 0 0"><geom size=".02"/><site name="cuff" euler="0 30 0"/>
   <body name="foot" pos=".1 0 0"><joint name="ankle" type="ball"/><geom type="box" size=".04 .02 .01" pos=".03 0 0"/>
    <site name="toe" pos=".07 0 0"/></body></body></body></body>"""
REST = """<tendon><spatial name="string"><site site="mast"/><site site="toe"/></spatial></tendon>
<actuator><position name="servo" joint="hip" kp="4" kv=".2" gear="2"/>
<motor name="winch" tendon="string"/></actuator>"""
SEEN = 'objtype="site" objname="toe"', 'objtype="body" objname="foot" reftype="site" refname="imu"'
SEEN += ('objtype="geom" objname="shell" reftype="xbody" refname="leg"',)
SENSORS = [
    *(f'{kind} site="imu"' for kind in ("accelerometer", "gyro", "velocimeter", "magnetometer")),
    *(f"frame{kind} {ends}" for kind in ("pos", "quat", "xaxis", "yaxis", "linvel", "angvel") for ends in SEEN),
    *(f"{kind} {SEEN[0]}" for kind in ("framelinacc", "frameangacc")),
    *(f'{kind} site="{site}"' for kind in ("force", "torque") for site in ("cuff", "toe")),
    *(f'joint{kind} joint="hip"' for kind in ("pos", "vel", "actuatorfrc", "limitpos", "limitvel", "limitfrc")),
    *(f'tendon{kind} tendon="string"' for kind in ("pos", "vel", "actuatorfrc")),
    *(f'actuator{kind} actuator="{name}"' for kind in ("pos", "vel", "frc") for name in ("servo", "winch")),
    *(f'subtree{kind} body="{link}"' for kind in ("com", "linvel", "angmom") for link in ("trunk", "cell", "world")),
    *(f'insidesite site="{zone}" {SEEN[0]}' for zone in ("room", "cupboard")),
    *('ballquat joint="ankle"', 'ballangvel joint="ankle"', 'rangefinder site="eye"', 'rangefinder site="mast"'),
    *('gyro site="imu" cutoff=".1"', "clock", "e_potential", "e_kinetic"),
]


@pytest.fixture(scope="module")
def pair():
    sensors = "".join(f'<{sensor} name="s{index}"/>' for index, sensor in enumerate(SENSORS))
    text = f"<mujoco><worldbody>{BODIES}</worldbody>{REST}<sensor>{sensors}</sensor></mujoco>"
    model, rng = mujoco.MjModel.from_xml_string(text), np.random.default_rng(0)
    data = mujoco.MjData(model)
    mujoco.mj_integratePos(model, data.qpos, rng.uniform(-0.3, 0.3, model.nv), 1)
    data.qvel[:], data.ctrl[:], data.time = rng.uniform(-1, 1, model.nv), (0.3, -0.5), 2.0
    data.xfrc_applied[-1] = 0.1, 0.2, -0.3, 0, 0, 0
    mujoco.mj_forward(model, data)
    sim = robosim.Simulation(robosim.loads(text), dt=1e-7)
    sim.q, sim.v, sim.ctrl, sim.time = data.qpos, data.qvel, data.ctrl, data.time
    sim.body("foot").apply_central_force((0.1, 0.2, -0.3))
    return sim, data


@pytest.mark.parametrize("index", range(len(SENSORS)), ids=SENSORS)
def test_each_reads_what_mujoco_reads(pair, index):
    ours, theirs = pair[0].sensor(f"s{index}"), pair[1].sensor(f"s{index}").data
    sign = np.sign(ours @ theirs) if SENSORS[index].startswith("framequat") else 1
    assert sign * ours == pytest.approx(theirs, rel=1e-3, abs=1e-3)


def test_batches_and_recordings_read_the_same(pair, tmp_path):
    sim = robosim.Simulation(pair[0].robot, dt=1e-7)
    sim.restore_state(state := pair[0].save_state())
    batch, wanted = robosim.BatchSimulation(sim.robot, 5, dt=sim.dt), sim.sensordata
    batch.restore_state(state)
    assert batch.sensordata[4] == pytest.approx(wanted, abs=1e-6)
    rolled = robosim.rollout(sim.robot, state, None, 2, dt=sim.dt, record=["sensordata"])
    run = sim.run(2e-7, record=["sensordata"])
    assert rolled.sensordata[0] == pytest.approx(run.sensordata, abs=1e-6)
    assert run.sensordata[1] == pytest.approx(wanted, abs=1e-5)
    run.save(tmp_path / "run.npz"), run.save(tmp_path / "run.csv")
    assert (robosim.Trajectory.load(tmp_path / "run.npz").sensor("s1") == run.sensor("s1")).all()
    assert "s1.sensor2" in (tmp_path / "run.csv").read_text().splitlines()[0]


def test_touch_and_a_limit_bear_the_weight():
    text = """<mujoco><worldbody><body pos="0 0 .05"><freejoint/><geom type="box" size=".2 .1 .05" mass="4"/>
    <site name="half" type="box" size=".1 .2 .02" pos=".15 0 -.05"/><site name="top" size=".01" pos="0 0 .05"/></body>
    <body pos="1 0 1"><joint name="rail" type="slide" range="0 1"/><geom size=".1" mass="3"/></body></worldbody>
    <sensor><touch site="half"/><touch site="top"/><jointlimitfrc joint="rail"/></sensor></mujoco>"""
    robot = robosim.loads(text)
    for sim in (robosim.Simulation(robot, ground=True), robosim.BatchSimulation(robot, 3, ground=True)):
        sim.step(300)
        assert np.atleast_2d(sim.sensordata)[-1] == pytest.approx([2 * 9.81, 0, 3 * 9.81], abs=1e-2)


def test_an_imu_feels_the_force_of_the_last_step():
    robot = robosim.objects.sphere(0.1, mass=1.0, name="drone")
    sim, batch = robosim.Simulation(robot), robosim.BatchSimulation(robot, 2)
    sim.body("drone").apply_central_force((0, 0, 9.81)), batch.apply_force("drone", (0, 0, 9.81))
    sim.step(), batch.step()
    state = sim.save_state()
    assert sim.imu("drone").acceleration[2] == pytest.approx(9.81) == batch.imu("drone").acceleration[1, 2]
    sim.step(), batch.step()
    assert sim.v[2] == pytest.approx(-9.81e-3) == batch.v[1, 2]
    assert sim.imu("drone").acceleration[2] == pytest.approx(0, abs=1e-9) == batch.imu("drone").acceleration[1, 2]
    sim.restore_state(state)
    assert sim.imu("drone").acceleration[2] == pytest.approx(9.81)
