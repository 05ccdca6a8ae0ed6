"""Limits, dry friction and couplings, against closed forms and exact solutions of a step."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import lsq_linear

import robosim
from support.mechanisms import INTEGRATORS, NO_GRAVITY, bar, block, chain, rig, started
from support.trees import random_tree

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.parametrize("integrator", INTEGRATORS)]

PAIR = block("a", mass=1) + block("b", mass=3)
TERMS = '<joint joint="a" coef="1"/><joint joint="b" coef="-2"/>'


@pytest.mark.parametrize("kind", ["slide", "hinge"])
@pytest.mark.parametrize("speed", [0.7, -10.0, 5000.0])
def test_a_joint_stops_dead_at_its_limit(integrator, kind, speed):
    run = started(rig(block("a", 'range="-0.2 0.3"', kind=kind)), v=[speed], integrator=integrator).run(0.5)
    assert_allclose(run.q[:, 0], np.clip(speed * run.time, -0.2, 0.3), atol=1e-12)
    assert run.q.min() >= -0.2 and run.q.max() <= 0.3
    assert run.v[-1, 0] == pytest.approx(0, abs=1e-10)


def test_a_limit_holds_any_load_and_lets_go_at_once(integrator):
    sim = started(rig(block("a", 'range="-0.2 0.3"', 1e-3)), tau=[1e6], integrator=integrator)
    assert sim.run(0.05).q.max() == 0.3
    sim.tau = [-1e-3]
    sim.step()
    assert sim.v[0] == pytest.approx(-1e-3, rel=1e-3)


@pytest.mark.parametrize("joint", ['range="-0.2 0.3"', 'range="-0.2 0.3" frictionloss="1"'])
def test_a_start_beyond_a_limit_comes_back_without_a_launch(integrator, joint):
    run = started(rig(block("a", joint, kind="hinge")), [1.0], integrator=integrator).run(0.2)
    assert (np.diff(run.q[:, 0]) <= 0).all()
    assert run.q[-1, 0] == pytest.approx(0.3, abs=1e-9)
    assert_allclose(run.v, 0, atol=1e-12)


def test_equal_limits_lock_a_joint(integrator):
    robot = robosim.loads(chain(["", "", ""])).with_joints("b", lower=0, upper=0)
    run, locked = (robosim.Simulation(r, 1e-4, integrator).run(0.5) for r in (robot, robot.with_locked_joints("b")))
    assert_allclose(run.q[:, 1], 0, atol=1e-12)
    assert_allclose(run.q[:, [0, 2]], locked.q, atol=2e-3)


def test_a_blow_against_a_limit_is_a_plastic_collision(integrator):
    sim = started(rig(block("a", inside=block("b", 'range="-1 0.1"', 3))), v=[0, 4], integrator=integrator)
    sim.step(100)
    assert_allclose(sim.v, [3, 0], atol=1e-10)


def test_a_thrashing_tree_keeps_all_its_limits(integrator):
    tree = random_tree(0, ("hinge",), links=30, only="hinge", armature=False)
    robot, rng = tree.robot.with_joints(lower=-0.1, upper=0.1), np.random.default_rng(0)
    sim = started(robot, np.zeros(robot.nq), integrator=integrator)
    run = sim.run(0.5, lambda sim: setattr(sim, "tau", rng.normal(size=robot.nv) * 300), control_rate=50)
    assert np.abs(run.q).max() == pytest.approx(0.1, abs=1e-10)


@pytest.mark.parametrize("seed", range(4))
def test_many_limits_at_once_give_the_least_change_of_speed(integrator, seed):
    """Gauss's principle, solved by SciPy, with every joint on its upper limit."""
    robot = random_tree(seed, ("hinge",), links=20, only="hinge", armature=False).robot.with_joints(lower=-1, upper=0)
    q, tau = np.zeros(robot.nv), np.random.default_rng(seed).normal(size=robot.nv) * 50
    sim = started(robot, q, tau=tau, integrator=integrator)
    root, free = np.linalg.cholesky(sim.dynamics.mass_matrix(q)).T, sim.dynamics.forward(q, q, tau)
    sim.step()
    assert_allclose(sim.v / sim.dt, lsq_linear(root, root @ free, (-np.inf, 0), "bvls", tol=1e-14).x, atol=1e-6)


