"""The joints that inverse kinematics may move for given links, and the configurations that they may take."""

import contextlib
import copy
import math
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from robosim.control.frames import joints_above, link_of, reach_of
from robosim.control.scene import Scene
from robosim.description import Joint, JointType
from robosim.description.topology import between
from robosim.dynamics.assembly import AssemblyError, assemble, projector_of
from robosim.dynamics.dynamics import Dynamics
from robosim.model.cables import tendon_joints, tendon_terms
from robosim.model.cache import kept_with
from robosim.model.closing import Bounds
from robosim.model.configurations import ConfigurationSpace
from robosim.model.core import with_mimics_following
from robosim.model.equations import cycles_beyond_limits
from robosim.model.variants.drives import input_joints
from robosim.robot import Robot
from robosim.spatial import Array

_MOST_CORRECTIONS, _SPACES_KEPT = 8, 16
_CLOSED = 1e-7  # In radians, or lengths of the loop.
_TURN, _ROUNDING = 2 * math.pi, 1e-9


def search_space(scene: Scene, frames: tuple[str, ...], chosen: tuple[str, ...] | None) -> "SearchSpace":
    robot = scene.robot
    space = kept_with(robot, "search spaces", lambda: lru_cache(_SPACES_KEPT)(partial(SearchSpace, robot)))(
        frames, chosen
    )
    if scene.mocap is not None:
        space = copy.copy(space)
        space.dynamics, space._projector = scene.dynamics, projector_of(scene.dynamics, space.closure_rows)
    return space


class SearchSpace:
    """Steps have one entry for each of `dofs`, in units of its `scales`: radians, or lengths of the limb."""

    def __init__(self, robot: Robot, frames: tuple[str, ...], chosen: tuple[str, ...] | None) -> None:
        self.robot, self.dynamics, self._space = robot, Dynamics(robot), ConfigurationSpace(robot)
        self.reach = max(reach_of(robot, name) for name in frames)
        lower, upper = self._space.bounds
        for joint in robot.joints:
            if not joint.lower <= joint.upper:
                raise ValueError(f"joint {joint.name!r} has no position within [{joint.lower}, {joint.upper}]")
        groups = tied_groups(robot)
        joints = _movable(robot, frames, chosen, groups)
        self.joints = frozenset(joint.index for joint in joints)
        self.dofs = np.array([j.v_index + k for j in joints for k in range(j.nv)], dtype=np.int64)
        dof_info = [robot.shape.dof_info[joint.index] for joint in joints]
        self.scales = np.array([s for d in dof_info for s in [self.reach] * d.translations + [1.0] * d.rotations])
        inputs = {joint.name for joint in input_joints(robot)}
        self.is_input = np.array([joint.name in inputs for joint in joints for _ in range(joint.nv)], dtype=bool)
        self._is_plain = all(joint.nv == 1 for joint in joints)
        self._positions = np.array([j.q_index for j in joints for _ in range(j.nv)], dtype=np.int64)
        tied = set().union(*groups)
        self._has_closure = bool(groups)
        self.closure_rows = self._rows_of_closure() if tied.intersection(j.name for j in joints) else self.dofs[:0]
        self._turning = [j for j in joints if j.type is JointType.REVOLUTE and j.name not in tied]
        # A joint with a whole turn to move in is searched without limits, and turned back into them afterwards.
        floor, ceiling = lower.copy(), upper.copy()
        whole_turns = [joint.q_index for joint in self._turning if joint.upper - joint.lower >= _TURN]
        floor[whole_turns], ceiling[whole_turns] = -math.inf, math.inf
        self._ends = np.array([floor, ceiling])[:, self._positions]
        cones = [j for j in robot.joints if j.type is JointType.SPHERICAL and j.upper < math.pi]
        self._limits, self._bounds = Bounds(lower, upper, cones), Bounds(floor, ceiling, cones)
        self._projector = projector_of(self.dynamics, self.closure_rows)
        self._is_movable = np.isin(range(robot.nv), self.dofs)

    def settled(self, q: Array) -> Array:
        """Return a configuration near `q` that is within the limits and has its mimics and cycles closed."""
        if not self._is_plain or self._limits.cones:
            q = self._space.integrate(q, np.zeros(self.robot.nv))
        q = self._limits.confined(q)
        if self._is_closed(q):
            return q
        q = with_mimics_following(self.robot, q)
        with contextlib.suppress(AssemblyError):  # Then nothing is allowed, and there is no success.
            q = q if self._is_closed(q) else assemble(self.robot, start=q)
        return q

    def with_the_rest_of(self, q: Array, others: Array) -> Array:
        """Return `q` with the joints that may not move as they are in `others`."""
        return np.where([j.index in self.joints for j in self.robot.joints for _ in range(j.nq)], q, others)

    def room(self, q: Array) -> Array:
        """Return the least and the most step (2×dofs) that the limits leave."""
        return np.asarray((self._ends - q[self._positions]) / self.scales)

    def moved(self, q: Array, step: Array) -> Array:
        if self._is_plain:
            q = q.copy()
            q[self._positions] += step * self.scales
        else:
            velocity = np.zeros(self.robot.nv)
            velocity[self.dofs] = step * self.scales
            q = self._space.integrate(q, velocity)
        return self._bounds.confined(q)

    def drawn(self, q: Array, random: np.random.Generator) -> Array:
        """Return `q` with the movable joints anywhere within their limits."""
        least, most = self.room(q)
        return self.moved(q, random.uniform(np.maximum(least, -_TURN), np.minimum(most, _TURN)))

    def nearest_turns(self, q: Array, start: Array) -> Array:
        """Return the same pose with whole turns added, so that each joint is within its limits and near its start."""
        q = q.copy()
        for joint in self._turning:
            angle = float(q[joint.q_index])
            angle += _TURN * round((start[joint.q_index] - angle) / _TURN)
            angle += _TURN * ((angle < joint.lower - _ROUNDING) - (angle > joint.upper + _ROUNDING))
            q[joint.q_index] = min(max(angle, joint.lower), joint.upper)
        return q

    def close_loops(self, q: Array) -> Array | None:
        """Return a configuration near `q` in which cycles and couplings hold, if a few steps find one."""
        q, errors = self._projector.close(q, self._is_movable, self._bounds, _MOST_CORRECTIONS)
        return q if np.abs(errors).max() < _CLOSED else None

    def closure_jacobian(self, q: Array) -> Array:
        return np.asarray(self.dynamics.constraint_jacobian(q)[self.closure_rows][:, self.dofs] * self.scales)

    def allows(self, q: Array) -> bool:
        """Say whether what the search does not enforce holds too: the limits of tendons and of cycle joints."""
        robot = self.robot
        for tendon in robot.tendons:
            is_limited = math.isfinite(tendon.lower) or math.isfinite(tendon.upper)
            if (
                is_limited
                and not tendon.lower - _ROUNDING <= tendon_terms(robot, q, tendon)[0] <= tendon.upper + _ROUNDING
            ):
                return False
        return self._is_closed(q) and not cycles_beyond_limits(robot, q, _CLOSED)

    def _is_closed(self, q: Array) -> bool:
        return not self._has_closure or np.abs(self.dynamics.constraint_error(q)).max(initial=0.0) < _CLOSED

    def _rows_of_closure(self) -> NDArray[np.int64]:
        generic = self._space.integrate(self.robot.rest_pose, np.random.default_rng(0).uniform(0.1, 1, self.robot.nv))
        return np.flatnonzero(self.dynamics.constraint_jacobian(generic)[:, self.dofs].any(axis=1))


