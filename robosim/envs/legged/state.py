"""`VelocityState`: what the functions of the velocity task may look at."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robosim.envs.state import EnvState
from robosim.spatial import Array


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class VelocityState(EnvState):
    """An `EnvState` of a legged robot, whose `goal` is the command: forward and left in m/s, and turning in rad/s.

    Of the base, in its own axes: `linear_velocity`, `angular_velocity` and `projected_gravity`, a unit vector. Its
    `height` is above the ground under it, and `scan` that above the ground at the scan's points, in m.

    Of the driven joints, in the order of the actions: `joint_positions`, counted from the standing pose,
    `joint_velocities`, mean `joint_efforts`, and `joint_margins`: the way to the nearer limit, as a share of the range.

    Of each foot: `foot_forces` (×3) and `foot_velocities` (×3) in world axes, as means over the control period;
    `foot_heights` above the ground; whether it has `foot_contact`; its `air_time` so far, in s; and `landed_after`,
    the length of a flight that has just ended, or zero. With a gait, `gait_phases` run from 0 to 1, and a foot should
    swing in the second half; without, they are empty.

    `collisions` counts the other links that touch something, and `trunk_contact` says if the base does.
    `displacement` (2) is the level way from the episode's start, and `commanded_displacement` what the commands ask.
    `standing_height` (m) and `mass` (kg) are single numbers, with which a term can suit robots of any size.
    """

    linear_velocity: Array
    angular_velocity: Array
    projected_gravity: Array
    height: Array
    scan: Array
    joint_positions: Array
    joint_velocities: Array
    joint_efforts: Array
    joint_margins: Array
    foot_forces: Array
    foot_velocities: Array
    foot_heights: Array
    foot_contact: NDArray[np.bool_]
    air_time: Array
    landed_after: Array
    gait_phases: Array
    collisions: Array
    trunk_contact: NDArray[np.bool_]
    displacement: Array
    commanded_displacement: Array
    standing_height: float
    mass: float
