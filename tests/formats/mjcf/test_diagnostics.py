"""What an MJCF file is refused for, what it is warned of, and how its loops and contacts are recorded."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import robosim
from robosim import CycleKind
from robosim.formats.reading import read, read_text
from robosim.model.core import description_of
from robosim.model.kinematics import cycle_frames


def model(inside="", sections=""):
    """`inside` is in the body, on line 3; `sections` is on line 5."""
    return (
        '<mujoco>\n<worldbody><site name="post"/><body name="arm" pos="1 2 3" euler="10 20 30"><joint name="j"/>'
        f'<geom name="ball" size="1"/><site name="tip"/>\n{inside}\n</body></worldbody>\n{sections}</mujoco>'
    )


@pytest.mark.parametrize(
    ("text", "code", "line", "words"),
    [
        (model('<body><freejoint name="loose"/></body>'), "TRE006", 3, "'loose'"),
        (model('<body name="arm"/>'), "TRE001", 3, "'arm'"),
        (model('<geom name="ball" size="1"/>'), "TRE001", 3, "'ball'"),
        (model('<geom class="rod" size="1"/>'), "TRE002", 3, "default class 'rod'"),
        (model('<geom type="mesh" mesh="shell"/>'), "TRE002", 3, "mesh 'shell'"),
        (model('<geom type="box" size="1 2"/>'), "VAL001", 3, "needs 3 numbers"),
        (model('<body quat="1 0 0 0" euler="0 0 0"/>'), "VAL002", 3, "contradicts"),
        (model('<body quat="0 0 0 0"/>'), "VAL002", 3, "no direction"),
        (model('<joint axis="0 0 0"/>'), "TRE007", 3, "zero vector"),
        (model('<joint range="0 1"/>', '<compiler autolimits="false"/>'), "VAL001", 3, "limited"),
        (model(sections='<default><joint damping="soft"/></default>'), "VAL002", 5, "damping"),
        (model(sections='<actuator><motor joint="jj"/></actuator>'), "TRE002", 5, "did you mean 'j'"),
        (model(sections='<equality><connect body1="hand" anchor="0 0 0"/></equality>'), "TRE002", 5, "'hand'"),
        (model(sections='<contact><exclude body1="arm" body2="leg"/></contact>'), "TRE002", 5, "'leg'"),
        (model(sections='<keyframe><key qpos="1 2"/></keyframe>'), "VAL002", 5, "the model has 1"),
        (model(sections='<include file="absent.xml"/>'), "XML001", 5, "not found"),
        (model('<geom type="mesh" mesh="m"/>', '<asset><mesh file="m.stl"/></asset>'), "MSH001", 5, "not found"),
        (
            model('<replicate count="999"><replicate count="999"><site/></replicate></replicate>'),
            "XML004",
            3,
            "expands",
        ),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_one_fault_gives_one_refusal_on_its_line(text, code, line, words):
    (refusal,) = read_text(text).refusals

    assert (refusal.code, refusal.line) == (code, line)
    assert words in str(refusal)


@pytest.mark.parametrize(
    "text",
    [
        '<mujoco><include file="self.xml"/></mujoco>',
        model('<attach model="m" prefix="a"/>', '<asset><model name="m" file="self.xml"/></asset>'),
    ],
)
def test_a_file_may_not_contain_itself(tmp_path, text):
    (tmp_path / "self.xml").write_text(text)

    assert "including itself" in read(tmp_path / "self.xml").refusals[0].message


def test_a_mesh_that_gives_no_mass_may_be_missing():
    text = model('<geom type="mesh" mesh="m" mass="0"/>', '<asset><mesh file="m.stl"/></asset>')

    assert robosim.loads(text).mass == pytest.approx(4000 / 3 * np.pi)


@pytest.mark.parametrize(
    ("inside", "sections", "word"),
    [
        ('<geom size="1" fluidshape="ellipsoid"/>', '<option viscosity="0.1"/>', "fluid"),
        ('<flexcomp name="cloth"/>', "", "flex"),
        ("", '<actuator><muscle joint="j"/></actuator>', "muscle"),
        ("", '<extension><plugin plugin="mujoco.pid"/></extension>', "plugins"),
        ("", '<sensor><user dim="2"/><user dim="1"/></sensor>', "sensors"),
        ('<joint stiffness="1 2"/>', "", "nonlinear stiffness"),
    ],
)
def test_what_is_not_simulated_is_one_warning_by_name(inside, sections, word):
    (warning,) = robosim.loads(model(inside, sections)).warnings

    assert (warning.code, word in warning.message, warning.line in (3, 5)) == ("SIM001", True, True)


def test_an_actuator_that_is_not_simulated_keeps_its_place():
    robot = robosim.loads(model(sections='<actuator><adhesion body="arm"/><motor joint="j"/></actuator>'))

    assert [(actuator.index, actuator.joint) for actuator in robot.actuators] == [(0, None), (1, "j")]


def test_an_actuators_armature_and_damping_reach_its_joint_by_the_square_of_the_gear():
    robot = robosim.loads(model(sections='<actuator><motor joint="j" gear="3" armature="2" damping="1"/></actuator>'))

    assert (robot.joint("j").armature, robot.joint("j").damping) == (18, 9)


def test_unnamed_things_are_named_by_their_number_in_mujoco():
    robot = robosim.loads(model('<body><joint/><joint name="joint1"/></body>'))

    assert robot.shape.link_names == ("arm", "joint1_2_link", "body2")
    assert robot.shape.joint_names == ("j", "joint1_2", "joint1")


def test_two_connects_in_either_order_are_one_hinge():
    connects = '<connect name="j" body1="arm" anchor="1 0 0"/><connect body1="world" body2="arm" anchor="0 0 1"/>'
    robot = robosim.loads(model(sections=f"<equality>{connects}</equality>"))
    poses, hinge = robot.shape.root_from_links_at_rest, robot.joints[-1]

    first, second = cycle_frames(robot, poses, hinge)

    ends = np.array([poses[0, :3] @ (1, 0, 0, 1), (0, 0, 1)])
    assert (hinge.name, hinge.cycle_kind, len(robot.shape.cycles)) == ("j_2", CycleKind.HINGE, 1)
    assert_allclose(first, second, atol=1e-15)
    assert_allclose(first[:3, 3], ends.mean(axis=0))
    assert_allclose(first[:3, :3] @ hinge.axis, (ends[1] - ends[0]) / np.linalg.norm(ends[1] - ends[0]))


def test_sites_may_start_apart():
    robot = robosim.loads(model(sections='<equality><weld site1="post" site2="tip"/></equality>'))

    first, second = cycle_frames(robot, robot.shape.root_from_links_at_rest, robot.joints[-1])

    assert robot.shape.cycles == ((-1, 0, CycleKind.WELD),)
    assert_allclose(second[:3, 3] - first[:3, 3], (1, 2, 3))


def test_geoms_are_sorted_into_seen_and_solid():
    ghost = 'size="1" contype="0" conaffinity="0"'
    inside = (
        f'<geom name="hull" size="1" group="3"/><geom name="skin" {ghost} material="red"/><geom name="pad" {ghost}/>'
    )
    sections = (
        '<asset><material name="red" rgba="1 0 0 1"/></asset>'
        '<contact><pair geom1="pad" geom2="ball" friction="2 2 .1" condim="4"/>'
        '<exclude body1="arm" body2="world"/></contact>'
    )

    robot = robosim.loads(model(inside, sections))

    arm, description = robot.link("arm"), description_of(robot)
    assert [shape.name for shape in arm.collisions] == ["ball", "hull", "pad"]
    assert [(shape.name, shape.rgba) for shape in arm.visuals] == [
        ("ball", None),
        ("skin", (1, 0, 0, 1)),
        ("pad", None),
    ]
    assert description.contact_pairs[0].surface == robosim.Surface((2, 0.1, 1e-4), condim=4)
    assert description.excluded_contacts == (("arm", "world"),)


def test_options_and_flags():
    option = '<option timestep="0.004" gravity="0 0 -1"><flag contact="disable" spring="disable"/></option>'

    robot = robosim.loads(model('<joint name="k" stiffness="5" damping="2"/>', option))

    options = description_of(robot).options
    assert (options.timestep, options.gravity, options.disabled) == (0.004, (0, 0, -1), {"contacts"})
    assert (robot.joint("k").stiffness, robot.joint("k").damping) == (0, 2)


def test_bodies_nested_deeper_than_the_recursion_limit_load():
    assert len(robosim.loads(model("<body>" * 1500 + "</body>" * 1500)).links) == 1501
