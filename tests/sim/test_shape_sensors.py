"""Sensors of contacts, distances, ranges and pixels, against MuJoCo."""

from functools import cache

import mujoco
import numpy as np
import pytest

import robosim

LENS = 'sensorsize=".0064 .0048" focalpixel="5 6"'
WORLD = f"""<asset><mesh name="tent" vertex="-.2 -.1 0 .2 -.1 0 0 .2 0 0 0 .3"/></asset><worldbody>
<geom name="floor" type="plane" size="9 9 1" condim="6"/><site name="zone" type="box" size=".3 .3 .3" pos=".3 0 0"/>
<body name="dog" pos="0 0 .097" euler="0 1 20"><freejoint/>
<geom name="back" type="capsule" size=".1 .2" euler="0 90 0"/>
 <site name="nose" pos=".4 0 .1" euler="10 130 0" size=".02"/><site name="up"/>
 <body name="paw" pos="0 .4 0"><joint axis="1 0 0"/><geom name="pad" size=".1" gap=".01"/>
  <geom name="claw" size=".05" pos=".2 0 -.04" gap=".02"/></body></body>
<body name="ball" pos="-.2 .55 .18"><freejoint/><geom name="ball" size=".11"/></body>
<body name="crate" pos="1 .2 .6" euler="10 20 30"><freejoint/><geom name="crate" type="box" size=".1 .2 .15"/>
 <geom name="tent" type="mesh" mesh="tent" pos="0 -.6 0"/><geom name="drum" type="cylinder" size=".1 .1" pos="0 .5 0"/>
 </body>
<body pos="1.5 0 2"><camera name="plain" resolution="4 3" euler="5 20 0"/><camera name="lens" resolution="4 3" {LENS}/>
 <camera name="flat" resolution="3 3" projection="orthographic" fovy="2" euler="0 15 0"/></body></worldbody>"""
ALL = 'data="found force torque dist pos normal tangent linvel angvel"'
NET = 'data="found force torque dist pos normal tangent" reduce="netforce"'
SIDES = ['geom1="back" geom2="floor"', 'geom1="floor" body2="paw"', 'subtree1="dog"', 'body2="dog"', 'site="zone"', ""]
SIDES += ['subtree1="world" subtree2="dog"', 'geom1="ball" geom2="crate"', 'site="zone" geom2="floor"']
PAIRS = ['geom1="ball" geom2="crate"', 'geom1="crate" geom2="floor"', 'body1="crate" body2="paw"']
PAIRS += ['geom1="tent" geom2="back"', 'site1="nose" geom2="drum"', 'geom1="back" geom2="floor"']
EYES = 'site="nose"', 'site="up"', 'camera="plain"', 'camera="lens"', 'camera="flat"'
CONTACTS = [
    *(f'contact {sides} num="3"' for sides in SIDES),
    *(f'contact {sides} {ALL} reduce="mindist" num="5"' for sides in SIDES),
    *(f'contact {sides} data="force pos" reduce="maxforce" num="2"' for sides in SIDES[:3]),
    *(f"contact {sides} {NET}" for sides in SIDES),
]
OTHERS = [
    *(
        f'{kind} {pair} cutoff="{cutoff}"'
        for kind in ("distance", "normal", "fromto")
        for pair in PAIRS
        for cutoff in (0, 3)
    ),
    *(f'rangefinder {eye} data="dist dir origin point normal depth"' for eye in EYES),
    'rangefinder site="nose" data="dist normal" cutoff=".1"',
    *(f'camprojection site="nose" camera="{camera}"' for camera in ("plain", "lens")),
]
SENSORS = CONTACTS + OTHERS
TEXT = "<mujoco><default><geom solref='.02 1'/></default>{}<sensor>{}</sensor></mujoco>".format(
    WORLD, "".join(f'<{sensor} name="s{index}"/>' for index, sensor in enumerate(SENSORS))
)


@cache
def both():
    model = mujoco.MjModel.from_xml_string(TEXT)
    data, sim = mujoco.MjData(model), robosim.Simulation(robosim.loads(TEXT), constraint_model="soft")
    sim.v = data.qvel[:] = np.random.default_rng(0).uniform(-0.05, 0.05, model.nv)
    mujoco.mj_forward(model, data)
    return sim, data


