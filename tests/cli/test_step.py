"""`robosim step`, as a user types it."""

import csv
import errno
import json
import re
import signal
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest

import robosim
from robosim_cli.app import main

G = 9.81
SAMPLE = Path(__file__).with_name("step_v1.json")
BUNDLED = ("arm", "cartpole", "delta", "four_bar", "quadruped")
LIFT = """<mujoco model="lift"><option timestep="0.002"/>
  <worldbody><body name="car">
    <joint name="height" type="slide" axis="0 0 1" range="-20 20"/><geom size="0.1" mass="2"/>
  </body></worldbody>
  <actuator><motor name="winch" joint="height" ctrlrange="-50 50"/></actuator>
  <keyframe><key name="thrown" qpos="1" qvel="2" ctrl="4"/></keyframe>
</mujoco>"""
CONTROLLERS = """
import sys
calls = []
def hover(sim):
    calls.append(sim.time)
    print("hovering")
    sim.tau[0] = 2 * 9.81 + 2 * (len(calls) > 5)
def broken(sim):
    sim.tau[0] = 1 / (sim.time < 0.0099)
def unstable(sim):
    sim.tau[0] = -1e6 * sim.v[0]
def wrong_shape(sim):
    sim.tau = [1, 2]
def quits(sim):
    if sim.time > 0.0099:
        sys.exit()
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "lift.xml").write_text(LIFT)
    (tmp_path / "mine.py").write_text(CONTROLLERS)


@pytest.fixture
def step(tmp_path, monkeypatch, capsys):
    """Run `robosim step --json`, and return what is on standard output, with standard error under "stderr"."""
    monkeypatch.chdir(tmp_path)

    def command(*words):
        monkeypatch.setattr(sys, "argv", ["robosim", "step", *map(str, words), "--json"])
        with pytest.raises(SystemExit) as ended:
            main()
        captured = capsys.readouterr()
        assert not ended.value.code, captured.err
        return json.loads(captured.out) | {"stderr": captured.err}

    return command


def installed(name):
    return next(file.locate() for file in metadata.files("example-robot-data") if file.as_posix().endswith(f"/{name}"))


@pytest.mark.parametrize(
    ("words", "time", "speed"),
    [
        ("", 1.0, -G),
        ("--steps 0", 0.0, 0.0),
        ("--steps 10", 0.02, -0.02 * G),
        ("--duration 0.3 --dt 1e-4", 0.3, -0.3 * G),
        ("--gravity 0,0,-1.6", 1.0, -1.6),
        ("--keyframe thrown", 1.0, 2 + 2 - G),
        ("--ctrl winch=30", 1.0, 15 - G),
        ("--duration 3", 3.0, 0.0),
        ("--duration 3 --disable limits", 3.0, -3 * G),
        ("--set height=0.5 --ground", 1.0, 0.0),
        ("--set height=0.5 --ground --disable contacts", 1.0, -G),
        ("--floating --fixed", 1.0, -G),
    ],
)
def test_each_option_has_its_effect_on_a_falling_mass(step, words, time, speed):
    result = step("lift.xml", *words.split())

    assert result["time"] == pytest.approx(time) and result["v"] == pytest.approx([speed], abs=1e-6)


def test_the_json_is_that_of_the_stored_sample(step):
    result, sample = step("lift.xml", "--integrator", "rk4", "--set", "height=20"), json.loads(SAMPLE.read_text())

    assert sample["q"] == pytest.approx([20 - G / 2]) and sample["energy"] == pytest.approx(2 * G * 20)
    assert result.pop("limits_touched") == sample.pop("limits_touched") == {"height": ["upper"]}
    assert result["real_time_factor"] > 0
    for key in sample.keys() - {"real_time_factor"}:
        assert result[key] == pytest.approx(sample[key], abs=1e-3), key


def test_the_summary_has_state_energy_gap_limits_and_speed(run):
    status, text = run("step", "delta")

    assert status == 0
    for part in (
        "t = 1 s, after 1,000 steps of 1 ms",
        "motor1",
        "energy:",
        "widest loop gap",
        "motor1 (upper)",
        "real",
    ):
        assert part in text


def test_set_closes_loops_and_moves_mimics(step):
    assert step("four_bar", "--set", "crank=2", "--steps", 0)["widest_cycle_gap"] < 1e-10
    assert step("arm", "--set", "gripper=0.03", "--steps", 0)["q"][-2:] == pytest.approx([0.03, 0.03])
    assert step("delta", "--set", "motor1=0.5", "--steps", 0)["q"][robosim.load("delta").joint("motor2").q_index] == 0
    assert step("quadruped", "--set", "root=1,2,3,1,0,0,0", "--floating", "--ground", "--steps", 0)["q"][2] == 3


@pytest.mark.parametrize("name", BUNDLED)
def test_hold_keeps_a_bundled_robot_where_it_starts(step, name):
    start = {"cartpole": ["--set", "hinge=1"], "four_bar": ["--set", "crank=1"], "quadruped": ["--ground"]}.get(
        name, []
    )
    result = step(name, "--hold", *start, "--duration", 3)

    # The quadruped's own servos are soft.
    assert result["q"] == pytest.approx(
        step(name, *start, "--steps", 0)["q"], abs=0.05 if name == "quadruped" else 3e-3
    )
    assert np.abs(result["v"]).max() < 1e-2


@pytest.mark.parametrize(
    ("name", "joint", "value", "held"),
    [
        ("arm", "elbow", -1.0, "shoulder_lift"),
        ("arm", "gripper", 0.03, "elbow"),
        ("arm", "gripper_mirror", 0.03, "elbow"),
        ("cartpole", "slider", 0.5, "hinge"),
        ("cartpole", "hinge", 1.0, "slider"),
        ("delta", "motor2", 0.6, "motor1"),
        ("delta", "rod1a_swing", 0.2, None),
        ("four_bar", "crank", 2.5, None),
        ("four_bar", "rocker", -0.2, None),
        ("quadruped", "rear_left_knee", -0.7, "rear_left_pitch"),
    ],
)
def test_target_moves_one_joint_and_holds_the_others(step, name, joint, value, held):
    robot, result = robosim.load(name), step(name, "--target", f"{joint}={value}", "--duration", 2)

    assert result["q"][robot.joint(joint).q_index] == pytest.approx(value, abs=3e-3)
    assert held is None or abs(result["q"][robot.joint(held).q_index]) < 3e-3
    assert result["widest_cycle_gap"] < 1e-10


@pytest.mark.parametrize(("file", "joint"), [("ur5_robot.urdf", "elbow_joint"), ("panda.urdf", "panda_joint2")])
def test_a_real_arm_reaches_its_target_within_its_limits(step, file, joint):
    robot = robosim.load(installed(file))
    step(installed(file), "--target", f"{joint}=1", "--duration", 2, "--out", "run.npz")
    run = robosim.Trajectory.load("run.npz")

    assert run[joint][-1] == pytest.approx(1, abs=3e-3) and np.abs(run.v[-1]).max() < 1e-3
    assert np.abs(run.velocity(joint)).max() <= robot.joint(joint).velocity_limit * (1 + 1e-6)
    for name in run.joints:
        assert np.abs(run.effort(name)).max() <= robot.joint(name).effort_limit * (1 + 1e-6)


def test_a_target_moves_the_servo_of_a_tendon_too(step):
    fingers = "".join(f'<body pos="{k} 0 0"><joint name="f{k}"/><geom size="0.1"/></body>' for k in range(2))
    Path("claw.xml").write_text(
        f'<mujoco><worldbody>{fingers}</worldbody><equality><joint joint1="f0" joint2="f1"/></equality>'
        '<tendon><fixed name="t"><joint joint="f0" coef="0.5"/><joint joint="f1" coef="0.5"/></fixed></tendon>'
        '<actuator><position name="grip" tendon="t" kp="1000" kv="10"/></actuator></mujoco>'
    )

    assert step("claw.xml", "--target", "f0=0.5")["q"] == pytest.approx([0.5, 0.5], abs=1e-4)


def test_a_floating_robot_starts_just_above_the_ground(step):
    start, end = (step("arm", "--floating", "--ground", "--hold", "--steps", count) for count in (0, 20))

    assert start["q"][2] == pytest.approx(1e-3) and end["q"][2] == pytest.approx(0, abs=1e-4)


def test_a_robot_that_is_drawn_outside_its_limits_starts_inside_them_and_stands(step):
    result = step(installed("go2.urdf"), "--floating", "--ground", "--hold", "--duration", 3)

    assert "note: these are outside their limits" in result["stderr"] and "FL_calf_joint" in result["stderr"]
    assert result["q"][2] > 0.3 and result["q"][3] > 0.99 and np.abs(result["v"]).max() < 1e-3


def test_self_collision_stops_a_falling_arm_sooner(step):
    words = ("arm", "--set", "elbow=0.5", "--disable", "limits", "--duration", 2)
    dynamics = robosim.Dynamics(robosim.load("arm"))
    deepest = {}
    for flag in ("--self-collision", "--no-self-collision"):
        step(*words, flag, "--out", "run.npz", "--every", 20)
        overlaps = [pair for q in robosim.Trajectory.load("run.npz").q for pair in dynamics.overlaps(q)]
        deepest[flag] = max((depth for a, _, depth in overlaps if a != "left_finger"), default=0.0)

    assert deepest["--self-collision"] < 1e-3 < deepest["--no-self-collision"]


def test_xacro_arguments_packages_and_filled_inertia_reach_the_loader(step):
    Path("parts").mkdir()
    Path("parts/ball.xacro").write_text(
        '<robot><link name="a"><collision><geometry><sphere radius="$(arg r)"/></geometry></collision></link></robot>'
    )
    Path("top.xacro").write_text(
        '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">'
        '<xacro:include filename="$(find kit)/ball.xacro"/></robot>'
    )
    result = step("top.xacro", "--package", "kit=parts", "--arg", "r:=0.3", "--fill-inertia", "--floating", "--ground")

    assert result["q"][2] == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("words", "warning"),
    [
        ("arm --set elbow=2", "--set elbow=2 is outside its limits, -2.8 to 1.1"),
        ("arm --target elbow=2", "--target elbow=2 is outside"),
        ("lift.xml --ctrl winch=99", "--ctrl winch=99 is outside its limits, -50 to 50"),
        ("lift.xml --ground", "'car' starts 0.1 m deep in the ground"),
    ],
)
def test_what_will_not_go_as_typed_gets_a_warning(step, words, warning):
    assert f"warning: {warning}" in step(*words.split(), "--steps", 1)["stderr"]


def test_the_summary_names_its_files_and_the_limits_that_were_passed(run):
    _, free = run("step", "lift.xml", "--duration", 3, "--disable", "limits", "--out", "a.csv", "--out", "b.npz")
    _, returning = run("step", "lift.xml", "--set", "height=21")

    assert "limits passed: height (by 24.2 m)" in free and free.endswith("wrote a.csv, b.npz\n")  # g t² / 2 − 20
    assert "limits passed" not in returning and "wrote" not in returning


def test_files_hold_the_run(step):
    final = step("four_bar", "--steps", 25, "--every", 10, "--out", "run.csv", "--out", "run.npz", "--plot", "run.png")
    step("four_bar", "--steps", 25, "--out", "run.html")
    with open("run.csv", newline="") as stream:
        rows = list(csv.DictReader(stream))
    run = robosim.Trajectory.load("run.npz")

    assert run.time == pytest.approx([0, 0.01, 0.02, 0.025]) and run.q[-1].tolist() == final["q"]
    assert [float(row["crank.velocity"]) for row in rows] == run.velocity("crank").tolist()
    assert {"crank.torque", "energy", "cycle_gap"} < rows[0].keys()
    assert Path("run.png").read_bytes().startswith(b"\x89PNG") and "<html" in Path("run.html").read_text("utf-8")


@pytest.mark.parametrize("out", ["run.csv", "run.npz"])
@pytest.mark.parametrize("name", BUNDLED)
def test_validate_reads_what_step_writes(run, name, out):
    run("step", name, "--hold", "--steps", 50, "--out", out)

    assert run("validate", name, "--trajectory", out)[0] == 0


def test_validate_finds_the_excess_speed_of_a_fall(run):
    run("step", "arm", "--out", "run.csv")
    status, text = run("validate", "arm", "--trajectory", "run.csv")

    assert status == 1 and "elbow" in text


@pytest.mark.parametrize(
    ("start", "words"),
    [
        ("--dt 0.0007", "arm"),
        ("--set crank=1 --ctrl crank=0.2", "four_bar --integrator rk4"),
        ("", "four_bar --target rocker=-0.2"),
        ("", "delta --target motor1=0.5"),
        ("--set elbow=-1", "arm --hold --floating --ground"),
        ("--ctrl front_left_knee=-1", "quadruped --floating --ground"),
    ],
)
def test_a_resumed_run_is_the_unbroken_one_bit_for_bit(step, start, words):
    whole = step(*words.split(), *start.split(), "--steps", 400)
    step(*words.split(), *start.split(), "--steps", 130, "--save-state", "state")
    step(*words.split(), "--steps", 70, "--resume", "state", "--save-state", "state")
    rest = step(*words.split(), "--steps", 200, "--resume", "state")

    assert [rest[key] for key in ("time", "q", "v", "stderr")] == [whole[key] for key in ("time", "q", "v")] + [""]


@pytest.mark.parametrize(
    "flag", ["--ground", "--gravity 0,0,-1.62", "--integrator rk4", "--disable friction", "--no-self-collision"]
)
def test_resuming_takes_the_saved_options_and_names_those_that_differ(step, flag):
    step("lift.xml", "--steps", 10, *flag.split(), "--save-state", "with")
    step("lift.xml", "--steps", 10, "--save-state", "without")

    rest = step("lift.xml", "--resume", "with", "--steps", 90)

    assert rest["q"] == step("lift.xml", "--steps", 100, *flag.split())["q"] and "saved with" not in rest["stderr"]
    assert f"this run has {flag}\n" in step("lift.xml", "--resume", "without", *flag.split())["stderr"]


def test_resuming_asks_for_the_controller_and_keeps_its_rate(run, step, tmp_path):
    Path("spring.py").write_text("def pull(sim):\n    sim.tau = -40 * sim.q\n")
    controller = "--controller", f"{tmp_path}/spring.py:pull"
    whole = step("lift.xml", *controller, "--control-rate", 50, "--steps", 100)
    step("lift.xml", *controller, "--control-rate", 50, "--steps", 30, "--save-state", "state")

    status, text = run("step", "lift.xml", "--resume", "state")
    rest = step("lift.xml", *controller, "--resume", "state", "--steps", 70)

    assert status == 2 and "saved with --controller spring.py:pull;" in text
    assert (rest["q"], rest["stderr"]) == (whole["q"], "")
    assert (
        "this run has mine.py:hover" in step("lift.xml", "--resume", "state", "--controller", "mine.py:hover")["stderr"]
    )
    step("lift.xml", *controller, "--control-rate", 50, "--steps", 33, "--save-state", "state")
    assert "between two calls" in step("lift.xml", *controller, "--resume", "state")["stderr"]


def test_a_failed_output_spares_the_others_and_holds_the_state_back(run, step, monkeypatch):
    def full_disk(path, *_):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    step("lift.xml", "--steps", 10, "--save-state", "state")
    before = Path("state").read_bytes()
    monkeypatch.setattr("robosim.trajectory.csv_writer.replacing", full_disk)

    words = "step lift.xml --steps 5 --resume state --save-state state --out a.csv --out b.npz"

    status, text = run(*words.split())

    assert status == 2 and "a.csv: No space left" in text and "state was not written" in text
    assert len(robosim.Trajectory.load("b.npz")) == 6 and Path("state").read_bytes() == before


def test_resuming_says_that_the_robot_has_changed(step):
    robosim.Simulation(robosim.loads(LIFT).with_links(mass=77)).save_state().save("state")

    assert "another model" in step("lift.xml", "--resume", "state")["stderr"]


def test_a_controller_runs_at_its_rate_and_prints_aside(step):
    result = step("lift.xml", "--controller", "mine.py:hover", "--control-rate", 10)

    assert result["v"] == pytest.approx([0.5]) and result["stderr"].count("hovering") == 10


def test_a_controller_may_end_the_run(step):
    assert step("lift.xml", "--controller", "mine.py:quits", "--out", "run.npz")["steps"] == 5
    assert len(robosim.Trajectory.load("run.npz")) == 6


@pytest.mark.parametrize(
    ("function", "message"), [("broken", "mine.py:9: at t = 0.01 s, ZeroDivisionError"), ("unstable", "joint 'height'")]
)
def test_a_run_that_fails_keeps_its_frames(run, function, message):
    status, text = run(
        "step", "lift.xml", "--controller", f"mine.py:{function}", "--disable", "limits", "--out", "a.npz"
    )
    kept = robosim.Trajectory.load("a.npz")

    assert status == 2 and message in text and "so far is in a.npz" in text
    assert 2 < len(kept) < 10 and np.isfinite(kept.v).all()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_keeps_the_run_and_a_state_that_resumes_bit_for_bit(step):
    Path("slow.py").write_text("def announce(sim):\n    if sim.time == 0:\n        print('running', flush=True)\n")
    words = "four_bar --duration 1e5 --every 1000 --controller slow.py:announce --control-rate 1"
    words += " --out run.npz --save-state state --json"
    launch = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); from robosim_cli.app import main"
    command = [sys.executable, "-c", f"{launch}; main()", "step", *words.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert "running\n" in iter(process.stderr.readline, "")
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=60)
    cut = json.loads(output)

    assert process.returncode == 130 and "interrupted" in errors and "Traceback" not in errors
    assert len(robosim.Trajectory.load("run.npz")) == cut["steps"] // 1000 + 1
    rest = step("four_bar", "--resume", "state", "--controller", "slow.py:announce", "--steps", 9)
    assert rest["q"] == step("four_bar", "--steps", cut["steps"] + 9)["q"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("missing.urdf", "missing.urdf"),
        ("mine.py", "mine.py"),
        ("arm --steps 5 --duration 1", "not both"),
        ("arm --duration -1", "--duration"),
        ("arm --duration nan", "--duration"),
        ("arm --duration 1e300", "--duration"),
        ("arm --duration 1e-6", "--dt"),
        ("arm --duration 1e9", "every"),
        ("arm --dt 0", "dt"),
        ("arm --dt inf", "dt"),
        ("arm --gravity 9.81", "three"),
        ("arm --gravity down", "--gravity"),
        ("arm --set elbow", "NAME=VALUE"),
        ("arm --set elbwo=1", "'elbow'"),
        ("arm --set elbow=nan", "finite"),
        ("arm --set elbow=0,5", "elbow"),
        ("arm --set elbow=0 --set elbow=1", "more than once"),
        ("arm --set tool_mount=1", "tool_mount"),
        ("arm --set gripper=0.01 --set gripper_mirror=0.03", "gripper"),
        ("quadruped --set root=1", "root"),
        ("quadruped --set root=0,0,1,0,0,0,0", "quaternion"),
        ("four_bar --set rocker=3", "rocker"),
        ("four_bar --set crank=1e308", "below 1e+30"),
        ("four_bar --target rocker=3", "rocker"),
        ("arm --target elbwo=1", "'elbow'"),
        ("arm --target elbow=0,5", "one number"),
        ("quadruped --target root=1", "'root' is free"),
        ("arm --ctrl elbow=1", "--target drives a joint"),
        ("lift.xml --keyframe throw", "'thrown'"),
        ("arm --out run.txt", ".csv, .npz, .html"),
        ("arm --out nowhere/run.csv", "no existing folder"),
        ("arm --plot run.csv", ".png"),
        ("arm --save-state .", "a folder"),
        ("arm --save-state ./out.npz", "of its own"),
        ("arm --resume missing.npz", "missing.npz"),
        ("arm --resume lift.xml", "not a robosim state"),
        ("arm --resume lift.state", "'lift'"),
        ("lift.xml --resume lift.state --hold", "other drives"),
        ("lift.xml --resume lift.state --set height=1", "leave out"),
        ("arm --control-rate 100", "--controller"),
        ("lift.xml --controller mine.py:hover --control-rate 300", "500 Hz"),
        ("arm --controller mine.py", "FILE.py:FUNCTION"),
        ("arm --controller yours.py:hover", "no file"),
        ("arm --controller mine.py:hovr", "'hover'"),
        ("arm --controller lift.xml:hover", "lift.xml:1: on loading, SyntaxError"),
        ("lift.xml --controller mine.py:wrong_shape", "mine.py:13"),
    ],
)
def test_bad_usage_gets_one_line_and_writes_nothing(run, tmp_path, words, message):
    robosim.Simulation(robosim.loads(LIFT)).save_state().save("lift.state")
    Path("out.npz").write_text("an earlier run")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, text = run("step", "--out", "out.npz", *words.split())

    assert status == 2 and message in text
    assert sum("error" in line for line in text.splitlines()) == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_summary_tells_how_the_solver_fared(run):
    status, printed = run("step", "quadruped", "--ground", "--steps", 200)

    assert status == 0 and re.search(r"solver: .*converged.*; [\d.]+ iterations and [\d.]+ pair tests a step", printed)


@pytest.mark.parametrize("command", [("step", "--hold"), ("sweep", "--vary", "q.height=0,1", "--out", "runs.npz")])
def test_what_is_not_simulated_is_said_once(run, command):
    Path("lift.xml").write_text(LIFT.replace("</mujoco>", '<sensor><user dim="1"/></sensor></mujoco>'))
    status, output = run(command[0], "lift.xml", "--steps", 1, *command[1:])
    assert (status, output.count("user sensors")) == (0, 1)


def test_contacts_are_recorded_on_request(run, tmp_path):
    words = "step", "quadruped", "--ground", "--hold", "--duration", 0.3, "--every", 50, "--contacts", "--out"
    assert run(*words, tmp_path / "run.npz")[0] == 0 and run(*words, tmp_path / "run.csv")[0] == 2
    assert len(robosim.Trajectory.load(tmp_path / "run.npz").contacts[-1]) == 4
