"""`Body`, against the laws of Newton and Euler and against MuJoCo's applied forces."""

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import robosim
from support.mechanisms import INTEGRATORS, NO_GRAVITY, block, four_bar, rig, started, toys
from support.trees import random_tree

PUSH, TWIST, OFFSET = np.array([1.0, -2.0, 3.0]), np.array([0.3, 0.5, -0.2]), np.array([0.2, 0.1, -0.4])


def lone(**options):
    return robosim.Simulation(random_tree(0, ("free",), links=0, armature=False).robot, 1e-3, **options)


def world_inertia(sim):
    R_WB = sim.body("b0").pose[:3, :3]
    return R_WB @ sim.robot.link("b0").inertia @ R_WB.T


def asleep():
    robot = rig(block("a", 'damping="50"') + block("b", 'damping="50"')).with_drives("torque", "a")
    sim = robosim.Simulation(robot, sleeping=True)
    sim.step(600)
    assert not sim.body("a").is_active
    return sim


def test_an_impulse_at_an_offset_moves_and_spins_a_free_body():
    sim = lone()
    body = sim.body("b0")
    body.apply_impulse(PUSH, OFFSET)
    body.apply_torque_impulse(TWIST)
    body.apply_central_impulse(PUSH)
    assert_allclose(body.linear_velocity * sim.robot.mass, 2 * PUSH)
    assert_allclose(world_inertia(sim) @ body.angular_velocity, np.cross(OFFSET, PUSH) + TWIST)


def test_velocities_are_set_one_at_a_time_whatever_the_factors():
    body = lone().body("b0")
    body.linear_factor = body.angular_factor = (0, 1, 0.5)
    body.linear_velocity, body.angular_velocity = PUSH, TWIST
    assert_allclose([body.linear_velocity, body.angular_velocity], [PUSH, TWIST])


def test_a_jointed_link_takes_the_nearest_velocity():
    sim = robosim.Simulation(rig(block("a", inside=block("b", mass=3))))
    sim.body("a").linear_velocity = PUSH
    assert_allclose(sim.v, [1, -1])
    sim.body("a").angular_velocity = TWIST
    assert_allclose(sim.v, [1, -1])


def test_a_direction_in_which_a_link_cannot_move_is_not_amplified_from_rounding():
    sim = robosim.Simulation(four_bar().with_cycle("crank", "rocker", "weld"))
    sim.body("coupler").linear_velocity = PUSH
    sim.body("coupler").angular_velocity = TWIST
    assert_allclose(sim.v, 0, atol=1e-9)


def test_an_impulse_goes_through_the_whole_articulation():
    tree = random_tree(1)
    q, v, _ = tree.state(0)
    sim, data, generalized = started(tree.robot, q, v), mujoco.MjData(tree.mujoco), np.zeros(len(v))
    data.qpos = q
    mujoco.mj_forward(tree.mujoco, data)
    mujoco.mj_applyFT(
        tree.mujoco, data, PUSH, 0 * PUSH, data.body("b6").xipos + OFFSET, data.body("b6").id, generalized
    )
    sim.body("b6").apply_impulse(PUSH, OFFSET)
    assert_allclose(sim.dynamics.mass_matrix(q) @ (sim.v - v), generalized, atol=1e-10)


def test_forces_on_every_link_equal_mujocos():
    tree, rng = random_tree(1), np.random.default_rng(0)
    sim, data = robosim.Simulation(tree.robot, integrator="rk4", dt=1e-3), mujoco.MjData(tree.mujoco)
    for name in tree.names:
        data.body(name).xfrc_applied = wrench = rng.normal(size=6)
        sim.body(name).apply_central_force(wrench[:3])
        sim.body(name).apply_torque(wrench[3:])
    mujoco.mj_forward(tree.mujoco, data)
    expected = data.qacc * 1e-8
    brief = robosim.Simulation(tree.robot, dt=1e-8)
    brief.restore_state(sim.save_state())
    brief.step()
    assert_allclose(brief.v, expected, atol=1e-16)


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize("steps", [1, 5000])
def test_forces_last_through_one_call_of_step(integrator, steps):
    sim = lone(gravity=NO_GRAVITY, integrator=integrator)
    body = sim.body("b0")
    body.apply_central_force(PUSH)
    sim.body("b0").apply_central_force(PUSH)
    sim.step(0)
    assert_array_equal(body.total_force, 2 * PUSH)
    sim.step(steps)
    assert_array_equal(body.total_force, 0)
    sim.step(10)
    assert_allclose(body.linear_velocity * sim.robot.mass, 2 * PUSH * steps * 1e-3)


