"""xacro expands with no ROS, within limits, and findings point at the source."""

import math

import pytest

import robosim
from robosim.formats.reading import read
from robosim.model.core import description_of
from support.urdf_samples import LIMIT, pendulum

NAMESPACE = 'xmlns:xacro="http://www.ros.org/wiki/xacro"'
MAIN = f"""<robot name="$(arg name)" {NAMESPACE}>
  <xacro:arg name="name" default="boom"/>
  <xacro:arg name="tool" default="true"/>
  <xacro:include filename="$(find boom_description)/urdf/parts.xacro"/>
  <xacro:include filename="absent.xacro" optional="true"/>
  <link name="base"/>
  <xacro:segment name="upper" parent="base"><origin xyz="0 0 ${{2 * height}}"/></xacro:segment>
  <xacro:if value="$(arg tool)"><xacro:segment name="tool" parent="upper"><origin/></xacro:segment></xacro:if>
  <gazebo><plugin><settings>$(find not_installed)/control.yaml</settings></plugin></gazebo>
</robot>"""
PARTS = f"""<robot {NAMESPACE}>
  <xacro:property name="height" value="0.25"/> <!-- hauteur réglée -->
  <xacro:property name="limits" value="${{xacro.load_yaml('../config/limits.yaml')}}"/>
  <xacro:macro name="segment" params="name parent *origin">
    <link name="${{name}}"/>
    <joint name="${{name}}_joint" type="revolute">
      <parent link="${{parent}}"/><child link="${{name}}"/><xacro:insert_block name="origin"/>
      <limit lower="0"
             upper="${{limits.upper}}" effort="1"/>
    </joint>
  </xacro:macro>
</robot>"""


@pytest.fixture
def main(tmp_path):
    for folder in ("urdf", "config"):
        (tmp_path / folder).mkdir()
    (tmp_path / "package.xml").write_text("<package><name>boom_description</name></package>")
    (tmp_path / "config/limits.yaml").write_text("upper: !degrees 90  # à mesurer", encoding="utf-8-sig")
    (tmp_path / "urdf/parts.xacro").write_text(PARTS, encoding="utf-16", newline="\r\n")
    (tmp_path / "urdf/boom.urdf.xacro").write_text(MAIN)
    return tmp_path / "urdf/boom.urdf.xacro"


def refusal_of(folder, inside):
    path = folder / "robot.xacro"
    path.write_text(f'<robot name="r" {NAMESPACE}>\n<link name="base"/>\n{inside}\n</robot>')
    (refusal,) = read(path).refusals
    return refusal


def test_includes_yaml_and_find_work_and_elements_keep_their_source(main):
    robot = robosim.load(main)

    joint, parts = robot.joint("upper_joint"), str(main.with_name("parts.xacro"))
    assert (robot.name, robot.shape.link_names) == ("boom", ("base", "upper", "tool"))
    assert (joint.upper, joint.parent_link_from_joint[2, 3]) == (math.pi / 2, 0.5)
    assert (joint.source, joint.sources["origin"]) == ((parts, 6), (str(main), 7))
    assert {(finding.code, finding.file, finding.line) for finding in robot.warnings} == {("LIM002", parts, 8)}
    assert [file.rpartition("/")[2] for file in description_of(robot).files] == [
        main.name,
        "parts.xacro",
        "limits.yaml",
    ]


def test_arguments_override_defaults_and_a_misspelt_one_is_noticed(main):
    robot = robosim.load(main, xacro_args={"tool": False, "nme": "crane"})

    assert robot.shape.link_names == ("base", "upper")
    assert [finding.hint for finding in robot.warnings if finding.code == "XAC003"] == ["did you mean 'name'?"]


def test_xacro_in_a_urdf_text_is_expanded_even_with_old_unprefixed_tags():
    text = pendulum(LIMIT.replace('"2"', '"${reach / 2}"'), extra='<tip name="end"/>').replace(
        '<link name="stand">',
        '<property name="reach" value="3"/><macro name="tip" params="name"><frame name="${name}" link="bob"/></macro>'
        '<link name="stand">',
    )

    robot = robosim.loads(text)

    assert (robot.joint("pivot").upper, robot.sites[0].name) == (1.5, "end")


