"""Robots built in code, and the simulation's use of each field of their record."""

import pickle
from dataclasses import fields, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ellipk

import robosim
from robosim import ArticulatedShapeInfo, Link, Robot

Y, INF = (0, 1, 0), np.inf
# A parallelogram of side 0.5 that hangs from the world, and beside it an arm that falls on its limit.
FIELDS = {
    "link_names": ["left", "bar", "right", "arm"],
    "parents": [-1, 0, -1, -1],
    "joint_names": ["left", "bar", "right", "arm", "pin"],
    "joint_types": ["revolute"] * 4 + ["cycle"],
    "joint_axes": [Y] * 5,
    "parent_link_from_joint": [(0, 0, 0), (0, 0, -0.5), (0.5, 0, 0), (0, 1, 0), (0.5, 0, 0)],
    "joint_from_child_link": [(0, 0, 0)] * 4 + [(0, 0, 0.5)],
    "joint_min_limits": [(0, -INF, 0)] * 5,
    "joint_max_limits": [(0, INF, 0)] * 3 + [(0, 0.25, 0), (0, INF, 0)],
    "cycles": [(1, 2, "hinge")],
}
LINKS = [
    Link("left", 1.0, (0, 0, -0.25), (0.02, 0.02, 0.001)),
    Link("bar", 2.0, (0.25, 0, 0), (0.001, 0.04, 0.04)),
    Link("right", 1.0, (0, 0, -0.25), (0.02, 0.02, 0.001)),
    Link("arm", 1.0, (0.3, 0, 0), (0.01, 0.01, 0.01)),
]


def shape_with(**changes):
    """Each change is an index and the entry to put there."""
    changed = {name: [*FIELDS[name][:i], entry, *FIELDS[name][i + 1 :]] for name, (i, entry) in changes.items()}
    return ArticulatedShapeInfo.build(**FIELDS | changed)


def motion_of(robot):
    sim = robosim.Simulation(robot)
    sim.v = [2, -2, 2, 0]
    sim.step(300)
    return np.array([*sim.q, *sim.v])


def test_a_parallelogram_swings_with_the_period_of_its_pendulum():
    sim = robosim.Simulation(Robot.from_shape(shape_with(), LINKS), integrator="rk4")
    sim.q[:3] = 1, -1, 1
    inertia, weight = 2 * (0.02 + 0.25**2) + 2 * 0.5**2, 9.81 * (2 * 0.25 + 2 * 0.5)
    half_period = 2 * np.sqrt(inertia / weight) * ellipk(np.sin(0.5) ** 2)

    sim.step(round(half_period / sim.dt))

    assert_allclose(sim.q, [-1, 1, -1, 0.25], atol=1e-5)  # Half a step from the turning point costs 2e-6.


@pytest.mark.parametrize(
    "change",
    [
        {"parents": (3, 2)},
        {"joint_types": (3, "prismatic")},
        {"joint_axes": (3, (0, -1, 0)), "joint_min_limits": (3, (0, INF, 0)), "joint_max_limits": (3, (0, -0.25, 0))},
        {"joint_axes": (4, (1, 0, 0)), "joint_min_limits": (4, (-INF, 0, 0)), "joint_max_limits": (4, (INF, 0, 0))},
        {"parent_link_from_joint": (1, (0, 0, -0.45))},
        {"parent_link_from_joint": (4, (0.45, 0, 0))},
        {"joint_from_child_link": (3, (-0.6, 0, 0))},
        {"joint_from_child_link": (4, (0, 0, 0.45))},
        {"joint_min_limits": (1, (0, -0.1, 0))},
        {"joint_max_limits": (3, (0, 0.1, 0))},
        {"joint_max_limits": (4, (0, 0.1, 0))},
        {"cycles": (0, (1, 2, "slider"))},
        {
            "cycles": (0, (1, 2, "weld")),
            "joint_axes": (4, (0, 0, 0)),
            "joint_min_limits": (4, (-INF,) * 3),
            "joint_max_limits": (4, (INF,) * 3),
        },
        {"cycles": (0, (2, 1, "hinge"))},
    ],
    ids=lambda change: "{}[{[0]}]".format(*next(iter(change.items()))),
)
def test_the_simulation_follows_the_record_and_not_the_joints(change):
    shape, robot = shape_with(**change), Robot.from_shape(shape_with(), LINKS)
    vars(robot)["shape"] = shape  # Its `Joint`s still say what they said.

    motion = motion_of(robot)

    assert np.abs(motion - motion_of(Robot.from_shape(shape_with(), LINKS))).max() > 0.01
    assert_allclose(motion, motion_of(Robot.from_shape(shape, LINKS)), atol=1e-12)


