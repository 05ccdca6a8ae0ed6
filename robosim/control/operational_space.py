"""`OperationalSpace`: control of a link's position or pose, with a posture for the freedom that is left."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robosim.control.controller import Controller
from robosim.control.frames import checked_place, joints_above, link_of, offset, reach_of
from robosim.control.plant import Response
from robosim.control.targets import JointTarget, Setpoint, sampled
from robosim.description.topology import subtree_of
from robosim.robot import Robot
from robosim.runtime.arguments import exactly
from robosim.sim.simulation import Simulation
from robosim.spatial import Array

PlaceTarget = ArrayLike | Callable[[float], Any]

# Directions in which a radian of the joints moves the link by less than this share of its reach are let go.
_WEAK = 0.05
_POSTURE_SHARE = 0.1  # Of the task's natural frequency.
# Default gains close a large error at no more than this speed, in reaches and in radians a second.
_APPROACH_SPEEDS = (1.0, 3.0)


class OperationalSpace(Controller):
    """Gives a link or site the acceleration a + kd (v − its velocity) + kp (target − its place), in world axes.

    `target` is a position (3) or a pose (4×4) in m, or a function of the time in s that gives either, alone or
    as (place, v, a); with a pose, `v` and `a` have six entries, linear then angular. The joints move towards
    `posture` as far as that leaves the link alone; it is a target as for `ComputedTorque`, by default their
    start. `kp` (1/s²) and `kd` (1/s) default to critical damping. `joints` are those to push.
    """

    def __init__(
        self,
        robot: Robot,
        link: str,
        target: PlaceTarget,
        posture: JointTarget | None = None,
        kp: float | None = None,
        kd: float | None = None,
        *,
        joints: Iterable[str] | None = None,
    ) -> None:
        super().__init__(robot, joints)
        for name, gain in (("kp", kp), ("kd", kd)):
            if gain is not None and not exactly(name, gain) > 0:
                raise ValueError(f"{name} must be a positive number, not {gain!r}")
        self._link, self._kp, self._kd = link, kp, kd
        self._units = np.repeat([reach_of(robot, link), 1.0], 3)
        above = {joint.index for joint in joints_above(robot, link_of(robot, link))}
        self._is_in_limb = np.array([joint.index in above for joint in self._motors.joints])
        top = min(above.intersection(joint.index for joint in self._motors.joints), default=None)
        self._limb = range(0) if top is None else range(len(robot.links))[subtree_of(robot.shape.parents, top)]
        self.target, self.posture = target, posture

    @property
    def target(self) -> PlaceTarget:
        """Where the link should be, in any form that the constructor takes. It may be replaced at any time."""
        return self._target

    @target.setter
    def target(self, target: PlaceTarget) -> None:
        self._target = target if callable(target) else checked_place("target", target)

    @property
    def posture(self) -> JointTarget | None:
        """Where the joints should be, as far as the link's target lets them. It may be replaced at any time."""
        return self._posture

    @posture.setter
    def posture(self, posture: JointTarget | None) -> None:
        self._check_target(posture)
        self._posture = posture

    def _torques(self, sim: Simulation) -> tuple[Array, Array]:
        dofs, (response, (error, speed_error, resting)) = self._motors.dofs, self._response_and_errors(sim)
        J, wanted = self._task(sim)
        # How the link accelerates with the motors, the other joints doing as they must.
        A = J @ response.inverse_mass.take(dofs, axis=1) @ response.inertia
        moves_link = np.abs(A).max(axis=0) > 1e-9
        frequency = self._frequency * np.where(moves_link, _POSTURE_SHARE, 1.0)
        closing = self._braking(error, frequency / 2, response.inertia.diagonal())
        resting = resting + 2 * frequency * (closing + speed_error)
        left, strengths, right = np.linalg.svd(A, full_matrices=False)
        shares = np.minimum(strengths / _WEAK, 1.0) ** 2
        # As the task lets go of a direction, damping takes over, so that an arm at full stretch comes to rest.
        resting += (1 - shares.min(where=strengths > 1e-9, initial=1.0)) * self._frequency * moves_link * speed_error
        lacking = (wanted - J @ response.drift - A @ (resting - response.drift[dofs])) @ left
        changes = shares * lacking / strengths.clip(1e-12)
        return self._plant.torques(response, sim.v, self._period, resting + changes @ right)

    def _response_and_errors(self, sim: Simulation) -> tuple[Response, Setpoint]:
        """Return the response, in which the other limbs carry a free base, and the errors of the posture."""
        errors = error, speed_error, acceleration = self._joint_errors(self._posture, sim)
        response, others = self._plant.response(sim.q, sim.v, self._period), ~self._is_in_limb
        return self._supported(sim, response, (error * others, speed_error * others, acceleration), self._limb), errors

    def _task(self, sim: Simulation) -> tuple[Array, Array]:
        """Return the link's Jacobian J and the J a that is wanted, in reaches and radians."""
        dynamics, (place, velocity, acceleration) = self._plant.dynamics, self._setpoint(sim.time)
        size, kp = len(velocity), self._kp or self._frequency**2
        kd, units = self._kd or 2 * math.sqrt(kp), self._units[:size]
        J = dynamics.jacobian(sim.q, self._link)[:size] / units[:, None]
        closing = offset(dynamics.link_pose(sim.q, self._link), place) / units * (kp / kd)
        if self._kd is None:
            for part, most in zip(closing.reshape(-1, 3), _APPROACH_SPEEDS, strict=False):
                part /= max(1.0, math.hypot(*part) / most)
        ahead = acceleration - dynamics.jacobian_dot_v(sim.q, sim.v, self._link)[:size]
        return J, ahead / units + kd * (closing + velocity / units - J @ sim.v)

    def _setpoint(self, time: float) -> Setpoint:
        if callable(self._target):
            return sampled(
                self._target,
                time,
                lambda place: checked_place("the target", place),
                lambda name, rates, place: exactly(name, rates, 3 * place.ndim),
                offset,
            )
        place = np.asarray(self._target, dtype=np.float64)
        return place, np.zeros(3 * place.ndim), np.zeros(3 * place.ndim)
