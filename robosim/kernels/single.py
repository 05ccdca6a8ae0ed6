"""The short way from Python to a pure function of one state."""

from collections.abc import Callable
from functools import cache
from typing import Any

from robosim.kernels.language import Real, Table, array_entry, kernel, record_at, run_stage
from robosim.kernels.world import World
from robosim.spatial import Array


@kernel
def _take(target: Table[Real], source: Array) -> bool:
    """Copy an argument in, and say whether it was usable."""
    if len(source) != len(target):
        return False
    poison = 0.0
    for index in range(len(target)):
        target[index] = source[index]
        poison += source[index] * 0.0
    return poison == 0.0


_world_at = record_at(World)


def _evaluate(address: int, operation: int, frame: int, q: Array, v: Array, tau: Array, output: Array) -> bool:
    world = _world_at(address)
    if not (_take(world.q, q) and _take(world.v, v) and _take(world.tau, tau)):
        return False
    world.frame_index = frame
    run_stage(operation, world)
    poison = 0.0
    for index in range(len(output)):
        output[index] = world.output[index]
        poison += output[index] * 0.0
    return poison == 0.0


@cache
def evaluator() -> Callable[..., Any]:
    """Return the compiled `_evaluate`. It keeps the GIL, which makes one workspace safe for all threads.

    It gives False if an input has the wrong length, or if an input or the result is not finite.
    """
    return array_entry(_evaluate, integers=3, inputs=3)
