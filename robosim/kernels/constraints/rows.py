"""Rows: making them, and applying impulses through them."""

from robosim.kernels.constraints.equalities import keep_clear_of_equalities
from robosim.kernels.language import (
    Real,
    Table,
    add_scaled_at,
    any_lane,
    clamp,
    clear,
    inner,
    inner_at,
    kernel,
    padded,
    part,
    select,
    stage,
)
from robosim.kernels.records.mechanism import Mechanism, Row
from robosim.kernels.records.world import World


@kernel
def has_room(world: World, rows: int, width: int) -> bool:
    """Say whether so many more rows fit. If not, the step is given up, and repeated with more room."""
    if world.row_count + rows > len(world.rows) or world.entry_count + rows * (width + 8) > len(world.entries):
        world.is_full = True
    return not world.is_full


@kernel
def new_entries(world: World, mechanism: Mechanism, last_column: int) -> Table[Real]:
    """Return zeros for a row whose dofs end at `last_column`, unless equalities spread it further."""
    count = len(mechanism.dofs) if len(mechanism.equations) else last_column + 1
    entries = part(world.entries, world.entry_count, count)
    world.entry_count += padded(count)
    clear(entries)
    return entries


@kernel
def new_row(world: World) -> Row:
    world.row_count += 1
    return world.rows[world.row_count - 1]


@stage
def finish_row(row: Row) -> None:
    """Complete a row whose entries are whitened. One that can move nothing is switched off."""
    size = full_size = inner(row.entries, row.entries) + inner(row.other_entries, row.other_entries)
    if row.mechanism.rank + row.other.rank > 0:
        keep_clear_of_equalities(row.mechanism, row.entries)
        keep_clear_of_equalities(row.other, row.other_entries)
        size = inner(row.entries, row.entries) + inner(row.other_entries, row.other_entries)
    can_move = size > 1e-14 * full_size + 1e-20
    row.lower_impulse, row.upper_impulse = (
        select(can_move, row.lower_impulse, 0.0),
        select(can_move, row.upper_impulse, 0.0),
    )
    row.impulse = clamp(row.impulse, row.lower_impulse, row.upper_impulse)
    row.diagonal = size + row.softness
    row.inverse_diagonal = select(can_move, 1.0 / row.diagonal, 0.0)


@kernel
def find_nonzeros(world: World, rows: Table[Row]) -> None:
    """Give finished rows of the same mechanisms the places at which any of them has an entry."""
    start = world.nonzero_count
    middle = _list_nonzeros(world.nonzeros, start, rows, False)
    world.nonzero_count = count = _list_nonzeros(world.nonzeros, middle, rows, True)
    for row in rows:
        row.nonzeros = part(world.nonzeros, start, middle - start)
        row.other_nonzeros = part(world.nonzeros, middle, count - middle)


@kernel
def _list_nonzeros(nonzeros: Table[int], count: int, rows: Table[Row], is_other: bool) -> int:
    first = rows[0].other_entries if is_other else rows[0].entries
    for column in range(len(first)):
        size = abs(first[column])
        for row in part(rows, 1, len(rows) - 1):
            size += abs((row.other_entries if is_other else row.entries)[column])
        nonzeros[count], count = column, count + any_lane(size != 0.0)
    return count


@kernel
def residual(row: Row) -> Real:
    """Return by how much the row's speed is above its target."""
    speed = inner_at(row.nonzeros, row.entries, row.mechanism.shift)
    if len(row.other_entries):
        speed += inner_at(row.other_nonzeros, row.other_entries, row.other.shift)
    return speed + (row.bias + row.softness * row.impulse)


@kernel
def push(row: Row, impulse: Real) -> None:
    """Apply an impulse to the velocities. The caller adds it to `row.impulse`."""
    add_scaled_at(row.nonzeros, row.mechanism.shift, row.entries, impulse)
    add_scaled_at(row.other_nonzeros, row.other.shift, row.other_entries, impulse)
