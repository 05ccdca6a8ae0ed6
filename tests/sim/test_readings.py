"""Readings are the same for one world and for many, whatever was read before them."""

import itertools
import warnings

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import robosim
from robosim import objects
from support.mechanisms import toys

BEAM = """<mujoco><worldbody><body name="beam" pos="0 0 1"><joint name="hinge" axis="0 1 0"/><site name="root"/>
  <geom type="box" size=".5 .02 .02" pos="{center} 0 0" mass="3"/></body></worldbody>
  <equality><connect name="pin" body1="beam" anchor="1 0 0"/></equality>
  <sensor><accelerometer name="imu" site="root"/><force name="cell" site="root"/>
    <gyro name="gyro" site="root"/></sensor>
</mujoco>"""
TWO_LINKS = """<mujoco><worldbody><body name="upper"><joint axis="0 1 0"/><geom size=".05" pos=".2 0 0" mass="1"/>
  <body name="lower" pos=".4 0 0"><joint axis="0 0 1"/><geom size=".05" pos="{center}" mass="2"/></body>
  </body></worldbody>
  <sensor><framepos objtype="body" objname="lower"/><framelinvel objtype="body" objname="lower"/>
  <framepos objtype="xbody" objname="upper" reftype="body" refname="lower"/>
  <subtreecom body="upper"/></sensor></mujoco>"""


def one_and_many(robot, **options):
    return robosim.Simulation(robot, **options), robosim.BatchSimulation(robot, 3, **options)


@pytest.mark.parametrize("center", [0.25, 0.5])
@pytest.mark.parametrize("order", list(itertools.permutations(["imu", "cell", "gyro"])))
def test_a_force_sensor_in_a_loop_reads_its_share_by_the_lever_rule(center, order):
    for sim in one_and_many(robosim.loads(BEAM.format(center=center))):
        sim.step(50)
        read = {name: np.atleast_2d(sim.sensor(name))[-1] for name in order}
        assert read["cell"][2] == pytest.approx(3 * 9.81 * (1 - center), rel=1e-5)
        assert read["imu"][2] == pytest.approx(9.81, rel=1e-5)
        assert np.ravel(sim.joint_wrench("hinge").force)[-1] == pytest.approx(read["cell"][2])


def test_frames_at_a_centre_of_mass_follow_its_variation():
    variation = robosim.Variation(center_of_mass_shift={"lower": [[0, 0, 0], [0.1, 0.03, -0.02]]})
    batch = robosim.BatchSimulation(robosim.loads(TWO_LINKS.format(center=".1 0 0")), 2, variation=variation)
    batch.q, batch.v = (0.5, -0.7), (2.0, 1.0)
    for world, center in enumerate([".1 0 0", ".2 .03 -.02"]):
        data = mujoco.MjData(model := mujoco.MjModel.from_xml_string(TWO_LINKS.format(center=center)))
        data.qpos, data.qvel = batch.q[world], batch.v[world]
        mujoco.mj_forward(model, data)
        assert_allclose(batch.sensordata[world], data.sensordata, atol=1e-12)


def test_a_gliding_mocap_link_has_its_velocity():
    ball = objects.sphere(0.1, mass=1.0)
    sim = robosim.Simulation(objects.box((1, 1, 0.02), name="tray", mocap=True).attach(ball, None, (0, 0, 3)))
    tray = sim.body("tray")
    for k in range(1, 6):
        sim.mocap[0] = 0.004 * k, 0, 0, np.cos(0.01 * k), 0, 0, np.sin(0.01 * k)
        sim.step(20 if k < 5 else 7)
    assert_allclose([tray.linear_velocity, tray.angular_velocity], [[0.2, 0, 0], [0, 0, 1]], atol=1e-4)


def test_a_batch_reads_what_each_lone_world_reads():
    sim, batch = one_and_many(toys(), ground=True)
    sim.step(300), batch.step(300)
    assert batch.energy() == pytest.approx([sim.energy()] * 3)
    assert_array_equal([batch.statistics.steps, batch.statistics.unconverged], [[300] * 3, [0] * 3])
    for contacts in batch.contacts():
        assert [contact.links for contact in contacts] == [contact.links for contact in sim.contacts()]
        assert_allclose([c.force for c in contacts], [c.force for c in sim.contacts()], atol=1e-3)
    on_ground = sum(contact.force[2] for contact in batch.contacts()[2] if contact.links[0] == "world")
    assert on_ground == pytest.approx(2.3 * 9.81, rel=1e-3)


def test_one_world_of_a_batch_goes_on_alone_and_back():
    sim, batch = one_and_many(toys(), ground=True)
    batch.v[1, 0] = 0.5
    batch.step(100)
    states = batch.save_state()
    sim.restore_state(states[1])
    sim.step(50), batch.step(50)
    assert_allclose(sim.q, batch.q[1], atol=1e-6)
    ahead = batch.q.copy()
    batch.restore_state(states)
    batch.step(50)
    assert_array_equal(batch.q, ahead)


def test_the_solver_keeps_to_its_options():
    def statistics(**options):
        sim = robosim.Simulation(toys(), ground=True, **options)
        sim.v[[0, 4]] = 1.0, 3.0
        with warnings.catch_warnings(action="ignore"):
            sim.step(300)
        return sim.statistics

    usual, loose, cut_short = statistics(), statistics(tolerance=1e-2), statistics(max_iterations=1)
    assert loose.iterations < usual.iterations and usual.unconverged == loose.unconverged == 0 < cut_short.unconverged


@pytest.mark.parametrize("options", [{"tolerance": 0.0}, {"tolerance": np.nan}, {"max_iterations": 2.5}])
def test_bad_options_of_the_solver_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        robosim.Simulation(toys(), **options)
