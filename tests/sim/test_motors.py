"""PID controllers, DC motors, muscles and delays against MuJoCo, and `with_pd_drives` against closed forms."""

import pickle

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import robosim
from robosim import Variation
from support.mechanisms import block, rig, started

ARM = """<mujoco model="arm"><option timestep=".001"/><worldbody><site name="top" pos=".05 0 .3"/>
<body><joint name="j" axis="0 1 0" range="-80 80" armature=".2"/><site name="tip" pos=".2 0 0"/>
<geom size=".1" pos=".1 0 0" mass="2" contype="0" conaffinity="0"/></body></worldbody>
<tendon><spatial name="t"><site site="top"/><site site="tip"/></spatial></tendon>
<actuator>{}</actuator><sensor><actuatorfrc actuator="a"/></sensor></mujoco>"""
MOTOR = 'dcmotor joint="j" nominal="2 5 4"'
CURVE = ".6 1.3 40 200 .4 1.7 2 1.1 1.4"
ACTUATORS = {
    "pd": 'pid joint="j" kp="10" kv="1" gear="1.5"',
    "pid": 'pid joint="j" kp="9" dampratio=".5" ki="80" imax=".01" slewmax="5" forcerange="-3 2"',
    "feed-forward": 'pid joint="j" kp="9" kv="1" input="pos vel ff" posrange="-.5 .5" ffrange="-.2 .3"',
    "speed first": 'pid tendon="t" kp="2" kv="9" input="vel ff"',
    "voltage": MOTOR,
    "two constants": 'dcmotor joint="j" motorconst="1 4" resistance="3" saturation="0 .2" gear="-2"',
    "inductance": f'{MOTOR} inductance="0 .004" saturation="2 0 300"',
    "torque-speed curve": f'{MOTOR} input="pos" controller="40 0 1 0 0 1"',
    "controller": f'{MOTOR} input="pos vel ff voltage" controller="10 100 1 5 .002 1.5" ctrlrange="-.8 .8"',
    "cogging": f'{MOTOR} cogging=".5 7 .2" saturation="1"',
    "heat": f'{MOTOR} thermal="2 .002 0 .04 20 25" saturation="1"',
    "heat and inductance": f'{MOTOR} thermal="2 0 .004 .04 20 25" inductance=".002" input="ff"',
    "friction": f'{MOTOR} lugre="300 1 .5 .8 .1"',
    "muscle": 'muscle tendon="t" lengthrange=".15 .45" scale="20"',
    "smooth muscle": 'muscle joint="j" lengthrange="-.2 .1" force="5" tausmooth=".4" range=".4 1.5" vmax="6"',
    "general muscle": f'general tendon="t" gaintype="muscle" biastype="muscle" gainprm="{CURVE}" biasprm="{CURVE}" '
    'lengthrange=".2 .35" dyntype="filter" dynprm=".02"',
    "muscle dynamics": 'general joint="j" dyntype="muscle" dynprm=".02 .05" gainprm="3"',
    "filter": 'position joint="j" kp="9" kv=".3" timeconst=".02"',
    "delay": 'motor joint="j" delay=".0123" nsample="20" ctrlrange="-.5 .5"',
    "linear delay": 'position joint="j" kp="5" delay=".0023" nsample="9" interp="linear" timeconst=".01"',
    "cubic delay": 'motor joint="j" delay=".0043" nsample="9" interp="cubic"',
    "short cubic delay": 'motor joint="j" delay=".0013" nsample="9" interp="cubic"',
    "short history": 'motor joint="j" delay=".02" nsample="5"',
    "delayed inputs": 'pid joint="j" kp="5" kv="1" delay=".005" nsample="5"',
}
WITH_STATE = ["pid", "controller", "heat and inductance", "friction", "smooth muscle", "delayed inputs"]


def arm(name):
    return ARM.format(f'<{ACTUATORS[name]} name="a"/>')


def commands(count):
    return np.random.default_rng(1).uniform(-1, 1, (8, count)).repeat(30, axis=0)


def in_mujoco(model):
    data, rows = mujoco.MjData(model), []
    for data.ctrl[:] in commands(model.nu):
        mujoco.mj_step(model, data)
        rows.append([*data.sensordata, *data.qvel])
    return np.array(rows)


def here(sim):
    rows = []
    for row in commands(len(sim.robot.actuators)):
        sim.ctrl = row
        force = sim.sensordata
        sim.step()
        rows.append([*force, *sim.v])
    return np.array(rows)


