"""What the user has written between two calls."""

from robosim.kernels.collision.warm_start import drop_warm_starts
from robosim.kernels.language import (
    Mask,
    Real,
    any_lane,
    clamp,
    formula,
    is_finite,
    kernel,
    maximum,
    no,
    part,
    select,
    stage,
)
from robosim.kernels.motion.mocap import notice_mocaps
from robosim.kernels.motion.sleep import wake_disturbed
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World
from robosim.tables.solver_constants import LARGE_WRITE, SLIGHT_WRITE


@stage
def forget_stale_readings(world: World) -> Mask:
    """Keep the readings, and the planned step, only if they are of the present inputs. Say if those are finite."""
    at, is_stale, is_usable = 0, world.is_fresh, True
    for inputs in (world.q, world.v, world.tau, world.ctrl, world.mocap):
        for value in inputs:
            is_stale |= any_lane(value != world.seen_inputs[at])
            world.seen_inputs[at], at, is_usable = value, at + 1, is_usable & is_finite(value)
    if is_stale:
        world.known, world.is_planned = 0, False
    return is_usable


@kernel
def is_written(world: World) -> bool:
    """Say whether `q` or `v` differs from what the last call left."""
    found = False
    for mechanism in world.mechanisms:
        for dof in mechanism.dofs:
            found |= (world.q[dof.q_index] != dof.last_position) | (world.v[dof.v_index] != dof.last_speed)
    return any_lane(found)


@kernel
def _is_pushed(world: World, mechanism: Mechanism) -> Mask:
    found = False
    for link in mechanism.links:
        for component in part(world.applied, 6 * link, 6):
            found |= component != 0.0
    return found


@stage
def notice_changes(world: World) -> None:
    """Drop what was learnt in earlier steps as far as the user has written a new state, and flag unusable input."""
    is_usable, is_changed, has_mocap = True, False, False
    if len(world.mocaps):
        has_mocap, is_usable = notice_mocaps(world)
    for mechanism in world.mechanisms:
        mechanism.is_pushed = _is_pushed(world, mechanism) if world.has_applied else False
        is_disturbed, is_commanded = False, mechanism.is_pushed | has_mocap
        for dof in mechanism.dofs:
            position, speed, torque = world.q[dof.q_index], world.v[dof.v_index], world.tau[dof.v_index]
            is_disturbed |= (position != dof.last_position) | (speed != dof.last_speed)
            is_commanded |= torque != dof.last_torque
            is_usable &= is_finite(position + speed + torque)
        for actuator in mechanism.actuators:
            is_commanded |= world.ctrl[actuator.control_index] != actuator.last_control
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
        drop_warm_starts(world)
    world.is_fresh = False


@kernel
def _fade_history(world: World, mechanism: Mechanism) -> None:
    """Keep all of it after a slight write and none after a large one, so that a step is continuous in the state."""
    written, total = 0.0, 0.0
    for dof in mechanism.dofs:
        moved, sped = abs(world.q[dof.q_index] - dof.last_position), abs(world.v[dof.v_index] - dof.last_speed)
        written, total = maximum(maximum(moved, sped) / dof.scale, written), total + moved + sped
    kept = select(total < 1e300, clamp((LARGE_WRITE - written) / (LARGE_WRITE - SLIGHT_WRITE), 0.0, 1.0), 0.0)
    mechanism.is_replaced = is_replaced = kept == 0.0
    for dof in mechanism.dofs:
        dof.trend, dof.last_change = _faded(dof.trend, kept), _faded(dof.last_change, kept)
        dof.push_trend, dof.last_push = _faded(dof.push_trend, kept), _faded(dof.last_push, kept)
        dof.warm_change = _faded(dof.warm_change, kept)
    mechanism.energy_balance = _faded(mechanism.energy_balance, kept)
    mechanism.withheld_energy = _faded(mechanism.withheld_energy, kept)
    for constraint in mechanism.constraints:
        constraint.warm_impulse = select(is_replaced, 0.0, constraint.warm_impulse)


@formula
def _faded(value: Real, kept: Real) -> Real:
    return select(kept > 0.0, value * kept, 0.0)  # A diverged step may have left NaN.


@stage
def note_state(world: World) -> None:
    for mechanism in world.mechanisms:
        for dof in mechanism.dofs:
            dof.last_position, dof.last_speed = world.q[dof.q_index], world.v[dof.v_index]
            dof.last_torque = world.tau[dof.v_index]
        for actuator in mechanism.actuators:
            actuator.last_control = world.ctrl[actuator.control_index]
