import math
from importlib.resources import files

import pytest

import robosim

ARM = (files("robosim_robots") / "arm.urdf").read_text()


def against_arm(old, new, **options):
    assert old in ARM
    return robosim.diff(robosim.loads(ARM), robosim.loads(ARM.replace(old, new)), **options)


def summary(result):
    return [(d.kind, d.element, d.quantity) for d in result.differences]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('upper="1.1"', 'upper="1.2"', [("joint", "elbow", "upper limit")]),
        ('effort="50"', 'effort="55"', [("joint", "elbow", "effort limit")]),
        ('damping="0.3"', 'damping="0.4"', [("joint", "elbow", "damping")]),
        ('name="elbow"', 'name="knee"', [("joint", "elbow", "name")]),
        ('value="2.4"', 'value="2.5"', [("robot", "arm", "total mass"), ("link", "upper_arm", "mass")]),
        ('<mimic joint="gripper"/>', "", [("mimic", "gripper_mirror", "exists")]),
        (
            'joint="gripper"/>',
            'joint="gripper" offset="0.01"/>',
            [("mimic", "gripper_mirror", "offset and multiplier")],
        ),
        ('"tool"', '"tcp"', [("link", "tool", "name")]),
        (
            '<axis xyz="1 0 0"/>',
            '<axis xyz="-1 0 0"/>',
            [("link", "wrist", "quaternion in 'forearm' once its joint moves")],
        ),
    ],
)
def test_one_edit_gives_its_difference_and_no_other(old, new, expected):
    assert summary(against_arm(old, new)) == expected


def test_a_moved_joint_is_named_once_and_measured():
    result = against_arm('<origin xyz="0.22 0 0"/>', '<origin xyz="0.223 0 0.004"/>')

    assert summary(result) == [("link", "wrist", "position in 'forearm'")]
    assert (result.distance, result.angle) == pytest.approx((0.005, 0), abs=1e-12)


def test_the_largest_angle_is_that_of_the_turned_frame():
    result = against_arm('<origin xyz="0 0 0.1"/>', '<origin xyz="0 0 0.1" rpy="0 0 0.25"/>')

    assert result.angle == pytest.approx(0.25)


def test_the_tolerance_decides_what_is_rounding():
    assert against_arm("3.141592653589793", "3.1416", tolerance=1e-4).is_same
    assert not against_arm("3.141592653589793", "3.1416").is_same


def test_two_formats_written_by_different_conventions_are_the_same_robot():
    urdf = f"""<robot name="p"><link name="world"/><link name="tip"/>
      <link name="rod"><inertial><origin xyz="0 0 -1" rpy="0 0 {math.pi / 2}"/><mass value="2"/>
        <inertia ixx="2" iyy="3" izz="4" ixy="0" ixz="0" iyz="0"/></inertial></link>
      <joint name="j" type="revolute"><parent link="world"/><child link="rod"/><origin xyz="0 0 1"/>
        <limit lower="{-math.pi / 2}" upper="{math.pi}" effort="9" velocity="9"/></joint>
      <joint name="f" type="fixed"><parent link="rod"/><child link="tip"/><origin xyz="0 0 -2"/></joint></robot>"""
    mjcf = """<mujoco><worldbody><body name="rod" pos="0 0 1"><joint name="j" axis="1 0 0" range="-90 180"/>
      <inertial pos="0 0 -1" mass="2" diaginertia="3 2 4"/><site name="tip" pos="0 0 -2"/>
      </body></worldbody></mujoco>"""
    result = robosim.diff(robosim.loads(urdf), robosim.loads(mjcf))

    assert result.is_same
    assert result.not_compared == (
        "velocity limits, of which the second has none",
        "effort limits, of which the second has none",
        "time step, of which the first has none",
    )


def test_cycles_differ_by_their_line_and_not_by_the_point_on_it():
    def hinged(anchor, axis):
        return robosim.load("arm").with_cycle("hand", "base", "hinge", anchor=anchor, axis=axis)

    assert robosim.diff(hinged((0, 0, 0), (0, 1, 0)), hinged((0, 5, 0), (0, -1, 0))).is_same
    assert {d.kind for d in robosim.diff(hinged((0, 0, 0), (0, 1, 0)), hinged((1, 0, 0), (0, 1, 0))).differences} == {
        "cycle"
    }


