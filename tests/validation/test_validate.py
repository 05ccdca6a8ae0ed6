"""`robosim.validate` as a whole: its options, comments that silence rules, and files of any content."""

import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import robosim
from robosim.validation.catalogue import all_rules
from support.faults import FIXTURES, GRAB_BOX, JAW_INERTIAL, LUFF, XACRO, Change, urdf

TWO_FAULTS = (
    (FIXTURES / "crane.urdf").read_text().replace('effort="30"', 'effort="0"').replace('effort="5"', 'effort="0"')
)
IGNORE = "<!-- robosim: ignore LIM021 -->"


def validated(folder, text, **options):
    path = folder / "robot.urdf"
    path.write_text(text)
    return robosim.validate(path, **options)


def test_a_missing_file_is_a_finding(tmp_path):
    assert [finding.code for finding in robosim.validate(tmp_path / "absent.urdf")] == ["XML001"]


@pytest.mark.parametrize("name", ["arm", "cartpole", "delta", "four_bar", "quadruped"])
def test_the_bundled_robots_have_no_findings(name):
    assert robosim.validate(name) == []


def test_faults_of_structure_do_not_hide_those_of_limits(tmp_path):
    findings = validated(tmp_path, TWO_FAULTS.replace('<parent link="foot"/>', '<parent link="feet"/>'))

    assert [finding.code for finding in findings] == ["TRE002", "LIM021", "LIM021"]


def test_estimated_inertia_replaces_the_finding_of_missing_inertia(tmp_path):
    findings = robosim.validate(urdf(JAW_INERTIAL, "").write(tmp_path), fill_inertia=True)

    assert [finding.code for finding in findings] == ["INE001"]


def test_a_file_with_no_mass_at_all_gets_one_finding(tmp_path):
    text = re.sub(r"(?s)<inertial>.*?</inertial>", "", (FIXTURES / "crane.urdf").read_text())

    (finding,) = validated(tmp_path, text)

    assert "'mast', 'jib', 'grab'" in finding.message


def test_a_missing_package_gets_one_finding(tmp_path):
    numbers = iter(range(9))
    text = re.sub("<box .*?/>", lambda _: f'<mesh filename="package://gone/{next(numbers)}.stl"/>', TWO_FAULTS)

    (finding,) = validated(tmp_path, text, select=["MSH"])

    assert "2 more" in finding.message


def test_missing_meshes_can_be_ignored(tmp_path):
    assert robosim.validate(urdf(GRAB_BOX, '<mesh filename="gone.stl"/>').write(tmp_path), ignore=["MSH"]) == []


def test_a_joint_may_opt_out_of_its_classs_range(tmp_path):
    text = (FIXTURES / "crane.xml").read_text().replace('damping="0.2"', 'range="-90 90"')

    assert validated(tmp_path, text.replace('range="-160 160"', 'limited="false"')) == []


def test_a_model_in_radians_that_does_not_say_so_gets_one_finding(tmp_path):
    text = (FIXTURES / "crane.xml").read_text().replace("-160 160", "-2.8 2.8").replace("-70 110", "-1.2 1.9")

    (finding,) = validated(tmp_path, text)

    assert 'angle="radian"' in finding.hint


def test_a_fault_in_a_macro_is_reported_once_and_names_every_use(tmp_path):
    (finding,) = robosim.validate(Change(XACRO, 'effort="10"', 'effort="0"').write(tmp_path))

    assert (finding.element, finding.line) == ("left_hip", 8)
    assert "right_hip" in finding.message


def test_xacro_arguments_reach_the_rules():
    (finding,) = robosim.validate(FIXTURES / XACRO, xacro_args={"swing": "-10"})

    assert (finding.code, finding.severity) == ("LIM030", "note")  # Both legs agree.


@pytest.mark.parametrize(
    ("options", "count"),
    [({"select": ["LIM"]}, 2), ({"select": "INE,PHY"}, 0), ({"ignore": ["zero-effort-or-velocity"]}, 0)],
)
def test_rules_are_chosen_by_code_or_name(tmp_path, options, count):
    assert len(validated(tmp_path, TWO_FAULTS, **options)) == count


def test_an_unknown_rule_is_refused_with_the_nearest():
    with pytest.raises(ValueError, match="did you mean 'inverted-limits'"):
        robosim.validate("arm", select=["inverted-limts"])


