"""The part of `sensordata` that the kernels leave out: rangefinders, clocks and cutoffs."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from robosim.collision.rays import raycast
from robosim.description import WORLD
from robosim.diagnostics import unknown_name
from robosim.model.cables import places_of
from robosim.model.keeping import kept_with
from robosim.robot import Robot
from robosim.spatial import IDENTITY, Array
from robosim.tables.sensors import sensor_starts

_NEVER_CUT = "framequat", "ballquat", "framexaxis", "frameyaxis", "framezaxis"


def sensor_columns(robot: Robot, name: str) -> slice:
    def columns() -> dict[str, slice]:
        starts = zip(robot.sensors, sensor_starts(robot), strict=False)
        return {sensor.name: slice(start, start + sensor.size) for sensor, start in starts}

    if name not in (named := kept_with(robot, "sensor columns", columns)):
        raise unknown_name("sensor", name, named)
    return named[name]


def completed(robot: Robot, has_ground: bool, data: Array, time: ArrayLike, link_poses: Callable[[], Array]) -> Array:
    """Fill in `data` (…×n) and return it. `link_poses` gives …×L×4×4."""
    poses = None
    for sensor in (sensor for sensor in robot.sensors if sensor.kind in ("clock", "rangefinder") or sensor.cutoff):
        own = data[..., sensor_columns(robot, sensor.name)]
        if sensor.kind == "clock":
            own[..., 0] = time
        elif sensor.kind == "rangefinder" and sensor.is_simulated and sensor.subject:
            poses = link_poses().reshape(own.size, len(robot.links), 4, 4) if poses is None else poses
            site = places_of(robot)(*sensor.subject)
            pose = (poses[:, robot.link(site.link).index] if site.link else IDENTITY[None]) @ site.link_from_site
            found = raycast(robot, has_ground, poses, pose[:, None, :3, 3], pose[:, None, :3, 2], site.link or WORLD)
            own[...] = np.where(found.distance < np.inf, found.distance, -1.0).reshape(own.shape)
        if sensor.cutoff and sensor.kind not in _NEVER_CUT:
            np.clip(own, -sensor.cutoff, sensor.cutoff, out=own)
    return data
