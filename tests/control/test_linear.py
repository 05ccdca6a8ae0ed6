import mujoco
import numpy as np
import pytest
from scipy.linalg import expm

import robosim
from robosim.control import LQR, linearize


def test_linearize_matches_mujoco_with_a_spinning_ball_joint(wobbler_text):
    robot, random = robosim.loads(wobbler_text), np.random.default_rng(0)
    q = robosim.Dynamics(robot).integrate(robot.rest_pose, [0.3, -0.2, 0.4, 0.5, 0.02])
    v, tau = random.uniform(-2, 2, (2, 5))
    model = mujoco.MjModel.from_xml_string(wobbler_text)
    model.opt.timestep, data = 1e-7, mujoco.MjData(model)
    data.qpos, data.qvel, data.qfrc_applied = q, v, tau
    transition, M = np.zeros((10, 10)), np.zeros((5, 5))
    mujoco.mjd_transitionFD(model, data, 1e-3, True, transition, None, None, None)
    mujoco.mj_forward(model, data)
    mujoco.mj_solveM(model, data, M, np.eye(5))
    A, B = linearize(robot, q, v, tau)
    # One short step is first-order in its length.
    np.testing.assert_allclose(A, (transition - np.eye(10)) / 1e-7, rtol=1e-3, atol=0.01)
    np.testing.assert_allclose(B, np.vstack([np.zeros((5, 5)), M]), rtol=1e-7, atol=1e-9)


def test_a_linkage_answers_a_small_push_as_its_linearization_does(robots):
    sim = robosim.Simulation(robots["four_bar"], integrator="rk4")
    sim.tau = sim.dynamics.constrained_inverse(sim.q, sim.v, sim.v)
    A, B = linearize(sim.robot, sim.q, sim.v, sim.tau)
    sim.tau[0] += 1e-5
    sim.step(200)
    expected = expm(0.2 * np.block([[A, B[:, :1]], [np.zeros((1, 7))]]))[:6, 6] * 1e-5
    assert np.r_[sim.q, sim.v] == pytest.approx(expected, rel=1e-3)


def test_the_gain_of_a_sliding_mass_has_its_closed_form(robots):
    cart = robots["cartpole"].with_locked_joints("hinge").with_joints(damping=0)
    lqr, expected = LQR(cart, Q=[9, 0], R=1), [[3, np.sqrt(2 * 3 * cart.mass)]]
    np.testing.assert_allclose(lqr.gain(), expected, rtol=1e-8)
    np.testing.assert_allclose(lqr.gain(1e-4), expected, rtol=1e-3)


@pytest.mark.parametrize(("name", "rate"), [("cartpole", 20), ("arm", 100), ("delta", 100), ("four_bar", None)])
def test_lqr_recovers_from_a_knock(robots, name, rate):
    sim = robosim.Simulation(robots[name])
    sim.v[0] = 0.5
    run = sim.run(5.0, LQR(sim.robot, Q=np.repeat([100, 1], sim.robot.nv)), control_rate=rate)
    assert np.abs(run.v[:100]).max() > 0.1
    assert sim.q == pytest.approx(sim.robot.rest_pose, abs=1e-4)


def test_what_cannot_be_balanced_is_refused(robots):
    cartpole = robots["cartpole"]
    with pytest.raises(ValueError, match="joint 'hinge' would accelerate"):
        LQR(cartpole, {"hinge": 0.5}).gain()
    with pytest.raises(ValueError, match="no gain balances"):
        LQR(cartpole.attach(cartpole.with_locked_joints("slider"), None, prefix="loose_")).gain()
    with pytest.raises(ValueError, match="assemble"):
        LQR(robots["four_bar"], {"crank": 1.0}).gain()
    with pytest.raises(ValueError, match="Q must be one number, 4 or 4×4"):
        LQR(cartpole, Q=[1, 1])


def test_a_batch_of_moving_loops_is_linearized_as_differences_say(robots):
    robot, random = robots["four_bar"].with_joints(damping=0.1, stiffness=2.0), np.random.default_rng(0)
    dynamics, q = robosim.Dynamics(robot), np.array([robosim.assemble(robot, {"crank": x}) for x in (0.3, 1.0)])
    v, tau = random.uniform(-1, 1, (2, 2, 3))

    def acceleration(change):
        at, speeds = q[1] + change[:, :3], v[1] + change[:, 3:6]
        return dynamics.constrained_forward(at, speeds, tau[1] + change[:, 6:] - 0.1 * speeds - 2.0 * at)

    A, B = linearize(robot, q, v, tau)
    wanted = (acceleration(1e-6 * np.eye(9)) - acceleration(-1e-6 * np.eye(9))).T / 2e-6
    np.testing.assert_allclose(np.c_[A[1], B[1]][3:], wanted, atol=1e-6 * np.abs(wanted).max())
