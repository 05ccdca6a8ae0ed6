"""Rangefinders: the part of `sensordata` that the kernels leave out."""

from collections.abc import Callable

import numpy as np

from robosim.collision.rays import raycast
from robosim.description import WORLD
from robosim.model.cables import places_of
from robosim.robot import Robot
from robosim.spatial import IDENTITY, Array
from robosim.tables.sensors import sensor_starts


def add_ranges(robot: Robot, has_ground: bool, data: Array, link_poses: Callable[[], Array]) -> None:
    """Fill them in in `data` (…×n). `link_poses` gives …×L×4×4."""
    poses = None
    for sensor, column in zip(robot.sensors, sensor_starts(robot), strict=False):
        if sensor.kind == "rangefinder" and sensor.is_simulated and sensor.subject:
            poses = link_poses().reshape(data[..., 0].size, len(robot.links), 4, 4) if poses is None else poses
            site = places_of(robot)(*sensor.subject)
            pose = (poses[:, robot.link(site.link).index] if site.link else IDENTITY[None]) @ site.link_from_site
            found = raycast(robot, has_ground, poses, pose[:, None, :3, 3], pose[:, None, :3, 2], site.link or WORLD)
            ranges = np.where(found.distance < np.inf, found.distance, -1.0).reshape(data.shape[:-1])
            data[..., column] = np.clip(ranges, -sensor.cutoff, sensor.cutoff) if sensor.cutoff else ranges
