"""Saved states go on bit for bit."""

import copy
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import robosim
from support.mechanisms import block, busy_linkage, four_bar, rig, started
from support.scenarios import NAMES, scenario

SAMPLE = Path(__file__).parents[1] / "samples" / "state_v1.npz"


def under_way(name):
    sim = scenario(name).simulations(1)[0]
    sim.step(130)
    return sim


def future(sim):
    sim.step(150)
    return np.r_[sim.time, sim.q, sim.v, sim.activation]


@pytest.mark.parametrize("name", NAMES)
def test_every_kind_of_copy_has_the_same_future(name, tmp_path):
    sim = under_way(name)
    sim.save_state().save(tmp_path / "state.npz")
    state, copies = sim.save_state(), [copy.copy(sim), copy.deepcopy(sim), pickle.loads(pickle.dumps(sim))]
    expected, used = future(sim), scenario(name).simulations(2)[1]
    used.step(77)
    used.restore_state(robosim.State.load(tmp_path / "state.npz"))
    sim.restore_state(state)
    for other in (sim, used, *copies):
        assert_array_equal(future(other), expected)


@pytest.mark.parametrize("name", NAMES)
def test_looking_and_the_size_of_calls_change_nothing(name):
    sim, watched = under_way(name), scenario(name).simulations(1)[0]
    for steps in [1] * 30 + [0, 7, 93]:
        watched.step(steps)
        watched.energy(), watched.cycle_gap(), watched.efforts(), watched.contacts(), watched.save_state()
        watched.q, watched.v = watched.q.copy(), watched.v.copy()
    assert_array_equal(future(watched), future(sim))


@pytest.mark.parametrize("name", NAMES)
def test_reset_leaves_no_trace(name):
    sim = under_way(name)
    sim.body(sim.robot.links[-1].name).linear_factor = (0, 1, 0.5)
    sim.step()
    sim.reset()
    assert_array_equal(future(sim), future(robosim.Simulation(sim.robot, **scenario(name).options)))


@pytest.mark.parametrize("name", ["smooth", "contact"])
def test_pending_forces_and_factors_are_part_of_the_state(name):
    sim = under_way(name)
    body = sim.body(sim.robot.links[0].name)
    body.linear_factor = (1, 0.5, 0.2)
    body.apply_force((1, 2, 3), (0.1, 0, 0))
    other = copy.deepcopy(sim)
    assert_array_equal([future(other), future(other)], [future(sim), future(sim)])