def tied_groups(robot: Robot) -> list[set[str]]:
    """Return the names of the joints in each cycle and in each coupling."""
    tendons, groups = {t.name: [robot.joints[k].name for k in tendon_joints(robot, t)] for t in robot.tendons}, []
    for cycle in robot.shape.cycles:
        loop = (robot.joints[link] for link in between(robot.shape.parents, cycle.parent, cycle.child))
        groups.append({joint.name for joint in loop if joint.nv})
    for coupling in robot.couplings:
        names = [name for name in (coupling.follower, coupling.leader) if name]
        groups.append({joint for name in names for joint in (tendons[name] if coupling.on_tendons else [name])})
    return groups


def _movable(
    robot: Robot, frames: tuple[str, ...], chosen: tuple[str, ...] | None, groups: list[set[str]]
) -> list[Joint]:
    chains = [[joint for joint in joints_above(robot, link_of(robot, name)) if joint.nv] for name in frames]
    if chosen is None:
        bases = {chain[-1].name for chain in chains if chain and chain[-1].nv == 6}
        held = bases - {chain[0].name for chain in chains if chain}
    else:
        named = {robot.joint(name).name for name in chosen}
        tied = spread(named, groups, set())
        inputs = {joint.name for joint in input_joints(robot)}
        rivals = inputs if named & inputs else set()  # A passive joint that is named moves its motor.
        held = {joint.name for joint in robot.joints if joint.name not in tied or joint.name in rivals} - named
    names = spread({joint.name for chain in chains for joint in chain} - held, groups, held)
    return [joint for joint in robot.joints if joint.name in names]


def spread(names: set[str], groups: list[set[str]], held: set[str]) -> set[str]:
    """Return these joints and all that are tied to them, but for those that are held."""
    while (more := names.union(*(group - held for group in groups if group & names))) != names:
        names = more
    return names
