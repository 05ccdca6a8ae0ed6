"""Each world of a batch moves as a lone simulation, whatever is beside it."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import robosim
from support.interrupts import ctrl_c_soon
from support.mechanisms import block, rig
from support.scenarios import NAMES, scenario, tolerance

STEPS = 200


def batch_of(name, rows, threads=1):
    robot, options, _ = scenario(name)
    batch = robosim.BatchSimulation(robot, len(rows), threads, **options)
    batch.q, batch.v, batch.tau, batch.ctrl = (array[rows] for array in scenario(name).starts(max(rows) + 1))
    return batch


def after(batch, steps=STEPS):
    batch.step(steps)
    return np.c_[batch.q, batch.v]


@pytest.mark.parametrize("name", NAMES)
def test_worlds_equal_lone_simulations(name):
    sims = scenario(name).simulations(11)
    for sim in sims:
        sim.step(STEPS)
    ours, lone = after(batch_of(name, range(11))), [np.r_[sim.q, sim.v] for sim in sims]
    assert_allclose(ours, lone, atol=tolerance(name) * np.abs(lone).max() ** ("contact" in name))


@pytest.mark.parametrize("name", NAMES)
def test_threads_neighbours_and_the_size_of_calls_change_no_bit(name):
    expected, rows = after(batch_of(name, range(19))), np.random.default_rng(0).integers(19, size=67)
    assert_array_equal(after(batch_of(name, rows, threads=3)), expected[rows])
    assert_array_equal(after(batch_of(name, [5])), expected[[5]])
    stepwise = batch_of(name, range(19))
    for _ in range(STEPS - 1):
        stepwise.step()
    assert_array_equal(after(stepwise, 1), expected)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("field", "value"), [("tau", 1e300), ("v", np.nan), ("q", np.inf)])
def test_a_world_that_diverges_spoils_no_other(name, field, value):
    batch, others = batch_of(name, range(10)), np.arange(10) != 2
    getattr(batch, field)[2] = value
    spoilt = np.c_[batch.q, batch.v][2]
    found = after(batch)
    assert_array_equal(found[others], after(batch_of(name, range(10)))[others])
    assert_array_equal(batch.diverged, ~others)
    assert_array_equal(found[2], spoilt)
    assert batch.times[2] == 0


@pytest.mark.parametrize("name", NAMES)
def test_worlds_are_reset_one_by_one(name):
    batch, untouched, (q, v, tau, ctrl) = batch_of(name, range(9)), batch_of(name, range(9)), scenario(name).starts(9)
    batch.tau[7] = 1e300
    batch.step(130)
    batch.reset([1, 7], q[[1, 7]], v[[1, 7]])
    batch.tau, batch.ctrl = tau, ctrl
    expected = after(untouched, 130)
    expected[[0, 2, 3, 4, 5, 6, 8]] = after(untouched, 130)[[0, 2, 3, 4, 5, 6, 8]]
    assert_array_equal(after(batch, 130), expected)
    assert not batch.diverged.any()
    assert_allclose(batch.times[:2] / batch.dt, [260, 130])


def test_a_reset_takes_an_index_a_mask_or_a_keyframe():
    robot = rig(block("a"), '<keyframe><key name="out" qpos="4" qvel="1"/></keyframe>')
    batch = robosim.BatchSimulation(robot, 4)
    batch.q = [9]
    batch.reset(-1)
    batch.reset([])
    batch.reset([True, False, True, False], keyframe="out")
    assert_allclose(after(batch, 1000), [[5, 1], [9, 0], [5, 1], [0, 0]])
    batch.reset()
    assert batch.time == 0


def test_a_new_state_revives_a_diverged_world():
    batch = robosim.BatchSimulation(rig(block("a")), 3)
    batch.v[1] = 1e200
    batch.step(5)
    assert batch.diverged.tolist() == [False, True, False]
    batch.v[1] = 1
    assert after(batch, 1000)[1] == pytest.approx([1, 1])
    assert not batch.diverged.any()


@pytest.mark.parametrize("name", ["everything", "contact"])
def test_copies_go_on_alone_and_bit_for_bit(name):
    batch = batch_of(name, range(9))
    batch.variation = robosim.Variation(mass_scale=np.linspace(1, 2, 9), joint_friction=np.full(9, 0.1))
    batch.step(100)
    copies, expected = [copy.deepcopy(batch), pickle.loads(pickle.dumps(batch))], after(batch)
    for other in copies:
        assert_array_equal(after(other), expected)


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_leaves_each_world_at_a_whole_step(threads):
    batch = batch_of("everything", range(17), threads)
    batch.step()
    with ctrl_c_soon():
        batch.step(10**12)
    for world in (0, 16):
        steps = round(batch.times[world] / batch.dt)
        assert_array_equal(after(batch_of("everything", [world]), steps)[0], np.r_[batch.q[world], batch.v[world]])


def test_a_robot_without_joints_has_empty_rows():
    batch = robosim.BatchSimulation(rig('<body><geom size="1"/></body>'), 3)
    assert after(batch, 10).shape == (3, 0)
    assert_allclose(batch.times, 0.01)


def test_mistakes_are_named():
    robot = scenario("contact").robot
    with pytest.raises(ValueError, match="worlds must be at least 1"):
        robosim.BatchSimulation(robot, 0)
    with pytest.raises(ValueError, match="threads must be at least 1"):
        robosim.BatchSimulation(robot, 1, threads=0)
    with pytest.raises(MemoryError, match=r"GiB.*use fewer"):
        robosim.BatchSimulation(robot, 10**12)
    batch = robosim.BatchSimulation(robot, 3)
    with pytest.raises(ValueError, match=r"shape \(3, 12\) or \(12,\)"):
        batch.v = np.zeros((2, 12))
    with pytest.raises(ValueError, match="quaternion of joint 'box'"):
        batch.q = np.zeros(14)
    with pytest.raises(IndexError):
        batch.reset(3)
