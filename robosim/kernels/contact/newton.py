"""Finds the impulses of an island with contacts, by a semi-smooth Newton method.

Coulomb's law is not the minimum of anything, so Newton's method alone can go round in circles. Four things stop it,
and none changes the answer:
- A step that makes the error far worse is shortened.
- A negative determinant means that friction jams, and the step then points away from the solution. It is reversed.
- When the error stalls, sweeps of two kinds in turn move on to another choice of what sticks.
- A `damping` then also ties the impulses to their last values, and fades as the error falls.
"""

from robosim.kernels.constraints.rows import push, residual
from robosim.kernels.constraints.tally import note_miss
from robosim.kernels.contact.band import lay_out
from robosim.kernels.contact.cones import NORMAL, contact_error, row_error
from robosim.kernels.contact.direction import find_direction
from robosim.kernels.contact.sweeps import sweep
from robosim.kernels.language import Real, Table, add_scaled, any_lane, clamp, clear, kernel, part, stage
from robosim.kernels.records.world import World

_ITERATIONS, _FIRST_SWEEPS, _LAST_SWEEPS, _PATIENCE, _HALVINGS = 150, 2, 20, 3, 4
# The error is the root of the summed squares of the speeds by which the laws are broken.
_TOLERANCE, _RELATIVE_TOLERANCE = 1e-7, 1e-3  # In m/s, and as a share of the fastest approach.
_EXACT, _EXACT_ALONE = 1e-12, 1e-9  # Sweeps share a load by chance, so above this one iteration always follows.
_FAR_WORSE = 16.0  # For the square of the error.
# As shares of a row's inverse mass.
_FIRST_DAMPING, _LEAST_DAMPING, _STALLED_DAMPING, _MOST_DAMPING = 1e-8, 1e-5, 1e-3, 1e-2


@stage
def solve_contacts(world: World, island: Table[int], has_friction: bool) -> bool:
    """Solve the rows, starting from impulses that are applied. Return whether the tolerance was met."""
    scene, is_direct, fastest = world.scene, lay_out(world, island), 0.0
    if world.is_full:
        return True
    scene.grip = 1.0 if has_friction else 0.0
    for index in scene.engaged:
        fastest = max(fastest, -scene.contacts[index].rows[NORMAL].bias)
    tolerance = (_TOLERANCE + _RELATIVE_TOLERANCE * fastest) ** 2
    error = _relax(world, _FIRST_SWEEPS, False)
    damping, least, mark, stalls, is_wary = _FIRST_DAMPING, 1e300, error, 0, False
    for iteration in range(_ITERATIONS):
        if error < (tolerance if iteration else (_EXACT if len(scene.engaged) > 1 else _EXACT_ALONE) ** 2):
            return True
        if error < least:
            least = error
            for row in part(world.rows, 0, world.row_count):
                row.best = row.impulse
        world.step_iterations += 1.0
        error = _take_step(world, island, damping, error) if is_direct else _relax(world, 1, False)
        if error < mark:
            damping, mark, stalls = max(0.3 * damping, _LEAST_DAMPING if iteration else _FIRST_DAMPING), error, 0
        elif (stalls := stalls + 1) == _PATIENCE:
            damping, mark, stalls = clamp(4.0 * damping, _STALLED_DAMPING, _MOST_DAMPING), error, 0
            is_wary = not is_wary
            error = _relax(world, 2 * iteration, is_wary)
    return _settle_for_best(world, island, least < 1e300) < tolerance


@stage
def apply_impulses(world: World, island: Table[int]) -> None:
    for index in island:
        clear(world.mechanisms[index].shift)
    for row in part(world.rows, 0, world.row_count):
        if any_lane(row.impulse != 0.0):
            push(row, row.impulse)


@stage
def _relax(world: World, sweeps: int, is_wary: bool) -> Real:
    """Sweep, and return the square of the error."""
    sweep(world, sweeps, is_wary)
    for row in part(world.rows, 0, world.row_count):
        row.speed = residual(row)
    return _measure(world)


@stage
def _measure(world: World) -> Real:
    scene, error = world.scene, 0.0
    for row in part(world.rows, 0, world.plain_row_count):
        error += row_error(row)
    for index in scene.engaged:
        error += contact_error(scene.contacts[index], world.spare_row, scene.grip)
    return error


@kernel
def _take_step(world: World, island: Table[int], damping: Real, before: Real) -> Real:
    """Go along a Newton direction, and return the square of the error there."""
    share = find_direction(world, island, damping)
    error = _go(world, share)
    for _ in range(_HALVINGS if share > 0.0 else 0):
        if error < _FAR_WORSE * before:
            break
        share *= 0.5
        error = _go(world, -share)
    for index in island:
        add_scaled(world.mechanisms[index].shift, world.mechanisms[index].step, share)
    return error


@kernel
def _go(world: World, share: Real) -> Real:
    for row in part(world.rows, 0, world.row_count):
        row.impulse, row.speed = row.impulse + share * row.step, row.speed + share * row.speed_step
    return _measure(world)


@stage
def _settle_for_best(world: World, island: Table[int], has_best: bool) -> Real:
    """Bring the best impulses within their bounds, and weaken them all if they would add energy."""
    rows = part(world.rows, 0, world.row_count)
    for row in rows:
        row.impulse = row.best if has_best else 0.0
    apply_impulses(world, island)
    _relax(world, _LAST_SWEEPS, True)
    pushed = gained = 0.0
    for row in rows:
        pushed, gained = pushed + row.impulse * row.bias, gained + row.impulse * (row.speed - row.bias)
    if pushed + 0.5 * gained > 0.0:
        for row in rows:
            row.impulse *= clamp(-pushed / gained, 0.0, 1.0)
        apply_impulses(world, island)
    return _relax(world, 0, False)


@stage
def blame_worst_contact(world: World) -> None:
    largest = -1.0
    for index in world.scene.engaged:
        contact = world.scene.contacts[index]
        error = contact_error(contact, world.spare_row, 1.0)
        if not error <= largest:
            largest = error
            note_miss(world, True, contact.first.body, contact.second.body)
