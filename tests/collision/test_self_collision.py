"""Which links of one robot touch each other, in URDF and SDFormat."""

import numpy as np
import pytest

import robosim
from support import sdf_samples as sdf
from support.urdf_samples import INERTIAL, joint, link, robot, shape

SLIDE = '<origin xyz="0 0 0.5"/><axis xyz="0 0 1"/><limit lower="{}" upper="{}" effort="9" velocity="9"/>'


def ball(name, radius=0.1):
    return link(name, INERTIAL + shape(f'<sphere radius="{radius}"/>'))


def press(*extra, limits=(-2, 0), hammer=None):
    """The hammer falls onto the anvil, from which two joints part it."""
    links = ball("anvil"), link("mast"), hammer or ball("hammer")
    joints = joint("turn", "anvil", "mast", "continuous", '<axis xyz="0 0 1"/>')
    return robosim.loads(
        robot(*links, joints, joint("drop", "mast", "hammer", "prismatic", SLIDE.format(*limits)), *extra)
    )


def lands(model, **options):
    sim = robosim.Simulation(model, **options)
    sim.step(500)
    return sim.body("hammer").pose[2, 3] == pytest.approx(0.2, abs=1e-3)


def self_collide(value, name=""):
    return f'<gazebo reference="{name}"><selfCollide>{value}</selfCollide></gazebo>'


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("", True),
        (self_collide("false"), False),
        (self_collide("0", "hammer"), False),
        (self_collide("false", "hammer") + self_collide("true", "anvil"), True),
    ],
)
def test_a_urdf_collides_with_itself_unless_it_says_otherwise(tags, expected):
    model = press(tags)

    assert [lands(model, self_collision=choice) for choice in (None, True, False)] == [expected, True, False]
    assert robosim.Simulation(model).ignored_pairs() == ({} if expected else {("anvil", "hammer"): "no self-collision"})


def test_what_overlaps_in_the_rest_pose_within_its_limits_is_left_out_but_not_by_queries():
    model = press(limits=(-2, -0.4))

    assert robosim.Simulation(model).ignored_pairs() == {("anvil", "hammer"): "overlapping at rest"}
    assert robosim.Dynamics(model).collides(model.configuration({"drop": -0.4}))


@pytest.mark.parametrize(("gap", "is_ignored"), [(0.003, True), (0.02, False)])
def test_shapes_that_nearly_touch_across_a_knuckle_do_not_jam_it(gap, is_ignored):
    second = joint("b", "knuckle", "tip", "continuous", f'<origin xyz="0 0 {0.2 + gap}"/>')
    model = robosim.loads(robot(ball("root"), link("knuckle"), ball("tip"), joint("a", "root", "knuckle"), second))

    assert (("root", "tip") in robosim.Simulation(model).ignored_pairs()) == is_ignored


def test_a_robot_whose_meshes_are_missing_steps_with_one_warning():
    lost = INERTIAL + shape('<mesh filename="lost.stl"/>') + shape('<mesh filename="gone.stl"/>')
    with pytest.warns(UserWarning, match="self-collision leaves out 2 shapes") as caught:
        sim = robosim.Simulation(press(hammer=link("hammer", lost)))
    sim.step(100)

    assert len(caught) == 1 and sim.joint("drop").velocity == pytest.approx(-0.981)


@pytest.mark.parametrize(("setting", "expected"), [("", False), ("<self_collide>true</self_collide>", True)])
def test_an_sdformat_joint_spares_only_its_own_two_links(setting, expected):
    solid = sdf.INERTIAL + sdf.shape("<sphere><radius>0.1</radius></sphere>")
    links = (
        sdf.link("post", "0 0 0.3 0 0 0", solid),
        sdf.link("anvil", "", solid),
        sdf.link("hammer", "0 0 0.6 0 0 0", solid),
    )
    joints = sdf.joint("bolt", "world", "post", "fixed", ""), sdf.joint("weld", "post", "anvil", "fixed", "")
    drop = sdf.joint("drop", "post", "hammer", "prismatic", sdf.axis("0 0 1"))

    assert lands(robosim.loads(sdf.sdf(setting, *links, *joints, drop))) == expected


@pytest.mark.parametrize("suffix", ["urdf", "sdf", "xml"])
@pytest.mark.parametrize("tags", ["", self_collide("false")])
def test_a_saved_robot_collides_as_it_did(tmp_path, tags, suffix):
    robosim.save(press(tags), tmp_path / f"press.{suffix}")

    assert lands(robosim.load(tmp_path / f"press.{suffix}")) == (not tags)


def test_drawn_overlaps_push_no_joint():
    model = press(limits=(-2, -0.4))
    runs = [robosim.Simulation(model, disable=disable).run(0.2).q for disable in ((), ("contacts",))]

    assert np.abs(runs[0] - runs[1]).max() < 1e-12