def test_a_ball_joint_stays_in_its_cone_and_gains_nothing(integrator):
    inertial = '<inertial pos="0.3 0.1 0" mass="1" diaginertia="0.01 0.02 0.025"/>'
    robot = rig(f'<body quat="3 1 0 1"><joint type="ball" range="0 0.5"/>{inertial}</body>')
    run = started(robot, v=[6, -3, 9], integrator=integrator).run(2.0, record=["energy"])
    assert (2 * np.arccos(np.abs(run.q[:, 0]).clip(max=1))).max() == pytest.approx(0.5, abs=1e-9)
    assert run.energy.max() < run.energy[0] + 0.02 and run.energy[-1] < run.energy[0]


def test_a_tendon_limit_shares_the_blow(integrator):
    robot = rig(PAIR, f'<tendon><fixed range="-1 0.1">{TERMS}</fixed></tendon>')
    run = started(robot, v=[7, 0], integrator=integrator).run(0.1)
    assert (run.q @ [1, -2]).max() == pytest.approx(0.1, abs=1e-10)
    assert_allclose(run.v[-1], [4, 2], atol=1e-9)


def test_limits_and_friction_can_be_disabled(integrator):
    robot = rig(block("a", 'range="-0.1 0.1" frictionloss="5"'))
    sim = started(robot, v=[1.0], integrator=integrator, disable=["limits", "friction"])
    sim.step(500)
    assert sim.q[0] == pytest.approx(0.5)


@pytest.mark.parametrize("kind", ["slide", "hinge", "ball"])
def test_friction_sticks_below_its_strength_and_slips_above(integrator, kind):
    sim = robosim.Simulation(rig(block("a", 'frictionloss="2"', 4, kind=kind)), integrator=integrator)
    sim.tau[0] = 1.999
    sim.step(2000)
    assert_allclose(sim.q, sim.robot.rest_pose, atol=1e-14)
    sim.tau[0] = -3
    sim.step(1000)
    assert sim.v[0] == pytest.approx(-0.25, abs=1e-10)


