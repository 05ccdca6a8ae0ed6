"""`inverse_kinematics`: the configuration that puts links where they are wanted."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from robosim.control.clearance import Clearance, ClearGoal
from robosim.control.descent import Descent, Fence, Problem
from robosim.control.holding import Holding, carried, held_links
from robosim.control.motors import top_speeds
from robosim.control.search_space import SearchSpace
from robosim.control.targets import Configuration, configuration_from
from robosim.control.tasks import Goal, Links, MassTask, Target, Task, Weights, tasks_of
from robosim.description.topology import subtree_of
from robosim.model.cache import kept_with
from robosim.model.variants.arguments import listed, within
from robosim.robot import Robot, checked_robot
from robosim.runtime.arguments import whole_number
from robosim.spatial import Array

_RESTARTS, _RESTARTS_WITH_CYCLES = 100, 10
# A descent ends when a few steps leave more than this share of the squared error.
_WORTH_GOING_ON, _WORTH_POLISHING = 0.8, 0.9999
_POSTURE_ROUNDS, _POSTURE_DAMPING, _POSTURE_STRIDE = 40, 1e-4, 0.3
_STEP_DAMPING = 1e-3
_POSTURE_TIME = 0.3  # In s: how soon steps come near a posture.
_LOOKAHEAD = 0.1  # Steps slow down for obstacles within this share of the reach.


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


def inverse_kinematics(
    robot: Robot,
    link: Links,
    target: Target | Sequence[Target] | None = None,
    start: Configuration | None = None,
    *,
    joints: Iterable[str] | None = None,
    tolerance: float = 1e-6,
    restarts: int | None = None,
    seed: int = 0,
    margin: float | None = None,
    posture: Configuration | None = None,
    weights: Weights = None,
    holding: Holding = None,
    ground: bool = False,
) -> IKResult:
    """Find a `q` within the limits that puts a link or site at a `target`, in m.

    That is a position (3), an orientation (3×3), a pose (4×4), an `Axis` or a `CenterOfMass`. For several, pass a list
    of names and a list of targets, or one mapping from name to target. The search begins at `start` (nq, or values
    by joint name; by default the posture or the rest pose), and then at up to `restarts` random configurations drawn
    with `seed`: by default 100, or 10 for a robot with cycles. Mimics and cycles hold. `tolerance` is in m and rad.
    Only `joints` move, and those that must follow them; by default these are all that move a target, but a free base
    stays put unless it has a target itself.

    With a `margin` in m, links stay that far apart; `holding` and `ground` are as in `plan`. Freedom that is left goes
    to the `posture`. `weights` maps targets' names to what a miss costs, and joints' names to what a move costs.
    """
    if not 0 < tolerance < math.inf:
        raise ValueError(f"tolerance must be a positive number, not {tolerance!r}")
    search = Search(robot, tasks_of(link, target), posture if start is None else start, joints, tolerance, weights)
    search.keep_clear(margin, holding, ground)
    if restarts is None:
        restarts = _RESTARTS_WITH_CYCLES if robot.shape.cycles else _RESTARTS
    return search.solve(search.guesses(whole_number("restarts", restarts, 0), whole_number("seed", seed, 0)), posture)


def inverse_kinematics_step(
    robot: Robot,
    link: Links,
    target: Target | Sequence[Target] | None = None,
    start: Configuration | None = None,
    *,
    dt: float,
    joints: Iterable[str] | None = None,
    margin: float | None = None,
    posture: Configuration | None = None,
    weights: Weights = None,
    holding: Holding = None,
    ground: bool = False,
) -> Array:
    """Return the `q` (nq) to go to within `dt` s, one step from `start` towards the targets of `inverse_kinematics`.

    The step keeps to the position and velocity limits, and slows down before links come within the `margin` in m.
    """
    if not 0 < dt < math.inf:
        raise ValueError(f"dt must be a positive number of seconds, not {dt!r}")
    search = Search(robot, tasks_of(link, target), start, joints, 1.0, weights)
    search.keep_clear(margin, holding, ground)
    return search.step(dt, posture)


class Search:
    def __init__(
        self,
        robot: Robot,
        tasks: list[Task],
        start: Configuration | None,
        joints: Iterable[str] | None,
        tolerance: float,
        weights: Weights = None,
    ) -> None:
        checked_robot(robot)
        chosen, frames = None if joints is None else tuple(listed(joints)), _frames(robot, tasks)
        self._space = space = kept_with(robot, ("ik", frames, chosen), lambda: SearchSpace(robot, frames, chosen))
        self._begin = space.settled(robot.rest_pose if start is None else configuration_from(robot, "start", start))
        self._goal, self._descent, self._tolerance = Goal(space, tasks, weights, tolerance), Descent(space), tolerance
        self._held: dict[int, int] = {}
        self._clearance: Clearance | None = None

    def keep_clear(self, margin: float | None, holding: Holding, ground: bool) -> None:
        self._held = held_links(self._space.robot, holding) if holding is not None else {}
        if margin is not None:
            self._clearance = Clearance(self._space, within("margin", margin), ground, self._held, self._begin)

    def guesses(self, restarts: int, seed: int) -> Iterator[Array]:
        yield self._begin
        random = np.random.default_rng(seed)
        for _ in range(restarts if self._space.dofs.size else 0):
            yield self._descent.towards(self._begin, self._space.drawn(self._begin, random))

    def solve(self, guesses: Iterable[Array], posture: Configuration | None = None) -> IKResult:
        space, best, least = self._space, self._begin, math.inf
        for guess in guesses:
            q, cost = self._descend(guess, _WORTH_GOING_ON)
            is_near = cost <= self._goal.good_enough or self._clearance is not None
            if is_near and (result := self._judged(q)):
                return result if posture is None else self._judged(self._relaxed(q, posture))
            if cost < least * _WORTH_POLISHING and space.allows(q):
                best, least = q, cost
        polished = self._descent.run(self._problem(), best, _WORTH_POLISHING)[0]
        return self._judged(polished if space.allows(polished) else best)

    def step(self, dt: float, posture: Configuration | None) -> Array:
        space, goal, q = self._space, self._goal, self._begin
        rooms, rows = np.zeros(0), np.zeros((0, len(space.dofs)))
        if self._clearance:
            rooms, rows = self._clearance.rooms(q, _LOOKAHEAD * space.reach)
        longest = dt * top_speeds(space.robot)[space.dofs] / space.scales
        fence, residual = Fence(longest, rows, -rooms * min(0.5, 10 * dt)), goal.residual(q)
        pull = 0.0 if posture is None else self._way_to(q, posture) * min(dt / _POSTURE_TIME, 1.0)
        damping = (_STEP_DAMPING + 0.1 * residual @ residual) * goal.inertia
        reached = self._descent.step(q, goal.jacobian(q), residual, damping, pull, fence) if space.dofs.size else q
        return carried(space.robot, self._held, q, q if reached is None else reached)

    def _problem(self) -> Problem:
        return ClearGoal(self._goal, self._clearance) if self._clearance else self._goal

    def _descend(self, q: Array, stalled: float) -> tuple[Array, float]:
        """Obstacles are dear to look at, so they count only once the targets are met."""
        q, cost = self._descent.run(self._goal, q, stalled)
        if self._clearance and not self._clearance.is_kept(q):
            return self._descent.run(self._problem(), q, stalled) if cost <= self._goal.good_enough else (q, cost + 1)
        return q, cost

    def _way_to(self, q: Array, posture: Configuration) -> Array:
        space = self._space
        return np.asarray(
            space.dynamics.difference(q, configuration_from(space.robot, "posture", posture, q))[space.dofs]
            / space.scales
        )

    def _relaxed(self, q: Array, posture: Configuration) -> Array:
        """Return a solution that is nearer the posture, by moves that leave the targets alone."""
        goal, stride, way = self._goal, _POSTURE_STRIDE, self._way_to(q, posture)
        for _ in range(_POSTURE_ROUNDS if way.size else 0):
            pull = way * min(1.0, stride / (np.abs(way).max() or 1.0))
            trial = self._descent.step(q, goal.jacobian(q), goal.residual(q), _POSTURE_DAMPING * goal.inertia, pull)
            trial = q if trial is None else self._descend(trial, _WORTH_GOING_ON)[0]
            gain = way**2 @ goal.inertia - (left := self._way_to(trial, posture)) ** 2 @ goal.inertia
            if gain > 1e-10 and self._judged(trial):
                q, way = trial, left
            elif (stride := stride / 4) < 1e-3:
                break
        return q

    def _judged(self, q: Array) -> IKResult:
        space, q = self._space, self._space.nearest_turns(q, self._begin)
        distance, angle = self._goal.errors(q)
        is_met = max(distance, angle) <= self._tolerance and space.allows(q)
        is_clear = is_met and (self._clearance is None or self._clearance.is_kept(q))
        return IKResult(carried(space.robot, self._held, self._begin, q), is_clear, distance, angle)


def _frames(robot: Robot, tasks: list[Task]) -> tuple[str, ...]:
    """Return the frames whose joints may move. For a centre of mass, those are all the links that count."""
    names = [task.name for task in tasks]
    for task in (task for task in tasks if isinstance(task, MassTask)):
        names += robot.shape.link_names[subtree_of(robot.shape.parents, robot.link(task.name).index)]
    return tuple(dict.fromkeys(names))
