"""SDFormat as robosim writes it."""

import numpy as np
import pytest
from lxml import etree

import robosim
from robosim.model.core import description_of
from support import sdf_samples
from support.urdf_samples import INERTIAL, LIMIT, LOOPS, joint, link, parallelogram, pendulum, shape


def written(robot, tmp_path, name="out.sdf"):
    losses = robosim.save(robot, tmp_path / name)
    return robosim.load(tmp_path / name), losses, etree.parse(tmp_path / name).getroot()


@pytest.mark.parametrize(
    "text",
    [
        parallelogram(LOOPS["URDF+"]),
        parallelogram(LOOPS["Isaac"]),
        sdf_samples.parallelogram(),
        pendulum(LIMIT + '<origin xyz="1 2 3" rpy="0.3 1.5707963 0.1"/><dynamics damping="2" friction="3"/>'),
        pendulum(extra=link("jaw") + joint("curl", "bob", "jaw", inside=LIMIT + '<mimic joint="pivot" offset="0.2"/>')),
    ],
    ids=["hinge loop", "ball loop", "SDFormat", "dynamics", "mimic"],
)
def test_a_robot_comes_back_the_same(text, tmp_path):
    robot = robosim.loads(text)

    again, losses, _ = written(robot, tmp_path)

    assert robosim.diff(robot, again, 1e-12).differences == ()
    assert (losses, again.warnings) == ((), ())


def test_a_loop_that_is_drawn_open_is_written_shut(tmp_path):
    robot = robosim.loads(parallelogram(LOOPS["URDF+"].replace('"1 0 0"', '"1.1 0 0"')))

    again, losses, _ = written(robot, tmp_path)

    closed = robosim.Dynamics(robot).link_poses(robosim.assemble(robot))
    assert again.shape.root_from_links_at_rest == pytest.approx(closed, abs=1e-3)
    assert ["the zero, limits and mimics have moved" in loss.message for loss in losses] == [True]


def test_a_world_keeps_gravity_the_step_and_the_floor(tmp_path):
    robot = robosim.loads(
        '<mujoco><option gravity="0 1 -2" timestep="0.004"/><worldbody><geom type="plane" size="1 1 1"/>'
        '<body name="ball" pos="0 0 1"><joint name="ball" ref="10" armature="1"/><geom size="0.1"/></body>'
        "</worldbody></mujoco>"
    )

    again, losses, _ = written(robot, tmp_path, "out.world")

    assert (description_of(again).options.gravity, description_of(again).options.timestep) == ((0, 1, -2), 0.004)
    assert (again.shape.link_names, again.shape.joint_names[0]) == (("ball", "ground"), "ball_joint")
    for words in ("no armature", "share one", "rest pose has moved", "lies on the world"):
        assert sum(words in loss.message for loss in losses) == 1
    assert any("write a .world" in loss.hint for loss in written(robot, tmp_path)[1])


@pytest.mark.parametrize(
    ("form", "version"), [('<box size="1 2 3"/>', "1.7"), ('<capsule radius="1" length="2"/>', "1.8")]
)
def test_shapes_are_kept_in_the_oldest_version_that_has_them(form, version, tmp_path):
    robot = robosim.loads(
        pendulum(bob=INERTIAL + shape(form) * 2, extra='<gazebo reference="bob"><mu1>0.3</mu1></gazebo>')
    )

    again, _, root = written(robot, tmp_path)

    before, after = robot.link("bob").collisions[0], again.link("bob").collisions[0]
    assert (root.get("version"), after.kind, after.size, after.surface) == (
        version,
        before.kind,
        before.size,
        before.surface,
    )
    assert len({collision.get("name") for collision in root.iter("collision")}) == 2


def test_a_massless_link_stays_so_and_an_impossible_inertia_is_fixed(tmp_path):
    robot = robosim.loads(
        pendulum(bob=INERTIAL.replace('"0.04"', '"4"'), extra=link("tip", "") + joint("t", "bob", "tip", "fixed"))
    )

    again, losses, _ = written(robot, tmp_path)

    low, middle, high = np.linalg.eigvalsh(again.link("bob").inertia)
    assert again.link("tip").mass == 0 and low + middle >= high
    assert [loss.element for loss in losses] == ["bob"]
