"""Cycles and couplings, solved directly and together.

Their equations are often redundant, and near a singular pose some are almost so. They are reduced in two passes
of Gram–Schmidt. The first pivots and drops weak directions; it looks at geometry alone, so that mass ratios
cannot change the rank. The second, after whitening, gives an orthogonal `basis`. The smallest change of
velocity in the sense of kinetic energy is then a sum of its rows, and other constraints can be kept clear of it.
"""

from robosim.kernels.constraints.cycles import build_cycle_equations
from robosim.kernels.language import (
    Mask,
    Real,
    Table,
    add_scaled,
    any_lane,
    clear,
    has,
    inner,
    kernel,
    maximum,
    no,
    optional_stage,
    part,
    select,
    stage,
)
from robosim.kernels.records.mechanism import Coupling, Equation, Mechanism
from robosim.kernels.tree.aba import prepare_whitening, unwhiten, whiten
from robosim.tables.solver_constants import SPEED_CUTOFF, WEAK_DIRECTION


@stage
def build_equations(mechanism: Mechanism) -> None:
    """Write every equation, from moved bodies and measured coordinates."""
    for cycle in mechanism.cycles:
        build_cycle_equations(cycle)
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
    build_equations(mechanism)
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
    prepare_whitening(mechanism)
    clear(mechanism.shift)
    basis, tension = part(mechanism.basis, 0, mechanism.rank), 0.0
    for direction in basis:
        if mechanism.has_translations:
            for dof in mechanism.dofs:
                direction.entries[dof.index] /= dof.scale
        whiten(mechanism, direction.entries)
    for index in range(len(basis)):
        direction = basis[index]
        size, is_weak = (
            inner(direction.entries, direction.entries),
            direction.inverse_size * WEAK_DIRECTION * WEAK_DIRECTION > 1.0,
        )
        direction.inverse_size = select(size > 0.0, 1.0 / size, 0.0)
        tension = maximum(select(is_weak, abs(direction.wanted) * direction.inverse_size, 0.0), tension)
        for later in part(basis, index + 1, len(basis) - index - 1):
            _remove(later, direction)
        add_scaled(mechanism.shift, direction.entries, direction.wanted * direction.inverse_size)
    mechanism.tension = tension
    unwhiten(mechanism)
    for dof in mechanism.dofs:
        dof.free_speed += dof.change


@stage
def pick_strong_directions(mechanism: Mechanism, cutoff: Real) -> None:
    """Fill `basis` with orthogonal rows in scaled coordinates. Spoils the equations."""
    least_size = maximum(cutoff * cutoff, mechanism.noise * mechanism.noise)
    for equation in mechanism.equations:
        if mechanism.has_translations:
            for dof in mechanism.dofs:
                equation.entries[dof.index] *= dof.scale
        equation.size = inner(equation.entries, equation.entries)
    mechanism.rank, is_gaping = 0, False
    if mechanism.sure_rank < len(mechanism.basis):
        for equation in mechanism.equations:
            is_gaping |= abs(equation.error) > 3.0 * mechanism.noise
    for direction in mechanism.basis:
        largest = 0.0
        for equation in mechanism.equations:
            largest = maximum(equation.size, largest)
        is_strong = (largest > least_size) & (is_gaping | (mechanism.rank < mechanism.sure_rank))
        if not any_lane(is_strong):
            break
        mechanism.rank += 1
        _take_largest(mechanism.equations, direction, largest, is_strong)
        for equation in mechanism.equations:
            if any_lane(equation.size > least_size):
                _remove(equation, direction)
        for equation in mechanism.equations:  # Apart, so that neither loop waits for its own results.
            if any_lane(equation.size > least_size):
                equation.size = inner(equation.entries, equation.entries)


@kernel
def _take_largest(equations: Table[Equation], direction: Equation, largest: Real, is_wanted: Mask) -> None:
    """Make `direction` the equation of the largest size, which may be another one in each world."""
    clear(direction.entries)
    direction.wanted, direction.inverse_size = 0.0, select(is_wanted, 1.0 / largest, 0.0)
    for equation in equations:
        is_chosen = is_wanted & (equation.size == largest)
        if any_lane(is_chosen):
            factor = select(is_chosen, 1.0, 0.0)
            add_scaled(direction.entries, equation.entries, factor)
            direction.wanted += equation.wanted * factor
            equation.size = select(is_chosen, 0.0, equation.size)
            is_wanted &= no(is_chosen)


@kernel
def _remove(equation: Equation, direction: Equation) -> None:
    share = inner(equation.entries, direction.entries) * direction.inverse_size
    add_scaled(equation.entries, direction.entries, -share)
    equation.wanted -= share * direction.wanted


@kernel
def keep_clear_of_equalities(mechanism: Mechanism, entries: Table[Real]) -> None:
    """Remove from a whitened row the part that the equalities would undo."""
    basis = part(mechanism.basis, 0, mechanism.rank)
    for direction in basis:  # It is orthogonal, so no share need wait for the last.
        direction.size = inner(entries, direction.entries) * direction.inverse_size
    for index in range(0, len(basis), 2):  # Two share a pass.
        one, other = basis[index], basis[min(index + 1, len(basis) - 1)]
        if any_lane(abs(one.size) + abs(other.size) != 0.0):
            add_scaled(entries, one.entries, -one.size, other.entries, other.size * (0.0 if other is one else -1.0))
