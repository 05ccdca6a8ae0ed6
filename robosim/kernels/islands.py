"""The velocities at the end of a step, for mechanisms that act on each other."""

from robosim.kernels.aba import articulate, follow_parent, prepare_whitening, unwhiten
from robosim.kernels.actuators import NOW, unfold_saturated_drives
from robosim.kernels.equalities import hold_equalities
from robosim.kernels.forces import gather_forces, start_dof
from robosim.kernels.language import Mask, Table, any_lane, clear, kernel, optional_stage, select, stage
from robosim.kernels.laws import add_law_rows, engage_broken_laws, keep_impulses, prepare_laws
from robosim.kernels.records import Mechanism
from robosim.kernels.solver import solve_rows
from robosim.kernels.spatial import STILL
from robosim.kernels.spin import steady_fast_spin
from robosim.kernels.world import World

ATTEMPTS = 12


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
    find_free_speeds(mechanism, dt, True)


@kernel
def find_free_speeds(mechanism: Mechanism, dt: float, are_planned: bool) -> None:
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
def constrain(world: World, mechanism: Mechanism) -> None:
    """Correct `next_speed` for the laws. Whatever a solution breaks joins the rows of the next."""
    is_new = prepare_laws(world, mechanism)
    for _ in range(ATTEMPTS):
        is_new |= engage_laws(world, mechanism)
        if world.is_full or not any_lane(is_new):
            break
        solve_laws(world, mechanism, is_new)
        is_new = False


@kernel
def engage_laws(world: World, mechanism: Mechanism) -> Mask:
    """Make rows of the bounds and drives that `next_speed` takes too far. Return where there was one."""
    is_new = engage_broken_laws(mechanism.bounds)
    if mechanism.has_stiff_drives:
        is_saturated = unfold_saturated_drives(world, mechanism)
        if any_lane(is_saturated):
            find_free_speeds(mechanism, world.dt, False)
            is_new |= is_saturated
    return is_new


@stage
def solve_laws(world: World, mechanism: Mechanism, wanted: Mask) -> None:
    """Set `next_speed` to `free_speed` plus what the engaged laws add, in the wanted worlds."""
    add_island_laws(world, mechanism.alone)
    if not world.is_full:
        solve_rows(world, wanted)
        take_solution(world, mechanism.alone, wanted)


@kernel
def add_island_laws(world: World, island: Table[int]) -> None:
    world.row_count = world.entry_count = 0
    for index in island:
        mechanism = world.mechanisms[index]
        prepare_whitening(mechanism)
        clear(mechanism.shift)
        add_law_rows(world, mechanism)
    world.plain_row_count = world.row_count


@kernel
def take_solution(world: World, island: Table[int], wanted: Mask) -> None:
    for index in island:
        mechanism = world.mechanisms[index]
        keep_impulses(mechanism, wanted)
        unwhiten(mechanism)
        for dof in mechanism.dofs:
            dof.next_speed = select(wanted, dof.free_speed + dof.change, dof.next_speed)
