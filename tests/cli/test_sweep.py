"""`robosim sweep`, as a user types it."""

import socket
from concurrent.futures import as_completed
from pathlib import Path

import numpy as np
import pytest

import robosim
from robosim_cli.stepping import cluster

G = 9.81
LIFT = """<mujoco><option timestep="0.001"/><worldbody><body name="car">
    <joint name="height" type="slide" axis="0 0 1" range="-20 20"/><geom size="0.1" mass="2"/>
  </body></worldbody>
  <actuator><motor name="winch" joint="height"/></actuator>
  <keyframe><key name="thrown" qpos="1" qvel="2" ctrl="4"/></keyframe>
</mujoco>"""


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "lift.xml").write_text(LIFT)


@pytest.fixture
def sweep(run):
    def command(words):
        status, text = run("sweep", *words.split(), "--out", "sweep.npz")
        assert status == 0, text
        return robosim.Trajectory.load("sweep.npz")

    return command


@pytest.mark.parametrize(
    ("words", "speeds"),
    [
        ("v.height=0:2:3", [-G, 1 - G, 2 - G]),
        ("tau.height=2,4", [1 - G, 2 - G]),
        ("ctrl.winch=2,4", [1 - G, 2 - G]),
        ("gravity=1.6,3.7", [-1.6, -3.7]),
        ("mass_scale=1,2 --keyframe thrown", [4 - G, 3 - G]),
        ("mass_scale.car=4 --keyframe thrown", [2.5 - G]),
        ("damping=0,200", [-G, -G / 100]),
        ("damping.height=200,400", [-G / 100, -G / 200]),
        ("joint_friction=2,99", [1 - G, 0]),
        ("joint_friction.height=2,99 --disable friction", [-G, -G]),
        ("armature.height=2,6", [-G / 2, -G / 4]),
        ("motor_strength.winch=1,2 --keyframe thrown", [4 - G, 6 - G]),
        ("q.height=0.2,9 --ground", [0, -G]),
        ("v.height=0,1 --gravity 0,0,-1 --integrator rk4 --dt 0.01", [-1, 0]),
    ],
)
def test_each_quantity_has_its_effect_on_a_falling_mass(sweep, words, speeds):
    assert sweep(f"lift.xml --vary {words}").v[:, -1, 0] == pytest.approx(speeds, abs=1e-6)


def test_friction_is_scaled(sweep):
    Path("puck.xml").write_text(
        '<mujoco><worldbody><body pos="0 0 0.1"><joint name="x" type="slide" axis="1 0 0"/>'
        '<joint type="slide" axis="0 0 1"/><geom size="0.1" friction="0.5"/></body></worldbody></mujoco>'
    )
    runs = sweep("puck.xml --ground --vary friction_scale=0,1,2 --vary v.x=20")

    assert runs.velocity("x")[:, -1] == pytest.approx([20, 20 - G / 2, 20 - G], abs=1e-3)


def test_the_grid_has_all_combinations_and_says_which_is_which(sweep):
    runs = sweep("lift.xml --vary q.height=1:3:3 --vary v.height=-1,1 --steps 25 --every 10")

    assert runs.time == pytest.approx([0, 0.01, 0.02, 0.025]) and not runs.diverged.any()
    assert runs.parameters["q.height"].tolist() == runs["height"][:, 0].tolist() == [1, 1, 2, 2, 3, 3]
    assert runs.parameters["v.height"].tolist() == runs.velocity("height")[:, 0].tolist() == [-1, 1] * 3


def test_random_draws_keep_to_their_ranges_and_their_seed(sweep):
    words = "lift.xml --steps 1 --random 200 --vary q.height=3:1 --vary v.height=-1,1"
    first, again, other = (sweep(f"{words} --seed {seed}").parameters for seed in (1, 1, 2))

    assert 1 <= first["q.height"].min() < 1.1 and 2.9 < first["q.height"].max() <= 3
    assert set(first["v.height"]) == {-1, 1}
    assert np.array_equal(first["q.height"], again["q.height"])
    assert not np.array_equal(first["q.height"], other["q.height"])


@pytest.mark.parametrize(
    ("words", "joint"),
    [
        ("four_bar", "crank"),
        ("delta --set motor2=0.2", "motor1"),
        ("arm --hold --set gripper=0.02 --self-collision", "elbow"),
        ("quadruped --floating --ground --hold", "front_left_knee"),
    ],
)
def test_each_world_is_what_step_gives(sweep, run, words, joint):
    runs = sweep(f"{words} --vary q.{joint}=0.4,-0.3 --steps 200")
    for world, value in enumerate((0.4, -0.3)):
        run("step", *words.split(), "--set", f"{joint}={value}", "--steps", 200, "--every", 10, "--out", "one.npz")

        assert runs.q[world] == pytest.approx(robosim.Trajectory.load("one.npz").q, abs=1e-7)


