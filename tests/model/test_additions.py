"""Sensors, actuators and contact pairs that are added in code do what those of a file do."""

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose

import robosim

SCENE = """<mujoco><option timestep="0.001"/><worldbody>
  <geom name="floor" type="plane" size="1 1 1" contype="0" conaffinity="0"/>
  <camera name="eye" pos="0 0 3" resolution="2 2"/>
  <body name="crate" pos="0 0 0.1"><freejoint name="loose"/><geom name="hull" type="box" size=".1 .1 .1" mass="2"/>
    <site name="lid" pos="0.02 0 0.1" euler="10 20 30"/></body>
  <body name="lever" pos="1 0 1"><joint name="pivot" axis="0 1 0"/><geom size=".05" pos=".2 0 0"/>
    <site name="lever" pos=".2 0 0"/></body>
</worldbody>{}</mujoco>"""
BARE = robosim.loads(SCENE.format(""))


def test_added_sensors_and_actuators_act_as_mujocos():
    robot = (
        BARE.with_actuator("thruster", site="lid", gear=(0, 0, 1, 0, 0, 0.1), control_range=(0, 30))
        .with_actuator("servo", joint="pivot", gear=2, gain=3, bias=(0.1, -3), force_range=(-9, 9))
        .with_sensor("spin", "gyro", "lid", cutoff=0.5)
        .with_sensor("angle", "jointpos", "pivot")
        .with_sensor("apart", "framepos", ("site", "lever"), "hull")
        .with_sensor("depths", "rangefinder", "eye", data="dist")
        .with_sensor("push", "actuatorfrc", "servo")
    )
    text = SCENE.format("""<actuator><motor name="thruster" site="lid" gear="0 0 1 0 0 .1" ctrlrange="0 30"/>
      <general name="servo" joint="pivot" gear="2" gainprm="3" biastype="affine" biasprm=".1 -3" forcerange="-9 9"/>
      </actuator><sensor><gyro site="lid" cutoff=".5"/><jointpos joint="pivot"/>
      <framepos objtype="site" objname="lever" reftype="geom" refname="hull"/><rangefinder camera="eye"/>
      <actuatorfrc actuator="servo"/></sensor>""")
    model, sim = mujoco.MjModel.from_xml_string(text), robosim.Simulation(robot)
    data = mujoco.MjData(model)
    data.ctrl = sim.ctrl = 40, 0.2
    data.qvel = sim.v = np.linspace(0.1, 0.9, 7)
    mujoco.mj_forward(model, data)
    assert_allclose(sim.sensordata, data.sensordata, atol=0.01)  # The servo's force is that at the end of the step.
    sim.step()
    assert_allclose(sim.acceleration, data.qacc, rtol=0.01, atol=0.02)
    assert robot.site("lid").link == "crate" and robot.options.timestep == 0.001


@pytest.mark.parametrize("names", [("floor", "hull"), ("crate", "floor")])
def test_an_added_pair_collides_despite_the_masks_and_with_its_own_friction(names):
    sim = robosim.Simulation(BARE.with_contact_pair(*names, friction=0.9).with_contact_pair(*names, friction=0.2))
    sim.v[0] = 2.0
    run = sim.run(0.2, record=["contacts"])
    assert sim.acceleration[0] == pytest.approx(-0.2 * 9.81, rel=1e-3)
    assert {(c.links, c.shapes) for c in run.contacts[-1]} == {(("world", "crate"), ("floor", "hull"))}


def test_a_pair_names_the_shapes_that_had_no_name_and_a_stored_run_keeps_them(tmp_path):
    sim = robosim.Simulation(BARE.with_contact_pair("lever", "crate"), ground=True)
    assert sim.robot.link("lever").collisions[0].name
    sim.run(0.01, record=["contacts"]).save(tmp_path / "run.npz")
    assert robosim.Trajectory.load(tmp_path / "run.npz").contacts[-1][0].shapes == ("ground", "hull")


@pytest.mark.parametrize("options", [{}, {"integrator": "rk4"}, {"constraint_model": "soft"}])
def test_the_acceleration_is_the_last_change_of_velocity_in_one_world_and_in_many(options):
    for sim in (robosim.Simulation(BARE, **options), robosim.BatchSimulation(BARE, 2, **options)):
        assert not sim.acceleration.any()
        sim.step(20)
        before = sim.v.copy()
        sim.step()
        change, sim.v = sim.v - before, before * 0
        assert_allclose(sim.acceleration, change / sim.dt, atol=1e-9)


def test_values_can_be_given_by_name():
    arm = robosim.load("arm")
    changed = arm.with_joints(friction=0.3, damping={"elbow": 7.0}, lower={"elbow": 10.0}, upper={"elbow": 11.0})
    elbow, gripper = changed.joint("elbow"), changed.joint("gripper")
    assert (elbow.damping, elbow.friction, elbow.lower, elbow.upper) == (7.0, 0.3, 10.0, 11.0)
    assert (gripper.damping, gripper.friction) == (arm.joint("gripper").damping, 0.3)
    assert BARE.with_links(mass={"crate": 5.0}).mass == pytest.approx(BARE.mass + 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda r: r.with_sensor("s", "gyros", "lid"), "gyro"),
        (lambda r: r.with_sensor("s", "gyro"), "name of its site"),
        (lambda r: r.with_sensor("s", "gyro", "lids"), "'lid'"),
        (lambda r: r.with_sensor("s", "framepos", "lever"), "ambiguous"),
        (lambda r: r.with_sensor("s", "jointpos", "loose"), "free joint"),
        (lambda r: r.with_sensor("s", "contact", data=["force", "found"]), "in this order"),
        (lambda r: r.with_actuator("a"), "one thing"),
        (lambda r: r.with_actuator("a", joint="pivot", gain=(1, 2, 3, 4)), "3 finite numbers"),
        (lambda r: r.with_contact_pair("crate", "hull"), "share a shape"),
        (lambda r: r.with_joints("pivot", damping={"loose": 1}), "not among"),
        (lambda r: r.with_joints(damping={"pivo": 1}), "'pivot'"),
    ],
)
def test_a_mistake_is_named(change, message):
    with pytest.raises((ValueError, KeyError), match=message):
        change(BARE)
