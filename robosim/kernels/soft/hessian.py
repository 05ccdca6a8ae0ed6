"""An island's Hessian M + Jᵀ W J, and its factors Lᵀ D L.

The mass matrix joins each dof only to its ancestors, so eliminating from the leaves fills nothing in (Featherstone).
A row between two branches is made to fit that pattern by merging their chains, which gives the *elimination tree*.
A dof's line of the matrix holds its ancestors there by depth, so that an ancestor's line is the start of its own.
"""

from collections.abc import Callable
from typing import Any

from robosim.kernels.language import (
    Real,
    Table,
    chunks,
    clear,
    formula,
    kernel,
    lane_count,
    padded,
    part,
    stage,
    sum_of_products,
)
from robosim.kernels.records.dofs import Dof
from robosim.kernels.records.world import World

Panel = tuple[Dof, ...]
Reals = tuple[Real, ...]
_PANEL = 4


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
        _mark_panels(world.mechanisms[index].dofs)
    world.is_full |= 2 * size > len(world.matrix)
    if not world.is_full:
        system.mass, system.hessian = part(world.matrix, 0, size), part(world.matrix, size, size)
        clear(system.mass)


@kernel
def _mark_panels(dofs: Table[Dof]) -> None:
    """Give the first and the last dof of each panel its size."""
    last = len(dofs) - 1
    while last >= 0:
        first = last
        while first > max(last - _PANEL + 1, 0) and dofs[first].above is dofs[first - 1]:
            first -= 1
        dofs[first].panel = dofs[last].panel = last - first + 1
        last = first - 1


@stage
def solve_newton_step(world: World, island: Table[int], hessian: Table[Real]) -> Real:
    """Set each `direction` to that of −H⁻¹ g, which spoils the Hessian. Return gᵀ H⁻¹ g.

    Up to four dofs of a chain form a *panel*, whose lines are applied in one pass. Each entry takes its terms in the
    same order however the panels fall, so no bit depends on what other worlds have joined.
    """
    decrement = 0.0
    for index in island:
        for dof in world.mechanisms[index].dofs:
            dof.direction = -dof.gradient
    for index in island:
        dofs = world.mechanisms[index].dofs
        last = len(dofs) - 1
        while last >= 0:
            decrement, last = _for_panel(_eliminate, dofs, last, hessian, decrement), last - dofs[last].panel
    for index in reversed(island):
        dofs, first = world.mechanisms[index].dofs, 0
        while first < len(dofs):
            above = dofs[first].above
            if not first or above is not dofs[first - 1]:
                while above.index >= 0:
                    world.step[above.depth], above = above.direction, above.above
            _for_panel(_substitute, dofs, first + dofs[first].panel - 1, hessian, world.step)
            first += dofs[first].panel
    return decrement


@formula
def _panel(dofs: Table[Dof], last: int, count: int) -> Panel:
    return tuple(dofs[last - offset] for offset in range(count))


@kernel
def _for_panel(job: Callable[..., Any], dofs: Table[Dof], last: int, *arguments: Any) -> Any:
    """Do a job for the panel that ends here. It gets the dofs with the deepest first."""
    for count in (4, 3, 2):
        if dofs[last].panel == count:
            return job(_panel(dofs, last, count), *arguments)
    return job(_panel(dofs, last, 1), *arguments)


@formula
def _factor_corner(panel: Panel, hessian: Table[Real]) -> tuple[tuple[Reals, ...], Reals, Reals]:
    """Eliminate within the panel's own columns. Return each line's factors for those before it, pivots and sides."""
    depth, count = panel[0].depth, len(panel)
    lines = [
        [hessian[dof.row_start + depth - j] if j >= i else 0.0 for j in range(count)] for i, dof in enumerate(panel)
    ]
    rests, inverses, factors = [dof.direction for dof in panel], [], [list[Real]() for _ in panel]
    for i, dof in enumerate(panel):
        inverses.append(inverse := 1.0 / lines[i][i])
        dof.inverse_inertia, dof.direction = inverse, rests[i]
        for k in range(i + 1, count):
            hessian[dof.row_start + depth - k] = lines[i][k]
            factors[k].append(factor := -lines[i][k] * inverse)
            rests[k] += rests[i] * factor
            lines[k][k:] = [own + other * factor for own, other in zip(lines[k][k:], lines[i][k:], strict=True)]
    return tuple(map(tuple, factors)), tuple(inverses), tuple(rests)


