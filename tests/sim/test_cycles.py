"""Closed loops, against trees with the same joints, conservation laws and geometry."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose

import robosim
from support.mechanisms import (
    CROSSED,
    INTEGRATORS,
    NO_GRAVITY,
    bar,
    block,
    busy_linkage,
    four_bar,
    mjcf,
    mujoco_after,
    rig,
    started,
)
from support.trees import random_tree

pytestmark = pytest.mark.filterwarnings("error")

ANCHOR, AXIS = (0.3, 0.1, -0.2), (0.36, 0.48, 0.8)
ARM = '<joint type="ball" pos="0 0.1 0.4"/><inertial pos="0.1 0 0" mass="2" diaginertia="0.1 0.15 0.2"/>'
LOAD = '<inertial pos="0.5 0.3 0" quat="1 2 3 4" mass="1" diaginertia="0.05 0.06 0.08"/>'
POSE = 'pos="1 2 3" quat="4 1 -1 2"'
TREE_JOINTS = {"ball": "ball", "hinge": "hinge", "slider": "slide", "weld": None}


def jointed(kind, limits=""):
    joint = f'<joint type="{TREE_JOINTS[kind]}" pos="0.3 0.1 -0.2" axis="0.36 0.48 0.8" {limits}/>' * (kind != "weld")
    return mjcf(f'<body name="arm" {POSE}>{ARM}<body name="load">{joint}{LOAD}</body></body>')


def tied(kind, **limits):
    """The same two bodies as `jointed`, but the load is free and a cycle holds it."""
    robot = rig(f'<body name="arm" {POSE}>{ARM}</body><body name="load" {POSE}><freejoint/>{LOAD}</body>')
    axis = AXIS if kind in ("hinge", "slider") else None
    return robot.with_cycle("arm", "load", kind, anchor=ANCHOR, axis=axis, **limits)


def spinning(robot, speed, **options):
    """Start with the crank at this speed, and the other joints as the loop demands."""
    sim = robosim.Simulation(robot, **options)
    motion = np.linalg.svd(sim.dynamics.constraint_jacobian(sim.q))[2][-1]
    sim.v = motion * speed / motion[0]
    return sim


@pytest.mark.parametrize(("integrator", "dt", "tolerance"), [(None, 1e-4, 2e-3), ("rk4", 1e-3, 1e-6)])
@pytest.mark.parametrize("kind", TREE_JOINTS)
def test_a_cycle_moves_as_the_same_joint_in_a_tree(kind, integrator, dt, tolerance):
    sim, exact = robosim.Simulation(tied(kind), dt, integrator), mujoco_after(jointed(kind), 0.6, 1e-4)
    assert sim.run(0.6, record=["cycle_gap"], every=10).cycle_gap.max() < 1e-10
    expected = robosim.Dynamics(robosim.loads(jointed(kind))).link_pose(exact.qpos, "load")
    assert_allclose(sim.body("load").pose, expected, atol=tolerance)


@pytest.mark.parametrize("kind", TREE_JOINTS)
def test_constrained_forward_equals_the_trees_forward(kind):
    tree, loop = robosim.Dynamics(robosim.loads(jointed(kind))), robosim.Dynamics(tied(kind))
    sim = robosim.Simulation(loop.robot, integrator="rk4")
    sim.step(400)
    exact = mujoco_after(jointed(kind), 0.4, 1e-4)
    expected = tree.link_acceleration(
        exact.qpos, exact.qvel, tree.forward(exact.qpos, exact.qvel, 0 * exact.qvel), "load"
    )
    found = loop.link_acceleration(sim.q, sim.v, loop.constrained_forward(sim.q, sim.v, sim.tau), "load")
    assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize("kind", ["hinge", "slider"])
def test_a_cycles_limits_act_as_the_same_joints(kind, integrator):
    tree = robosim.Simulation(robosim.loads(jointed(kind, 'range="-0.05 0.1"')), 1e-4, integrator)
    loop = robosim.Simulation(tied(kind, lower=-0.05, upper=0.1), 1e-4, integrator)
    assert np.isin(tree.run(0.8).q[:, -1], [-0.05, 0.1]).any()
    loop.step(8000)
    assert_allclose(loop.body("load").pose, tree.body("load").pose, atol=3e-3)


def wheel_on_a_hinge_cycle(lower, upper):
    wheel = rig('<body name="wheel"><freejoint/><geom size="0.1" mass="250"/></body>')
    return wheel.with_cycle(None, "wheel", "hinge", axis=(0, 0, 1), lower=lower, upper=upper)


def turned(q):
    return np.unwrap(2 * np.arctan2(q[..., 6], q[..., 3]))[..., -1]


RANGES = [(-0.5, 1.0), (-0.2, 4.0), (-np.pi, np.pi), (-4.0, 4.0), (0.0, 15.0), (-np.inf, 2.0), (-9.0, np.inf)]


@pytest.mark.parametrize("integrator", [None, "rk4"])
@pytest.mark.parametrize("speed", [10.0, -10.0])
@pytest.mark.parametrize(("lower", "upper"), RANGES)
def test_a_hinge_cycle_stops_at_its_limit_however_far_that_is(lower, upper, speed, integrator):
    sim = started(wheel_on_a_hinge_cycle(lower, upper), v=[0] * 5 + [speed], integrator=integrator)
    assert turned(sim.run(2.0).q) == pytest.approx(np.clip(2 * speed, lower, upper), abs=1e-8)


def test_each_world_counts_its_own_turns():
    robot, speeds = wheel_on_a_hinge_cycle(-8.0, 15.0), np.array([10.0, -10.0, 3.0, 7.0, -2.0] * 4)
    batch, frames = robosim.BatchSimulation(robot, len(speeds)), []
    batch.v[:, 5] = speeds
    for _ in range(20):
        batch.step(100)
        frames.append(batch.q.copy())
    assert_allclose(turned(np.stack(frames, axis=1)), np.clip(2 * speeds, -8, 15), atol=1e-8)


@pytest.mark.parametrize("dt", [1e-3, 2e-3])
def test_counted_turns_outlast_a_saved_state_and_a_new_speed(tmp_path, dt):
    robot = wheel_on_a_hinge_cycle(-1.0, 15.0)
    sim, later = started(robot, v=[0] * 5 + [10]), robosim.Simulation(robot, dt=dt)
    before = sim.run(1.0).q
    sim.save_state().save(tmp_path / "state.npz")
    later.restore_state(robosim.State.load(tmp_path / "state.npz"))
    later.v[5] = 20
    assert turned(np.vstack([before, later.run(1.0).q])) == pytest.approx(15, abs=1e-8)
    later.reset()
    later.v[5] = 20
    assert turned(later.run(1.0).q) == pytest.approx(15, abs=1e-8)


def test_a_pose_that_is_set_across_the_gap_of_a_range_is_within_it():
    sim = started(wheel_on_a_hinge_cycle(-2.5, 2.5), v=[0] * 5 + [5])
    sim.step(1000)
    sim.q[3:], sim.v = (np.cos(-1.2), 0, 0, np.sin(-1.2)), np.zeros(6)
    assert turned(sim.run(0.1).q) == pytest.approx(-2.4, abs=1e-10)


@pytest.mark.parametrize(("integrator", "tolerance"), [(None, 0.03), ("rk4", 1e-5)])
@pytest.mark.parametrize("masses", [(1, 1, 1), (1000, 1, 1), (1, 1000, 1), (1, 1, 1000), (1, 0.001, 1)])
def test_a_four_bar_keeps_its_energy_at_any_mass_ratio(masses, integrator, tolerance):
    # A heavy rocker flings a light crank through its dead points, which a step must be short enough to see.
    sim = robosim.Simulation(four_bar(masses=masses), 1e-4 if masses[2] > 1 else 1e-3, integrator)
    run = sim.run(2.0, record=["energy", "cycle_gap"], every=5)
    kinetic = np.einsum("ti,tij,tj->t", run.v, sim.dynamics.mass_matrix(run.q), run.v) / 2
    assert run.cycle_gap.max() < 1e-10
    assert np.ptp(run.energy) < tolerance * kinetic.max()


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize("scale", [1e-4, 1e-3, 100.0])
@pytest.mark.parametrize("base", ["", "<freejoint/>"])
def test_a_watch_and_a_crane_move_alike(scale, integrator, base):
    def angles(size):
        sim = robosim.Simulation(four_bar(scale=size, base=base), 1e-3 * size**0.5, integrator)
        sim.joint("crank").torque = 0.5 * size**4
        sim.step(1000)
        assert sim.cycle_gap() < 1e-11 * size
        return sim.q[-3:]

    assert_allclose(angles(scale), angles(1.0), atol=1e-7)


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_redundant_rows_change_nothing(integrator):
    twice = four_bar().with_cycle("rocker", "coupler", "ball", anchor=(0, 0.3, 1.2))
    runs = [robosim.Simulation(r, integrator=integrator).run(1.5).q for r in (four_bar(kind="ball"), four_bar(), twice)]
    assert_allclose(runs[1], runs[0], atol=1e-8)
    assert_allclose(runs[2], runs[0], atol=1e-8)


@pytest.mark.parametrize(("integrator", "tolerance"), [(None, 0.02), ("rk4", 1e-3)])
@pytest.mark.parametrize("miss", [0.0, 1e-9, -1e-7, 1e-6, -1e-5, 3e-5, 1e-4, -2e-4, 1e-3])
def test_a_crossed_four_bar_keeps_its_branch_wherever_a_step_lands(miss, integrator, tolerance):
    """The speed is tuned so that step 200 ends `miss` radians from the flat pose."""
    robot, speed = four_bar(CROSSED), 8.0
    for _ in range(8):
        sim = spinning(robot, speed, integrator=integrator, gravity=NO_GRAVITY)
        sim.step(200)
        speed *= (np.pi / 2 + miss) / sim.q[0]
    sim = spinning(robot, speed, integrator=integrator, gravity=NO_GRAVITY)
    run = sim.run(0.4, record=["energy", "cycle_gap"])
    assert run.cycle_gap.max() < 1e-10
    # At the same pose mirrored, a crossed linkage has turned its rocker against its crank.
    assert run.q[-1, 0] > 2 and (np.diff(run.q[:, 2]) < 0).all()
    assert run.energy[-1] == pytest.approx(run.energy[0], rel=tolerance)


@pytest.mark.parametrize(("integrator", "tolerance"), [(None, 5e-3), ("rk4", 1e-7)])
def test_a_floating_loop_keeps_its_momentum(integrator, tolerance):
    sim = robosim.Simulation(four_bar(base="<freejoint/>"), integrator=integrator, gravity=NO_GRAVITY)
    sim.body("coupler").apply_impulse([1, 2, -1], [0.3, 0.1, 0])
    momentum, energy = sim.dynamics.centroidal_momentum(sim.q, sim.v), sim.energy()
    assert_allclose(momentum[:3], [1, 2, -1], atol=1e-10)
    sim.step(3000)
    assert_allclose(sim.dynamics.centroidal_momentum(sim.q, sim.v), momentum, atol=tolerance)
    assert sim.energy() == pytest.approx(energy, rel=tolerance)
    assert sim.cycle_gap() < 1e-10


def test_a_floating_loop_stays_closed_far_from_the_origin():
    near, far = (started(four_bar(base="<freejoint/>"), tau=[0] * 6 + [1, 0, 0]) for _ in range(2))
    far.q[:3] = 1e6
    near.step(500)
    far.step(500)
    assert far.cycle_gap() < 1e-10
    assert_allclose(far.q[3:], near.q[3:], atol=1e-9)


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_a_slider_crank_follows_its_geometry(integrator):
    piston = '<body name="piston" pos="0.8 0 0"><freejoint/><geom size="0.05" mass="1"/></body>'
    robot = rig(bar("crank", (0, 0), (0.2, 0), inside=bar("rod", (0.2, 0), (0.6, 0))) + piston)
    robot = robot.with_cycle(None, "piston", "slider", anchor=(0.8, 0, 0), axis=(1, 0, 0)).with_cycle("piston", "rod")
    q = started(robot, tau=[1] + [0] * 7, integrator=integrator).run(1.5).q
    assert q[-1, 0] > 2 * np.pi
    assert_allclose(q[:, 2], 0.2 * np.cos(q[:, 0]) + np.sqrt(0.36 - (0.2 * np.sin(q[:, 0])) ** 2), atol=1e-10)


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_limits_couplings_friction_and_drives_all_hold_in_one_loop(integrator):
    def controller(sim):
        sim.ctrl = 2 * np.sin(3 * sim.time), 5 * np.cos(7 * sim.time)

    run = robosim.Simulation(busy_linkage(), integrator=integrator).run(3.0, controller, record=["cycle_gap", "torque"])
    crank, _, rocker, wheel = run.q.T
    assert run.cycle_gap.max() < 1e-10
    assert_allclose(wheel, 2 * crank + 0.3 * crank**2, atol=1e-10)
    assert (rocker.min(), rocker.max()) == pytest.approx((-0.15, 0.02), abs=1e-9)
    assert np.abs(run.torque[:, 3]).max() == pytest.approx(1.0, abs=1e-9)


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_a_loop_pressed_against_a_limit_comes_to_rest(integrator):
    sim = started(four_bar(joints=("", "", 'range="-0.1 0.1"')), tau=[50, 0, 0], integrator=integrator)
    sim.step(1000)
    assert sim.q[2] == pytest.approx(-0.1, abs=1e-9)
    assert_allclose(sim.v, 0, atol=1e-9)


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_a_loop_that_starts_open_is_closed_without_a_kick(integrator):
    sim = started(four_bar(), [0.4, 0, 0], integrator=integrator, gravity=NO_GRAVITY)
    assert sim.cycle_gap() > 0.1
    sim.step(3)
    assert sim.cycle_gap() < 1e-10
    assert_allclose(sim.v, 0, atol=1e-12)


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_a_loop_that_cannot_close_warns_once_and_stays_calm(integrator):
    arm = rig(bar("a", (0, 0), (1, 0), inside=bar("b", (1, 0), (0, 1))))
    sim = robosim.Simulation(arm.with_cycle(None, "b", anchor=(5, 0, 0), child_anchor=(0, 0, 1)), None, integrator)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        run = sim.run(0.5)
    assert ["does not close" in str(warning.message) for warning in caught] == [True]
    assert np.abs(run.v).max() < 20


def test_a_weld_makes_a_structure_rigid():
    sim = started(rig(bar("a", (0, 0), (1, 0)) + bar("b", (1, 1), (0, -1))).with_cycle("a", "b", "weld"), tau=[9, -3])
    sim.step(500)
    assert_allclose([sim.q, sim.v], 0, atol=1e-12)


def test_a_cycle_between_links_that_cannot_move_is_harmless():
    robot = rig('<body name="post"><geom size="0.1"/></body>' + block("a")).with_cycle(None, "post", "weld")
    sim = started(robot, v=[1.0])
    sim.step(100)
    assert (sim.q[0], sim.cycle_gap()) == pytest.approx((0.1, 0))


def test_disabled_equalities_leave_the_tree():
    sim = robosim.Simulation(four_bar(), integrator="rk4", disable=["equalities"])
    sim.step()
    assert_allclose(sim.v / sim.dt, sim.dynamics.forward(sim.robot.rest_pose, [0] * 3, [0] * 3), rtol=1e-4, atol=1e-6)
    sim.step(300)
    assert sim.cycle_gap() > 0.01


@pytest.mark.parametrize(("name", "joints"), [("four_bar", ["crank"]), ("delta", None)])
def test_constrained_inverse_undoes_constrained_forward(name, joints):
    robot = robosim.load(name)
    sim = robosim.Simulation(robot, integrator="rk4")
    sim.step(100)
    driven, tau = [robot.joint(a.joint).v_index for a in robot.actuators], np.zeros(robot.nv)
    tau[driven] = np.linspace(0.3, -0.2, len(driven))
    dyn, mask = sim.dynamics, np.isin(np.arange(robot.nv), driven)
    a = dyn.constrained_forward(sim.q, sim.v, tau)
    assert_allclose(dyn.constrained_inverse(sim.q, sim.v, a, joints), tau, atol=1e-8)
    if robot.mobility == len(driven):
        assert_allclose(dyn.constrained_inverse(sim.q, sim.v * mask, a * mask, joints), tau, atol=1e-8)


def test_the_torque_that_holds_a_loop_is_the_slope_of_its_potential():
    robot, h = four_bar(), 1e-5
    low, here, high = (robosim.assemble(robot, {"crank": 0.7 + step}) for step in (-h, 0, h))
    slope = (started(robot, high).energy() - started(robot, low).energy()) / (2 * h)
    tau = robosim.Dynamics(robot).constrained_inverse(here, [0] * 3, [0] * 3, ["crank"])
    assert_allclose(tau, [slope, 0, 0], atol=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_random_loops_between_trees_keep_their_energy(seed):
    robot, rng = random_tree(seed, ("free", "hinge"), armature=False).robot, np.random.default_rng(seed)
    for kind, ends in zip(TREE_JOINTS, [(None, "b3"), ("b7", "b15"), ("b1", "b6"), ("b5", "b12")], strict=True):
        axis = rng.normal(size=3) if kind in ("hinge", "slider") else None
        robot = robot.with_cycle(*ends, kind, anchor=rng.normal(size=3) / 3, axis=axis)
    run = robosim.Simulation(robot, 5e-4, "rk4").run(0.5, record=["energy", "cycle_gap"], every=10)
    assert run.cycle_gap.max() < 1e-10 and np.abs(run.v).max() > 1
    assert np.ptp(run.energy) < 1e-4


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_a_spatial_loop_that_moves_only_by_redundancy_follows_hookes_law(integrator):
    """A universal joint: four hinges through one point, so five rows of rank two."""
    tilt, inertial = 0.5, '<inertial pos="0 0 0" mass="1" diaginertia="0.1 0.1 0.1"/>'
    shaft = f'<body name="out"><joint axis="{np.cos(tilt)} 0 {np.sin(tilt)}"/>{inertial}</body>'
    cross = f'<body name="cross"><joint axis="0 1 0"/>{inertial}</body>'
    robot = rig(block("in", mass=0.1, inside=cross, kind="hinge") + shaft)
    robot = robot.with_cycle("out", "cross", "hinge", axis=(-np.sin(tilt), 0, np.cos(tilt)))
    q = started(robot, tau=[2, 0, 0], integrator=integrator).run(2.0).q
    assert q[-1, 0] > 2 * np.pi
    assert_allclose(np.sin(q[:, 0]) * np.cos(q[:, 2]) * np.cos(tilt), np.cos(q[:, 0]) * np.sin(q[:, 2]), atol=1e-10)


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize("mass", [1.0, 0.01])
def test_a_load_on_a_taut_pair_of_light_bars_settles(integrator, mass):
    """The weight hangs straight below two bars in line, which is a singular pose under load."""
    damped = 'damping="0.001"'
    bars = bar("a", (0, 0), (0.03, -0.4), mass, damped, bar("b", (0.03, -0.4), (-0.03, -0.4), mass, damped))
    weight = '<body name="weight" pos="0 0 -0.8"><joint type="slide" damping="20"/><geom size="0.1" mass="10"/></body>'
    run = robosim.Simulation(rig(bars + weight).with_cycle("weight", "b"), None, integrator).run(3.0, record=["energy"])
    assert run.energy.max() < run.energy[0] + 0.05
    assert run.q[-1, 2] == pytest.approx(0.8 - 2 * np.hypot(0.03, 0.4), abs=1e-3)
