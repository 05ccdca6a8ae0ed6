"""Sensors that hold each sample for an interval, or that report late. They are read in every step."""

from robosim.kernels.language import Mask, formula, has, optional_stage, select
from robosim.kernels.motion.delays import remember
from robosim.kernels.records.sensors import Sampling
from robosim.kernels.records.world import Reading, World

_ROUNDING = 1e-3  # Of a step.


@formula
def is_due(sampling: Sampling) -> Mask:
    return sampling.wait < _ROUNDING


@optional_stage(has(Sampling))
def sampled_readings(world: World) -> int:
    """Return the bits of the readings that the next step has to remember."""
    wanted = 0
    for sampling in world.samplings:
        if sampling.needs_forces:
            wanted |= Reading.FORCE_SENSORS | (Reading.WRENCHES if sampling.needs_wrenches else 0)
        else:
            wanted |= Reading.KINEMATIC_SENSORS
    return wanted


@optional_stage(has(Sampling))
def deliver_samples(world: World, need_forces: bool) -> None:
    for sampling in world.samplings:
        size = len(sampling.samples)
        for index in range(size if sampling.needs_forces == need_forces else 0):
            sampling.samples[index] = held = select(is_due(sampling), sampling.samples[index], sampling.history[index])
            arrived = sampling.weights[0] * held
            for age in range(1, len(sampling.weights)):
                arrived += sampling.weights[age] * sampling.history[(age - 1) * size + index]
            sampling.output[index] = arrived


@optional_stage(has(Sampling))
def remember_samples(world: World, wanted: Mask) -> None:
    for sampling in world.samplings:
        remember(sampling.history, sampling.samples, wanted)
        wait = sampling.wait + select(is_due(sampling), sampling.period, 0.0) - 1.0
        sampling.wait = select(wanted, wait, sampling.wait)
