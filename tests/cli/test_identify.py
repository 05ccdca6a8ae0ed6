import re
from pathlib import Path

import pytest

import robosim
from support.logs import arm, noisy_log, write_csv


@pytest.fixture
def files(run):
    robosim.save(arm(), "arm.urdf")
    write_csv("run.csv", *noisy_log(arm().with_joints(friction=1.2, armature=0.1), 6.0))


def test_the_fitted_file_and_the_plot_are_written(run, files):
    status, text = run("identify", "arm.urdf", "run.csv", "--out", "fitted.xml", "--plot", "fit.svg")
    elbow = robosim.load("fitted.xml").joint("elbow")
    assert status == 0 and (elbow.friction, elbow.armature) == pytest.approx((1.2, 0.1), rel=0.2)
    assert re.search(r"elbow\.friction .* 1\.[12]\d* +± 0\.0\d+ +N m +identified", text)
    assert re.search(r"shoulder\.mass .* not shown; kept", text) and re.search(r"\nelbow +1\.\d+ +0\.0\d+ +N m", text)
    assert "elbow: error" in Path("fit.svg").read_text("utf-8")


def test_what_urdf_cannot_hold_is_not_fitted_for_it(run, files):
    status, text = run("identify", "arm.urdf", "run.csv", "--out", "fitted.urdf")
    assert status == 0 and "URDF cannot hold armature" in text and ".armature" not in text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--out", "arm.urdf"], "--overwrite"),
        (["--fit", "Inertia, fricton"], "'friction'"),
        (["--link", "base"], "no joint moves 'base'"),
        (["--floating"], "needs a fixed base"),
        (["gone.mcap"], "gone.mcap: No such file"),
    ],
)
def test_wrong_usage_says_what_to_change(run, files, words, message):
    status, text = run("identify", "arm.urdf", "run.csv", *words)
    assert status == 2 and message in text
