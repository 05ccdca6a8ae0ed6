"""Links and joints: what they mean, what is assumed, and what is refused."""

from math import inf, isnan

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import robosim
from robosim import JointType, ShapeKind
from robosim.formats.reading import read_text
from robosim.model.core import description_of
from robosim.model.kinematics import link_poses
from support.urdf_samples import INERTIAL, LIMIT, joint, link, pendulum, robot, shape


def warned(loaded):
    return [(finding.code, finding.element) for finding in loaded.warnings]


def test_rpy_turns_about_fixed_axes_and_the_default_axis_is_x():
    loaded = robosim.loads(pendulum(LIMIT + '<origin xyz="1 2 3" rpy="0.3 -0.8 2"/>'))

    pose = link_poses(loaded, [0.7])[1]

    turn = Rotation.from_euler("xyz", (0.3, -0.8, 2)) * Rotation.from_rotvec((0.7, 0, 0))
    assert_allclose(pose[:3], np.c_[turn.as_matrix(), (1, 2, 3)], atol=1e-15)
    assert not loaded.warnings


def test_the_inertial_origin_turns_the_tensor():
    bob = robosim.loads(pendulum()).link("bob")

    turn = Rotation.from_euler("xyz", (0.1, 0.2, 0.3)).as_matrix()
    written = [[0.02, 0.001, 0], [0.001, 0.03, -0.002], [0, -0.002, 0.04]]
    assert_allclose(bob.inertia, turn @ written @ turn.T, atol=1e-16)
    assert_allclose(bob.center_of_mass, (0.1, 0, 0.02))


@pytest.mark.parametrize(("version", "codes"), [("1.0", ["VAL005"]), ("1.1", [])])
def test_a_quaternion_origin_is_read_in_any_version(version, codes):
    loaded = robosim.loads(pendulum(LIMIT + '<origin quat_xyzw="1 2 3 4"/>', attributes=f'version="{version}"'))

    expected = Rotation.from_quat((1, 2, 3, 4)).as_matrix()
    assert_allclose(loaded.shape.root_from_links_at_rest[1, :3, :3], expected, atol=1e-15)
    assert [finding.code for finding in loaded.warnings] == codes


@pytest.mark.parametrize(
    ("kind", "limit", "version", "expected", "code"),
    [
        ("revolute", LIMIT, "1.0", (-1, 2, 10, 3), None),
        ("revolute", "", "1.0", (-inf, inf, inf, inf), "LIM001"),
        ("prismatic", '<limit effort="1" velocity="2"/>', "1.0", (-inf, inf, 1, 2), "LIM001"),
        ("prismatic", '<limit upper="3" effort="1" velocity="2"/>', "1.0", (0, 3, 1, 2), "VAL003"),
        ("revolute", '<limit lower="-1" upper="1"/>', "1.0", (-1, 1, inf, inf), "LIM002"),
        ("revolute", '<limit lower="-1" upper="1"/>', "1.2", (-1, 1, inf, inf), None),
        ("revolute", '<limit lower="2" upper="1" effort="-1" velocity="0"/>', "1.0", (2, 1, -1, 0), None),
        ("prismatic", '<limit lower="-1e308" upper="inf" effort="1" velocity="2"/>', "1.0", (-inf, inf, 1, 2), None),
        ("continuous", LIMIT, "1.0", (-inf, inf, 10, 3), "LIM003"),
        ("continuous", '<limit lower="0" upper="0" effort="1" velocity="2"/>', "1.0", (-inf, inf, 1, 2), None),
    ],
)
def test_limits(kind, limit, version, expected, code):
    loaded = robosim.loads(pendulum(limit, kind, attributes=f'version="{version}"'))

    pivot = loaded.joint("pivot")
    assert (pivot.lower, pivot.upper, pivot.effort_limit, pivot.velocity_limit) == expected
    assert warned(loaded) == [(code, "pivot")] * bool(code)


def test_a_limit_that_is_not_a_number_is_kept_for_the_validator():
    assert isnan(robosim.loads(pendulum(LIMIT.replace('"2"', '"nan"'))).joint("pivot").upper)


def test_dynamics_and_soft_limits():
    inside = '<dynamics damping="0.5" friction="0.25"/><safety_controller k_velocity="1" soft_upper_limit="1.5"/>'

    pivot = robosim.loads(pendulum(LIMIT + inside)).joint("pivot")

    assert (pivot.damping, pivot.friction, pivot.soft_lower, pivot.soft_upper) == (0.5, 0.25, -inf, 1.5)