@pytest.mark.parametrize("name", ["arm", "four_bar", "delta", "quadruped"])
def test_a_loaded_record_gives_the_same_record_again(name):
    loaded = robosim.load(name)

    again = pickle.loads(pickle.dumps(Robot.from_shape(loaded.shape, reversed(loaded.links))))

    assert [link.mass for link in again.links] == [link.mass for link in loaded.links]
    for field in fields(ArticulatedShapeInfo):
        first, second = getattr(loaded.shape, field.name), getattr(again.shape, field.name)
        assert np.allclose(first, second, 0, 1e-14) if isinstance(first, np.ndarray) else first == second


def test_a_robot_built_in_code_can_be_saved(tmp_path):
    robot = Robot.from_shape(shape_with(), LINKS)
    robosim.save(robot, tmp_path / "robot.urdf")

    assert_allclose(motion_of(robosim.load(tmp_path / "robot.urdf")), motion_of(robot), atol=1e-8)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"parents": (1, 2)}, "earlier link"),
        ({"parents": (3, 0)}, "depth-first order, which is 'left', 'bar', 'arm', 'right'"),
        ({"link_names": (3, "bar")}, "a second link is named 'bar'"),
        ({"joint_types": (0, "hinge")}, "one of free, revolute"),
        ({"joint_types": (4, "revolute")}, "each of the 1 cycles"),
        ({"joint_types": (0, "fixed")}, "fixed joint 'left' needs a zero axis"),
        ({"joint_axes": (0, (0, 2, 0))}, "revolute joint 'left' needs a unit axis"),
        ({"joint_axes": (0, (0, 1))}, "joint_axes takes 5×3 numbers"),
        ({"parent_link_from_joint": (2, (0, np.nan, 0))}, "parent_link_from_joint of joint 'right'"),
        ({"joint_max_limits": (3, (0.25, 0.25, 0.25))}, "'arm' must be its limit times its axis"),
        ({"joint_min_limits": (3, (0, 1, 0))}, "lower limit 1 must not be above"),
        ({"cycles": (0, (1, 7, "hinge"))}, "indices of links"),
        ({"cycles": (0, (1, 1, "hinge"))}, "ties 'bar' to itself"),
    ],
)
def test_a_record_that_contradicts_itself_is_refused(change, words):
    with pytest.raises(ValueError, match=words):
        Robot.from_shape(shape_with(**change), LINKS[:3])


@pytest.mark.parametrize("field", ["root_from_links_at_rest", "dof_info"])
def test_a_derived_field_cannot_be_changed_alone(field):
    shape = shape_with()
    with pytest.raises(ValueError, match=f"{field} disagrees"):
        Robot.from_shape(replace(shape, **{field: getattr(shape, field)[::-1]}), LINKS)


@pytest.mark.parametrize(
    ("link", "error", "words"),
    [
        (Link("armm"), KeyError, "did you mean 'arm'"),
        (Link("bar"), ValueError, "given twice"),
        (Link("arm", -1.0), ValueError, "mass of link 'arm'"),
        (Link("arm", 1.0, inertia=np.tri(3)), ValueError, "symmetric"),
        ("arm", TypeError, "robosim.Link"),
    ],
)
def test_a_link_that_cannot_be_used_is_refused(link, error, words):
    with pytest.raises(error, match=words):
        Robot.from_shape(shape_with(), [*LINKS[:3], link])


def test_a_robot_from_its_own_record_keeps_its_reference_positions():
    robot = robosim.loads("""<mujoco><compiler angle="radian"/><worldbody><body><geom size=".1"/>
    <joint axis="0 1 0" ref=".5" range=".3 1"/><body name="tip" pos="1 0 0"><geom size=".1"/>
    <joint type="slide" axis="1 0 0" ref="-.2"/></body></body></worldbody></mujoco>""")
    copy = Robot.from_shape(pickle.loads(pickle.dumps(robot.shape)), robot.links)

    assert copy.rest_pose.tolist() == [0.5, -0.2]
    assert_allclose(
        robosim.Dynamics(copy).link_pose([0.8, 0], "tip")[:3, 3], (1.2 * np.cos(0.3), 0, -1.2 * np.sin(0.3))
    )
    with pytest.raises(ValueError, match="'pin' has no reference"):
        Robot.from_shape(ArticulatedShapeInfo.build(**FIELDS, joint_references=[0, 0, 0, 0, 1]), LINKS)
