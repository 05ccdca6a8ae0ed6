"""Mobility is right where counting constraints is not."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import robosim
from robosim.model.configurations import ConfigurationSpace
from robosim.model.kinematics import jacobian, link_poses
from robosim.model.mobility import free_motions, mobility
from support.urdf_samples import EVERYTHING, LOOPS, parallelogram

FOUR_BAR = parallelogram(LOOPS["URDF+"])


@pytest.mark.parametrize(("name", "expected"), [("arm", 7), ("four_bar", 1), ("delta", 3), ("cartpole", 2)])
def test_bundled_robots(name, expected):
    assert mobility(robosim.load(name)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (FOUR_BAR.replace('"0 0 0.5"', '"0.5 0 0"'), 1),
        (FOUR_BAR.replace('"0 0 0.5"', '"0 0 5e-5"').replace('"1 0 0"', '"1e-4 0 0"'), 1),
        (FOUR_BAR.replace('<origin xyz="0 0 0.5"/><axis', '<origin xyz="0 0 0.5" rpy="4e-6 0 0"/><axis'), 1),
        (FOUR_BAR.replace('name="shut" type="revolute"', 'name="shut" type="fixed"'), 0),
    ],
    ids=["folded flat", "tiny", "rounded angles", "welded"],
)
def test_four_bars(text, expected):
    assert mobility(robosim.loads(text)) == expected


def test_a_floating_base_adds_six():
    assert mobility(robosim.loads(FOUR_BAR, base="floating")) == 7


def test_a_parallelogram_can_only_shear():
    motions = free_motions(robosim.loads(FOUR_BAR))

    assert_allclose(motions[:, 0] * np.sign(motions[0, 0]), np.array([1, -1, 1]) / np.sqrt(3), atol=1e-8)


def test_the_jacobian_is_the_rate_of_a_points_position():
    robot, rng = robosim.loads(EVERYTHING, base="floating"), np.random.default_rng(0)
    displaced = ConfigurationSpace(robot).integrate
    q, v = displaced(robot.rest_pose, rng.normal(size=robot.nv)), rng.normal(size=robot.nv)
    poses, point, h = link_poses(robot, q), (0.1, 0.2, 0.3, 1), 1e-6

    ahead, behind = (link_poses(robot, displaced(q, step * v)) @ point for step in (h, -h))

    for link in range(len(robot.links)):
        velocity = jacobian(robot, poses, link, poses[link, :3] @ point)[:3] @ v
        assert_allclose(velocity, (ahead - behind)[link, :3] / (2 * h), atol=1e-7)
