"""`OperationalSpace`: control of a link's position or pose, with a posture for the freedom that is left."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robosim.control.binding import Binding
from robosim.control.controller import Controller, fingerprint
from robosim.control.frames import checked_place, joints_above, link_of, offset, reach_of
from robosim.control.support import Support
from robosim.control.targets import JointTarget, Setpoint, sampled
from robosim.description.topology import subtree_of
from robosim.kernels.control import task_space
from robosim.kernels.records.control import Need
from robosim.kernels.structs import Struct
from robosim.robot import Robot
from robosim.runtime.arguments import exactly
from robosim.tables.pools import flat_pose

PlaceTarget = ArrayLike | Callable[[float], Any]

_UNTURNED = np.eye(3).ravel().tolist()


class OperationalSpace(Controller):
    """Gives a link or site the acceleration a + kd (v − its velocity) + kp (target − its place), in world axes.

    `target` is a position (3) or a pose (4×4) in m, or a function of the time in s that gives either, alone or
    as (place, v, a); with a pose, `v` and `a` have six entries, linear then angular. The joints move towards
    `posture` as far as that leaves the link alone; it is a target as for `ComputedTorque`, by default their
    start. `kp` (1/s²) and `kd` (1/s) default to critical damping. `joints` are those to push.
    """

    _law = task_space.operational_space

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
        self._reach = reach_of(robot, link)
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
        return self._joint_target

    @posture.setter
    def posture(self, posture: JointTarget | None) -> None:
        self._set_joint_target(posture)

    def _prepare(self, binding: Binding) -> None:
        binding.struct.set(
            frame=binding.dynamics._frame(self._link),
            reach=self._reach,
            is_in_limb=self._is_in_limb,
            task_kp=self._kp or math.nan,
            task_kd=self._kd or math.nan,
        )
        if (support := Support(binding.sim.robot, self._motors)).carries.any():
            binding.add_support(support, self._limb)

    def _options(self) -> object:
        return fingerprint(self._target)

    def _write_options(self, struct: Struct) -> None:
        struct.set(lacks_place=True)

    def _supply(self, binding: Binding, need: int) -> None:
        if need != Need.PLACE:
            return super()._supply(binding, need)
        struct, (place, velocity, acceleration) = binding.struct, self._setpoint(binding.sim.time)
        if struct["task_size"] != (size := len(velocity)):
            struct.set(task_size=size, turns=np.tile(np.eye(size), (2, 1)))
        v, a = (rates.tolist() + [0.0] * (6 - size) for rates in (velocity, acceleration))
        return struct.set(
            place=flat_pose(place) if size == 6 else _UNTURNED + place.tolist(),
            place_velocity=v[3:] + v[:3],
            place_acceleration=a[3:] + a[:3],
            is_place_sampled=callable(self._target),
            lacks_place=False,
        )

    def _setpoint(self, time: float) -> Setpoint:
        if callable(self._target):
            return sampled(
                self._target,
                time,
                lambda place: checked_place("the target", place),
                lambda name, rates, place: exactly(name, rates, 3 * place.ndim),
                offset,
            )
        place = checked_place("target", self._target)
        return place, np.zeros(3 * place.ndim), np.zeros(3 * place.ndim)
