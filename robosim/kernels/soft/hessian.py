"""An island's Hessian M + Jᵀ W J, and its factors Lᵀ D L.

The mass matrix joins each dof only to its ancestors, so eliminating from the leaves fills nothing in (Featherstone).
A row between two branches is made to fit that pattern by merging their chains, which gives the *elimination tree*.
A dof's line of the matrix holds its ancestors there by depth, so that an ancestor's line is the start of its own.
"""

from robosim.kernels.language import Real, Table, add_scaled, clear, kernel, lane_count, padded, part, stage
from robosim.kernels.records.mechanism import Dof
from robosim.kernels.records.world import World


@kernel
def start_elimination_tree(world: World, island: Table[int]) -> None:
    for index in island:
        for dof in world.mechanisms[index].dofs:
            dof.above = dof.parent


@kernel
def join(one: Dof, other: Dof) -> Dof:
    """Put two dofs on one chain of the elimination tree, and return the deeper."""
    last = one if one.rank > other.rank else other
    while one is not other and min(one.rank, other.rank) > 0:
        one, other = (one, other) if one.rank > other.rank else (other, one)
        above = one.above
        one.above, one = above if above.rank >= other.rank else other, above
    return last


@stage
def lay_out_matrices(world: World, island: Table[int]) -> None:
    """Give each dof its depth and its line, and clear the mass matrix; or set `is_full`."""
    size, system = 0, world.soft
    for index in reversed(island):
        for dof in world.mechanisms[index].dofs:
            dof.depth, dof.row_start = dof.above.depth + 1, size
            size += padded(dof.depth + 1) if lane_count(world) == 1 else dof.depth + 1
    world.is_full |= 2 * size > len(world.matrix)
    if not world.is_full:
        system.mass, system.hessian = part(world.matrix, 0, size), part(world.matrix, size, size)
        clear(system.mass)


@stage
def solve_newton_step(world: World, island: Table[int], hessian: Table[Real]) -> Real:
    """Set each `direction` to that of −H⁻¹ g, which spoils the Hessian. Return gᵀ H⁻¹ g."""
    decrement = 0.0
    for index in island:
        for dof in world.mechanisms[index].dofs:
            dof.direction = -dof.gradient
    for index in island:
        for dof in reversed(world.mechanisms[index].dofs):
            start, rest, above = dof.row_start, dof.direction, dof.above
            dof.inverse_inertia = inverse = 1.0 / hessian[start + dof.depth]
            decrement += rest * rest * inverse
            while above.index >= 0:
                factor, count = -hessian[start + above.depth] * inverse, above.depth + 1
                add_scaled(part(hessian, above.row_start, count), part(hessian, start, count), factor)
                above.direction, above = above.direction + factor * rest, above.above
    for index in reversed(island):
        for dof in world.mechanisms[index].dofs:
            known, above = 0.0, dof.above
            while above.index >= 0:
                known, above = known + hessian[dof.row_start + above.depth] * above.direction, above.above
            dof.direction = (dof.direction - known) * dof.inverse_inertia
    return decrement
