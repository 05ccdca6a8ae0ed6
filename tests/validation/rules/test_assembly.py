"""Faults that makers have had to mend, each planted in a sound six-axis arm of boxes that touch."""

import re

import pytest
import trimesh

import robosim

AXES = ("0 0 1", "0 1 0", "0 1 0", "0 0 1", "0 1 0", "0 0 1")
LIMIT = '<limit lower="-1" upper="1" effort="50" velocity="2"/>'
MESH = '<geometry><mesh filename="package://arm/{}.stl"/></geometry>'


def joint(name, kind, parent, child, xyz, more=""):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}<origin xyz="{xyz}"/>{more}</joint>\n'


def visual(i):
    return f"<visual>{MESH.format(f'link_{i}')}</visual>"


def collision(i):
    return f"<collision>{MESH.format(f'link_{i}')}</collision>"


def transmission(i):
    return f'<transmission name="t{i}"><joint name="j{i}"/><actuator name="m{i}"/></transmission>\n'


PARTS = "".join(
    [
        *(f'<link name="link_{i}">{visual(i)}{collision(i)}</link>\n' for i in range(7)),
        *(
            joint(f"j{i + 1}", "revolute", f"link_{i}", f"link_{i + 1}", "0 0 0.2", f'<axis xyz="{axis}"/>{LIMIT}')
            for i, axis in enumerate(AXES)
        ),
        '<link name="tool0"/><link name="left"/><link name="right"/>\n',
        joint("tool", "fixed", "link_6", "tool0", "0 0 0.200"),
        joint("left_finger", "prismatic", "tool0", "left", "0 0.03 0", LIMIT),
        joint(
            "right_finger",
            "prismatic",
            "tool0",
            "right",
            "0 0 0",
            f'{LIMIT}<mimic joint="left_finger" multiplier="-1"/>',
        ),
        '<link name="wheel"><collision><origin rpy="1.5708 0 0"/>',
        '<geometry><cylinder radius="0.1" length="0.02"/></geometry></collision></link>\n',
        joint("axle", "continuous", "link_0", "wheel", "0 0.3 0", '<axis xyz="0 -1 0"/>'),
        *map(transmission, range(1, 7)),
        '<ros2_control name="c" type="system">',
        *(f'<joint name="j{i}"><command_interface name="position"/></joint>\n' for i in range(1, 7)),
        "</ros2_control>",
    ]
)
PREFIXED = re.sub(r'(<link name|<joint name| link|<mimic joint)="', r'\1="${prefix}', PARTS)


@pytest.fixture
def found(tmp_path):
    (tmp_path / "package.xml").write_text("<package><name>arm</name></package>")
    for i in range(7):
        width = 0.05 - 0.003 * i
        mesh = trimesh.creation.box(bounds=[(-width, -width, 0), (width, width, 0.2)])
        (mesh.subdivide() if i % 2 else mesh).export(tmp_path / f"link_{i}.stl")

    def validate(parts):
        macro = f'<xacro:macro name="arm" params="prefix">{parts}</xacro:macro><xacro:arm prefix=""/>'
        (tmp_path / "r.xacro").write_text(
            f'<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">{macro}</robot>'
        )
        findings = robosim.validate(tmp_path / "r.xacro", ignore=["INE011"])
        return [(finding.code, finding.element) for finding in findings if finding.severity != "note"]

    return validate


@pytest.mark.parametrize("parts", [PARTS, PREFIXED], ids=["plain", "prefixed"])
def test_the_sound_arm_passes(found, parts):
    assert found(parts) == []


@pytest.mark.parametrize(
    ("old", "new", "code", "element"),
    [
        (collision(3), collision(2), "MSH006", "link_3"),
        ('"link_3"/><origin xyz="0 0 0.2"', '"link_3"/><origin xyz="0 0 0.25"', "GEO008", "link_3"),
        (collision(3), collision(3).replace("/>", ' scale="0.1 0.1 0.1"/>'), "GEO009", "link_3"),
        (collision(3), "", "GEO010", "link_3"),
        ('rpy="1.5708 0 0"', 'rpy="0 0 0"', "GEO011", "wheel"),
        (
            '"link_2"/><origin xyz="0 0 0.2"/><axis xyz="0 1 0"',
            '"link_2"/><origin xyz="0 0 0.2"/><axis xyz="0 0 1"',
            "GEO012",
            "j2",
        ),
        (' multiplier="-1"', "", "PHY006", "right_finger"),
        ("0 0 0.200", "0 0 0.1", "ROS001", "tool0"),
        ("0 0 0.200", "0 0 0.3", "ROS001", "tool0"),
        ("0 0 0.200", "0.01 0 0.2", "ROS001", "tool0"),
        ('"j6"/><actuator', '"j5"/><actuator', "CTL006", "j5"),
        (
            "</ros2_control>",
            "</ros2_control>" + 2 * '<gazebo reference="link_5"><mu1>1</mu1></gazebo>',
            "CTL006",
            "link_5",
        ),
        ('"m6"', '"m5"', "CTL006", "m5"),
        ('"j6"><command', '"j5"><command', "CTL006", "j5"),
        ('"j6"><command', '"tool"><command', "CTL007", "tool"),
    ],
    ids=lambda value: value[-12:],
)
def test_one_fault_gives_one_warning(found, old, new, code, element):
    assert PARTS.count(old) == 1
    assert found(PARTS.replace(old, new)) == [(code, element)]


@pytest.mark.parametrize(
    ("pattern", "new"),
    [
        (r"<collision>.{30,50}link_[34]\.stl.*?</collision>", ""),
        (r"link_[1-6]\.stl", "link_0.stl"),
        (r'xyz="0 0 0\.2"', 'xyz="0 0 0.22"'),
        (r"0 0 0\.200", "0.05 0 0.3"),
        (r'"m[456]"', '"m3"'),
        ("package://arm", "file://$(find arm)"),
    ],
    ids=["several bare", "one module", "gaps throughout", "a tool's frame", "a shared motor", "find"],
)
def test_a_choice_is_no_fault(found, pattern, new):
    assert re.search(pattern, PARTS)
    assert found(re.sub(pattern, new, PARTS)) == []


def test_a_path_of_this_machine(found, tmp_path):
    assert found(PARTS.replace("package://arm/link_2", f"file://{tmp_path}/link_2", 1)) == [("POR007", "link_2")]


@pytest.mark.parametrize(
    ("tag", "name"), [("mimic joint", "left_finger"), ("parent link", "link_6"), ("joint name", "axle")]
)
def test_a_lost_prefix_is_found_while_the_prefix_is_empty(found, tag, name):
    assert found(PREFIXED.replace(f'<{tag}="${{prefix}}{name}"', f'<{tag}="{name}"')) == [("XAC006", name)]


def test_the_same_fault_on_the_left_and_the_right_is_one_finding(tmp_path):
    (tmp_path / "r.urdf").write_text(
        '<robot name="r"><link name="base"/><link name="a"/><link name="b"/>\n'
        + joint("left_hip", "revolute", "base", "a", "0 0.1 0", LIMIT.replace('"2"', '"115"'))
        + joint("right_hip", "revolute", "base", "b", "0 -0.1 0", LIMIT.replace('"2"', '"115"'))
        + "</robot>"
    )

    (finding,) = robosim.validate(tmp_path / "r.urdf", select=["LIM022"])

    assert "'left_hip'" in finding.message and "'right_hip' (line 3)" in finding.message
