"""The pairs of links that overlap in every pose within the limits, or that are built to be near."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from robosim.collision.probe import Pairs, Probe
from robosim.description.topology import lineage
from robosim.kernels.planning.steering import close_loops
from robosim.kernels.records.search import Search
from robosim.model.configurations import ConfigurationSpace
from robosim.model.core import with_mimics_following
from robosim.spatial import Array

_POSES, _POSES_FOR_A_MARGIN = 400, 32
_STRIDE_OF_A_LOOP = 0.3  # In radians.


def always_overlapping(probe: Probe, pairs: Pairs) -> set[tuple[int, int]]:
    """Only links of one collision group count, since MJCF's authors set their own filters."""
    groups = np.array([link.collision_group or "" for link in probe.flat.robot.links] + [""])[probe.links[pairs]]
    pairs = pairs[(groups[:, 0] == groups[:, 1]) & (groups[:, 0] != "")]
    left = {(first, second) for first, second in np.sort(probe.links[pairs], axis=1).tolist()}
    for q in _poses(probe) if left else ():
        probe.choose(pairs, 1e-5)
        if (now := {near.links for near in probe.nearest(q) if near.distance < near.slop}) != left:
            left, pairs = now, pairs[[tuple(sorted(links)) in now for links in probe.links[pairs].tolist()]]
        if not left:
            break
    return left


def built_close(probe: Probe, pairs: Pairs, margin: float) -> Pairs:
    """Return the pairs that are within the margin in every pose, as a shoulder and its table are.

    Between the links of one tree, such as the housings of a wrist, most poses are enough.
    """
    parents, counts = probe.flat.robot.shape.parents, np.zeros(len(pairs))
    trees = np.array([[*lineage(parents, link)][-1] for link in range(len(parents))] + [-1])[probe.links[pairs]]
    probe.choose(pairs, margin)
    for q in islice(_poses(probe), _POSES_FOR_A_MARGIN):
        counts[probe.points(q).pairs] += 1
    shares = counts / _POSES_FOR_A_MARGIN
    return np.compress(np.where(trees[:, 0] == trees[:, 1], shares > 0.5, shares == 1), pairs, axis=0)


def _poses(probe: Probe) -> Iterator[Array]:
    """Yield seeded poses. In half of them, each joint is at a limit. A linkage wanders in short steps."""
    robot, random = probe.flat.robot, np.random.default_rng(0)
    space = ConfigurationSpace(robot)
    lower, upper = np.sort(space.bounds, axis=0)
    is_limited, q = np.isfinite(lower) & np.isfinite(upper), np.clip(robot.rest_pose, lower, upper)
    low, high = np.where(is_limited, [lower, upper], 0.0)
    if robot.shape.cycles:
        probe.workspace.lend(Search, 0, weights=np.ones(robot.nq))
    for count in range(_POSES):
        step, shares = random.uniform(-1, 1, robot.nv), random.random(robot.nq)
        if robot.shape.cycles:
            yield q
            probe.q[:] = space.integrate(q, _STRIDE_OF_A_LOOP * step)
            q = probe.q.copy() if probe.workspace.entry(close_loops)(probe.workspace.address) else q
        else:
            inside = low + (high - low) * (shares.round() if count % 2 else shares)
            q = np.where(is_limited, inside, np.clip(space.integrate(q, np.pi * step), lower, upper))
            yield with_mimics_following(robot, q) if robot.couplings else q