@pytest.mark.parametrize("name", ACTUATORS)
def test_forces_and_speeds_are_mujocos_and_survive_saving(name, tmp_path):
    robot, expected = robosim.loads(arm(name)), in_mujoco(mujoco.MjModel.from_xml_string(arm(name)))
    robosim.save(robot, path := tmp_path / "arm.xml")

    assert np.ptp(expected[:, 0]) > 0.3
    assert_allclose(here(robosim.Simulation(robot, constraint_model="soft")), expected, atol=1e-7)
    # The rigid model takes gains implicitly, which differs in the order of the step.
    assert_allclose(here(robosim.Simulation(robot))[:, 1], expected[:, 1], atol=0.03 * np.ptp(expected[:, 1]))
    assert robosim.diff(robot, robosim.load(path)).differences == ()
    assert [finding.code for finding in robosim.validate(path) if finding.severity != "note"] == []
    written = mujoco.MjModel.from_xml_path(str(path))
    written.opt.integrator = mujoco.mjtIntegrator.mjINT_EULER
    assert_allclose(in_mujoco(written), expected, atol=1e-7)


@pytest.mark.parametrize("name", [name for name, text in ACTUATORS.items() if text.startswith(("pid", "dcmotor"))])
def test_a_motor_that_mujoco_has_saved_is_the_same(name):
    spec = mujoco.MjSpec.from_string(arm(name).replace("<option", '<compiler savecanonical="true"/><option'))
    spec.compile()
    saved = spec.to_xml()

    assert "<general" in saved
    assert robosim.diff(robosim.loads(arm(name)), robosim.loads(saved), tolerance=1e-4).differences == ()


@pytest.mark.parametrize("name", WITH_STATE)
def test_lanes_and_saved_states_go_on_as_one_world_does(name, tmp_path):
    robot = robosim.loads(arm(name))
    ctrl, sim = commands(len(robot.actuators))[::10], robosim.Simulation(robot)
    for sim.ctrl in ctrl[:9]:
        sim.step(2)
    sim.save_state().save(tmp_path / "state.npz")
    state, batch = robosim.State.load(tmp_path / "state.npz"), robosim.BatchSimulation(robot, 3)
    (other := robosim.Simulation(robot)).restore_state(state)
    batch.restore_state(state, [1])
    for row in ctrl[9:]:
        for each in (sim, other, batch):
            each.ctrl = row
            each.step(2)
    run = robosim.rollout(robot, state, None, 2 * len(ctrl[9:]), ctrl=ctrl[None, 9:], hold=2)

    assert_array_equal(other.v, sim.v)
    assert_allclose([batch.v[1], run.v[0, -1]], [sim.v] * 2, atol=1e-12)


@pytest.mark.parametrize("muscle", ['joint="j" gear="-2"', 'tendon="t"'])
def test_a_muscles_range_and_force_are_found_as_mujoco_finds_them(muscle):
    text = ARM.format(f'<muscle name="a" {muscle}/>')
    model, found = mujoco.MjModel.from_xml_string(text), robosim.loads(text).actuators[0].muscle

    assert_allclose(found.length_range, model.actuator_lengthrange[0], rtol=2e-3)  # Its limits give a little.
    assert found.active.force == pytest.approx(200 / model.actuator_acc0[0])


@pytest.mark.parametrize("model", ["soft", "rigid"])
@pytest.mark.parametrize("name", ["pd", "pid", "heat and inductance", "friction", "muscle", "general muscle", "filter"])
def test_derivatives_have_the_activations_in_their_state_as_mujocos_do(name, model):
    theirs, sim = (
        mujoco.MjModel.from_xml_string(arm(name)),
        robosim.Simulation(robosim.loads(arm(name)), constraint_model=model),
    )
    data, size = mujoco.MjData(theirs), 2 + theirs.na
    data.ctrl[:] = sim.ctrl[:] = 0.3
    mujoco.mj_step(theirs, data, 9)
    sim.step(9)
    A, B, ours = np.zeros((size, size)), np.zeros((size, theirs.nu)), sim.step_derivatives()
    mujoco.mjd_transitionFD(theirs, data, 1e-6, True, A, B, None, None)

    assert len(ours.activations) == theirs.na and ours.B_tau.shape == (size, 1)
    assert_allclose(np.c_[ours.A, ours.B], np.c_[A, B], rtol=1e-4 if model == "soft" else 0.05, atol=1e-4)


def test_a_keyframe_has_every_input():
    text = arm("pid").replace("</mujoco>", '<keyframe><key name="k" ctrl="1 2" act="0 0"/></keyframe></mujoco>')
    robot = robosim.loads(text)

    assert [actuator.name for actuator in robot.actuators] == ["a", "a.vel"]
    assert (robot.keyframes["k"].ctrl.tolist(), robot.warnings) == ([1, 2], ())
    assert [actuator.kind for actuator in robot.with_drives("torque").actuators] == ["motor"]


