"""Single precision gives up digits, and nothing else."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import robosim
from robosim.envs.bundled import cartpoles
from support.mechanisms import block, rig
from support.scenarios import scenario

NAMES = "drives", "mimic", "everything", "contact", "soft walking"


def stepped(name, rows, dtype, threads=1):
    robot, options, _ = scenario(name)
    batch = robosim.BatchSimulation(robot, len(rows), threads, dtype=dtype, **options)
    batch.q, batch.v, batch.tau, batch.ctrl = (array[rows] for array in scenario(name).starts(max(rows) + 1))
    with warnings.catch_warnings(record=True) as given:
        warnings.simplefilter("always")
        batch.step(100)
    return batch, len(given)


@pytest.mark.parametrize("name", NAMES)
def test_it_follows_float64_with_no_more_iterations_or_warnings(name):
    (single, warned), (double, expected) = (stepped(name, range(19), dtype) for dtype in (np.float32, np.float64))

    assert 0 < np.abs(single.q - double.q).max() < 1e-3
    assert single.statistics.iterations.sum() <= 1.05 * double.statistics.iterations.sum()
    assert warned <= expected and not single.statistics.unconverged.any()
    assert_allclose(single.cycle_gap(), double.cycle_gap(), atol=1e-5)


@pytest.mark.parametrize("name", ["everything", "contact", "soft walking"])
def test_neighbours_and_threads_change_no_bit(name):
    rows = np.random.default_rng(0).integers(19, size=37)
    assert_array_equal(stepped(name, rows, np.float32, 3)[0].q, stepped(name, range(19), np.float32)[0].q[rows])


def test_a_rollout_is_the_batch_step_by_step():
    robot, options, _ = scenario("drives")
    q, v, tau, ctrl = scenario("drives").starts(5)
    runs = robosim.rollout(robot, q, v, 100, tau, ctrl, dtype=np.float32, **options)

    assert runs.q.dtype == np.float64
    assert_array_equal(runs.q[:, -1], stepped("drives", range(5), np.float32)[0].q)


def test_time_and_counts_stay_exact_beyond_the_digits_of_float32():
    sim = robosim.Simulation(rig(block("a")), dt=2**-10)
    sim.time = 1000.001
    batch = robosim.BatchSimulation(sim.robot, 3, dt=sim.dt, dtype=np.float32)
    batch.restore_state(sim.save_state())
    batch._fields["steps_taken"][:] = batch._fields["counted_steps"][:] = 2**24 - 1  # Hours of stepping.
    batch.step(2), batch.step()

    assert_array_equal(batch.statistics.steps, 2**24 + 2)
    assert_array_equal(batch.times, 1000.001 + (2**24 + 2) * sim.dt)
    with pytest.raises(ValueError, match="fewer than"):
        batch.step(2**24)


def test_a_vector_environment_takes_it():
    seen = []
    for dtype in (np.float32, np.float64):
        environment = cartpoles(num_envs=4, dtype=dtype)
        environment.reset(seed=0)
        environment.step(np.full((4, 1), 0.3))
        seen.append(environment.sim.q)
    assert 0 < np.abs(seen[0] - seen[1]).max() < 1e-6


def test_other_types_are_refused():
    with pytest.raises(ValueError, match="float32 or float64, not float16"):
        robosim.BatchSimulation(rig(block("a")), 2, dtype=np.float16)