def test_another_process_goes_on_from_a_file_and_compiles_nothing(tmp_path):
    sim = under_way("everything")
    sim.save_state().save(tmp_path / "before.npz")
    (tmp_path / "robot.pickle").write_bytes(pickle.dumps(sim.robot))
    script = """if True:
        import pathlib, pickle, robosim
        sim = robosim.Simulation(pickle.loads(pathlib.Path("robot.pickle").read_bytes()))
        sim.restore_state(robosim.State.load("before.npz"))
        sim.step(150)
        sim.save_state().save("after.npz")"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    after = robosim.State.load(tmp_path / "after.npz")
    assert_array_equal(np.r_[after.time, after.q, after.v, after.activation], future(sim))


@pytest.mark.parametrize("version", [1, 2])
def test_a_file_of_each_version_opens(version):
    """It holds `busy_linkage` after 300 steps under these controls. Other machines round differently."""
    state, resumed, sim = (
        robosim.State.load(SAMPLE.with_name(f"state_v{version}.npz")),
        robosim.Simulation(busy_linkage()),
        started(busy_linkage(), ctrl=[1, 2]),
    )
    assert (state.robot, state.time, state.dt, state.ctrl.tolist()) == ("rig", 0.3, 1e-3, [1, 2])
    resumed.restore_state(state)
    sim.step(300)
    assert_allclose(future(resumed), future(sim), atol=1e-3)


@pytest.mark.parametrize("options", [{"dt": 5e-4}, {"integrator": "rk4"}, {"disable": ["limits"]}, {"sleeping": True}])
def test_a_state_may_go_on_under_other_options(options):
    sim = under_way("everything")
    other = robosim.Simulation(sim.robot, **options)
    other.restore_state(sim.save_state())
    assert (other.time, other.activation[0]) == (sim.time, sim.activation[0])
    assert_allclose(other.run(0.002).q[-1], sim.run(0.002).q[-1], atol=1e-3)


def test_a_state_is_a_frozen_copy():
    sim = under_way("smooth")
    state, q = sim.save_state(), sim.q.copy()
    sim.step()
    assert_array_equal(state.q, q)
    with pytest.raises(ValueError, match="read-only"):
        state.q[0] = 0


def test_another_robots_state_is_refused_by_name():
    sim = robosim.Simulation(rig(block("a")))
    with pytest.raises(ValueError, match="of robot 'cartpole', not of 'rig'"):
        sim.restore_state(robosim.Simulation(robosim.load("cartpole")).save_state())
    with pytest.raises(ValueError, match=r"another robot named 'rig'.*joint a"):
        sim.restore_state(robosim.Simulation(rig(block("a", kind="hinge"))).save_state())
    with pytest.raises(TypeError, match="expected a State"):
        sim.restore_state("state.npz")


@pytest.mark.parametrize("change", [{"v": np.array([0, np.nan, 0])}, {"tau": np.zeros(2)}, {"time": np.inf}])
def test_a_bad_state_is_refused_whole(change):
    sim = robosim.Simulation(four_bar())
    with pytest.raises(ValueError, match="the state's"):
        sim.restore_state(replace(sim.save_state(), q=np.ones(3), **change))
    assert_array_equal(sim.q, 0)


def test_other_files_are_refused(tmp_path):
    path = tmp_path / "state.npz"
    np.savez(path, **{**np.load(SAMPLE), "version": 3})
    with pytest.raises(robosim.RobosimError, match="format 3 is not known"):
        robosim.State.load(path)
    robosim.Simulation(four_bar()).run(0.002).save(path)
    with pytest.raises(robosim.RobosimError, match="robosim trajectory, not a robosim state"):
        robosim.State.load(path)
    for content in (b"", b"text", SAMPLE.read_bytes()[:999]):
        path.write_bytes(content)
        with pytest.raises(robosim.RobosimError, match="damaged"):
            robosim.State.load(path)


@pytest.mark.parametrize("piece", ["steps", "trend", "impulse", "start_time"])
def test_a_file_whose_solver_data_is_not_finite_does_not_poison_the_run(piece, tmp_path):
    arrays, sim = dict(np.load(SAMPLE)), robosim.Simulation(busy_linkage())
    np.savez(tmp_path / "state.npz", **arrays | {f"solver.{piece}": arrays[f"solver.{piece}"] * np.nan})
    with pytest.raises(ValueError, match="damaged"):
        sim.restore_state(robosim.State.load(tmp_path / "state.npz"))
    assert np.isfinite(future(sim)).all()


@pytest.mark.parametrize("cause", ["gravity", "robot", "old file"])
def test_sleep_is_not_taken_from_another_world(cause, tmp_path):
    ball = robosim.loads('<mujoco><worldbody><body name="b"><freejoint/><geom size=".1"/></body></worldbody></mujoco>')
    floating = ball.with_links(gravity_compensation=1) if cause == "robot" else ball
    still = robosim.Simulation(floating, gravity=None if cause == "robot" else (0, 0, 0), sleeping=True)
    still.step(1000)
    assert not still.body("b").is_active
    still.save_state().save(path := tmp_path / "state.npz")
    if cause == "old file":
        newer = ("solver.model", "solver.option")
        np.savez(path, **{key: array for key, array in np.load(path).items() if not key.startswith(newer)})
    sim = robosim.Simulation(ball, sleeping=True)
    sim.restore_state(robosim.State.load(path))
    sim.step(100)
    assert sim.v[2] == pytest.approx(-9.81 * 100 * sim.dt)


def test_a_diverged_linkage_poisons_neither_its_own_restart_nor_other_worlds():
    robot = robosim.load("delta")
    sim, batch = robosim.Simulation(robot), robosim.BatchSimulation(robot, 3, threads=1, sleeping=True)
    sim.v[:] = batch.v[0] = 1e300
    with pytest.raises(robosim.SimulationError):
        sim.step()
    sim.reset()
    batch.step()
    assert_array_equal(future(sim), future(robosim.Simulation(robot)))
    assert batch.diverged.tolist() == [True, False, False]
