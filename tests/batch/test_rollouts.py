"""`rollout`: what it records, and that it gives the same wherever it runs."""

import multiprocessing
import os
import shutil
import tracemalloc
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
import trimesh
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import robosim
from support.interrupts import ctrl_c_soon
from support.mechanisms import block, rig
from support.scenarios import NAMES, scenario, tolerance

RECORDS = ["torque", "ctrl", "energy", "cycle_gap"]


def rolled(name, count=19, steps=60, **more):
    (robot, options, _), (q, v, tau, ctrl) = scenario(name), scenario(name).starts(count)
    return robosim.rollout(robot, q, v, steps, tau, ctrl, **options, **more)


@pytest.mark.parametrize("name", NAMES)
def test_frames_and_schedules_equal_a_lone_run(name):
    (robot, options, vigour), (q, v, _, _), rng = scenario(name), scenario(name).starts(3), np.random.default_rng(0)
    tau, ctrl = rng.normal(size=(3, 50, robot.nv)) * vigour, rng.normal(size=(1, 50, len(robot.actuators)))
    run = robosim.rollout(robot, q, v, 50, tau, ctrl, every=7, record=RECORDS, **options)
    sim = scenario(name).simulations(3)[2]

    def controller(sim):
        sim.tau, sim.ctrl = tau[2, round(sim.time / sim.dt)], ctrl[0, round(sim.time / sim.dt)]

    lone = sim.run(50 * sim.dt, controller, every=7, record=RECORDS)
    assert_allclose(run.time, lone.time)
    for field in ("q", "v", *RECORDS):
        assert_allclose(getattr(run, field)[2], getattr(lone, field), atol=10 * tolerance(name), err_msg=field)


def test_a_run_longer_than_one_compiled_call_keeps_its_schedule():
    steps = 300_000
    tau = np.random.default_rng(0).normal(size=(2, steps, 1))
    run = robosim.rollout(rig(block("a")), [0.0], None, steps, tau, every=1001)
    assert_allclose(run.v[:, 1:-1], np.cumsum(tau, axis=1)[:, 1000::1001] * 1e-3, atol=1e-10)


def test_no_steps_and_no_worlds():
    assert_array_equal(rolled("smooth", steps=0).q[:, 0], scenario("smooth").starts(19)[0])
    assert robosim.rollout(rig(block("a")), np.zeros((0, 1)), None, 4).q.shape == (0, 5, 1)


def test_inputs_are_left_as_they_are():
    q, v = np.zeros((2, 1)), np.ones((2, 1))
    assert robosim.rollout(rig(block("a")), q, v, 10).q[0, -1] == pytest.approx(0.01)
    assert_array_equal([q, v - 1], 0)


def test_a_diverged_world_is_flagged_and_stays_at_its_last_good_state():
    tau = np.ones((3, 20, 1))
    tau[1, 10] = 1e300
    with pytest.warns(RuntimeWarning, match="1 of 3 worlds diverged"):
        run = robosim.rollout(rig(block("a")), [0.0], None, 20, tau)
    assert run.diverged.tolist() == [False, True, False]
    assert_array_equal(run.q[1, :, 0], np.minimum(run.q[0, :, 0], run.q[0, 10, 0]))


def test_a_loop_that_cannot_close_is_reported_as_it_is_for_one_world():
    robot = rig(block("a")).with_cycle(None, "a", anchor=(0, 1, 0), child_anchor=(0, 0, 0))
    with pytest.warns(RuntimeWarning, match="does not close"):
        robosim.rollout(robot, [0.0], None, 5)


def test_mistakes_are_named():
    robot = rig(block("a"))
    with pytest.raises(ValueError, match="number of worlds: 2 and 3"):
        robosim.rollout(robot, np.zeros((2, 1)), np.zeros((3, 1)), 5)
    with pytest.raises(ValueError, match="worlds×5×1"):
        robosim.rollout(robot, [0], [0], 5, tau=np.zeros((1, 4, 1)))
    with pytest.raises(ValueError, match=r"v0\[0\] is nan"):
        robosim.rollout(robot, [0], [np.nan], 5)
    with pytest.raises(MemoryError, match="GiB"):
        robosim.rollout(robot, np.zeros((10**4, 1)), None, 10**10)


