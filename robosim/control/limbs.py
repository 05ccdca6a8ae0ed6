"""Which joints a planner moves, and the ranges in which it draws them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from robosim.collision.paths import Ranges
from robosim.control.frames import joints_above, reach_of
from robosim.control.holding import links_with, loose_parts
from robosim.control.scene import Scene
from robosim.control.search_space import spread, tied_groups
from robosim.description import Joint
from robosim.model.cache import kept_with
from robosim.model.configurations import ConfigurationSpace
from robosim.robot import Robot
from robosim.spatial import Array

_SAME = 1e-8
MEASURED = 1e-3  # In rad or m: by so much, two readings of a joint that stood still may differ.
_LONGEST_FINGER = 4  # In joints.
_UNBOUNDED = 100.0


def limbs_of(robot: Robot) -> "Limbs":
    return kept_with(robot, "limbs", lambda: Limbs(robot))


class Limbs:
    """Joints go by their indices. `owners` has the joint of each entry of `q`."""

    def __init__(self, robot: Robot) -> None:
        self._robot, self.groups, self._parts = robot, tied_groups(robot), set(loose_parts(robot))
        self.owners = np.array([joint.index for joint in robot.joints for _ in range(joint.nq)], dtype=int)
        self.lower, self.upper = ConfigurationSpace(robot).bounds
        self._above = {j.index: [k.index for k in joints_above(robot, j.index) if k.nv] for j in robot.joints if j.nv}
        self._children: dict[int, list[int]] = defaultdict(list)
        for index, above in self._above.items():
            self._children[above[1] if above[1:] else -1].append(index)
        self._motors = {j.index for j in robot.joints if j.nv == 1 and not j.is_passive} - set(self._fingers())
        self._weights = np.array([1.0 if joint.nv == 1 else 2.0 for joint in robot.joints])[self.owners]
        reach = max((reach_of(robot, link.name) for link in robot.links), default=1.0)
        for joint, dofs in zip(robot.joints, robot.shape.dof_info, strict=True):
            self._weights[joint.q_index : joint.q_index + dofs.translations] = 2 / reach
        is_bent = [True] * len(robot.shape.cycles) + [any(coupling.coefficients[2:]) for coupling in robot.couplings]
        bent = (group for group, is_curved in zip(self.groups, is_bent, strict=True) if is_curved)
        self._curved = {robot.joint(name).index for group in bent for name in group}

    def choices(self, scene: Scene, goal: Array, chosen: tuple[str, ...] | None) -> list[frozenset[int]]:
        """Return the sets of joints to try: the limbs that differ, and then with all that hang on them."""
        robot, changes = self._robot, np.abs(goal - scene.start)
        differing, moved = (set(self.owners[changes > least].tolist()) for least in (_SAME, MEASURED))
        if chosen is not None:
            moving = self.tied(robot.joint(name).index for name in chosen)
            if strays := [robot.joints[index].name for index in sorted(moved - moving)]:
                raise ValueError(f"start and goal differ in {strays[0]!r}, which is not among the joints that may move")
            return [moving]
        differing -= self._parts - moved
        motors = self._motors - {link for grasp in scene.grasps for link in links_with(robot, grasp.hand)[1:]}
        limbs = differing | {other for index in differing for other in self._limb(index, motors)}
        tree = limbs | {index for index in motors if not limbs.isdisjoint(self._above[index])}
        return list(dict.fromkeys([self.tied(limbs), self.tied(tree)]))

    def tied(self, joints: Iterable[int]) -> frozenset[int]:
        """Return these joints and all that must follow them."""
        names = spread({self._robot.joints[index].name for index in joints}, self.groups, set())
        return frozenset(self._robot.joint(name).index for name in names)

    def entries(self, joints: Iterable[int]) -> NDArray[np.bool_]:
        """Return which entries of `q` belong to these joints."""
        is_among = np.zeros(len(self._robot.joints), dtype=bool)
        is_among[list(joints)] = True
        return np.asarray(is_among[self.owners])

    def ranges(self, moving: frozenset[int], start: Array, goal: Array, widening: float) -> Ranges:
        """A joint without limits may go half a turn, or as far, times `widening` beyond both ends."""
        is_moving = self.entries(moving)
        beyond = np.where(self.upper - self.lower < _UNBOUNDED, _UNBOUNDED, widening * math.pi / self._weights)
        lower = np.where(is_moving, np.maximum(self.lower, np.minimum(start, goal) - beyond), start)
        upper = np.where(is_moving, np.minimum(self.upper, np.maximum(start, goal) + beyond), start)
        return Ranges(lower, upper, self._weights * is_moving, not moving.isdisjoint(self._curved))

    def _limb(self, index: int, motors: set[int]) -> Iterator[int]:
        """Yield the motors above a joint, and those below it for as long as they make a single chain."""
        above = (self._robot.joints[other] for other in self._above[index])
        yield from (joint.index for joint in above if joint.nv == 1 and not joint.is_passive)
        while len(below := self._children.get(index, [])) == 1 and (index := below[0]) in motors:
            yield index

    def _fingers(self) -> Iterator[int]:
        """Yield the joints of short branches that are tied to a neighbour, or built like it. Wheels are among them."""
        joints = self._robot.joints
        for parent, children in self._children.items():
            branches = [[joints[k] for k in links_with(self._robot, child) if joints[k].nv] for child in children]
            for branch in branches if parent >= 0 else ():
                others = (other for other in branches if other is not branch)
                if len(branch) <= _LONGEST_FINGER and any(self._pair_up(branch, other) for other in others):
                    yield from (joint.index for joint in branch)

    def _pair_up(self, branch: list[Joint], other: list[Joint]) -> bool:
        is_alike = [joint.type for joint in branch] == [joint.type for joint in other]
        return is_alike or not self.tied([branch[0].index]).isdisjoint(joint.index for joint in other)
