"""The robot as a controller sees it: how its motors' torques turn into accelerations.

Cycles and couplings leave the accelerations a = a₀ + N z. Projecting M a = f + τ onto N gives a = drift + W τ,
with W = N (Nᵀ M N)⁻¹ Nᵀ. That one form serves arms, linkages, passive joints and free bases alike.
"""

from typing import NamedTuple

import daqp
import numpy as np

from robosim.control.motors import Motors
from robosim.dynamics.dynamics import Dynamics
from robosim.model.closing import truncated_svd
from robosim.spatial import Array

_ROUNDING, _REDUNDANT = 1e-14, 1e-10  # Added to a unit diagonal. Redundant motors leave the matrix singular.


class Response(NamedTuple):
    """Efforts τ (nv) give the acceleration `drift` + `inverse_mass` τ.

    For the motors' dofs alone, `yielding` is that matrix and `inertia` its inverse.
    """

    drift: Array
    inverse_mass: Array
    yielding: Array
    inertia: Array


class Plant:
    def __init__(self, dynamics: Dynamics, motors: Motors, disabled: frozenset[str] = frozenset()) -> None:
        robot = dynamics.robot
        self.dynamics, self.motors, self.passive = dynamics, motors, dynamics._passive
        self.friction_limits = self.passive.friction_limits * ("friction" not in disabled)
        self._has_friction = bool(self.friction_limits.any())
        self._moving = np.delete(np.eye(robot.nv), motors.held, axis=1)
        self._still = np.zeros(robot.nv)
        self._is_tied = bool(robot.shape.cycles or robot.couplings) and "equalities" not in disabled
        is_curved = bool(robot.shape.cycles) or any(any(c.coefficients[2:]) for c in robot.couplings)
        self._constant_motions = None
        if not (self._is_tied and is_curved):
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

    def friction(self, v: Array) -> Array:
        """Return the efforts (nv) of dry friction."""
        return self.passive.friction(v) if self._has_friction else self._still

    def carrying(self, q: Array, efforts: Array) -> Array:
        """Return the motors' torques that do the same work as these efforts (nv), as nearly as they can."""
        if self._constant_motions is not None:
            return self._constant_sharing @ efforts
        return self._sharing(self.motions(q, self._still)[0]) @ efforts

    def holding(self, q: Array) -> Array:
        """Return the motors' torques that keep the robot still against gravity and springs."""
        return self.carrying(q, self.weight(q) - self.passive.springs(q))

    def response(self, q: Array, v: Array, period: float) -> Response:
        """Damping acts on the speed at the end of the period, which makes it count as inertia too."""
        N, offset = self.motions(q, v)
        M = self.dynamics.mass_matrix(q) + period * self.passive.damping
        reduced = N.T @ M @ N
        reduced.flat[:: len(reduced) + 1] *= 1 + 1e-11  # Two axes in line, with no mass between, make it singular.
        W = N @ np.linalg.solve(reduced, N.T)
        drift = offset + W @ (self.passive.smooth(q, v) - self.dynamics.bias_torque(q, v) - M @ offset)
        yielding = W.take(self.motors.dofs, axis=0).take(self.motors.dofs, axis=1)
        return Response(drift, W, yielding, self._inverted(yielding))

    def torques(
        self,
        response: Response,
        v: Array,
        period: float,
        wanted: Array,
        softness: Array | None = None,
        bounds: Array | None = None,
    ) -> tuple[Array, Array]:
        """Return the torques τ for which the motors' acceleration + `softness` τ is `wanted`, and the next `v`.

        The torques keep to the motors' limits, or to other `bounds` (2×motors).
        """
        least, most = (self.motors.least, self.motors.most) if bounds is None else bounds
        dofs, drift = self.motors.dofs, response.drift
        matrix = response.yielding if softness is None else response.yielding + np.diag(softness)
        inverse = response.inertia if softness is None else self._inverted(matrix)
        push = response.inverse_mass.take(dofs, axis=1)
        torques = self._within_limits(matrix, inverse, wanted - drift[dofs], least, most)
        if self._has_friction:  # It opposes the motion that is about to be, which also breaks a stuck joint loose.
            drift = drift + response.inverse_mass @ self.passive.friction(v + period * (drift + push @ torques))
            torques = self._within_limits(matrix, inverse, wanted - drift[dofs], least, most)
        return torques, v + period * (drift + push @ torques)

    def _within_limits(self, matrix: Array, inverse: Array, wanted: Array, least: Array, most: Array) -> Array:
        """A motor that runs out of effort falls behind alone: the others allow for what it really gives.

        That is the least of ½ τᵀ matrix τ − τᵀ wanted within the limits: a quadratic program.
        """
        ideal = inverse @ wanted  # Motors on one linkage may have been asked for accelerations that disagree.
        if ((least <= ideal) & (ideal <= most)).all():
            return np.asarray(ideal)
        scales = np.sqrt(matrix.diagonal() + 1e-10 * matrix.diagonal().max()) + 1e-150
        regular = _REDUNDANT if self.motors.are_redundant else _ROUNDING
        hessian = matrix / np.outer(scales, scales) + regular * np.eye(len(ideal))
        room = ((np.array([most, least]) - ideal) * scales).clip(-1e30, 1e30)
        change, _, outcome, _ = daqp.solve(hessian, 0 * ideal, np.zeros((0, len(ideal))), *room, primal_tol=1e-12)
        return np.asarray((ideal + change / scales if outcome > 0 else ideal).clip(least, most))

    def _inverted(self, matrix: Array) -> Array:
        if not self.motors.are_redundant:
            try:
                return np.asarray(np.linalg.inv(matrix), dtype=np.float64)
            except np.linalg.LinAlgError:
                pass  # A linkage is at a dead point.
        return np.asarray(np.linalg.pinv(matrix, rcond=1e-10, hermitian=True), dtype=np.float64)

    def _sharing(self, N: Array) -> Array:
        return np.asarray(np.linalg.pinv(N[self.motors.dofs].T, rcond=1e-9) @ N.T)
