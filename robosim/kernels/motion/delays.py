"""Signals that arrive late. A history is shifted and not a ring, so that worlds of any age can share the lanes."""

from robosim.kernels.language import Mask, Real, Table, has, is_finite, kernel, optional_stage, select
from robosim.kernels.records.world import World


@optional_stage(has(World, "control_history"))
def delay_controls(world: World) -> None:
    count, history, weights = len(world.ctrl), world.control_history, world.delay_weights
    for index in range(count):
        present = world.ctrl[index]
        arrived, at = weights[index] * present, index
        while at < len(history):
            arrived += weights[count + at] * select(is_finite(history[at]), history[at], present)
            at += count
        world.arrived_ctrl[index] = arrived


@optional_stage(has(World, "control_history"))
def remember_controls(world: World, wanted: Mask) -> None:
    remember(world.control_history, world.ctrl, wanted)


@kernel
def remember(history: Table[Real], signals: Table[Real], wanted: Mask) -> None:
    for index in range(len(signals)):
        present = signals[index]
        newer, at = present, index
        while at < len(history):
            old = history[at]
            history[at] = select(wanted, newer, old)
            newer, at = select(is_finite(old), old, present), at + len(signals)
