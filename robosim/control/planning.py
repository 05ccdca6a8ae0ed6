"""`plan`: a short path on which nothing collides."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from robosim.collision.paths import Pathfinder, Ranges, pathfinder
from robosim.control.frames import joints_above, reach_of
from robosim.control.holding import Holding, carried, held_links
from robosim.control.ik import Search
from robosim.control.motions import plant_of
from robosim.control.search_space import spread, tied_groups
from robosim.control.targets import Configuration, checked_goal, configuration_from, with_loops_closed
from robosim.control.tasks import Target, tasks_of
from robosim.description import Joint, JointType
from robosim.model.cache import kept_with
from robosim.model.configurations import ConfigurationSpace
from robosim.model.variants.arguments import listed, within
from robosim.robot import Robot, checked_robot
from robosim.runtime.arguments import whole_number
from robosim.spatial import Array

_SAME, _CLOSED = 1e-8, 1e-4
_RESTARTS = 200
_GOALS = 4  # So many solutions for a link's target share the time, since some may be out of reach of any path.


@dataclass(frozen=True, slots=True, eq=False)
class Plan:
    """What `plan` found: `waypoints` (n×nq) from the start to the goal, with straight lines between them.

    Without `success` there are none, and `reason` says why. True in a condition if there is `success`.
    The other fields are as `plan` was given them.
    """

    success: bool
    waypoints: Array
    reason: str = ""
    margin: float = 0.0
    ground: bool = False
    holding: Holding = None

    def __bool__(self) -> bool:
        return self.success


def plan(
    robot: Robot,
    start: Configuration,
    goal: Configuration | Target,
    margin: float = 0.0,
    seed: int = 0,
    timeout: float = 5.0,
    *,
    link: str | None = None,
    joints: Iterable[str] | None = None,
    holding: Holding = None,
    ground: bool = False,
) -> Plan:
    """Find a short path on which links stay `margin` m apart, and limits, mimics and loops hold. `timeout` is in s.

    `start` and `goal` are `q` (nq) or values by joint name. With a `link`, the goal is a target for it, as in
    `inverse_kinematics`. `holding` maps free links to those that hold them at the start. `ground` adds the plane z = 0.
    Only `joints` move, and those that must follow. By default these are the limbs in which start and goal differ.
    The margin does not apply between links that stay as they are to each other.
    """
    checked_robot(robot)
    margin, seed, held = within("margin", margin), whole_number("seed", seed, 0), held_links(robot, holding)
    chosen, timeout = None if joints is None else tuple(listed(joints)), within("timeout", min(timeout, 1e9))
    first = configuration_from(robot, "start", start)
    first = with_loops_closed(robot, first, robot.rest_pose) if isinstance(start, Mapping) else first

    def goals() -> Iterator[Array]:
        if link is None:
            yield checked_goal(robot, goal, first)  # type: ignore[arg-type]
            return
        search = Search(robot, tasks_of(link, goal), first, chosen, 1e-6)
        search.keep_clear(margin, holding, ground)
        guesses = search.guesses(_RESTARTS, seed)
        for _ in range(_GOALS):
            if not (found := search.solve(guesses)):
                return
            yield found.q

    reason = f"no free configuration was found that puts {link!r} at its target"
    for last in goals():
        for at in (robot.joints[thing].q_index for thing in held):
            last[at : at + 7] = first[at : at + 7]
        with pathfinder(robot, ground, held, first) as finder:
            ranges, moving = _ranges(robot, first, last, chosen)
            if not (reason := _fault(robot, finder, first, last)):
                finder.narrow(moving, margin)
            if reason := reason or (_fault(robot, finder, first, last) if margin else ""):
                break
            reason = f"time ran out after {timeout:g} s; there may be no path"
            if (found_path := finder.find(first, last, ranges, seed, timeout / (_GOALS if link else 1))) is not None:
                waypoints = np.array([carried(robot, held, first, q) for q in found_path]) if held else found_path
                return Plan(True, waypoints, "", margin, ground, holding)
    return Plan(False, np.zeros((0, robot.nq)), reason, margin, ground, holding)


def _fault(robot: Robot, finder: Pathfinder, start: Array, goal: Array) -> str:
    for end, q in (("start", start), ("goal", goal)):
        if finder.probe.collides(q):
            (first, second), margin = finder.probe.culprit, finder.probe.search["margin"]
            return f"{first!r} and {second!r} {f'are within {margin:g} m' if margin else 'collide'} at the {end}"
        is_tied = robot.shape.cycles or robot.couplings
        if is_tied and np.abs(plant_of(robot).dynamics.constraint_error(q)).max(initial=0) > _CLOSED:
            return f"a loop or a mimic does not hold at the {end}; assemble closes them"
    return ""


def _ranges(robot: Robot, start: Array, goal: Array, chosen: tuple[str, ...] | None) -> tuple[Ranges, frozenset[int]]:
    """Also return the joints that move. For the others, which may differ by rounding, the goal takes the start."""
    owners = kept_with(
        robot, "owners", lambda: np.array([j.index for j in robot.joints for _ in range(j.nq)], dtype=int)
    )
    differing = frozenset(owners[np.abs(goal - start) > _SAME].tolist())
    weights, is_curved, lower, upper = kept_with(
        robot, ("moving", differing, chosen), lambda: _moving(robot, differing, chosen)
    )
    goal[weights == 0] = start[weights == 0]
    beyond = np.divide(math.pi, weights, out=np.zeros(len(weights)), where=weights > 0)
    lower = np.maximum(lower, np.minimum(start, goal) - np.where(upper - lower < 100, 100, beyond))
    upper = np.minimum(upper, np.maximum(start, goal) + np.where(upper - lower < 100, 100, beyond))
    ranges = Ranges(np.where(weights > 0, lower, start), np.where(weights > 0, upper, start), weights, is_curved)
    return ranges, frozenset(owners[weights > 0].tolist())


def _moving(
    robot: Robot, differing: frozenset[int], chosen: tuple[str, ...] | None
) -> tuple[Array, bool, Array, Array]:
    """Return the weight of each entry of `q`, whether what moves is tied along curves, and the limits."""
    groups, weights = tied_groups(robot), np.zeros(robot.nq)
    if chosen is None:
        names = {joint.name for index in differing for joint in _limb(robot, robot.joints[index], set().union(*groups))}
    else:
        names = {robot.joint(name).name for name in chosen}
    names = spread(names, groups, set())
    if strays := [robot.joints[index].name for index in sorted(differing) if robot.joints[index].name not in names]:
        raise ValueError(f"start and goal differ in {strays[0]!r}, which is not among the joints that may move")
    for joint in map(robot.joint, names):
        slides = robot.shape.dof_info[joint.index].translations
        weights[joint.q_index : joint.q_index + joint.nq] = 1.0 if joint.nv == 1 else 2.0
        weights[joint.q_index : joint.q_index + slides] = 2 / max(reach_of(robot, link.name) for link in robot.links)
    is_bent = [True] * len(robot.shape.cycles) + [any(coupling.coefficients[2:]) for coupling in robot.couplings]
    is_curved = any(bent and group & names for bent, group in zip(is_bent, groups, strict=True))
    return weights, is_curved, *ConfigurationSpace(robot).bounds


def _limb(robot: Robot, joint: Joint, tied: set[str]) -> Iterator[Joint]:
    """Yield a joint, the motors above it, and the hinges below it for as long as they make a single chain."""
    yield joint
    yield from (above for above in joints_above(robot, joint.index) if above.nv == 1 and not above.is_passive)
    parent_of = {
        j.index: next((k.index for k in joints_above(robot, j.index)[1:] if k.nv), -1)
        for j in robot.joints[: len(robot.links)]
        if j.nv
    }
    while len(below := [robot.joints[index] for index, above in parent_of.items() if above == joint.index]) == 1:
        if (joint := below[0]).type is not JointType.REVOLUTE or joint.is_passive or joint.name in tied:
            break
        yield joint
