"""The forces of a simulation beside those of rigid bodies: damping, springs, dry friction and carried weight."""

from dataclasses import replace

import numpy as np

from robosim.description import Joint, Tendon
from robosim.dynamics.evaluation import Evaluator
from robosim.model.cables import tendon_terms
from robosim.model.configurations import ConfigurationSpace
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.spatial import Array, skew
from robosim.tables.build import for_dynamics
from robosim.tables.solver_constants import CREEP

_PROBE = 1e-6
AXIS_CROSS = np.array([skew(axis) for axis in np.eye(3)])


class PassiveForces:
    """Each method returns efforts (nv) on the robot, and takes batch axes. `damping` (nv×nv) is by `v`, against it."""

    def __init__(self, robot: Robot, gravity: Array) -> None:
        self._rest, self._space, self._still = robot.rest_pose, ConfigurationSpace(robot), np.zeros(robot.nv)
        self._tendons, self._positions = tendon_rows(robot), one_axis_positions(robot)
        # Joints and tendons are alike: each is a row that measures the state.
        owners = [joint for joint in robot.joints for _ in range(joint.nv)]
        self._rows = np.vstack([np.eye(robot.nv), self._tendons])
        elements: list[Joint | Tendon] = [*owners, *robot.tendons]
        damping, self._stiffness, self._friction = np.reshape(
            [(element.damping, element.stiffness, element.friction) for element in elements], (-1, 3)
        ).T
        self._slack = np.reshape(
            [(j.spring_rest * (j.nv == 1),) * 2 for j in owners] + [t.spring_range for t in robot.tendons], (-1, 2)
        ).T
        self._turns_on_spring = np.array([joint.nv > 1 and joint.stiffness != 0 for joint in owners], dtype=bool)
        self.damping = self._rows.T * damping @ self._rows
        self.friction_limits = self._friction @ np.abs(self._rows)
        self.is_lifted_freely = np.array([not joint.compensates_by_actuator for joint in owners], dtype=bool)
        self._has_springs = bool(self._stiffness.any())
        self._robot = robot
        self._cables = [t for t in robot.tendons if t.path and any((t.stiffness, t.damping, t.friction))]
        self._carried = _carried_masses(robot, gravity)

    def lift(self, q: Array) -> Array | float:
        """The links' own `gravity_compensation`."""
        return 0.0 if self._carried is None else self._carried.inverse(q, self._still, self._still, -1)

    def springs(self, q: Array) -> Array | float:
        if not self._has_springs:
            return 0.0
        lengths = self._lengths(q)
        return np.asarray(self._stiffness * (np.clip(lengths, *self._slack) - lengths) @ self._rows + self.cables(q))

    def cables(self, q: Array, v: Array | None = None, damping: bool = True, friction: bool = False) -> Array | float:
        """The springs of spatial tendons or, with `v`, their losses. Their rows change with `q`."""
        if not self._cables:
            return 0.0

        def at(q: Array, v: Array) -> Array:
            total = np.zeros(len(v))
            for cable in self._cables:
                length, row = tendon_terms(self._robot, q, cable)
                loss = damping * cable.damping * (row @ v) + friction * cable.friction * np.clip(row @ v / CREEP, -1, 1)
                total -= row * (cable.stiffness * (length - np.clip(length, *cable.spring_range)) if is_still else loss)
            return total

        is_still = v is None
        return np.asarray(np.vectorize(at, signature="(m),(n)->(n)")(q, self._still if v is None else v))

    def friction(self, v: Array) -> Array:
        return np.asarray(-self._friction * np.clip(v @ self._rows.T / CREEP, -1.0, 1.0) @ self._rows)

    def smooth(self, q: Array, v: Array) -> Array:
        """All but dry friction."""
        return np.asarray(self.lift(q) + self.springs(q) + self.cables(q, v) - v @ self.damping)

    def smooth_by_q(self, q: Array) -> Array:
        """The derivative of `smooth` (nv×nv)."""
        lengths, (shortest, longest) = self._lengths(q), self._slack
        stiffness = self._stiffness * ((lengths <= shortest) | (lengths >= longest))
        by_q: Array = -(self._rows.T * stiffness[..., None, :]) @ self._rows
        for spin in self._space.turning_v:
            by_q[..., spin] = by_q[..., spin] @ _rotation_vector_rates(lengths[..., spin])
        if self._cables:
            probes = _PROBE * np.eye(len(self._still))
            ahead, behind = (self.cables(self._space.integrate(q[..., None, :], step)) for step in (probes, -probes))
            by_q += np.swapaxes(ahead - behind, -1, -2) / (2 * _PROBE)
        if self._carried is not None:
            by_q += self._carried.inverse_derivatives(q, self._still, self._still, -1)[..., 0, :, :]
        return by_q

    def _lengths(self, q: Array) -> Array:
        positions = q @ self._positions.T
        if self._turns_on_spring.any():
            positions += self._space.difference(self._rest, q) * self._turns_on_spring
        return np.asarray(positions @ self._rows.T)


def tendon_rows(robot: Robot) -> Array:
    """Return the matrix (tendons×nv) that takes `v` to the rates of fixed tendons' lengths; zero for spatial ones."""
    rows = np.zeros((len(robot.tendons), robot.nv))
    for row, tendon in zip(rows, robot.tendons, strict=True):
        if tendon.joints:
            np.add.at(row, [robot.joint(name).v_index for name in tendon.joints], tendon.coefficients)
    return rows


def one_axis_positions(robot: Robot) -> Array:
    """Return the matrix (nv×nq) that picks from `q` the position of each one-axis joint."""
    picks = np.zeros((robot.nv, robot.nq))
    for joint in robot.joints:
        if joint.nv == 1:
            picks[joint.v_index, joint.q_index] = 1.0
    return picks


def _rotation_vector_rates(turn: Array) -> Array:
    """Return the matrix that takes a body's own angular velocity to the rate of its rotation vector."""
    angle = np.maximum(np.linalg.norm(turn, axis=-1), 1e-4)[..., None, None]
    across = np.tensordot(turn, AXIS_CROSS, 1)
    return np.asarray(np.eye(3) + across / 2 + (1 / angle - 0.5 / np.tan(angle / 2)) / angle * across @ across)


def _carried_masses(robot: Robot, gravity: Array) -> Evaluator | None:
    if not any(link.gravity_compensation for link in robot.links):
        return None
    links = tuple(replace(link, mass=link.mass * link.gravity_compensation) for link in robot.links)
    return Evaluator(for_dynamics(Robot(replace(description_of(robot), links=links)), tuple(gravity)), 1)
