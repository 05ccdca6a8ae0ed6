"""What the first release pickled still opens, although its modules have moved."""

import pickle
from pathlib import Path

import pytest

import robosim


@pytest.fixture(scope="module")
def stored():
    pytest.importorskip("numpy._core", reason="NumPy 1.26.0 cannot open what NumPy 2 pickled")
    return pickle.loads((Path(__file__).parent / "samples" / "release_0.1.0.pickle").read_bytes())


def test_a_simulation_goes_on_from_its_state(stored):
    fresh = robosim.Simulation(stored["robot"])
    fresh.restore_state(stored["state"])
    for sim in (fresh, stored["simulation"], stored["batch"]):
        sim.step(100)

    assert stored["simulation"].q == fresh.q and stored["batch"].times == pytest.approx([0.2, 0.2])


def test_records_keep_their_values(stored):
    assert stored["keyframe"].q[2] == 0.1 and len(stored["trajectory"].time) == 5
    assert stored["comparison"].differences[0].second == 3.0
    assert stored["dynamics"].mass_matrix([0.0]).shape == (1, 1)


@pytest.mark.parametrize("name", ["touching", "touching_batch"])
def test_what_rested_on_the_ground_stays_there(stored, name):
    sim = stored[name]
    sim.step(300)

    assert sim.q[..., 2] == pytest.approx(0.1, abs=1e-3)
