"""Limits, dry friction, dampers and drives as rows.

A limit bounds the speed by (limit − position) / h, so a joint lands on it exactly and does not rebound. It is
a row only if it pushed in the last step, or once a solution is found to break it.
"""

from robosim.kernels.constraints.coordinates import rate_of
from robosim.kernels.constraints.rows import find_places, finish_row, has_room, new_entries, new_row
from robosim.kernels.language import (
    Mask,
    Real,
    Table,
    any_lane,
    clamp,
    kernel,
    lane_count,
    maximum,
    minimum,
    part,
    select,
    stage,
)
from robosim.kernels.records.mechanism import Law, Mechanism
from robosim.kernels.records.world import World
from robosim.kernels.tree.aba import whiten_force
from robosim.tables.kinds import LawKind

_SPEED_TOLERANCE = 1e-11
_TETHER_LAG, _TETHER_STIFFNESS = 0.02, 47_500.0  # In s and 1/s², as MuJoCo's default weld has them.
_TETHER_SOFTNESS = 1e-4  # It shares the load among rows that say the same.


@stage
def prepare_laws(world: World, mechanism: Mechanism, wanted: Mask) -> Mask:
    """Set the laws up for a step; drives have been already. Return where some are rows from the start."""
    has_rows, per_step = False, 1.0 / world.dt
    for law in mechanism.laws:
        if law.kind != LawKind.DRIVE:
            warm = law.warm_impulse
            law.impulse = select(wanted, warm, law.impulse)
            law.side = select(wanted, select(warm > 0.0, 1.0, select(warm < 0.0, -1.0, 0.0)), law.side)
        if law.kind == LawKind.LIMIT:
            # One that is already past its limit only stops. Its position is corrected later, with no launch.
            law.slowest = minimum((law.lower - law.coordinate.value) * per_step, 0.0)
            law.fastest = maximum((law.upper - law.coordinate.value) * per_step, 0.0)
            if mechanism.has_cables:  # Aim along the chord, as cycles do.
                bend = 0.5 * world.dt * law.coordinate.curvature
                law.slowest, law.fastest = law.slowest - bend, law.fastest - bend
        elif law.kind == LawKind.FRICTION:
            law.least, law.most = -world.dt * law.strength, world.dt * law.strength
            law.side = select(law.strength > 0.0, 1.0, 0.0)
        elif law.kind == LawKind.DAMPER:
            law.side, law.softness = 1.0, per_step / law.strength
        elif law.kind == LawKind.TETHER:
            _prepare_tether(law, world.dt)
        has_rows |= law.side != 0.0
    return has_rows


@kernel
def _prepare_tether(law: Law, dt: float) -> None:
    """Follow exactly if that can be done, but with a bounded force: a mocap link may well be moved into a table."""
    error, mass = law.coordinate.value, law.strength
    law.slowest = law.fastest = law.coordinate.drift - error / max(_TETHER_LAG, 2.0 * dt)
    law.most = dt * mass * (law.upper + _TETHER_STIFFNESS * abs(error))
    law.least, law.softness = -law.most, _TETHER_SOFTNESS / mass
    law.side = select(law.coordinate.cycle.off > 0.0, 0.0, 1.0)
    law.impulse *= law.side


@stage
def engage_broken_laws(laws: Table[Law], wanted: Mask) -> Mask:
    """Make a row of each of these limits or governors that `next_speed` breaks. Return where there was one."""
    found = False
    for law in laws:
        rate = rate_of(law.coordinate)
        is_slow = (rate < law.slowest - _SPEED_TOLERANCE) & (law.side <= 0.0)
        is_fast = (rate > law.fastest + _SPEED_TOLERANCE) & (law.side >= 0.0)
        is_broken = wanted & (is_slow | is_fast) & ((law.side == 0.0) | (law.slowest < law.fastest))
        if any_lane(is_broken):
            law.side = select(is_broken, select(is_slow, 1.0, -1.0), law.side)
            found |= is_broken
    return found


@stage
def add_law_rows(world: World, mechanism: Mechanism, laws: Table[Law], wanted: Mask) -> None:
    for law in laws:
        law.has_row = any_lane(wanted & (law.side != 0.0)) and has_room(world, 1, len(mechanism.dofs))
        if law.has_row:
            _add_row(world, mechanism, law)


@kernel
def _add_row(world: World, mechanism: Mechanism, law: Law) -> None:
    row, terms = new_row(world), law.coordinate.terms
    law.row, row.mechanism, row.other = row, mechanism, world.ground.mechanism
    row.entries = new_entries(world, mechanism, terms[len(terms) - 1].dof.place)
    row.other_entries = part(row.entries, 0, 0)
    rate = 0.0
    for term in terms:
        whiten_force(row.entries, term.dof, term.coefficient)
        rate += term.coefficient * term.dof.free_speed
    is_off, is_window = law.side == 0.0, law.slowest < law.fastest
    row.bias = excess_rate(law, rate)
    row.least = select(is_off | (is_window & (law.side > 0.0)), 0.0, law.least)
    row.most = select(is_off | (is_window & (law.side < 0.0)), 0.0, law.most)
    row.softness, row.impulse = law.softness, law.impulse
    finish_row(row)
    if lane_count(world) > 1:  # One world needs them only with contact.
        find_places(world, part(world.rows, world.row_count - 1, 1))
    law.inverse_mass = row.diagonal - row.softness


@kernel
def excess_rate(law: Law, rate: Real) -> Real:
    """Return by how much a rate is above the one that a law's row holds."""
    return select(law.side == 0.0, 0.0, rate - select(law.side > 0.0, law.slowest, law.fastest))


@kernel
def keep_impulses(mechanism: Mechanism, wanted: Mask) -> None:
    for law in mechanism.laws:
        if law.has_row:
            law.impulse = select(wanted, clamp(law.row.impulse, law.row.least, law.row.most), law.impulse)
