"""`inverse_kinematics`: the configuration that puts links where they are wanted."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from robosim.control.descent import Descent
from robosim.control.frames import checked_place, offset
from robosim.control.search_space import SearchSpace
from robosim.control.targets import Configuration, configuration_from
from robosim.model.keeping import kept_with
from robosim.robot import Robot
from robosim.runtime.arguments import whole_number
from robosim.spatial import Array

_RESTARTS, _RESTARTS_WITH_CYCLES = 100, 10
# A descent ends when a few steps leave more than this share of the squared error.
_WORTH_GOING_ON, _WORTH_POLISHING = 0.8, 0.9999
# A radian of turn counts as this share of the limb's length.
_TURN_WEIGHT = 0.3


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
    link: str | Sequence[str] | Mapping[str, ArrayLike],
    target: ArrayLike | Sequence[ArrayLike] | None = None,
    start: Configuration | None = None,
    *,
    joints: Iterable[str] | None = None,
    tolerance: float = 1e-6,
    restarts: int | None = None,
    seed: int = 0,
) -> IKResult:
    """Find a `q` within the limits that puts a link or site at a `target`: a position (3) or a pose (4×4), in m.

    For several, pass a list of names and a list of targets, or one mapping from name to target. The search begins
    at `start` (nq, or values by joint name; by default the rest pose), and then at up to `restarts` random
    configurations drawn with `seed`: by default 100, or 10 for a robot with cycles. Mimics and cycles hold.
    `tolerance` is in m and rad. Only `joints` move, and those that must follow them; by default these are all
    that move a target, but a free base stays put unless it has a target itself.
    """
    if not isinstance(robot, Robot):
        raise TypeError(f"expected a Robot from robosim.load, not {type(robot).__name__}")
    if not 0 < tolerance < math.inf:
        raise ValueError(f"tolerance must be a positive number, not {tolerance!r}")
    places = _places(link, target)
    chosen = None if joints is None else (joints,) if isinstance(joints, str) else tuple(joints)
    space = kept_with(robot, ("ik", tuple(places), chosen), lambda: SearchSpace(robot, tuple(places), chosen))
    if restarts is None:
        restarts = _RESTARTS_WITH_CYCLES if robot.shape.cycles else _RESTARTS
    begin = space.settled(robot.rest_pose if start is None else configuration_from(robot, "start", start))
    goal, descent = _Goal(space, places, tolerance), Descent(space)
    best, least = begin, math.inf
    for guess in _guesses(descent, begin, whole_number("restarts", restarts, 0), whole_number("seed", seed, 0)):
        q, cost = descent.run(goal, guess, _WORTH_GOING_ON)
        if cost <= goal.good_enough and (result := goal.judged(space.nearest_turns(q, begin))):
            return result
        if cost < least * _WORTH_POLISHING and space.allows(q):
            best, least = q, cost
    polished = descent.run(goal, best, _WORTH_POLISHING)[0]
    return goal.judged(space.nearest_turns(polished if space.allows(polished) else best, begin))


def _places(
    link: str | Sequence[str] | Mapping[str, ArrayLike], target: ArrayLike | Sequence[ArrayLike] | None
) -> dict[str, Array]:
    if isinstance(link, Mapping) != (target is None):
        raise TypeError("give a link and its target, or one mapping from links to targets")
    if isinstance(link, str):
        return {link: checked_place("target", target)}  # type: ignore[arg-type]
    targets = list(link.values() if isinstance(link, Mapping) else target)  # type: ignore[arg-type]
    if not len(link) == len(set(link)) == len(targets) > 0:
        raise ValueError(f"each link needs one target, but there are {len(targets)} for {list(link)}")
    return {name: checked_place(f"the target of {name!r}", place) for name, place in zip(link, targets, strict=True)}


def _guesses(descent: Descent, begin: Array, restarts: int, seed: int) -> Iterator[Array]:
    yield begin
    random = np.random.default_rng(seed)
    for _ in range(restarts if descent.space.dofs.size else 0):
        yield descent.towards(begin, descent.space.drawn(begin, random))


class _Goal:
    """The targets as a least-squares problem without units."""

    def __init__(self, space: SearchSpace, places: dict[str, Array], tolerance: float) -> None:
        self._space, self._places, self._tolerance = space, places, tolerance
        moving, turning = [1 / space.reach] * 3, [_TURN_WEIGHT] * 3
        weights = [weight for place in places.values() for weight in moving + turning * (place.ndim - 1)]
        self._weights, self.good_enough = np.array(weights), (tolerance * min(weights)) ** 2
        self._scales = self._weights[:, None] * space.scales

    def residual(self, q: Array) -> Array:
        pose = self._space.dynamics.link_pose
        misses = [x for name, place in self._places.items() for x in offset(pose(q, name), place)]
        return np.asarray(self._weights * misses)

    def jacobian(self, q: Array) -> Array:
        jacobian = self._space.dynamics.jacobian
        rows = [jacobian(q, name)[: 3 * place.ndim] for name, place in self._places.items()]
        return np.asarray(np.concatenate(rows).take(self._space.dofs, axis=1) * self._scales)

    def judged(self, q: Array) -> IKResult:
        misses = [offset(self._space.dynamics.link_pose(q, name), place) for name, place in self._places.items()]
        distance, angle = max(math.hypot(*m[:3]) for m in misses), max(math.hypot(*m[3:]) for m in misses)
        return IKResult(q, max(distance, angle) <= self._tolerance and self._space.allows(q), distance, angle)
