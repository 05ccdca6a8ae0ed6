"""Distances and overlaps between links, at one configuration or many."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from robosim.collision.overlapping import always_overlapping, built_close
from robosim.collision.probe import Nearest, Pairs, Probe, link_name
from robosim.description import WORLD
from robosim.kernels.queries.distances import find_collision
from robosim.kernels.queries.transfers import evaluate_worlds
from robosim.kernels.records.world import World
from robosim.kernels.workspace import Copy, best_lanes
from robosim.model.cache import kept_with
from robosim.robot import Robot
from robosim.runtime.threads import share, split
from robosim.spatial import Array
from robosim.tables.build import for_distances
from robosim.tables.ignored_pairs import ignored_pairs
from robosim.tables.kinds import GeomKind
from robosim.tables.pools import BLANK
from robosim.tables.settings import Settings

_POSES_WORTH_A_THREAD, _POSES_A_JOB = 500, 20_000


def proximity_of(robot: Robot, has_ground: bool) -> "Proximity":
    """Return one that is shared, and whose mocap links therefore stay at rest."""
    return kept_with(robot, ("proximity", has_ground), lambda: Proximity(robot, has_ground))


class Proximity:
    """`pairs` are the geoms that count: all but those that a filter rules out, and those of links that `overlap`."""

    def __init__(self, robot: Robot, has_ground: bool) -> None:
        flat = kept_with(robot, ("distances", has_ground), lambda: for_distances(robot, has_ground))
        self._robot, self._has_ground, self.probe = robot, has_ground, Probe(flat)
        self._allowed = self.probe.allowed_pairs()
        self._idle: list[Probe] = []
        self._shifts: Array | None = None
        self._close = 0.0, self._allowed[:0]

    @cached_property
    def overlap(self) -> set[tuple[int, int]]:
        with self.probe.lock:
            return kept_with(self._robot, "overlap", lambda: always_overlapping(self.probe, self._allowed))

    @cached_property
    def pairs(self) -> Pairs:
        links = np.sort(self.probe.links[self._allowed], axis=1).tolist()
        return np.compress([tuple(pair) not in self.overlap for pair in links], self._allowed, axis=0)

    def built_close(self, margin: float) -> Pairs:
        with self.probe.lock:
            if self._close[0] != margin:
                self._close = margin, built_close(self.probe, self.pairs, margin)
            return self._close[1]

    def shift_mocaps(self, shifts: Array) -> None:
        with self.probe.lock:
            self._shifts = shifts
            self.probe.workspace.shift_mocaps(shifts)

    def between(self, q: Array, first: str, second: str) -> Nearest:
        """Measure between any two links."""
        return self._nearest(q, self.pairs_between(first, second), 1e100)[0]

    def pairs_between(self, first: str, second: str) -> Pairs:
        ones, others = (self._geoms_of(name) for name in (first, second))
        pairs = np.stack(np.meshgrid(ones, others), axis=-1).reshape(-1, 2)
        kinds, radii = (self.probe.flat.tables.values("Solid", field)[pairs] for field in ("kind", "radius"))
        pairs = np.take_along_axis(pairs, radii.argsort(axis=1), axis=1)[kinds.max(axis=1) > GeomKind.PLANE]
        if not len(pairs):
            raise ValueError(
                f"{first!r} and {second!r} have only planes and fixed concave meshes, which are not compared; "
                "with_concave_shapes(link, concave=False) gives a link its hulls"
            )
        return np.asarray(pairs)

    def within(self, q: Array, distance: float) -> list[Nearest]:
        return self._nearest(q, self.pairs, distance)

    def overlaps(self, q: Array) -> list[tuple[str, str, float]]:
        found = sorted(
            (near.links, -near.distance) for near in self._nearest(q, self._allowed, 0.0) if near.distance < -near.slop
        )
        return [(link_name(self._robot, a), link_name(self._robot, b), depth) for (a, b), depth in found]

    def collides(self, q: Array, margin: float) -> bool:
        with self.probe.lock:
            self.probe.choose(self.pairs, margin)
            return self.probe.collides(q)

    def collide(self, rows: Array, margin: float, threads: int) -> NDArray[np.bool_]:
        """Do `collides` for each row, in lanes."""
        found, pairs = np.empty((len(rows), 1)), self.pairs

        def work(jobs: Iterator[range], _: object) -> None:
            try:
                probe = self._idle.pop()
            except IndexError:
                probe = Probe(self.probe.flat, best_lanes())
                probe.workspace.set_operation(find_collision)
            workspace = probe.workspace
            if self._shifts is not None:
                workspace.shift_mocaps(self._shifts)
            probe.choose(pairs, margin)
            workspace.connect("loads", [Copy(workspace.lanes(World, "q"), rows)])
            workspace.connect("stores", [Copy(probe.output, found)])
            for job in jobs:
                workspace.assign(first_world=job.start, last_world=job.stop)
                workspace.run(evaluate_worlds)
            workspace.disconnect()
            self._idle.append(probe)

        threads = min(threads, 1 + len(rows) // _POSES_WORTH_A_THREAD)
        share(split(len(rows), threads, best_lanes().width, _POSES_A_JOB), threads, work)
        return found[:, 0] > 0

    def ignored(self) -> dict[tuple[str, str], str]:
        settings = Settings(self_collision=True, ground=self._has_ground)
        return ignored_pairs(self.probe.flat.tree, settings, self.overlap, "always overlapping")

    def _nearest(self, q: Array, pairs: Pairs, margin: float) -> list[Nearest]:
        with self.probe.lock:
            self.probe.choose(pairs, margin)
            return self.probe.nearest(q)

    def _geoms_of(self, name: str) -> NDArray[np.int64]:
        is_world = name == WORLD and WORLD not in self._robot.shape.link_names
        if not len(geoms := np.flatnonzero(self.probe.links == (BLANK if is_world else self._robot.link(name).index))):
            raise ValueError(f"link {name!r} has no collision shapes")
        return geoms
