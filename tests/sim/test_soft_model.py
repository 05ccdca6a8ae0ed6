"""The soft constraint model against MuJoCo, whose model it is, and against closed forms."""

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import robosim
from robosim import objects
from robosim.model.core import description_of
from support.mechanisms import toys

G = 9.81
STATED = '<default><geom solref=".015 .9"/></default>'
FLOOR = '<geom name="floor" type="plane" size="3 3 1" {}/>'
BALL = '<body pos="0 0 .0405"><freejoint/><geom name="ball" size=".04" mass=".7" {}/></body>'
BOX = '<body pos="0 0 .021"><freejoint/><geom name="box" type="box" size=".05 .03 .02" {}/></body>'
STICK = '<body pos="0 0 .03" euler="0 88 30"><freejoint/><geom name="stick" type="capsule" size=".02 .1"/></body>'
ARM = """<site name="post" pos=".5 .1 1.4"/><body name="upper" pos="0 0 1"><joint name="shoulder" axis="0 1 0" {0}/>
  <geom type="capsule" fromto="0 0 0 .3 0 0" size=".02" contype="0"/>
  <body name="lower" pos=".3 0 0"><joint name="elbow" axis="0 1 .3" {0}/><site name="tip" pos=".2 0 .1"/>
    <geom type="capsule" fromto="0 0 0 .2 0 .1" size=".02" contype="0"/></body></body>"""
LOOSE = '<body name="loose" pos=".5 0 1.1" euler="10 20 30"><freejoint/><geom type="box" size=".03 .04 .05"/></body>'
SUM = (
    '<tendon><fixed name="sum" {}><joint joint="shoulder" coef=".6"/><joint joint="elbow" coef="-1"/></fixed></tendon>'
)
ROPE = '<tendon><spatial name="rope" {}><site site="post"/><site site="tip"/></spatial></tendon>'
SERVO = '<actuator><position joint="elbow" kp="20" kv=".5"/><position tendon="sum" kp="9" kv=".2"/></actuator>'
GEARED = 'armature=".05" damping=".4" frictionloss=".2"'
SLOPE, ELLIPTIC = 'gravity="2 1 -9"', 'gravity="2 1 -9" cone="elliptic"'


def pair(attributes, of="stick"):
    return f'<contact><pair geom1="floor" geom2="{of}" {attributes}/></contact>'


def equality(element):
    return f"<equality><{element}/></equality>"


