"""What Newton's method does with a block of rows. Each job is written once, for a tuple of one, three or six."""

from collections.abc import Callable
from typing import Any

from robosim.kernels.language import (
    Mask,
    Real,
    Table,
    add_scaled,
    any_lane,
    formula,
    kernel,
    lane_count,
    part,
    select,
    sum_of_products,
)
from robosim.kernels.records.dofs import Dof
from robosim.kernels.records.soft import SoftBlock, SoftRow, SoftSystem
from robosim.kernels.soft.cones import Reals, Rows, meet_bounds, meet_ellipse, meet_pyramid, times_stiffness


@formula
def _first(block: SoftBlock, count: int) -> Rows:
    return tuple(block.rows[index] for index in range(count))


@kernel
def for_rows(job: Callable[..., Any], system: SoftSystem, block: SoftBlock, *arguments: Any) -> Any:
    if len(block.rows) == 3:
        return job(system, block, _first(block, 3), *arguments)
    if len(block.rows) == 1:
        return job(system, block, _first(block, 1), *arguments)
    return job(system, block, _first(block, 6), *arguments)


@formula
def side_of(row: SoftRow, is_other: bool) -> Table[Real]:
    return row.other_entries if is_other else row.entries


@formula
def column_of(rows: Rows, depth: int, is_other: bool = False) -> Reals:
    return tuple(side_of(row, is_other)[depth] for row in rows)


@formula
def _each(rows: Rows, field: str) -> Reals:
    return tuple(getattr(row, field) for row in rows)


@formula
def _dot(one: Reals, other: Reals) -> Real:
    return sum_of_products(0.0, one, other)


@formula
def plus(start: Reals, step: Reals, share: Real) -> Reals:
    return tuple(a + b * share for a, b in zip(start, step, strict=True))


@formula
def row_terms(rows: Rows, is_other: bool, start: int, count: int, factors: Reals) -> tuple[Any, ...]:
    pairs = zip((part(side_of(row, is_other), start, count) for row in rows), factors, strict=True)
    return tuple(term for pair in pairs for term in pair)


@kernel
def add_to_hessian(system: SoftSystem, block: SoftBlock, rows: Rows) -> None:
    _add_side_to_hessian(system, block, rows, block.last, False)
    if lane_count(block) == 1 and block.is_split:
        _add_side_to_hessian(system, block, rows, block.other_last, True)


@kernel
def _add_side_to_hessian(system: SoftSystem, block: SoftBlock, rows: Rows, dof: Dof, is_other: bool) -> None:
    start = block.first & -4 if lane_count(block) == 1 else block.first
    while dof.depth >= block.first:
        count, factors = dof.depth + 1 - start, times_stiffness(block, rows, column_of(rows, dof.depth, is_other))
        add_scaled(
            part(system.hessian, dof.row_start + start, count), *row_terms(rows, is_other, start, count, factors)
        )
        dof = dof.above


@kernel
def _meet(system: SoftSystem, block: SoftBlock, rows: Rows, speeds: Reals) -> None:
    if len(rows) == 1 or not block.is_cone:
        meet_bounds(rows, speeds)
    elif system.is_elliptic:
        meet_ellipse(block, rows, speeds)
    else:
        meet_pyramid(rows, speeds)


@formula
def deviations(rows: Rows, share: Real) -> Reals:
    """Return by how much the trials exceed the impulses of linear rows, so far along the Newton step."""
    return tuple(row.trial - (row.impulse + share * row.impulse_step) for row in rows)


@formula
def is_nonlinear(rows: Rows, tolerances: tuple[float, float]) -> Mask:
    """Say where the whole step misses by more than an absolute speed and a share of that which the impulse gives."""
    missed = [each * row.inverse_mass for each, row in zip(deviations(rows, 1.0), rows, strict=True)]
    allowed = tolerances[0] + tolerances[1] * rows[0].inverse_mass * abs(rows[0].trial)
    return _dot(tuple(missed), tuple(missed)) > allowed * allowed


