"""What a format cannot hold is listed, and what is written still opens."""

import math
from pathlib import Path

import mujoco
import numpy as np
import pytest
from lxml import etree
from numpy.testing import assert_allclose

import robosim
from robosim.model.core import description_of
from robosim.model.kinematics import link_poses
from support import sdf_samples
from support.urdf_samples import joint, link, pendulum


def urdf(joint='<limit lower="-1" upper="1" effort="5" velocity="0"/>', inertia="1 1 1", shape="", root="base"):
    inertial = '<inertial><mass value="2"/><inertia ixx="{}" iyy="{}" izz="{}" ixy="0" ixz="0" iyz="0"/></inertial>'
    return f"""<robot name="r"><link name="{root}"/>
      <link name="arm">{inertia and inertial.format(*inertia.split())}{shape}</link>
      <joint name="j" type="revolute"><parent link="{root}"/><child link="arm"/>{joint}</joint></robot>"""


def mjcf(body, rest=""):
    return f'<mujoco><worldbody><body name="b" pos="0 0 1">{body}<geom size="0.1"/></body></worldbody>{rest}</mujoco>'


def messages(robot, path):
    return "\n".join(finding.message for finding in robosim.save(robot, path))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (urdf('<limit lower="-1" upper="1" effort="5" velocity="3"/>'), "velocity limit on a joint: 'j'"),
        (urdf('<limit lower="1" upper="-1" effort="5" velocity="0"/>'), "inverted limits"),
        (urdf('<limit lower="0" upper="0" effort="5" velocity="0"/>'), "zero width"),
        (urdf(inertia="1 1 3"), "impossible mass and inertia"),
        (urdf(inertia="-1 1 1"), "impossible mass and inertia"),
        (urdf(inertia=""), "a moving body needs inertia"),
        (urdf(shape='<collision><geometry><box size="1 0 1"/></geometry></collision>'), "size is not positive"),
        (urdf(shape='<visual><geometry><mesh filename="gone.stl"/></geometry></visual>'), "'gone.stl'"),
    ],
)
def test_mujoco_compiles_what_it_would_refuse_and_the_change_is_listed(tmp_path, text, words):
    assert words in messages(robosim.loads(text), tmp_path / "robot.xml")
    assert mujoco.MjModel.from_xml_path(str(tmp_path / "robot.xml")).nv == 1


def test_a_thin_plate_on_the_triangle_bound_is_no_loss(tmp_path):
    assert messages(robosim.loads(urdf(inertia="0.1 0.7 0.8")), tmp_path / "robot.xml") == ""
    assert_allclose(
        sorted(mujoco.MjModel.from_xml_path(str(tmp_path / "robot.xml")).body("arm").inertia), (0.1, 0.7, 0.8)
    )


def test_a_link_named_world_is_the_world_body(tmp_path):
    assert messages(robosim.loads(urdf(root="world")), tmp_path / "robot.xml") == ""
    assert mujoco.MjModel.from_xml_path(str(tmp_path / "robot.xml")).nbody == 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (mjcf('<joint name="j" armature="0.1"/>'), "armature on a joint: 'j'"),
        (mjcf('<joint name="j" stiffness="2"/>'), "stiffness on a joint: 'j'"),
        (mjcf('<joint name="j" type="ball"/>'), "three continuous joints"),
        (mjcf('<joint name="j"/>', '<actuator><motor name="m" joint="j"/></actuator>'), "actuators: 'm'"),
        (mjcf('<joint name="j"/>', '<equality><joint name="e" joint1="j"/></equality>'), "linearly: 'e'"),
        (mjcf("", '<keyframe><key name="k"/></keyframe>'), "keyframes: 'k'"),
        (mjcf("", '<option gravity="0 0 -1"/>'), "gravity"),
        (mjcf('<geom type="plane" size="1 1 1"/>'), "planes: 'b'"),
        (mjcf('<geom type="ellipsoid" size="1 2 3"/>'), "ellipsoids"),
    ],
)
def test_what_urdf_lacks_is_listed(tmp_path, text, words):
    robot = robosim.loads(text)

    assert words in messages(robot, tmp_path / "robot.urdf")
    assert robosim.load(tmp_path / "robot.urdf").nv == robot.nv


def test_a_joint_with_a_reference_keeps_the_meaning_of_its_position(tmp_path):
    robot = robosim.loads(mjcf('<joint name="j" ref="30" pos="0.2 0 0" range="10 90"/>'))

    assert "rest pose has moved" in messages(robot, tmp_path / "robot.urdf")
    again = robosim.load(tmp_path / "robot.urdf")
    assert_allclose(link_poses(again, [1.0])[again.link("b").index], link_poses(robot, [1.0])[0], atol=1e-14)
    assert again.joint("j").upper == math.pi / 2


def test_an_unlimited_slide_stays_unlimited(tmp_path):
    robosim.save(robosim.loads(mjcf('<joint name="j" type="slide"/>')), tmp_path / "robot.urdf")
    joint = robosim.load(tmp_path / "robot.urdf").joint("j")

    assert (joint.lower, joint.upper, joint.effort_limit) == (-math.inf, math.inf, math.inf)


