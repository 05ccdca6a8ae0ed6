"""Momentum and energy of what floats, spins or closes loops; and a step as a function of the state."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import robosim
from support.contact_scenes import FLOOR, G, free, largest_rise, simulate
from support.drawn_robots import words
from support.mechanisms import INTEGRATORS, NO_GRAVITY, bar, chain, four_bar, rig, started
from support.trees import random_tree


def bulk(sim):
    return np.r_[sim.dynamics.center_of_mass(sim.q), sim.dynamics.centroidal_momentum(sim.q, sim.v)]


def flown(start, mass, gravity, time, lag):
    """Return the `bulk` after a free flight. The default step's path is that of a throw `lag` earlier."""
    center = start[:3] + start[3:6] / mass * time + 0.5 * gravity * time * (time + lag)
    return np.r_[center, start[3:6] + mass * gravity * time, start[6:]]


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize("spin", [0.0, 3.0])
def test_a_weightless_robot_cannot_propel_itself_by_servos_or_by_knocking_its_limits(spin, integrator):
    robot, rng = robosim.load("quadruped").with_drives("torque"), np.random.default_rng(0)
    sim = robosim.Simulation(robot, integrator=integrator, gravity=NO_GRAVITY, self_collision=True)
    sim.v[3:6] = spin
    start = bulk(sim)
    for _ in range(60):
        sim.ctrl = rng.uniform(-3, 3, len(sim.ctrl))
        sim.step(50)

    assert bulk(sim) == pytest.approx(flown(start, robot.mass, np.zeros(3), 3.0, 0), abs=1e-10)


def test_a_push_on_a_floating_robot_gives_just_its_impulse():
    tree = random_tree(3, ("free",), armature=False)
    q, v, _ = tree.state(1)
    sim = started(tree.robot, q, v, gravity=NO_GRAVITY)
    before = bulk(sim)
    sim.tau[:3] = 2.0, -1.0, 4.0
    sim.step(500)

    assert bulk(sim)[3:6] - before[3:6] == pytest.approx(500 * sim.dt * sim.tau[:3], abs=1e-10)


def test_worlds_in_lanes_keep_their_momentum_too():
    tree = random_tree(4, ("free",), armature=False)
    q, v, _ = tree.state(0, 5)
    run, dynamics = (
        robosim.rollout(tree.robot, q, 3 * v, 500, dt=1e-3, gravity=NO_GRAVITY),
        robosim.Dynamics(tree.robot),
    )

    assert dynamics.centroidal_momentum(run.q[:, -1], run.v[:, -1]) == pytest.approx(
        dynamics.centroidal_momentum(q, 3 * v), abs=1e-9
    )


def passive_mechanism(rng, floats, has_loop, has_shapes):
    """A chain of rods on random hinges and balls, some with limits, and perhaps pinned back to its first rod."""
    ends, text = rng.normal(size=(5, 3)), ""
    ends *= rng.uniform(0.2, 0.4, (5, 1)) / np.linalg.norm(ends, axis=1, keepdims=True)
    for k in reversed(range(5)):
        limit = 'range="-0.8 0.8"' * int(rng.random() < 0.4 and not has_loop)
        joint = f'<joint axis="{words(rng.normal(size=3))}" {limit}/>' if k % 2 else '<joint type="ball"/>'
        geom = f'<geom type="capsule" size="0.04" fromto="0 0 0 {words(ends[k])}" contype="{has_shapes:d}"/>'
        joint, place = ("<freejoint/>" if floats else joint, (0, 0, 2)) if k == 0 else (joint, ends[k - 1])
        text = f'<body name="rod{k}" pos="{words(place)}">{joint}{geom}{text}</body>'
    robot = rig(text)
    return robot.with_cycle("rod4", "rod0", "ball", anchor=ends[4]) if has_loop else robot


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.booleans(), st.booleans(), st.booleans())
def test_a_passive_mechanism_gains_no_energy_and_keeps_its_momentum(seed, floats, has_loop, has_ground):
    rng = np.random.default_rng(seed)
    sim = robosim.Simulation(passive_mechanism(rng, floats, has_loop, has_ground), 5e-4, ground=has_ground)
    sim.v = rng.normal(size=sim.robot.nv)
    sim.step(1)  # A loop takes up what it does not allow.
    start, weight = bulk(sim), sim.robot.mass * G
    with warnings.catch_warnings(action="ignore"):
        energy = sim.run(2.0, record=["energy"]).energy

    # Velocities lag half a step, so the energy ripples while a chain whips. It falls by metres; 2 cm are allowed.
    assert np.median(energy[1:].reshape(10, -1), axis=1).max() < energy[0] + 0.02 * weight
    assert sim.cycle_gap() < 1e-10
    if floats and not has_ground:
        assert bulk(sim) == pytest.approx(flown(start, sim.robot.mass, sim.gravity, 2.0, sim.dt), abs=1e-9)


