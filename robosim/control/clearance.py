"""Inverse kinematics that keeps away from obstacles."""

from collections.abc import Mapping

import numpy as np

from robosim.collision.paths import pathfinder
from robosim.control.search_space import SearchSpace
from robosim.control.tasks import Goal
from robosim.spatial import Array

_SPARE = 1e-4  # A solution aims to be this much clearer than it must, in m.


class Clearance:
    """Links that are `held` go with their hands, as they are in `start`."""

    def __init__(self, space: SearchSpace, margin: float, ground: bool, held: Mapping[int, int], start: Array) -> None:
        self._space, self._margin, self._ground, self._held, self._start = space, margin, ground, held, start

    def is_kept(self, q: Array) -> bool:
        with pathfinder(self._space.robot, self._ground, self._held, self._start) as finder:
            if finder.probe.collides(q):
                return False
            finder.narrow(self._space.joints, self._margin)
            return not (self._margin and finder.probe.collides(q))

    def rooms(self, q: Array, within: float) -> tuple[Array, Array]:
        """Return the room of each pair that has less than this many m, and how a step changes it; both in reaches."""
        space, wanted = self._space, self._margin + _SPARE
        with pathfinder(space.robot, self._ground, self._held, self._start) as finder:
            finder.narrow(space.joints, wanted + within)
            found = finder.probe.nearest(q)
        body_of = finder.probe.flat.tree.body_of_link
        hands = {body_of[thing]: hand for thing, hand in self._held.items()}
        movers = [near._replace(links=tuple(hands.get(body_of[k], k) for k in near.links)) for near in found]  # type: ignore[arg-type]
        gradients = np.reshape([space.dynamics._described(q, near).gradient for near in movers], (-1, space.robot.nv))
        rooms = np.array([near.distance - wanted for near in found])
        return rooms / space.reach, gradients[:, space.dofs] * space.scales / space.reach


class ClearGoal:
    """A goal with one more row for each pair of links that is too near."""

    def __init__(self, goal: Goal, clearance: Clearance) -> None:
        self._goal, self._clearance, self.good_enough, self.inertia = goal, clearance, goal.good_enough, goal.inertia
        self._known: dict[bytes, tuple[Array, Array]] = {}

    def residual(self, q: Array) -> Array:
        return np.concatenate([self._goal.residual(q), -self._rooms(q)[0]])

    def jacobian(self, q: Array) -> Array:
        return np.concatenate([self._goal.jacobian(q), self._rooms(q)[1]])

    def _rooms(self, q: Array) -> tuple[Array, Array]:
        return self._known.get(key := q.tobytes()) or self._known.setdefault(key, self._clearance.rooms(q, 0.0))
