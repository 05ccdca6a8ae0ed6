"""The forces of a simulation that `Dynamics` leaves out: damping, springs, dry friction and carried weight."""

from dataclasses import replace

import numpy as np

from robosim.control.motors import one_axis_positions, tendon_rows
from robosim.description import Joint, Tendon
from robosim.dynamics.dynamics import Dynamics
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.spatial import Array

# In rad/s or m/s. Friction fades below this speed, so that a torque which makes up for it does not flicker at rest.
_CREEP = 1e-6


class PassiveForces:
    """Each method returns efforts (nv) on the robot. `damping` (nv×nv) takes `v` to the efforts against it."""

    def __init__(self, dynamics: Dynamics) -> None:
        robot = dynamics.robot
        self._dynamics, self._tendons, self._positions = dynamics, tendon_rows(robot), one_axis_positions(robot)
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
        self._has_springs = bool(self._stiffness.any())
        self._carried = _carried_masses(robot, dynamics.gravity)

    def lift(self, q: Array) -> Array | float:
        """The links' own `gravity_compensation`."""
        return 0.0 if self._carried is None else self._carried.gravity_torque(q)

    def springs(self, q: Array) -> Array | float:
        if not self._has_springs:
            return 0.0
        positions = self._positions @ q
        if self._turns_on_spring.any():
            positions += self._dynamics.difference(self._dynamics.robot.rest_pose, q) * self._turns_on_spring
        lengths = self._rows @ positions
        return np.asarray(self._stiffness * (np.clip(lengths, *self._slack) - lengths) @ self._rows)

    def friction(self, v: Array) -> Array:
        return np.asarray(-self._friction * np.clip(self._rows @ v / _CREEP, -1.0, 1.0) @ self._rows)

    def smooth(self, q: Array, v: Array) -> Array:
        """All but dry friction."""
        return np.asarray(self.lift(q) + self.springs(q) - self.damping @ v)


def _carried_masses(robot: Robot, gravity: Array) -> Dynamics | None:
    if not any(link.gravity_compensation for link in robot.links):
        return None
    links = tuple(replace(link, mass=link.mass * link.gravity_compensation) for link in robot.links)
    return Dynamics(Robot(replace(description_of(robot), links=links)), gravity)
