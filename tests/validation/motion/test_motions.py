"""Motions against the limits, with closed forms for where they are first and most broken."""

import re
from pathlib import Path

import numpy as np
import pytest

import robosim
from robosim.validation.motion import check_motion
from support.faults import FIXTURES

CRANE = robosim.load(FIXTURES / "crane.urdf")
LIMITS = Path(__file__).parents[1] / "samples" / "joint_limits.yaml"
# About the vertical, with the jib upright: the mast, jib, grab and two jaws.
SLEWING_INERTIA = 0.0024 + 0.00083 + 0.00039 + 2 * 8e-6
LEVEL_JIB = 9.81 * (2 * 0.25 + 0.5 * 0.5)


def checked(folder, time, columns, decimals=12, robot=CRANE, **options):
    path = folder / "plan.csv"
    columns = {joint.name: 0.0 for joint in robot.joints if joint.nv == 1 and joint.name != "right"} | columns
    table = np.column_stack(np.broadcast_arrays(time, *columns.values()))
    np.savetxt(path, table, fmt=f"%.{decimals}f", delimiter=",", header=",".join(["time", *columns]), comments="")
    return check_motion(robot, path, **options)


def worst(finding):
    row, value = re.search(r"worst in \w+ (\d+) \((\S+)", finding.message).groups()
    return int(row), float(value)


def test_a_gentle_motion_passes(tmp_path):
    time = np.arange(0, 6, 0.01)

    assert checked(tmp_path, time, {"luff": np.sin(time), "slew": 2.8 * np.sin(time / 2)}) == []


def test_the_first_and_worst_rows_outside_a_range_are_given(tmp_path):
    (finding,) = checked(tmp_path, np.arange(6) * 2.5, {"luff": [0, 1.9, 2.0, 2.3, 2.1, 0]})

    assert (finding.code, finding.element, finding.line, worst(finding)) == ("MOT001", "luff", 4, (5, 2.3))


def test_a_mimic_with_no_column_follows_its_leader(tmp_path):
    findings = checked(tmp_path, [0, 1], {"left": [0, 0.04]})

    assert [(f.code, f.element, worst(f)[1]) for f in findings] == [
        ("MOT001", "left", 0.04),
        ("MOT001", "right", -0.04),
    ]


def test_a_speed_is_found_between_samples(tmp_path):
    (finding,) = checked(tmp_path, [0, 1, 1.5, 3], {"slew": [0, 1, -0.5, 0]})

    assert (finding.code, finding.line, worst(finding)) == ("MOT002", 4, (4, -3.0))


def test_a_jump_is_found_whatever_the_velocity_column_says(tmp_path):
    findings = checked(tmp_path, [0, 0.1, 0.2], {"slew": [0, 0, 1], "slew.velocity": 0.0})

    assert [(finding.code, worst(finding)) for finding in findings] == [("MOT002", (4, 10.0))]


def test_an_endless_joint_may_wrap_round(tmp_path):
    text = (FIXTURES / "crane.urdf").read_text().replace('"slew" type="revolute"', '"slew" type="continuous"')
    time = np.arange(0, 9, 0.05)

    assert checked(tmp_path, time, {"slew": (time + np.pi) % (2 * np.pi) - np.pi}, robot=robosim.loads(text)) == []


def test_rounded_digits_are_not_taken_for_motion(tmp_path):
    time = np.arange(0, 2, 0.001)

    assert checked(tmp_path, time, {"luff": 1.45 * np.sin(time) - 0.2}, decimals=4, limits=LIMITS) == []


def test_the_effort_of_an_acceleration_is_inertia_times_it(tmp_path):
    time = np.arange(10) * 1e-5

    slewing, twisting = checked(tmp_path, time, {"slew": 0.5 * 15_000 * time**2}, decimals=15)

    assert slewing.code == "MOT003"
    assert worst(slewing)[1] == pytest.approx(15_000 * SLEWING_INERTIA, rel=1e-4)
    assert worst(twisting)[1] == pytest.approx(-15_000 * (0.00039 + 2 * 8e-6), rel=1e-4)


def test_payload_and_damping_add_to_the_effort(tmp_path):
    time = np.linspace(-0.01, 0.01, 3)

    (finding,) = checked(tmp_path, time, {"luff": np.pi / 2 - time}, payloads={"hook": 4})

    assert worst(finding)[1] == pytest.approx(-(LEVEL_JIB + 9.81 * 4 * 0.6) - 0.4, rel=1e-4)


def test_a_recorded_torque_counts(tmp_path):
    (finding,) = checked(tmp_path, [0, 1, 2], {"twist.torque": [0, -6, 0]})

    assert (finding.code, finding.element, worst(finding)) == ("MOT003", "twist", (3, -6.0))


def test_moveits_narrower_limits_count(tmp_path):
    time = np.linspace(0, 0.2, 21)

    findings = checked(tmp_path, time, {"slew": 1.5 * time, "luff": 2.5 * time**2}, limits=LIMITS)

    assert [(f.code, worst(f)[1]) for f in findings] == [("MOT004", 5.0), ("MOT002", 1.5)]
    assert all("from the limits file" in finding.message for finding in findings)


