"""The short way from Python to a pure function of one state, and into a state."""

from robosim.kernels.language import Builtin, Table, is_finite, kernel, run_stage, vector_in
from robosim.kernels.math.algebra import Vec3
from robosim.kernels.records.world import World


@kernel
def _copy(target: Table[float], source: Table[float]) -> bool:
    """Say whether the source had the right length and was finite."""
    if len(source) != len(target):
        return False
    is_usable = True
    for index in range(len(target)):
        target[index] = source[index]
        is_usable &= is_finite(source[index])
    return is_usable


@kernel
def _read(target: Table[float], source: object, like: object) -> bool:
    is_vector, values = vector_in(source, like)
    return is_vector and _copy(target, values)


@Builtin
def evaluate(world: World, frame: int, q: object, v: object, tau: object, point: object, result: object) -> bool:
    """Run `world.operation`. It keeps the GIL, which makes one workspace safe for all threads.

    It gives False unless the inputs are plain float64 vectors of the right lengths, and all is finite.
    """
    if not (_read(world.q, q, result) and _read(world.v, v, result)):
        return False
    place = vector_in(point, result)[1]
    if not (_read(world.tau, tau, result) and len(place) == 3):
        return False
    world.frame_index, world.point = frame, Vec3(place[0], place[1], place[2])
    run_stage(world.operation, world)
    return _copy(vector_in(result, result)[1], world.output) and is_finite(place[0] + place[1] + place[2])


@Builtin
def assign(target: object, source: object) -> bool:
    """Copy a finite float64 vector of the right length, and else give False."""
    is_usable, values = vector_in(source, target)
    for value in values:
        is_usable &= is_finite(value)
    return is_usable and _copy(vector_in(target, target)[1], values)
