"""Constraint parts, for ties between bodies that are made and solved by hand.

A part removes a few degrees of freedom between two bodies of one simulation. Its rows come from the formulas that
the stepper closes cycles with, and its effective mass from the response of the whole articulation, with
its own cycles and couplings holding.
"""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from robosim.kernels.constraints.parts.hinge_rotation import hinge_rotation_rows
from robosim.kernels.constraints.parts.point import point_row
from robosim.kernels.constraints.parts.row import Attachment, PartRow
from robosim.kernels.math.algebra import ZERO, Vec3, X, Y, Z
from robosim.kernels.math.spatial import STILL
from robosim.model.variants.arguments import direction
from robosim.runtime.arguments import exactly
from robosim.runtime.guards import Sealed, read_only
from robosim.sim.body import Body
from robosim.spatial import Array

__all__ = ["HingeRotationConstraintPart", "PointConstraintPart"]


class _Part(Sealed, ABC):
    """The life cycle that all parts share: set up, warm start, solve velocity, solve position."""

    def __init__(self, rows: int) -> None:
        self._lambda = np.zeros(rows)
        self._effective_mass: Array | None = None

    @property
    def is_active(self) -> bool:
        """Whether the part has been set up, and the bodies can move in all the ways that it removes."""
        return self._effective_mass is not None

    @property
    def total_lambda(self) -> Array:
        """The impulse that has been applied along each row, in N s or N m s."""
        return read_only(self._lambda)

    def deactivate(self) -> None:
        """Switch the part off, and forget its impulse."""
        self._effective_mass, self._lambda = None, np.zeros_like(self._lambda)

    def warm_start(self, body1: Body, body2: Body, ratio: float) -> None:
        """Scale `total_lambda` by `ratio` and apply it, as a first guess at this step's impulse."""
        self._lambda *= exactly("ratio", ratio)
        if self._is_ready(body1, body2):
            with body1._sim._lock:
                body1._sim.v += self._lambda @ self._response

    def solve_velocity_constraint(self, body1: Body, body2: Body) -> bool:
        """Apply the impulse that stops the motions which the part removes. Return whether there was any."""
        if not self._is_ready(body1, body2):
            return False
        with body1._sim._lock:
            impulse = -(self._effective_mass @ (self._jacobian @ body1._sim.v))
            self._lambda += impulse
            body1._sim.v += impulse @ self._response
        return bool(impulse.any())

    def solve_position_constraint(self, body1: Body, body2: Body, baumgarte: float) -> bool:
        """Move the bodies by the share `baumgarte` of the error, leaving `v`. Return whether they moved."""
        if not self._is_ready(body1, body2):
            return False
        with body1._sim._lock:
            sim, error = body1._sim, np.array([row.error for row in self._rows()])
            shift = -exactly("baumgarte", baumgarte) * (self._effective_mass @ error) @ self._response
            if shift.any():
                sim.q = sim.dynamics.integrate(sim.q, shift)
        return bool(shift.any())

    def save_state(self) -> Array:
        """Return what `restore_state` needs: the accumulated impulse."""
        return self._lambda.copy()

    def restore_state(self, state: ArrayLike) -> None:
        """Take back an accumulated impulse."""
        self._lambda = exactly("state", state, len(self._lambda)).copy()

    @abstractmethod
    def _rows(self) -> tuple[PartRow, ...]:
        """Return the rows at the present poses, about each body's centre of mass."""

    def _set_up(self, body1: Body, vector1: Array, body2: Body, vector2: Array) -> None:
        """Fix a world vector in each body, and find the effective mass."""
        if body1._sim is not body2._sim:
            raise ValueError("the two bodies belong to different simulations")
        self._bodies, self._local = (body1, body2), (vector1 @ body1.pose[:3, :3], vector2 @ body2.pose[:3, :3])
        wrenches = np.array([[[*w.linear, *w.angular] for w in (row.on_first, row.on_second)] for row in self._rows()])
        self._jacobian = wrenches[:, 0] @ body1._jacobian() + wrenches[:, 1] @ body2._jacobian()
        self._response, noise = body1._sim._response(self._jacobian)
        inverse_mass = self._jacobian @ self._response.T
        if np.linalg.eigvalsh(inverse_mass)[0] > noise:
            self._effective_mass = np.linalg.inv(inverse_mass)
        else:
            self.deactivate()

    def _vectors(self) -> list[Vec3]:
        return [
            Vec3(*(body.pose[:3, :3] @ local).tolist()) for body, local in zip(self._bodies, self._local, strict=True)
        ]

    def _is_ready(self, body1: Body, body2: Body) -> bool:
        if self.is_active and [(b._sim, b.name) for b in (body1, body2)] != [(b._sim, b.name) for b in self._bodies]:
            raise ValueError("these are not the bodies that calculate_constraint_properties was given")
        return self.is_active


class PointConstraintPart(_Part):
    """Keeps a point of each body in one place: C = p₂ − p₁, three rows along the world's axes."""

    def __init__(self) -> None:
        super().__init__(3)

    def calculate_constraint_properties(
        self, body1: Body, rel_pos1: ArrayLike, body2: Body, rel_pos2: ArrayLike
    ) -> None:
        """Set the part up. Each `rel_pos` (3) leads from a body's centre of mass to its point, in m in world axes."""
        self._set_up(body1, exactly("rel_pos1", rel_pos1, 3), body2, exactly("rel_pos2", rel_pos2, 3))

    def _rows(self) -> tuple[PartRow, ...]:
        centers = (Vec3(*body.center_of_mass.tolist()) for body in self._bodies)
        first, second = (Attachment(c, point, STILL, STILL) for c, point in zip(centers, self._vectors(), strict=True))
        return tuple(point_row(first, second, direction) for direction in (X, Y, Z))


class HingeRotationConstraintPart(_Part):
    """Keeps an axis of each body parallel: C = (a₁·b₂, a₁·c₂), with b₂ and c₂ normal to axis 2 and each other."""

    def __init__(self) -> None:
        super().__init__(2)

    def calculate_constraint_properties(self, body1: Body, axis1: ArrayLike, body2: Body, axis2: ArrayLike) -> None:
        """Set the part up for the two hinge axes (3), in world axes."""
        self._set_up(body1, direction("axis1", axis1), body2, direction("axis2", axis2))

    def _rows(self) -> tuple[PartRow, ...]:
        still = Attachment(ZERO, ZERO, STILL, STILL)
        return hinge_rotation_rows(still, still, *self._vectors())
