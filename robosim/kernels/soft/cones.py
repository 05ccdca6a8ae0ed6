"""The impulses of soft rows at given speeds, and their derivatives W.

Each function takes a tuple of rows, and sets their `trial`, `stiffness` and `cross`. A contact's normal is first.
"""

from robosim.kernels.language import Real, clamp, formula, maximum, select, sqrt
from robosim.kernels.math.algebra import TINY
from robosim.kernels.records.soft import SoftBlock, SoftRow

Rows = tuple[SoftRow, ...]
Reals = tuple[Real, ...]


@formula
def meet_bounds(rows: Rows, speeds: Reals) -> None:
    for row, speed in zip(rows, speeds, strict=True):
        free = -row.weight * speed
        row.trial = clamp(free, row.lower_impulse, row.upper_impulse)
        row.stiffness = select((row.lower_impulse < free) & (free < row.upper_impulse), row.weight, 0.0)


@formula
def meet_pyramid(rows: Rows, speeds: Reals) -> None:
    """Each direction of friction has two edges, which can only push."""
    load = stiffness = 0.0
    for row, speed in zip(rows[1:], speeds[1:], strict=True):
        friction, weight = row.friction, row.weight
        one, other = -speeds[0] - friction * speed, friction * speed - speeds[0]
        of_one, of_other = select(one > 0.0, weight, 0.0), select(other > 0.0, weight, 0.0)
        one, other = one * of_one, other * of_other
        load, stiffness = load + (one + other), stiffness + (of_one + of_other)
        row.trial, row.cross = friction * (one - other), friction * (of_one - of_other)
        row.stiffness = friction * friction * (of_one + of_other)
    rows[0].trial, rows[0].stiffness = load, stiffness


@formula
def meet_ellipse(block: SoftBlock, rows: Rows, speeds: Reals) -> None:
    """A contact that slides has the cost ½ w (slip − speed)² / (1 + μ²), with the slip weighted by the frictions."""
    normal, opening = rows[0], speeds[0]
    slips = [row.friction * speed for row, speed in zip(rows[1:], speeds[1:], strict=True)]
    slip = sqrt(sum((each * each for each in slips), TINY))
    sticks, weight = block.friction_squared * opening + slip <= 0.0, normal.weight / (1.0 + block.friction_squared)
    sliding = select(sticks | (opening >= slip), 0.0, weight)
    load, per_slip = sliding * (slip - opening), 1.0 / slip
    normal.trial = select(sticks, -normal.weight * opening, load)
    normal.stiffness = select(sticks, normal.weight, sliding)
    for row, speed, own in zip(rows[1:], speeds[1:], slips, strict=True):
        row.stiffness = stiffness = select(sticks, row.weight, load * per_slip * row.friction * row.friction)
        row.trial, row.cross = -stiffness * speed, -sliding * per_slip * row.friction * own
    block.coupling = select(sliding > 0.0, opening * per_slip / maximum(weight, TINY), 0.0)


@formula
def times_stiffness(block: SoftBlock, rows: Rows, vector: Reals) -> Reals:
    """Return W times a vector."""
    if len(rows) == 1:
        return (rows[0].stiffness * vector[0],)
    first, *others = (row.cross * each for row, each in zip(rows[1:], vector[1:], strict=True))
    lean = sum(others, first)
    shared = vector[0] + block.coupling * lean
    rest = (row.stiffness * each + row.cross * shared for row, each in zip(rows[1:], vector[1:], strict=True))
    return rows[0].stiffness * vector[0] + lean, *rest
