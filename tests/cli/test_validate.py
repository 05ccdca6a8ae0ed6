"""`robosim validate` and `robosim explain`, as a user types them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.faults import FIXTURES, LUFF, urdf

INVERTED = urdf(LUFF, 'lower="1.9" upper="-1.2"')
NO_EFFORT = urdf('effort="30"', 'effort="0"')


def test_text_shows_the_line_the_hint_and_a_summary(run, tmp_path):
    status, output = run("validate", INVERTED.write(tmp_path))

    assert status == 1
    assert output.splitlines()[:3] == [
        "crane.urdf:37: error LIM011: joint 'luff': the range 1.9 to -1.2 is inverted",
        '    37 | <limit lower="1.9" upper="-1.2" effort="30" velocity="1.5"/>',
        "  hint = put the lower end first: -1.2 to 1.9",
    ]
    assert "Checked 1 robot: 1 error." in output


@pytest.mark.parametrize(
    ("words", "configuration", "status"),
    [
        ([], "", 0),
        (["--strict"], "", 1),
        ([], "strict = true", 1),
        (["--no-strict"], "strict = true", 0),
        (["--isolated"], "strict = true", 0),
        (["--strict", "--ignore", "INE,LIM021"], "", 0),
        (["--strict"], 'per-file-ignores = {"crane.*" = "LIM02"}', 0),
        (["--strict", "--select", "LIM021"], 'ignore = ["LIM"]', 1),
        (["--select", "LMI"], "", 2),
        (["--payload", "hook=heavy"], "", 2),
        (["--limits", "absent.yaml"], "", 2),
        (["absent.urdf"], "", 2),
    ],
)
def test_the_exit_status_for_a_warning(run, tmp_path, words, configuration, status):
    (tmp_path / "robosim.toml").write_text(configuration)

    assert run("validate", NO_EFFORT.write(tmp_path), *words)[0] == status


def test_a_folder_is_searched_for_robots_and_not_for_fragments(run, tmp_path):
    xacro = 'xmlns:xacro="http://www.ros.org/wiki/xacro"'
    files = {
        "a/broken.urdf": "<robot",
        "a/package.xml": "<package><name>a</name></package>",
        "b/whole.xacro": f'<robot name="r" {xacro}><link name="base"/><xacro:include filename="part.xacro"/></robot>',
        "b/part.xacro": f'<robot {xacro}><link name="lamp"/><joint name="j" type="fixed"><parent link="base"/>'
        '<child link="lamp"/><orgin xyz="0 0 1"/></joint></robot>',
        "b/unused.xacro": f'<robot {xacro}><xacro:macro name="m"/><xacro:property name="p" value="1"/></robot>',
        "c/scene.xml": '<mujoco><include file="crane.xml"/></mujoco>',
        "c/crane.xml": (FIXTURES / "crane.xml").read_text().replace("-160 160", "160 -160"),
        "c/other_scene.xml": '<mujoco><include file="crane.xml"/></mujoco>',
        ".hidden/broken.urdf": "<robot",
        "vendor/broken.urdf": "<robot",
        "robosim.toml": 'exclude = ["vendor"]',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    status, output = run("validate", "--format", "json")

    found = [(finding["file"], finding["code"]) for finding in json.loads(output)]
    assert (status, found) == (1, [("a/broken.urdf", "XML002"), ("b/part.xacro", "SPL001"), ("c/crane.xml", "LIM011")])


def test_a_payload_is_checked_on_the_robots_that_have_its_link(run, tmp_path):
    (tmp_path / "robosim.toml").write_text('select = ["INE"]')
    for name in ("crane.urdf", "linkage.urdf"):
        shutil.copy(FIXTURES / name, tmp_path)

    output = run("validate", "--payload", "hook=9", "--format", "json")[1]

    assert [(finding["file"], finding["code"]) for finding in json.loads(output)] == [("crane.urdf", "PHY003")]


def test_a_folder_with_no_robot_is_no_success(run):
    assert run("validate", ".") == (2, "error: there is no URDF, xacro, MJCF or SDFormat robot in .\n")


def test_json_keeps_the_form_of_its_sample(run, tmp_path):
    sample = json.loads((Path(__file__).parents[1] / "validation" / "samples" / "findings.json").read_text())

    assert json.loads(run("validate", INVERTED.write(tmp_path), "--format", "json")[1]) == sample


def test_sarif_points_at_its_rule_and_its_line(run, tmp_path):
    shutil.move(INVERTED.write(tmp_path), tmp_path / "my crane.urdf")

    log = json.loads(run("validate", "my crane.urdf", "--format", "sarif")[1])

    (result,) = log["runs"][0]["results"]
    assert (log["version"], result["level"]) == ("2.1.0", "error")
    assert log["runs"][0]["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "LIM011"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20crane.urdf"},
        "region": {"startLine": 37},
    }


def test_sarif_has_no_placeholders(run, tmp_path):
    urdf('mass value="2"', 'mass value="{0}"').write(tmp_path)

    (result,) = json.loads(run("validate", "--format", "sarif")[1])["runs"][0]["results"]

    assert result["message"]["text"].format("a guess").count("{0}") == 1


@pytest.mark.parametrize("form", ["github", "text"])
def test_names_stay_text(run, tmp_path, form):
    text = INVERTED.write(tmp_path).read_text().replace('"luff"', '"5%0A&#10;::error::\x9b31m"')
    (tmp_path / "a,b.urdf").write_text(text.replace("<limit", '<limit note="\x9b"'), encoding="utf-8")

    output = run("validate", "a,b.urdf", "--format", form, "--select", "LIM")[1]

    assert "\x9b" not in output
    assert "\n::" not in output
    assert form == "text" or output.startswith(
        "::error file=a%2Cb.urdf,line=37,title=LIM011 inverted-limits::joint '5%250A"
    )


def test_a_trajectorys_row_is_shown(run, tmp_path):
    (tmp_path / "plan.csv").write_text("time;luff\n0;0\n5;2,5\n")

    status, output = run("validate", FIXTURES / "crane.urdf", "--trajectory", "plan.csv")

    assert status == 1
    assert "plan.csv:3: error MOT001" in output
    assert "3 | 5;2,5" in output


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        (["lim011"], 0, 'Good: <limit lower="-2.4"'),
        (["missing-mesh"], 0, "MSH001 missing-mesh (error)"),
        (["INE"], 0, "placeholder-inertia"),
        ([], 0, "OUT001"),
        (["LIM11"], 2, "did you mean 'LIM011'?"),
    ],
)
def test_explain(run, words, status, text):
    ended, output = run("explain", *words)

    assert ended == status
    assert text in output


def test_the_summary_offers_to_explain_the_gravest_finding(run, tmp_path):
    (tmp_path / "plan.csv").write_text("time,elbow\n0,1.0\n1,1.2\n2,1.3\n")
    _, text = run("validate", "arm", "--trajectory", "plan.csv")

    assert text.index("MOT005") < text.index("MOT001") and "`robosim explain MOT001`" in text


def test_text_has_one_entry_for_a_rule_and_names_all_its_elements(run, tmp_path):
    text = NO_EFFORT.write(tmp_path).read_text()
    (tmp_path / "crane.urdf").write_text(text.replace('effort="5"', 'effort="0"').replace('effort="40"', 'effort="0"'))

    short, long = (run("validate", "crane.urdf", *words)[1] for words in ([], ["--long"]))

    assert short.count("warning LIM021") == 1
    assert "  also = 'luff' (line 37), 'twist' (line 56)\n" in short
    assert "1 warning." in short
    assert long.count("warning LIM021") == len(json.loads(run("validate", "--format", "json", "--long")[1])) == 3
    (one,) = json.loads(run("validate", "--format", "json")[1])
    assert one["message"].endswith("; likewise 'luff' (line 37), 'twist' (line 56)")


def test_a_baseline_still_tells_apart_the_elements_of_one_finding(run, tmp_path):
    path = NO_EFFORT.write(tmp_path)
    path.write_text(path.read_text().replace('effort="5"', 'effort="0"').replace('effort="40"', 'effort="0"'))
    run("validate", "--write-baseline", "known.json")
    path.write_text(path.read_text().replace('effort="20"', 'effort="0"'))

    found = json.loads(run("validate", "--baseline", "known.json", "--format", "json")[1])

    assert [(finding["code"], finding["element"]) for finding in found] == [("LIM021", "left")]


def test_a_baseline_hides_what_has_become_milder_and_not_what_has_become_graver(run, tmp_path):
    NO_EFFORT.write(tmp_path)
    run("validate", "--write-baseline", "known.json")
    text = (tmp_path / "known.json").read_text()

    for severity, status in (("error", 0), ("note", 1)):
        (tmp_path / "known.json").write_text(text.replace("warning", severity))
        assert run("validate", "--strict", "--baseline", "known.json")[0] == status


def test_a_file_of_materials_is_a_fragment_and_an_empty_one_is_not(run, tmp_path):
    shutil.copy(FIXTURES / "crane.urdf", tmp_path)
    (tmp_path / "colours.urdf").write_text('<robot><material name="red"><color rgba="1 0 0 1"/></material></robot>')
    assert run("validate") == (0, "Checked 1 robot and skipped 1 fragment: no problems.\n")

    (tmp_path / "colours.urdf").write_text('<robot name="empty"/>')
    assert run("validate")[0] == 1


def test_annotations_are_utf8_whatever_the_code_page(tmp_path):
    path = INVERTED.write(tmp_path)
    path.write_text(path.read_text().replace("luff", "肘é"), encoding="utf-8")
    command = [sys.executable, "-m", "robosim_cli", "validate", path, "--format", "github"]

    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})

    assert "joint '肘é'" in done.stdout.decode("utf-8")


def test_overlaps_are_noted_on_request(run):
    assert "note GEO004" in run("validate", FIXTURES / "crane.urdf", "--overlaps")[1]
