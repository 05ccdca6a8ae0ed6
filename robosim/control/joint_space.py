"""Controllers whose targets are positions of joints."""

from collections.abc import Iterable, Mapping

import numpy as np

from robosim.control.controller import Controller
from robosim.control.targets import Configuration, JointTarget, rates_from
from robosim.description import JointType
from robosim.robot import Robot
from robosim.runtime.arguments import finite_array
from robosim.sim.simulation import Simulation
from robosim.spatial import Array

# The error, in rad and in m, at which default gains overcome a joint's dry friction.
_STUCK_ANGLE, _STUCK_LENGTH = 5e-4, 1e-4


class GravityCompensation(Controller):
    """Carries the robot's weight, so that it floats: it stays where it is put and coasts when it is pushed.

    `joints` are those to push; by default, all that have a motor. A free base is taken to be held.
    """

    def __init__(self, robot: Robot, *, joints: Iterable[str] | None = None) -> None:
        super().__init__(robot, joints)

    def _torques(self, sim: Simulation) -> tuple[Array, Array]:
        return self._plant.carrying(sim.q, self._plant.weight(sim.q)), sim.v


class _Tracker(Controller):
    def __init__(
        self,
        robot: Robot,
        target: JointTarget | None = None,
        kp: Configuration | None = None,
        kd: Configuration | None = None,
        *,
        joints: Iterable[str] | None = None,
    ) -> None:
        super().__init__(robot, joints)
        self.target = target
        self._kp, self._kd = self._gains("kp", kp), self._gains("kd", kd)
        self._lacks_kp, self._lacks_kd = np.isnan(self._kp), np.isnan(self._kd)

    @property
    def target(self) -> JointTarget | None:
        """Where the joints should be, in any form that the constructor takes. It may be replaced at any time."""
        return self._target

    @target.setter
    def target(self, target: JointTarget | None) -> None:
        self._check_target(target)
        self._target = target

    def _gains(self, name: str, given: Configuration | None) -> Array:
        """Return a gain for each motor, and NaN for those that take the default."""
        if given is None:
            return np.full(len(self._motors.dofs), np.nan)
        if not isinstance(given, Mapping) and not np.ndim(given):
            given = finite_array(name, given) + self._zeros
        gains = rates_from(self._robot, name, given)[self._motors.dofs]
        if (gains < 0).any():
            raise ValueError(f"{name} cannot be negative, but {gains.min():g} was given")
        if isinstance(given, Mapping):
            gains[[joint.name not in given for joint in self._motors.joints]] = np.nan
        return gains

    def _feedback(
        self, error: Array, speed_error: Array, stiffness: Array | float, mass: Array | float, inertia: Array
    ) -> tuple[Array, Array, Array]:
        """Return kp e + kd ė, and the two gains. Defaults are this `stiffness`, and critical damping of this `mass`."""
        kp = np.where(self._lacks_kp, stiffness, self._kp)
        kd = np.where(self._lacks_kd, 2 * np.sqrt(kp * mass), self._kd)
        pull = np.where(self._lacks_kd, kd * self._braking(error, kp / kd.clip(1e-30), inertia), kp * error)
        return pull + kd * speed_error, kp, kd


class ComputedTorque(_Tracker):
    """Gives each joint the acceleration a + kd (v − q̇) + kp (q − its position), by inverting the robot's model.

    `target` is `q` (nq), values by joint name, or a function of the time in s that gives either, alone or as
    (q, v, a). Joints that it leaves out stay where they start. `kp` (1/s²) and `kd` (1/s) are one number, nv of
    them, or some by joint name; the defaults are critically damped and suit the rate of the calls. `joints` are
    those to push; by default, all that have a motor.
    """

    def _torques(self, sim: Simulation) -> tuple[Array, Array]:
        error, speed_error, acceleration = self._joint_errors(self._target, sim)
        response = self._plant.response(sim.q, sim.v, self._period)
        feedback = self._feedback(error, speed_error, self._frequency**2, 1.0, response.inertia.diagonal())[0]
        defaults = self._lacks_kp  # Gains that were given hold on the ground as they are.
        errors = error * defaults, speed_error * defaults, acceleration + feedback * ~defaults
        response = self._supported(sim, response, errors)
        return self._plant.torques(response, sim.v, self._period, acceleration + feedback)


class JointPD(_Tracker):
    """A spring and a damper on each joint, τ = kp (q − its position) + kd (v − q̇), on top of holding the robot up.

    `target` and `joints` are as for `ComputedTorque`. `kp` (N m/rad or N/m) and `kd` (the same, times s) are one
    number, nv of them, or some by joint name. The defaults scale with each joint's inertia. Where `kd` is left
    out, the law acts on the state at the next call, which is stable at any rate. With `compensate_gravity`, the
    torques that hold the robot still against gravity and springs are added; where `kp` is left out, also those
    that carry a legged robot on its feet.
    """

    def __init__(
        self,
        robot: Robot,
        target: JointTarget | None = None,
        kp: Configuration | None = None,
        kd: Configuration | None = None,
        *,
        joints: Iterable[str] | None = None,
        compensate_gravity: bool = True,
    ) -> None:
        super().__init__(robot, target, kp, kd, joints=joints)
        self._compensates_gravity = compensate_gravity
        is_sliding = [joint.type is JointType.PRISMATIC for joint in self._motors.joints]
        self._stuck_error = np.where(is_sliding, _STUCK_LENGTH, _STUCK_ANGLE)

    def _torques(self, sim: Simulation) -> tuple[Array, Array]:
        plant, dofs, period, frequency = self._plant, self._motors.dofs, self._gain_period, self._frequency
        error, speed_error, acceleration = self._joint_errors(self._target, sim)
        holding = plant.holding(sim.q) if self._compensates_gravity else 0.0
        if not (self._lacks_kp.any() or self._lacks_kd.any()):
            return holding + self._kp * error + self._kd * speed_error, sim.v
        response = plant.response(sim.q, sim.v, self._period)
        inertia = response.inertia.diagonal()
        # A light joint may be slowed more by its damping or its friction than by its mass.
        stiffness = inertia * frequency**2 + plant.passive.damping.diagonal()[dofs] * frequency
        stiffness = np.maximum(stiffness, plant.friction_limits[dofs] / self._stuck_error)
        mass = np.where(self._lacks_kp, stiffness / frequency**2, inertia)
        feedback, kp, kd = self._feedback(error, speed_error, stiffness, mass, inertia)
        # Default gains go by a leg's own inertia, which says nothing of the weight that it stands under.
        if (stands := self._support.carries & self._lacks_kp & self._compensates_gravity).any():
            response = self._supported(sim, response, (error, speed_error, acceleration))
            holding = np.where(stands, -response.inertia @ response.drift[dofs], holding)
        # Acting on the next state takes (h kd + h² kp) times the joint's acceleration off the torque.
        reluctance = np.maximum(period * (kd + period * kp) * self._lacks_kd, 1e-9 * inertia + 1e-30)
        wanted = acceleration + (holding + feedback) / reluctance
        return plant.torques(response, sim.v, self._period, wanted, 1 / reluctance)
