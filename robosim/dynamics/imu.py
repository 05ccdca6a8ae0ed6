"""What an inertial sensor reads, for one state or many."""

from typing import NamedTuple

import numpy as np

from robosim.dynamics.dynamics import Dynamics
from robosim.model.cables import places_of
from robosim.model.core import mocaps_of
from robosim.spatial import Array


class ImuReading(NamedTuple):
    """In the sensor's own axes: `acceleration` (3) in m/s², which is +9.81 upwards at rest, and
    `angular_velocity` (3) in rad/s. `orientation` (4) is the quaternion of `world_from_sensor`.
    """

    acceleration: Array
    angular_velocity: Array
    orientation: Array


def imu_reading(
    dynamics: Dynamics,
    name: str,
    point: Array | None,
    q: Array,
    v: Array,
    mid_v: Array,
    a: Array,
    mocap: Array | None = None,
) -> ImuReading:
    """`mid_v` is the velocity that goes with the acceleration `a`. With `mocap`, `dynamics` has those links at rest."""
    from scipy.spatial.transform import Rotation

    R_WS = dynamics.link_pose(q, name)[..., :3, :3]
    motion = dynamics.link_acceleration(q, mid_v, a, name, point)[..., :3], dynamics.link_velocity(q, v, name)[..., 3:]
    seen, robot = np.stack(motion, axis=-2) @ R_WS, dynamics.robot
    if mocap is not None and mocap.size:
        link = name if name in robot.shape.link_names else places_of(robot)("site", name).link
        index = mocaps_of(robot).mocap_of_link[robot.link(link).index if link else -1]
        R_WS = mocaps_of(robot).shifts(mocap)[..., index, :3, :3] @ R_WS
    seen[..., 0, :] -= dynamics.gravity @ R_WS
    orientation = Rotation.from_matrix(R_WS.reshape(-1, 3, 3)).as_quat(canonical=True, scalar_first=True)
    return ImuReading(seen[..., 0, :], seen[..., 1, :], orientation.reshape(*q.shape[:-1], 4))