# The option's attributes, the world, and what follows it.
SCENES = {
    "pyramid": (SLOPE, FLOOR.format("") + BOX.format(""), ""),
    "ellipse": (ELLIPTIC, FLOOR.format("") + BOX.format(""), ""),
    "sliding in a pyramid": ('gravity="6 4 -6" impratio="3"', FLOOR.format("") + BOX.format('friction=".3"'), ""),
    "sliding in an ellipse": ('gravity="6 4 -6" cone="elliptic" impratio="20"', FLOOR.format("") + STICK, ""),
    "frictionless": (SLOPE, FLOOR.format('condim="1"') + BOX.format('condim="1"'), ""),
    "torsion": (SLOPE, FLOOR.format("") + BALL.format('condim="4" friction="1 .03"'), ""),
    "rolling in a pyramid": (SLOPE, FLOOR.format("") + BALL.format('condim="6" friction="1 .03 .004"'), ""),
    "rolling in an ellipse": (ELLIPTIC, FLOOR.format("") + BALL.format('condim="6" friction="1 .03 .004"'), ""),
    "margins": (SLOPE, FLOOR.format('margin=".004"') + BALL.format('margin="-.001" gap=".002"'), ""),
    "a broken power": ("", FLOOR.format('solimp=".2 .9 .004 .3 3.7"') + BALL.format('solimp="0 .8 .002"'), ""),
    "no width": ("", FLOOR.format('solimp=".5 .9 0" priority="2"') + BALL.format(""), ""),
    "direct against standard": ("", FLOOR.format('solref="-3000 -20"') + BALL.format(""), ""),
    "in series": ('solmix="series"', FLOOR.format('solref=".05 .4" solimp=".5 .7 .01"') + BALL.format(""), ""),
    "direct in series": ('solmix="series"', FLOOR.format('solref="-3000 -20"') + BALL.format(""), ""),
    "least friction": (SLOPE + ' fricmix="min"', FLOOR.format('friction=".1"') + BOX.format(""), ""),
    "mean friction": (SLOPE + ' fricmix="geometric"', FLOOR.format('friction=".01"') + BOX.format(""), ""),
    "a skate": (ELLIPTIC, FLOOR.format("") + STICK, pair('friction=".05 1" margin=".002" solreffriction=".05 1"')),
    "a skate in a pyramid": (SLOPE, FLOOR.format("") + STICK, pair('friction=".05 1" solref=".03 1"')),
    "balls on each other": (SLOPE, FLOOR.format("") + BALL.format("") + STICK.replace("0 0 .03", "0 0 .101"), ""),
    "limits with a margin": ("", ARM.format('range="-20 10" margin=".05" solimplimit=".5 .99 .02"'), ""),
    "dry friction": ("", ARM.format('frictionloss="2" solreffriction=".05 1" solimpfriction=".7"'), ""),
    "a tendon's limit and friction": ("", ARM.format(""), SUM.format('range="-.1 .1" frictionloss=".1" margin=".02"')),
    "a rope": ("", ARM.format(""), ROPE.format('range="0 .35"')),
    "a coupling": ("", ARM.format(""), equality('joint joint1="elbow" joint2="shoulder" polycoef="0 -2 .5 0 0"')),
    "a held tendon": ("", ARM.format(""), SUM.format("") + equality('tendon tendon1="sum" solref=".05 .5"')),
    "a connect": ("", ARM.format("") + LOOSE, equality('connect body1="lower" body2="loose" anchor=".2 0 .1"')),
    "a hinge of two connects": (
        "",
        ARM.format("") + LOOSE,
        "".join(equality(f'connect body1="loose" body2="lower" anchor="{x} .05 0"') for x in (-0.03, 0.04)),
    ),
    "a weld": ("", ARM.format("") + LOOSE, equality('weld body1="lower" body2="loose" torquescale=".1"')),
    "damping under Euler": ("", ARM.format(GEARED), SUM.format('damping=".1"') + SERVO),
    "damping under implicitfast": ('integrator="implicitfast"', ARM.format(GEARED), SUM.format('damping="3"') + SERVO),
    "heavy damping on a weld": ("", ARM.format('damping="30"'), equality('weld body1="lower"')),
}


def text_of(options, world, rest, flags=""):
    return f"<mujoco>{STATED}<option {options}>{flags}</option><worldbody>{world}</worldbody>{rest}</mujoco>"


def misses_of_steps(text, steps=120):
    """Return how far each step from MuJoCo's state ends from its next, in speeds and as a share of the change."""
    model, sim = mujoco.MjModel.from_xml_string(text), robosim.Simulation(robosim.loads(text))
    model.opt.tolerance, data, misses = 1e-14, mujoco.MjData(model), []
    data.qvel, data.ctrl = np.random.default_rng(0).normal(size=model.nv) * 0.1, 0.2
    for _ in range(steps):
        sim.reset()
        sim.q, sim.v, sim.ctrl, before = data.qpos, data.qvel, data.ctrl, data.qvel.copy()
        sim.step(), mujoco.mj_step(model, data)
        misses.append(np.abs(sim.v - data.qvel).max() / (np.abs(data.qvel - before).max() + G * sim.dt))
    assert sim.statistics.unconverged == 0 and data.nefc + sum(misses) > 0
    return np.array(misses)


