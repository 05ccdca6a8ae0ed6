"""From actions of about ±1 to controls."""

import math

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from robosim.control.motors import transmission_of
from robosim.dynamics.passive import one_axis_positions
from robosim.model.variants.arguments import within
from robosim.robot import Robot
from robosim.runtime.arguments import exactly, finite_array
from robosim.spatial import Array


class Actions:
    """They span the control ranges or, given a `pose`, `scale` to each side of the controls that hold it."""

    def __init__(self, robot: Robot, pose: Array | None, scale: ArrayLike | None, limit: float) -> None:
        self._ranges = np.transpose([actuator.control_range for actuator in robot.actuators])
        is_bounded = np.isfinite(self._ranges).all(axis=0)
        lower, upper = np.where(is_bounded, self._ranges, [[-1.0], [1.0]])
        self._middle = (upper + lower) / 2 if pose is None else _controls_for(robot, pose)
        self._swing = (upper - lower) / 2
        if scale is not None:
            self._swing = exactly("action_scale", scale, *(len(lower),) * finite_array("action_scale", scale).ndim)
        self._most = np.where(is_bounded | (scale is not None), within("action_limit", limit, 1e-6), math.inf)
        self.space = Box(-self._most.astype(np.float32), self._most.astype(np.float32))

    def checked(self, action: ArrayLike, *worlds: int) -> Array:
        return np.clip(exactly("action", action, *worlds, len(self._most)), -self._most, self._most)

    def controls(self, action: Array) -> Array:
        return np.asarray(np.clip(self._middle + self._swing * action, *self._ranges))


def _controls_for(robot: Robot, pose: Array) -> Array:
    """Return the controls at which position servos give no force in this pose."""
    lengths = transmission_of(robot) @ one_axis_positions(robot) @ pose
    for actuator in robot.actuators:
        if not (actuator.is_input or (actuator.gain[0] and actuator.bias[1])):
            raise ValueError(f"action_pose needs position servos, and {actuator.name!r} is none; see with_drives")
    return np.array([-(a.bias[0] + a.bias[1] * lengths[a.index]) / (a.gain[0] or 1.0) for a in robot.actuators])
