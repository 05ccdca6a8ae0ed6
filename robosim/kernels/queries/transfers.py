"""Copies between ordinary arrays and lanes, and pure functions evaluated for many states."""

from robosim.kernels.language import (
    BLOCK,
    Table,
    any_lane,
    kernel,
    lane_count,
    pick,
    prefetch,
    read_block,
    read_lanes,
    run_stage,
    stage,
    write_block,
    write_lanes,
)
from robosim.kernels.records.world import Transfer, World
from robosim.tables.geoms import WARM_START_SIZE

_CACHE_LINE = 8  # In reals.


@stage
def receive(world: World, transfers: Table[Transfer], moment: int) -> None:
    """Fill the lanes from the rows of the worlds that start at `first_world`."""
    for transfer in transfers:
        row = min(moment // transfer.hold, transfer.moments - 1) if moment else 0
        _copy(world, transfer, world.first_world * transfer.world_stride + row * transfer.time_stride, True)


@stage
def send(world: World, transfers: Table[Transfer], moment: int) -> None:
    """Undo `receive`."""
    for transfer in transfers:
        array, stride = transfer.array, transfer.world_stride
        start = world.first_world * stride + moment * transfer.time_stride
        _copy(world, transfer, start, False)
        if transfer.time_stride:  # The next frame arrives while the next step is taken.
            for lane in range(min(world.last_world - world.first_world, lane_count(world))):
                for index in range(transfer.time_stride, 2 * transfer.time_stride, _CACHE_LINE):
                    prefetch(array, start + lane * stride + index + _CACHE_LINE - 1)


@kernel
def add_to_totals(world: World) -> None:
    """Counts are added up in the arrays, because float32 lanes stop counting at 2²⁴."""
    for transfer in world.totals:
        for lane in range(min(world.last_world - world.first_world, lane_count(world))):
            transfer.array[(world.first_world + lane) * transfer.world_stride] += pick(transfer.lanes[0], lane)


@kernel
def _copy(world: World, transfer: Transfer, start: int, is_inward: bool) -> None:
    if transfer.is_of_warm_starts:  # Most of their slots are unused.
        at = 0
        for geom in world.scene.geoms:
            used = 0
            while any_lane(geom.warm_start_count > used):
                used += 1
            _copy_run(world, transfer, start + at, at, used * WARM_START_SIZE, is_inward)
            at += len(geom.warm_starts) * WARM_START_SIZE
    else:
        for item in range(transfer.count):
            _copy_run(world, transfer, start + item * transfer.run, item * transfer.spacing, transfer.run, is_inward)


@kernel
def _copy_run(world: World, transfer: Transfer, start: int, at: int, count: int, is_inward: bool) -> None:
    array, lanes, stride, step = transfer.array, transfer.lanes, transfer.world_stride, transfer.step
    worlds = world.last_world - world.first_world
    if count < BLOCK or lane_count(world) == 1:
        for index in range(count):
            if is_inward:
                lanes[at + index * step] = read_lanes(array, start + index, stride, worlds)
            else:
                write_lanes(array, start + index, stride, worlds, lanes[at + index * step])
        return
    for first in range(0, count, BLOCK):
        index = min(first, count - BLOCK)  # The last block overlaps the one before.
        a = at + index * step
        b, c, d = a + step, a + 2 * step, a + 3 * step
        if is_inward:
            lanes[a], lanes[b], lanes[c], lanes[d] = read_block(array, start + index, stride, worlds)
        else:
            write_block(array, start + index, stride, worlds, (lanes[a], lanes[b], lanes[c], lanes[d]))


@stage
def evaluate_worlds(world: World) -> None:
    """Run the stage at `world.operation` for each world."""
    while world.first_world < world.last_world:
        receive(world, world.loads, 0)
        run_stage(world.operation, world)
        send(world, world.stores, 0)
        world.first_world += lane_count(world)