def test_memory_is_that_of_the_frames_however_many_steps_lie_between():
    def peak(steps):
        tracemalloc.start()
        try:
            robosim.rollout(robot, np.zeros((500, robot.nq)), None, steps, every=steps, threads=1)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    robot = scenario("limits").robot
    peak(1)
    assert peak(200) < 1.1 * peak(2)


def test_progress_rises_to_one():
    shares = []
    rolled("smooth", 40, 300, threads=2, progress=shares.append)
    assert len(shares) > 1 and shares == sorted(shares) and shares[-1] == 1


def test_ctrl_c_stops_a_rollout_and_the_next_is_sound():
    expected = rolled("everything").q
    with ctrl_c_soon():
        rolled("everything", steps=10**12, every=10**11, threads=2)
    assert_array_equal(rolled("everything").q, expected)


def test_python_threads_may_roll_out_one_robot_at_once():
    variations = [None, robosim.Variation(mass_scale=np.linspace(1, 2, 19))] * 8
    expected = [rolled("everything", variation=variation).q for variation in variations[:2]] * 8
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(
            list(pool.map(lambda v: rolled("everything", variation=v, threads=2).q, variations)), expected
        )


def _compare_in_child(expected):
    assert_array_equal(rolled("everything", 40, 200, threads=2).q, expected)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_threads_work_after_a_fork():
    expected = rolled("everything", 40, 200, threads=2).q
    child = multiprocessing.get_context("fork").Process(target=_compare_in_child, args=(expected,), daemon=True)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child.start()
    child.join(120)
    assert child.exitcode == 0


@pytest.mark.parametrize("name", ["everything rk4", "contact"])
def test_a_thread_pool_gives_the_same_bits(name):
    more = {"variation": robosim.Variation(mass_scale=np.linspace(1, 2, 19)), "record": RECORDS}
    with ThreadPoolExecutor(2) as pool:
        there, here = rolled(name, executor=pool, **more), rolled(name, **more)
    for field in ("time", "q", "v", "diverged", *RECORDS):
        assert_array_equal(getattr(there, field), getattr(here, field))


def test_other_processes_need_neither_files_nor_meshes(tmp_path):
    (folder := tmp_path / "robot").mkdir()
    trimesh.creation.box((0.2, 0.2, 0.2)).export(folder / "cube.stl")
    body = '<body pos="0 0 0.12"><freejoint/><geom type="mesh" mesh="cube"/></body>'
    (folder / "cube.xml").write_text(
        f'<mujoco><asset><mesh file="cube.stl"/></asset><worldbody>{body}</worldbody></mujoco>'
    )
    robot, v = robosim.load(folder / "cube.xml"), np.random.default_rng(0).normal(size=(19, 6))
    expected = robosim.rollout(robot, robot.rest_pose, v, 200, ground=True).q
    shutil.rmtree(folder)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_array_equal(robosim.rollout(robot, robot.rest_pose, v, 200, ground=True, executor=pool).q, expected)
    assert expected[..., 2].min() > 0.09


def test_a_dask_cluster_gives_the_same_bits_although_a_worker_ends_mid_run():
    more, ended = {"count": 128, "steps": 3000, "every": 500}, []
    expected = rolled("everything", **more).q
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        victim = next(iter(cluster.workers.values())).process.process

        def end_a_worker(share):
            if not ended:
                ended.append(share)
                client.sync(victim.kill)

        assert_array_equal(
            rolled("everything", executor=client.get_executor(), progress=end_a_worker, **more).q, expected
        )
    assert ended[0] < 0.5 and victim.exitcode == -9
