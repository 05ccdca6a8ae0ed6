"""Trajectories by name, and their files."""

import csv
import pickle
from pathlib import Path

import numpy as np
import pytest

import robosim
from support.contact_scenes import FLOOR, G, free, simulate

SAMPLE = Path(__file__).parent / "samples" / "trajectory_v1.npz"
EVERYTHING = ("torque", "ctrl", "energy", "cycle_gap", "poses", "contacts")
ARRAYS = ("time", "q", "v", "torque", "ctrl", "energy", "cycle_gap", "poses")


def record_a_run():
    """A 2 kg crate rests on the floor, a globe spins, and a motor pushes a 1 kg cart with 3 N."""
    bodies = free("crate", (0, 0, 0.05), 'type="box" size="0.1 0.1 0.05" mass="2"')
    bodies += '<body name="globe" pos="1 0 1"><joint name="pivot" type="ball"/><geom size="0.1"/></body>'
    bodies += (
        '<body name="cart" pos="0 1 1"><joint name="rail" type="slide" axis="1 0 0"/><geom size="0.1" mass="1"/></body>'
    )
    sim = simulate(FLOOR + bodies, '<actuator><motor name="push" joint="rail"/></actuator>')
    sim.ctrl[0], sim.joint("pivot").velocity = 3.0, (0, 0, 2)
    return sim.run(0.02, every=10, record=EVERYTHING)


@pytest.fixture(scope="module")
def run():
    return record_a_run()


@pytest.mark.parametrize("source", ["fresh", "sample"])
def test_columns_by_name(source, run):
    run = run if source == "fresh" else robosim.Trajectory.load(SAMPLE)

    assert run.joints == ("crate", "pivot", "rail") and run.time == pytest.approx([0, 0.01, 0.02])
    assert run["crate"][-1] == pytest.approx([0, 0, 0.05, 1, 0, 0, 0], abs=1e-6)
    assert run.position("pivot")[-1] == pytest.approx([np.cos(0.02), 0, 0, np.sin(0.02)])
    assert run.velocity("pivot")[-1] == pytest.approx([0, 0, 2])
    assert run.velocity("rail") == pytest.approx(3 * run.time)
    assert run.effort("rail") == pytest.approx([3, 3, 3]) and run.ctrl.tolist() == [[3], [3], [3]]
    assert run.pose("cart")[:, 0, 3] == pytest.approx(run["rail"])
    assert {contact.links for contact in run.contacts[-1]} == {("world", "crate")}
    assert sum(contact.force[2] for contact in run.contacts[-1]) == pytest.approx(2 * G, rel=1e-4)


def test_what_is_not_there_is_refused_with_advice(run):
    with pytest.raises(KeyError, match="rail"):
        run["rial"]
    with pytest.raises(KeyError, match="globe"):
        run.pose("glob")
    with pytest.raises(ValueError, match="record="):
        simulate(free("a", (0, 0, 0))).run(0.01).effort("a")


def test_saving_and_pickling_lose_nothing(run, tmp_path):
    run.save(tmp_path / "run.NPZ")
    for copy in (robosim.Trajectory.load(tmp_path / "run.NPZ"), pickle.loads(pickle.dumps(run))):
        assert (copy.robot, copy.joints) == (run.robot, run.joints)
        assert all(np.array_equal(getattr(copy, name), getattr(run, name)) for name in ARRAYS)
        for ours, theirs in zip(copy.contacts, run.contacts, strict=True):
            for one, other in zip(ours, theirs, strict=True):
                assert all(np.array_equal(getattr(one, name), getattr(other, name)) for name in one.__slots__)


def test_a_robot_that_cannot_move_has_a_trajectory_too(tmp_path):
    still = simulate('<body><geom size="1"/></body>').run(0.002, record=EVERYTHING)
    still.save(tmp_path / "still.npz")
    still.save(tmp_path / "still.csv")

    assert robosim.Trajectory.load(tmp_path / "still.npz").q.shape == (3, 0)
    assert read_table(tmp_path / "still.csv")[0] == ["time", "energy", "cycle_gap"]


def read_table(path):
    with open(path, newline="", encoding="utf-8") as stream:
        header, *rows = csv.reader(stream)
    return header, np.array(rows, dtype=float)


def test_csv_has_named_columns_and_every_digit(run, tmp_path):
    run.save(tmp_path / "run.csv")
    header, table = read_table(tmp_path / "run.csv")
    columns = dict(zip(header, table.T, strict=True))

    assert header[:5] == ["time", "crate.x", "crate.y", "crate.z", "crate.qw"] and len(columns) == len(header)
    assert np.array_equal(columns["rail"], run["rail"]) and np.array_equal(columns["pivot.qz"], run["pivot"][:, 3])
    assert np.array_equal(columns["pivot.wz"], run.velocity("pivot")[:, 2])
    assert np.array_equal(columns["rail.torque"], run.effort("rail")) and np.array_equal(columns["energy"], run.energy)