def test_a_capsule_becomes_shapes_that_fill_it(tmp_path):
    robosim.save(robosim.loads(mjcf('<geom type="capsule" fromto="0 0 0 1 0 0" size="0.2"/>')), tmp_path / "robot.urdf")
    bounds = robosim.load(tmp_path / "robot.urdf").link("b").collision_mesh.bounds

    assert_allclose(bounds, [(-0.2, -0.2, -0.2), (1.2, 0.2, 0.2)], atol=1e-12)


def test_a_slider_cycle_survives_in_urdf_and_is_listed_for_mjcf(tmp_path):
    robot = robosim.load("arm").with_cycle("hand", "base", "slider", axis=(0, 1, 0), lower=-0.1, upper=0.2, name="rail")

    assert "slider: 'rail'" in messages(robot, tmp_path / "robot.xml")
    robosim.save(robot, tmp_path / "robot.urdf")
    assert robosim.diff(robot, tmp_path / "robot.urdf").is_same


def test_in_mujoco_urdf_robots_touch_each_other_and_themselves_as_their_files_say(tmp_path):
    arm = robosim.load("arm")
    text = Path(description_of(arm).files[0]).read_text()
    ghost = robosim.loads(text.replace("</robot>", "<gazebo><self_collide>false</self_collide></gazebo></robot>"))

    def contacts(robot):
        robosim.save(robot, tmp_path / "robot.xml")
        model = mujoco.MjModel.from_xml_path(str(tmp_path / "robot.xml"))
        data = mujoco.MjData(model)
        data.qpos[2] = 2.6  # The elbow folds the hand into the base.
        mujoco.mj_forward(model, data)
        return data.ncon

    assert contacts(arm) > 0 == contacts(ghost)
    assert contacts(ghost.attach(ghost, None, (0.05, 0, 0), prefix="other_")) > 0


def test_a_free_body_on_a_fixed_link_moves_to_the_world_with_its_keyframe(tmp_path):
    ball = robosim.loads(mjcf('<freejoint name="f"/>', '<keyframe><key name="k" qpos="1 2 3 1 0 0 0"/></keyframe>'))
    robosim.save(robosim.load("arm").attach(ball, "base", (0.5, 0, 0)), tmp_path / "robot.xml")
    model = mujoco.MjModel.from_xml_path(str(tmp_path / "robot.xml"))
    start = model.joint("f").qposadr[0]

    assert_allclose(np.c_[model.qpos0, model.key("k").qpos][start : start + 3].T, [(0.5, 0, 1), (1.5, 2, 3)])


def test_what_the_readers_pass_over_is_listed_on_its_line(tmp_path):
    text = urdf().replace("</robot>", '<!-- <plugin name="old"/> -->\n<transmission name="t"/></robot>')
    (tmp_path / "in.urdf").write_text(text)
    (finding,) = robosim.save(robosim.load(tmp_path / "in.urdf"), tmp_path / "out.urdf")

    assert (finding.message.split(": ")[1], finding.line) == ("'transmission'", 4)


def through(robot, folder, *names):
    """Return the root of the last file, and all losses, after writing and reading each in turn."""
    losses = []
    for name in names:
        losses += robosim.save(robot, folder / name)
        robot = robosim.load(folder / name)
    return etree.parse(folder / names[-1]).getroot(), " ".join(loss.message for loss in losses)


@pytest.mark.parametrize("by_way_of", [(), ("a.xml",), ("a.sdf",)])
def test_a_zero_inertial_and_the_world_anchor_come_back(by_way_of, tmp_path):
    zero = '<inertial><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial>'
    tool = link("tool", zero) + joint("t", "bob", "tool", "fixed")
    robot = robosim.loads(pendulum(extra=tool + link("world", "") + joint("bolt", "world", "stand", "fixed")))

    root, _ = through(robot, tmp_path, *by_way_of, "b.urdf")

    assert root.xpath("link[@name='tool']/inertial/mass/@value") == ["0"]
    assert root.xpath("joint[@type='fixed'][parent/@link='world']/child/@link") == ["stand"]


def test_a_static_model_is_anchored(tmp_path):
    root, _ = through(robosim.loads(sdf_samples.sdf("<static>1</static>", sdf_samples.link("a"))), tmp_path, "b.urdf")

    assert root.xpath("joint[@type='fixed'][parent/@link='world']/child/@link") == ["a"]


def test_a_urdf_gains_neither_an_inertial_nor_an_anchor(tmp_path):
    robot = robosim.loads(pendulum(extra=link("tool", "") + joint("t", "bob", "tool", "fixed")))

    root, _ = through(robot, tmp_path, "b.urdf")

    assert root.xpath("link[not(inertial)]/@name") == ["tool"]


@pytest.mark.parametrize("name", ["a.urdf", "a.xml"])
def test_the_damping_of_a_cycle_is_listed(name, tmp_path):
    damped = sdf_samples.parallelogram().replace("</axis>", "<dynamics><damping>1</damping></dynamics></axis>")

    assert "on a joint that closes a loop: 'shut'" in through(robosim.loads(damped), tmp_path, name)[1]


def test_what_mjcf_reads_and_writes_is_not_listed_as_unread(tmp_path):
    body = '<joint name="j" solreflimit="0.01 1"/><camera name="c"/><light/>'
    (tmp_path / "in.xml").write_text(mjcf(body, '<option iterations="5"/><sensor><jointpos joint="j"/></sensor>'))

    assert messages(robosim.load(tmp_path / "in.xml"), tmp_path / "out.xml").endswith(": 'light', 'iterations'")