@formula
def _reduce_lines(lines: tuple[Table[Real], ...], factors: tuple[Reals, ...], column: int) -> None:
    done = [lines[0][column]]
    for line, own in zip(lines[1:], factors[1:], strict=True):
        done.append(sum_of_products(line[column], done, own))
        line[column] = done[-1]


@formula
def _lines(panel: Panel, hessian: Table[Real], count: int) -> tuple[Table[Real], ...]:
    return tuple(chunks(part(hessian, dof.row_start, count), count) for dof in panel)


@formula
def _factors_for(panel: Panel, hessian: Table[Real], inverses: Reals, depth: int) -> Reals:
    return tuple(-hessian[dof.row_start + depth] * inverse for dof, inverse in zip(panel, inverses, strict=True))


@formula
def _add_lines(
    targets: tuple[Table[Real], ...], sources: tuple[Table[Real], ...], factors: tuple[Reals, ...], column: int
) -> None:
    entries = [source[column] for source in sources]
    for target, own in zip(targets, factors, strict=True):
        target[column] = sum_of_products(target[column], entries, own)


@formula
def _squares(start: Real, rests: Reals, inverses: Reals) -> Real:
    return sum_of_products(start, rests, [rest * inverse for rest, inverse in zip(rests, inverses, strict=True)])


@kernel
def _eliminate(panel: Panel, hessian: Table[Real], decrement: Real) -> Real:
    above = panel[-1].above
    factors, inverses, rests = _factor_corner(panel, hessian)
    if len(panel) > 1:
        corner = _corner_entries(panel, hessian)
        lines = _lines(panel, hessian, above.depth + 1)
        for column in range(len(lines[0])):
            _reduce_lines(lines, factors, column)
        _restore_corner(panel, hessian, corner)
    sources = _lines(panel, hessian, above.depth + 1)
    while above.depth > 0:
        other = above.above
        own, its = (
            _factors_for(panel, hessian, inverses, above.depth),
            _factors_for(panel, hessian, inverses, other.depth),
        )
        one_line, other_line = _lines((above, other), hessian, above.depth + 1)
        common = len(_lines((other,), hessian, above.depth)[0])
        for column in range(common):
            _add_lines((one_line, other_line), sources, (own, its), column)
        if len(one_line) > common:
            _add_lines((one_line,), sources, (own,), common)
        above.direction, other.direction = (
            sum_of_products(above.direction, rests, own),
            sum_of_products(other.direction, rests, its),
        )
        above = other.above
    if above.depth == 0:
        own = _factors_for(panel, hessian, inverses, 0)
        _add_lines(_lines((above,), hessian, 1), sources, (own,), 0)
        above.direction = sum_of_products(above.direction, rests, own)
    return _squares(decrement, rests, inverses)


@formula
def _corner_entries(panel: Panel, hessian: Table[Real]) -> Reals:
    """One world's chunks may reach from the ancestors' columns into the panel's own."""
    places = [dof.row_start + other.depth for i, dof in enumerate(panel) for other in panel[i + 1 :] if i]
    return tuple(hessian[place] for place in places * (lane_count(panel[0]) == 1))


@formula
def _restore_corner(panel: Panel, hessian: Table[Real], entries: Reals) -> None:
    places = [dof.row_start + other.depth for i, dof in enumerate(panel) for other in panel[i + 1 :] if i]
    for place, entry in zip(places, entries, strict=False):
        hessian[place] = entry


@formula
def _less_known(panel: Panel, hessian: Table[Real], rests: Reals, known: Real, depth: int) -> Reals:
    return tuple(rest - hessian[dof.row_start + depth] * known for dof, rest in zip(panel, rests, strict=True))


@formula
def _finish_panel(panel: Panel, hessian: Table[Real], rests: Reals, path: Table[Real]) -> None:
    while panel:
        dof, panel = panel[-1], panel[:-1]
        path[dof.depth] = dof.direction = direction = rests[-1] * dof.inverse_inertia
        rests = _less_known(panel, hessian, rests[:-1], direction, dof.depth)


@formula
def _directions(panel: Panel) -> Reals:
    return tuple(dof.direction for dof in panel)


@kernel
def _substitute(panel: Panel, hessian: Table[Real], path: Table[Real]) -> None:
    """`path` holds the directions of the ancestors, by depth."""
    rests = _directions(panel)
    for depth in range(panel[-1].depth):
        rests = _less_known(panel, hessian, rests, path[depth], depth)
    _finish_panel(panel, hessian, rests, path)
