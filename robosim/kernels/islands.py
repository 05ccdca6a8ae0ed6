"""The velocities at the end of a step, for mechanisms that act on each other."""

from robosim.kernels.aba import articulate, follow_parent, prepare_whitening, unwhiten
from robosim.kernels.actuators import NOW, unfold_saturated_drives
from robosim.kernels.contacts.engagement import engage_contacts
from robosim.kernels.contacts.response import add_contact_rows, keep_contact_impulses
from robosim.kernels.equalities import hold_equalities
from robosim.kernels.forces import gather_forces, start_dof
from robosim.kernels.language import Mask, Table, any_lane, clear, kernel, optional_stage, select, stage
from robosim.kernels.laws import add_law_rows, engage_broken_laws, keep_impulses, prepare_laws
from robosim.kernels.records import Mechanism
from robosim.kernels.solver import solve_rows
from robosim.kernels.spatial import STILL
from robosim.kernels.spin import steady_fast_spin
from robosim.kernels.world import World

_ATTEMPTS = 8


@stage
def move_freely(world: World, mechanism: Mechanism) -> None:
    """Find the velocities that forces, cycles and couplings alone would give.

    A stored velocity belongs to the middle of the last step. Coriolis forces need the one at its end, which is
    extrapolated along the `trend`; with the stored one, as in plain Euler, anything that spins gains energy.
    """
    v, tau, dt = world.v, world.tau, world.dt
    for dof in mechanism.dofs:
        speed = v[dof.v_index]
        dof.mid_speed = speed + 0.5 * dof.trend
        start_dof(dof, tau[dof.v_index], speed, dt)
    if mechanism.is_lone_body:
        steady_fast_spin(mechanism.bodies[0], dt)
    gather_forces(world, mechanism, dt, NOW)
    _find_free_speeds(mechanism, dt, True)


@kernel
def _find_free_speeds(mechanism: Mechanism, dt: float, are_planned: bool) -> None:
    """Set `free_speed`, and `next_speed` too if there is no better plan yet."""
    articulate(mechanism)
    response = STILL
    for dof in mechanism.dofs:
        response = follow_parent(dof, response)
        dof.free_speed = speed = dof.speed + dt * dof.change
        if are_planned:
            dof.next_speed = speed
    if len(mechanism.equations):
        # Half a step of curvature aims along the chord, so that the step ends on the constraint.
        hold_equalities(mechanism, 0.5 * dt)
        if are_planned:
            for dof in mechanism.dofs:
                dof.next_speed = dof.free_speed


@optional_stage
def constrain(world: World, island: Table[int], has_contacts: bool) -> None:
    """Correct `next_speed` for laws and contacts. Whatever a solution breaks joins the rows of the next."""
    is_new = False
    for index in island:
        is_new |= prepare_laws(world, world.mechanisms[index])
    for _ in range(_ATTEMPTS):
        for index in island:
            mechanism = world.mechanisms[index]
            is_new |= engage_broken_laws(mechanism.bounds)
            if mechanism.has_stiff_drives:
                is_saturated = unfold_saturated_drives(world, mechanism)
                if any_lane(is_saturated):
                    _find_free_speeds(mechanism, world.dt, False)
                    is_new |= is_saturated
        if has_contacts:
            is_new |= engage_contacts(world, island)
        if world.is_full or not any_lane(is_new):
            break
        solve_island(world, island, is_new, has_contacts)
        is_new = False


@stage
def solve_island(world: World, island: Table[int], wanted: Mask, has_contacts: bool) -> None:
    """Set `next_speed` to `free_speed` plus what the engaged rows add, in the wanted worlds."""
    world.row_count = world.entry_count = 0
    for index in island:
        mechanism = world.mechanisms[index]
        prepare_whitening(mechanism)
        clear(mechanism.shift)
        add_law_rows(world, mechanism)
    world.plain_row_count = world.row_count
    if has_contacts:
        add_contact_rows(world, island)
    if world.is_full:
        return
    solve_rows(world, wanted, has_contacts)
    for index in island:
        mechanism = world.mechanisms[index]
        keep_impulses(mechanism, wanted)
        unwhiten(mechanism)
        for dof in mechanism.dofs:
            dof.next_speed = select(wanted, dof.free_speed + dof.change, dof.next_speed)
    if has_contacts:
        keep_contact_impulses(world, island)
