"""Finds the impulses of an island's rows.

A Gauss–Seidel sweep keeps impulses within their bounds and finds out which are free to change, but converges
slowly. So each sweep is followed by a direct solve for the free rows, which goes as far as the first bound.
With last step's impulses as a start, one of each is the rule.
"""

from robosim.kernels.contacts.friction import extrapolate_sliding, friction_step_limit, sweep_friction
from robosim.kernels.elimination import eliminate, replace_right_side, substitute
from robosim.kernels.language import (
    Mask,
    Real,
    Table,
    add_scaled,
    any_lane,
    clamp,
    clear,
    kernel,
    maximum,
    minimum,
    padded,
    part,
    select,
    stage,
)
from robosim.kernels.records import Row
from robosim.kernels.rows import coupling, push, residual
from robosim.kernels.world import World

_SWEEPS, _DIRECT_SOLVES, _PIVOTS = 60, 12, 8
_MOST_DIRECT_WORK = 600_000  # Entries of the matrices that one solve with contacts may factor.
# Speeds in m/s or rad/s, and shares of the diagonal. Contacts are redundant, and correct their own gaps.
_TOLERANCE, _REGULARISATION = 1e-11, 1e-12
_CONTACT_TOLERANCE, _CONTACT_REGULARISATION = 1e-6, 1e-6


@stage
def solve_rows(world: World, is_open: Mask, has_contacts: bool) -> None:
    """Solve the rows, starting from their impulses and adding to shifts that are zero."""
    tolerance = _CONTACT_TOLERANCE if has_contacts else _TOLERANCE
    live_rows = 0.0
    for row in part(world.rows, 0, world.row_count):
        push(row, row.impulse)
        live_rows += select(row.least < row.most, 1.0, 0.0)
    world.factored_count, world.direct_work = -1, 0
    for sweep in range(_SWEEPS):
        change = _sweep(part(world.rows, 0, world.plain_row_count), is_open)
        if world.row_count > world.plain_row_count:
            change = maximum(change, sweep_friction(world))
        is_open &= (change > tolerance) & (live_rows > 1.0)
        if not any_lane(is_open) or sweep == _SWEEPS - 1:
            break
        if sweep > 1 and world.row_count > world.plain_row_count:
            extrapolate_sliding(world)
        if sweep < _DIRECT_SOLVES:
            _solve_free_rows(world, is_open, has_contacts)


@kernel
def _sweep(rows: Table[Row], is_open: Mask) -> Real:
    """Solve each row alone, in turn. Return the largest change of speed."""
    largest = 0.0
    for row in rows:
        impulse = clamp(row.impulse - residual(row) * row.inverse_diagonal, row.least, row.most)
        impulse = select(is_open, impulse, row.impulse)
        change, row.impulse = impulse - row.impulse, impulse
        row.is_free = (impulse > row.least) & (impulse < row.most)
        if any_lane(change != 0.0):
            push(row, change)
        largest = maximum(abs(change) * row.diagonal, largest)
    return largest


@stage
def _solve_free_rows(world: World, is_open: Mask, has_contacts: bool) -> None:
    count, is_same = 0, True
    for index in range(world.row_count):
        world.rows[index].step = 0.0
        if any_lane(world.rows[index].is_free & is_open):
            is_same &= world.free_rows[count] == index
            world.free_rows[count] = index
            count += 1
    stride = padded(count + 1)
    if (2 * count + 2) * stride > len(world.matrix) or world.direct_work > _MOST_DIRECT_WORK:
        world.factored_count = -1
        return  # A large pile is left to the sweeps.
    free, products = part(world.free_rows, 0, count), part(world.matrix, 0, count * stride)
    # Sliding contacts take several rounds with the same free rows, for which one factorisation does.
    is_factored = has_contacts and is_same and count == world.factored_count
    if not is_factored:
        _fill_products(world.rows, free, products, _CONTACT_REGULARISATION if has_contacts else _REGULARISATION)
    for pivot in range(_PIVOTS):
        _find_steps(world, free, products, is_open, is_factored and pivot == 0)
        share = _step_limit(world.rows, free)
        if world.row_count > world.plain_row_count:
            share = friction_step_limit(world, share)
        _take_steps(world.rows, free, share, is_open)
        is_open &= share < 1.0
        world.factored_count = count if pivot == 0 else -1
        world.direct_work += count * count * has_contacts
        if not any_lane(is_open) or world.direct_work > _MOST_DIRECT_WORK:
            break


@kernel
def _fill_products(rows: Table[Row], free: Table[int], products: Table[Real], regularisation: float) -> None:
    """Write the upper triangle of J M⁻¹ Jᵀ, leaving a column for the right-hand side."""
    clear(products)
    for i in range(len(free)):
        row, line = rows[free[i]], part(products, i * padded(len(free) + 1), len(free))
        line[i] = row.diagonal * (1.0 + regularisation)
        for j in range(i + 1, len(free)):
            line[j] = coupling(row, rows[free[j]])


@stage
def _find_steps(world: World, free: Table[int], products: Table[Real], is_open: Mask, is_factored: bool) -> None:
    """Set each row's `step` to the solution for all that are free. The others get no pivot, and so no step."""
    count, stride = len(free), padded(len(free) + 1)
    system = part(world.matrix, len(products), len(products))
    pivots, steps = part(world.matrix, 2 * len(system), count), part(world.matrix, 2 * len(system) + stride, count)
    if is_factored:
        for k in range(count):
            steps[k] = residual(world.rows[free[k]])
        replace_right_side(system, pivots, steps)
    else:
        clear(system)
        add_scaled(system, products, 1.0)
        for k in range(count):
            row = world.rows[free[k]]
            system[k * stride + count], pivots[k] = residual(row), select(row.is_free & is_open, 1.0, 0.0)
        eliminate(system, pivots)
    substitute(system, pivots, steps)
    for k in range(count):
        world.rows[free[k]].step = steps[k]


@kernel
def _room(row: Row) -> Real:
    """Return the share of its step that takes a row to a bound."""
    return select(row.step == 0.0, 2.0, (select(row.step > 0.0, row.most, row.least) - row.impulse) / row.step)


@kernel
def _step_limit(rows: Table[Row], free: Table[int]) -> Real:
    share = 1.0
    for index in free:
        share = minimum(_room(rows[index]), share)
    return share


@kernel
def _take_steps(rows: Table[Row], free: Table[int], share: Real, is_open: Mask) -> None:
    for index in free:
        row = rows[index]
        change = select(is_open, share * row.step, 0.0)
        row.is_free &= _room(row) > share
        row.impulse += change
        push(row, change)
