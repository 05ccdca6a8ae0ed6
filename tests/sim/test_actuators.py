"""MJCF actuators against MuJoCo at a far finer step, and `with_drives` against closed forms."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

import robosim
from support.drawn_robots import example_file
from support.mechanisms import INTEGRATORS, block, chain, mjcf, mujoco_after, rig, started

TENDON = '<tendon><fixed name="t" {}><joint joint="a" coef="0.5"/><joint joint="b" coef="-1"/></fixed></tendon>'
AFFINE = 'gaintype="affine" biastype="affine" gainprm="2 0.5 -0.3" biasprm="0.4 -3 -0.2"'
SMOOTH = {
    "motor": '<motor joint="a" gear="-2"/>',
    "control range": '<motor joint="a" ctrlrange="-0.2 0.3"/>',
    "force range": '<motor joint="a" gear="-3" forcerange="-0.1 0.2"/>',
    "position": '<position joint="a" kp="9" kv="0.4" gear="1.5"/>',
    "damping ratio": '<position joint="b" kp="9" dampratio="0.7"/>',
    "velocity": '<velocity joint="b" kv="0.8" gear="-2"/>',
    "intvelocity": '<intvelocity joint="a" kp="9" kv="0.2" actrange="-1 1"/>',
    "damper": '<damper joint="a" kv="2" ctrlrange="0 1"/>',
    "affine": f'<general joint="a" {AFFINE}/>',
    "unstable affine": '<general joint="b" biastype="affine" biasprm="0 1 0.2"/>',
    "filter": '<general joint="a" dyntype="filter" dynprm="0.05" gainprm="4"/>',
    "integrator": f'<general joint="b" dyntype="integrator" {AFFINE}/>',
    "tendon motor": '<motor tendon="t" gear="2"/>',
    "tendon position": '<position tendon="t" kp="9" kv="0.3" gear="-1.2"/>',
    "two on a joint": '<position joint="a" kp="9"/><velocity joint="a" kv="0.5"/>',
}
# These have a kink, or a part that MuJoCo itself follows only to first order.
KINKED = {
    "exact filter": '<position joint="a" kp="9" timeconst="0.05"/>',
    "early": '<general joint="a" dyntype="filterexact" dynprm="0.05" gainprm="4" actearly="true"/>',
    "activation range": '<intvelocity joint="a" kp="9" actrange="-0.1 0.1"/>',
    "saturating position": '<position joint="b" kp="30" kv="1" forcerange="-2 3"/>',
    "saturating in reverse": '<position joint="b" kp="30" kv="1" gear="-2" forcerange="-2 1"/>',
    "saturating tendon": '<position tendon="t" kp="30" kv="1" forcerange="-2 3"/>',
    "two that saturate": '<position joint="b" kp="30" forcerange="-2 3"/>'
    '<velocity joint="b" kv="2" forcerange="-1 0.5"/>',
    "joint clamp": '<position joint="b" kp="30" kv="1"/><motor tendon="t"/>',
    "joint clamp on a tendon": '<position tendon="t" kp="30" kv="1"/>',
    "tendon clamp": '<position tendon="t" kp="30" kv="1"/><motor tendon="t"/>',
}


@cache
def actuated(name):
    clamp = 'actuatorfrcrange="-1.5 2"'
    joints = ['armature="0.1" ref="0.1"', f'armature="0.1" {clamp * name.startswith("joint clamp")}']
    text = chain(
        joints, TENDON.format(clamp * (name == "tendon clamp")) + f"<actuator>{(SMOOTH | KINKED)[name]}</actuator>"
    )
    robot = robosim.loads(text)
    ctrl = [0.7, -0.4][: len(robot.actuators)]
    return robot, ctrl, mujoco_after(text, 0.4, 2e-5 if name in KINKED else 2e-4, ctrl=ctrl)


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize("name", SMOOTH | KINKED)
def test_actuators_move_an_arm_as_mujocos_do(name, integrator):
    robot, ctrl, exact = actuated(name)
    sim = started(robot, ctrl=ctrl, integrator=integrator, dt=5e-4 if integrator else 1e-5)
    sim.step(round(0.4 / sim.dt))
    tolerance = 1e-8 if integrator and name in SMOOTH else 3e-3 if name == "early" else 3e-4
    assert_allclose(sim.q, exact.qpos, atol=tolerance)
    assert_allclose(sim.activation[: len(exact.act)], exact.act, atol=tolerance)


@pytest.mark.parametrize("name", SMOOTH | KINKED)
def test_efforts_are_what_moved_the_arm(name):
    robot, ctrl, _ = actuated(name)
    sim = started(robot, ctrl=ctrl)
    q, v, efforts = sim.q.copy(), sim.v.copy(), sim.efforts()
    sim.step()
    assert_allclose(sim.dynamics.inverse(q, v, sim.v / sim.dt), efforts, atol=1e-9)


@pytest.mark.parametrize(
    ("kind", "actuator"),
    [
        ("ball", '<motor joint="a" gear="1 -2 0.5"/>'),
        ("ball", '<position joint="a" gear="0.6 0 0.8" kp="3" kv="0.1"/>'),
        ("ball", '<motor jointinparent="a" gear="1 -2 0.5"/>'),
        ("free", '<motor joint="a" gear="1 -2 0.5 0.3 0.2 -0.1"/>'),
        ("free", '<velocity joint="a" gear="1 -2 0.5 0.3 0.2 -0.1" kv="0.3"/>'),
    ],
)
def test_actuators_on_ball_and_free_joints_equal_mujocos_or_are_reported(kind, actuator):
    inertial = '<inertial pos="0.1 0 0.1" mass="1" diaginertia="0.2 0.3 0.4"/>'
    text = mjcf(
        f'<body quat="3 1 2 0"><joint name="a" type="{kind}"/>{inertial}</body>', f"<actuator>{actuator}</actuator>"
    )
    sim = started(robosim.loads(text), ctrl=[0.7], integrator="rk4")
    sim.step(400)
    expected = mujoco_after(text, 0.4, 1e-4, ctrl=[0.0 if sim.robot.warnings else 0.7])
    assert_allclose(sim.q, expected.qpos, atol=1e-7)


def test_gravity_compensation_by_actuator_is_clamped_with_it():
    text = chain(['actuatorgravcomp="true" actuatorfrcrange="-1 1"'], '<actuator><motor joint="a"/></actuator>')
    text = text.replace("<body ", '<body gravcomp="1" ')
    sim = started(robosim.loads(text), ctrl=[0.2], integrator="rk4")
    sim.step(200)
    assert_allclose(sim.q, mujoco_after(text, 0.2, 1e-4, ctrl=[0.2]).qpos, atol=1e-7)


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize(
    "actuators",
    [
        '<position joint="a" kp="1e6" kv="1e3"/>',
        '<position joint="a" kp="1e9"/>',
        '<position joint="a" kp="1e4" kv="100" forcerange="-1 1"/>',
        '<position tendon="t" kp="1e6" kv="1e3"/>',
        '<position joint="a" kp="1e4" forcerange="-5 5"/><velocity joint="a" kv="5" forcerange="-9 9"/>',
        '<position joint="a" kp="1e4" kv="100" timeconst="1e-6"/>',
    ],
)
@pytest.mark.parametrize("joint", ["", 'actuatorfrcrange="-2 2"'])
def test_stiff_drives_on_a_light_joint_settle_at_one_millisecond(integrator, actuators, joint):
    tendon = '<tendon><fixed name="t"><joint joint="a" coef="1"/></fixed></tendon>'
    robot = rig(block("a", joint, 1e-4, kind="hinge"), f"{tendon}<actuator>{actuators}</actuator>")
    sim = robosim.Simulation(robot, integrator=integrator)
    sim.ctrl[0] = 0.5
    sim.step(2000)
    assert (sim.q[0], sim.v[0]) == pytest.approx((0.5, 0), abs=1e-6)


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize(("mode", "target"), [("position", 5.0), ("velocity", 9.0), ("torque", 99.0)])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_drive_keeps_to_its_effort_and_velocity_limits(integrator, mode, target, sign):
    robot = rig(block("a", mass=2)).with_joints(effort_limit=8, velocity_limit=1).with_drives(mode)
    run = started(robot, ctrl=[sign * target], integrator=integrator).run(1.0, record=["torque"])
    assert_allclose(sign * run.v[:200, 0], 4 * run.time[:200], atol=1e-9)
    assert np.abs(run.v).max() == pytest.approx(1, abs=1e-9)
    assert np.abs(run.torque).max() == pytest.approx(8, abs=1e-9)


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize("mode", ["position", "velocity"])
def test_a_load_beyond_the_effort_limit_overpowers_a_drive(integrator, mode):
    robot = rig(block("a", mass=2)).with_joints(effort_limit=8, velocity_limit=1).with_drives(mode)
    sim = started(robot, tau=[12], integrator=integrator)
    sim.step(2000)
    assert sim.v[0] == pytest.approx(4, abs=0.02)


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize("gains", [{}, {"kp": 2000, "kv": 200}, {"kp": 1e6, "kv": 1e5}])
def test_a_ur5_reaches_its_target_within_its_ratings(integrator, gains):
    robot, target = robosim.load(example_file("ur5_robot.urdf")).with_drives(**gains), [1, -1, 1.5, -2, 1, 3]
    run = started(robot, ctrl=target, integrator=integrator).run(3.0, record=["torque"])
    joints = [joint for joint in robot.joints if joint.nv]
    assert_allclose(run.q[-1], target, atol=0.03)
    assert_allclose(run.v[-1], 0, atol=1e-4)
    assert (np.abs(run.torque) <= [joint.effort_limit + 1e-8 for joint in joints]).all()
    assert (np.abs(run.v) <= [joint.velocity_limit + 1e-8 for joint in joints]).all()


def test_controls_are_set_by_name():
    sim = robosim.Simulation(rig(block("a") + block("b")).with_drives("torque"))
    sim.set_ctrl({"b": 2.0})
    sim.step(500)
    assert_allclose(sim.v, [0, 1])
    with pytest.raises(KeyError, match="actuator"):
        sim.set_ctrl({"c": 1.0})


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize("mode", ["position", "velocity", "torque"])
@pytest.mark.parametrize("effort", [0, np.inf])
def test_the_velocity_limit_holds_without_an_effort_limit(integrator, mode, effort):
    robot = rig(block("a")).with_joints(effort_limit=effort, velocity_limit=1).with_drives(mode)
    assert started(robot, ctrl=[50], integrator=integrator).run(0.5).v.max() == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize("effort", [np.inf, 5.0])
def test_a_drive_stops_on_a_limit_and_carries_a_mimic(integrator, effort):
    bodies = block("a", 'frictionloss="0.5"') + block("b", 'range="-0.1 0.1"', 3)
    robot = rig(bodies, '<equality><joint joint1="b" joint2="a" polycoef="0 -1 0 0 0"/></equality>')
    sim = started(robot.with_joints("a", effort_limit=effort).with_drives(), ctrl=[0.5], integrator=integrator)
    assert sim.run(1.0).q.max() == pytest.approx(0.1, abs=1e-10)
    sim.ctrl = [0.0]
    sim.step(4000)
    assert_allclose([sim.q, sim.v], 0, atol=2e-4)
