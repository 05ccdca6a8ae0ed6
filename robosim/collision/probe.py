"""A workspace that examines pairs of a robot's shapes."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robosim.description import WORLD
from robosim.kernels.language import ONE_WORLD, Lanes
from robosim.kernels.queries.distances import find_collision, list_pairs, measure_pairs
from robosim.kernels.records.mechanism import Body
from robosim.kernels.records.scene import Geom
from robosim.kernels.records.search import Search
from robosim.kernels.records.world import World
from robosim.kernels.workspace import Workspace
from robosim.robot import Robot
from robosim.spatial import Array, inverse
from robosim.tables.build import Flattened
from robosim.tables.pools import BLANK, flat_pose, whole_pose

Pairs = NDArray[np.int64]  # Two geoms a row, the smaller first.


class Nearest(NamedTuple):
    """Where two links are nearest. The first of the `links` has the lower index, and the `normal` points from it."""

    links: tuple[int, int]
    distance: float
    point: Array
    normal: Array
    slop: float


class Points(NamedTuple):
    """For each point, its row among the probe's `pairs`, and two `links`. Its normal points from the first."""

    pairs: NDArray[np.int64]
    links: NDArray[np.int64]
    gaps: Array
    positions: Array
    normals: Array


class Grasp(NamedTuple):
    """A free link, and the link that holds it."""

    part: int
    hand: int
    hand_from_part: Array


def links_of_contacts(workspace: Workspace, contacts: NDArray[np.void]) -> list[tuple[int, int]]:
    """Return the indices of the first and second link of each contact."""
    links = workspace.records(Geom)["link"]
    first, second = (links[workspace.index_of(Geom, contacts[side])].tolist() for side in ("first", "second"))
    return list(zip(first, second, strict=True))


def link_name(robot: Robot, index: int) -> str:
    return WORLD if index == BLANK else robot.links[index].name


class Probe:
    """Whoever uses it holds `lock`."""

    def __init__(self, flat: Flattened, lanes: Lanes = ONE_WORLD) -> None:
        self.flat, self.workspace, self.lock = flat, Workspace(flat.tables, lanes), threading.RLock()
        self.search, self.q = self.workspace.records(Search)[0], self.workspace.lanes(World, "q")[0, :, 0]
        self.output, self.links = self.workspace.reserve("output", 1), np.array(self.workspace.records(Geom)["link"])
        self.pairs = np.zeros((0, 2), np.int64)

    def allowed_pairs(self) -> Pairs:
        """Return those that no filter rules out."""
        self.choose(np.zeros((0, 2), np.int64), 0.0)
        self.workspace.run(list_pairs)
        self.choose(pairs := np.zeros((self.search["pair_count"], 2), np.int64), 0.0)
        self.workspace.run(list_pairs)
        bodies = self.workspace.records(Geom)["body"]
        return pairs[np.lexsort((bodies[pairs[:, 1]], pairs[:, 0]))]

    def choose(self, pairs: Pairs, margin: float, spared: int = 0) -> None:
        """The last `spared` pairs collide only when they overlap, though they are measured within the margin."""
        if pairs is not self.pairs:
            self.workspace.lend(Search, 0, pairs=pairs)
            self.pairs, self.search["pair_count"] = pairs, len(pairs)
        self.search["margin"], self.search["spared"] = margin, spared

    def collides(self, q: Array) -> bool:
        self.q[:] = q
        self.workspace.run(find_collision)
        return bool(self.output.item())

    @property
    def culprit(self) -> tuple[str, str]:
        """The links of the last pair that was found to collide."""
        first, second = sorted(self.links[self.pairs[self.search["culprit"]]].tolist())
        return link_name(self.flat.robot, first), link_name(self.flat.robot, second)

    def measure(self, q: Array) -> NDArray[np.void]:
        """Return the records of the points at which the pairs would touch, until the next call."""
        self.q[:] = q
        self.workspace.run(measure_pairs)
        return self.workspace.contacts()

    def nearest(self, q: Array) -> list[Nearest]:
        """Return the pairs of links that are within the margin, the nearest first."""
        contacts, found = self.measure(q), dict[tuple[int, int], Nearest]()
        contacts = contacts[np.argsort(contacts["gap"].ravel(), kind="stable")]
        gaps, points, normals = (
            contacts["gap"].ravel().tolist(),
            contacts["position"][..., 0],
            contacts["normal"][..., 0],
        )
        for k, (a, b) in enumerate(links_of_contacts(self.workspace, contacts)):
            if (links := (min(a, b), max(a, b))) not in found and gaps[k] <= self.search["margin"]:
                found[links] = Nearest(
                    links, gaps[k], points[k], normals[k] * np.sign(b - a), float(contacts["slop"][k])
                )
        return list(found.values())

    def points(self, q: Array) -> Points:
        """Return all points at which pairs are within the margin. Flat faces have several."""
        contacts = self.measure(q)
        contacts = contacts[contacts["gap"].ravel() <= self.search["margin"]]
        geoms = np.column_stack([self.workspace.index_of(Geom, contacts[side]) for side in ("first", "second")])
        chosen, found = (np.sort(pairs, axis=1) @ (len(self.links), 1) for pairs in (self.pairs, geoms))
        order = np.argsort(chosen)
        places = contacts["gap"].ravel(), contacts["position"][..., 0], contacts["normal"][..., 0]
        return Points(order[np.searchsorted(chosen, found, sorter=order)], self.links[geoms], *places)

    @contextmanager
    def holding(self, grasps: Iterable[Grasp]) -> Iterator[None]:
        """Let free links go with the links that hold them."""
        if not grasps:
            yield
            return
        tree, geoms, bodies = self.flat.tree, self.workspace.records(Geom), self.workspace.records(Body)
        before = geoms["body"].copy(), geoms["frame"].copy()
        on_body = self.workspace.index_of(Body, before[0])
        for part, hand, hand_from_part in grasps:
            X_HP = tree.body_from_link[hand] @ hand_from_part @ inverse(tree.body_from_link[part])
            for geom in np.flatnonzero(on_body == tree.body_of_link[part]):
                geoms["body"][geom] = bodies.ctypes.data + tree.body_of_link[hand] * bodies.itemsize
                geoms["frame"][geom] = flat_pose(X_HP @ whole_pose(geoms["frame"][geom]))
        try:
            yield
        finally:
            geoms["body"], geoms["frame"] = before