def test_factors_scale_forces_as_the_table_says_and_clearing_leaves_gravity():
    sim, linear, angular = lone(), np.array([1, 0.5, 1]), np.array([0, 2, 1])
    body = sim.body("b0")
    body.linear_factor, body.angular_factor = linear, angular
    body.apply_force(PUSH, OFFSET)
    body.apply_torque(TWIST)
    assert_allclose(body.total_force, PUSH * linear)
    assert_allclose(body.total_torque, (np.cross(OFFSET, PUSH * linear) + TWIST) * angular)
    body.clear_forces()
    sim.step(100)
    assert_allclose([body.linear_velocity, body.angular_velocity], [[0, 0, -0.981], [0, 0, 0]], atol=1e-12)


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_a_linear_factor_scales_gravity_until_it_is_put_back(integrator):
    sim = lone(gravity=(1, 2, 3), integrator=integrator)
    body = sim.body("b0")
    body.linear_factor = (0, 0.5, 1)
    sim.step(500)
    sim.step(500)
    assert_allclose(body.linear_velocity, [0, 1, 3], atol=1e-11)
    body.linear_factor = (1, 1, 1)
    sim.step(1000)
    assert_allclose(body.linear_velocity, [1, 3, 6], atol=1e-11)


def test_zero_factors_lock_a_body_against_contact():
    sim = robosim.Simulation(toys(), ground=True)
    sim.q[3:7] = np.array([9, 1, 0.5, 0]) / np.sqrt(82.25)
    sim.q[2], sim.q[7] = 0.3, 5
    box, start = sim.body("box"), sim.q.copy()
    box.linear_factor, box.angular_factor = (0, 0, 1), (0, 0, 0)
    sim.step(500)
    assert_allclose(sim.q[[0, 1, 3, 4, 5, 6]], start[[0, 1, 3, 4, 5, 6]], atol=1e-12)
    assert 0.1 < sim.q[2] < 0.2


def test_a_link_fixed_to_the_world_ignores_everything():
    sim = robosim.Simulation(four_bar(), gravity=NO_GRAVITY)
    frame = sim.body("frame")
    frame.apply_impulse(PUSH, OFFSET)
    frame.apply_force(PUSH, OFFSET)
    frame.linear_velocity = PUSH
    frame.activate()
    sim.step(10)
    assert_allclose(sim.v, 0, atol=1e-14)
    assert not frame.is_active


@pytest.mark.parametrize("bad", [[1, 2], [np.nan, 0, 0], "up"])
def test_bad_vectors_change_nothing(bad):
    body = lone().body("b0")
    for call in (body.apply_central_force, body.apply_torque_impulse, lambda x: body.apply_force(PUSH, x)):
        with pytest.raises(ValueError, match="must"):
            call(bad)
    assert_array_equal([body.total_force, body.total_torque, body.angular_velocity], 0)


def test_a_sleeping_tree_stays_exactly_still():
    sim = robosim.Simulation(toys(), ground=True, sleeping=True)
    sim.step(1500)
    q = sim.q.copy()
    sim.energy(), sim.contacts(), sim.efforts()
    sim.step(100)
    assert not sim.body("box").is_active and not sim.body("ball").is_active
    assert_array_equal(sim.q, q)
    assert_array_equal(sim.v, 0)


@pytest.mark.parametrize(
    "disturb",
    [
        lambda sim: sim.body("a").activate(),
        lambda sim: sim.body("a").apply_central_force(PUSH),
        lambda sim: sim.body("a").apply_central_impulse(PUSH),
        lambda sim: setattr(sim.body("a"), "linear_velocity", PUSH),
        *(lambda sim, name=name: getattr(sim, name).put(0, 1.0) for name in ("q", "v", "tau", "ctrl")),
    ],
)
def test_a_disturbance_wakes_its_own_tree_only(disturb):
    sim = asleep()
    disturb(sim)
    assert sim.body("a").is_active
    sim.step()
    assert (sim.body("a").is_active, sim.body("b").is_active) == (True, False)


@pytest.mark.parametrize(
    ("joint", "actuator", "tau"),
    [
        ("", "", 5e-4),
        ('damping="50"', "", 0.01),
        ('frictionloss="1"', '<general joint="a" dyntype="integrator"/>', 0.0),
        ('frictionloss="0.5"', '<general joint="a" dyntype="filter" dynprm="2"/>', 0.0),
    ],
)
def test_a_tree_that_is_being_driven_does_not_fall_asleep_on_the_way(joint, actuator, tau):
    robot, ctrl = rig(block("a", joint), f"<actuator>{actuator}</actuator>"), [1.0] * bool(actuator)
    sleepy, awake = (started(robot, tau=[tau], ctrl=ctrl, sleeping=sleeping) for sleeping in (True, False))
    assert_allclose(sleepy.run(5.0).q[-1], awake.run(5.0).q[-1])
