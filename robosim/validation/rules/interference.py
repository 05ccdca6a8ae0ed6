"""Which of a robot's own links penetrate each other, in many poses at once. Depths are sampled."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robosim.description import Link
from robosim.description.registry import Aspect
from robosim.geometry import Shape
from robosim.geometry.shapes import masks_meet
from robosim.model.kinematics import link_poses
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.validation.rules.extents import around
from robosim.validation.rules.mimics import curve_of, mimics_in_order
from robosim.validation.rules.subject import Subject

Pair = tuple[Link, Link]
_MOST_SHAPE_PAIRS = 400  # Of two links. More are a mesh that was cut into pieces, and take too long.


class Interference:
    """MJCF's meshes collide as their hulls. Those of other formats count by their triangles, as in MoveIt."""

    def __init__(self, subject: Subject, robot: Robot) -> None:
        self._subject, self._robot = subject, robot
        self._as_hulls = subject.reading.format == "mjcf"
        self._excluded = set(map(frozenset, subject.description.excluded_contacts))
        self._shapes = {
            link: shapes
            for link in subject.links
            if not subject.doubts.cover(link.name, Aspect.SHAPES)
            and (shapes := [shape for shape in link.collisions if subject.extents[shape]])
        }
        self._scalar = [joint for joint in subject.tree if joint.nv == 1]
        self.home = robot.rest_pose.copy()
        for joint in self._scalar:
            if joint.lower < joint.upper:
                self.home[joint.q_index] = min(max(joint.reference, joint.lower), joint.upper)
        self.at_home = self.poses(self.home[None])
        self._balls = {link: self._ball_around(shapes) for link, shapes in self._shapes.items()}

    @property
    def links(self) -> list[Link]:
        """Those with collision shapes that can be relied on."""
        return list(self._shapes)

    def poses(self, q: Array) -> Array:
        """Return the links' poses (n×L×4×4) at positions `q` (n×nq), with the mimics following."""
        q = q.copy()
        for mimic in mimics_in_order(self._robot):
            follower, leader = (self._robot.joint(str(name)).q_index for name in (mimic.follower, mimic.leader))
            q[:, follower] = curve_of(mimic)(q[:, leader])
        return link_poses(self._robot, q)

    def samples(self, count: int) -> Array:
        """Return seeded positions (count×nq) within the limits. In half, each joint is at a limit or at home."""
        random, q = np.random.default_rng(0), np.tile(self.home, (count, 1))
        for joint in (j for j in self._scalar if j.lower < j.upper and j.name not in self._subject.on_loops):
            home = self.home[joint.q_index]
            lower, upper = max(joint.lower, home - math.pi), min(joint.upper, home + math.pi)
            q[:, joint.q_index] = random.uniform(lower, upper, count)
            q[1::2, joint.q_index] = random.choice([lower, home, upper], count // 2)
        return q

    def near(self, firsts: list[Link], seconds: list[Link], poses: Array) -> Iterator[Pair]:
        """Yield the pairs that may collide, and whose bounding spheres meet in one of the poses."""
        centers = np.array([poses[:, link.index, :3] @ self._balls[link].center for link in seconds])
        radii = np.array([[self._balls[link].radius] for link in seconds])
        for first in firsts if seconds else ():
            center, radius = self._balls[first]
            gaps = np.linalg.norm(centers - poses[:, first.index, :3] @ center, axis=2) - radii - radius
            close = (seconds[index] for index in np.flatnonzero(gaps.min(axis=1) < 0))
            yield from ((first, second) for second in close if self._may_collide(first, second))

    def depths(self, pair: Pair, poses: Array, is_rough: bool = False) -> Array:
        """Return how deep two links penetrate in each of the poses, in m; 0 where they are apart.

        A rough answer errs high, and does not wait for SciPy to be imported.
        """
        X_WA, X_WB = (poses[:, link.index] for link in pair)
        X_AB, X_BA = np.asarray(np.linalg.solve([X_WA, X_WB], [X_WB, X_WA]), float)
        deepest = np.zeros(len(poses))
        for a, b in self._shape_pairs(*pair):
            if (close := self._boxes_meet(a, b, X_AB) & self._boxes_meet(b, a, X_BA)).any():
                both_ways = [self._sunk(a, b, X_AB[close], is_rough), self._sunk(b, a, X_BA[close], is_rough)]
                # A pin in a fork is within the fork's hull, but no point of the fork is within the pin.
                are_convex = self._as_hulls or not (a.mesh or b.mesh)
                deepest[close] = np.maximum(deepest[close], (np.max if are_convex else np.min)(both_ways, axis=0))
        return deepest

    def _shape_pairs(self, first: Link, second: Link) -> list[tuple[Shape, Shape]]:
        if len(self._shapes[first]) * len(self._shapes[second]) > _MOST_SHAPE_PAIRS:
            return []
        pairs = product(self._shapes[first], self._shapes[second])
        return [(a, b) for a, b in pairs if masks_meet(a.surface, b.surface)]

    def _may_collide(self, first: Link, second: Link) -> bool:
        ours, theirs = (self._subject.body_of[link.index] for link in (first, second))
        is_adjacent = self._parent_body(ours) == theirs or self._parent_body(theirs) == ours
        if self._as_hulls:  # In MJCF, a link does collide with a parent that is fixed to the world.
            is_adjacent &= min(ours, theirs) >= 0 and self._subject.description.options.filters_parent_contacts
        return ours != theirs and not is_adjacent and frozenset((first.name, second.name)) not in self._excluded

    def _parent_body(self, body: int) -> int:
        """Return the body that carries this one, passing over those that only join two joints."""
        subject = self._subject
        while body >= 0:
            body = subject.body_of[subject.parents[body]] if subject.parents[body] >= 0 else -1
            links = subject.bodies.get(body, [])
            if any(not link.is_filler if self._as_hulls else link.collisions for link in links):
                break
        return body

    def _boxes_meet(self, a: Shape, b: Shape, X_AB: Array) -> NDArray[np.bool_]:
        ours, theirs = self._subject.extents[a], self._subject.extents[b]
        assert ours is not None
        assert theirs is not None
        apart = X_AB[:, :3, :3] @ (theirs.low + theirs.high) + 2 * X_AB[:, :3, 3] - (ours.low + ours.high)
        reach = np.abs(X_AB[:, :3, :3]) @ (theirs.high - theirs.low) + (ours.high - ours.low)
        return np.asarray((np.abs(apart) < reach).all(axis=1))

    def _sunk(self, a: Shape, b: Shape, X_AB: Array, is_rough: bool) -> Array:
        """Return how deep the points of `b` lie in the hull of `a`."""
        ours, theirs = self._subject.solid(a), self._subject.solid(b)
        planes = ours.planes if is_rough else ours.hull_planes
        points = theirs.hull_points if self._as_hulls else theirs.surface_points
        columns = np.vstack([points.T, np.ones(len(points))])
        return np.array([-(planes @ X @ columns).max(axis=0).min() for X in X_AB])

    def _ball_around(self, shapes: list[Shape]) -> "_Ball":
        whole = around([extent for shape in shapes if (extent := self._subject.extents[shape])])
        return _Ball(np.append((whole.low + whole.high) / 2, 1.0), whole.diagonal / 2)


class _Ball(NamedTuple):
    center: Array  # Homogeneous.
    radius: float