def test_friction_brakes_to_a_full_stop(integrator):
    sim = started(rig(block("a", 'frictionloss="2"')), v=[1.0], integrator=integrator)
    run = sim.run(1.0)
    assert_allclose(run.v[:, 0], np.maximum(1 - 2 * run.time, 0), atol=1e-12)
    assert sim.q[0] == pytest.approx(0.25, abs=1e-5 if integrator else 1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_friction_on_many_joints_dissipates_the_most(integrator, seed):
    """The friction forces, within their bounds, are those that leave the least kinetic energy."""
    robot = random_tree(seed, ("hinge",), links=20, only="hinge", armature=False).robot.with_joints(friction=8)
    sim = robosim.Simulation(robot, 1e-5, integrator)
    M, free = sim.dynamics.mass_matrix(sim.q), -sim.dynamics.gravity_torque(sim.q)
    root = np.linalg.inv(np.linalg.cholesky(M))
    friction = lsq_linear(root, -root @ free, (-8, 8), "bvls", tol=1e-14).x
    assert 0 < (np.abs(friction) < 7.99).sum() < robot.nv
    sim.step()
    assert_allclose(sim.v / sim.dt, np.linalg.solve(M, free + friction), atol=1e-5)


def test_tendon_friction_acts_only_along_the_tendon(integrator):
    sim = started(
        rig(PAIR, f'<tendon><fixed frictionloss="5">{TERMS}</fixed></tendon>'), v=[7, 0], integrator=integrator
    )
    sim.step(1000)
    assert_allclose(sim.v, [4, 2], atol=1e-9)


@pytest.mark.parametrize("tau", [(1.0, 0.0), (0.0, 1.0)])
def test_a_gear_carries_load_both_ways(integrator, tau):
    robot = rig(PAIR, '<equality><joint joint1="b" joint2="a" polycoef="0 -2 0 0 0"/></equality>')
    sim = started(robot, tau=tau, integrator=integrator)
    expected = np.array([1, -2]) * (tau[0] - 2 * tau[1]) / (1 + 3 * 4)
    assert_allclose(sim.dynamics.constrained_forward(sim.q, sim.v, tau), expected, atol=1e-12)
    assert_allclose(sim.dynamics.constrained_inverse(sim.q, sim.v, expected), [tau[0] - 2 * tau[1], 0], atol=1e-12)
    sim.step(1000)
    assert_allclose(sim.v, expected, atol=1e-12)


@pytest.mark.parametrize("ratio", [1e-5, 1e5])
def test_extreme_gear_ratios_hold(integrator, ratio):
    robot = rig(PAIR, f'<equality><joint joint1="b" joint2="a" polycoef="0 {ratio} 0 0 0"/></equality>')
    sim = started(robot, tau=[1, 1], integrator=integrator)
    sim.step(100)
    assert_allclose(sim.v, np.array([1, ratio]) * 0.1 * (1 + ratio) / (1 + 3 * ratio**2), rtol=1e-8)


def test_a_polynomial_coupling_counts_from_ref_and_keeps_energy(integrator):
    bodies = block("a", 'ref="0.2" stiffness="9"') + block("b", 'ref="-0.4"', 3)
    robot = rig(bodies, '<equality><joint joint1="b" joint2="a" polycoef="0 0.5 -1 2 0.7"/></equality>')
    run = started(robot, v=[2, 1], integrator=integrator).run(3.0, record=["energy"])
    assert_allclose(run.q[:, 1] + 0.4, np.polyval([0.7, 2, -1, 0.5, 0], run.q[:, 0] - 0.2), atol=1e-11)
    assert_allclose(run.energy, run.energy[0], rtol=1e-8 if integrator else 0.02)


def test_tendon_couplings_make_a_differential(integrator):
    tendons = f'<tendon><fixed name="t">{TERMS}</fixed><fixed name="u"><joint joint="c" coef="1"/></fixed></tendon>'
    robot = rig(PAIR + block("c", mass=2), tendons + '<equality><tendon tendon1="t" tendon2="u"/></equality>')
    sim, row, inverse_mass = (
        started(robot, tau=[0, 0, 1], integrator=integrator),
        np.array([1, -2, -1]),
        [1, 1 / 3, 0.5],
    )
    sim.step(1000)
    assert_allclose(sim.v, inverse_mass * (sim.tau + row * 0.5 / (row**2 @ inverse_mass)), atol=1e-11)


def test_a_followers_limit_stops_its_leader(integrator):
    robot = rig(block("a") + block("b", 'range="-1 0.2"'), '<equality><joint joint1="b" joint2="a"/></equality>')
    sim = started(robot, tau=[30, 0], integrator=integrator)
    assert sim.run(0.5).q.max() == pytest.approx(0.2, abs=1e-10)
    assert_allclose(sim.v, 0, atol=1e-9)


def test_a_limit_that_a_coupling_forbids_does_not_blow_up(integrator):
    bodies = block("a", 'range="0.1 0.2"') + block("b", 'range="0.3 0.4"')
    robot = rig(bodies, '<equality><joint joint1="b" joint2="a"/></equality>')
    with pytest.warns(UserWarning, match="can never both hold"):
        sim = started(robot, tau=[1, 0], integrator=integrator)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Either of the two must give way.
        run = sim.run(0.3)
    assert np.abs(run.q).max() < 0.41 and np.abs(run.v).max() < 1


def test_a_joint_that_an_equality_fixes_ignores_its_friction_and_limits(integrator):
    robot = rig(block("a", 'range="0 1" frictionloss="1"'), '<equality><joint joint1="a"/></equality>')
    sim = started(robot, tau=[-5], integrator=integrator, gravity=NO_GRAVITY)
    sim.step(100)
    assert_array_equal(np.abs([sim.q, sim.v]) < 1e-12, True)


def snake(count, joint):
    text = ""
    for index in reversed(range(count)):
        text = bar(f"l{index}", (0.05, 0), (0.05, 0), 0.1, joint, text)
    return rig(text)


@pytest.mark.parametrize("count", [20, 100])
def test_friction_holds_a_long_chain_still(integrator, count):
    sim = robosim.Simulation(snake(count, 'frictionloss="500"'), integrator=integrator)
    sim.step(50)
    assert_allclose(sim.q, 0, atol=1e-9)


@pytest.mark.parametrize("count", [20, 60])
def test_a_long_chain_falls_onto_its_limits_and_gains_nothing(integrator, count):
    run = robosim.Simulation(snake(count, 'range="-0.01 0.01"'), integrator=integrator).run(0.5, record=["energy"])
    assert np.abs(run.q).max() == pytest.approx(0.01, abs=1e-9)
    assert run.energy.max() < run.energy[0] + 1e-3


@pytest.mark.parametrize("mass", [1e-9, 1e9])
def test_limits_and_friction_hold_at_any_mass(integrator, mass):
    robot = rig(block("a", 'range="-1 0.01"', mass, block("b", f'frictionloss="{2 * mass}"', mass)))
    sim = started(robot, tau=[mass, mass], integrator=integrator)
    sim.step(1000)
    assert sim.q[0] == pytest.approx(0.01, abs=1e-12)
    assert_allclose(sim.v, 0, atol=1e-10)
