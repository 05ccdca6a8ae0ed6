"""Finds the impulses of constraints alone. With contacts, `contact.newton` does.

A Gauss–Seidel sweep keeps impulses within their bounds and finds out which are free to change, but converges
slowly. So each sweep is followed by a direct solve for the free rows, which goes as far as the first bound.
With last step's impulses as a start, one of each is the rule.
"""

from robosim.kernels.constraints.rows import push, residual
from robosim.kernels.constraints.statistics import note_miss
from robosim.kernels.language import (
    Mask,
    Real,
    Table,
    add_scaled,
    any_lane,
    clamp,
    clear,
    inner_at,
    kernel,
    maximum,
    minimum,
    padded,
    part,
    select,
    stage,
)
from robosim.kernels.math.elimination import eliminate, substitute
from robosim.kernels.records.mechanism import Row
from robosim.kernels.records.world import World
from robosim.tables.solver_constants import (
    GAUSS_SEIDEL_SWEEPS,
    GAUSS_SEIDEL_TOLERANCE,
    MAX_PIVOTS,
    PIVOT_REGULARISATION,
    REPORTED_MISS,
)


@stage
def solve_rows(world: World, is_open: Mask) -> None:
    """Solve the rows, starting from their impulses and adding to shifts that are zero."""
    rows, live_rows = part(world.rows, 0, world.row_count), 0.0
    for row in rows:
        push(row, row.impulse)
        live_rows += select(row.lower_impulse < row.upper_impulse, 1.0, 0.0)
    for sweep in range(GAUSS_SEIDEL_SWEEPS):
        change = sweep_rows(rows, is_open)
        world.step_iterations += select(is_open, 1.0, 0.0)
        is_open &= (change > GAUSS_SEIDEL_TOLERANCE) & (live_rows > 1.0)
        if not any_lane(is_open):
            break
        if sweep == GAUSS_SEIDEL_SWEEPS - 1:
            note_miss(
                world, is_open & (change > REPORTED_MISS), rows[0].mechanism.bodies[0], rows[0].mechanism.bodies[0]
            )
        else:
            _solve_free_rows(world, is_open)


@kernel
def sweep_rows(rows: Table[Row], is_open: Mask) -> Real:
    """Solve each row alone, in turn. Return the largest change of speed."""
    largest = 0.0
    for row in rows:
        impulse = clamp(row.impulse - residual(row) * row.inverse_diagonal, row.lower_impulse, row.upper_impulse)
        impulse = select(is_open, impulse, row.impulse)
        change, row.impulse = impulse - row.impulse, impulse
        row.is_free = (impulse > row.lower_impulse) & (impulse < row.upper_impulse)
        if any_lane(change != 0.0):
            push(row, change)
        largest = maximum(abs(change) * row.diagonal, largest)
    return largest


@stage
def _solve_free_rows(world: World, is_open: Mask) -> None:
    count = 0
    for index in range(world.row_count):
        if any_lane(world.rows[index].is_free & is_open):
            world.free_rows[count] = index
            count += 1
    stride = padded(count + 1)
    if (2 * count + 2) * stride > len(world.matrix):
        return  # So many are left to the sweeps.
    free, products = part(world.free_rows, 0, count), part(world.matrix, 0, count * stride)
    _fill_products(world.rows, free, products)
    for _ in range(MAX_PIVOTS):
        _find_steps(world, free, products, is_open)
        share = _step_limit(world.rows, free)
        _take_steps(world.rows, free, share, is_open)
        is_open &= share < 1.0
        if not any_lane(is_open):
            break


@kernel
def _fill_products(rows: Table[Row], free: Table[int], products: Table[Real]) -> None:
    """Write the upper triangle of J M⁻¹ Jᵀ, leaving a column for the right-hand side."""
    clear(products)
    for i in range(len(free)):
        row, line = rows[free[i]], part(products, i * padded(len(free) + 1), len(free))
        line[i] = row.diagonal + row.diagonal * PIVOT_REGULARISATION
        for j in range(i + 1, len(free)):
            other = rows[free[j]]
            shorter, longer = (row, other) if len(row.entries) < len(other.entries) else (other, row)
            line[j] = inner_at(shorter.nonzeros, shorter.entries, longer.entries)


@stage
def _find_steps(world: World, free: Table[int], products: Table[Real], is_open: Mask) -> None:
    """Set each row's `step` to the solution for all that are free. The others get no pivot, and so no step."""
    count, stride, size = len(free), padded(len(free) + 1), len(products)
    system = part(world.matrix, size, size)
    pivots, steps = part(world.matrix, 2 * size, count), part(world.matrix, 2 * size + stride, count)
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
    return select(
        row.step == 0.0, 2.0, (select(row.step > 0.0, row.upper_impulse, row.lower_impulse) - row.impulse) / row.step
    )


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
