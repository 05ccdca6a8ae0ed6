"""Cycles and couplings, solved directly and together.

Their equations are often redundant, and near a singular pose some are almost so. They are reduced in two passes
of Gram–Schmidt. The first pivots and drops weak directions; it looks at geometry alone, so that mass ratios
cannot change the rank. The second, after whitening, gives an orthogonal `basis`. The smallest change of
velocity in the sense of kinetic energy is then a sum of its rows, and other constraints can be kept clear of it.
"""

from robosim.kernels.constraints.cycles import build_cycle_equations, measure_cycle_errors
from robosim.kernels.language import (
    Mask,
    Real,
    Table,
    add_scaled,
    any_lane,
    clear,
    four_inners,
    has,
    inner,
    kernel,
    lane_count,
    maximum,
    no,
    only,
    optional_stage,
    padded,
    part,
    pick,
    select,
    stage,
    with_padding,
)
from robosim.kernels.records.mechanism import Coupling, Equation, Mechanism
from robosim.kernels.tree.aba import prepare_whitening, unwhiten, whiten_force
from robosim.tables.solver_constants import SPEED_CUTOFF, WEAK_DIRECTION


@stage
def build_equations(mechanism: Mechanism, has_entries: bool) -> None:
    """Write every equation, from moved bodies and measured coordinates. Cycles may do with their errors alone."""
    for cycle in mechanism.cycles:
        if has_entries:
            build_cycle_equations(cycle)
        else:
            measure_cycle_errors(cycle)
        if any_lane(cycle.off > 0.0):
            for equation in cycle.equations:
                _switch_off(equation, cycle.off)
    for coupling in mechanism.couplings:
        _build_coupling_equation(coupling)
        if any_lane(coupling.off > 0.0):
            _switch_off(coupling.equation, coupling.off)


@kernel
def _switch_off(equation: Equation, off: Real) -> None:
    equation.error, equation.curvature = equation.error * (1.0 - off), equation.curvature * (1.0 - off)
    for index in range(len(equation.entries)):
        equation.entries[index] *= 1.0 - off


@kernel
def coupling_terms(coupling: Coupling) -> tuple[Real, Real, Real]:
    """Return C = follower − p(leader), p′ and p″, by Horner's rule."""
    x, value, slope, bend = coupling.leader.value - coupling.reference, 0.0, 0.0, 0.0
    for coefficient in coupling.coefficients:
        value, slope, bend = value * x + coefficient, slope * x + value, bend * x + 2.0 * slope
    return coupling.follower.value - value, slope, bend


@kernel
def _build_coupling_equation(coupling: Coupling) -> None:
    error, slope, bend = coupling_terms(coupling)
    equation, scale, rate = coupling.equation, coupling.scale, 0.0
    clear(equation.entries)
    for term in coupling.follower.terms:
        equation.entries[term.dof.index] += term.coefficient * scale
    for term in coupling.leader.terms:
        equation.entries[term.dof.index] -= term.coefficient * slope * scale
        rate += term.coefficient * term.dof.mid_speed
    equation.error = error * scale
    equation.curvature = -bend * rate * rate * scale


@optional_stage(has(Equation))
def hold_equalities(mechanism: Mechanism, curvature_share: float) -> None:
    """Change `free_speed` as little as can be so that J `free_speed` + share · curvature = 0."""
    build_equations(mechanism, True)
    clear(mechanism.shift)  # `inner` reads the padding too, where a diverged step leaves NaN.
    for dof in mechanism.dofs:
        mechanism.shift[dof.index] = dof.free_speed
    for equation in mechanism.equations:
        equation.wanted = -inner(equation.entries, mechanism.shift) - curvature_share * equation.curvature
    pick_strong_directions(mechanism, SPEED_CUTOFF)
    meet_equations(mechanism)


@stage
def meet_equations(mechanism: Mechanism) -> None:
    """Add to `free_speed` the change of least energy that gives each picked direction its `wanted` rate."""
    _write_whitening(mechanism)
    clear(mechanism.shift)
    basis, tension = part(mechanism.basis, 0, mechanism.rank), 0.0
    for direction in basis:
        _whiten(mechanism, with_padding(direction.entries))
    for rank in range(len(basis)):
        direction = basis[rank]
        is_weak = direction.inverse_size * WEAK_DIRECTION * WEAK_DIRECTION > 1.0
        size = _orthogonalise(direction, part(basis, 0, rank), direction.whitened_shares)
        direction.inverse_size = select(size > 0.0, 1.0 / size, 0.0)
        tension = maximum(select(is_weak, abs(direction.wanted) * direction.inverse_size, 0.0), tension)
        add_scaled(mechanism.shift, direction.entries, direction.wanted * direction.inverse_size)
    mechanism.tension = tension
    unwhiten(mechanism)
    for dof in mechanism.dofs:
        dof.free_speed += dof.change


@kernel
def _write_whitening(mechanism: Mechanism) -> None:
    """Whiten a scaled unit force on each dof. With many rows, sums of these cost less than walks through the tree."""
    prepare_whitening(mechanism)
    clear(mechanism.whitening)
    width = padded(len(mechanism.dofs))
    for dof in mechanism.dofs:
        whiten_force(part(mechanism.whitening, dof.index * width, width), dof, 1.0 / dof.scale)


@kernel
def _whiten(mechanism: Mechanism, entries: Table[Real]) -> None:
    """A dof's line ends at its own column, so the entries can be replaced from the first on."""
    width = len(entries)
    for start in range(0, width, 4):
        four, lines = part(entries, start, 4), part(mechanism.whitening, start * width, 4 * width)
        a, b, c, d, count = four[0], four[1], four[2], four[3], start + 4
        if any_lane(abs(a) + abs(b) + abs(c) + abs(d) != 0.0):
            clear(four)
            first, second = part(lines, 0, count), part(lines, width, count)
            third, fourth = part(lines, 2 * width, count), part(lines, 3 * width, count)
            add_scaled(entries, first, a, second, b, third, c, fourth, d)