@pytest.mark.parametrize("xyz", ["0,5 -1 2,25", "0.5, -1, 2.25", "0.5,-1,2.25", "0.5 \N{MINUS SIGN}1 2.25"])
def test_numbers_with_one_reading_load_with_a_warning(xyz):
    loaded = robosim.loads(pendulum(LIMIT + f'<origin xyz="{xyz}"/>'))

    assert_allclose(loaded.joint("pivot").parent_link_from_joint[:3, 3], (0.5, -1, 2.25))
    assert warned(loaded) == [("VAL003", "pivot")]


@pytest.mark.parametrize("xyz", ["1 2", "1 2 3 4", "", "1,5,2,5,3", "1 2 3m", "nan 0 0", "1e999 0 0", "1_0 0 0"])
def test_numbers_with_no_reading_are_refused(xyz):
    with pytest.raises(robosim.DescriptionError, match=r"4: error VAL002: joint 'pivot': <origin> xyz="):
        robosim.loads(pendulum(LIMIT + f'<origin xyz="{xyz}"/>'))


def test_an_axis_is_normalised_with_a_warning():
    loaded = robosim.loads(pendulum(LIMIT + '<axis xyz="3 0 4"/>', "prismatic"))

    assert_allclose(link_poses(loaded, [1.0])[1, :3, 3], (0.6, 0, 0.8))
    assert warned(loaded) == [("TRE008", "pivot")]


@pytest.mark.parametrize("normal", [(0, 0, 1), (0, 1, 0), (-1, 0, 0), (0.36, 0.48, 0.8)])
def test_a_planar_joint_slides_in_its_plane_and_turns_about_its_normal(normal):
    loaded = robosim.loads(pendulum('<axis xyz="{} {} {}"/>'.format(*normal), "planar"))

    pose = link_poses(loaded, [0.3, 0.4, 0.7])[loaded.link("bob").index]

    assert (pose[:3, 3] @ normal, np.linalg.norm(pose[:3, 3])) == pytest.approx((0, 0.5))
    assert_allclose(pose[:3, :3], Rotation.from_rotvec(0.7 * np.array(normal)).as_matrix(), atol=1e-15)


def test_a_floating_joint_is_free_on_a_static_link_and_a_chain_on_a_moving_one():
    origin = '<origin xyz="1 2 3"/>'
    floating = [link("ball"), joint("drift", "stand", "ball", "floating", origin)]
    loaded = robosim.loads(pendulum(extra="".join([*floating, link("kite"), joint("fly", "bob", "kite", "floating")])))

    assert_allclose(loaded.rest_pose[loaded.joint("drift").q_index :], (1, 2, 3, 1, 0, 0, 0))
    assert loaded.shape.joint_names[2:6] == ("fly_x", "fly_y", "fly_z", "fly")
    assert (loaded.joint("fly").type, loaded.nv) == (JointType.SPHERICAL, 13)


def test_chained_mimics_follow_in_any_order():
    loaded = robosim.loads(
        robot(
            *map(link, "abcd"),
            joint("last", "a", "b", "continuous", '<mimic joint="middle" multiplier="-2"/>'),
            joint("middle", "a", "c", "continuous", '<mimic joint="first" offset="0.1"/>'),
            joint("first", "a", "d"),
        )
    )

    assert_allclose(loaded.configuration({"first": 0.4}), (-1.0, 0.5, 0.4))


def test_a_mimic_that_lacks_its_own_prefix_is_matched_with_a_warning():
    follower = joint("left_tip", "b", "c", "continuous", '<mimic joint="knuckle"/>')
    loaded = robosim.loads(robot(*map(link, "abc"), joint("left_knuckle", "a", "b"), follower))

    assert loaded.couplings[0].leader == "left_knuckle"
    assert warned(loaded) == [("VAL003", "left_tip")]


def test_an_undeclared_world_is_the_world():
    loaded = robosim.loads(robot(link("base"), joint("mount", "world", "base", "fixed", '<origin xyz="0 0 1"/>')))

    assert (loaded.shape.link_names, loaded.shape.root_from_links_at_rest[0, 2, 3]) == (("base",), 1)
    assert warned(loaded) == [("TRE009", "mount")]


def test_joints_in_other_tools_blocks_are_not_part_of_the_tree():
    blocks = "".join(f'<{tag}><joint name="pivot"/></{tag}>' for tag in ("transmission", "ros2_control", "gazebo"))

    loaded = robosim.loads(pendulum(extra=blocks))

    assert (loaded.shape.joint_names, loaded.warnings) == (("root_joint", "pivot"), ())


def test_generated_names_avoid_the_files_own():
    assert robosim.loads(pendulum().replace("pivot", "root_joint")).shape.joint_names == ("root_joint_2", "root_joint")


