"""Chooses the method for an island with contacts: Newton's, or Gauss–Seidel sweeps for a pile.

In a stack Newton's method needs an iteration or two. In a pile hundreds of contacts are about to slip, and it needs
a hundred, each dearer than many sweeps. So slow solves are charged to the mechanisms as a debt, and sweeps stand in
while that is high. Robots and what they touch are still solved exactly, and so is a pile on which sweeps fail.
"""

from robosim.kernels.contact.active_set import list_active
from robosim.kernels.contact.band import lay_out
from robosim.kernels.contact.gauss_seidel import sweep_with_momentum
from robosim.kernels.contact.newton import apply_impulses, fastest_approach, newton, relax, solve_exactly
from robosim.kernels.language import Mask, Table, kernel, lane_count, optional_stage, part
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World, if_rigid, may_pile_up
from robosim.tables.solver_constants import (
    ITERATION_WORK,
    MAX_ELIMINATION_WORK,
    NARROW_BAND_WORK,
    NEWTON_RESERVE,
    PILE_MECHANISMS,
    PILE_RELATIVE_TOLERANCE,
    PILE_TOLERANCE,
    QUICK_ITERATIONS,
    TRIAL_ITERATIONS,
)


@kernel
def solve_contacts(world: World, island: Table[int], has_friction: bool, wanted: Mask) -> Mask:
    """Solve the rows, starting from impulses that are applied. Return where the tolerance was missed."""
    world.scene.has_friction = has_friction
    if lane_count(world) == 1 and len(island) >= PILE_MECHANISMS and solve_pile(world, island):
        return False
    is_direct = lay_out(world, island) < MAX_ELIMINATION_WORK
    if world.is_full:
        return False
    return solve_exactly(world, island, is_direct, wanted)


@kernel
def is_swept(world: World, island: Table[int]) -> bool:
    return lane_count(world) == 1 and len(island) >= PILE_MECHANISMS and _debt_of(world, island) >= NEWTON_RESERVE


@kernel
def _debt_of(world: World, island: Table[int]) -> float:
    debt = 0.0
    for index in island:
        debt += world.mechanisms[index].newton_debt + world.mechanisms[index].newton_cost
    return debt / len(island)


@optional_stage(if_rigid(may_pile_up), one_world=True)
def solve_pile(world: World, island: Table[int]) -> bool:
    """Return whether the island is a pile, and solved."""
    debt = _debt_of(world, island)
    if debt < NEWTON_RESERVE:
        work = lay_out(world, island)
        if world.is_full or work < NARROW_BAND_WORK * len(island):
            return False
        if work < MAX_ELIMINATION_WORK and _try_newton(world, island, work, NEWTON_RESERVE - debt):
            return True
    return _sweep_pile(world, island) and _solve_robots(world, island)


@kernel
def _try_newton(world: World, island: Table[int], work: int, credit: float) -> bool:
    cost, before = 1.0 + work / (ITERATION_WORK * len(island)), world.step_iterations
    has_missed = newton(world, island, True, min(TRIAL_ITERATIONS + int(credit / cost), world.max_iterations), True)
    if has_missed:
        apply_impulses(world, island, True)
    for index in island:
        world.mechanisms[index].newton_cost += cost * max(world.step_iterations - before - QUICK_ITERATIONS, 0.0)
    return not has_missed


@kernel
def _sweep_pile(world: World, island: Table[int]) -> bool:
    tolerance = PILE_TOLERANCE * world.tolerance + PILE_RELATIVE_TOLERANCE * fastest_approach(world)
    is_solved = sweep_with_momentum(world, island, tolerance)
    relax(world, 0, False, True)
    return is_solved


@kernel
def _is_robot(mechanism: Mechanism) -> bool:
    return mechanism.index >= 0 and (len(mechanism.bodies) > 1 or len(mechanism.constraints) > 0)


@kernel
def _solve_robots(world: World, island: Table[int]) -> bool:
    """Solve exactly for the robots and what they touch, while the rest of the pile pushes as it does."""
    scene, members, contacts = world.scene, 0, 0
    for index in island:
        world.mechanisms[index].is_held = _is_robot(world.mechanisms[index])
    for index in scene.active:
        one, other = scene.contacts[index].rows[0].mechanism, scene.contacts[index].rows[0].other
        if _is_robot(one) or _is_robot(other):
            one.is_held = other.is_held = True
    for rank in range(len(island)):
        if world.mechanisms[island[rank]].is_held:
            island[members], island[rank] = island[rank], island[members]
            members += 1
    if not members:
        return True
    for index in scene.active:
        row = scene.contacts[index].rows[0]
        if row.mechanism.is_held and (row.other.is_held or row.other.index < 0):
            scene.active_buffer[contacts], contacts = index, contacts + 1
    scene.active, held = part(scene.active_buffer, 0, contacts), part(island, 0, members)
    is_direct = lay_out(world, held) < MAX_ELIMINATION_WORK
    has_missed = not world.is_full and newton(world, held, is_direct, world.max_iterations, True)
    list_active(scene, True)
    if has_missed:
        apply_impulses(world, island, True)
    return not has_missed
