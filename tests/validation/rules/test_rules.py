"""Every rule finds its fault, on its line and alone, and passes what only looks like one."""

import re
from pathlib import Path

import pytest

import robosim
from robosim.description.codes import CODES
from robosim.validation.catalogue import all_rules, manual_page
from support.faults import FAULTS, FIXTURES, HINTS, LOOK_ALIKES, MEANT, write_cube

TESTS = Path(__file__).parents[2]
# These need more than a robot file. The named test must then expect the code.
TESTED_IN = {
    "MOT008": "control/test_planning.py",
    "MOT": "validation/motion/test_motions.py",
    "GEO004": "validation/motion/test_overlaps.py",
    "GEO006": "sim/test_concave.py",
    "SFT": "validation/rules/test_softness.py",
    "LIM033": "validation/rules/test_islands.py",
    **dict.fromkeys(("GEO007", "MSH004", "MSH005", "INE018", "INE019"), "validation/rules/test_shapes.py"),
    "ROS": "validation/rules/test_frames.py",
    "XAC": "cli/test_repositories.py",
    "SYM": "validation/rules/test_symmetry.py",
    "POR004": "validation/rules/test_other_tools.py",
    "SRD": "validation/test_srdf.py",
    "OVR": "validation/test_moveit.py",
    "CFG003": "validation/rules/test_gravity.py",
    "XML001": "validation/test_validate.py",
    "INE001": "validation/test_validate.py",
    "OUT": "validation/test_validate.py",
}


@pytest.fixture
def folder(tmp_path):
    write_cube(tmp_path / "metres.obj", 0.06)
    write_cube(tmp_path / "millimetres.obj", 60)
    (tmp_path / "empty.stl").touch()
    return tmp_path


@pytest.mark.parametrize("fixture", sorted(FIXTURES.iterdir()), ids=lambda path: path.name)
def test_the_unchanged_fixtures_have_no_findings(fixture):
    assert robosim.validate(fixture) == []


@pytest.mark.parametrize(
    ("code", "fault"),
    [pytest.param(code, fault, id=f"{code}-{i}") for code in FAULTS for i, fault in enumerate(FAULTS[code])],
)
def test_one_fault_gives_one_finding_on_its_line(folder, code, fault):
    path = fault.write(folder)

    findings = robosim.validate(path)

    assert [(f.code, f.line) for f in findings] == [(code, fault.line_in(path))], "\n".join(map(str, findings))
    assert findings[0].hint
    assert Path(findings[0].file) == path


@pytest.mark.parametrize("change", LOOK_ALIKES, ids=lambda change: change.new[-50:])
def test_a_look_alike_raises_no_alarm(folder, change):
    assert [str(finding) for finding in robosim.validate(change.write(folder))] == []


@pytest.mark.parametrize(("code", "change"), MEANT)
def test_what_is_probably_meant_is_only_a_note(folder, code, change):
    assert [(f.code, f.severity) for f in robosim.validate(change.write(folder))] == [(code, "note")]


@pytest.mark.parametrize(("change", "advice"), HINTS)
def test_a_placeholder_gets_advice_that_can_be_followed(folder, change, advice):
    assert advice in robosim.validate(change.write(folder))[0].hint


@pytest.mark.parametrize("rule", all_rules(), ids=lambda rule: rule.code)
def test_a_rule_has_a_failing_fixture_and_its_text(rule):
    test = TESTED_IN.get(rule.code) or TESTED_IN.get(rule.code[:3])
    assert FAULTS.get(rule.code) or (test and f'"{rule.code}"' in (TESTS / test).read_text())
    assert re.fullmatch(r"[A-Z]{3}\d{3}", rule.code)
    assert rule.summary.endswith(".")
    assert rule.text.count("\n\n") >= 1, "say why it matters, or what causes it"


def test_every_code_of_the_readers_is_a_rule():
    assert set(CODES) <= {rule.code for rule in all_rules()}


def test_the_manual_has_the_rules_as_they_are():
    assert (TESTS.parent / "docs" / "rules.md").read_text(encoding="utf-8") == manual_page(), (
        "run `robosim explain --markdown > docs/rules.md`"
    )
