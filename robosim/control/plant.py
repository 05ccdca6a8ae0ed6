"""What a robot's motors must give to carry it, for work that is done once: timing motions and designing gains.

Cycles and couplings leave the accelerations a = a₀ + N z. `kernels.control.plant` does the same at each call.
"""

import numpy as np
from numpy.typing import NDArray

from robosim.control.motors import Motors
from robosim.dynamics.dynamics import Dynamics
from robosim.model.closing import truncated_svd
from robosim.spatial import Array


class Plant:
    """The dofs that it does not count as `moving` stay still. If it `is_curved`, N depends on `q`."""

    def __init__(
        self,
        dynamics: Dynamics,
        motors: Motors,
        disabled: frozenset[str] = frozenset(),
        moving: NDArray[np.bool_] | bool = True,
    ) -> None:
        robot = dynamics.robot
        self.dynamics, self.motors, self.passive = dynamics, motors, dynamics._passive
        self._moving = np.eye(robot.nv)[:, moving & ~np.isin(np.arange(robot.nv), motors.held)]
        self._still = np.zeros(robot.nv)
        self._is_tied = bool(robot.shape.cycles or robot.couplings) and "equalities" not in disabled
        is_curved = bool(robot.shape.cycles) or any(any(c.coefficients[2:]) for c in robot.couplings)
        self.is_curved = self._is_tied and is_curved
        self._constant_motions = None
        if not self.is_curved:
            self._constant_motions = self.motions(robot.rest_pose, self._still)
            self._constant_sharing = self._sharing(self._constant_motions[0])

    def motions(self, q: Array, v: Array) -> tuple[Array, Array]:
        """Return N and a₀."""
        if self._constant_motions is not None:
            return self._constant_motions
        if not self._is_tied:
            return self._moving, self._still
        closure = self.dynamics._closure(q, v)
        scaled = closure.scales[:, None] * self._moving
        found = truncated_svd(closure.jacobian @ scaled, closure.cutoff, is_full=True)
        return scaled @ found.right[found.rank :].T, -scaled @ found.solve(closure.curvature)

    def weight(self, q: Array) -> Array:
        """Return the efforts (nv) that gravity calls for."""
        return self.dynamics.gravity_torque(q) - self.passive.lift(q)

    def carrying(self, q: Array, efforts: Array) -> Array:
        """Return the motors' torques that do the same work as these efforts (nv), as nearly as they can."""
        if self._constant_motions is not None:
            return self._constant_sharing @ efforts
        return self._sharing(self.motions(q, self._still)[0]) @ efforts

    def holding(self, q: Array) -> Array:
        """Return the motors' torques that keep the robot still against gravity and springs."""
        return self.carrying(q, self.weight(q) - self.passive.springs(q))

    def _sharing(self, N: Array) -> Array:
        return np.asarray(np.linalg.pinv(N[self.motors.dofs].T, rcond=1e-9) @ N.T)
