"""Changed copies of a robot, judged by the original's kinematics or by MuJoCo."""

import math

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose

import robosim
from robosim.model.core import description_of
from robosim.model.kinematics import cycle_frames, link_poses, mass_matrix
from robosim.spatial import pose_from_rpy
from support.drawn_robots import random_mjcf

POSE = pose_from_rpy((0.1, -0.2, 0.3), (0.4, 0.5, -0.6))
HAND = """<mujoco><worldbody><site name="mark" pos="0 0 1"/><geom name="plate" size="0.02"/>
  <body name="palm"><geom name="palm" size="0.05"/>
    <body name="a"><joint name="a" ref="10"/><geom size="0.01"/>
      <body name="a2"><joint name="a2"/><geom size="0.01"/></body></body>
    <body name="b" pos="0.1 0 0"><joint name="b"/><geom name="b" size="0.01"/></body></body></worldbody>
  <tendon><fixed name="t" stiffness="3" range="-1 2">
    <joint joint="a" coef="2"/><joint joint="b" coef="-1"/></fixed></tendon>
  <equality><joint name="e" joint1="a2" joint2="a"/><connect name="c" body1="b" anchor="0 0 0.1"/></equality>
  <contact><exclude body1="a2" body2="b"/><pair geom1="palm" geom2="b"/></contact>
  <actuator><position name="pull" tendon="t" kp="5" gear="2"/><motor name="push" joint="a"/></actuator>
  <keyframe><key name="shut" qpos="1 2 3" ctrl="4 5"/></keyframe></mujoco>"""


@pytest.fixture(scope="module")
def arm():
    return robosim.load("arm")


def pose_of(robot, q, link):
    return link_poses(robot, q)[robot.link(link).index]


def in_mujoco(robot, tmp_path, q):
    robosim.save(robot, tmp_path / "robot.xml")
    model = mujoco.MjModel.from_xml_path(str(tmp_path / "robot.xml"))
    data = mujoco.MjData(model)
    data.qpos[:] = q
    mujoco.mj_forward(model, data)
    return data


def test_an_attached_robot_rides_on_its_link(arm):
    both, q = arm.attach(arm, "tool", POSE, prefix="second_"), np.linspace(0.1, 0.8, 8)
    values = {p + joint.name: q[joint.q_index] for joint in arm.joints if joint.nq for p in ("", "second_")}
    tool = pose_of(arm, q, "tool")

    assert_allclose(pose_of(both, both.configuration(values), "second_tool"), tool @ POSE @ tool, atol=1e-14)
    assert both.link("base").collision_group != both.link("second_base").collision_group


def test_attach_carries_everything_under_the_prefix(arm):
    scene = arm.attach(robosim.loads(HAND), "tool", POSE, prefix="h_")
    description, cycle = description_of(scene), scene.joint("h_c")

    assert scene.tendons[0].joints == ("h_a", "h_b")
    assert (scene.actuator("h_pull").tendon, scene.couplings[-1].leader) == ("h_t", "h_a")
    assert scene.keyframes["h_shut"].q[scene.joint("h_b").q_index] == 3
    assert scene.keyframes["h_shut"].ctrl.tolist() == [4, 5]
    assert (description.contact_pairs[0].first, scene.link("tool").collisions[0].name) == ("h_palm", "h_plate")
    assert scene.sites[0].link == "tool"
    assert_allclose(scene.sites[0].link_from_site[:, 3], POSE @ (0, 0, 1, 1))
    assert "tool" in (cycle.parent, cycle.child)
    assert_allclose(*cycle_frames(scene, link_poses(scene, scene.rest_pose), cycle), atol=1e-14)


def test_a_gripper_does_not_collide_with_its_mount_but_does_with_the_rest(arm):
    excluded = set(description_of(arm.attach(robosim.loads(HAND), "tool")).excluded_contacts)

    assert excluded == {("a2", "b"), ("hand", "a"), ("hand", "b"), ("flange", "palm")}


def test_a_site_is_a_mount(arm):
    scene = robosim.load("cartpole").attach(arm, "tip")

    assert_allclose(pose_of(scene, scene.rest_pose, "base")[:3, 3], (0, -0.08, 1.4))


