"""Smooth motion: convergence, conservation, damping and springs."""

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

import robosim
from support.mechanisms import INTEGRATORS, NO_GRAVITY, block, chain, mjcf, mujoco_after, rig, started
from support.trees import random_tree

TOP = '<body name="top"><freejoint/><inertial pos="0 0 0" mass="1" diaginertia="1 2 2.9"/></body>'


@pytest.mark.parametrize(("integrator", "order", "steps"), [(None, 1, 200), ("rk4", 4, 20)])
@pytest.mark.parametrize("passive", ["", 'damping="0.1" stiffness="3"'])
def test_order_of_convergence(integrator, order, steps, passive):
    tree = random_tree(1, ("free", "hinge"), passive=passive)
    q, v, _ = tree.state(0)
    q = robosim.Dynamics(tree.robot).integrate(tree.robot.rest_pose, v, 0.3)
    exact, errors = mujoco_after(tree.text, 0.2, 1e-4, q, v).qpos, []
    for count in (steps // 2, steps):
        sim = started(tree.robot, q, v, dt=0.2 / count if order == 1 else 0.4 / count, integrator=integrator)
        sim.step(count if order == 1 else count // 2)
        errors.append(np.abs(sim.dynamics.difference(exact, sim.q)).max())
    assert np.log2(errors[0] / errors[1]) == pytest.approx(order, abs=0.3)


def test_energy_equals_mujocos():
    tree = random_tree(2, passive='stiffness="3"')
    (q, v, _), data = tree.state(0), mujoco.MjData(tree.mujoco)
    data.qpos, data.qvel = q, v
    mujoco.mj_forward(tree.mujoco, data)
    mujoco.mj_energyPos(tree.mujoco, data)
    mujoco.mj_energyVel(tree.mujoco, data)
    assert started(tree.robot, q, v).energy() == pytest.approx(data.energy.sum(), rel=1e-12)


@pytest.mark.parametrize(("integrator", "tolerance"), [(None, 5e-3), ("rk4", 1e-8)])
def test_a_tumbling_tree_keeps_its_energy_and_momentum(integrator, tolerance):
    tree = random_tree(4, ("free",), armature=False)
    q, v, _ = tree.state(0)
    sim = started(tree.robot, q, v, dt=1e-3, integrator=integrator, gravity=NO_GRAVITY)
    energy, momentum = sim.energy(), sim.dynamics.centroidal_momentum(q, v)
    sim.step(2000)
    assert sim.energy() == pytest.approx(energy, rel=tolerance)
    assert_allclose(sim.dynamics.centroidal_momentum(sim.q, sim.v), momentum, atol=tolerance * np.linalg.norm(momentum))


@pytest.mark.parametrize(("integrator", "tolerance"), [(None, 2e-2), ("rk4", 1e-8)])
def test_a_top_follows_eulers_equations(integrator, tolerance):
    moments, spin = np.array([1, 2, 2.9]), np.array([0.5, 6.0, 0.3])
    exact = solve_ivp(lambda _, w: -np.cross(w, moments * w) / moments, (0, 3), spin, "DOP853", rtol=1e-12, atol=1e-12)
    sim = started(rig(TOP), v=[0, 0, 0, *spin], integrator=integrator)
    sim.step(3000)
    assert_allclose(sim.v[3:], exact.y[:, -1], atol=tolerance)
    assert np.linalg.norm(sim.q[3:]) == pytest.approx(1, abs=1e-14)


@pytest.mark.parametrize("speed", [10, 30])
def test_a_fast_top_gains_no_energy_in_a_long_run(speed):
    sim = started(rig(TOP), v=np.array([0, 0, 0, 0.6, 0.5, 0.6]) * speed, gravity=NO_GRAVITY)
    energy = sim.energy()
    sim.step(20_000)
    assert sim.energy() == pytest.approx(energy, rel=0.05)


def test_a_pendulum_does_not_drift_in_a_thousand_swings():
    sim = robosim.Simulation(robosim.loads(chain([""])))
    energy = sim.energy()
    sim.step(1_000_000)
    assert sim.energy() == pytest.approx(energy, abs=0.01)  # The ripple, of 2 J that change hands.
    assert sim.time == pytest.approx(1000, abs=1e-12)


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize("kind", ["slide", "hinge", "ball", "free"])
@pytest.mark.parametrize("damping", [2.0, 2e3, 2e9])
def test_damping_is_stable_and_gives_the_terminal_speed(integrator, kind, damping):
    sim = robosim.Simulation(rig(block("a", f'damping="{damping}"', 0.01, kind=kind)), None, integrator, NO_GRAVITY)
    sim.v[:], sim.tau[:] = 3.0, damping
    speeds = sim.run(0.2).v
    assert (np.diff(speeds, axis=0) <= 1e-12).all()
    assert_allclose(speeds[-1], 1.0, atol=1e-9)


@pytest.mark.parametrize(("integrator", "tolerance"), [(None, 2e-3), ("rk4", 1e-9)])
@pytest.mark.parametrize("kind", ["slide", "hinge", "ball", "free"])
def test_a_spring_swings_at_its_natural_frequency(integrator, tolerance, kind):
    robot = rig(block("a", 'stiffness="18"', 2.0, kind=kind))
    sim, push = robosim.Simulation(robot, integrator=integrator, gravity=NO_GRAVITY), np.linspace(1, -1, robot.nv)
    sim.v = push
    sim.step(1300)
    assert_allclose(sim.dynamics.difference(robot.rest_pose, sim.q), push * np.sin(3 * 1.3) / 3, atol=tolerance)


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize("stiffness", [1e6, 1e7, 1e12])
@pytest.mark.parametrize("where", ["joint", "tendon"])
def test_a_spring_too_stiff_for_the_step_stays_bounded(integrator, stiffness, where):
    spring = f'stiffness="{stiffness}"'
    tendon = f'<tendon><fixed {spring}><joint joint="a" coef="1"/></fixed></tendon>'
    robot = rig(block("a", spring)) if where == "joint" else rig(block("a"), tendon)
    # The speed lags half a step, which a spring this stiff turns into a wider swing; it must not grow.
    positions = np.abs(started(robot, [1e-3], integrator=integrator).run(4.0).q)
    assert positions[2000:].max() <= 1.01 * positions[:2000].max()
    assert positions.max() < 3e-3


@pytest.mark.parametrize(("integrator", "dt", "tolerance"), [(None, 1e-5, 2e-4), ("rk4", 1e-3, 1e-6)])
def test_tendon_springs_and_dampers_equal_mujocos(integrator, dt, tolerance):
    tendons = """<tendon>
        <fixed stiffness="9" damping="0.02" springlength="0.1">
          <joint joint="a" coef="0.5"/><joint joint="c" coef="-1"/></fixed>
        <fixed stiffness="4" springlength="-0.1 0.2"><joint joint="b" coef="1"/><joint joint="a" coef="1"/></fixed>
    </tendon>"""
    text = chain(['ref="0.2" armature="0.1"', 'armature="0.1"', 'armature="0.1"'], tendons)
    sim = robosim.Simulation(robosim.loads(text), dt, integrator)
    sim.step(round(0.4 / dt))
    assert_allclose(sim.q, mujoco_after(text, 0.4, 1e-4).qpos, atol=tolerance)


@pytest.mark.parametrize("share", [1.0, 0.4])
def test_gravity_compensation_equals_mujocos(share):
    tree = random_tree(1, ("free", "hinge"))
    text = tree.text.replace('<body name="b1', f'<body gravcomp="{share}" name="b1')
    sim = robosim.Simulation(robosim.loads(text), 1e-3, "rk4")
    energy = sim.energy()
    sim.step(200)
    assert_allclose(sim.dynamics.difference(sim.q, mujoco_after(text, 0.2, 2e-4).qpos), 0, atol=1e-7)
    assert sim.energy() == pytest.approx(energy, abs=1e-7)


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_a_robot_without_joints_only_keeps_time(integrator):
    sim = robosim.Simulation(
        robosim.loads(mjcf('<body pos="0 0 2"><geom size="0.1" mass="3"/></body>')), None, integrator
    )
    assert sim.run(0.01).q.shape == (11, 0)
    assert (sim.time, sim.energy(), sim.cycle_gap()) == pytest.approx((0.01, 3 * 9.81 * 2, 0))


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize(("joint", "actuator"), [('damping="1"', ""), ("", '<velocity joint="b" kv="1"/>')])
def test_damping_between_a_light_parent_and_a_heavy_child_is_stable(integrator, joint, actuator):
    """The joint is stiff because of what it pushes against, not because of what it carries."""
    robot = rig(block("a", mass=1e-5, inside=block("b", joint)), f"<actuator>{actuator}</actuator>")
    sim = started(robot, v=[1, -1], integrator=integrator)
    sim.step(100)
    assert_allclose(sim.v, [1e-5 / (1 + 1e-5), 0], atol=1e-9)
