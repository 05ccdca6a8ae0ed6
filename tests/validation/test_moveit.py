"""MoveIt's overrides against the description."""

import textwrap
from pathlib import Path

import pytest

import robosim
from support.faults import FIXTURES

SAMPLE = (Path(__file__).parent / "samples" / "joint_limits.yaml").read_text()


def compared(folder, text, encoding="utf-8"):
    path = folder / "joint_limits.yaml"
    path.write_text(text, encoding=encoding)
    return robosim.validate(FIXTURES / "crane.urdf", limits=path)


def test_narrower_limits_pass(tmp_path):
    assert compared(tmp_path, SAMPLE) == []


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("luff:", "arm_luff:", "OVR001"),
        ("luff:", "hook_mount:", "OVR001"),
        ("max_velocity: 1.2", "max_velocity: 0", "OVR002"),
        ("max_velocity: 1.2", "max_velocity: .nan", "OVR002"),
        ("min_position: -1.0", "min_position: 2.0", "OVR002"),
        ("max_velocity: 1.2", "max_velocity: 2e0", "OVR003"),
        ("max_velocity: 1.2", "max_velocity: !degrees 120", "OVR003"),
        ("min_position: -1.0", "min_position: -1.3", "OVR003"),
        ("max_position: 1.9", "max_position: 109", "OVR003"),
        ("max_effort: 25.0", "max_effort: '31'", "OVR003"),
        ("max_velocity: 1.2", "max_velocty: 1.2", "OVR004"),
        ("has_effort_limits", "has_effort_limit", "OVR004"),
        ("max_acceleration: 0", "max_acceleration: 3", "OVR004"),
        ("has_velocity_limits: true\n    max_velocity: 1.2", "has_velocity_limits: false", "OVR005"),
    ],
)
def test_one_fault_gives_one_finding_on_its_line(tmp_path, old, new, code):
    findings = compared(tmp_path, SAMPLE.replace(old, new))

    assert [(f.code, f.line) for f in findings] == [(code, SAMPLE[: SAMPLE.index(old)].count("\n") + 1)]
    assert findings[0].file.endswith("joint_limits.yaml")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("/**:\n  ros__parameters:\n    robot_description_planning:\n" + textwrap.indent(SAMPLE, " " * 6), "utf-8"),
        (SAMPLE.replace("\n", "\r\n").replace("true", "True"), "utf-16"),
        (
            "fast: &fast {has_velocity_limits: yes, max_velocity: 1.2}\njoint_limits:\n  slew:\n    <<: *fast\n",
            "utf-8-sig",
        ),
    ],
)
def test_the_file_is_read_as_people_write_it(tmp_path, text, encoding):
    (finding,) = compared(tmp_path, text.replace("1.2", "5"), encoding)

    assert "max_velocity is 5," in finding.message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SAMPLE.replace("1.2", "1,2"), ":5: max_velocity takes a number"),
        (SAMPLE.replace("luff:", "slew:"), ":8: 'slew' is given twice"),
        (SAMPLE.replace("    max_velocity", "\tmax_velocity"), ":5: .*not tabs"),
        ("joint_limits: &a\n  <<: *a\n", "expected `name: value`"),
        ("", "no `joint_limits`"),
    ],
)
def test_a_file_with_no_single_reading_is_refused_by_line(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        compared(tmp_path, text)


def against(folder, entry, old="", new="", version="1.0"):
    text = (FIXTURES / "crane.urdf").read_text().replace(old, new, 1)
    (folder / "r.urdf").write_text(text.replace('name="crane"', f'name="crane" version="{version}"'))
    (folder / "limits.yaml").write_text(f"joint_limits:\n  {entry}\n")
    findings = robosim.validate(folder / "r.urdf", limits=folder / "limits.yaml", select=["OVR"])
    return [finding.code + "?" * (finding.severity == "note") for finding in findings]


@pytest.mark.parametrize(
    ("kind", "entry", "codes"),
    [
        ("revolute", "slew: {min_position: -1.0, max_position: 1.0}", []),
        ("revolute", "slew: {has_position_limits: false, max_position: 3.0}", ["OVR003"]),
        ("revolute", "slew: {has_jerk_limits: true}", ["OVR004"]),
        ("continuous", "slew: {has_position_limits: true, min_position: -1.0, max_position: 1.0}", ["OVR004"]),
        ("planar", "slew/x: {min_position: -1.0, has_velocity_limits: true, max_velocity: 9.0}", []),
        ("planar", "slew/theta: {max_position: 1.0}", ["OVR004"]),
        ("planar", "slew: {has_velocity_limits: true, max_velocity: 1.0}", ["OVR001"]),
        ("planar", "slew_x: {has_velocity_limits: true, max_velocity: 1.0}", ["OVR001"]),
        ("floating", "slew/trans_z: {min_position: 2.0, max_position: 1.0}", ["OVR002"]),
        ("revolute", "odometry/x: {min_position: -1.0}", ["OVR001?"]),
    ],
)
def test_entries_count_as_moveits_loader_reads_them(tmp_path, kind, entry, codes):
    assert against(tmp_path, entry, '"slew" type="revolute"', f'"slew" type="{kind}"') == codes


@pytest.mark.parametrize(
    ("key", "inside", "beyond"), [("acceleration", 2, 3), ("deceleration", -2, -3), ("jerk", 9, 11)]
)
def test_the_rates_of_urdf_1_2_bound_the_overrides(tmp_path, key, inside, beyond):
    def codes(value):
        entry = f"slew: {{has_{key}_limits: true, max_{key}: {value}}}"
        return against(tmp_path, entry, 'effort="40"', 'effort="40" acceleration="2" jerk="10"', "1.2")

    assert (codes(inside), codes(beyond)) == ([], ["OVR003"])
