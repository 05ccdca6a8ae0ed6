"""`load(srdf=)`."""

import math
import pickle

import pytest

import robosim
from robosim.model.core import description_of
from support.urdf_samples import INERTIAL, LIMIT, joint, link, robot, shape

SOLID = INERTIAL + shape('<sphere radius="0.1"/>')
CRANE = robot(
    *(link(name, SOLID) for name in ("base", "jib", "hook", "jaw", "puck")),
    joint("slew", "base", "jib"),
    joint("swing", "jib", "hook", "continuous"),
    joint("grip", "hook", "jaw", inside=LIMIT + '<mimic joint="slew" multiplier="2" offset="0.1"/>'),
    joint("glide", "base", "puck", "planar", '<axis xyz="0 0 1"/>'),
)


@pytest.fixture
def load(tmp_path):
    def with_srdf(inside, **options):
        (tmp_path / "crane.srdf").write_text(f'<robot name="sample">\n{inside}</robot>')
        return robosim.loads(CRANE, srdf=tmp_path / "crane.srdf", **options)

    return with_srdf


def state(name, group="all", **values):
    joints = "".join(f'<joint name="{joint}" value="{value}"/>' for joint, value in values.items())
    return f'<group_state name="{name}" group="{group}">{joints}</group_state>\n'


def test_a_named_pose_is_a_keyframe_whose_mimics_follow(load):
    crane = load(state("out", slew=0.5, swing="0 1", glide="1 2 0.3") + state("out", "tool", swing=0.2))

    assert crane.keyframes["out"].q == pytest.approx([0.5, math.pi / 2, 1.1, 1, 2, 0.3])
    assert crane.keyframes["tool/out"].q == pytest.approx([0, 0.2, 0.1, 0, 0, 0])
    assert crane.warnings == ()


def test_a_virtual_joint_poses_a_floating_base_and_frees_none(load):
    srdf = '<virtual_joint name="v" type="floating" parent_frame="map" child_link="base"/>\n'
    srdf += state("up", v="1 2 3 0 0.6 0 0.8")

    (warning,) = load(srdf).warnings

    assert load(srdf, base="floating").keyframes["up"].q[:7] == pytest.approx([1, 2, 3, 0.8, 0, 0.6, 0])
    assert (warning.line, "--floating" in warning.hint) == (3, True)


def test_disabled_pairs_do_not_collide(load):
    crane = load(
        '<disable_collisions link1="base" link2="hook"/><disable_default_collisions link="puck"/>'
        '<enable_collisions link1="jaw" link2="puck"/>'
    )

    assert set(description_of(crane).excluded_contacts) == {
        ("base", "hook"),
        *(("puck", other) for other in ("base", "jib", "hook")),
    }


def test_a_passive_joint_gets_no_default_drive(load):
    crane = pickle.loads(pickle.dumps(load('<passive_joint name="swing"/>')))

    assert [a.name for a in crane.with_drives().actuators] == ["slew", "glide_x", "glide_y", "glide"]
    assert [a.name for a in crane.with_drives(joints="swing").actuators] == ["swing"]


def test_each_name_that_does_not_fit_is_reported_once(load):
    crane = load('<disable_collisions link1="base" link2="hok"/>\n' * 2 + state("out", slew="1 2 3"))

    assert [(w.element, w.line) for w in crane.warnings] == [("hok", 2), ("slew", 4)]
    assert "'hook'" in crane.warnings[0].hint


def test_a_broken_or_missing_srdf_is_refused(load, tmp_path):
    with pytest.raises(robosim.DescriptionError, match=r"crane\.srdf:2"):
        load(state("out", slew="half"))
    with pytest.raises(robosim.DescriptionError, match=r"none\.srdf"):
        robosim.loads(CRANE, srdf=tmp_path / "none.srdf")
