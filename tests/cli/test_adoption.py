"""What a project needs to switch the validator on: a baseline, its configuration, and the examples for CI."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

from support.faults import FIXTURES, GRAB_BOX, LUFF, XACRO, Change, urdf, write_cube

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "tests" / "validation" / "samples" / "baseline_v1.json"
NO_EFFORT = urdf('effort="30"', 'effort="0"')


def found(run, *words):
    return json.loads(run("validate", *words, "--format", "json")[1])


def test_a_baseline_hides_old_findings_wherever_they_move(run, tmp_path, monkeypatch):
    path = NO_EFFORT.write(tmp_path)
    assert run("validate", "--strict", "--write-baseline", "known.json")[0] == 0

    path.write_text(path.read_text().replace("<link", "\n\n<link").replace('effort="5"', 'effort="0"'))
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")

    assert [finding["element"] for finding in found(run, path, "--baseline", "../known.json")] == ["twist"]


def test_the_baseline_of_version_1_is_still_written_and_read(run, tmp_path):
    NO_EFFORT.write(tmp_path)
    run("validate", "--write-baseline", "new.json")
    assert json.loads((tmp_path / "new.json").read_text()) == json.loads(SAMPLE.read_text())

    shutil.copy(SAMPLE, tmp_path)
    (tmp_path / "robosim.toml").write_text('baseline = "baseline_v1.json"\nstrict = true')
    assert run("validate") == (0, "Checked 1 robot: no problems. The baseline hides 1.\n")

    shutil.copy(FIXTURES / "crane.urdf", tmp_path)
    assert "1 of the baseline's can be dropped" in run("validate")[1]


def test_no_baseline_hides_that_a_file_does_not_load(run, tmp_path):
    urdf('<parent link="jib"/>', '<parent link="boom"/>').write(tmp_path)

    assert run("validate", "--write-baseline", "known.json")[0] == 1
    assert run("validate", "--baseline", "known.json")[0] == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not JSON"),
        ('{"version": 2}', "version 1, not 2"),
        ("[]", "no baseline"),
        ('{"findings": [1]}', "no base"),
    ],
)
def test_a_baseline_that_cannot_be_used_is_refused(run, tmp_path, text, cause):
    (tmp_path / "known.json").write_text(text)

    status, output = run("validate", "arm", "--baseline", "known.json")

    assert (status, cause in output) == (2, True)


def test_a_baseline_is_not_written_over_a_robot(run, tmp_path):
    before = NO_EFFORT.write(tmp_path).read_bytes()

    assert run("validate", "--write-baseline", "crane.urdf")[0] == 2
    assert (tmp_path / "crane.urdf").read_bytes() == before


def test_each_variant_of_the_matrix_is_checked_with_its_own_limits(run, tmp_path):
    for name in (XACRO, "crane.urdf"):
        shutil.copy(FIXTURES / name, tmp_path)
    for swing in (40, -30):
        (tmp_path / f"{swing}.yaml").write_text(f"joint_limits:\n  left_hip: {{max_position: {swing / 10}}}")
    (tmp_path / "robosim.toml").write_text('matrix.swing = [40, -30]\nlimits."*.xacro" = "$(arg swing).yaml"')

    findings = [(f["code"], f["file"], f["message"].split("[")[-1]) for f in found(run, "--ignore", "OVR002")]

    assert findings == [("OVR003", "40.yaml", "with swing:=40]"), ("LIM011", XACRO, "with swing:=-30]")]
    assert "2 robots in 3 variants" in run("validate")[1]
    assert [finding["code"] for finding in found(run, "--arg", "swing:=40")] == ["OVR003"]


@pytest.mark.parametrize(
    ("values", "expression", "places"),
    [
        ("{upper: 1, effort: 0}", "${joint.effort}", [("LIM021", "limits.yaml", 3)]),
        ("{upper: !degrees 40,\n  effort: -2.0}", "${joint['effort']}", [("LIM020", "limits.yaml", 4)]),
        ("{effort: 5,\n  upper: 40.0}", "${joint.effort}", [("LIM014", "limits.yaml", 4)]),
        ("{upper: 1, effort: 5}", "${joint.effort - 5}", [("LIM021", XACRO, 8)]),
    ],
)
def test_a_number_from_yaml_is_reported_on_its_line_there(run, tmp_path, values, expression, places):
    (tmp_path / "limits.yaml").write_text(f"# Limits\nleft: {{upper: 1, effort: 10}}\nright: {values}")
    load = """<xacro:property name="joint" value="${xacro.load_yaml('limits.yaml')[side]}"/><joint name"""
    text = Change(XACRO, "<joint name", load).write(tmp_path).read_text()
    text = text.replace("${radians($(arg swing))}", "${joint.upper}").replace('effort="10"', f'effort="{expression}"')
    (tmp_path / XACRO).write_text(text)

    assert [(f["code"], f["file"], f["line"]) for f in found(run, "--select", "LIM")] == places


def test_the_hook_runs_when_a_mesh_is_deleted(run, tmp_path):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    urdf(GRAB_BOX, '<mesh filename="grab.obj"/>').write(tmp_path)
    write_cube(tmp_path / "grab.obj", 0.06)
    assert run(*hook["entry"].split()[1:])[0] == 0

    (tmp_path / "grab.obj").unlink()

    assert hook["always_run"] and not hook["pass_filenames"]  # pre-commit passes no deleted file to `files`.
    assert run(*hook["entry"].split()[1:])[0] == 1


def test_the_examples_for_ci_need_only_the_url(run, tmp_path):
    blocks = re.findall(r"(?ms)^```yaml\n(.*?)^```", (ROOT / "docs" / "validating.md").read_text("utf-8"))
    workflow, hooks = map(yaml.safe_load, blocks)
    step, hook = workflow["jobs"]["robots"]["steps"][-1], hooks["repos"][0]["hooks"][0]

    assert set(re.findall(r"\b[A-Z_]{4,}\b", "".join(blocks))) == {"ROBOSIM_URL"}
    assert "pull_request" in workflow[True]  # YAML reads the key `on` as true.
    for change, status in ((urdf(LUFF, LUFF), 0), (NO_EFFORT, 1)):
        change.write(tmp_path)
        assert run(*shlex.split(step["run"])[1:])[0] == run("validate", *hook["args"])[0] == status
