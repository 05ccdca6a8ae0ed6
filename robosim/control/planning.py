"""`plan`: a short path on which nothing collides."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from robosim.control.clearance import Clearance
from robosim.control.departure import departure
from robosim.control.holding import Holding
from robosim.control.ik_search import Search
from robosim.control.limbs import MEASURED, limbs_of
from robosim.control.scene import Scene, scene_of
from robosim.control.search_space import search_space
from robosim.control.targets import Configuration, checked_goal
from robosim.control.tasks import Target, tasks_of
from robosim.description import JointType
from robosim.model.variants.arguments import finite, listed, within
from robosim.robot import Robot
from robosim.runtime.arguments import whole_number
from robosim.sim.simulation import Simulation
from robosim.spatial import Array

TOLERANCE = (1e-4, 1e-3)  # In m and rad.
_PRECISION = 1e-6
_CLOSED, _SLACK = 1e-6, 0.03  # In radians, or lengths of the loop. A measured state may be open by the second.
_RESTARTS, _RESTARTS_BEFORE_SETTING_DOWN = 200, 20
# So many solutions for a link's target are tried at first and in all, since some may be out of reach of any path.
_FIRST_GOALS, _GOALS = 4, 32
_MOST_TURNS = 8  # For each of the first, so many with joints that go round the other way.
# The attempts take turns, the k-th with 1/k of the rounds. Each pass has more rounds, and wider ranges.
_FIRST_ROUNDS, _GROWTH, _WIDENING = 4096, 3, 1.6


class ToolSpeed(NamedTuple):
    """The most at which a link or site moves, in m/s, and turns, in rad/s."""

    link: str
    linear: float
    angular: float


@dataclass(frozen=True, slots=True, eq=False)
class Plan:
    """What `plan` found: `waypoints` (n×nq) from the start to the goal, with straight lines between them.

    Without `success` there are none, and `reason` says why. True in a condition if there is `success`.
    The other fields are as `plan` was given them, or found them in the simulation.
    """

    success: bool
    waypoints: Array
    reason: str = ""
    margin: float = 0.0
    ground: bool = False
    holding: Holding = None
    _scene: Scene | None = field(default=None, repr=False)
    _tool: ToolSpeed | None = field(default=None, repr=False)

    def __bool__(self) -> bool:
        return self.success


def outcome(scene: Scene, margin: float, found: Array | str, tool: ToolSpeed | None = None) -> Plan:
    """Return the plan with these waypoints, or with this reason for having none."""
    given = margin, scene.ground, dict(scene.holding) or None, scene, tool
    if isinstance(found, str):
        return Plan(False, np.zeros((0, scene.robot.nq)), found, *given)
    return Plan(True, scene.carried(found), "", *given)


def checked_tolerance(tolerance: ArrayLike) -> tuple[float, float]:
    distance, angle = np.broadcast_to(finite("tolerance", tolerance, (2,) * np.ndim(tolerance)), 2).tolist()
    if not min(distance, angle) > 0:
        raise ValueError(f"tolerance must be a positive number, or one in m and one in rad, not {tolerance!r}")
    return distance, angle


def plan(
    robot: Robot | Simulation,
    start: Configuration | None,
    goal: Configuration | Target,
    margin: float = 0.0,
    seed: int = 0,
    timeout: float = 5.0,
    *,
    link: str | None = None,
    joints: Iterable[str] | None = None,
    holding: Holding = None,
    ground: bool = False,
    tolerance: ArrayLike = TOLERANCE,
) -> Plan:
    """Find a short path on which links stay `margin` m apart, and limits, mimics and loops hold. `timeout` is in s.

    `start` and `goal` are `q` (nq) or values by joint name. With a `link`, the goal is a target for it, as in
    `inverse_kinematics`, which it may miss by `tolerance` in m and rad if it can come no nearer. `holding` maps free
    links to those that hold them at the start. `ground` adds the plane z = 0. A `Simulation` in place of the robot
    brings its ground, mocap poses and switches, and its `q` for what the start leaves out.

    Only `joints` move, and those that must follow. By default these are all that can help, but for a gripper's.
    A start within the margin is left by a short straight move, and a held part is set down by one.
    """
    scene = scene_of(robot, start, holding, ground, closes_loops=True)
    margin, seed, timeout = (
        within("margin", margin),
        whole_number("seed", seed, 0),
        within("timeout", min(timeout, 1e9)),
    )
    planner, accepted = (
        _Planner(scene, margin, None if joints is None else tuple(listed(joints))),
        checked_tolerance(tolerance),
    )
    if link is None:
        goals: Iterable[Array] = [checked_goal(scene.robot, goal, scene.start)]  # type: ignore[arg-type]
    else:
        goals = planner.solutions(link, goal, accepted, seed)  # type: ignore[arg-type]
    return outcome(scene, margin, planner.search(goals, link is None, seed, timeout))


class _Attempt(NamedTuple):
    """The waypoints that lead out of the start and into the goal. Between them, the margin holds."""

    clearance: Clearance
    lead_out: Array
    lead_in: Array
    first_pass: int


class _Planner:
    def __init__(self, scene: Scene, margin: float, chosen: tuple[str, ...] | None) -> None:
        self._scene, self._margin, self._chosen, self._limbs = scene, margin, chosen, limbs_of(scene.robot)
        self._starts: dict[frozenset[int], tuple[Clearance, Array | str]] = {}
        self._reason = ""

    def solutions(self, link: str, target: Target, tolerance: tuple[float, float], seed: int) -> Iterator[Array]:
        scene, found = self._scene, list[Array]()
        search = Search(scene, tasks_of(link, target), self._chosen, min(_PRECISION, *tolerance), None, self._margin)
        search.tolerance, first = tolerance, _RESTARTS_BEFORE_SETTING_DOWN if scene.grasps else _RESTARTS
        guesses = search.guesses(first, seed)
        if not (result := search.solve(guesses)) and scene.grasps:
            search.sets_down, guesses = True, search.guesses(_RESTARTS, seed)
            result = search.solve(guesses)
        if not result:
            self._reason = f"no free configuration was found that puts {link!r} at its target: {_why_not(search)}"
        while result and len(found) < _GOALS:
            if all(np.abs(result.q - other).max() > MEASURED for other in found):
                yield search.space.with_the_rest_of(result.q, scene.start)
            found.append(result.q)
            result = search.solve(guesses)

    def search(self, goals: Iterable[Array], is_exact: bool, seed: int, timeout: float) -> Array | str:
        """Return the waypoints, or the reason why there are none."""
        attempts, left = self._attempts(goals, is_exact), timeout
        for count in itertools.count():
            attempts, own, rank = *itertools.tee(attempts), 0
            for rank, (clearance, lead_out, lead_in, first_pass) in enumerate(own, 1):
                if count < first_pass:
                    continue
                ranges = self._limbs.ranges(clearance.moving, lead_out[-1], lead_in[0], _WIDENING**count)
                with clearance.finder(self._margin) as finder:
                    rounds = _FIRST_ROUNDS * _GROWTH**count // rank + 1
                    path, left = finder.find(lead_out[-1], lead_in[0], ranges, seed + count, rounds, left)
                if path is not None:
                    path = path if ranges.is_curved else self._without_idle_motion(clearance, path)
                    return np.vstack([lead_out[:-1], path, lead_in[1:]])
                if left <= 0:
                    return f"time ran out after {timeout:g} s; there may be no path"
            if not rank:
                break
        return self._reason

    def _attempts(self, goals: Iterable[Array], is_exact: bool) -> Iterator[_Attempt]:
        """The most direct come first. A goal that was given as joints is changed by a turn only as a last resort."""
        scene, ends, later = self._scene, map(self._scene.uncarried, goals), []
        for goal in itertools.islice(ends, _FIRST_GOALS):
            fewest, *more = self._limbs.choices(scene, goal, self._chosen)
            if attempt := self._attempt(goal, fewest, 0):
                yield attempt
                later += [(turned, fewest, int(is_exact)) for turned in self._other_turns(goal, fewest, is_exact)]
            later[:0] = [(goal, moving, 0) for moving in more]
        yield from filter(None, itertools.starmap(self._attempt, later))
        yield from filter(None, (self._attempt(q, self._limbs.choices(scene, q, self._chosen)[0], 0) for q in ends))

    def _attempt(self, goal: Array, moving: frozenset[int], first_pass: int) -> _Attempt | None:
        if moving not in self._starts:
            clearance = Clearance(self._scene, moving, self._margin)
            self._starts[moving] = clearance, self._lead(clearance, self._scene.start, "start")
        clearance, lead_out = self._starts[moving]
        goal = np.where(self._limbs.entries(moving), goal, self._scene.start)
        lead_in = lead_out if isinstance(lead_out, str) else self._lead(clearance, goal, "goal")
        if isinstance(lead_out, str) or isinstance(lead_in, str):
            self._reason = self._reason or str(lead_in)
            return None
        return _Attempt(clearance, lead_out, lead_in[::-1], first_pass)

    def _lead(self, clearance: Clearance, q: Array, end: str) -> Array | str:
        """Return the waypoints from an end to where loops and the margin hold, or the reason why there are none."""
        robot, lead = self._scene.robot, [q]
        if tied := sorted(n for group in self._limbs.groups for n in group if robot.joint(n).index in clearance.moving):
            names = tuple(robot.joints[index].name for index in sorted(clearance.moving))
            space = search_space(self._scene, tuple(str(robot.joint(name).child) for name in tied), names)
            if (error := np.abs(space.dynamics.constraint_error(q)[space.closure_rows]).max(initial=0.0)) > _CLOSED:
                if error > _SLACK or (closed := space.close_loops(q)) is None:
                    return f"a loop or a mimic does not hold at the {end}; assemble closes them"
                lead.append(q := closed)
        if clearance.is_kept(q):
            return np.array(lead)
        if fault := clearance.fault(q, end == "start" or clearance.of_hands):
            return f"{fault} at the {end}"
        if (away := departure(clearance, q)) is None:
            fault = clearance.fault(q, False)
            return f"{fault} at the {end}, and no short straight move parts them; try a smaller margin"
        return np.vstack([lead, away[1:]])

    def _other_turns(self, goal: Array, moving: frozenset[int], is_exact: bool) -> list[Array]:
        """Return the same pose with some joints going round the other way, the nearest first."""
        start, ways = self._scene.start, []
        for joint in (self._scene.robot.joints[index] for index in sorted(moving)):
            if joint.type is JointType.REVOLUTE and len(self._limbs.tied([joint.index])) == 1:
                at, is_endless = joint.q_index, joint.upper - joint.lower == math.inf
                ends = goal[at] + math.tau * np.arange(-2, 3)
                ends = ends[(joint.lower <= ends) & (ends <= joint.upper) & (np.abs(ends - start[at]) < math.tau)]
                ways += [(at, end) for end in ends if end != goal[at] and (is_endless or not is_exact)]
        turned = []
        for changes in (*itertools.combinations(ways, 1), *itertools.combinations(ways, 2)):
            turned.append(q := goal.copy())
            q[[at for at, _ in changes]] = [end for _, end in changes]
        return sorted(turned, key=lambda q: float(np.linalg.norm(q - start)))[:_MOST_TURNS]

    def _without_idle_motion(self, clearance: Clearance, path: Array) -> Array:
        """Return the path with each joint that ends where it starts kept still, unless its detour is of use."""
        limbs = self._limbs
        wanders = (np.abs(path[-1] - path[0]) < MEASURED) & (np.ptp(path, axis=0) > MEASURED)
        for joints in dict.fromkeys(limbs.tied([index]) for index in limbs.owners[wanders].tolist()):
            entries = limbs.entries(joints)
            if wanders[entries].all():
                still = np.where(entries, np.linspace(path[0], path[-1], len(path)), path)
                with clearance.finder(self._margin) as finder:
                    path = path if finder.blockage(still) else still
        return path


def _why_not(search: Search) -> str:
    """Say what is in the way of a solution that ignores obstacles, or else how near one comes."""
    clearance, search.clearance = search.clearance, None
    if (result := search.solve(search.guesses(_RESTARTS_BEFORE_SETTING_DOWN, 0))) and clearance:
        return clearance.fault(result.q, clearance.of_hands) or "obstacles are in the way"
    return f"the nearest misses it by {result.position_error:.2g} m and {result.rotation_error:.2g} rad"