def header_for(names, folder):
    bodies = "".join(f'<body><joint name="{name}"/><geom size="1" contype="0"/></body>' for name in names)
    simulate(bodies).run(0.001, record=["energy"]).save(folder / "run.csv")
    return read_table(folder / "run.csv")[0]


def test_awkward_names_stay_text_in_a_csv_header(tmp_path):
    written = ["a,b", "say &quot;hi&quot;", "two&#10;lines", "肘", "=1+1", "@SUM(A1)", "-x", " +y"]

    assert header_for(written, tmp_path)[1:9] == [
        "a,b",
        'say "hi"',
        "two\nlines",
        "肘",
        "'=1+1",
        "'@SUM(A1)",
        "'-x",
        "' +y",
    ]


def test_csv_titles_are_unique_whatever_the_joints_are_called(tmp_path):
    header = header_for(["time", "energy", "a", "a.velocity"], tmp_path)

    assert len(set(header)) == len(header) and header[0] == "time"


def test_a_failed_save_leaves_nothing_behind(run, tmp_path):
    with pytest.raises(ValueError, match=r"\.npz, \.csv"):
        run.save(tmp_path / "run.txt")
    with pytest.raises(FileNotFoundError, match=r"run\.csv"):
        run.save(tmp_path / "nowhere" / "run.csv")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "format 2"),
        ({"format": "robosim state"}, "robosim state"),
        ({"format": None}, "another program"),
        ({"v": None}, "lacks v"),
        ({"q": np.zeros((3, 5))}, "damaged"),
        ({"q": np.zeros((2, 3, 12))}, "damaged"),
        ({"time": np.array(["a", "b", "c"])}, "damaged"),
        ({"time": np.zeros((3, 2))}, "damaged"),
        ({"torque": np.zeros((2, 1))}, "damaged"),
        ({"energy": np.zeros(7)}, "damaged"),
        ({"poses": np.zeros(3)}, "damaged"),
        ({"joint_sizes": np.array([6, 2, 2])}, "damaged"),
        ({"contact_frame": np.full(12, 99)}, "damaged"),
        ({"contact_force": None}, "damaged"),
        ({"robot": np.array([{}], dtype=object)}, "damaged"),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_a_file_with_wrong_contents_is_refused_by_name(change, message, tmp_path):
    with np.load(SAMPLE) as sample:
        np.savez(
            tmp_path / "bad.npz", **{key: value for key, value in {**sample, **change}.items() if value is not None}
        )

    with pytest.raises(robosim.RobosimError, match=rf"bad\.npz.*{message}"):
        robosim.Trajectory.load(tmp_path / "bad.npz")


def test_cut_and_corrupted_files_are_refused_or_unharmed(tmp_path):
    whole, rng, path = SAMPLE.read_bytes(), np.random.default_rng(0), tmp_path / "bad.npz"
    cuts = [whole[:size] for size in range(0, len(whole), 500)]
    flips = [whole[:k] + bytes([whole[k] ^ 0x55]) + whole[k + 1 :] for k in rng.integers(len(whole), size=300)]
    good = robosim.Trajectory.load(SAMPLE)
    for content in (*cuts, *flips, b"time,a\n0,1\n"):
        path.write_bytes(content)
        try:
            assert np.array_equal(robosim.Trajectory.load(path).q, good.q)
        except robosim.RobosimError as error:
            assert "bad.npz" in str(error)


def test_joined_runs_are_the_run_that_was_not_interrupted():
    wanted = {"record": ["energy", "contacts", "imu:tool"], "every": 5}
    whole, sim = (robosim.Simulation(robosim.load("arm"), ground=True) for _ in range(2))
    expected, runs = whole.run(0.1, **wanted), [sim.run(0.05, **wanted) for _ in range(2)]
    joined = robosim.Trajectory.join(runs)
    assert joined.time == pytest.approx(expected.time) and (joined["elbow"] == expected["elbow"]).all()
    assert (joined.imu["tool"][0] == expected.imu["tool"][0]).all() and len(joined.contacts) == len(joined.energy) == 21
    assert robosim.Trajectory.join(runs[::-1]).time == pytest.approx(0.05 + expected.time)
    with pytest.raises(ValueError, match="contacts is recorded in only one of runs 1 and 2"):
        robosim.Trajectory.join([runs[0], sim.run(0.01)])
    with pytest.raises(ValueError, match="another robot"):
        robosim.Trajectory.join([sim.run(0.01), robosim.Simulation(robosim.load("cartpole")).run(0.01)])
