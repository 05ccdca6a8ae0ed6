"""The motion of a whole robot from that of some joints, through its mimics and loops."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from robosim.description import Joint
from robosim.dynamics.assembly import AssemblyError, assemble, projector_of
from robosim.dynamics.closure import following, times
from robosim.dynamics.dynamics import Dynamics
from robosim.model.closing import limits_on
from robosim.spatial import Array

# In radians, or lengths of a loop.
_STRIDE, _CLOSED, _INDEPENDENT = 0.1, 1e-7, 1e-3
_ITERATIONS = 12


class Linkage:
    """`leaders` are the first of the given joints that can move independently. Those that nothing moves keep still.

    `q` is the configuration near `start` (nq) at which the loops are closed.
    """

    def __init__(self, dynamics: Dynamics, joints: Sequence[Joint], start: Array) -> None:
        self._dynamics, robot = dynamics, dynamics.robot
        self.is_tree = not (robot.shape.cycles or robot.couplings)
        self.leaders = list(joints) if self.is_tree else self._independent(joints, assemble(robot))
        self._dofs, self._places = [j.v_index for j in self.leaders], [j.q_index for j in self.leaders]
        self._is_movable = ~np.isin(range(robot.nv), self._dofs)
        # A loop is walked there from rest, unless it is closed as given.
        values = {joint.name: start[joint.q_index] for joint in self.leaders}
        is_closed = np.abs(dynamics.constraint_error(start)).max(initial=0.0) < _STRIDE / 10
        self.q = assemble(robot, values, start if is_closed else None)

    def _independent(self, joints: Sequence[Joint], q: Array) -> list[Joint]:
        terms = self._dynamics._closure(q, self._dynamics._zeros)
        rows = terms.independent()[0] * terms.scales
        free, chosen = np.eye(len(terms.scales)) - rows.T @ rows, []
        for joint in joints:
            if (size := np.linalg.norm(motion := free[joint.v_index])) > _INDEPENDENT:
                chosen.append(joint)
                free = free - np.outer(motion, motion) / size**2
        return chosen

    def moved(self) -> list[Joint]:
        """Return the leaders, and the joints that follow them."""
        if self.is_tree or not self.leaders:
            return self.leaders
        carrying = self.rates(self.q[None], *np.ones((2, 1, len(self.leaders))))[2]
        is_moved = np.abs(carrying).max(axis=-2).ravel() > 1e-9
        return [j for j in self._dynamics.robot.joints if j.nv and is_moved[j.v_index : j.v_index + j.nv].any()]

    def positions(self, leading: Array) -> Array:
        """Return `q` (n×nq) along a path of the leaders (n×k), on which the loops keep to their branch."""
        q = np.tile(self.q, (len(leading), 1))
        q[:, self._places] = leading
        if not self.is_tree:
            steps = np.abs(np.diff(leading, axis=0) / self._dynamics._evaluator.scales[self._dofs]).max(axis=1)
            strides = np.cumsum(steps * bool(self._dynamics.robot.shape.cycles)) // _STRIDE
            first = dict(zip((joint.name for joint in self.leaders), leading[0], strict=True))
            last = assemble(self._dynamics.robot, first, self.q)
            projector = projector_of(self._dynamics)
            unlimited = limits_on(projector.space, self._is_movable & False)
            for start, end in pairwise([0, *np.flatnonzero(np.diff(strides, prepend=0)) + 1, len(q)]):
                q[start:end] = last
                q[start:end, self._places] = leading[start:end]
                q[start:end], errors = projector.close(q[start:end], self._is_movable, unlimited, _ITERATIONS)
                if not np.abs(errors).max() < max(_CLOSED, 3 * projector.noise):
                    advice = "check their units and zeros"
                    raise AssemblyError(f"the robot's loops cannot close at some of these positions; {advice}")
                last = q[end - 1]
        return q

    def rates(self, q: Array, speeds: Array, accelerations: Array) -> tuple[Array, Array, Array]:
        """Return `v`, `a`, and the matrices (k×nv, perhaps for each state) that take efforts to the leaders."""
        carrying = np.eye(self._dynamics.robot.nv)[self._dofs]
        if self.is_tree:
            return speeds @ carrying, accelerations @ carrying, carrying
        terms = self._dynamics._closure(q, self._dynamics._zeros)
        closing = -following(terms, ~self._is_movable)
        moving = carrying.T + closing @ terms.jacobian[..., self._dofs]
        v = times(moving, speeds)
        a = times(moving, accelerations) + times(closing, self._dynamics._closure(q, v).curvature)
        return v, a, moving.swapaxes(-1, -2)
