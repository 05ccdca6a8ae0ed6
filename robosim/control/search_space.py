"""The joints that inverse kinematics may move for given links, and the configurations that they may take."""

import contextlib
import math

import numpy as np
from numpy.typing import NDArray

from robosim.control.frames import joints_above, link_of, offset, reach_of
from robosim.description import CycleKind, Joint, JointType
from robosim.model.rest import cycle_frames
from robosim.model.robot import Robot
from robosim.model.variants.drives import input_joints
from robosim.sim.assembly import AssemblyError, assemble
from robosim.sim.configurations import ConfigurationSpace
from robosim.sim.dynamics import Dynamics
from robosim.spatial import Array, quaternion_from_rotation, rotation_about

SHUT = 1e-7  # In radians, or lengths of the loop.
_TURN, _ROUNDING = 2 * math.pi, 1e-9


class SearchSpace:
    """Steps have one entry for each of `dofs`, in units of its `scales`: radians, or lengths of the limb."""

    def __init__(self, robot: Robot, frames: tuple[str, ...], chosen: tuple[str, ...] | None) -> None:
        self.robot, self.dynamics, self._space = robot, Dynamics(robot), ConfigurationSpace(robot)
        self.reach = max(reach_of(robot, name) for name in frames)
        self._lower, self._upper = self._space.bounds
        for joint in robot.joints:
            if not joint.lower <= joint.upper:
                raise ValueError(f"joint {joint.name!r} has no position within [{joint.lower}, {joint.upper}]")
        groups = _tied_groups(robot)
        joints = _movable(robot, frames, chosen, groups)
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
        self._floor, self._ceiling = self._lower.copy(), self._upper.copy()
        whole_turns = [joint.q_index for joint in self._turning if joint.upper - joint.lower >= _TURN]
        self._floor[whole_turns], self._ceiling[whole_turns] = -math.inf, math.inf
        self._ends = np.array([self._floor, self._ceiling])[:, self._positions]
        self._cones = [j for j in robot.joints if j.type is JointType.SPHERICAL and j.upper < math.pi]

    def settled(self, q: Array) -> Array:
        """Return a configuration near `q` that is within the limits and has its mimics and cycles shut."""
        q = np.minimum(np.maximum(q, self._lower), self._upper)
        if not self._is_plain or self._cones:
            q = self._within_cones(self._space.integrate(q, np.zeros(self.robot.nv)))
        if self._is_shut(q):
            return q
        followers = {coupling.follower for coupling in self.robot.couplings if not coupling.on_tendons}
        leaders = [joint for joint in self.robot.joints if joint.nq and joint.name not in followers]
        q = self.robot.configuration({j.name: q[j.q_index : j.q_index + j.nq] for j in leaders})
        with contextlib.suppress(AssemblyError):  # Then nothing is allowed, and there is no success.
            q = assemble(self.robot, start=q)
        return q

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
            q = self._within_cones(self._space.integrate(q, velocity))
        return np.minimum(np.maximum(q, self._floor), self._ceiling)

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

    def closure_error(self, q: Array) -> Array:
        return self.dynamics.constraint_error(q)[self.closure_rows]

    def closure_jacobian(self, q: Array) -> Array:
        return np.asarray(self.dynamics.constraint_jacobian(q)[self.closure_rows][:, self.dofs] * self.scales)

    def allows(self, q: Array) -> bool:
        """Say whether what the search does not enforce holds too: the limits of tendons and of cycle joints."""
        robot = self.robot
        for tendon in robot.tendons:
            length = q[[robot.joint(name).q_index for name in tendon.joints]] @ tendon.coefficients
            if not tendon.lower - _ROUNDING <= length <= tendon.upper + _ROUNDING:
                return False
        return self._is_shut(q) and all(self._keeps_cycle_limits(q, j) for j in robot.joints[len(robot.links) :])

    def _is_shut(self, q: Array) -> bool:
        return not self._has_closure or np.abs(self.dynamics.constraint_error(q)).max(initial=0.0) < SHUT

    def _keeps_cycle_limits(self, q: Array, joint: Joint) -> bool:
        if joint.cycle_kind not in (CycleKind.HINGE, CycleKind.SLIDER) or joint.upper == -joint.lower == math.inf:
            return True
        X_WA, X_WB = cycle_frames(self.robot, self.dynamics.link_poses(q), joint)
        shift, turn = np.reshape(offset(X_WA, X_WB), (2, 3)) @ X_WA[:3, :3] @ joint.axis
        positions = [shift] if joint.cycle_kind is CycleKind.SLIDER else [turn - _TURN, turn, turn + _TURN]
        return any(joint.lower - SHUT <= position <= joint.upper + SHUT for position in positions)

    def _within_cones(self, q: Array) -> Array:
        for joint in self._cones:
            quaternion = q[joint.q_index : joint.q_index + 4]
            sine = math.copysign(math.hypot(*quaternion[1:]), quaternion[0])
            if abs(sine) > math.sin(joint.upper / 2):
                quaternion[:] = quaternion_from_rotation(rotation_about(quaternion[1:] / sine, joint.upper))
        return q

    def _rows_of_closure(self) -> NDArray[np.int64]:
        generic = self._space.integrate(self.robot.rest_pose, np.random.default_rng(0).uniform(0.1, 1, self.robot.nv))
        return np.flatnonzero(self.dynamics.constraint_jacobian(generic)[:, self.dofs].any(axis=1))


def _tied_groups(robot: Robot) -> list[set[str]]:
    """Return the names of the joints in each cycle and in each coupling."""
    tendons, groups = {tendon.name: tendon.joints for tendon in robot.tendons}, []
    for cycle in robot.shape.cycles:
        one, other = ({j.name for j in joints_above(robot, end) if j.nv} for end in (cycle.parent, cycle.child))
        groups.append(one ^ other)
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
        tied = _spread(named, groups, set())
        inputs = {joint.name for joint in input_joints(robot)}
        rivals = inputs if named & inputs else set()  # A passive joint that is named moves its motor.
        held = {joint.name for joint in robot.joints if joint.name not in tied or joint.name in rivals} - named
    names = _spread({joint.name for chain in chains for joint in chain} - held, groups, held)
    return [joint for joint in robot.joints if joint.name in names]


def _spread(names: set[str], groups: list[set[str]], held: set[str]) -> set[str]:
    """Return these joints and all that are tied to them, but for those that are held."""
    while (more := names.union(*(group - held for group in groups if group & names))) != names:
        names = more
    return names