@stage
def pick_strong_directions(mechanism: Mechanism, cutoff: Real) -> None:
    """Fill `basis` with orthogonal rows in scaled coordinates. Leaves the equations scaled."""
    least_size, equations = maximum(cutoff * cutoff, mechanism.noise * mechanism.noise), mechanism.equations
    for equation in equations:
        if mechanism.has_translations:
            for dof in mechanism.dofs:
                equation.entries[dof.index] *= dof.scale
        equation.size = inner(equation.entries, equation.entries)
    mechanism.rank, is_gaping, is_strong = 0, False, True
    if mechanism.sure_rank < len(mechanism.basis):
        for equation in equations:
            is_gaping |= abs(equation.error) > 3.0 * mechanism.noise
    for direction in mechanism.basis:
        largest = 0.0
        for equation in equations:
            largest = maximum(equation.size, largest)
        is_strong &= (largest > least_size) & (is_gaping | (mechanism.rank < mechanism.sure_rank))
        if not any_lane(is_strong):
            break
        _take_largest(equations, direction, largest, is_strong)
        size = _orthogonalise(direction, part(mechanism.basis, 0, mechanism.rank), direction.shares)
        is_strong &= size > least_size  # The equations' sizes have lost digits by subtraction.
        if any_lane(no(is_strong)):
            _switch_off(direction, select(is_strong, 0.0, 1.0))
        direction.inverse_size, mechanism.rank = select(is_strong, 1.0 / size, 0.0), mechanism.rank + 1
        for equation in equations:
            if any_lane(equation.size > least_size):
                along = inner(equation.entries, direction.entries)
                equation.size -= along * along * direction.inverse_size


@kernel
def _take_largest(equations: Table[Equation], direction: Equation, largest: Real, is_wanted: Mask) -> None:
    """Make `direction` the equation of the largest size, which may be another one in each world."""
    clear(direction.entries)
    direction.wanted, direction.source = 0.0, -1.0
    for index in range(len(equations)):
        equation = equations[index]
        is_chosen = is_wanted & (equation.size == largest)
        if any_lane(is_chosen):
            factor = select(is_chosen, 1.0, 0.0)
            add_scaled(direction.entries, equation.entries, factor)
            direction.wanted += equation.wanted * factor
            equation.size, direction.source = select(is_chosen, (0.0, float(index)), (equation.size, direction.source))
            is_wanted &= no(is_chosen)


@kernel
def _orthogonalise(direction: Equation, earlier: Table[Equation], shares: Table[Real]) -> Real:
    """Remove the earlier directions, note how much of each, and return the square of what is left."""
    _remove_directions(direction.entries, earlier, shares)
    direction.wanted = _less_shares(direction.wanted, earlier, shares)
    return inner(direction.entries, direction.entries)


@kernel
def _less_shares(wanted: Real, earlier: Table[Equation], shares: Table[Real]) -> Real:
    for rank in range(len(earlier)):
        wanted -= shares[rank] * earlier[rank].wanted
    return wanted


@stage
def _remove_directions(entries: Table[Real], basis: Table[Equation], shares: Table[Real]) -> None:
    """The basis is orthogonal, so four of its directions can share a pass."""
    last, shares = len(basis) - 1, with_padding(shares)
    for rank in range(0, len(basis), 4):
        a, b, c, d = basis[rank], basis[min(rank + 1, last)], basis[min(rank + 2, last)], basis[min(rank + 3, last)]
        w, x, y, z = four_inners(entries, a.entries, b.entries, c.entries, d.entries)
        w, x = w * a.inverse_size, x * b.inverse_size * (0.0 if b is a else 1.0)
        y, z = y * c.inverse_size * (0.0 if c is b else 1.0), z * d.inverse_size * (0.0 if d is c else 1.0)
        shares[rank], shares[rank + 1], shares[rank + 2], shares[rank + 3] = w, x, y, z
        if any_lane(abs(w) + abs(x) + abs(y) + abs(z) != 0.0):
            add_scaled(entries, a.entries, -w, b.entries, -x, c.entries, -y, d.entries, -z)


@stage
def meet_again(mechanism: Mechanism) -> None:
    """Set each `change` to what meets new `wanted` rates, by the directions and the masses of the last reduction."""
    basis = part(mechanism.basis, 0, mechanism.rank)
    for rank in range(len(basis)):
        direction, wanted = basis[rank], 0.0
        for lane in range(lane_count(mechanism)):
            source = int(max(pick(direction.source, lane), 0.0))
            wanted = select(only(mechanism, lane), mechanism.equations[source].wanted, wanted)
        direction.wanted = _less_shares(wanted, part(basis, 0, rank), direction.shares)
    clear(mechanism.shift)
    for rank in range(len(basis)):
        direction = basis[rank]
        direction.wanted = _less_shares(direction.wanted, part(basis, 0, rank), direction.whitened_shares)
        add_scaled(mechanism.shift, direction.entries, direction.wanted * direction.inverse_size)
    unwhiten(mechanism)


@kernel
def keep_clear_of_equalities(mechanism: Mechanism, entries: Table[Real]) -> None:
    """Remove from a whitened row the part that the equalities would undo."""
    if mechanism.rank:
        _remove_directions(entries, part(mechanism.basis, 0, mechanism.rank), mechanism.equations[0].shares)
