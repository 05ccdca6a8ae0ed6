import copy
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import robosim
from support.contact_scenes import free, simulate
from support.mechanisms import block, busy_linkage, chain, four_bar, rig, started
from support.trees import random_tree

FLOOR = '<geom type="plane" size="5 5 1"/>'


def by_differences(sim):
    """Return central differences of whole steps, each taken through the public calls."""
    state, dynamics, nv = sim.save_state(), sim.dynamics, sim.robot.nv
    filtered = [actuator.index for actuator in sim.robot.actuators if actuator.activation.value != "none"]
    size = 2 * nv + len(filtered)

    def after(change):
        sim.restore_state(
            replace(state, activation=state.activation + change[2 * nv : size] @ np.eye(len(sim.ctrl))[filtered])
        )
        sim.q, sim.v = dynamics.integrate(sim.q, change[:nv]), sim.v + change[nv : 2 * nv]
        sim.tau, sim.ctrl = sim.tau + change[size : size + nv], sim.ctrl + change[size + nv :]
        sim.step()
        return np.r_[sim.v, sim.activation[filtered]], sim.q.copy()

    probes = 1e-5 * np.eye(size + nv + len(sim.ctrl))
    middle = after(0 * probes[0])[1]
    ends = [[np.r_[dynamics.difference(middle, q), v] for v, q in map(after, side)] for side in (probes, -probes)]
    matrix = np.subtract(*ends).T / 2e-5
    return SimpleNamespace(A=matrix[:, :size], B_tau=matrix[:, size : size + nv], B=matrix[:, size + nv :])


def assert_matches_differences(sim, tolerance, columns=slice(None)):
    found, wanted = sim.step_derivatives(), by_differences(copy.copy(sim))
    assert not found.is_differenced
    for ours, theirs in ((found.A[:, columns], wanted.A[:, columns]), (found.B, wanted.B), (found.B_tau, wanted.B_tau)):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max(initial=1e-4))


def test_a_damped_mass_has_its_closed_form():
    sim = started(rig(block("cart", 'damping="3"', 2.0), '<actuator><motor joint="cart" gear="5"/></actuator>'), v=[1])
    found, h = sim.step_derivatives(), sim.dt
    kept, gain = 2 / (2 + 3 * h), h / (2 + 3 * h)
    np.testing.assert_allclose(found.A, [[1, h * kept], [0, kept]], atol=1e-10)
    np.testing.assert_allclose(np.c_[found.B, found.B_tau], np.outer([h * gain, gain], [5, 1]), rtol=1e-8)


# A floating tree's momentum is corrected after the step, which the derivatives leave out.
@pytest.mark.parametrize(("roots", "tolerance"), [(("fixed", "hinge"), 1e-6), (("free",), 1e-3)])
def test_trees_with_every_kind_of_joint_and_springs(roots, tolerance):
    robot = random_tree(2, roots, passive='damping="0.2" stiffness="3"').robot
    sim = started(robot, v=np.random.default_rng(0).uniform(-1, 1, robot.nv), disable=["contacts"])
    sim.step(20)
    assert_matches_differences(sim, tolerance)


@pytest.mark.parametrize("steps", [30, 200, 600])
def test_a_loop_with_a_curved_mimic_friction_a_limit_and_clamped_drives(steps):
    sim = started(busy_linkage(), ctrl=[0.5, 2.0])
    sim.step(steps)
    assert_matches_differences(sim, 2e-3, slice(sim.robot.nv, None))


@pytest.mark.parametrize("torque", [3.0, 9.0])  # The second turns it fast enough for the midpoint rule.
def test_a_swinging_loop_also_by_its_positions(torque):
    sim = started(four_bar().with_drives("torque"), ctrl=[torque])
    sim.step(400)
    assert_matches_differences(sim, 5e-5)


def test_a_fresh_process_loads_all_that_the_derivatives_call():
    script = "import robosim; robosim.Simulation(robosim.load('quadruped'), ground=True).step_derivatives()"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("speed", [3, 5, 7, 10, 15])
def test_long_steps_of_what_turns_fast_enough_for_the_midpoint_rule(speed):
    sim = started(robosim.loads(chain(['damping="0.1"', "", 'frictionloss="0.5"'])), v=[speed, -speed / 2, 1], dt=0.01)
    sim.step(2)
    assert_matches_differences(sim, 1e-4)


def test_a_joint_that_rests_on_its_limit_stays_there():
    sim = started(rig(block("cart", 'range="0 1"')), tau=[-5.0])
    sim.step(5)
    found = sim.step_derivatives()
    np.testing.assert_allclose(np.c_[found.A, found.B_tau], [[0, 0, 0], [-1 / sim.dt, 0, 0]], atol=1e-9)


def test_a_rolling_ball_has_seven_fifths_of_its_mass():
    sim = simulate(FLOOR + free("ball", (0, 0, 0.1), 'size="0.1" mass="2"'))
    sim.v[[0, 4]] = 0.2, 2.0
    sim.step(50)
    assert np.diag(sim.step_derivatives().B_tau[6:9]) == pytest.approx([sim.dt / 2.8, sim.dt / 2.8, 0], abs=1e-9)


@pytest.mark.parametrize("geom", ['size="0.1"', 'type="box" size="0.2 0.3 0.1"'])
def test_friction_that_slides_follows_the_load_and_turns_with_the_slip(geom):
    sim = simulate(FLOOR + free("body", (0, 0, 0.1), f'{geom} mass="2"'))
    sim.v[0] = 1.0
    sim.step(20)
    found = sim.step_derivatives()
    assert found.B_tau[6, 2] == pytest.approx(0.5 * sim.dt / 2, rel=1e-3)
    assert found.A[7, 7] == pytest.approx(1 - 0.5 * 9.81 * sim.dt / (sim.v[0] - 0.1 * sim.v[4]), abs=2e-4)


def test_a_landing_ends_on_the_ground_from_whatever_height():
    sim = simulate(FLOOR + free("ball", (0, 0, 0.1005), 'size="0.1"'))
    sim.v[:3] = 2.0, 0.0, -1.0
    assert sim.step_derivatives().A[[2, 8], 2] == pytest.approx([0, -1 / sim.dt], abs=1e-6)
    assert_matches_differences(sim, 1e-4)


def test_the_run_goes_on_bit_for_bit():
    sims = [simulate(FLOOR + free("box", (0, 0, 0.15), quaternion=(1, 0.2, 0.1, 0))) for _ in range(2)]
    for _ in range(60):
        sims[0].step_derivatives()
        for sim in sims:
            sim.step(5)
    assert sims[0].contacts()
    assert np.array_equal(np.r_[sims[0].q, sims[0].v], np.r_[sims[1].q, sims[1].v])
    assert sims[0].statistics.iterations == sims[1].statistics.iterations


def test_runge_kutta_is_differenced_and_says_so():
    found = started(rig(block("cart")), integrator="rk4").step_derivatives()
    assert found.is_differenced
    np.testing.assert_allclose(found.B_tau, [[0.5e-6], [1e-3]], rtol=1e-6)


def test_a_state_that_is_no_number_is_refused_by_name():
    sim = started(robosim.loads(chain(["", ""])))
    sim.v[1] = np.nan
    with pytest.raises(ValueError, match="joint 'b'"):
        sim.step_derivatives()