@pytest.mark.parametrize("sensor", [sensor for sensor in SENSORS if 'rangefinder camera="lens"' not in sensor])
def test_each_reads_what_mujoco_reads(sensor):
    """MuJoCo's rangefinder puts a calibrated camera's rays off centre, so the next test takes that one."""
    (sim, data), index = both(), SENSORS.index(sensor)
    assert sim.sensor(f"s{index}") == pytest.approx(data.sensor(f"s{index}").data, rel=1e-3, abs=1e-3)


def test_a_calibrated_rangefinder_has_the_rays_of_a_pinhole():
    index = next(k for k, sensor in enumerate(SENSORS) if 'rangefinder camera="lens"' in sensor)
    x, y, z = both()[0].sensor(f"s{index}").reshape(3, 4, -1)[..., 1:4].T

    assert -x / z == pytest.approx(np.outer([-1.5, -0.5, 0.5, 1.5], [1, 1, 1]) / 5)
    assert -y / z == pytest.approx(np.outer([1, 1, 1, 1], [1, 0, -1]) / 6)


@pytest.mark.parametrize("constraint_model", ["rigid", "soft"])
def test_worlds_in_lanes_read_what_each_would_alone(constraint_model):
    """Two rigid contacts can squeeze each other with any force, so only the forces' sums are compared there."""
    robot = both()[0].robot
    batch = robosim.BatchSimulation(robot, 5, constraint_model=constraint_model)
    batch.q[:, 2] += np.linspace(0.004, 0.03, 5)
    batch.q[:, 15] += np.linspace(0, 0.3, 5)
    batch.step(25)
    is_compared = [constraint_model == "soft" or "force" not in s.data for s in robot.sensors for _ in range(s.size)]
    for state, readings, forces in zip(batch.save_state(), batch.sensordata, batch.contact_forces(), strict=True):
        sim = robosim.Simulation(robot, constraint_model=constraint_model)
        sim.restore_state(state)
        assert readings[is_compared] == pytest.approx(sim.sensordata[is_compared], rel=1e-3, abs=1e-2)
        assert forces == pytest.approx(sim.contact_forces(), abs=0.1)
    assert len(set(batch.sensor("s2")[:, 0])) > 1


def test_they_are_written_back(tmp_path):
    sim, data = both()
    assert not sim.robot.warnings and not robosim.save(sim.robot, tmp_path / "again.xml")
    assert robosim.diff(sim.robot, robosim.load(tmp_path / "again.xml")).is_same
    model = mujoco.MjModel.from_xml_path(str(tmp_path / "again.xml"))
    again = mujoco.MjData(model)
    again.qvel = data.qvel
    mujoco.mj_forward(model, again)
    assert again.sensordata == pytest.approx(data.sensordata, rel=1e-4, abs=1e-4)


def test_a_rigid_foot_is_found_only_while_it_touches():
    robot = robosim.loads("""<mujoco><worldbody><body name="foot" pos="0 0 .15"><freejoint/>
    <geom type="box" size=".1 .1 .05" mass="2"/></body></worldbody>
    <sensor><contact body1="world" body2="foot" data="found force" reduce="netforce"/></sensor></mujoco>""")
    run = robosim.Simulation(robot, ground=True).run(0.3, record=["sensordata"], every=5)
    assert not run.sensordata[run.time < 0.135].any()
    assert run.sensordata[run.time > 0.16] == pytest.approx(np.tile([4, 0, 0, 2 * 9.81], (14, 1)), abs=1e-3)


def test_the_distance_to_a_height_field():
    robot = robosim.loads("""<mujoco><asset><hfield name="ramp" nrow="2" ncol="2" size="1 1 2 .1" elevation="0 1 0 1"/>
    </asset><worldbody><geom name="ramp" type="hfield" hfield="ramp"/><site name="probe" size=".1" pos="0 .2 1.5"/>
    </worldbody><sensor><distance site1="probe" geom2="ramp" cutoff="1"/></sensor></mujoco>""")
    assert robosim.Simulation(robot).sensordata == pytest.approx([0.5 / np.sqrt(2) - 0.1])


@pytest.mark.parametrize(
    ("sensor", "message"),
    [
        ('contact data="force found"', "out of order"),
        ('contact geom1="back" body1="dog"', "one of geom1, body1, subtree1, site"),
        ('contact num="0"', "0 slots"),
        ('distance geom1="back"', "one of geom2, body2, site2"),
        ('contact subtree1="dgo"', "dgo"),
    ],
)
def test_a_sensor_that_makes_no_sense_is_refused(sensor, message):
    with pytest.raises(robosim.DescriptionError, match=message):
        robosim.loads(f"<mujoco>{WORLD}<sensor><{sensor}/></sensor></mujoco>")
