"""Controllers whose targets are positions of joints."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from robosim.control.binding import Binding
from robosim.control.controller import Controller
from robosim.control.support import Support
from robosim.control.targets import Configuration, JointTarget, rates_from
from robosim.description import JointType
from robosim.kernels.control import joint_space
from robosim.kernels.language import Stage
from robosim.robot import Robot
from robosim.runtime.arguments import finite_array
from robosim.spatial import Array

# The error, in rad and in m, at which default gains overcome a joint's dry friction.
_STUCK_ANGLE, _STUCK_LENGTH = 5e-4, 1e-4


class GravityCompensation(Controller):
    """Carries the robot's weight, so that it floats: it stays where it is put and coasts when it is pushed.

    `joints` are those to push; by default, all that have a motor. A free base is taken to be held.
    """

    _law = joint_space.gravity_compensation

    def __init__(self, robot: Robot, *, joints: Iterable[str] | None = None) -> None:
        super().__init__(robot, joints)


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

    @property
    def target(self) -> JointTarget | None:
        """Where the joints should be, in any form that the constructor takes. It may be replaced at any time."""
        return self._joint_target

    @target.setter
    def target(self, target: JointTarget | None) -> None:
        self._set_joint_target(target)

    def _gains(self, name: str, given: Configuration | None) -> Array:
        """Return a gain for each motor, and NaN for those that take the default."""
        if given is None:
            return np.full(len(self._motors.dofs), np.nan)
        if not isinstance(given, Mapping) and not np.ndim(given):
            given = np.full(self._robot.nv, finite_array(name, given))
        gains = rates_from(self._robot, name, given)[self._motors.dofs]
        if (gains < 0).any():
            raise ValueError(f"{name} cannot be negative, but {gains.min():g} was given")
        if isinstance(given, Mapping):
            gains[[joint.name not in given for joint in self._motors.joints]] = np.nan
        return gains


class ComputedTorque(_Tracker):
    """Gives each joint the acceleration a + kd (v − q̇) + kp (q − its position), by inverting the robot's model.

    `target` is `q` (nq), values by joint name, or a function of the time in s that gives either, alone or as
    (q, v, a). Joints that it leaves out stay where they start. `kp` (1/s²) and `kd` (1/s) are one number, nv of
    them, or some by joint name; the defaults are critically damped and suit the rate of the calls. `joints` are
    those to push; by default, all that have a motor.
    """

    _law = joint_space.computed_torque

    def _prepare(self, binding: Binding) -> None:
        binding.struct.set(kp=self._kp, kd=self._kd)
        if (support := Support(binding.sim.robot, self._motors)).carries.any():
            binding.add_support(support)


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
        self._compensates_gravity = bool(compensate_gravity)
        self._has_defaults = np.isnan([self._kp, self._kd]).any()

    @property
    def _law(self) -> Stage[Any, Any]:  # type: ignore[override]
        return joint_space.implicit_pd if self._has_defaults else joint_space.plain_pd

    def _prepare(self, binding: Binding) -> None:
        passive, dofs, support = binding.plant.passive, self._motors.dofs, Support(binding.sim.robot, self._motors)
        stuck = [_STUCK_LENGTH if joint.type is JointType.PRISMATIC else _STUCK_ANGLE for joint in self._motors.joints]
        binding.struct.set(
            kp=self._kp,
            kd=self._kd,
            compensates_gravity=self._compensates_gravity,
            damping=passive.damping.diagonal()[dofs],
            least_stiffness=passive.friction_limits[dofs] * binding.struct["has_friction"] / stuck,
            is_carried=support.carries,
        )
        if self._compensates_gravity and (support.carries & np.isnan(self._kp)).any():
            binding.add_support(support)
