"""What an inertial sensor reads, for one state or many."""

from typing import NamedTuple

import numpy as np

from robosim.dynamics.dynamics import Dynamics
from robosim.spatial import Array


class ImuReading(NamedTuple):
    """In the sensor's own axes: `acceleration` (3) in m/s², which is +9.81 upwards at rest, and
    `angular_velocity` (3) in rad/s. `orientation` (4) is the quaternion of `world_from_sensor`.
    """

    acceleration: Array
    angular_velocity: Array
    orientation: Array


def imu_reading(
    dynamics: Dynamics, name: str, point: Array | None, q: Array, v: Array, mid_v: Array, a: Array
) -> ImuReading:
    """`mid_v` is the velocity that goes with the acceleration `a`."""
    from scipy.spatial.transform import Rotation

    R_WS = dynamics.link_pose(q, name)[..., :3, :3]
    felt = dynamics.link_acceleration(q, mid_v, a, name, point)[..., :3] - dynamics.gravity
    seen = np.stack([felt, dynamics.link_velocity(q, v, name)[..., 3:]], axis=-2) @ R_WS
    orientation = Rotation.from_matrix(R_WS.reshape(-1, 3, 3)).as_quat(canonical=True, scalar_first=True)
    return ImuReading(seen[..., 0, :], seen[..., 1, :], orientation.reshape(*q.shape[:-1], 4))
