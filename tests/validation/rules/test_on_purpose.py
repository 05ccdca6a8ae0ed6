"""What makers ship on purpose is one note for a file. The same thing in a file for simulation is one warning."""

import re

import pytest

import robosim
from support.faults import FIXTURES

CRANE = (FIXTURES / "crane.urdf").read_text()
NO_EFFORTS = ('effort="[^"]*"', 'effort="0"')
NO_MASSES = ("(?s)<inertial>.*?</inertial>", "")
PLACEHOLDERS = (r'ixx="0\.[^"]*" iyy="[^"]*" izz="[^"]*"|ixx="8e-6" iyy="8e-6" izz="8e-6"', 'ixx="1" iyy="1" izz="1"')
GAZEBO = ("</robot>", '<gazebo reference="jib"><mu1>1</mu1></gazebo></robot>')


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([NO_EFFORTS], {"LIM021": "warning"}),
        ([NO_EFFORTS, NO_MASSES], {"LIM021": "note", "INE011": "note"}),
        ([NO_EFFORTS, NO_MASSES, GAZEBO], {"LIM021": "warning", "INE011": "warning"}),
        ([PLACEHOLDERS], {"INE014": "note"}),
        ([PLACEHOLDERS, GAZEBO], {"INE014": "warning"}),
        ([('velocity="[^"]*"', 'velocity="1000"')], {"LIM022": "note"}),
        ([('velocity="[^"]*"', 'velocity="120"')], {"LIM022": "warning"}),
        ([('effort="[^"]*"', 'effort="1e7"')], {"LIM023": "note"}),
    ],
)
def test_one_finding_for_the_file(tmp_path, changes, expected):
    text = CRANE
    for pattern, replacement in changes:
        text = re.sub(pattern, replacement, text)
    (tmp_path / "r.urdf").write_text(text)

    findings = robosim.validate(tmp_path / "r.urdf")

    assert sorted((f.code, f.severity) for f in findings) == sorted(expected.items())
    assert len(robosim.validate(tmp_path / "r.urdf", long=True)) >= 3 or NO_MASSES in changes


def test_a_floating_robot_need_not_hold_every_pose_unless_it_is_to_carry_something(tmp_path):
    (tmp_path / "r.urdf").write_text(CRANE.replace('effort="30"', 'effort="7"'))

    def severities(**options):
        return [finding.severity for finding in robosim.validate(tmp_path / "r.urdf", select=["PHY003"], **options)]

    assert severities(base="floating") == ["note"]
    assert severities() == severities(base="floating", payloads={"hook": 0.1}) == ["warning"]


def test_a_base_of_no_mass_is_how_pybullet_fixes_an_sdformat_robot(tmp_path):
    moments = "<inertia><ixx>0</ixx><iyy>0</iyy><izz>0</izz></inertia>"
    box = '<collision name="c"><geometry><box><size>1 1 1</size></box></geometry></collision>'
    (tmp_path / "r.sdf").write_text(f"""<sdf version="1.6"><model name="m">
      <link name="base"><inertial><mass>0</mass>{moments}</inertial>{box}</link>
      <link name="arm"><inertial><mass>0</mass>{moments}</inertial>{box}</link>
      <link name="hand"><inertial><mass>1</mass></inertial></link>
      <joint name="a" type="ball"><parent>base</parent><child>arm</child></joint>
      <joint name="b" type="ball"><parent>arm</parent><child>hand</child></joint></model></sdf>""")

    findings = robosim.validate(tmp_path / "r.sdf", select=["INE011"])

    assert [(finding.element, finding.severity) for finding in findings] == [("base", "note"), ("arm", "warning")]
