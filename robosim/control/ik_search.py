"""The search for a configuration that meets some tasks, from one guess after another."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from robosim.control.clearance import Clearance, Mask
from robosim.control.descent import Descent
from robosim.control.scene import Scene
from robosim.control.search_space import SearchSpace, search_space
from robosim.control.targets import Configuration, configuration_from
from robosim.control.tasks import Goal, MassTask, Task, Weights
from robosim.description.topology import subtree_of
from robosim.model.variants.arguments import listed, within
from robosim.robot import Robot
from robosim.spatial import Array

# A descent ends when a few steps leave more than this share of the squared error.
WORTH_GOING_ON, _WORTH_POLISHING = 0.8, 0.9999
_POSTURE_ROUNDS, _POSTURE_DAMPING, _POSTURE_STRIDE = 40, 1e-4, 0.3


@dataclass(frozen=True, slots=True, eq=False)
class IKResult:
    """What `inverse_kinematics` found.

    `q` (nq) is the solution or, without `success`, the nearest miss. `position_error` (m) and `rotation_error`
    (rad) are the largest that any link is left with. True in a condition if there is `success`.
    """

    q: Array
    success: bool
    position_error: float
    rotation_error: float

    @property
    def error(self) -> float:
        """The larger of `position_error` and `rotation_error`."""
        return max(self.position_error, self.rotation_error)

    def __bool__(self) -> bool:
        return self.success


class Search:
    """It aims at a miss below `precision`, and accepts one within `tolerance`: in m, and in rad.

    While it `sets_down`, held parts and their hands need only not collide.
    """

    def __init__(
        self,
        scene: Scene,
        tasks: list[Task],
        joints: Iterable[str] | None,
        precision: float,
        weights: Weights = None,
        margin: float | None = None,
    ) -> None:
        chosen = None if joints is None else tuple(listed(joints))
        self.space = space = search_space(scene, _frames(scene.robot, tasks), chosen)
        self.scene = scene = replace(scene, start=space.settled(scene.start))
        self.goal, self.descent = Goal(space, tasks, weights, precision), Descent(space)
        self.clearance = None if margin is None else Clearance(scene, space.joints, within("margin", margin))
        self.tolerance, self.sets_down = (precision, precision), False

    def guesses(self, restarts: int, seed: int) -> Iterator[Array]:
        yield (begin := self.scene.start)
        random = np.random.default_rng(seed)
        for _ in range(restarts if self.space.dofs.size else 0):
            yield self.descent.towards(begin, self.space.drawn(begin, random))

    def solve(self, guesses: Iterable[Array], posture: Configuration | None = None) -> IKResult:
        space, best, least = self.space, self.scene.start, math.inf
        for guess in guesses:
            q, cost, is_solution = self._descend(guess)
            if is_solution and (result := self._judged(q)):
                return result if posture is None else self._judged(self._relaxed(q, posture))
            if cost < least * _WORTH_POLISHING and space.allows(q):
                best, least = q, cost
        polished = self.descent.run(self._problem(), best, _WORTH_POLISHING)[0]
        return self._judged(polished if space.allows(polished) else best)

    def way_to(self, q: Array, posture: Configuration) -> Array:
        space, end = self.space, configuration_from(self.space.robot, "posture", posture, q)
        return np.asarray(space.dynamics.difference(q, end)[space.dofs] / space.scales)

    def is_met(self, q: Array) -> bool:
        distance, angle = self.goal.errors(q)
        return distance <= self.tolerance[0] and angle <= self.tolerance[1]

    def _problem(self) -> "Goal | _ClearGoal":
        if self.clearance is None:
            return self.goal
        return _ClearGoal(self.goal, self.space, self.clearance, ~self.clearance.of_hands if self.sets_down else None)

    def _is_clear(self, q: Array) -> bool:
        if self.clearance and self.sets_down:
            return not self.clearance.fault(q, self.clearance.of_hands)
        return self.clearance is None or self.clearance.is_kept(q)

    def _descend(self, q: Array) -> tuple[Array, float, bool]:
        """Obstacles are dear to look at, so they count only once the targets are met. They must not add to the miss."""
        q, cost = self.descent.run(self.goal, q, WORTH_GOING_ON)
        is_met = cost <= self.goal.good_enough or self.is_met(q)
        if self._is_clear(q):
            return q, cost, is_met
        if not is_met:
            return q, cost + 1, False
        q, with_obstacles = self.descent.run(self._problem(), q, WORTH_GOING_ON)
        miss = self.goal.residual(q)
        return q, with_obstacles, bool(miss @ miss <= 2 * (cost + self.goal.good_enough))

    def _relaxed(self, q: Array, posture: Configuration) -> Array:
        """Return a solution that is nearer the posture, by moves that leave the targets alone."""
        goal, stride, way = self.goal, _POSTURE_STRIDE, self.way_to(q, posture)
        for _ in range(_POSTURE_ROUNDS if way.size else 0):
            pull = way * min(1.0, stride / (np.abs(way).max() or 1.0))
            trial = self.descent.step(q, goal.jacobian(q), goal.residual(q), _POSTURE_DAMPING * goal.inertia, pull)
            trial = q if trial is None else self._descend(trial)[0]
            gain = way**2 @ goal.inertia - (left := self.way_to(trial, posture)) ** 2 @ goal.inertia
            if gain > 1e-10 and self._judged(trial):
                q, way = trial, left
            elif (stride := stride / 4) < 1e-3:
                break
        return q

    def _judged(self, q: Array) -> IKResult:
        q = self.space.nearest_turns(q, self.scene.start)
        distance, angle = self.goal.errors(q)
        is_met = distance <= self.tolerance[0] and angle <= self.tolerance[1] and self.space.allows(q)
        return IKResult(self.scene.carried(q), is_met and self._is_clear(q), distance, angle)


class _ClearGoal:
    """A goal with one more row for each point at which `chosen` pairs are too near."""

    def __init__(self, goal: Goal, space: SearchSpace, clearance: Clearance, chosen: Mask | None) -> None:
        self._goal, self._space, self._clearance, self._chosen = goal, space, clearance, chosen
        self.good_enough, self.inertia = goal.good_enough, goal.inertia
        self._known: dict[bytes, tuple[Array, Array]] = {}

    def residual(self, q: Array) -> Array:
        return np.concatenate([self._goal.residual(q), -self._rooms(q)[0] / self._space.reach])

    def jacobian(self, q: Array) -> Array:
        space = self._space
        return np.concatenate([self._goal.jacobian(q), self._rooms(q)[1][:, space.dofs] * space.scales / space.reach])

    def _rooms(self, q: Array) -> tuple[Array, Array]:
        if (key := q.tobytes()) not in self._known:
            self._known[key] = self._clearance.rooms(q, 0.0, self._chosen)
        return self._known[key]


def _frames(robot: Robot, tasks: list[Task]) -> tuple[str, ...]:
    """Return the frames whose joints may move. For a centre of mass, those are all the links that count."""
    names = [task.name for task in tasks]
    for task in (task for task in tasks if isinstance(task, MassTask)):
        names += robot.shape.link_names[subtree_of(robot.shape.parents, robot.link(task.name).index)]
    return tuple(dict.fromkeys(names))
