"""What inverse kinematics is asked for, as rows of a least-squares problem without units."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from robosim.control.frames import checked_place, offset
from robosim.control.search_space import SearchSpace
from robosim.dynamics.dynamics import Dynamics
from robosim.model.variants.arguments import direction
from robosim.runtime.arguments import exactly, finite_array
from robosim.spatial import Array, rotation_with_z, transform

_TURN_WEIGHT = 0.3  # A radian of turn counts as this share of the limb's length.


class Axis(NamedTuple):
    """A target that leaves a link free to turn about its own `axis` (3), which is to point along `direction` (3).

    With a `position` (3) in m, the link is to be there too.
    """

    axis: ArrayLike
    direction: ArrayLike
    position: ArrayLike | None = None


class CenterOfMass(NamedTuple):
    """A target for the centre of mass of a link and those under it: a `position` (3) in m, or its x and y (2)."""

    position: ArrayLike


Target = ArrayLike | Axis | CenterOfMass
Links = str | Sequence[str] | Mapping[str, Target]
Weights = Mapping[str, ArrayLike] | Sequence[ArrayLike] | ArrayLike | None


class Task:
    """A position, a pose or an orientation. Its miss has `lengths` entries in m, and then `angles` in radians."""

    def __init__(self, name: str, label: str, target: Any) -> None:
        self.name, is_turn = name, np.shape(target) == (3, 3)
        self._place = checked_place(label, transform(finite_array(label, target)) if is_turn else target)
        self.lengths, self.angles = 3 * (not is_turn), 3 * (self._place.ndim - 1)
        self._rows = slice(3 - self.lengths, 3 + self.angles)

    def miss(self, dynamics: Dynamics, q: Array) -> list[float]:
        return offset(dynamics.link_pose(q, self.name), self._place)[self._rows]

    def jacobian(self, dynamics: Dynamics, q: Array) -> Array:
        return dynamics.jacobian(q, self.name)[self._rows]


class _AxisTask(Task):
    def __init__(self, name: str, label: str, target: Axis) -> None:
        self.name, self.lengths, self.angles = name, 3 * (target.position is not None), 2
        self._axes = rotation_with_z(direction(f"the axis of {label}", target.axis))
        self._direction = direction(f"the direction of {label}", target.direction)
        self._place = np.zeros(3) if target.position is None else exactly(label, target.position, 3)

    def miss(self, dynamics: Dynamics, q: Array) -> list[float]:
        pose = dynamics.link_pose(q, self.name)
        x, y, z = (self._direction @ pose[:3, :3] @ self._axes).tolist()
        angle, heading = math.atan2(math.hypot(x, y), z), math.atan2(y, x)
        return [*offset(pose, self._place)[: self.lengths], -angle * math.sin(heading), angle * math.cos(heading)]

    def jacobian(self, dynamics: Dynamics, q: Array) -> Array:
        J, across = dynamics.jacobian(q, self.name), dynamics.link_pose(q, self.name)[:3, :3] @ self._axes[:, :2]
        return np.vstack([J[: self.lengths], across.T @ J[3:]])


class MassTask(Task):
    def __init__(self, name: str, label: str, target: CenterOfMass) -> None:
        self._place = exactly(label, target.position, 2 if np.shape(target.position) == (2,) else 3)
        self.name, self.lengths, self.angles = name, len(self._place), 0

    def miss(self, dynamics: Dynamics, q: Array) -> list[float]:
        return list(self._place - dynamics.center_of_mass(q, self.name)[: self.lengths])

    def jacobian(self, dynamics: Dynamics, q: Array) -> Array:
        return dynamics.center_of_mass_jacobian(q, self.name)[: self.lengths]


def tasks_of(link: Links, target: Any) -> list[Task]:
    if isinstance(link, Mapping) != (target is None):
        raise TypeError("give a link and its target, or one mapping from links to targets")
    names = [link] if isinstance(link, str) else list(link)
    targets: list[Any] = (
        [target] if isinstance(link, str) else list(link.values() if isinstance(link, Mapping) else target)
    )
    kinds = [_AxisTask if isinstance(t, Axis) else MassTask if isinstance(t, CenterOfMass) else Task for t in targets]
    if (
        not len(names)
        == len(targets)
        == len({(name, kind is MassTask) for name, kind in zip(names, kinds, strict=False)})
        > 0
    ):
        raise ValueError(f"each link needs one target, but there are {len(targets)} for {names}")
    labels = ["target"] if isinstance(link, str) else [f"the target of {name!r}" for name in names]
    return [kind(name, label, own) for kind, name, label, own in zip(kinds, names, labels, targets, strict=True)]


class Goal:
    """All tasks together. `inertia` weighs the step of each of the space's dofs."""

    def __init__(self, space: SearchSpace, tasks: list[Task], weights: Weights, tolerance: float) -> None:
        self._space, self._tasks, self.inertia = space, tasks, np.ones(len(space.dofs))
        units = [unit for task in tasks for unit in [1 / space.reach] * task.lengths + [_TURN_WEIGHT] * task.angles]
        self._weights = np.array(units) if weights is None else units * self._take_weights(weights)
        self.good_enough = (tolerance * self._weights[self._weights > 0].min()) ** 2
        self._scales = self._weights[:, None] * space.scales

    def residual(self, q: Array) -> Array:
        return np.asarray(self._weights * [x for task in self._tasks for x in task.miss(self._space.dynamics, q)])

    def jacobian(self, q: Array) -> Array:
        rows = [task.jacobian(self._space.dynamics, q) for task in self._tasks]
        return np.asarray(np.concatenate(rows).take(self._space.dofs, axis=1) * self._scales)

    def errors(self, q: Array) -> tuple[float, float]:
        """Return the largest distance and angle by which a task is missed. What has no weight does not count."""
        distance, angle, counts = 0.0, 0.0, iter((self._weights > 0).tolist())
        for task in self._tasks:
            miss = [x * next(counts) for x in task.miss(self._space.dynamics, q)]
            distance, angle = (
                max(distance, math.hypot(*miss[: task.lengths])),
                max(angle, math.hypot(*miss[task.lengths :])),
            )
        return distance, angle

    def _take_weights(self, weights: Any) -> Array:
        """Set those of the joints, and return those of the rows."""
        robot, tasks, names = self._space.robot, self._tasks, [task.name for task in self._tasks]
        by_dof, by_task = np.ones(robot.nv), [1.0] * len(tasks)
        if isinstance(weights, Mapping):
            by_task = [weights.get(name, 1.0) for name in names]
            for joint in (robot.joint(name) for name in weights if name not in names):
                by_dof[joint.v_index : joint.v_index + joint.nv] = exactly("a joint's weight", weights[joint.name])
        elif np.isscalar(weights) or len(weights) == len(tasks):
            by_task = [weights] * len(tasks) if np.isscalar(weights) else list(weights)  # type: ignore[list-item]
        elif len(tasks) == 1 and len(weights) == tasks[0].lengths + tasks[0].angles:
            by_task = [weights]
        else:
            by_dof = exactly("weights, by task or by joint,", weights, robot.nv)
        sizes = [task.lengths + task.angles for task in tasks]
        given = (
            exactly(f"the weight of {n!r}", w, *(k,) * np.ndim(w)) * np.ones(k)
            for n, w, k in zip(names, by_task, sizes, strict=True)
        )
        if (rows := np.concatenate(list(given))).min() < 0 or not rows.any() or by_dof.min(initial=1) <= 0:
            raise ValueError(
                "the weights of targets must be zero or more, and some of them and those of all joints more"
            )
        self.inertia = by_dof[self._space.dofs]
        return rows