@pytest.mark.parametrize(
    ("actuator", "cause"),
    [
        ('dcmotor resistance="2"', "motor constant"),
        ('pid input="vel pos"', "out of order"),
        ('pid input="vel" ki="2"', "no input to work on"),
        ('dcmotor nominal="1 1 1" thermal="1"', "incomplete"),
        ('motor delay="-1"', "negative"),
    ],
)
def test_a_motor_that_cannot_work_is_refused(actuator, cause):
    with pytest.raises(robosim.DescriptionError, match=cause):
        robosim.loads(ARM.format(f'<{actuator} joint="j" name="a"/>'))


def wheel(inertia=1.0, joint=""):
    return rig(block("a", joint, inertia, kind="hinge")).with_joints(effort_limit=10, velocity_limit=4)


@pytest.mark.parametrize("model", ["rigid", "soft"])
def test_a_pd_drive_sums_its_inputs_within_one_limit_and_aims_beyond_the_range(model):
    robot = wheel(1e6, 'range="-1 1"').with_pd_drives(2, 0.5, inputs="pos vel ff")
    batch = robosim.BatchSimulation(robot, 2, constraint_model=model)
    batch.ctrl = [[3, 2, -1.5], [3, 2, 9]]

    assert [actuator.name for actuator in robot.actuators] == ["a", "a.vel", "a.ff"]
    assert_allclose(batch.efforts()[:, 0], [5.5, 10], rtol=1e-6)


@pytest.mark.parametrize("model", ["rigid", "soft"])
@pytest.mark.parametrize("inertia", [1e-3, 0.2])
def test_a_loaded_joint_settles_on_its_torque_speed_curve(model, inertia):
    robot = wheel(inertia).with_pd_drives(50, 1, stall_torque=20)
    variation = Variation(motor_speed=[1, 2, 1], motor_strength=[1, 1, 0.5])
    batch = robosim.BatchSimulation(robot, 3, variation=variation, constraint_model=model, dt=0.005)
    batch.ctrl, batch.tau = [-100], [4]
    batch.step(400)

    assert_allclose(batch.v[:, 0], [-4 * (1 - 4 / 20), -8 * (1 - 4 / 20), -4 * (1 - 4 / 10)], rtol=1e-6)


@pytest.mark.parametrize("options", [{}, {"constraint_model": "soft"}, {"integrator": "rk4"}])
def test_the_mean_effort_is_what_changed_the_momentum(options):
    robot = wheel(2.0).with_pd_drives(30, 2, delay=0.004)
    for sim in (robosim.Simulation(robot, **options), robosim.BatchSimulation(robot, 2, **options)):
        sim.step(3)
        sim.ctrl, sim.tau = [0.4], [0.3]
        sim.step(250)

        assert_allclose(sim.efforts(mean=True), 2.0 * sim.v / 0.25, rtol=5e-3 if options else 1e-9)


def test_each_joint_of_each_world_has_its_own_delay_which_may_grow():
    robot = rig(block("a") + block("b")).with_pd_drives(0, 0, delay={"b": 0.002}, inputs="ff")
    batch = robosim.BatchSimulation(robot, 2, variation=Variation(action_delay={"a": [0, 0.003]}))
    batch.reset([0], variation=Variation(action_delay={"a": [0.02]}))
    batch.step(1)
    batch.ctrl = [1, 1]
    batch.step(10)
    state, batch = batch.save_state(1)[0], pickle.loads(pickle.dumps(batch))
    batch.step(20)
    (sim := robosim.Simulation(robot)).restore_state(state)
    sim.step(20)

    assert_allclose(batch.v, [[0.010, 0.028], [0.027, 0.028]], atol=1e-12)
    assert_allclose(sim.v, [0.027, 0.028], atol=1e-12)


def test_a_command_on_its_way_keeps_a_robot_awake():
    sim = started(wheel().with_pd_drives(5, 1, delay=1.0), sleeping=True)
    sim.step(1)
    sim.ctrl = [1]
    sim.step(1100)

    assert sim.v[0] > 0.1


@pytest.mark.parametrize(
    ("given", "cause"),
    [({"kp": {}}, "no kp"), ({"inputs": "ff pos"}, "in that order"), ({"stall_torque": 3}, "no_load_speed")],
)
def test_pd_drives_name_what_they_lack(given, cause):
    with pytest.raises(ValueError, match=cause):
        rig(block("a")).with_pd_drives(**{"kp": 1, "kv": 1} | given)
