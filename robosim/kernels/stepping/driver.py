"""Many steps of many worlds in one call."""

from robosim.kernels.collision.memory import forget_disturbed_contacts
from robosim.kernels.language import (
    Real,
    any_lane,
    clamp,
    clear,
    formula,
    is_finite,
    kernel,
    lane_count,
    maximum,
    no,
    on_demand,
    one_world_stage,
    optional_stage,
    select,
    stage,
)
from robosim.kernels.motion.mocap import notice_mocaps
from robosim.kernels.motion.sleep import wake_disturbed
from robosim.kernels.queries.observations import observe
from robosim.kernels.queries.transfers import receive, send
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World
from robosim.kernels.stepping.step import plan_step, take_step

# A cycle or coupling that stays further open than this, in radians or lengths of the loop, has failed to close.
OPEN_ERROR = 1e-7
_SLIGHT_WRITE, _LARGE_WRITE = 1e-3, 1e-2  # In radians or lengths of the mechanism, and the same a second.


@stage
def run_steps(world: World) -> None:
    """Take the steps from `first_step` to `last_step`, for the state in the lanes.

    If the rows run out of room, it returns with `is_full` set and `first_step` at the step to repeat.
    """
    if len(world.feeds) and world.first_step < world.last_step:
        receive(world, world.feeds, world.first_step)
    _notice_changes(world)
    if len(world.records) and world.first_step == 0:
        _record(world)
    while world.first_step < world.last_step:
        if len(world.feeds):
            _feed(world)
        if any_lane(no(world.has_diverged)):
            take_step(world)
        if world.is_full:
            break
        world.first_step += 1
        if len(world.records) and world.first_step <= world.final_step:
            _record(world)
    _note_state(world)


@kernel
def _feed(world: World) -> None:
    if world.allows_sleep:
        _note_state(world)
    receive(world, world.feeds, world.first_step)
    if world.allows_sleep:  # A new command wakes a sleeper, as it would between two calls.
        _notice_changes(world)


@kernel
def _record(world: World) -> None:
    """Write a frame at the start, at every so many steps, and at the end."""
    frames, rest = divmod(world.first_step, world.record_every)
    if rest == 0 or world.first_step == world.final_step:
        if world.observes:
            observe(world)
        send(world, world.records, frames + (rest > 0))


@kernel
def _start_sums(world: World) -> None:
    if world.has_contacts:
        clear(world.contact_impulses)
        world.summed_steps = 0.0


@one_world_stage
def run_alone(world: World, steps: int) -> int:
    """Take so many more steps of a lone world. Return 1 if the caller must look at how it went, else 0."""
    world.last_step = world.first_step + steps
    if steps and not world.keeps_sums:
        _start_sums(world)
    run_steps(world)
    return int(world.is_full or world.has_news or any_lane(world.has_diverged | (world.widest_error > OPEN_ERROR)))


@stage
def run_worlds(world: World) -> None:
    """Do `run_steps` for each world. If one stops short of `final_step`, the next call goes on with it."""
    while world.first_world < world.last_world:
        if world.first_step == 0:
            if world.starts_anew:
                receive(world, world.blanks, 0)
            receive(world, world.loads, 0)
            world.is_fresh, world.widest_error, world.unconverged, world.haste = True, 0.0, 0.0, 0.0
            world.counted_steps, world.scene.start_depth = world.steps_taken, 0.0
            _start_sums(world)
        if world.previews:
            preview_step(world)
        else:
            run_steps(world)
        if world.is_full or world.first_step < world.final_step:
            return
        send(world, world.stores, 0)
        world.first_world, world.first_step = world.first_world + lane_count(world), 0


@optional_stage(on_demand)
def preview_step(world: World) -> None:
    """Plan the next step without taking it, for the sake of its forces."""
    _notice_changes(world)
    plan_step(world)
    _note_state(world)


@stage
def _notice_changes(world: World) -> None:
    """Drop what was learnt in earlier steps as far as the user has written a new state, and flag unusable input."""
    is_usable, is_changed, is_guided = True, False, False
    if len(world.mocaps):
        is_guided, is_usable = notice_mocaps(world)
    for mechanism in world.mechanisms:
        is_disturbed, is_commanded = False, mechanism.is_pushed | is_guided
        for dof in mechanism.dofs:
            position, speed, torque = world.q[dof.q_index], world.v[dof.v_index], world.tau[dof.v_index]
            is_disturbed |= (position != dof.left_position) | (speed != dof.left_speed)
            is_commanded |= torque != dof.left_torque
            is_usable &= is_finite(position + speed + torque)
        for actuator in mechanism.actuators:
            is_commanded |= world.ctrl[actuator.control_index] != actuator.left_control
        mechanism.is_disturbed, mechanism.is_commanded = is_disturbed, is_commanded
        is_changed |= is_disturbed
        mechanism.is_replaced = False
        if any_lane(is_disturbed):
            _fade_history(world, mechanism)
    for control in world.ctrl:
        is_usable &= is_finite(control)
    world.has_diverged = no(is_usable) | (world.has_diverged & no(is_changed))
    if world.allows_sleep:
        wake_disturbed(world)
    if world.has_contacts:
        forget_disturbed_contacts(world)
    world.is_fresh = False


@kernel
def _fade_history(world: World, mechanism: Mechanism) -> None:
    """Keep all of it after a slight write and none after a large one, so that a step is continuous in the state."""
    written, total = 0.0, 0.0
    for dof in mechanism.dofs:
        moved, sped = abs(world.q[dof.q_index] - dof.left_position), abs(world.v[dof.v_index] - dof.left_speed)
        written, total = maximum(maximum(moved, sped) / dof.scale, written), total + moved + sped
    kept = select(total < 1e300, clamp((_LARGE_WRITE - written) / (_LARGE_WRITE - _SLIGHT_WRITE), 0.0, 1.0), 0.0)
    mechanism.is_replaced = is_replaced = kept == 0.0
    for dof in mechanism.dofs:
        dof.trend, dof.last_change = _faded(dof.trend, kept), _faded(dof.last_change, kept)
        dof.push_trend, dof.last_push = _faded(dof.push_trend, kept), _faded(dof.last_push, kept)
    mechanism.energy_balance = _faded(mechanism.energy_balance, kept)
    mechanism.withheld_energy = _faded(mechanism.withheld_energy, kept)
    for law in mechanism.laws:
        law.warm_impulse = select(is_replaced, 0.0, law.warm_impulse)


@formula
def _faded(value: Real, kept: Real) -> Real:
    return select(kept > 0.0, value * kept, 0.0)  # A diverged step may have left NaN.


@stage
def _note_state(world: World) -> None:
    for mechanism in world.mechanisms:
        for dof in mechanism.dofs:
            dof.left_position, dof.left_speed = world.q[dof.q_index], world.v[dof.v_index]
            dof.left_torque = world.tau[dof.v_index]
        for actuator in mechanism.actuators:
            actuator.left_control = world.ctrl[actuator.control_index]
