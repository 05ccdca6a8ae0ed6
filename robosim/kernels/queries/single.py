"""The short way from Python to a pure function of one state, and into a state."""

from collections.abc import Callable
from functools import cache

from robosim.kernels.language import Table, kernel, object_entry, record_at, run_stage, vector_in
from robosim.kernels.records.world import World
from robosim.spatial import Array

_world_at = record_at(World)


@kernel
def _copy(target: Table[float], source: Table[float]) -> bool:
    """Say whether the source had the right length and was finite."""
    if len(source) != len(target):
        return False
    is_finite = True
    for index in range(len(target)):
        target[index] = source[index]
        is_finite &= source[index] - source[index] == 0.0
    return is_finite


def _evaluate(address: int, frame: int, q: object, v: object, tau: object, result: Array) -> bool:
    world = _world_at(address)
    if not (_copy(world.q, vector_in(q, result)) and _copy(world.v, vector_in(v, result))):
        return False
    if not _copy(world.tau, vector_in(tau, result)):
        return False
    world.frame_index = frame
    run_stage(world.operation, world)
    return _copy(vector_in(result, result), world.output)


def _assign(target: Array, source: object) -> bool:
    values, is_finite = vector_in(source, target), True
    for value in values:
        is_finite &= value - value == 0.0
    return is_finite and _copy(vector_in(target, target), values)


@cache
def assigner() -> Callable[[Array, object], bool]:
    """Return the compiled `_assign`. It copies a finite float64 vector of the right length, and else gives False."""
    return object_entry(_assign, integers=0, objects=2)


@cache
def evaluator() -> Callable[[int, int, object, object, object, Array], bool]:
    """Return the compiled `_evaluate`. It keeps the GIL, which makes one workspace safe for all threads.

    It gives False unless the inputs are plain float64 vectors of the right lengths, and all is finite.
    """
    return object_entry(_evaluate, integers=2, objects=4)
