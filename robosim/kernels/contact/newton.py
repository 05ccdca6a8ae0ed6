"""Finds the impulses of an island with contacts, by a semi-smooth Newton method.

Coulomb's law is not the minimum of anything, so Newton's method alone can go round in circles. Four things stop it,
and none changes the answer:
- A step that makes the error far worse is shortened.
- A negative determinant means that friction jams, and the step then points away from the solution. It is reversed.
- When the error stalls, sweeps of two kinds in turn move on to another choice of what sticks.
- A `damping` then also ties the impulses to their last values, and fades as the error falls.
"""

from robosim.kernels.constraints.rows import push, residual
from robosim.kernels.constraints.statistics import note_miss
from robosim.kernels.contact.active_set import list_active
from robosim.kernels.contact.cones import NORMAL, contact_error, row_error
from robosim.kernels.contact.direction import find_direction
from robosim.kernels.contact.gauss_seidel import sweep
from robosim.kernels.language import (
    Mask,
    Real,
    Table,
    any_lane,
    clamp,
    kernel,
    lane_count,
    maximum,
    no,
    part,
    select,
    stage,
)
from robosim.kernels.records.mechanism import Row
from robosim.kernels.records.world import World
from robosim.tables.solver_constants import (
    DAMPING_DECAY,
    DAMPING_GROWTH,
    FALLBACK_SWEEPS,
    FIRST_DAMPING,
    MAX_DAMPING,
    MIN_DAMPING,
    NEWTON_EXACT,
    NEWTON_EXACT_ALONE,
    NEWTON_HALVINGS,
    NEWTON_OVERSHOOT,
    NEWTON_PATIENCE,
    RELATIVE_TOLERANCE,
    SLOW_APPROACH,
    STALLED_DAMPING,
    WARM_UP_SWEEPS,
)


@stage
def newton(world: World, island: Table[int], is_direct: bool, limit: int, wanted: Mask) -> Mask:
    """Iterate on rows that are laid out, from impulses that are applied. Return where the tolerance was missed.

    There the rows get their best impulses, which are still to be applied.
    """
    scene = world.scene
    exact, tolerance = _tolerances(world)
    exact = exact if scene.has_friction else tolerance  # Lifting out of an overlap shares no load.
    error = relax(world, WARM_UP_SWEEPS, False, wanted)
    is_open, damping, least, mark, stalls, projects_on_cone = (
        wanted & (error >= exact),
        FIRST_DAMPING,
        1e300,
        error,
        0.0,
        False,
    )
    for iteration in range(limit):
        if not any_lane(is_open):
            break
        if lane_count(world) > 1:  # Contacts that only solved worlds have are passed over.
            list_active(scene, is_open)
        is_best = is_open & (error < least)
        if any_lane(is_best):
            least = select(is_best, error, least)
            for row in part(world.rows, 0, world.row_count):
                row.best = select(is_best, row.impulse, row.best)
        world.step_iterations += select(is_open, 1.0, 0.0)
        error = _take_step(world, island, damping, error, is_open) if is_direct else relax(world, 1, False, is_open)
        is_better = error < mark
        damping = select(
            is_better, maximum(DAMPING_DECAY * damping, MIN_DAMPING if iteration else FIRST_DAMPING), damping
        )
        mark, stalls = select(is_better, error, mark), select(is_better, 0.0, stalls + 1.0)
        has_stalled = is_open & (stalls == NEWTON_PATIENCE)
        if any_lane(has_stalled):
            damping = select(has_stalled, clamp(DAMPING_GROWTH * damping, STALLED_DAMPING, MAX_DAMPING), damping)
            mark, stalls = select(has_stalled, error, mark), select(has_stalled, 0.0, stalls)
            projects_on_cone = select(has_stalled, no(projects_on_cone), projects_on_cone)
            relax(world, 2 * iteration, True, has_stalled & projects_on_cone)
            error = relax(world, 2 * iteration, False, has_stalled & no(projects_on_cone))
        is_open &= no(error < tolerance)
    if any_lane(is_open):
        for row in part(world.rows, 0, world.row_count):
            row.impulse = select(is_open, select(least < 1e300, row.best, 0.0), row.impulse)
    return is_open


@stage
def solve_exactly(world: World, island: Table[int], is_direct: bool, wanted: Mask) -> Mask:
    is_open = newton(world, island, is_direct, world.max_iterations, wanted)
    if any_lane(is_open):
        is_open &= no(_settle_for_best(world, island, is_open) < _tolerances(world)[1])
    if lane_count(world) > 1:
        list_active(world.scene, wanted)
    return is_open


