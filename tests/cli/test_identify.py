import re
from pathlib import Path

import pytest

import robosim
from support.logs import SERVO, arm, noisy_log, write_csv, write_servo_log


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


def test_a_file_without_actuators_is_fitted_to_commands(run):
    Path("bare.xml").write_text(re.sub("<actuator>.*</actuator>", "", SERVO))
    write_servo_log("run.csv", "time,hinge,Hinge target")
    status, text = run("identify", "bare.xml", "run.csv")
    assert status == 2 and "--drives position" in text
    status, text = run("identify", "bare.xml", "run.csv", "--drives", "position", "--out", "a.xml", "--plot", "a.svg")
    (servo,) = robosim.load("a.xml").actuators
    assert status == 0 and (servo.gain[0], servo.delay) == pytest.approx((3, 0.03), rel=0.08)
    assert re.search(r"hinge\.damping .* not shown alone", text) and re.search(r"hinge\.kv .* not shown alone", text)
    assert "replayed position" in text and "hinge: error" in Path("a.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--out", "arm.urdf"], "--overwrite"),
        (["--fit", "Inertia, fricton"], "'friction'"),
        (["--link", "base"], "no joint moves 'base'"),
        (["--floating"], "needs a fixed base"),
        (["--effort-scale", "2", "--effort-scale", "elbow=3"], "one factor"),
        (["--effort-scale", "elbow=0"], "cannot be zero"),
        (["--fit", "elbow.friction,forearm.restitution"], "--ground"),
        (["gone.mcap"], "gone.mcap: No such file"),
    ],
)
def test_wrong_usage_says_what_to_change(run, files, words, message):
    status, text = run("identify", "arm.urdf", "run.csv", *words)
    assert status == 2 and message in text
