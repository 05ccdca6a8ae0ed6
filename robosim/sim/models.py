"""A robot's tables for given options, built once and kept for as long as the robot is."""

import zlib
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray

from robosim.collision.proximity import proximity_of
from robosim.description.sensing import SENSOR_KINDS, Sensor
from robosim.diagnostics import warn_of_findings
from robosim.kernels.records.world import Reading
from robosim.kernels.workspace import Workspace
from robosim.model.cache import kept_with
from robosim.model.contact_filters import LinkPair, overlapping_at_rest
from robosim.robot import Robot
from robosim.sim.fields import ALL_FIELDS, READINGS, RECORDED, STATE
from robosim.spatial import Array, frozen
from robosim.tables.build import for_stepping
from robosim.tables.delays import with_control_delays
from robosim.tables.ignored_pairs import ignored_pairs
from robosim.tables.sensors import sensor_starts
from robosim.tables.settings import Settings


class SteppingModel:
    """With `friction_everywhere`, single worlds can give dry friction to joints that have none.

    With a `history` of so many steps, they can delay controls by more than the robot does.
    """

    def __init__(self, robot: Robot, settings: Settings, friction_everywhere: bool, history: int) -> None:
        self._overlapping = _overlapping(robot, settings)
        self.flat = for_stepping(robot, settings, self._overlapping, friction_everywhere)
        self._undelayed, self.history = self.flat.tables, history
        self.flat = replace(self.flat, tables=with_control_delays(self._undelayed, robot, settings.dt, history))
        warn_of_findings(robot.name, robot.warnings)
        self.robot, self.settings, self.tables, self.tree = robot, settings, self.flat.tables, self.flat.tree
        self.friction_everywhere = friction_everywhere
        self.has_drives = bool(self.tables.counts.get("Drive"))
        # The place in `ctrl` of each of the tables' actuators.
        self.control_indices: NDArray[np.int64] = self.tables.values("Actuator", "control_index")
        self.dof_indices = np.argsort(self.tables.values("Dof", "v_index"))  # For each entry of `v`.
        # The place of each link and site among the frames, and of each sensor in `sensordata` with what it needs.
        self.frames = {site.name: len(robot.links) + index for index, site in enumerate(robot.sites)}
        self.frames |= {link.name: link.index for link in robot.links}
        starts = zip(robot.sensors, sensor_starts(robot), strict=False)
        self.sensors = {sensor.name: (slice(at, at + sensor.size), _needs(sensor)) for sensor, at in starts}
        self.all_sensors = int(np.bitwise_or.reduce([Reading.KINEMATIC_SENSORS, *map(_needs, robot.sensors)]))
        self.wrench_maps: dict[str, tuple[slice, Array]] = {}  # By joint, once it is asked for.
        workspace = Workspace(self.tables)
        self.blank = {name: frozen(workspace.field(name).ravel()) for name in STATE}  # The state at the start.
        self.sizes = {name: workspace.field(name).size for name in ALL_FIELDS}

    @cached_property
    def checksum(self) -> int:
        tables = self._undelayed
        columns = [column for _, record in sorted(tables.columns.items()) for _, column in sorted(record.items())]
        arrays = [
            tables.integers,
            *(reals for _, reals in tables.initial_reals),
            *(a for pair in columns for a in pair),
        ]
        return reduce(lambda checksum, array: zlib.crc32(np.ascontiguousarray(array).data, checksum), arrays, 0)

    def ignored_pairs(self) -> dict[tuple[str, str], str]:
        reason = "always overlapping" if self.settings.self_collision else "overlapping at rest"
        return ignored_pairs(self.tree, self.settings, self._overlapping, reason)

    def readings_for(self, recorded: Iterable[str]) -> int:
        """Return the bits of the readings that a run needs to record these."""
        names = {RECORDED.get(name, name) for name in recorded}
        bits = sum(bits for bits, filled in READINGS.items() if not names.isdisjoint({*filled} - {"sensordata"}))
        return bits | (self.all_sensors if "sensordata" in names else 0)


def _overlapping(robot: Robot, settings: Settings) -> Collection[LinkPair]:
    if "contacts" in settings.disabled or not (settings.self_collision or settings.self_collision is None):
        return ()
    return proximity_of(robot, False).overlap if settings.self_collision else overlapping_at_rest(robot)


def _needs(sensor: Sensor) -> int:
    if not (sensor.is_simulated and SENSOR_KINDS[sensor.kind].needs_forces):
        return int(Reading.KINEMATIC_SENSORS)
    return Reading.FORCE_SENSORS | (Reading.WRENCHES if sensor.kind in ("force", "torque") else 0)


def stepping_model(
    robot: Robot, settings: Settings, friction_everywhere: bool = False, history: int = 0
) -> SteppingModel:
    key = settings, friction_everywhere, history
    return kept_with(robot, key, lambda: SteppingModel(robot, *key))
