"""`Impedance`: a link as a spring and damper."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from robosim.control.frames import offset
from robosim.control.operational_space import OperationalSpace, PlaceTarget
from robosim.control.targets import JointTarget
from robosim.robot import Robot
from robosim.runtime.arguments import exactly, finite_array
from robosim.sim.simulation import Simulation
from robosim.spatial import Array

_POSTURE_SHARE = 0.1  # Of the default natural frequency.
_SLOWEST = 5.0  # In rad/s: an axis with no stiffness is damped as one that swings this fast.


class Impedance(OperationalSpace):
    """Makes a link or site act as a spring and damper that is tied to `target`, and push with a `wrench` besides.

    `target`, `posture` and `joints` are as for `OperationalSpace`. `stiffness` is in N/m and N m/rad: one number for
    all, one for each of the two kinds, or one for each axis (3, or 6 with rotations). `damping` is the same in N s/m
    and N m s/rad, and by default critical. `wrench` is a force (3) in N, or that and a torque (6) in N m. All three are
    in the world's `axes`, or in the "target" pose's, and may be replaced at any time.
    """

    def __init__(
        self,
        robot: Robot,
        link: str,
        target: PlaceTarget,
        stiffness: ArrayLike,
        damping: ArrayLike | None = None,
        wrench: ArrayLike | None = None,
        *,
        axes: Literal["world", "target"] = "world",
        posture: JointTarget | None = None,
        joints: Iterable[str] | None = None,
    ) -> None:
        super().__init__(robot, link, target, posture, joints=joints)
        if axes not in ("world", "target"):
            raise ValueError(f'axes is "world" or "target", not {axes!r}')
        self.stiffness, self.damping, self.wrench, self._axes = stiffness, damping, wrench, axes
        self._gains()

    def _gains(self) -> tuple[Array, Array | None, Array]:
        wrench = (
            np.zeros(6)
            if self.wrench is None
            else exactly("wrench", self.wrench, 3 if np.size(self.wrench) == 3 else 6)
        )
        damping = None if self.damping is None else _by_axis("damping", self.damping)
        return _by_axis("stiffness", self.stiffness), damping, np.r_[wrench, np.zeros(6 - len(wrench))]

    def _torques(self, sim: Simulation) -> tuple[Array, Array]:
        dynamics, dofs = self._plant.dynamics, self._motors.dofs
        response, (error, speed_error, resting) = self._response_and_errors(sim)
        place, velocity, acceleration = self._setpoint(sim.time)
        period = self._gain_period if self.damping is None else self._period
        self._observe_load(sim, response)
        size, (stiffness, damping, wrench) = len(velocity), self._gains()
        turn = np.kron(np.eye(2), place[:3, :3].T if place.ndim == 2 and self._axes == "target" else np.eye(3))
        J, turn = turn @ dynamics.jacobian(sim.q, self._link), turn[:size, :size]
        whole = J @ response.inverse_mass.take(dofs, axis=1) @ response.inertia  # How the link moves with the motors.
        A, J = whole[:size], J[:size]
        yielding = A @ response.yielding @ A.T
        strengths, directions = np.linalg.eigh(yielding)
        masses = 1 / strengths.clip(1e-4 * strengths[: size // 2 + 1].max() + 1e-12)
        inertia = directions * masses @ directions.T
        spring = np.diag(stiffness[:size])
        if damping is None:
            least = _SLOWEST**2 / yielding.diagonal().clip(1e-6)
            # The spring then acts at the next call too, as it must where it is stiff for the rate.
            damper = _critical(directions * np.sqrt(masses), np.maximum(stiffness[:size], least)) + period * spring
        else:
            damper = np.diag(damping[:size])
        # The damper acts on the speed at the next call, which keeps it stable. That speed allows for the load, so
        # that at rest the spring is as it is stated.
        speed = J @ sim.v + period * A @ response.yielding @ (self._load + wrench @ whole)
        force = spring @ turn @ offset(dynamics.link_pose(sim.q, self._link), place) + damper @ (
            turn @ velocity - speed
        )
        force = np.asarray(np.linalg.solve(np.eye(size) + period * damper @ yielding, force))
        frequency = self._frequency * np.where(np.abs(whole).max(axis=0) > 1e-9, _POSTURE_SHARE, 1.0)
        resting = resting + frequency * (frequency * error + 2 * speed_error)
        force += inertia @ (
            turn @ (acceleration - dynamics.jacobian_dot_v(sim.q, sim.v, self._link)[:size]) - A @ resting
        )
        wanted = resting + response.yielding @ (force @ A + wrench @ whole + self._load)
        return self._plant.torques(self._loaded(response), sim.v, self._period, wanted)


def _critical(root: Array, stiffness: Array) -> Array:
    """Return the damper that damps each mode of a diagonal spring critically, on the inertia `root` `root`ᵀ."""
    unmassed = np.linalg.inv(root)
    squares, modes = np.linalg.eigh(unmassed * stiffness @ unmassed.T)
    shapes = root @ modes
    return np.asarray(2 * shapes * np.sqrt(squares.clip(0.0)) @ shapes.T)


def _by_axis(name: str, values: ArrayLike) -> Array:
    gains = finite_array(name, values)
    if gains.shape not in ((), (2,), (3,), (6,)) or gains.min() < 0:
        raise ValueError(f"{name} takes 1, 2, 3 or 6 numbers, none of them negative, not {values!r}")
    return np.r_[gains, 0.0, 0.0, 0.0] if gains.size == 3 else np.repeat(gains, 6 // gains.size)