def test_a_free_body_stays_free_and_its_keyframe_moves_with_it(arm):
    ball = robosim.loads("""<mujoco><worldbody>
        <body name="ball" pos="1 0 0"><freejoint name="f"/><geom size="0.1"/></body>
        </worldbody><keyframe><key name="k" qpos="0 2 0 1 0 0 0" qvel="1 0 0 0 0 7"/></keyframe></mujoco>""")
    scene = arm.attach(ball, None, POSE)
    key = scene.keyframes["k"]

    assert_allclose(scene.rest_pose[8:11], (POSE @ (1, 0, 0, 1))[:3])
    assert_allclose(pose_of(scene, key.q, "ball"), POSE @ pose_of(ball, ball.keyframes["k"].q, "ball"), atol=1e-14)
    assert_allclose(key.v[8:], [*POSE[:3, 0], 0, 0, 7])
    assert arm.attach(ball.with_locked_joints("f"), "tool").nv == arm.nv


def test_options_that_give_way_are_warned_of(arm):
    moon = robosim.loads('<mujoco><option gravity="0 0 -1.6"/><worldbody><body name="rock"/></worldbody></mujoco>')

    assert "gravity" in arm.attach(moon, None).warnings[0].message
    assert arm.attach(robosim.load("cartpole"), None).warnings == ()


@pytest.mark.parametrize(("kind", "mobility"), [("ball", 4), ("hinge", 2), ("slider", 2), ("weld", 1)])
def test_a_cycle_is_closed_at_rest_and_takes_its_freedoms(arm, kind, mobility):
    axis = (0, 3, 4) if kind in ("hinge", "slider") else None
    tied = arm.with_cycle("hand", None, kind, anchor=(0.1, 0.2, 0.3), axis=axis, name="tie")

    assert_allclose(*cycle_frames(tied, link_poses(tied, tied.rest_pose), tied.joint("tie")), atol=1e-14)
    assert tied.mobility == mobility


def test_a_cycle_that_is_drawn_open_has_the_ends_that_were_given(arm):
    tied = arm.with_cycle("base", "hand", "hinge", axis=(0, 1, 0), child_anchor=(1, 2, 3), child_axis=(0.6, 0, 0.8))
    hand_from_joint = np.linalg.inv(tied.joints[-1].joint_from_child_link)

    assert_allclose(hand_from_joint[:3, [1, 3]].T, [(0.6, 0, 0.8), (1, 2, 3)], atol=1e-14)


@pytest.mark.parametrize("seed", range(8))
def test_locked_joints_leave_the_rest_of_the_motion_as_it_was(seed):
    robot = robosim.loads(random_mjcf(seed).split("<tendon>")[0].removesuffix("</mujoco>") + "</mujoco>")
    q = np.random.default_rng(seed).normal(size=robot.nq)
    values = {joint.name: q[joint.q_index : joint.q_index + joint.nq] for joint in robot.joints if joint.nq}
    locked = robot.with_locked_joints(dict(list(values.items())[::2]))
    kept = [robot.joint(j.name).v_index + i for j in locked.joints for i in range(j.nv)]
    q_locked = locked.configuration(dict(list(values.items())[1::2]))

    assert_allclose(link_poses(locked, q_locked), link_poses(robot, q), atol=1e-12)
    assert_allclose(mass_matrix(locked, q_locked), mass_matrix(robot, q)[np.ix_(kept, kept)], atol=1e-9)


def test_a_tendon_pulls_as_before_when_one_of_its_joints_is_locked(tmp_path):
    hand = robosim.loads(HAND)
    locked = hand.with_locked_joints({"a": 0.7})
    before, after = in_mujoco(hand, tmp_path, (0.7, 0, 0.2)), in_mujoco(locked, tmp_path, [0.2])

    assert [actuator.name for actuator in locked.actuators] == ["pull"]
    assert locked.keyframes["shut"].ctrl.tolist() == [4]
    assert (after.qfrc_actuator[0], after.qfrc_passive[0]) == pytest.approx(
        (before.qfrc_actuator[2], before.qfrc_passive[2])
    )


def test_a_new_mass_scales_the_inertia_and_leaves_the_original(arm):
    heavy = arm.with_links("forearm", mass=3.6)

    assert_allclose(heavy.link("forearm").inertia, 3 * arm.link("forearm").inertia)
    assert (heavy.mass - arm.mass, arm.link("forearm").mass) == pytest.approx((2.4, 1.2))
    assert_allclose(arm.with_links("tool", mass=1, inertia=(1, 2, 3)).link("tool").inertia, np.diag([1, 2, 3]))