def test_shapes_have_half_extents():
    forms = '<box size="2 4 6"/>', '<sphere radius="1"/>', '<cylinder radius="1" length="6"/>'
    bob = "".join(map(shape, (*forms, '<capsule radius="2" length="1"/>')))

    shapes = robosim.loads(pendulum(bob=bob, attributes='version="1.1"')).link("bob").collisions

    assert [(found.kind, found.size) for found in shapes] == [
        (ShapeKind.BOX, (1, 2, 3)),
        (ShapeKind.SPHERE, (1, 1, 1)),
        (ShapeKind.CYLINDER, (1, 1, 3)),
        (ShapeKind.CAPSULE, (2, 2, 0.5)),
    ]


def test_materials_are_found_wherever_they_are_defined():
    looks = (
        '<material name="late"/>',
        '<material name="top"/>',
        '<material name="late"><color rgba="0 255 0"/></material>',
    )
    bob = "".join(shape('<sphere radius="1"/>', "visual", look) for look in looks)
    top = '<material name="top"><color rgba="1 0 0 0.5"/><texture filename="wood.png"/></material>'

    visuals = robosim.loads(pendulum(bob=bob, extra=top)).link("bob").visuals

    assert [visual.rgba for visual in visuals] == [(0, 1, 0, 1), (1, 0, 0, 0.5), (0, 1, 0, 1)]
    assert visuals[1].texture == "wood.png"


@pytest.mark.parametrize(
    ("in_collision", "in_link", "in_robot"),
    [
        ("", "", '<gazebo reference="bob"><mu1>0.3</mu1><mu2>0.3</mu2></gazebo>'),
        ("", "", '<gazebo reference="bob"><mu1 value="0.3"/></gazebo>'),
        ("", '<contact><lateral_friction value="0.3"/></contact>', ""),
        ('<drake:proximity_properties><drake:mu_dynamic value="0.3"/></drake:proximity_properties>', "", ""),
    ],
)
def test_friction_comes_from_any_simulators_extension(in_collision, in_link, in_robot):
    bob = shape('<sphere radius="1"/>', beside=in_collision) + in_link

    loaded = robosim.loads(pendulum(bob=bob, extra=in_robot, attributes='xmlns:drake="http://drake.mit.edu"'))

    assert (loaded.link("bob").collisions[0].surface.friction[0], loaded.warnings) == (0.3, ())


def test_drakes_filter_groups_exclude_contacts():
    group = (
        '<collision_filter_group name="all"><member link="stand"/><member link="bob"/>'
        '<ignored_collision_filter_group collision_filter_group="all"/></collision_filter_group>'
    )

    assert description_of(robosim.loads(pendulum(extra=group))).excluded_contacts == (("bob", "stand"),)


@pytest.mark.parametrize(
    ("text", "code", "line", "words"),
    [
        (pendulum(extra=link("bob")), "TRE001", 5, "second link is named 'bob'"),
        (pendulum().replace('child link="bob"', 'child link="bobb"'), "TRE002", 4, "did you mean 'bob'"),
        (pendulum(LIMIT + '<mimic joint="other"/>'), "TRE002", 4, "'other'"),
        (pendulum(extra=joint("brace", "stand", "bob")), "TRE003", 5, "second parent"),
        (pendulum(extra=link("camera")), "TRE004", 5, "'camera' is a second root"),
        (robot(), "TRE005", 1, "no links"),
        (pendulum(extra=joint("back", "bob", "stand")), "TRE006", 4, "own ancestor"),
        (pendulum(LIMIT + '<mimic joint="pivot"/>'), "TRE006", 4, "following itself"),
        (pendulum(LIMIT + '<axis xyz="0 0 0"/>'), "TRE007", 4, "zero vector"),
        (pendulum(kind="revolut"), "VAL002", 4, "did you mean 'revolute'"),
        (pendulum(bob=INERTIAL.replace("ixz", "izx")), "VAL001", 3, "has no ixz"),
        (pendulum(bob=shape("<box/>")), "VAL001", 3, "has no size"),
        (pendulum().replace('<parent link="stand"/>', ""), "VAL001", 4, "has no <parent>"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_one_fault_gives_one_refusal_on_its_line(text, code, line, words):
    (refusal,) = read_text(text).refusals

    assert (refusal.code, refusal.line) == (code, line)
    assert words in str(refusal)


def test_all_errors_are_reported_in_one_pass():
    text = pendulum(LIMIT + '<origin xyz="1"/>', bob=shape('<sphere radius="big"/>'), extra=link("stand"))

    with pytest.raises(robosim.DescriptionError) as caught:
        robosim.loads(text)

    assert [finding.line for finding in caught.value.findings] == [3, 4, 5]


def test_a_chain_far_deeper_than_the_recursion_limit_loads():
    step = '<origin xyz="0 0 1"/>'
    parts = [link(f"l{i}", "") + joint(f"j{i}", f"l{i - 1}", f"l{i}", "continuous", step) for i in range(1, 3001)]

    assert robosim.loads(robot(link("l0"), *parts)).shape.root_from_links_at_rest[-1, 2, 3] == 3000
