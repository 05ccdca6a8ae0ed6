"""Distances and overlaps, against the shapes' support functions."""

from itertools import combinations_with_replacement

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation

import robosim
from support.contact_scenes import (
    CORNERS,
    FLOOR,
    KINDS,
    free,
    lowest_heights,
    mesh_asset,
    random_quaternion,
    reach,
    shape,
    world,
)

PAIRS = list(combinations_with_replacement(KINDS, 2))
DIRECTIONS = Rotation.random(4000, np.random.default_rng(0)).apply(np.array([0.0, 0.0, 1.0]))


def separation(first, second, q, rank=0):
    """Return the widest slab between two shapes and its normal: their distance, or minus their depth of overlap."""
    R_WA, R_WB = (Rotation.from_quat(q[k : k + 4], scalar_first=True).as_matrix() for k in (3, 10))

    def width(n):
        return n @ (q[7:10] - q[:3]) - reach(first, n @ R_WA) - reach(second, -n @ R_WB)

    n = DIRECTIONS[np.argsort(-width(DIRECTIONS))[rank]]
    for size in (0.1, 1e-3):  # The function has creases, on which one simplex search can stall.
        tangents = np.linalg.svd(n[None])[2][1:]

        def tilted(x, n=n, tangents=tangents):
            return (n + x @ tangents) / np.sqrt(1 + x @ x)

        options = {"initial_simplex": size * np.array([(0, 0), (1, 0), (0, 1)]), "xatol": 1e-8, "fatol": 1e-10}
        n = tilted(minimize(lambda x: -width(tilted(x)), np.zeros(2), method="Nelder-Mead", options=options).x)
    return width(n), n


def two_shapes(first, second, scale=1.0):
    bodies = free("a", (0, 0, 0), shape(first, scale)) + free("b", (scale, 0, 0), shape(second, scale))
    return robosim.Dynamics(world(bodies, mesh_asset(CORNERS * scale)))


def random_poses(rng, apart):
    center = rng.normal(size=3)
    return np.r_[center, random_quaternion(rng), center + apart * rng.choice(DIRECTIONS), random_quaternion(rng)]


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_distances_agree_with_the_widest_slab_at_any_scale(first, second):
    rng = np.random.default_rng(PAIRS.index((first, second)))
    by_scale = {scale: two_shapes(first, second, scale) for scale in (1e-3, 1.0, 100.0)}
    for apart in (0.26, 0.3, 3.0):
        q = random_poses(rng, apart)
        distance, normal = separation(first, second, q)
        for wanted in (distance, 1e-3, 0.0):  # Moving along the normal keeps the nearest points.
            moved = q + np.r_[np.zeros(7), (wanted - distance) * normal, np.zeros(4)]
            for scale, dynamics in by_scale.items():
                scaled = moved * np.tile([scale] * 3 + [1] * 4, 2)
                assert dynamics.distance(scaled, "a", "b") / scale == pytest.approx(wanted, abs=2e-6)
                assert dynamics.distance(scaled, "b", "a") == dynamics.distance(scaled, "a", "b")


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_the_depth_of_an_overlap_is_the_shortest_way_out(first, second):
    rng, dynamics = np.random.default_rng(100 + PAIRS.index((first, second))), two_shapes(first, second)
    for depth in (1e-4, 2e-3, 0.02, 0.06):
        q = random_poses(rng, 0.26)
        distance, normal = separation(first, second, q)
        q[7:10] -= (distance + depth) * normal
        shortest = -max(separation(first, second, q, rank)[0] for rank in range(12 if depth > 0.01 else 1))
        ((*links, overlap),) = dynamics.overlaps(q)

        for reported in (overlap, -dynamics.distance(q, "a", "b")):
            assert reported == pytest.approx(shortest, rel=1e-3, abs=2e-6)
        assert links == ["a", "b"] and dynamics.collides(q)


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_aligned_shapes_are_no_special_case(first, second):
    """Parallel faces and axes give degenerate simplices, and are how files are drawn."""
    dynamics = two_shapes(first, second)
    for axis in np.eye(3)[1:]:
        for gap in (0.1, 1e-6, 0.0, -1e-3):
            q = dynamics.robot.rest_pose.copy()
            q[7:10] = axis * (reach(first, axis) + reach(second, -axis) + gap)
            expected = separation(first, second, q)[0] if "mesh" in (first, second) else gap

            # A depth is an upper bound, but no more than the way by which the shapes went in.
            assert (gap if expected < -1e-4 else expected) - 2e-6 <= dynamics.distance(q, "a", "b") <= expected + 2e-6
            assert dynamics.collides(q) == (expected < -1e-4)


def test_crossing_capsules_overlap_by_both_radii():
    dynamics = two_shapes("capsule", "capsule")
    sim = robosim.Simulation(dynamics.robot, gravity=(0, 0, 0))
    for turned, across in (((1, 1, 0, 0), 0), ((1, 0, 1, 0), 1)):
        sim.q[7:] = 0, 0, 0, *turned

        assert dynamics.distance(sim.q, "a", "b") == pytest.approx(-0.08)
        assert abs(sim.contacts()[0].normal[across]) == pytest.approx(1)


@pytest.mark.parametrize("kind", KINDS)
def test_the_distance_to_a_plane_is_the_height_of_the_lowest_point(kind):
    rng, dynamics = (
        np.random.default_rng(0),
        robosim.Dynamics(world(FLOOR + free("a", (0, 0, 1), shape(kind)), mesh_asset())),
    )
    q = np.array([np.r_[rng.normal(size=3) * 0.2, random_quaternion(rng)] for _ in range(50)])

    assert [dynamics.distance(row, "world", "a") for row in q] == pytest.approx(lowest_heights(kind, q), abs=1e-6)


def test_a_link_of_several_shapes_is_as_near_as_its_nearest():
    dumbbell = '<body name="bar"><freejoint/><geom size="0.1" pos="-1 0 0"/><geom size="0.2" pos="1 0 0"/></body>'
    dynamics = robosim.Dynamics(world(dumbbell + free("ball", (0, 0, 0), 'size="0.1"')))

    assert dynamics.distance(dynamics.robot.rest_pose, "bar", "ball") == pytest.approx(0.7)
    assert dynamics.overlaps(dynamics.robot.rest_pose) == []


def test_the_arm_collides_with_itself_only_when_folded():
    arm = robosim.load("arm")
    dynamics, folded = robosim.Dynamics(arm), arm.configuration({"elbow": 1.5})

    assert not dynamics.collides(arm.rest_pose) and dynamics.collides(folded)
    for first, second, depth in dynamics.overlaps(folded):
        assert dynamics.distance(folded, first, second) == pytest.approx(-depth)
    assert dynamics.distance(arm.configuration({"gripper": 0.03}), "left_finger", "right_finger") == pytest.approx(0.06)


def test_bad_queries_are_refused():
    arm = robosim.load("arm")
    dynamics = robosim.Dynamics(arm)
    with pytest.raises(KeyError, match="forearm"):
        dynamics.distance(arm.rest_pose, "forarm", "hand")
    with pytest.raises(ValueError, match="'tool' has no collision shapes"):
        dynamics.distance(arm.rest_pose, "tool", "hand")
    with pytest.raises(ValueError, match="shape"):
        dynamics.overlaps([0.0])
    with pytest.raises(ValueError, match="finite"):
        dynamics.collides(arm.rest_pose * np.nan)