def test_surfaces_and_joint_values_go_where_they_are_sent(arm):
    changed = (
        arm.with_links(["left_finger"], friction=0.3, restitution=0.5)
        .with_joints(damping=0)
        .with_joints("elbow", upper=math.inf)
    )
    surface = changed.link("left_finger").collisions[0].surface

    assert (surface.friction[0], surface.restitution, changed.link("hand").collisions[0].surface.friction[0]) == (
        0.3,
        0.5,
        1,
    )
    assert {joint.damping for joint in changed.joints} == {0}
    assert (changed.joint("elbow").lower, changed.joint("elbow").upper) == (-2.8, math.inf)
    assert (
        description_of(robosim.loads(HAND).with_links("world", friction=0.1)).world.collisions[0].surface.friction[0]
        == 0.1
    )


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        (lambda arm: arm.attach(arm, "tool"), ValueError, "both robots have link 'base'.*prefix"),
        (lambda arm: arm.attach(arm, "tol", prefix="_"), KeyError, "did you mean 'tool'"),
        (lambda arm: arm.attach("arm", None), TypeError, "robosim.load"),
        (lambda arm: arm.attach(arm, None, 2 * np.eye(4), "_"), ValueError, "rotation and a translation"),
        (lambda arm: arm.attach(robosim.load("quadruped"), "tool"), ValueError, "free joint 'root' cannot ride"),
        (lambda arm: arm.with_cycle("hand", "hand"), ValueError, "two different links"),
        (lambda arm: arm.with_cycle("hand", None, "hinge"), ValueError, "needs an axis"),
        (lambda arm: arm.with_cycle("hand", None, "pin"), ValueError, "ball, hinge, slider, weld"),
        (lambda arm: arm.with_cycle("hand", None, name="elbow"), ValueError, "already"),
        (lambda arm: arm.with_cycle("hand", None, anchor=(0, math.nan, 0)), ValueError, "3 finite numbers"),
        (lambda arm: arm.with_locked_joints("gripper_mirror"), ValueError, "lock 'gripper'"),
        (lambda arm: arm.with_links("hand"), ValueError, "nothing to change"),
        (lambda arm: arm.with_links("hand", mass=-1), ValueError, "at least 0"),
        (lambda arm: arm.with_links("hand", inertia=(1, -1, 1)), ValueError, "negative principal moment"),
        (lambda arm: arm.with_joints("elbow", lower=2), ValueError, "above the upper limit 1.1"),
        (lambda arm: arm.with_joints("tool_mount", damping=1), ValueError, "fixed joint 'tool_mount' has no damping"),
        (lambda arm: arm.with_drives("speed"), ValueError, "'velocity'"),
        (lambda arm: arm.with_drives("torque", kp=1), ValueError, "no kp"),
        (lambda arm: arm.with_drives(joints="tool_mount"), ValueError, "is fixed"),
        (lambda arm: arm.with_drives(joints="elbow", kp={"gripper": 1}), ValueError, "gets no drive"),
    ],
)
def test_mistakes_are_refused_with_their_cause(arm, change, error, words):
    with pytest.raises(error, match=words):
        change(arm)


@pytest.mark.parametrize(
    "text",
    [
        '<robot name="r"><link name="{0}"/></robot>',
        '<mujoco><worldbody><body name="{0}"><freejoint/><geom size="1"/><site/><body/></body></worldbody>'
        '<keyframe><key qpos="1 2 3 1 0 0 0"/></keyframe></mujoco>',
    ],
)
def test_names_that_nobody_chose_do_not_clash(text):
    first, second, third = (robosim.loads(text.format(name)) for name in "abc")
    scene = first.attach(second.attach(third, None), None)

    assert scene.shape.joint_names[: len(first.joints)] == first.shape.joint_names
    assert len(set(scene.shape.joint_names)) == len(set(scene.shape.link_names)) == 3 * len(first.links)
    assert [key.q.sum() for key in scene.keyframes.values()] == [9] * 3 * len(first.keyframes)
    with pytest.raises(ValueError, match="both robots have link 'a'"):
        first.attach(first, None)


def test_a_chosen_name_that_looks_made_up_still_clashes():
    text = '<mujoco><worldbody><body name="{}"><joint name="joint0"/><geom size="1"/></body></worldbody></mujoco>'
    with pytest.raises(ValueError, match="joint 'joint0'"):
        robosim.loads(text.format("a")).attach(robosim.loads(text.format("b")), None)


@pytest.mark.parametrize(
    ("links", "values"),
    [
        ("world", {"friction": 0.1}),
        (["world", "ball"], {"priority": 1}),
        ("world", {"mass": 1}),
        ("bare", {"friction": 0}),
    ],
)
def test_a_value_with_nothing_to_act_on_is_reported(links, values):
    bodies = '<body name="ball"><geom size="1"/></body><body name="bare"/>'
    with pytest.warns(UserWarning, match="changes nothing"):
        changed = robosim.loads(f"<mujoco><worldbody>{bodies}</worldbody></mujoco>").with_links(links, **values)

    assert [next(iter(values)) in finding.message for finding in changed.warnings] == [True]
