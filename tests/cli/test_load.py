"""`robosim load`."""

import json
import math
from pathlib import Path

import pytest

from support.urdf_samples import LIMIT, joint, link, pendulum, robot, shape

SAMPLE = Path(__file__).with_name("load_v1.json")
SAMPLE_URDF = pendulum(
    '<limit effort="10" velocity="3"/><axis xyz="0 0 1"/>',
    "continuous",
    shape('<mesh filename="bob.stl" scale="2 2 2"/>', "visual") + shape('<sphere radius="0.5"/>'),
).replace(' rpy="0.1 0.2 0.3"', "")


def words_by_first(output):
    return {line.split()[0]: line.split()[1:] for line in output.splitlines() if line.strip()}


def as_far_as(stored, record):
    """Return the record without the keys that were added after the sample was stored."""
    if isinstance(stored, dict):
        return {key: as_far_as(part, record[key]) for key, part in stored.items()}
    return [as_far_as(*pair) for pair in zip(stored, record, strict=True)] if isinstance(stored, list) else record


def test_the_table_has_type_axis_and_limits(run):
    Path("robot.urdf").write_text(pendulum(LIMIT + '<axis xyz="0 1 0"/>'))

    status, output = run("load", "robot.urdf")

    rows = words_by_first(output)
    assert (status, rows["pivot"], rows["mass"]) == (0, ["revolute", "0", "1", "0", "-1", "2", "3", "10"], ["3", "kg"])
    assert "bob  (pivot, revolute)  1.5 kg" in output


def test_cycles_and_true_mobility(run):
    _, output = run("load", "four_bar")

    rows = words_by_first(output)
    assert (rows["degrees"][-1], rows["cycles"], rows["mobility"][0]) == ("3", ["1"], "1")


def test_a_mimic_shows_its_rule(run):
    mimic = '<mimic joint="pivot" multiplier="-2" offset="0.5"/>'
    Path("robot.urdf").write_text(pendulum(extra=link("jaw") + joint("curl", "bob", "jaw", "continuous", mimic)))

    assert "-2 * pivot +0.5" in run("load", "robot.urdf")[1]


def test_the_json_record_keeps_its_stored_form(run):
    Path("robot.urdf").write_text(SAMPLE_URDF)

    record = json.loads(run("load", "robot.urdf", "--json")[1], parse_constant=pytest.fail)

    assert as_far_as(stored := json.loads(SAMPLE.read_text()), record) == stored
    assert float(record["joints"][1]["upper"]) == math.inf


@pytest.mark.parametrize("name", ["delta", "quadruped"])
def test_the_record_of_an_mjcf_model_is_strict_json(run, name):
    record = json.loads(run("load", name, "--json")[1], parse_constant=pytest.fail)

    assert len(record["shape"]["joint_names"]) == len(record["links"]) + len(record["shape"]["cycles"])
    assert record["actuators"][0]["joint"] in record["shape"]["joint_names"]


def test_a_long_chain_prints_short_lines(run):
    parts = (link(f"l{i}", "") + joint(f"j{i}", f"l{i - 1}", f"l{i}", "fixed") for i in range(1, 500))
    Path("chain.urdf").write_text(robot(link("l0"), *parts))

    assert max(map(len, run("load", "chain.urdf")[1].splitlines())) < 120


def test_names_cannot_steer_the_terminal(run):
    Path("robot.urdf").write_text(pendulum().replace("bob", "&#x9b;31m").replace("pivot", "a&#10;b"))

    _, output = run("load", "robot.urdf")

    assert ("\x9b" in output, "\\x9b31m" in output, "a\\nb" in output) == (False, True, True)


def test_an_unusable_file_gets_its_line_and_status_2(run):
    Path("robot.urdf").write_text(pendulum(kind="hinge"))

    status, output = run("load", "robot.urdf")

    assert (status, output.startswith("robot.urdf:4: error VAL002"), output.count("\n")) == (2, True, 1)


def test_an_srdf_adds_its_poses_and_passive_joints(run):
    Path("robot.urdf").write_text(pendulum())
    pose = '<group_state name="up" group="g"><joint name="pivot" value="1"/></group_state>'
    Path("robot.srdf").write_text(f'<robot name="sample">{pose}<passive_joint name="pivot"/></robot>')

    record = json.loads(run("load", "robot.urdf", "--srdf", "robot.srdf", "--json")[1])

    assert [(key["name"], key["q"]) for key in record["keyframes"]] == [("up", [1.0])]
    assert [joint["is_passive"] for joint in record["joints"]] == [False, True]


@pytest.mark.parametrize("command", ["load", "step", "sweep", "view", "convert", "diff", "identify"])
def test_every_command_that_loads_takes_the_same_flags(run, command):
    words = run(command, "--help")[1].split()

    assert {"--package", "--arg", "--floating", "--fill-inertia", "--soft-contacts", "--concave", "--srdf"} <= {*words}
