"""An SRDF against the robot."""

import pytest

import robosim
from support.faults import FIXTURES, LUFF, urdf

SRDF = """<robot name="crane">
  <virtual_joint name="floor" type="planar" parent_frame="map" child_link="foot"/>
  <group name="boom"><chain base_link="foot" tip_link="grab"/></group>
  <group name="jaws"><joint name="left"/><link name="hook"/></group>
  <group_state name="parked" group="boom">
    <joint name="luff" value="1.9"/>
    <joint name="floor" value="0 0 0"/>
  </group_state>
  <end_effector name="tool" group="jaws" parent_link="grab"/>
  <disable_collisions link1="mast" link2="jib" reason="Adjacent"/>
</robot>"""


def compared(folder, text=SRDF, robot=FIXTURES / "crane.urdf", **options):
    (folder / "crane.srdf").write_text(text)
    return robosim.validate(robot, srdf=folder / "crane.srdf", **options)


def test_a_fitting_srdf_passes(tmp_path):
    assert compared(tmp_path) == []


@pytest.mark.parametrize(
    ("old", "new", "code", "severity"),
    [
        ('tip_link="grab"', 'tip_link="grip"', "SRD001", "error"),
        ('name="left"', 'name="lft"', "SRD001", "error"),
        ('group="jaws"', 'group="hand"', "SRD001", "error"),
        ('link1="mast"', 'link1="masts"', "SRD001", "error"),
        ('link1="mast"', 'link1="optional_camera"', "SRD001", "note"),
        ('value="1.9"', 'value="90"', "SRD002", "error"),
        ('value="1.9"', 'value="0 1"', "SRD002", "error"),
        ('value="1.9"', 'value="high"', "VAL002", "error"),
        ('name="crane"', 'name="derrick"', "SRD003", "error"),
        ('"foot" tip_link="grab"', '"grab" tip_link="foot"', "SRD003", "error"),
        ('child_link="foot"', 'child_link="mast"', "SRD003", "error"),
    ],
)
def test_one_fault_gives_one_finding_on_its_line(tmp_path, old, new, code, severity):
    (finding,) = compared(tmp_path, SRDF.replace(old, new))

    assert (finding.code, finding.severity, finding.line) == (code, severity, SRDF[: SRDF.index(old)].count("\n") + 1)
    assert finding.file.endswith("crane.srdf")


def test_a_state_within_the_range_shows_that_a_bent_joint_is_meant(tmp_path):
    (finding,) = compared(tmp_path, robot=urdf(LUFF, 'lower="0.3" upper="1.9"').write(tmp_path))

    assert (finding.code, finding.severity) == ("LIM030", "note")


@pytest.mark.parametrize(("key", "codes"), [("floor/x", []), ("flor/x", ["OVR001"])])
def test_moveits_limits_may_name_a_virtual_joint(tmp_path, key, codes):
    (tmp_path / "limits.yaml").write_text(f"joint_limits:\n  {key}: {{max_position: 5.0}}")

    assert [finding.code for finding in compared(tmp_path, limits=tmp_path / "limits.yaml")] == codes