def test_unrelated_robots_compare_without_shared_links():
    result = robosim.diff("cartpole", "quadruped")

    assert ("joint", "slider", "exists") in summary(result)
    assert result.farthest_link is None


WEIGHT = '<inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>'
TWIN = robosim.loads(f"""<robot name="p"><link name="base"/>
  <link name="rod">{WEIGHT}<collision><origin rpy="0 {math.pi / 2} 0"/>
    <geometry><cylinder radius="0.1" length="0.6"/></geometry></collision></link>
  <link name="bob">{WEIGHT}<collision><geometry><box size="0.2 0.4 0.6"/></geometry></collision></link>
  <joint name="j" type="revolute"><parent link="base"/><child link="rod"/><origin xyz="0 0 1"/>
    <limit lower="-1" upper="1" effort="20" velocity="9"/></joint>
  <joint name="f" type="fixed"><parent link="rod"/><child link="bob"/><origin xyz="2 0 0"/></joint></robot>""")
# Its links have other names, the bob is part of the rod, the shapes are written in other ways, and a gear gives 20 N m.
MERGED = """<mujoco><compiler angle="radian"/><worldbody><body name="stand"><body name="arm" pos="0 0 1">
  <joint name="j" axis="1 0 0" range="-1 1"/><inertial pos="1 0 0" mass="2" diaginertia="2 4 4"/>
  <geom type="box" pos="2 0 0" size="0.2 0.1 0.3" quat="1 0 0 1"/>
  <geom type="cylinder" fromto="0.3 0 0 -0.3 0 0" size="0.1"/></body></body></worldbody>
  <actuator><position joint="j" gear="4" forcerange="-5 5"/></actuator></mujoco>"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", []),
        ('pos="0 0 1"', 'pos="0 0 1.1"', [("link", "rod", "position in 'base'")]),
        ('"-5 5"', '"-3 3"', [("joint", "j", "effort limit")]),
        ('quat="1 0 0 1"', "", [("link", "rod", "collision shapes")]),
        ('size="0.1"', 'size="0.09"', [("link", "rod", "collision shapes")]),
        ('pos="1 0 0"', 'pos="1.1 0 0"', [("link", "rod", "centre of mass")]),
    ],
)
def test_an_mjcf_twin_differs_only_in_what_was_changed(old, new, expected):
    result = robosim.diff(TWIN, robosim.loads(MERGED.replace(old, new)), ignore=["name", "structure"])

    assert summary(result) == expected
    assert "actuators, of which the first has none" in result.not_compared


def test_links_are_matched_through_their_joints():
    differences = robosim.diff(TWIN, robosim.loads(MERGED)).differences

    assert {(d.first, d.second) for d in differences} == {("base", "stand"), ("rod", "arm"), ("yes", "no")}


def test_a_capsule_is_the_same_as_its_cylinder_and_balls(tmp_path):
    robot = robosim.loads(MERGED.replace("cylinder", "capsule"))
    robosim.save(robot, tmp_path / "twin.urdf")

    assert robosim.diff(robot, tmp_path / "twin.urdf", select=["shapes"]).is_same


def test_meshes_that_are_missing_are_compared_by_name_or_not_at_all():
    def with_mesh(name):
        return robosim.loads(
            f'<robot name="r"><link name="a"><visual><geometry>{name}</geometry></visual></link></robot>'
        )

    one, other = with_mesh('<mesh filename="one.stl"/>'), with_mesh('<mesh filename="one.stl" scale="2 2 2"/>')

    assert summary(robosim.diff(one, other)) == [("link", "a", "visual shapes")]
    assert robosim.diff(one, one).not_compared == ()
    assert "cannot be read" in robosim.diff(one, with_mesh('<box size="1 1 1"/>')).not_compared[0]


def test_quantities_are_chosen_by_group():
    old, new = 'upper="1.1" effort="50"', 'upper="1.2" effort="55"'

    assert len(against_arm(old, new, select="limits").differences) == 2
    assert summary(against_arm(old, new, select="limits", ignore="range")) == [("joint", "elbow", "effort limit")]
    with pytest.raises(ValueError, match="did you mean 'mass'"):
        against_arm(old, new, select=["mas"])
