"""Sensors' delays and intervals, against MuJoCo."""

from functools import cache

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import robosim

TIMINGS = [
    "",
    'interval=".0025" nsample="3"',
    'interval=".004 -.0025" nsample="1"',
    'interval=".003" delay=".0045" nsample="3"',
    'delay=".003" nsample="3"',
    'delay=".0023" nsample="5" interp="linear"',
    'delay=".0033" nsample="6" interp="cubic"',
]
KINDS = 'jointpos joint="j"', 'gyro site="s"', 'actuatorfrc actuator="a"', 'force site="s"'
TEXT = """<mujoco model="bar"><option timestep=".001"/><worldbody>
<body><joint name="j" axis="0 1 0" solreflimit=".02 1"/>
<geom size=".1" pos=".2 0 0" mass="1"/><site name="s"/></body></worldbody>
<actuator><motor name="a" joint="j"/></actuator><sensor>{}</sensor></mujoco>""".format(
    "".join(f"<{kind} {timing}/>" for kind in KINDS for timing in TIMINGS)
)
CTRL = np.random.default_rng(0).normal(size=(30, 1))


def in_mujoco(model):
    data, rows = mujoco.MjData(model), []
    data.qpos[:] = 0.3
    for data.ctrl[:] in CTRL:
        mujoco.mj_step(model, data)
        rows.append(data.sensordata.copy())
    return np.array(rows)


@cache
def both():
    return robosim.loads(TEXT), in_mujoco(mujoco.MjModel.from_xml_string(TEXT))


def test_one_world_reads_what_mujoco_reads_whether_or_not_it_is_asked_in_every_step():
    robot, expected = both()
    for every in (1, 7):
        sim = robosim.Simulation(robot)
        sim.q = [0.3]
        for step, row in enumerate(CTRL):
            sim.ctrl = row
            if step % every == 0:
                assert_allclose(sim.sensordata[:35], expected[step, :35], atol=1e-9)
                # Our force has the speed of mid-step in its centripetal part.
                assert_allclose(sim.sensordata[35:], expected[step, 35:], atol=0.02)
            sim.step()


def test_worlds_of_different_ages_and_saved_states_keep_their_own_samples():
    robot = both()[0]
    sim, batch, other = robosim.Simulation(robot), robosim.BatchSimulation(robot, 3), robosim.Simulation(robot)
    batch.step(2)
    batch.reset(1)
    for each in (sim, batch):
        each.step(8)
    other.restore_state(state := batch.save_state(1)[0])
    run = robosim.rollout(robot, state, None, 4, record=["sensordata"])
    for each in (sim, batch, other):
        each.step(3)

    assert np.count_nonzero(sim.sensordata) > 20
    for readings in (batch.sensordata[1], other.sensordata, run.sensordata[0, -1]):
        assert_allclose(readings, sim.sensordata, atol=1e-12)


def test_they_are_written_back(tmp_path):
    robot, expected = both()
    robosim.save(robot, path := tmp_path / "bar.xml")

    assert robot.warnings == () and robosim.diff(robot, robosim.load(path)).is_same
    assert_allclose(in_mujoco(mujoco.MjModel.from_xml_path(str(path))), expected, atol=1e-9)


def test_any_robot_can_have_a_late_and_slow_sensor():
    sim = robosim.Simulation(robosim.load("arm").with_sensor("late", "clock", delay=0.004, period=0.01), dt=0.001)
    readings = sim.run(0.025, record=["sensordata"]).sensordata[1:, 0]

    assert_array_equal(np.rint(1000 * readings), [0] * 14 + [10] * 10 + [20])


def test_an_interval_that_mujoco_passes_over_is_warned_of():
    (warning,) = robosim.loads(TEXT.replace('nsample="1"', "", 1)).warnings
    assert "nsample" in warning.message
    with pytest.raises(robosim.DescriptionError, match="phase"):
        robosim.loads(TEXT.replace("-.0025", ".0025"))
