"""Copies between ordinary arrays and lanes, and pure functions evaluated for many states."""

from robosim.kernels.language import (
    Table,
    lane_count,
    prefetch,
    read_lanes,
    run_stage,
    stage,
    write_lanes,
)
from robosim.kernels.records.world import Transfer, World

_CACHE_LINE = 8  # In reals.


@stage
def receive(world: World, transfers: Table[Transfer], moment: int) -> None:
    """Fill the lanes from the rows of the worlds that start at `first_world`."""
    worlds = world.last_world - world.first_world
    for transfer in transfers:
        array, lanes, stride = transfer.array, transfer.lanes, transfer.world_stride
        start = world.first_world * stride + min(moment // transfer.hold, transfer.moments - 1) * transfer.time_stride
        for item in range(transfer.count):
            for index in range(transfer.run):
                lanes[item * transfer.spacing + index] = read_lanes(array, start + index, stride, worlds)
            start += transfer.run


@stage
def send(world: World, transfers: Table[Transfer], moment: int) -> None:
    """Undo `receive`."""
    worlds = world.last_world - world.first_world
    for transfer in transfers:
        array, lanes, stride = transfer.array, transfer.lanes, transfer.world_stride
        start = world.first_world * stride + moment * transfer.time_stride
        for item in range(transfer.count):
            for index in range(transfer.run):
                write_lanes(array, start + index, stride, worlds, lanes[item * transfer.spacing + index])
            start += transfer.run
        for lane in range(min(worlds, lane_count(world))):  # The next frame arrives while the next step is taken.
            for index in range(0, transfer.time_stride, _CACHE_LINE):
                prefetch(array, start + lane * stride + index + _CACHE_LINE - 1)


@stage
def evaluate_worlds(world: World) -> None:
    """Run the stage at `world.operation` for each world."""
    while world.first_world < world.last_world:
        receive(world, world.loads, 0)
        run_stage(world.operation, world)
        send(world, world.stores, 0)
        world.first_world += lane_count(world)