@pytest.mark.parametrize("name", SCENES)
def test_a_step_is_mujocos(name):
    # What turns fast takes the midpoint rule here, which MuJoCo does not.
    misses = misses_of_steps(text_of(*SCENES[name]))
    assert misses.max() < 2e-2 and np.quantile(misses, 0.1) < 1e-5


@pytest.mark.parametrize(
    ("options", "flag"),
    [
        ("", 'eulerdamp="disable"'),
        ('timestep=".01"', 'refsafe="disable"'),
        ('o_solref=".04 .5" o_solimp=".6 .7 .01" o_margin=".003" o_friction=".1 .1"', 'override="enable"'),
    ],
)
def test_flags_mean_what_they_do_in_mujoco(options, flag):
    world = FLOOR.format("") + BOX.format("") + ARM.format(GEARED)
    assert np.median(misses_of_steps(text_of(f"{SLOPE} {options}", world, "", f"<flag {flag}/>"), 40)) < 1e-6


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.floats(0.005, 0.1), st.floats(0.3, 2), st.floats(0.3, 0.99), st.floats(0.01, 100))
def test_a_ball_sinks_by_the_closed_form_whatever_its_mass(time_constant, ratio, impedance, mass):
    softness = f'solref="{time_constant} {ratio}" solimp="{impedance} {impedance} .001" priority="1" condim="1"'
    ball = f'<body pos="0 0 1"><freejoint/><geom size="1" mass="{mass}" {softness}/></body>'
    sim = robosim.Simulation(robosim.loads(text_of("", FLOOR.format("") + ball, "")))
    sim.step(5000)
    assert 1 - sim.q[2] == pytest.approx(G * (1 - impedance) * (time_constant * ratio) ** 2, rel=1e-3)


@pytest.mark.parametrize("cone", ["pyramidal", "elliptic"])
def test_no_slip_passes_stop_the_creep(cone):
    def creep(passes):
        world = FLOOR.format("") + BOX.format("") + ARM.format('frictionloss="20"')
        sim = robosim.Simulation(
            robosim.loads(text_of(f'{SLOPE} cone="{cone}" noslip_iterations="{passes}"', world, ""))
        )
        sim.step(300)
        return np.abs(sim.v[[0, 6]])

    assert (creep(3) < 0.01 * creep(0)).all()


def test_sensors_read_the_soft_forces():
    sensors = (
        '<sensor><force site="tip"/><torque site="tip"/><jointlimitfrc joint="shoulder"/><touch site="tip"/></sensor>'
    )
    ties = equality('weld body1="lower" body2="loose"') + equality(
        'connect body1="loose" anchor="0 0 .1" solref=".1 1"'
    )
    text = text_of("", ARM.format('range="-1 1"') + LOOSE, ties + sensors)
    sim, data = robosim.Simulation(robosim.loads(text)), mujoco.MjData(model := mujoco.MjModel.from_xml_string(text))
    sim.step(1500)
    data.qpos, data.qvel = sim.q, sim.v
    mujoco.mj_forward(model, data)
    assert_allclose(sim.sensordata, data.sensordata, atol=1e-4)
    assert np.abs(data.sensordata[:6]).max() > 0.5


def test_a_weld_lags_behind_its_mocap_link_as_in_mujoco():
    world = '<body name="lead" mocap="true" pos=".5 0 1.1"/>' + LOOSE
    text = text_of("", world, equality('weld body1="lead" body2="loose" solref=".03 1"'))
    sim, data = robosim.Simulation(robosim.loads(text)), mujoco.MjData(model := mujoco.MjModel.from_xml_string(text))
    for k in range(40):
        sim.mocap[0, 0] = data.mocap_pos[0, 0] = 0.5 + 0.005 * k
        sim.step(5), mujoco.mj_step(model, data, 5)
    assert_allclose(sim.q, data.qpos, atol=1e-6)
    assert sim.mocap[0, 0] - sim.q[0] > 0.02