def test_what_cannot_be_worked_out_is_said(tmp_path):
    floating = robosim.load(FIXTURES / "crane.urdf", base="floating")

    (finding,) = checked(tmp_path, [0, 1], {}, robot=floating)

    assert (finding.code, finding.severity) == ("MOT005", "note")


@pytest.mark.parametrize("suffix", [".npz", ".csv"])
def test_a_simulated_fall_is_too_fast_and_takes_no_effort(tmp_path, suffix):
    sim = robosim.Simulation(CRANE)
    sim.q = CRANE.configuration({"luff": 0.3})
    run = sim.run(1.0)
    run.save(tmp_path / f"run{suffix}")

    findings = check_motion(CRANE, tmp_path / f"run{suffix}")

    (luffing,) = (finding for finding in findings if finding.element == "luff")
    assert luffing.code == "MOT002"
    assert worst(luffing)[1] == pytest.approx(run.v[:, CRANE.joint("luff").v_index].max(), rel=1e-3)


def test_the_trajectory_of_another_robot_is_refused():
    run = robosim.Simulation(CRANE).run(0.01)

    with pytest.raises(ValueError, match="no joint like 'twist'"):
        check_motion(robosim.load(FIXTURES / "crane.xml"), run)


def test_bare_arrays_are_taken_in_the_robots_order():
    q = np.array([CRANE.configuration({"twist": angle}) for angle in (0, 3.5)])

    (finding,) = check_motion(CRANE, robosim.Trajectory(np.array([0.0, 9.0]), q, np.zeros_like(q)))

    assert (finding.element, finding.line, worst(finding)) == ("twist", None, (1, 3.5))


@pytest.mark.parametrize("motion", [None, [[0.0, 0.0]], lambda time: time])
def test_what_is_no_trajectory_is_refused_by_its_type(motion):
    with pytest.raises(TypeError, match=f"Trajectory or the path of one, not {type(motion).__name__}"):
        robosim.check_motion(robosim.load("cartpole"), motion)


def crane_with(rates):
    text = (FIXTURES / "crane.urdf").read_text().replace('name="crane"', 'name="crane" version="1.2"')
    return robosim.loads(text.replace('effort="40"', f'effort="40" {rates}'))


@pytest.mark.parametrize("decimals", [5, 12])
@pytest.mark.parametrize(
    ("rates", "expected"),
    [
        ('acceleration="4.1" jerk="16.5"', []),
        ('acceleration="3"', [("MOT004", "acceleration", 4)]),
        ('acceleration="5" deceleration="3"', [("MOT004", "deceleration", 4)]),
        ('jerk="12"', [("MOT006", "jerk", 16)]),
    ],
)
def test_the_rates_of_urdf_1_2_bound_a_sine(tmp_path, rates, expected, decimals):
    time = np.arange(0, 2, 0.002)

    findings = checked(tmp_path, time, {"slew": 0.25 * np.sin(4 * time)}, decimals, crane_with(rates))

    assert [(f.code, f.message.split()[3], abs(worst(f)[1])) for f in findings] == [
        (code, word, pytest.approx(peak, rel=0.04)) for code, word, peak in expected
    ]


def parallelogram(effort):
    """Two cranks of 0.3 m carry a level bar of 2 kg, which acts on the driven one as a point mass at its tip."""
    light = '<inertial pos="0 0 0" mass="1e-9" diaginertia="1e-12 1e-12 1e-12"/>'
    return robosim.loads(f"""<mujoco><default><joint axis="0 1 0"/></default><worldbody>
      <body name="crank"><joint name="drive"/>{light}<body name="bar" pos="0 0 -0.3"><joint name="knee" damping="0.5"/>
        <geom size="0.05" pos="0.2 0 0" mass="2"/></body></body>
      <body name="idler" pos="0.4 0 0"><joint name="idle"/>{light}</body></worldbody>
      <equality><connect body1="idler" body2="bar" anchor="0 0 -0.3"/></equality>
      <actuator><motor joint="drive" ctrlrange="-{effort} {effort}"/></actuator></mujoco>""")


@pytest.mark.parametrize("has_all_columns", [False, True])
def test_the_effort_passes_through_a_loop(tmp_path, has_all_columns):
    time = np.linspace(0, 0.5, 26)
    angle = 2 * time**2
    columns = {"time": time, "drive": angle} | ({"knee": -angle, "idle": angle} if has_all_columns else {})
    table = np.column_stack(list(columns.values()))
    np.savetxt(tmp_path / "plan.csv", table, delimiter=",", header=",".join(columns), comments="")

    (finding,) = check_motion(parallelogram(3), tmp_path / "plan.csv")

    assert (finding.code, finding.element) == ("MOT003", "drive")
    assert worst(finding)[1] == pytest.approx(2 * 0.3**2 * 4 + 2 * 9.81 * 0.3 * np.sin(0.5) + 0.5 * 2, rel=1e-4)
    assert check_motion(parallelogram(5), tmp_path / "plan.csv") == []


def test_columns_that_tear_a_loop_open_are_an_error(tmp_path):
    (finding,) = checked(tmp_path, [0, 1, 2], {"drive": [0, 0.5, 1]}, robot=parallelogram(0.1))

    assert (finding.code, finding.line) == ("MOT007", 3)
