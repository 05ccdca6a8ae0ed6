"""Free paths between configurations, and whether a given one is free."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robosim.collision.probe import Grasp, Pairs, Probe
from robosim.collision.proximity import proximity_of
from robosim.kernels.planning.rrt_connect import first_blocked, grow_trees, shorten_path
from robosim.kernels.records.mechanism import Body
from robosim.kernels.records.scene import Geom
from robosim.kernels.records.search import Search, SearchTree
from robosim.model.cache import kept_with
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.tables.pools import BLANK

_FROM_START, _FROM_GOAL, _PATH, _DETOUR = range(4)
_NODES, _QUEUE = 10_000, 1 << 18
_ROUNDS_A_CALL = 64  # Between calls, the clock is read and Ctrl-C is seen.
_STRIDE, _SHORTCUTS = 1.0, 30


class Ranges(NamedTuple):
    """As the fields of these names in `Search`."""

    lower: Array
    upper: Array
    weights: Array
    is_curved: bool


class Blockage(NamedTuple):
    """Two `links` that collide on an `edge`, at this `share` of it. There are none if it could not be decided."""

    edge: int
    share: float
    links: tuple[str, str] | None


@contextmanager
def pathfinder(
    robot: Robot, has_ground: bool, grasps: Sequence[Grasp], mocap_shifts: Array | None
) -> Iterator["Pathfinder"]:
    """Lend the robot's own, with all pairs chosen."""
    proximity = proximity_of(robot, has_ground)
    finder = kept_with(robot, ("paths", has_ground), lambda: Pathfinder(Probe(proximity.probe.flat)))
    probe = finder.probe
    with probe.lock, probe.holding(grasps):
        if mocap_shifts is not None:
            probe.workspace.shift_mocaps(mocap_shifts)
        probe.choose(proximity.pairs, 0.0)
        finder.make_room(len(probe.pairs))
        yield finder


class Pathfinder:
    def __init__(self, probe: Probe) -> None:
        self.probe, self._workspace, self._queue = probe, probe.workspace, 0
        self._trees, size = probe.workspace.records(SearchTree), probe.flat.robot.nq
        self._nodes = [np.empty((_NODES * (1 if tree < _PATH else 4), size)) for tree in range(4)]
        for tree, nodes in enumerate(self._nodes):
            self._workspace.lend(SearchTree, tree, nodes=nodes, parents=np.full(len(nodes), -1))
        self._movers: dict[frozenset[int], NDArray[np.int64]] = {}
        self._workspace.lend(Search, 0, aim=np.empty(size))

    def make_room(self, pairs: int) -> None:
        if self._queue < _QUEUE + 32 * pairs:
            self._queue = _QUEUE + 32 * pairs
            self._workspace.lend(Search, 0, queue=np.empty(self._queue, np.int64))

    def pairs_moved_by(self, moving: frozenset[int]) -> Pairs:
        """Return the chosen pairs that these joints move. The others may well be near, as closed fingers are."""
        probe, tree = self.probe, self.probe.flat.tree
        if moving not in self._movers:
            movers = [BLANK] * (probe.flat.tables.counts.get("Body", 0) + 1)
            for body, (joint, parent) in enumerate(zip(tree.joints, tree.parents, strict=True)):
                movers[body] = body if joint.index in moving else movers[parent]
            self._movers[moving] = np.array(movers)
        of_pairs = self._movers[moving][self._workspace.index_of(Body, self._workspace.records(Geom)["body"])][
            probe.pairs
        ]
        return np.compress(of_pairs[:, 0] != of_pairs[:, 1], probe.pairs, axis=0)

    def blockage(self, waypoints: Array) -> Blockage | None:
        """Return the first on the straight lines between these configurations."""
        if self.probe.collides(waypoints[0]):
            return Blockage(0, 0.0, self.probe.culprit)
        room = self._nodes[_PATH]
        for start in range(0, len(waypoints) - 1, _NODES):
            part = waypoints[start : start + _NODES + 1]
            room[: len(part)], self._trees["count"][_PATH] = part, len(part)
            if (edge := self._workspace.entry(first_blocked)(self._workspace.address)) >= 0:
                share = float(self.probe.search["share"])
                return Blockage(start + edge, max(share, 0.0), self.probe.culprit if share >= 0 else None)
        return None

    def find(
        self, start: Array, goal: Array, ranges: Ranges, seed: int, rounds: int, timeout: float
    ) -> tuple[Array | None, float]:
        """Return the waypoints of a short path between two free configurations, and what is left of `timeout` in s.

        There are none if it is not found within the time, or within so many `rounds`.
        """
        workspace, search = self._workspace, self.probe.search
        grow, shorten = workspace.entry(grow_trees), workspace.entry(shorten_path)
        workspace.lend(Search, 0, lower=ranges.lower, upper=ranges.upper, weights=ranges.weights)
        search["is_curved"], search["stride"], search["random"] = ranges.is_curved, _STRIDE, seed % (1 << 62)
        self._nodes[_FROM_START][0], self._nodes[_FROM_GOAL][0], self._trees["count"] = start, goal, 1
        self.probe.q[:], deadline = start, time.perf_counter() + timeout  # Compiling does not count.
        for _ in range(0, rounds, _ROUNDS_A_CALL):
            if grow(workspace.address, _ROUNDS_A_CALL):
                return self._nodes[_PATH][: shorten(workspace.address, _SHORTCUTS)].copy(), 0.0
            if time.perf_counter() > deadline:
                break
        return None, deadline - time.perf_counter()
