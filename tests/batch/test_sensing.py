"""What a batch tells of its worlds, pushes on them, and starts from saved states."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import robosim
from support.mechanisms import block, rig, started, toys
from support.scenarios import scenario

G = 9.81
FEET = [f"{end}_{side}_foot" for end in ("front", "rear") for side in ("left", "right")]


def walkers(count):
    robot, options, _ = scenario("walking")
    batch = robosim.BatchSimulation(robot, count, **options)
    batch.q, batch.v, batch.tau, batch.ctrl = scenario("walking").starts(count)
    return batch, scenario("walking").simulations(count)[-1]


def test_a_world_reads_what_a_lone_simulation_does():
    batch, sim = walkers(10)
    for each in (batch, sim):
        each.step(100)

    assert np.abs(sim.contact_forces()).max() > 10
    assert_allclose(batch.contact_forces()[9], sim.contact_forces(), atol=1e-2)
    assert_allclose(batch.contact_forces(FEET)[9], sim.contact_forces(FEET), atol=1e-2)
    assert_allclose(batch.contact_forces(mean=True)[9], sim.contact_forces(mean=True), atol=1e-2)
    assert_allclose(batch.efforts()[9], sim.efforts(), atol=1e-3)
    for ours, lone in zip(batch.imu("imu", (0.1, 0, 0)), sim.imu("imu", (0.1, 0, 0)), strict=True):
        assert_allclose(ours[9], lone, atol=1e-2)


def test_reading_changes_nothing_and_follows_a_write():
    (batch, _), (other, _) = walkers(3), walkers(3)
    for _ in range(10):
        batch.step(3), other.step(3), batch.efforts()
    assert_array_equal(batch.q, other.q)

    batch.q[:, 2] += 5
    assert not batch.contact_forces().any()


@pytest.mark.parametrize("steps", [40, 700])
def test_the_mean_force_is_the_change_of_momentum(steps):
    for sim in walkers(2):
        before = sim.dynamics.centroidal_momentum(sim.q, sim.v)[..., 2]
        sim.tau[..., :6] = 0.0
        sim.step(steps)
        gained = (sim.dynamics.centroidal_momentum(sim.q, sim.v)[..., 2] - before) / (steps * sim.dt)

        assert_allclose(sim.contact_forces(mean=True)[..., 2].sum(axis=-1), gained + sim.robot.mass * G, rtol=0.03)


def test_rollouts_and_runs_record_forces_and_imus(tmp_path):
    robot, record = robosim.load("quadruped"), ["contact_forces", "imu:imu"]
    runs = robosim.rollout(robot, [robot.rest_pose] * 2, None, 1500, every=500, record=record, ground=True)
    runs.save(tmp_path / "runs.npz")
    lone = robosim.Simulation(robot, ground=True).run(1.5, every=500, record=record)
    lone.save(tmp_path / "run.csv")

    for run in (lone, robosim.Trajectory.load(tmp_path / "runs.npz").world(1)):
        assert run.contact_forces[-1].sum(axis=0) == pytest.approx([0, 0, robot.mass * G], abs=0.1)
        assert run.imu["imu"].acceleration[-1] == pytest.approx([0, 0, G], abs=0.1)
    assert {"imu.imu.az", "front_left_foot.contact_z"} <= set((tmp_path / "run.csv").read_text().split()[0].split(","))
    with pytest.raises(KeyError, match="'imu'"):
        robosim.rollout(robot, robot.rest_pose, None, 1, record=["imu:imuu"])


def test_an_imu_feels_its_own_worlds_gravity():
    pulls = np.outer([1, 5], [0, 0, -1.0])
    batch = robosim.BatchSimulation(toys(), 2, variation=robosim.Variation(gravity=pulls))

    assert_allclose(batch.imu("ball").acceleration, 0, atol=1e-12)


def test_pushes_add_up_and_last_for_one_call():
    batch, forces = robosim.BatchSimulation(toys(), 9, gravity=(0, 0, 0)), np.outer(np.arange(9), [1, 0, 2])
    batch.apply_force("ball", forces)
    batch.apply_force("ball", [0, 3, 0])
    batch.apply_torque("ball", [0, 0, 0.03])
    batch.reset(8)
    batch.step(5), batch.step(5)

    assert_allclose(batch.v[:8, 6:9], np.add(forces[:8], [0, 3, 0]) * 0.01 / 0.3, atol=1e-12)
    assert_allclose(batch.v[:, 11], [0.03 * 0.01 / (0.4 * 0.3 * 0.05**2)] * 8 + [0])


def test_a_push_that_cannot_act_is_refused():
    batch = robosim.BatchSimulation(robosim.load("arm"), 2)
    with pytest.raises(ValueError, match="fixed to the world"):
        batch.apply_force(batch.robot.links[0].name, [1, 0, 0])
    with pytest.raises(ValueError, match="forces"):
        batch.apply_force("tool", np.ones((3, 3)))


def lagging_servo():
    sim = started(
        rig(block("a"), '<actuator><position joint="a" kp="50" kv="2" timeconst="0.1"/></actuator>'), ctrl=[1]
    )
    sim.step(150)
    return sim


def test_worlds_go_on_from_a_saved_state():
    sim = lagging_servo()
    sim.body("a").apply_central_force([3, 0, 0])
    state, batch = sim.save_state(), robosim.BatchSimulation(sim.robot, 3)
    batch.restore_state(state, [0, 2])
    run = robosim.rollout(sim.robot, [state, state], None, 100)
    batch.step(100), sim.step(100)

    assert_allclose(batch.q[:, 0], [sim.q[0], 0, sim.q[0]], atol=1e-12)
    assert_allclose(run.q[:, -1], [sim.q] * 2, atol=1e-12)
    assert run.time[-1] == pytest.approx(sim.time) and batch.times == pytest.approx([0.25, 0.1, 0.25])


def test_a_command_is_held():
    sim, plans = lagging_servo(), np.random.default_rng(0).normal(size=(9, 4, 1))
    held = robosim.rollout(sim.robot, sim.save_state(), None, 35, ctrl=plans, hold=10)

    assert_array_equal(
        held.q, robosim.rollout(sim.robot, sim.save_state(), None, 35, ctrl=plans.repeat(10, 1)[:, :35]).q
    )


def test_a_start_in_overlap_is_reported():
    batch = robosim.BatchSimulation(toys(), 12, ground=True)
    batch.q[10, 2] = 0.05
    with pytest.warns(RuntimeWarning, match="overlap by 0.05 m at the start in world 10"):
        batch.step()


def test_a_request_that_cannot_fit_is_refused_at_once():
    with pytest.raises(MemoryError, match="fewer"):
        robosim.BatchSimulation(robosim.load("quadruped"), 10**9, ground=True)
