"""`robosim validate .` in a maker's repository, with no configuration and none of the packages that it draws on."""

import json
from pathlib import Path

import pytest

import robosim
from support.faults import write_cube

ARM = """<link name="forearm"/><joint name="elbow" type="revolute"><parent link="mount"/><child link="forearm"/>
  <limit lower="{lower}" upper="1" effort="9" velocity="1"/></joint>"""
INVERTED = ARM.format(lower=2)
GRIPPER = """<xacro:include filename="$(find gripper)/urdf/gripper.xacro"/>
  <xacro:gripper parent="forearm"><origin xyz="0 0 ${gripper_offset * 2}"/></xacro:gripper>
  <joint name="to_tip" type="fixed"><parent link="palm"/><child link="tip"/></joint><link name="tip"/>
  <joint name="to_cable" type="fixed"><parent link="forearm"/><child link="cable"/></joint>
  <gazebo reference="palm"><mu1>1</mu1></gazebo>"""
SETTINGS = """<xacro:property name="start" value="${xacro.load_yaml('$(find planning)/start.yaml')['joints']}"/>
  <xacro:if value="${start['is_mock']}"><gazebo/></xacro:if>
  <ros2_control name="drives"><joint name="elbow">
  <param name="start">${start['elbow'] / 2}</param></joint></ros2_control>"""


def put(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def robot(inside, name="arm/urdf/arm.urdf.xacro", depends=()):
    needs = "".join(f"<exec_depend>{package}</exec_depend>" for package in depends)
    put("arm/package.xml", f"<package><name>arm</name>{needs}</package>")
    put(name, f'<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">{inside}</robot>')
    return name


def found(run, *words):
    status, output = run("validate", *words, "--format", "json", "--ignore", "INE011")
    return status, {(f["code"], f["severity"], f["element"]): f["message"] for f in json.loads(output)}


def test_the_robot_is_checked_without_another_part_and_without_settings(run):
    file = robot(f'<link name="mount"/>{INVERTED}{GRIPPER}{SETTINGS}', depends=["gripper"])

    _, findings = found(run)

    assert findings.keys() == {
        ("LIM011", "error", "elbow"),
        ("XAC004", "note", "gripper"),
        ("XAC004", "warning", "planning"),
    }
    assert findings["XAC004", "note", "gripper"].endswith("'gripper', 'drives', 'palm', 'cable'")
    with pytest.raises(robosim.DescriptionError, match="the package 'gripper' was not found"):
        robosim.load(file)


def test_a_package_is_named_once_however_many_robots_need_it(run):
    robot(f'<link name="mount"/>{ARM.format(lower=-1)}{GRIPPER}', depends=["gripper"])
    alone = robot(GRIPPER.partition("<joint")[0], "arm/urdf/hand.urdf.xacro", depends=["gripper"])

    status, output = run("validate", "--strict", "--ignore", "INE011", "--format", "json")

    assert (status, [finding["code"] for finding in json.loads(output)]) == (0, ["XAC004"])
    assert found(run, alone)[1].keys() == {("XAC001", "error", "gripper")}


def test_a_fault_of_the_robots_own_is_not_put_down_to_absent_settings(run):
    robot(f'{SETTINGS}<link name="${{mout}}"/>')

    assert [key[0] for key in found(run)[1]] == ["XAC001"]

    robot(f'{SETTINGS}<link name="mout"/>{ARM.format(lower=-1)}')
    assert "TRE002" in [key[0] for key in found(run)[1]]


@pytest.mark.parametrize(
    ("depends", "own", "severity"), [(["camera"], [], "note"), ([], ["arm/cube.obj"], "warning"), ([], [], "error")]
)
def test_the_meshes_of_another_package_may_be_absent(run, depends, own, severity):
    meshes = (f'<mesh filename="package://{path}"/>' for path in ("camera/meshes/case.stl", *own))
    visuals = "".join(f"<visual><geometry>{mesh}</geometry></visual>" for mesh in meshes)
    robot(f'<link name="case">{visuals}</link>', "arm/arm.urdf", depends)
    write_cube(Path("arm/cube.obj"), 0.1)

    assert found(run)[1].keys() == {("MSH001", severity, "case")}


@pytest.mark.parametrize("default", [*(f'<xacro:arg name="model" default="{value}"/>' for value in ("none", "")), ""])
def test_each_value_that_the_folder_offers_is_checked(run, default):
    put("arm/config/small/limits.yaml", "lower: -1")
    put("arm/config/large/limits.yaml", "lower: 2")
    put("arm/config/common/notes.yaml", "")
    path = '<xacro:property name="path" value="$(find arm)/config/$(arg model)/limits.yaml"/>'
    robot(f'{default}{path}<link name="mount"/>' + ARM.format(lower="${xacro.load_yaml(path)['lower']}"))

    _, findings = found(run)

    assert findings.keys() == {("XAC005", "note", "model"), ("LIM011", "error", "elbow")}
    assert findings["XAC005", "note", "model"].endswith("large, small")
    assert findings["LIM011", "error", "elbow"].endswith("[with model:=large]")


def test_a_value_that_the_user_gave_is_not_replaced(run):
    put("arm/small.xacro", '<robot><link name="mount"/></robot>')
    robot('<xacro:include filename="$(find arm)/$(arg model).xacro"/>')

    assert ("XAC001", "error", None) in found(run, "--arg", "model:=smal")[1]
