"""`--constraint-model`, and how the commands say which model holds."""

import json
from pathlib import Path

import pytest

import robosim

STOP = """<mujoco><worldbody><body>
<joint name="lift" type="slide" axis="0 0 1" range="0 1" solreflimit="0.1 1"/><geom size="0.1"/>
</body></worldbody></mujoco>"""


@pytest.fixture(autouse=True)
def stop(run):
    Path("stop.xml").write_text(STOP)


def test_the_line_that_chose_the_model_is_printed(run):
    assert "soft, by stop.xml:2" in run("load", "stop.xml")[1]
    assert "soft, by stop.xml:2" in run("step", "stop.xml")[1]
    assert "rigid, as asked" in run("step", "stop.xml", "--constraint-model", "rigid")[1]
    assert "rigid, since the file states no softness" in run("load", "arm")[1]


def test_a_resumed_run_keeps_the_model(run):
    run("step", "stop.xml", "--constraint-model", "rigid", "--save-state", "state.npz")
    record = json.loads(run("step", "stop.xml", "--resume", "state.npz", "--json")[1])
    assert (record["constraint_model"], record["q"]) == ("rigid", [pytest.approx(0, abs=1e-12)])
    assert "--constraint-model" in run("step", "stop.xml", "--resume", "state.npz", "--constraint-model", "soft")[1]


@pytest.mark.parametrize(("flags", "sinks"), [((), True), (("--constraint-model", "rigid"), False)])
def test_a_sweep_takes_the_model(run, flags, sinks):
    assert run("sweep", "stop.xml", "--vary", "mass_scale=1,2", "--out", "runs.npz", *flags)[0] == 0
    assert (robosim.Trajectory.load("runs.npz").q[:, -1] < -1e-3).all() == sinks