def test_leftovers_that_change_nothing_are_ignored_with_one_warning(monkeypatch):
    monkeypatch.setattr("sys.executable", "")  # No process is needed.
    extra = '<xacro:grey/><xacro:property name="a" value="${b}"/><gazebo><topic>${prefix}</topic></gazebo>'

    robot = robosim.loads(pendulum(extra=extra, attributes=NAMESPACE))

    assert [(finding.code, finding.line) for finding in robot.warnings] == [("XAC002", 5)]


@pytest.mark.parametrize(
    ("inside", "code", "line", "words"),
    [
        (
            '<link name="a">\n<inertial><mass value="${heavy}"/></inertial></link>',
            "XAC001",
            4,
            "'heavy' is not defined",
        ),
        ('<xacro:include filename="$(find nowhere_near)/a.xacro"/>', "XAC001", 3, "--package"),
        ('<xacro:property name="a" value="1"/>\n<xacro:wheel/>', "XAC001", 4, "unknown macro"),
        ('<xacro:macro name="m"><xacro:m/></xacro:macro><xacro:m/>', "XML004", 3, "calls itself"),
        ('<xacro:include filename="robot.xacro"/>', "XML004", 3, "includes itself"),
        ("<link name=\"${'a' * 2**31}\"/>", "XML004", 3, "memory"),
        ('<link name="${(lambda: ().__class__)()}"/>', "XAC001", 3, "not allowed"),
    ],
    ids=lambda value: str(value)[-16:],
)
def test_a_failure_names_its_line_and_cause(tmp_path, inside, code, line, words):
    refusal = refusal_of(tmp_path, inside)

    assert (refusal.code, refusal.line) == (code, line)
    assert words in str(refusal)


@pytest.mark.parametrize("path", ["config/{}/sizes.yaml", "config/sizes_{}.yaml"])
def test_a_missing_file_names_its_argument_and_the_values_that_exist(tmp_path, path):
    for model in ("long", "short"):
        (tmp_path / path.format(model)).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path.format(model)).write_text("reach: 1")
    (tmp_path / "robot.xacro").write_text(
        f"""<robot name="r" {NAMESPACE}><xacro:arg name="prefix" default=""/><xacro:arg name="model" default="none"/>
        <xacro:property name="file" value="{path.format("$(arg model)")}"/>
        <link name="${{xacro.load_yaml(file)['reach']}}"/></robot>"""
    )
    with pytest.raises(robosim.DescriptionError) as refused:
        robosim.load(tmp_path / "robot.xacro")

    assert "the argument model is 'none'; give --arg model:=VALUE with one of long, short" in str(refused.value)


def test_an_expansion_that_does_not_end_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setenv("ROBOSIM_XACRO_SECONDS", "0.2")

    assert "did not finish within 0.2 s" in refusal_of(tmp_path, '<link name="${9**9**9}"/>').message


def test_a_file_that_only_defines_a_macro_says_so(main):
    with pytest.raises(robosim.DescriptionError, match="defines the macro 'segment', but never calls it"):
        robosim.load(main.with_name("parts.xacro"))


@pytest.mark.parametrize("name", ["f_back", "f_back_wheel", "gi_length"])
def test_a_property_may_be_named_like_pythons_internals(name):
    inside = f'<xacro:property name="{name}" value="3"/><link name="l${{{name}}}"/>'

    assert robosim.loads(f'<robot name="r" {NAMESPACE}>{inside}</robot>').shape.link_names == ("l3",)


@pytest.mark.parametrize("expression", ["(x for x in [1]).gi_frame", "[(lambda: y.__class__)() for y in [1]]"])
def test_pythons_internals_are_barred(expression):
    with pytest.raises(robosim.DescriptionError, match="is not allowed"):
        robosim.loads(f'<robot name="r" {NAMESPACE}><link name="${{{expression}}}"/></robot>')


def test_a_windows_path_from_find_survives_in_a_string(tmp_path):
    for folder in (tmp_path / "c" / "Users", tmp_path / "c\\Users"):  # On Windows they are one.
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "names.yaml").write_text("first: base")
    text = f"""<robot name="r" {NAMESPACE}><link name="${{xacro.load_yaml('$(find p)/names.yaml').first}}"/></robot>"""

    assert robosim.loads(text, packages={"p": tmp_path / "c\\Users"}).shape.link_names == ("base",)
