"""The Newton step of a pile, by preconditioned conjugate gradients, whose cost grows with the contacts alone.

The factors of each mechanism's own Hessian P are the preconditioner. Contacts between mechanisms add the rest, C.
Each vector is a part of `world.step`.
"""

from robosim.kernels.language import (
    Real,
    Table,
    add_scaled,
    clear,
    copy,
    formula,
    inner,
    kernel,
    optional_stage,
    padded,
    part,
    sum_of_products,
)
from robosim.kernels.records.dofs import Dof
from robosim.kernels.records.soft import SoftBlock, SoftRow, SoftSystem
from robosim.kernels.records.world import World, may_pile_up
from robosim.kernels.soft.blocks import column_of, each_zero, for_rows, plus, row_terms, side_of
from robosim.kernels.soft.cones import Reals, Rows, times_stiffness
from robosim.tables.solver_constants import CG_ITERATIONS, CG_REDUCTION


@optional_stage(may_pile_up, one_world=True)
def conjugate_gradients(world: World, island: Table[int], tolerance: float) -> tuple[float, bool]:
    """Set each `direction` to that of −H⁻¹ g. Return gᵀ H⁻¹ g, and whether the residual still exceeds the tolerance."""
    size = 0
    for index in island:
        for dof in world.mechanisms[index].dofs:
            dof.place = size + dof.index
        size += padded(len(world.mechanisms[index].dofs))
    clear(part(world.step, 0, 6 * size))
    residual, solution, scaled, search, own_product, product = _vectors(world.step, size)
    for index in island:
        for dof in world.mechanisms[index].dofs:
            residual[dof.place], scaled[dof.place] = -dof.gradient, dof.direction
    square = first_square = inner(residual, scaled)
    momentum, decrement, largest = 0.0, 0.0, 0.0
    for _ in range(CG_ITERATIONS if square > 0.0 else 0):
        for place in range(size):
            search[place] = scaled[place] + momentum * search[place]
            product[place] = own_product[place] = residual[place] + momentum * own_product[place]
        for block in world.soft.blocks:
            if block.is_split and block.rows[0].stiffness > 0.0:
                for_rows(_add_coupling, world.soft, block, search, product)
        share = square / inner(search, product)
        add_scaled(solution, search, share)
        add_scaled(residual, product, -share)
        copy(scaled, residual)
        largest, before = _precondition(world, island, scaled), square
        square, decrement = inner(residual, scaled), decrement + share * before
        momentum = square / before
        if not largest > tolerance or square < CG_REDUCTION**2 * first_square:
            break
    for index in island:
        for dof in world.mechanisms[index].dofs:
            dof.direction = solution[dof.place]
    return decrement, largest > tolerance


@optional_stage(may_pile_up, one_world=True)
def keep_residuals(world: World, island: Table[int], share: float) -> None:
    """Give the gradient back what this share of the step has not removed."""
    for index in island:
        for dof in world.mechanisms[index].dofs:
            dof.gradient -= share * world.step[dof.place]


@formula
def _vectors(room: Table[Real], size: int) -> tuple[Table[Real], ...]:
    return tuple(part(room, index * size, size) for index in range(6))


@kernel
def _precondition(world: World, island: Table[int], vector: Table[Real]) -> float:
    """Multiply by P⁻¹, and return the largest entry."""
    hessian, largest = world.soft.hessian, 0.0
    for index in island:
        for dof in reversed(world.mechanisms[index].dofs):
            above, factor = dof.above, vector[dof.place] * dof.inverse_inertia
            while above.depth >= 0:
                vector[above.place] -= hessian[dof.row_start + above.depth] * factor
                above = above.above
        for dof in world.mechanisms[index].dofs:
            above, rest = dof.above, vector[dof.place]
            while above.depth >= 0:
                rest, above = rest - hessian[dof.row_start + above.depth] * vector[above.place], above.above
            vector[dof.place] = rest * dof.inverse_inertia
            largest = max(abs(vector[dof.place]), largest)
    return largest


@kernel
def _add_coupling(system: SoftSystem, block: SoftBlock, rows: Rows, vector: Table[Real], product: Table[Real]) -> None:
    one, other = _speeds(rows, False, block.last, vector), _speeds(rows, True, block.other_last, vector)
    _push(rows, False, block.last, times_stiffness(block, rows, other), product)
    _push(rows, True, block.other_last, times_stiffness(block, rows, one), product)


@kernel
def _inners(rows: Rows, is_other: bool, vector: Table[Real]) -> Reals:
    if len(rows) == 1:
        return (inner(side_of(rows[0], is_other), vector),)
    first = _three_inners(rows[0], rows[1], rows[2], is_other, vector)
    return first if len(rows) == 3 else first + _three_inners(rows[3], rows[4], rows[5], is_other, vector)


@kernel
def _three_inners(a: SoftRow, b: SoftRow, c: SoftRow, is_other: bool, vector: Table[Real]) -> Reals:
    return inner(side_of(a, is_other), vector), inner(side_of(b, is_other), vector), inner(side_of(c, is_other), vector)


@kernel
def _speeds(rows: Rows, is_other: bool, dof: Dof, vector: Table[Real]) -> Reals:
    """Where the dofs are one chain, as a loose body's are, the entries lie as the vector's do."""
    if dof.depth == dof.index:
        return _inners(rows, is_other, part(vector, dof.place - dof.depth, dof.depth + 1))
    speeds = each_zero(rows)
    while dof.depth >= 0:
        speeds, dof = plus(speeds, column_of(rows, dof.depth, is_other), vector[dof.place]), dof.above
    return speeds


@kernel
def _push(rows: Rows, is_other: bool, dof: Dof, impulses: Reals, vector: Table[Real]) -> None:
    if dof.depth == dof.index:
        count = dof.depth + 1
        return add_scaled(part(vector, dof.place - dof.depth, count), *row_terms(rows, is_other, 0, count, impulses))
    while dof.depth >= 0:
        vector[dof.place] = sum_of_products(vector[dof.place], column_of(rows, dof.depth, is_other), impulses)
        dof = dof.above
