"""The records of an SRDF file."""

import pytest

from robosim import DescriptionError
from robosim.formats.srdf import read_srdf

SRDF = """<robot name="crane">
  <group name="boom">
    <chain base_link="base" tip_link="jib"/>
    <joint name="slew"/>
    <link name="hook"/>
    <group name="tool"/>
    <passive_joint name="swing"/>
  </group>
  <group_state name="parked" group="boom">
    <joint name="slew" value="0.5"/>
    <joint name="mount" value="1 2 3 0 0 0 1"/>
  </group_state>
  <virtual_joint name="mount" type="Floating" parent_frame="map" child_link="base"/>
  <end_effector name="grab" group="tool" parent_link="jib"/>
  <disable_collisions link1="base" link2="jib" reason="Adjacent"/>
  <disable_default_collisions link="hook"/>
  <enable_collisions link1="hook" link2="base"/>
</robot>"""


def read(tmp_path, text, name="crane.srdf", **options):
    (tmp_path / name).write_text(text)
    findings = []
    return read_srdf(tmp_path / name, findings, **options), findings


def plain(records):
    return [(*record[:-1], record.source.line) for record in records]


def test_every_record_keeps_its_line(tmp_path):
    srdf, findings = read(tmp_path, SRDF)

    (group,), (state,) = srdf.groups, srdf.states
    assert (srdf.name, findings, srdf.files) == ("crane", [], (str(tmp_path / "crane.srdf"),))
    assert (group.name, group.source.line, plain(group.chains)) == ("boom", 2, [("base", "jib", 3)])
    assert plain(group.joints + group.links + group.subgroups) == [("slew", 4), ("hook", 5), ("tool", 6)]
    assert (state.name, state.group, state.source.line) == ("parked", "boom", 9)
    assert plain(state.joints) == [("slew", (0.5,), 10), ("mount", (1, 2, 3, 0, 0, 0, 1), 11)]
    assert plain(srdf.passive_joints + srdf.disabled_links) == [("swing", 7), ("hook", 16)]
    assert plain(srdf.virtual_joints) == [("mount", "floating", "map", "base", 13)]
    assert plain(srdf.end_effectors) == [("grab", "tool", "jib", None, 14)]
    assert plain(srdf.disabled_pairs) == [("base", "jib", "Adjacent", 15)]
    assert plain(srdf.enabled_pairs) == [("hook", "base", "", 17)]


def test_xacro_is_expanded_with_its_arguments(tmp_path):
    text = """<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:arg name="side" default="left"/>
    <passive_joint name="$(arg side)_knee"/></robot>"""

    srdf, _ = read(tmp_path, text, "r.srdf.xacro", xacro_args={"side": "right"})

    assert plain(srdf.passive_joints) == [("right_knee", 2)]


@pytest.mark.parametrize(
    ("right", "wrong", "code", "line"),
    [
        ('value="0.5"', 'value="half"', "VAL002", 10),
        (' link2="jib"', "", "VAL001", 15),
        ("<disable_collisions", "<disable_colisions", "VAL004", 15),
        ("Floating", "flying", "VAL002", 13),
        (' parent_link="jib"', "", "VAL004", 14),
    ],
)
def test_a_fault_is_reported_on_its_line(tmp_path, right, wrong, code, line):
    _, findings = read(tmp_path, SRDF.replace(right, wrong))

    assert [(finding.code, finding.line) for finding in findings] == [(code, line)]


@pytest.mark.parametrize("text", ['<robot name="r"><link name="base"/></robot>', "<mujoco/>"])
def test_a_description_is_no_srdf(tmp_path, text):
    with pytest.raises(DescriptionError, match="an SRDF was expected"):
        read(tmp_path, text)