@pytest.mark.parametrize("restitution", [0.3, 0.8])
def test_a_stated_restitution_still_bounces(restitution):
    ball = objects.sphere(0.1, mass=1.0).with_links(restitution=restitution)
    sim = robosim.Simulation(ball, 2e-4, gravity=(0, 0, 0), ground=True, constraint_model="soft")
    sim.q[2], sim.v[2] = 0.11, -1.0
    sim.step(1000)
    assert sim.v[2] == pytest.approx(restitution, abs=0.03)


def test_a_stated_stiffness_still_holds():
    ball = objects.sphere(0.1, mass=2.0).with_links(contact_stiffness=5e3, contact_damping=100)
    sim = robosim.Simulation(ball, ground=True, constraint_model="soft")
    sim.q[2] = 0.1
    sim.step(2000)
    assert 0.1 - sim.q[2] == pytest.approx(2 * G / 5e3, rel=1e-3)


def test_stiff_drives_stay_calm_at_their_clamp():
    arm = robosim.load("arm").with_drives()
    sim = robosim.Simulation(arm, 4e-3, constraint_model="soft")
    sim.set_ctrl({"elbow": 0.6, "gripper": 0.02})
    run = sim.run(3.0, record=["torque"])
    assert sim.joint("elbow").position == pytest.approx(0.6, abs=5e-3) and np.abs(run.v[-50:]).max() < 1e-3
    assert np.abs(run["elbow"][1:] - run["elbow"][:-1]).max() < 1.05 * 4e-3 * arm.joint("elbow").velocity_limit


def test_a_locked_axis_stays_locked_in_contact():
    sim = robosim.Simulation(toys(), gravity=(3, 3, -9), ground=True, constraint_model="soft")
    sim.body("ball").linear_factor, sim.body("ball").angular_factor = (1, 0, 1), (0, 1, 0)
    sim.step(150)
    assert sim.body("ball").pose[1, 3] == pytest.approx(0, abs=1e-6) and sim.body("ball").angular_velocity[1] > 1


@pytest.mark.parametrize("name", ["ellipse", "balls on each other", "a weld", "damping under implicitfast"])
def test_derivatives_are_mujocos(name):
    model = mujoco.MjModel.from_xml_string(text := text_of(*SCENES[name]))
    sim, data = robosim.Simulation(robosim.loads(text)), mujoco.MjData(model)
    model.opt.tolerance = 1e-15
    mujoco.mj_step(model, data, 20)
    sim.q, sim.v = data.qpos, data.qvel
    A, B = np.zeros((2 * model.nv,) * 2), np.zeros((2 * model.nv, model.nu))
    mujoco.mjd_transitionFD(model, data, 1e-7, True, A, B, None, None)
    found = sim.step_derivatives()
    assert_allclose(found.A, A, atol=2e-4 * np.abs(A).max())
    assert_allclose(found.B, B, atol=1e-6)


@pytest.mark.parametrize(
    ("inside", "model", "line"),
    [
        ("", "rigid", None),
        ('\n<default><default class="unused"><joint solimplimit=".9"/></default></default>', "soft", 2),
        (f'{STATED}\n\n<custom><text name="robosim/constraint_model" data="rigid"/></custom>', "rigid", 3),
    ],
)
def test_a_file_that_states_any_softness_is_soft(inside, model, line):
    robot = robosim.loads(f"<mujoco>{inside}<worldbody>{BALL.format('')}</worldbody></mujoco>")
    assert (robot.constraint_model, description_of(robot).options.constraint_model_source.line) == (model, line)
    assert robosim.Simulation(robot).dt == 0.002
    assert robosim.load("arm").attach(robot, None).constraint_model == model


def test_an_unknown_model_is_refused():
    with pytest.raises(ValueError, match="constraint_model must be"):
        robosim.Simulation(toys(), constraint_model="springy")
