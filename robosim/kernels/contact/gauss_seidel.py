"""Gauss–Seidel sweeps over constraints and contacts. They converge slowly, but keep every impulse within its bounds."""

from robosim.kernels.constraints.rows import push, residual
from robosim.kernels.constraints.solver import sweep_rows
from robosim.kernels.contact.cones import NORMAL, ROLLING, SLIDING, TORSION
from robosim.kernels.language import (
    Mask,
    Real,
    Table,
    add_scaled_at,
    any_lane,
    clamp,
    kernel,
    maximum,
    minimum,
    part,
    select,
    sqrt,
    stage,
)
from robosim.kernels.math.algebra import TINY
from robosim.kernels.records.mechanism import Row
from robosim.kernels.records.world import World
from robosim.tables.solver_constants import PILE_SWEEPS


@stage
def sweep(world: World, count: int, projects_on_cone: bool, wanted: Mask) -> None:
    scene = world.scene
    for _ in range(count):
        sweep_rows(part(world.rows, 0, world.plain_row_count), wanted)
        for index in scene.active:
            contact = scene.contacts[index]
            rows = contact.rows
            if not scene.has_friction:
                sweep_rows(part(rows, NORMAL, 1), wanted)
                continue
            if projects_on_cone:
                _relax_cone(rows[NORMAL], rows[SLIDING], rows[SLIDING + 1], contact.sliding, wanted)
            else:
                _relax_in_turn(rows[NORMAL], rows[SLIDING], rows[SLIDING + 1], contact.sliding, wanted)
            if len(rows) > TORSION:
                load = rows[NORMAL].impulse
                _relax_disc(rows[TORSION], world.spare_row, contact.torsional * load, wanted)
                _relax_disc(rows[ROLLING], rows[ROLLING + 1], contact.rolling * load, wanted)


@kernel
def sweep_with_momentum(world: World, island: Table[int], tolerance: float) -> bool:
    """Sweep one world until no row's speed changes by more than the tolerance, and return whether that came about.

    A sweep is taken for the gradient in the nonsmooth conjugate gradient method (Silcowitz-Hansen and others, 2010).
    """
    rows, before = part(world.rows, 0, world.row_count), 0.0
    for row in rows:
        row.best, row.step = row.impulse, 0.0
    _extrapolate_shifts(world, island, 0.0, True)
    for count in range(PILE_SWEEPS * world.max_iterations):
        sweep(world, 1, False, True)
        world.step_iterations += 1.0 if count % PILE_SWEEPS == 0 else 0.0
        size = largest = 0.0
        for row in rows:
            change = row.impulse - row.best
            size, largest = size + change * change * row.diagonal, maximum(abs(change) * row.diagonal, largest)
        if largest < tolerance and count >= PILE_SWEEPS - 1:
            return True
        momentum, before = size / before if size < before else 0.0, size
        for row in rows:
            row.impulse += momentum * row.step
            row.best, row.step = row.impulse, row.impulse - row.best
        _extrapolate_shifts(world, island, momentum, False)
    return False


@kernel
def _extrapolate_shifts(world: World, island: Table[int], momentum: float, is_first: bool) -> None:
    start = 0
    for index in island:
        shift = world.mechanisms[index].shift
        last, step = part(world.step, start, len(shift)), part(world.step, start + len(shift), len(shift))
        start += 2 * len(shift)
        for column in range(len(shift)):
            shift[column] += 0.0 if is_first else momentum * step[column]
            last[column], step[column] = shift[column], 0.0 if is_first else shift[column] - last[column]


@kernel
def _relax_in_turn(normal: Row, a: Row, b: Row, friction: Real, wanted: Mask) -> None:
    """Solve for the load and then for friction, but read and write the velocities only once."""
    load = normal.impulse - residual(normal) * normal.inverse_diagonal
    load = select(wanted, clamp(load, normal.lower_impulse, normal.upper_impulse), normal.impulse)
    if not any_lane(wanted & (load + abs(normal.impulse) + abs(a.impulse) + abs(b.impulse) > 0.0)):
        return
    gain = load - normal.impulse
    x = a.impulse - (residual(a) + a.normal_response * gain) * a.inverse_diagonal
    y = b.impulse - (residual(b) + b.normal_response * gain) * a.inverse_diagonal
    shrink = minimum(friction * load / sqrt(x * x + y * y + TINY), 1.0)
    x, y = select(wanted, x * shrink, a.impulse), select(wanted, y * shrink, b.impulse)
    along, across = x - a.impulse, y - b.impulse
    add_scaled_at(a.nonzeros, a.mechanism.shift, normal.entries, gain, a.entries, along, b.entries, across)
    add_scaled_at(
        a.other_nonzeros, a.other.shift, normal.other_entries, gain, a.other_entries, along, b.other_entries, across
    )
    normal.impulse, a.impulse, b.impulse = load, x, y


@stage
def _relax_cone(normal: Row, a: Row, b: Row, friction: Real, wanted: Mask) -> None:
    """Move all three impulses at once and project them on the cone (de Saxcé), which is slower but surer."""
    per_speed, along, across = minimum(normal.inverse_diagonal, a.inverse_diagonal), residual(a), residual(b)
    z = normal.impulse - per_speed * (residual(normal) + friction * sqrt(along * along + across * across))
    x, y = a.impulse - per_speed * along, b.impulse - per_speed * across
    size = sqrt(x * x + y * y + TINY)
    load = clamp(
        maximum(z, (z + friction * size) / (1.0 + friction * friction)), normal.lower_impulse, normal.upper_impulse
    )
    shrink = minimum(friction * load / size, 1.0)
    _set_impulse(normal, load, wanted)
    _set_impulse(a, x * shrink, wanted)
    _set_impulse(b, y * shrink, wanted)


@stage
def _relax_disc(a: Row, b: Row, bound: Real, wanted: Mask) -> None:
    if not any_lane(wanted & (bound + abs(a.impulse) + abs(b.impulse) > 0.0)):
        return
    x, y = a.impulse - residual(a) * a.inverse_diagonal, b.impulse - residual(b) * a.inverse_diagonal
    shrink = minimum(bound / sqrt(x * x + y * y + TINY), 1.0)
    _set_impulse(a, x * shrink, wanted)
    _set_impulse(b, y * shrink, wanted)


@kernel
def _set_impulse(row: Row, impulse: Real, wanted: Mask) -> None:
    impulse = select(wanted, impulse, row.impulse)
    push(row, impulse - row.impulse)
    row.impulse = impulse
