"""Adding to and subtracting configurations, whose quaternions are not plain numbers. All take batch axes."""

from functools import cached_property

import numpy as np

from robosim.model.core import Model
from robosim.spatial import Array, quaternion_product

_CONJUGATE = np.array([1.0, -1.0, -1.0, -1.0])


class ConfigurationSpace:
    def __init__(self, robot: Model) -> None:
        self._robot = robot
        plain = [(j.q_index + k, j.v_index + k) for j in robot.joints for k in range(j.nv if j.nv == 1 else j.nv - 3)]
        self.plain_q, self.plain_v = np.array(plain, dtype=np.int64).reshape(-1, 2).T
        turning = [joint for joint in robot.joints if joint.nv > 1]
        self.turning_q = np.array([j.q_index + j.nq - 4 for j in turning], dtype=np.int64)[:, None] + np.arange(4)
        self.turning_v = np.array([j.v_index + j.nv - 3 for j in turning], dtype=np.int64)[:, None] + np.arange(3)

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        """The lower and upper limits of `q`; only one-axis joints have any."""
        lower, upper = np.full(self._robot.nq, -np.inf), np.full(self._robot.nq, np.inf)
        for joint in self._robot.joints:
            if joint.nv == 1:
                lower[joint.q_index], upper[joint.q_index] = joint.lower, joint.upper
        return lower, upper

    def integrate(self, q: Array, step: Array) -> Array:
        if not self.turning_q.size:
            return q + step
        moved = np.array(np.broadcast_to(q, (*np.broadcast_shapes(q.shape[:-1], step.shape[:-1]), q.shape[-1])))
        moved[..., self.plain_q] += step[..., self.plain_v]
        turn = step[..., self.turning_v]
        half = np.linalg.norm(turn, axis=-1, keepdims=True) / 2
        turned = quaternion_product(
            q[..., self.turning_q], np.concatenate([np.cos(half), turn * np.sinc(half / np.pi) / 2], -1)
        )
        moved[..., self.turning_q] = turned / np.linalg.norm(turned, axis=-1, keepdims=True)
        return moved

    def difference(self, start: Array, end: Array) -> Array:
        step = np.empty((*np.broadcast_shapes(start.shape[:-1], end.shape[:-1]), self._robot.nv))
        step[..., self.plain_v] = end[..., self.plain_q] - start[..., self.plain_q]
        if self.turning_q.size:
            turn = quaternion_product(start[..., self.turning_q] * _CONJUGATE, end[..., self.turning_q])
            cosine, sine = turn[..., :1], np.maximum(np.linalg.norm(turn[..., 1:], axis=-1, keepdims=True), 1e-150)
            step[..., self.turning_v] = (
                turn[..., 1:] * np.where(cosine < 0, -2, 2) * np.arctan2(sine, abs(cosine)) / sine
            )
        return step