def test_threads_and_a_cluster_change_nothing(sweep):
    from distributed import LocalCluster

    words = "cartpole --vary q.hinge=-1:1:37 --vary mass_scale=1,2 --steps 100"
    alone = sweep(f"{words} --threads 1")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://", "scheduler_port": 0}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **local) as workers:
        spread = sweep(f"{words} --scheduler {workers.scheduler_address}")

    assert np.array_equal(alone.q, spread.q) and np.array_equal(alone.q, sweep(f"{words} --threads 3").q)


def test_a_cluster_that_dies_gets_one_line(run, monkeypatch):
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://", "scheduler_port": 0}
    with LocalCluster(n_workers=0, processes=False, **local) as workers:

        def close_once_submitted(futures):
            workers.sync(workers.scheduler.close)
            return as_completed(futures)

        monkeypatch.setattr("robosim.batch.rollouts.as_completed", close_once_submitted)
        monkeypatch.setattr(cluster, "_PATIENCE", 1.0)
        status, text = run(
            *f"sweep lift.xml --vary gravity=1 --out a.npz --scheduler {workers.scheduler_address}".split()
        )

    assert status == 2 and "failed, and nothing was written" in text and "Traceback" not in text
    assert not Path("a.npz").exists()


def test_a_scheduler_that_does_not_answer_is_named(run, monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        status, text = run("sweep", "lift.xml", "--vary", "gravity=1", "--out", "a.npz", "--scheduler", address)

    assert status == 2 and f"no Dask scheduler answers at '{address}'" in text and not Path("a.npz").exists()


def test_diverged_worlds_and_starts_beyond_a_limit_get_warnings(run):
    words = "lift.xml --vary tau.height=0,1e15 --vary q.height=30 --disable limits --out sweep.npz"
    status, text = run("sweep", *words.split())

    assert status == 0 and "warning: 1 of 2 worlds diverged" in text and "warning: --vary q.height=30" in text
    assert robosim.Trajectory.load("sweep.npz").diverged.tolist() == [False, True]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("missing.urdf --vary gravity=1", "missing.urdf"),
        ("arm --vary elbow=1,2", "q.JOINT"),
        ("arm --vary gravity.z=1,2", "q.JOINT"),
        ("arm --vary q.elbow", "NAME=VALUE"),
        ("arm --vary q.elbow=", "finite numbers"),
        ("arm --vary q.elbow=0,inf", "finite numbers"),
        ("arm --vary q.elbow=0:1", "FROM:TO:COUNT"),
        ("arm --vary q.elbow=0:1:0", "FROM:TO:COUNT"),
        ("arm --vary q.elbow=0:1:2.5", "FROM:TO:COUNT"),
        ("arm --vary q.elbow=0:1:5 --random 3", "--random"),
        ("arm --vary q.elbow=-1e308:1e308 --random 3", "q.elbow"),
        ("arm --vary q.elbow=0 --vary q.elbow=1", "more than once"),
        ("arm --vary q.elbwo=0,1", "'elbow'"),
        ("arm --vary ctrl.elbow=0,1", "actuator"),
        ("arm --vary mass_scale.forarm=1,2", "'forearm'"),
        ("arm --vary mass_scale=0,1", "greater than zero"),
        ("arm --vary damping=-1,1", "negative"),
        ("arm --vary damping=1 --vary damping.elbow=2", "not both"),
        ("quadruped --vary q.root=0,1", "'root' is free"),
        ("four_bar --vary q.rocker=0,3", "rocker"),
        ("arm --vary gravity=0:1:1e6 --vary damping=0:1:1e6", "fewer"),
        ("arm --vary gravity=0:1:1e29 --vary damping=0:1:1e29", "fewer"),
        ("arm --vary gravity=0:1:1000 --duration 1e7", "every"),
        ("arm --vary gravity=1 --steps 1 --duration 1", "not both"),
        ("arm --vary gravity=1 --dt -1", "dt"),
        ("arm --vary gravity=1 --keyframe home", "keyframe"),
        ("arm --vary gravity=1 --out sweep.csv", ".npz"),
        ("arm --vary gravity=1 --out nowhere/sweep.npz", "no existing folder"),
    ],
)
def test_bad_usage_gets_one_line_and_writes_nothing(run, tmp_path, words, message):
    status, text = run("sweep", "--out", "sweep.npz", *words.split())

    assert status == 2 and message in text
    assert sum("error" in line for line in text.splitlines()) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["lift.xml"]


@pytest.mark.parametrize("what", ["center_of_mass_shift_x", "center_of_mass_shift_x.bob"])
def test_a_shifted_centre_of_mass_swings_a_balanced_body(sweep, what):
    body = '<joint axis="0 1 0"/><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/>'
    Path("bob.xml").write_text(f'<mujoco><worldbody><body name="bob">{body}</body></worldbody></mujoco>')

    runs = sweep(f"bob.xml --vary {what}=0,1 --steps 10 --dt 0.001")

    assert runs.v[:, -1, 0] == pytest.approx([0, G / 2 * 0.01], abs=1e-6)
