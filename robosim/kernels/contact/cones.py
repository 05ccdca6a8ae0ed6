"""The laws of single rows and of Coulomb's cone, in the form of Alart and Curnier, and their linearisation.

A row's `trial` is its impulse less what would stop its speed. Its law holds when the impulse is that trial brought
within its bounds: an interval, or for friction a disc that grows with the normal impulse.
"""

from robosim.kernels.language import Real, clamp, kernel, maximum, minimum, no, select, sqrt
from robosim.kernels.math.algebra import TINY
from robosim.kernels.records.mechanism import Row
from robosim.kernels.records.scene import Contact

# A contact's rows: the normal, two of sliding, and then perhaps one of torsion and two of rolling.
NORMAL, SLIDING, TORSION, ROLLING = 0, 1, 3, 4


@kernel
def load_of(normal: Row) -> Real:
    return clamp(normal.trial, normal.lower_impulse, normal.upper_impulse)


@kernel
def row_error(row: Row) -> Real:
    """Set the row's trial, and return the square of the speed by which it breaks its constraint."""
    row.trial = row.impulse - row.speed * row.inverse_diagonal
    error = (row.impulse - load_of(row)) * row.diagonal
    return error * error


@kernel
def _disc_error(a: Row, b: Row, bound: Real) -> Real:
    """One mass serves both rows, so that friction ends opposite the slip."""
    per_speed = a.inverse_diagonal
    a.trial, b.trial = x, y = a.impulse - a.speed * per_speed, b.impulse - b.speed * per_speed
    shrink = minimum(bound / sqrt(x * x + y * y + TINY), 1.0)
    x, y = (a.impulse - x * shrink) * a.diagonal, (b.impulse - y * shrink) * a.diagonal
    return x * x + y * y


@kernel
def contact_error(contact: Contact, spare: Row, has_friction: bool) -> Real:
    """Do `row_error` for all of a contact. Torsion is a disc whose second row is the `spare` one of zeros."""
    rows = contact.rows
    error, load = row_error(rows[NORMAL]), load_of(rows[NORMAL])
    if not has_friction:
        return error
    error += _disc_error(rows[SLIDING], rows[SLIDING + 1], contact.sliding * load)
    if len(rows) > TORSION:
        twist = _disc_error(rows[TORSION], spare, contact.torsional * load)
        twist += _disc_error(rows[ROLLING], rows[ROLLING + 1], contact.rolling * load)
        error += twist * (contact.radius * contact.radius)
    return error


@kernel
def linearise_row(row: Row, damping: Real) -> None:
    """A row that would jump from one bound to the other is freed instead, since its answer mostly lies between."""
    is_above, is_below = row.trial >= row.upper_impulse, row.trial <= row.lower_impulse
    jumps = (is_above & (row.impulse <= 0.5 * row.lower_impulse)) | (
        is_below & (row.impulse >= 0.5 * row.upper_impulse)
    )
    is_free = no(is_above | is_below) | (jumps & (row.lower_impulse < 0.0) & (row.upper_impulse > 0.0))
    row.stiffness = select(is_free, 1.0 / (row.softness + damping * row.diagonal), 0.0)
    row.step = select(is_free, -row.speed * row.stiffness, load_of(row) - row.impulse)


@kernel
def _linearise_disc(a: Row, b: Row, friction: Real, normal: Row, damping: Real) -> None:
    """Friction that slides follows the load, and resists only a turn."""
    bound, size = friction * load_of(normal), sqrt(a.trial * a.trial + b.trial * b.trial + TINY)
    sticks, softness = size < bound, a.softness + damping * a.diagonal
    x, y = a.trial / size, b.trial / size
    share, excess = bound * a.inverse_diagonal, maximum(size - bound, 0.0)
    inverse = 1.0 / (excess + share * softness + TINY)
    turning, firm, ahead = share * inverse, 1.0 / softness, friction * normal.impulse
    aside = turning * ((b.impulse * x - a.impulse * y) * softness - (b.speed * x - a.speed * y))
    a.step = select(sticks, -a.speed * firm, ahead * x - aside * y - a.impulse)
    b.step = select(sticks, -b.speed * firm, ahead * y + aside * x - b.impulse)
    a.stiffness, b.stiffness = select(sticks, firm, turning * y * y), select(sticks, firm, turning * x * x)
    a.cross = b.cross = select(sticks, 0.0, -turning * x * y)
    a.drag, b.drag = select(sticks, 0.0, friction * x), select(sticks, 0.0, friction * y)


@kernel
def linearise_contact(contact: Contact, spare: Row, has_friction: bool, damping: Real) -> None:
    rows = contact.rows
    normal = rows[NORMAL]
    linearise_row(normal, damping)
    if not has_friction:
        return
    _linearise_disc(rows[SLIDING], rows[SLIDING + 1], contact.sliding, normal, damping)
    if len(rows) > TORSION:
        _linearise_disc(rows[TORSION], spare, contact.torsional, normal, damping)
        _linearise_disc(rows[ROLLING], rows[ROLLING + 1], contact.rolling, normal, damping)
