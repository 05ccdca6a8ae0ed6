"""Coulomb friction with a round cone. Each group of rows is bounded by a share of its contact's normal impulse."""

from robosim.kernels.language import Real, clamp, kernel, optional_stage, part, sqrt, stage
from robosim.kernels.records import Row
from robosim.kernels.rows import push, residual
from robosim.kernels.world import World

# A contact's friction rows are two for sliding, then one for torsion, then two for rolling.
SLIDING, TORSION, ROLLING = 0, 2, 3
_STEADY = 0.8  # The squared cosine between two changes in a row.
_FARTHEST_AHEAD = 30.0


@optional_stage
def sweep_friction(world: World) -> Real:
    """Solve each group alone, in turn. Return the largest change of speed."""
    largest = 0.0
    for index in world.scene.island_contacts:
        contact = world.scene.contacts[index]
        rows, load = contact.friction_rows, contact.row.impulse if contact.is_engaged else 0.0
        if len(rows) > SLIDING:
            largest = max(largest, _solve_disc(rows[0], rows[1], contact.sliding_coupling, contact.sliding * load))
        if len(rows) > TORSION:
            row, bound = rows[TORSION], contact.torsional * load
            impulse = clamp(row.impulse - residual(row) * row.inverse_diagonal, -bound, bound)
            largest = max(largest, _set_impulse(row, impulse, abs(impulse) < bound))
        if len(rows) > ROLLING:
            largest = max(largest, _solve_disc(rows[3], rows[4], contact.rolling_coupling, contact.rolling * load))
    return largest


@kernel
def _set_impulse(row: Row, impulse: float, is_free: bool) -> float:
    change, row.impulse = impulse - row.impulse, impulse
    row.is_free = is_free and row.inverse_diagonal > 0.0
    row.change, row.earlier_change = 0.0 if is_free else change, row.change
    push(row, change)
    return abs(change) * row.diagonal


@stage
def _solve_disc(a: Row, b: Row, coupling: float, bound: float) -> float:
    """Stick if the disc allows. Else step with one mass for both rows, so that friction ends opposite the slip."""
    x, y, sticks, trace = 0.0, 0.0, False, a.diagonal + b.diagonal
    if bound > 0.0 and a.inverse_diagonal + b.inverse_diagonal > 0.0:
        slip_a, slip_b = residual(a), residual(b)
        mass_a, mass_b = a.diagonal + 1e-9 * trace, b.diagonal + 1e-9 * trace  # A planar robot has one dead row.
        inverse = 1.0 / (mass_a * mass_b - coupling * coupling)
        x = a.impulse - (mass_b * slip_a - coupling * slip_b) * inverse
        y = b.impulse - (mass_a * slip_b - coupling * slip_a) * inverse
        sticks = x * x + y * y < bound * bound
        if not sticks:
            step = 1.0 / (max(mass_a, mass_b) + abs(coupling))
            x, y = a.impulse - slip_a * step, b.impulse - slip_b * step
            shrink = min(1.0, bound / sqrt(x * x + y * y + 1e-300))
            x, y = x * shrink, y * shrink
    return max(_set_impulse(a, x, sticks), _set_impulse(b, y, sticks))


@optional_stage
def extrapolate_sliding(world: World) -> None:
    """Jump to where the friction of sliding contacts is heading, by Aitken's method.

    It follows the normal impulses one round late, so its changes shrink by a steady ratio.
    """
    rows = part(world.rows, world.plain_row_count, world.row_count - world.plain_row_count)
    both = earlier = latest = 0.0
    for row in rows:
        both += row.change * row.earlier_change * row.diagonal
        earlier += row.earlier_change * row.earlier_change * row.diagonal
        latest += row.change * row.change * row.diagonal
    if both * both > _STEADY * earlier * latest and both < earlier:
        ahead = min(both / (earlier - both), _FARTHEST_AHEAD)
        for row in rows:
            row.impulse += ahead * row.change
            push(row, ahead * row.change)
            row.change = 0.0


@optional_stage
def friction_step_limit(world: World, share: Real) -> Real:
    """Shorten a direct step to where the first sticking group leaves its cone, and let that group slide."""
    first = second = world.rows[len(world.rows)]
    for index in world.scene.island_contacts:
        contact = world.scene.contacts[index]
        rows = contact.friction_rows
        for group in range((len(rows) + 1) // 2):
            a, b = rows[(SLIDING, TORSION, ROLLING)[group]], rows[(1, TORSION, 4)[group]]
            if a.is_free or b.is_free:
                room = _room_in_cone(contact.row, a, b, (contact.sliding, contact.torsional, contact.rolling)[group])
                if room < share:
                    share, first, second = room, a, b
    first.is_free = second.is_free = False
    return share


@kernel
def _room_in_cone(normal: Row, a: Row, b: Row, friction: float) -> float:
    """Return the first root s of |λ + s δ|² = μ² (λₙ + s δₙ)²."""
    bound, growth = friction * normal.impulse, friction * normal.step
    y, dy = (0.0, 0.0) if a is b else (b.impulse, b.step)
    spare = max(bound * bound - a.impulse * a.impulse - y * y, 0.0)
    outward = a.impulse * a.step + y * dy - bound * growth
    discriminant = outward * outward + (a.step * a.step + dy * dy - growth * growth) * spare
    divisor = outward + sqrt(max(discriminant, 0.0))
    return spare / divisor if discriminant >= 0.0 and divisor > 0.0 else 2.0
