"""Many steps of many worlds in one call, and readings between them."""

from robosim.kernels.language import (
    Builtin,
    any_lane,
    clear,
    is_finite,
    kernel,
    lane_count,
    no,
    on_demand,
    one_world_stage,
    optional_stage,
    stage,
)
from robosim.kernels.queries.transfers import add_to_totals, receive, send
from robosim.kernels.readings.dispatch import take_readings
from robosim.kernels.readings.sampling import sampled_readings
from robosim.kernels.records.world import OF_THE_STEP, Reading, World
from robosim.kernels.stepping.inputs import forget_stale_readings, is_written, note_state, notice_changes
from robosim.kernels.stepping.step import forward, take_step
from robosim.tables.solver_constants import WORK_PER_CALL


@stage
def run_steps(world: World) -> None:
    """Take the steps from `first_step` to `last_step`, for the state in the lanes.

    It returns early if the rows run out of room, or the work for this call does. `first_step` is then the next step.
    """
    if len(world.feeds) and world.first_step < world.last_step:
        receive(world, world.feeds, world.first_step)
    if world.known:
        forget_stale_readings(world)
        world.known = world.known if world.is_planned else 0
    notice_changes(world)
    if len(world.records) and world.first_step == 0:
        _record(world)
    while world.first_step < world.last_step and world.work_left > 0:
        if len(world.feeds):
            _feed(world)
        if any_lane(no(world.has_diverged)):
            if world.recorded & (OF_THE_STEP | Reading.KINEMATIC_SENSORS) and _leads_to_frame(world):
                _read_while_stepping(world, world.recorded & ~Reading.ENERGY)
            if len(world.samplings):
                _read_while_stepping(world, sampled_readings(world))
            take_step(world)
        if world.is_full or (world.stops_on_divergence and any_lane(world.has_diverged)):
            break
        world.first_step += 1
        world.work_left -= _work_of_step(world)
        if len(world.records) and world.first_step <= world.final_step:
            _record(world)
    note_state(world)


@kernel
def _work_of_step(world: World) -> int:
    rows, iterations = 3 * world.scene.contact_count, 1
    while rows and any_lane(world.step_iterations > iterations):
        iterations *= 2
    return 1 + len(world.v) + rows * iterations


@kernel
def _feed(world: World) -> None:
    if world.allows_sleep:
        note_state(world)
    receive(world, world.feeds, world.first_step)
    if world.allows_sleep:  # A new command wakes a sleeper, as it would between two calls.
        notice_changes(world)


@kernel
def _leads_to_frame(world: World) -> bool:
    return (world.first_step + 1) % world.record_every == 0 or world.first_step + 1 == world.final_step


@kernel
def _record(world: World) -> None:
    """Write a frame at the start, at every so many steps, and at the end."""
    frames, rest = divmod(world.first_step, world.record_every)
    if rest == 0 or world.first_step == world.final_step:
        if world.recorded & Reading.ENERGY:
            _read_while_stepping(world, Reading.ENERGY)
        send(world, world.records, frames + (rest > 0))


@optional_stage(on_demand)
def _read_while_stepping(world: World, wanted: int) -> None:
    if wanted & OF_THE_STEP and not world.is_planned:
        forward(world)
        world.known, world.is_planned = Reading.POSES, not world.is_full
    if not world.is_full:
        take_readings(world, wanted)
    world.known = world.known if world.is_planned else 0


@kernel
def _start_sums(world: World) -> None:
    if world.has_contacts:
        clear(world.contact_impulses)
    if world.sums_efforts:
        clear(world.actuator_impulses)
    world.summed_steps = 0.0


@one_world_stage
def run_alone(world: World, steps: int) -> int:
    """Take so many more steps of a lone world, or with −1 those that are left. Return 1 if the caller must look."""
    if steps >= 0:
        world.last_step = world.first_step + steps
    if steps > 0:
        _start_sums(world)
    world.work_left, world.stops_on_divergence = WORK_PER_CALL, True
    run_steps(world)
    return int(world.first_step < world.last_step or world.has_warning or world.has_diverged)


@Builtin
def has_readings(world: World, wanted: int) -> bool:
    """Say whether `read_alone` would have nothing to do. It takes a tenth of the time to call."""
    if world.known & wanted != wanted or _is_planned_otherwise(world, wanted):
        return False
    return forget_stale_readings(world) and world.known != 0


@kernel
def _is_planned_otherwise(world: World, wanted: int) -> bool:
    return wanted & OF_THE_STEP != 0 and (wanted ^ world.known) & Reading.WITH_LAST_FORCES != 0


@one_world_stage
def read_alone(world: World, wanted: int) -> int:
    """Take readings of a lone world, and leave its state as it is. Return 1 if the caller must look."""
    if not forget_stale_readings(world):
        return 1
    if _is_planned_otherwise(world, wanted):
        world.known, world.is_planned = 0, False
    is_usable, kept = True, world.known & (Reading.KINEMATIC_SENSORS | Reading.ENERGY)  # No plan changes these.
    if wanted & OF_THE_STEP and not world.known & Reading.FORCES:
        is_changed = world.allows_sleep or is_written(world)  # Noticing that changes the state.
        if is_changed:
            send(world, world.backup, 0)
        look_ahead(world, wanted)
        if is_changed:
            receive(world, world.backup, 0)
        for mechanism in world.mechanisms:
            is_usable &= is_finite(mechanism.dofs[0].next_speed)
        is_usable &= not (world.is_full or world.has_diverged)
        world.is_planned = is_usable and not (is_changed or wanted & Reading.WITH_LAST_FORCES)
    if not world.is_full:
        take_readings(world, wanted & (kept ^ -1))
        world.known |= kept
    if not is_usable:
        world.known, world.has_diverged = 0, False
    return int(not is_usable)


@optional_stage(on_demand)
def look_ahead(world: World, wanted: int) -> None:
    """Plan the next step with everything awake, and do not take it."""
    for mechanism in world.mechanisms:
        mechanism.sleep_group = 0.0
    notice_changes(world)
    world.known = Reading.POSES | (wanted & Reading.WITH_LAST_FORCES)
    forward(world)
    for mechanism in world.mechanisms:  # They are placed anew once they sleep again.
        mechanism.is_placed &= not world.allows_sleep


@kernel
def _load_worlds(world: World) -> None:
    receive(world, world.loads, 0)
    world.is_fresh, world.known, world.is_planned = True, 0, False


@stage
def run_worlds(world: World) -> None:
    """Do `run_steps` for each world. If it returns early, the next call goes on from there."""
    world.work_left = WORK_PER_CALL
    while world.first_world < world.last_world and world.work_left > 0:
        if not world.is_begun:
            _load_worlds(world)
            _start_sums(world)
            world.first_step, world.is_begun = 0, True
        run_steps(world)
        if world.first_step < world.last_step:
            return
        send(world, world.stores, 0)
        add_to_totals(world)
        world.first_world, world.is_begun = world.first_world + lane_count(world), False


@stage
def read_worlds(world: World) -> None:
    """Take the `wanted` readings of each world. If it returns early, the next call goes on from there."""
    world.work_left = WORK_PER_CALL
    while world.first_world < world.last_world and world.work_left > 0:
        _load_worlds(world)
        if world.wanted & OF_THE_STEP:
            look_ahead(world, world.wanted)
        if world.is_full:
            return
        take_readings(world, world.wanted)
        send(world, world.stores, 0)
        world.first_world, world.work_left = (
            world.first_world + lane_count(world),
            world.work_left - _work_of_step(world),
        )
