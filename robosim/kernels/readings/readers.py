"""Each row of `SENSOR_KINDS` has a function that `reads` it, and that is compiled only for robots with such a sensor.

It returns the reading as a number or a value, or else writes the sensor's slots itself.
"""

from collections.abc import Callable
from typing import Any

from robosim.description.sensing import SENSOR_KINDS
from robosim.kernels.language import Condition, Stage, clamp, formula, has, kernel, optional_stage
from robosim.kernels.language.memory import numbers_of
from robosim.kernels.math.algebra import Pose
from robosim.kernels.readings.motion import anchored_pose
from robosim.kernels.records.mechanism import Frame
from robosim.kernels.records.sensors import Sensor
from robosim.kernels.records.world import World

_READERS: dict[tuple[int, ...], Stage[Any, Any]] = {}


def _numbers(*kinds: str) -> tuple[int, ...]:
    return tuple(map(list(SENSOR_KINDS).index, kinds))


def has_sensor(*kinds: str) -> Condition:
    return has(Sensor, "kind", *_numbers(*kinds))


def reads(*kinds: str) -> Callable[[Callable[[World, Sensor], Any]], Stage[Any, Any]]:
    return lambda function: _READERS.setdefault(_numbers(*kinds), optional_stage(has_sensor(*kinds))(function))


@formula
def readers() -> tuple[Any, ...]:
    return tuple(sorted(_READERS.items()))


@formula
def is_kind(sensor: Sensor, kind: str) -> bool:
    return sensor.kind == _numbers(kind)[0]


@formula
def write_reading(sensor: Sensor, start: int, reading: Any) -> int:
    """Return where the reading ends."""
    for index, number in enumerate(numbers := numbers_of(reading)):
        sensor.output[start + index] = clamp(number, -sensor.cutoff, sensor.cutoff)
    return start + len(numbers)


@kernel
def write_slot(sensor: Sensor, slot: int, data: tuple[Any, ...]) -> None:
    """Write those of a kind's `SENSOR_DATA` that the sensor asks for."""
    start, bit = slot * sensor.slot_size, 1
    for reading in data:
        if sensor.data & bit:
            start = write_reading(sensor, start, reading)
        bit *= 2


@kernel
def sensed_pose(world: World, frame: Frame) -> Pose:
    pose = anchored_pose(world, frame)
    return Pose(pose.rotation, pose.position + frame.body.anchor.origin)