@kernel
def fastest_approach(world: World) -> Real:
    fastest = 0.0
    for index in world.scene.active:
        contact = world.scene.contacts[index]
        fastest = maximum(select(contact.is_solving, -contact.rows[NORMAL].bias, 0.0), fastest)
    return fastest


@kernel
def _tolerances(world: World) -> tuple[Real, Real]:
    """Return the squares of the errors that will do before an iteration, and after one."""
    count = 0.0
    for index in world.scene.active:
        count += select(world.scene.contacts[index].is_solving, 1.0, 0.0)
    tolerance = world.tolerance + min(RELATIVE_TOLERANCE, world.tolerance / SLOW_APPROACH) * fastest_approach(world)
    return select(count > 1.0, NEWTON_EXACT**2, NEWTON_EXACT_ALONE**2), tolerance * tolerance


@stage
def apply_impulses(world: World, island: Table[int], wanted: Mask) -> None:
    for index in island:
        shift = world.mechanisms[index].shift
        for column in range(len(shift)):
            shift[column] = select(wanted, 0.0, shift[column])
    for row in part(world.rows, 0, world.row_count):
        if any_lane(wanted & (row.impulse != 0.0)):
            push(row, select(wanted, row.impulse, 0.0))


@stage
def relax(world: World, sweeps: int, projects_on_cone: bool, wanted: Mask) -> Real:
    """Sweep, and return the square of the error."""
    if any_lane(wanted):
        sweep(world, sweeps, projects_on_cone, wanted)
        for row in part(world.rows, 0, world.row_count):
            row.speed = select(wanted, residual(row), row.speed)
    return _measure(world)


@stage
def _measure(world: World) -> Real:
    scene, error = world.scene, 0.0
    for row in part(world.rows, 0, world.plain_row_count):
        error += row_error(row)
    for index in scene.active:
        error += contact_error(scene.contacts[index], world.spare_row, scene.has_friction)
    return error


@kernel
def _take_step(world: World, island: Table[int], damping: Real, before: Real, wanted: Mask) -> Real:
    """Go along a Newton direction, and return the square of the error there."""
    share = find_direction(world, island, damping, wanted)
    error, is_too_far = _go(world, share, wanted), wanted & (share > 0.0)
    for _ in range(NEWTON_HALVINGS):
        is_too_far &= no(error < NEWTON_OVERSHOOT * before)
        if not any_lane(is_too_far):
            break
        share = select(is_too_far, 0.5 * share, share)
        error = _go(world, -share, is_too_far)
    for index in island:
        shift, step = world.mechanisms[index].shift, world.mechanisms[index].step
        for column in range(len(step)):
            shift[column] = select(wanted, shift[column] + share * step[column], shift[column])
    return error


@stage
def _go(world: World, share: Real, wanted: Mask) -> Real:
    _move_rows(part(world.rows, 0, world.plain_row_count), share, wanted)
    for index in world.scene.active:
        contact = world.scene.contacts[index]
        _move_rows(contact.rows, share, wanted & contact.is_solving)
    return _measure(world)


@kernel
def _move_rows(rows: Table[Row], share: Real, wanted: Mask) -> None:
    for row in rows:
        row.impulse = select(wanted, row.impulse + share * row.step, row.impulse)
        row.speed = select(wanted, row.speed + share * row.speed_step, row.speed)


@stage
def _settle_for_best(world: World, island: Table[int], wanted: Mask) -> Real:
    """Bring the best impulses within their bounds, and weaken them all if they would add energy."""
    rows = part(world.rows, 0, world.row_count)
    apply_impulses(world, island, wanted)
    relax(world, FALLBACK_SWEEPS, True, wanted)
    pushed = gained = 0.0
    for row in rows:
        pushed, gained = pushed + row.impulse * row.bias, gained + row.impulse * (row.speed - row.bias)
    adds_energy = wanted & (pushed + 0.5 * gained > 0.0)
    for row in rows:
        row.impulse *= select(adds_energy, clamp(-pushed / gained, 0.0, 1.0), 1.0)
    apply_impulses(world, island, adds_energy)
    return relax(world, 0, False, wanted)


@stage
def blame_worst_contact(world: World, wanted: Mask) -> None:
    largest = -1.0
    for index in world.scene.active:
        contact = world.scene.contacts[index]
        error = contact_error(contact, world.spare_row, True)
        is_worst = wanted & no(error <= largest)
        largest = select(is_worst, error, largest)
        note_miss(world, is_worst, contact.first.body, contact.second.body)
