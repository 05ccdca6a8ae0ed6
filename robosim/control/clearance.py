"""How far apart the links of a scene are and stay, while some of its joints move."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from robosim.collision.paths import Blockage, Pathfinder
from robosim.collision.probe import Pairs, Points, link_name
from robosim.collision.proximity import proximity_of
from robosim.control.holding import links_with, loose_parts
from robosim.control.scene import Scene
from robosim.spatial import Array
from robosim.tables.kinds import GeomKind

SPARE = 1e-4  # In m. A solution aims to be this much clearer than it must, and shapes that are nearer touch.
_SUNK = 1e-3  # In m: how deep a part may lie in what it rests on, as it does under soft contact.
_STRIDE = 0.005  # In rad or m: shapes that touch are looked at so often.
_LEVEL = 1e-4

Mask = NDArray[np.bool_]


class Clearance:
    """`pairs` are those that the `moving` joints can bring nearer, or else the `counted` ones. They keep a `margin`.

    Left out are a held part and its hand, and a floor and what only moves along it. Links that start within the
    margin, and that are built to be so near, need only not collide.
    """

    def __init__(self, scene: Scene, moving: frozenset[int], margin: float, counted: Iterable[int] = ()) -> None:
        self.scene, self.moving, self.margin = scene, moving, margin
        with scene.pathfinder() as finder:
            self._links, self.pairs = finder.probe.links, finder.pairs_moved_by(moving.union(counted))
            self._is_spared = np.zeros(len(self.pairs), dtype=bool)
            for part, hand, _ in scene.grasps:
                self.leave_out(links_with(scene.robot, part), links_with(scene.robot, hand))
            finder.probe.choose(self.pairs, margin + SPARE)
            if finder.probe.collides(scene.start):
                self._spare(finder)

    def leave_out(self, ones: Iterable[int], others: Iterable[int]) -> None:
        """Stop looking at the pairs between these links and those."""
        links = self._links[self.pairs]
        is_between = np.isin(links, list(ones)) & np.isin(links[:, ::-1], list(others))
        self._keep(np.flatnonzero(~is_between.any(axis=1)))

    @contextmanager
    def finder(self, margin: float, chosen: Mask | None = None) -> Iterator[Pathfinder]:
        with self.scene.pathfinder() as finder:
            pairs, is_spared = (own if chosen is None else own[chosen] for own in (self.pairs, self._is_spared))
            finder.probe.choose(pairs, margin, int(is_spared.sum()))
            yield finder

    @cached_property
    def of_hands(self) -> Mask:
        """Which pairs have a held part in them, or a link of its hand."""
        return self._have(link for grasp in self.scene.grasps for link in grasp[:2])

    def is_kept(self, q: Array, chosen: Mask | None = None) -> bool:
        with self.finder(self.margin, chosen) as finder:
            return not finder.probe.collides(q)

    def fault(self, q: Array, spared: Mask | bool) -> str:
        """Say which links collide or are within the margin. The pairs that are `spared` need only not collide."""
        gaps, is_spared = self.gaps(q), np.broadcast_to(spared, len(self.pairs))
        rests = is_spared & self._of_parts & (gaps > -_SUNK)
        for margin, chosen in ((0.0, ~rests), (self.margin, ~is_spared)):
            with self.finder(margin, chosen) as finder:
                if finder.probe.collides(q):
                    first, second = finder.probe.culprit
                    return f"{first!r} and {second!r} {f'are within {margin:g} m' if margin else 'collide'}"
        return ""

    def points(self, q: Array, within: float, chosen: Mask | None = None) -> Points:
        """Return where pairs have less than so many m to spare. For a held part, its hand is named."""
        with self.finder(self.margin + SPARE + within, chosen) as finder:
            points = finder.probe.points(q)
        points = points if chosen is None else points._replace(pairs=np.flatnonzero(chosen)[points.pairs])
        is_near = points.gaps <= self._margins[points.pairs] + SPARE + within
        return self._on_hands(Points._make(column[is_near] for column in points))

    def gaps(self, q: Array) -> Array:
        """Return the distance of each pair that has nothing to spare, and infinity for the others."""
        points, gaps = self.points(q, 0.0), np.full(len(self.pairs), math.inf)
        np.minimum.at(gaps, points.pairs, points.gaps)
        return gaps

    def rooms(self, q: Array, within: float, chosen: Mask | None = None) -> tuple[Array, Array]:
        """Return the room in m at each of the `points`, and the rows (nv) that take `v` to its rate."""
        points, robot, dynamics = self.points(q, within, chosen), self.scene.robot, self.scene.dynamics
        rates = np.zeros((len(points.gaps), robot.nv))
        for link in (robot.links[index] for index in np.unique(points.links) if index >= 0):
            pushes = points.normals * ((points.links == link.index) @ (-1.0, 1.0))[:, None]
            levers = points.positions - dynamics.link_pose(q, link.name)[:3, 3]
            rates += np.hstack([pushes, np.cross(levers, pushes)]) @ dynamics.jacobian(q, link.name)
        return points.gaps - self._margins[points.pairs] - SPARE, rates

    def blockage(self, waypoints: Array) -> Blockage | None:
        """Return the first on the lines through these. Pairs within the margin at an end need only not collide."""
        gaps = np.minimum(self.gaps(waypoints[0]), self.gaps(waypoints[-1]))
        is_near, rests = gaps < self._margins, (gaps < SPARE) & self._of_parts
        found = [self._swept(waypoints, self.margin, ~is_near & ~rests), self._swept(waypoints, 0.0, is_near & ~rests)]
        found += [self._swept_from_rest(waypoints, np.arange(len(gaps)) == pair) for pair in np.flatnonzero(rests)]
        return min(filter(None, found), key=lambda blockage: blockage[:2], default=None)

    def blockage_of_step(self, start: Array, end: Array) -> Blockage | None:
        """Pairs that are within the margin at the start must come no nearer."""
        gaps, line = self.gaps(start), np.array([start, end])
        is_near, is_apart = gaps < self._margins, gaps > SPARE
        if blockage := self._swept(line, self.margin, ~is_near):
            return blockage
        if blockage := self._swept(line, gaps[is_apart].min(initial=self.margin) - SPARE, is_near & is_apart):
            return blockage
        touches = is_near & ~is_apart
        sinks = touches & (self.gaps(end) < gaps - SPARE) if touches.any() else touches
        return Blockage(0, 1.0, self._names(sinks)) if sinks.any() else None

    @property
    def _margins(self) -> Array:
        return np.where(self._is_spared, 0.0, self.margin)

    def _spare(self, finder: Pathfinder) -> None:
        """Of the pairs that start too near, leave out the floors, and take the margin from those that are built so."""
        scene, points = self.scene, finder.probe.points(self.scene.start)
        near = self.pairs[points.pairs] @ (keys := (len(self._links), 1))
        self._keep(np.delete(np.arange(len(self.pairs)), self._floors(finder, self._on_hands(points))))
        if self.margin and np.isin(self.pairs @ keys, near).any():
            close = proximity_of(scene.robot, scene.ground).built_close(self.margin) @ keys
            self._is_spared = np.isin(self.pairs @ keys, np.intersect1d(close, near))
            self._keep(np.argsort(self._is_spared, kind="stable"))

    def _keep(self, rows: NDArray[np.int64]) -> None:
        self.pairs, self._is_spared = self.pairs[rows], self._is_spared[rows]

    def _swept(self, waypoints: Array, margin: float, chosen: Mask) -> Blockage | None:
        if not chosen.any():
            return None
        with self.finder(margin, chosen) as finder:
            return finder.blockage(waypoints)

    def _swept_from_rest(self, waypoints: Array, pair: Mask) -> Blockage | None:
        """While a part touches something, its depth is sampled. From where it leaves to where it lands, it is swept."""
        ends, last = [], len(waypoints) - 1
        for way in (waypoints, waypoints[::-1]):
            with self.finder(SPARE, pair) as finder:
                for edge, share, q in self._along(way):
                    place = edge + share if way is waypoints else last - edge - share
                    if not len(gaps := finder.probe.points(q).gaps):
                        ends.append((place, q))
                        break
                    if gaps.min() < -_SUNK:
                        return _at(place, last, self._names(pair))
                else:
                    return None
        (leaves, first), (lands, final) = ends
        inner = np.arange(math.floor(leaves) + 1, math.ceil(lands))
        if not (found := self._swept(np.vstack([first, waypoints[inner], final]), 0.0, pair)):
            return None
        places = [leaves, *inner, lands]
        return _at(float(np.interp(found.edge + found.share, range(len(places)), places)), last, found.links)

    def _along(self, waypoints: Array) -> Iterator[tuple[int, float, Array]]:
        space = self.scene.dynamics._space
        for edge, (start, end) in enumerate(pairwise(waypoints)):
            yield edge, 0.0, start
            count = math.ceil(np.abs(end - start).max() / _STRIDE)
            for share in (step / count for step in range(1, count)):
                yield edge, share, space.integrate(start, share * space.difference(start, end))
        yield len(waypoints) - 1, 0.0, waypoints[-1]

    def _floors(self, finder: Pathfinder, points: Points) -> list[int]:
        """Return the pairs with a level plane between them, of which neither can rise, sink or tilt."""
        robot, probe, q = self.scene.robot, finder.probe, self.scene.start
        dofs = [robot.joints[index].v_index + k for index in self.moving for k in range(robot.joints[index].nv)]
        is_convex = (probe.flat.tables.values("Solid", "kind") != GeomKind.TRIANGLES)[self.pairs].all(axis=1)
        level = [
            link
            for link in np.unique(points.links)
            if link < 0 or (np.abs(self.scene.dynamics.jacobian(q, robot.links[link].name)[2:5, dofs]) < _LEVEL).all()
        ]
        is_flat = (np.abs(points.normals[:, :2]) < _LEVEL).all(axis=1) & (points.gaps > -_SUNK)
        is_floor = is_flat & np.isin(points.links, level).all(axis=1) & is_convex[points.pairs]
        return sorted({*points.pairs[is_floor].tolist()} - {*points.pairs[~is_floor].tolist()})

    def _on_hands(self, points: Points) -> Points:
        for part, hand, _ in self.scene.grasps:
            points.links[np.isin(points.links, links_with(self.scene.robot, part))] = hand
        return points

    @cached_property
    def _of_parts(self) -> Mask:
        return self._have([*loose_parts(self.scene.robot), *(grasp.part for grasp in self.scene.grasps)])

    def _have(self, links: Iterable[int]) -> Mask:
        whole = [other for link in links for other in links_with(self.scene.robot, link)]
        return np.asarray(np.isin(self._links[self.pairs], whole).any(axis=1))

    def _names(self, chosen: Mask) -> tuple[str, str]:
        pair: Pairs = self.pairs[chosen.argmax()]
        first, second = sorted(self._links[pair].tolist())
        return link_name(self.scene.robot, first), link_name(self.scene.robot, second)


def _at(place: float, edges: int, links: tuple[str, str] | None) -> Blockage:
    edge = max(min(int(place), edges - 1), 0)
    return Blockage(edge, place - edge, links)