def test_no_selection_hides_that_a_file_does_not_load(tmp_path):
    assert [finding.code for finding in validated(tmp_path, "<robot", select=["LIM"], ignore=["XML"])] == ["XML002"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('<joint name="luff"', f'{IGNORE}\n  <joint name="luff"'),
        ('<joint name="luff" type="revolute">', f'<joint name="luff" type="revolute"> {IGNORE}'),
        ('<parent link="mast"/>', f'{IGNORE}\n<parent link="mast"/>'),
        (f"<limit {LUFF}", f"{IGNORE}\n<limit {LUFF}"),
        ('velocity="1.5"/>', f'velocity="1.5"/> {IGNORE}'),
        ('<dynamics damping="0.4"/>', f'<dynamics damping="0.4"/>\n{IGNORE}\n<!-- and more -->'),
        ('<joint name="luff"', '<!-- robosim: ignore[LIM011, LIM021] -->\n<joint name="luff"'),
        (
            '<joint name="luff"',
            '<!-- robosim: ignore zero-effort-or-velocity (passive, by design) -->\n<joint name="luff"',
        ),
        ('<joint name="luff"', '<!--robosim: ignore LIM021 - passive\nby design-->\n<joint name="luff"'),
    ],
)
def test_a_comment_silences_its_own_element_only(tmp_path, old, new):
    assert [(f.code, f.element) for f in validated(tmp_path, TWO_FAULTS.replace(old, new))] == [("LIM021", "twist")]


def test_a_comment_silences_its_own_rule_only(tmp_path):
    text = TWO_FAULTS.replace(f"<limit {LUFF}", f'{IGNORE}<limit lower="1" upper="-1"')

    assert [finding.code for finding in validated(tmp_path, text)] == ["LIM011", "LIM021"]


def test_a_comment_before_the_root_covers_the_file(tmp_path):
    assert validated(tmp_path, TWO_FAULTS.replace("<robot", f"{IGNORE}\n<robot")) == []


def test_a_comment_on_a_body_leaves_the_bodies_in_it(tmp_path):
    text = (FIXTURES / "crane.xml").read_text().replace('"0.2"/>', '"-0.2"/>')
    text = text.replace('<body name="jib"', '<!-- robosim: ignore PHY001 -->\n<body name="jib"')

    assert [finding.element for finding in validated(tmp_path, text)] == ["slew", "reach"]


def test_a_comment_in_a_macro_covers_every_use(tmp_path):
    change = Change(XACRO, 'effort="10" velocity="5"/>', f'effort="0" velocity="5"/>{IGNORE}')

    assert robosim.validate(change.write(tmp_path)) == []


def test_the_writers_findings_have_texts(tmp_path):
    losses = robosim.save(robosim.load(FIXTURES / "crane.xml"), tmp_path / "crane.urdf")

    assert losses
    assert {loss.code for loss in losses} <= {"OUT001", "OUT002", "OUT003"} <= {rule.code for rule in all_rules()}


ODD_NUMBERS = ["0", "-1", "1e308", "-1e308", "1e200", "1e-320", "nan", "inf", "-inf", "360", "1e9", ""]


@settings(max_examples=150)
@given(st.sampled_from(["crane.urdf", "crane.xml", "linkage.urdf"]), st.data())
def test_any_numbers_give_findings_and_no_exception(tmp_path, fixture, data):
    pieces = re.split(r'(?<=[" ])(-?\d[\d.e-]*)(?=[" ])', (FIXTURES / fixture).read_text())
    for place in data.draw(st.lists(st.sampled_from(range(1, len(pieces), 2)), min_size=1, max_size=3)):
        pieces[place] = data.draw(st.sampled_from(ODD_NUMBERS))

    findings = validated(tmp_path, "".join(pieces))

    assert all(finding.line and finding.hint for finding in findings)


def test_validating_imports_no_compiler():
    script = "import robosim, sys; robosim.validate('arm', payloads={'tool': 50}); robosim.validate('delta');"
    script += "print('llvmlite' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"


def test_a_robot_that_was_changed_in_code_is_validated_as_it_is():
    arm = robosim.load("arm")
    assert robosim.validate(arm) == robosim.validate("arm")
    changed = arm.with_joints("elbow", lower=-90, upper=90)
    assert [(found.code, found.element) for found in robosim.validate(changed, select=["LIM"])] == [("LIM014", "elbow")]
