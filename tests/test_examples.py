"""Each example runs as a user would run it, and does what it says."""

import runpy
from pathlib import Path

import numpy as np

import robosim

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def test_every_example_has_a_test():
    source = Path(__file__).read_text()
    assert [path.stem for path in EXAMPLES.glob("*.py") if f'example("{path.stem}")' not in source] == []


def test_the_arm_draws_a_circle_to_within_a_millimetre():
    x, y, z = (example("draw_circle")["run"].pose("tool")[:, :3, 3] - (0.4, 0, 0.2)).T
    assert np.hypot(np.hypot(x, y) - 0.1, z).max() < 1e-3
    assert np.ptp(np.unwrap(np.arctan2(y, x))) > 2 * np.pi - 0.01


def test_lqr_balances_the_cartpole():
    run = example("balance_cartpole")["run"]
    assert run["hinge"][0] == 0.3
    assert np.abs(run.q[-500:]).max() < 1e-3
    assert not run.effort("hinge").any()


def test_the_delta_robot_follows_its_path_with_three_motors():
    names = example("delta_path")
    run = names["run"]
    assert names["miss"].max() < 2e-4
    assert np.ptp(run.pose("platform")[:, 0, 3]) > 0.23
    assert np.count_nonzero(run.torque.any(axis=0)) == 3
    assert run.cycle_gap.max() < 1e-9


def test_the_quadruped_trots_a_metre():
    x, y, z = example("trot")["run"]["root"][:, :3].T
    assert x[-1] > 1
    assert np.abs(y).max() < 0.2
    assert z.min() > 0.3


def test_the_arm_picks_and_places_the_cubes():
    names = example("pick_and_place")
    for name, place in names["CUBES"].items():
        cube = names["job"][name][:, :3]
        assert np.linalg.norm(cube[-1] - (place, 0.3, 0.025)) < 2e-3
        assert not any(0.32 < x < 0.68 and abs(y) < 0.03 and z < 0.25 for x, y, z in cube)
    assert {frozenset(c.links) for c in names["sim"].contacts()} == {frozenset((n, "bin")) for n in names["CUBES"]}
    assert names["findings"] == []


def test_sampling_swings_the_cartpole_up():
    run = example("swing_up")["run"]
    assert np.cos(run["hinge"][0]) == -1
    assert np.cos(run["hinge"][-2000:]).min() > np.cos(0.1)


def test_the_go2_stands_in_the_task_that_it_is_trained_on():
    envs = example("train_go2")["task"](4)
    envs.reset(seed=0)
    assert not any(envs.step(np.zeros((4, 12)))[2].any() for _ in range(25))


def test_the_trained_go2_follows_its_commands_here_and_in_mujoco(tmp_path):
    names, commands = example("run_policy"), np.array([(1.0, 0, 0), (0, 0.5, 0)])
    in_mujoco = runpy.run_path(str(Path(__file__).parent / "benchmarks" / "walking.py"))["InMujoco"]
    go2 = names["go2"]
    for sim in robosim.BatchSimulation(go2, 2, ground=True, dt=0.005), in_mujoco(go2, 2, tmp_path):
        speeds, fell_at = names["walk"](sim, commands, 3.0)
        assert np.abs(speeds - commands).max() < 0.15 and np.isinf(fell_at).all()
    assert np.isfinite(names["try_loads"]([1, 6], dt=0.005)[1]).tolist() == [False, True]


def test_ilqr_swings_the_cartpole_up_and_moves_the_arm():
    names = example("ilqr")
    assert names["swing"][0, 1] == np.pi
    assert np.abs(names["swing"][-1]).max() < 0.05
    assert names["miss"] < 1e-3


def test_the_payload_is_weighed_to_a_few_grams():
    assert abs(example("weigh_payload")["mass"].value - 0.75) < 0.005


def test_the_drone_levels_itself_and_hovers():
    run = example("hover")["run"]
    assert np.abs(run.q[-500:, 2] - 1).max() < 0.02 and np.abs(run.q[-1, 4:6]).max() < 0.01


def test_each_quadruped_scans_the_stairs_ahead():
    names = example("scan_stairs")
    assert np.allclose(names["scan"][:, 1], [0, 0, 0.08, 0.16, 0.24]) and np.isclose(names["scan"][1, -1], 0.08)
    assert np.abs(names["batch"].v).max() < 0.05


def test_the_arm_empties_the_bin():
    sim = example("empty_bin")["sim"]
    places = [sim.body(f"cube{k}").pose[:3, 3] for k in range(2)]
    assert np.allclose(places, [(0.35, 0.2, 0.02), (0.45, 0.2, 0.02)], atol=6e-3)
