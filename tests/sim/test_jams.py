"""A mimic that runs into its own limits is named when the simulation is made."""

import warnings

import pytest

import robosim

INERTIAL = '<inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>'


def finger(*joints):
    """Each joint is its range, or None, and then its multiplier and offset on the one before."""
    text = '<link name="l0"/>'
    for k, (limits, *mimic) in enumerate(joints):
        limit = '<limit lower="{}" upper="{}" effort="1" velocity="1"/>'.format(*limits) if limits else ""
        follows = '<mimic joint="j{}" multiplier="{}" offset="{}"/>'.format(k - 1, *mimic) if mimic else ""
        kind = "revolute" if limits else "continuous"
        text += f'<link name="l{k + 1}">{INERTIAL}</link><joint name="j{k}" type="{kind}">'
        text += f'<parent link="l{k}"/><child link="l{k + 1}"/>{limit}{follows}</joint>'
    return robosim.loads(f'<robot name="finger">{text}</robot>')


def said(robot, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        robosim.Simulation(robot, **options)
    return " ".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    ("joints", "culprit", "effect"),
    [
        ([((0, 1),), ((0, 1), -1, 0)], "j1", "'j0' cannot move from 0"),
        ([((0, 1),), ((0, 1), 4, 0)], "j1", "'j0' can only move from 0 to 0.25"),
        ([((0, 1),), ((0, 1), 1, 3)], "j1", "can never both hold"),
        ([((0, 1),), (None, 2, 0), ((0, 1), 1, 0)], "j2", "'j0' can only move from 0 to 0.5"),
        ([(None,), ((0, 1), 1, 0), ((0, 1), -1, 0)], "j2", "'j0' cannot move from 0"),
    ],
)
def test_a_jam_is_named_with_the_travel_that_is_left(joints, culprit, effect):
    message = said(finger(*joints))
    assert f"follower {culprit!r}" in message and effect in message


@pytest.mark.parametrize(
    "joints", [[((0, 1),), ((-1, 0), -1, 0)], [((0, 1.5708),), ((0, 1.57), 1, 0)], [(None,), ((0, 0.01), 1e-3, 0)]]
)
def test_a_mimic_with_room_gets_no_warning(joints):
    assert said(finger(*joints)) == ""


@pytest.mark.parametrize("feature", ["limits", "equalities"])
def test_nothing_jams_without_limits_or_couplings(feature):
    assert said(finger(((0, 1),), ((0, 1), -1, 0)), disable=[feature]) == ""


def test_a_joint_that_is_held_beyond_its_limit():
    body = '<body><joint name="j" type="slide" range="0 1"/><geom size="1"/></body>'
    held = '<equality><joint joint1="j" polycoef="2 0 0 0 0"/></equality>'
    assert "can never both hold" in said(robosim.loads(f"<mujoco><worldbody>{body}</worldbody>{held}</mujoco>"))