@pytest.mark.parametrize("turn", [0.01, 0.04, 0.3, 1.0])
@pytest.mark.parametrize("center", ["0 0 0", "0.02 0.03 -0.01"])
def test_a_tumbling_body_keeps_its_energy_for_a_minute(turn, center):
    body = f'<body><freejoint/><inertial pos="{center}" mass="1" diaginertia="0.001 0.003 0.0036"/></body>'
    sim = started(rig(body), v=[0, 0, 0, *np.array([0.6, 0.64, 0.48]) * turn * 1e3], gravity=NO_GRAVITY)
    energy, start = sim.energy(), bulk(sim)
    sim.step(60_000)

    assert sim.energy() == pytest.approx(energy, rel=0.01)
    assert bulk(sim)[3:] == pytest.approx(start[3:], abs=1e-9)


ROTOR = '<inertial pos="0.08 0 0" mass="0.5" diaginertia="0.004 0.0021 0.0021"/>'
MOUNTS = {
    "ball": ('<joint type="ball"/>', 0),
    "gimbal": ('<joint axis="0 0 1"/><joint axis="0 1 0" range="-1 1"/><joint axis="1 0 0"/>', 2),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("spin", [120, 400, 900])
@pytest.mark.parametrize("mount", MOUNTS)
def test_a_rotor_precesses_steadily(mount, spin):
    joints, index = MOUNTS[mount]
    sim = robosim.Simulation(rig(f'<body name="rotor">{joints}{ROTOR}</body>'))
    sim.v[index] = spin
    run = sim.run(10.0, every=10, record=["poses", "energy"])
    x, y, _ = run.pose("rotor")[:, :3, 0].T

    assert np.unwrap(np.arctan2(y, x))[-1] / 10 == pytest.approx(0.5 * G * 0.08 / (0.004 * spin), rel=0.1)
    assert np.ptp(run.energy) < 1e-3 * run.energy[0]


@pytest.mark.parametrize("spin", [100, 700])
def test_a_propeller_on_a_floating_frame_gains_no_energy(spin):
    blades = '<body pos="0.1 0 0.03"><joint axis="0 0 1"/><geom type="box" size="0.1 0.01 0.002" mass="0.03"/></body>'
    robot = rig(f'<body><freejoint/><geom type="box" size="0.1 0.05 0.02" mass="0.4"/>{blades}</body>')
    energy = started(robot, v=[0, 0, 0, 2, 1, 0, spin], gravity=NO_GRAVITY).run(10.0, record=["energy"]).energy

    assert np.abs(energy / energy[0] - 1).max() < 0.02


def five_bar():
    left = bar("a", (0, 0), (-0.15, 0.35), 0.7, "", bar("b", (-0.15, 0.35), (0.4, 0.3), 0.5))
    right = bar("c", (0.4, 0), (0.2, 0.3), 0.9, "", bar("d", (0.2, 0.3), (-0.35, 0.35), 0.4))
    return rig(left + right).with_cycle("b", "d", "hinge", anchor=(0.4, 0, 0.3), axis=(0, 1, 0))


def rssr():
    def rod(end):
        return f'<geom type="capsule" size="0.02" fromto="0 0 0 {end}"/>'

    coupler = f'<body name="coupler" pos="0.05 0 0.15"><joint type="ball"/>{rod("0.45 0.3 0.15")}</body>'
    crank = f'<body><joint axis="0 1 0"/>{rod("0.05 0 0.15")}{coupler}</body>'
    rocker = f'<body name="rocker" pos="0.5 0 0"><joint axis="1 0 0"/>{rod("0 0.3 0.3")}</body>'
    return rig(crank + rocker).with_cycle("coupler", "rocker", "ball", anchor=(0.45, 0.3, 0.15))


@pytest.mark.filterwarnings("ignore:.*too long")
@pytest.mark.parametrize("linkage", [five_bar, rssr, four_bar])
def test_a_linkage_keeps_its_energy_at_a_long_step(linkage):
    sim = robosim.Simulation(linkage(), 5e-3)
    run = sim.run(10.0, record=["energy", "cycle_gap"])
    kinetic = 0.5 * np.einsum("ti,tij,tj->t", run.v, sim.dynamics.mass_matrix(run.q), run.v)

    assert abs(np.median(run.energy[-200:]) - run.energy[0]) < (0.1 if linkage is five_bar else 0.01) * kinetic.max()
    assert run.cycle_gap.max() < 1e-10


@pytest.mark.filterwarnings("error::UserWarning", "error:.*does not close")
@pytest.mark.parametrize("sag", [0.0, 1e-5, 1e-3, 4e-3])
@pytest.mark.parametrize("count", [2, 6, 12])
def test_bars_in_line_between_two_pins_stay_shut(count, sag):
    heights, text = -sag * np.sin(np.linspace(0, np.pi, count + 1)), ""
    steps = [(1 / count, rise) for rise in np.diff(heights)]
    for k in reversed(range(count)):
        text = bar(f"bar{k}", steps[k - 1] if k else (0, 0), steps[k], 0.3, "", text)
    anchor = f"{steps[-1][0]} 0 {steps[-1][1]}"
    robot = rig(text, f'<equality><connect body1="bar{count - 1}" anchor="{anchor}"/></equality>')
    run = robosim.Simulation(robot).run(2.0, record=["cycle_gap", "energy"])

    assert run.cycle_gap.max() < 1e-7 and np.abs(run.q).max() < 0.05
    assert largest_rise(run.energy) < 0.01


@pytest.mark.parametrize("entry", ["q", "v"])
@pytest.mark.parametrize("scene", ["swinging", "sliding"])
def test_a_step_is_smooth_in_the_state(scene, entry):
    sim = started(robosim.loads(chain(["", ""])), v=[3, -2])
    if scene == "sliding":
        sim = simulate(FLOOR + free("a", (0, 0, 0.05)))
        sim.v[[0, 5]] = 1.0, 4.0
    sim.step(60)
    state = sim.save_state()

    def stepped(change):
        sim.restore_state(state)
        getattr(sim, entry)[1] += change
        sim.step()
        return sim.v.copy()

    central = (stepped(1e-5) - stepped(-1e-5)) / 2e-5
    assert (stepped(1e-9) - stepped(0.0)) / 1e-9 == pytest.approx(central, abs=1e-3)


def test_a_step_that_is_too_long_is_named_once_with_one_that_would_do():
    robot = robosim.loads(chain(["", ""]))
    sim = started(robot, v=[0, 130], dt=0.01)
    with pytest.warns(RuntimeWarning, match=r"too long .* joint 'b' at t = 0 s.* dt=([\d.]+) ") as caught:
        sim.step(1)
        sim.step(1)
    advised = float(str(caught[0].message).split("dt=")[1].split()[0])

    assert len(caught) == 1
    with warnings.catch_warnings(action="error"):
        started(robot, v=[0, 130], dt=advised).step(200)


@pytest.mark.filterwarnings("error")
def test_a_balanced_wheel_may_turn_at_any_rate():
    sim = started(
        rig('<body><joint axis="0 1 0"/><geom type="cylinder" size="0.1 0.02" zaxis="0 1 0"/></body>'), v=[9e3]
    )
    sim.step(1000)

    assert sim.v[0] == pytest.approx(9e3, rel=1e-12)
