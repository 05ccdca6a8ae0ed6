"""What a release pickled still opens."""

import pickle
from pathlib import Path

import pytest

import robosim


@pytest.fixture(scope="module")
def stored():
    pytest.importorskip("numpy._core", reason="NumPy 1.26.0 cannot open what NumPy 2 pickled")
    return pickle.loads((Path(__file__).parent / "samples" / "release_0.1.0.pickle").read_bytes())


def test_a_simulation_goes_on_from_its_state(stored):
    resumed = robosim.Simulation(stored["robot"])
    resumed.restore_state(stored["state"])
    resumed.step(100)

    assert (resumed.time, resumed.statistics.steps) == (pytest.approx(stored["state"].time + 100 * resumed.dt), 100)
    assert "Dof.trend" in stored["state"]._solver


def test_records_keep_their_values(stored):
    assert stored["keyframe"].q[2] == 0.1 and len(stored["trajectory"].time) == 5