@formula
def line_terms(rows: Rows, stiffened: Reals, share: Real, wanted: Mask) -> tuple[Real, Real]:
    """Return what rows that are not linear add to the cost's first and second derivative along the step."""
    steps = _each(rows, "speed_step")
    curvature = _dot(steps, plus(stiffened, _each(rows, "impulse_step"), 1.0))
    return select(wanted, (-_dot(steps, deviations(rows, share)), curvature), (0.0, 0.0))


@formula
def _set_steps(rows: Rows, speeds: Reals, stiffened: Reals) -> None:
    for row, speed, impulse in zip(rows, speeds, stiffened, strict=True):
        row.speed_step, row.impulse_step = speed, -impulse


@kernel
def try_whole_step(system: SoftSystem, block: SoftBlock, rows: Rows, tolerances: tuple[float, float]) -> Mask:
    """Follow the Newton direction to its end, and return where the block is not linear up to there."""
    steps = plus(each_zero(rows), column_of(rows, block.last.depth), block.last.direction)
    steps = _follow_side(block, rows, steps, block.last.above, False)
    if lane_count(block) == 1 and block.is_split:
        steps = _follow_side(block, rows, steps, block.other_last, True)
    _set_steps(rows, steps, times_stiffness(block, rows, steps))
    _meet(system, block, rows, plus(_each(rows, "speed"), steps, 1.0))
    return is_nonlinear(rows, tolerances)


@kernel
def _follow_side(block: SoftBlock, rows: Rows, steps: Reals, dof: Dof, is_other: bool) -> Reals:
    while dof.depth >= block.first:
        steps, dof = plus(steps, column_of(rows, dof.depth, is_other), dof.direction), dof.above
    return steps


@formula
def each_zero(rows: Rows) -> Reals:
    return (0.0,) * len(rows)


@kernel
def try_share(system: SoftSystem, block: SoftBlock, rows: Rows, share: Real, is_new: bool) -> tuple[Real, Real]:
    """Go so far along the step where the block is not linear, and return its `line_terms`."""
    steps = _each(rows, "speed_step")
    if is_new:
        _meet(system, block, rows, plus(_each(rows, "speed"), steps, select(block.is_nonlinear, share, 1.0)))
    return line_terms(rows, times_stiffness(block, rows, steps), share, block.is_nonlinear)


@formula
def advance_rows(rows: Rows, share: Real, takes_trial: Mask) -> Reals:
    """Go so far along the step, and return the impulses that the gradient does not have yet."""
    extra = select(takes_trial, deviations(rows, share), each_zero(rows))
    for row, own in zip(rows, extra, strict=True):
        row.speed, row.impulse = row.speed + share * row.speed_step, row.impulse + share * row.impulse_step + own
    return extra


@kernel
def _push(block: SoftBlock, rows: Rows, impulses: Reals) -> None:
    _push_side(block, rows, impulses, block.last, False)
    if lane_count(block) == 1 and block.is_split:
        _push_side(block, rows, impulses, block.other_last, True)


@kernel
def _push_side(block: SoftBlock, rows: Rows, impulses: Reals, dof: Dof, is_other: bool) -> None:
    while dof.depth >= block.first:
        dof.gradient, dof = dof.gradient - _dot(column_of(rows, dof.depth, is_other), impulses), dof.above


@kernel
def advance_block(system: SoftSystem, block: SoftBlock, rows: Rows, share: Real) -> None:
    extra = advance_rows(rows, share, block.is_nonlinear)
    if any_lane(block.is_nonlinear):
        _push(block, rows, extra)


@formula
def take_trials(rows: Rows, wanted: Mask) -> Reals:
    """Make the trials the impulses, and return by how much those have changed."""
    changes = tuple(select(wanted, row.trial - row.impulse, 0.0) for row in rows)
    for row, change in zip(rows, changes, strict=True):
        row.impulse += change
    return changes


@kernel
def start_block(system: SoftSystem, block: SoftBlock, rows: Rows, wanted: Mask) -> None:
    """Give the rows the impulses that belong to their speeds."""
    _meet(system, block, rows, _each(rows, "speed"))
    _push(block, rows, take_trials(rows, wanted))
