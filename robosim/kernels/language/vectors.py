"""Operations on whole tables of reals.

For one world the operations take four entries at a time. Such a table must therefore own the memory up to
`padded(len(table))`, and hold zeros there. In lanes they add in order, so a world's result does not depend
on entries that are zero for it and present only for its neighbours.
"""

from collections.abc import Sequence
from typing import Any, cast

from robosim.kernels.language.arithmetic import maximum, minimum, select, sin_cos
from robosim.kernels.language.declarations import ONE_WORLD, Lanes, Real, Table, formula, item_of, kernel
from robosim.kernels.language.lanes import pick
from robosim.kernels.language.memory import Span, part
from robosim.kernels.language.symbols import Symbol

_CHUNK = 4


@formula
def padded(count: int) -> int:
    """Return the room that `count` entries need."""
    return (count + _CHUNK - 1) & -_CHUNK


@formula
def with_padding(table: Table[Real]) -> Table[Real]:
    span = cast(Span, table)
    return Span(span.item, span.lanes, span.address, padded(span.count))


@formula
def _is_in_lanes(table: Table[Real]) -> bool:
    return cast(Span, table).lanes != ONE_WORLD


@formula
def chunks(table: Table[Real], count: int) -> Table[Real]:
    """Return the start of a table as items that fill a vector register."""
    start = cast(Span, part(table, 0, count))
    if _is_in_lanes(table):
        return start
    if isinstance(start.address, Symbol):
        return Span(item_of(Real), Lanes(_CHUNK), start.address, (count + _CHUNK - 1) >> 2)
    return Span(start.item, ONE_WORLD, start.address, padded(count))


@formula
def _sum_of_chunk(total: Real) -> Real:
    is_chunk = isinstance(cast(Any, total), Symbol)
    return (pick(total, 0) + pick(total, 2)) + (pick(total, 1) + pick(total, 3)) if is_chunk else total


@formula
def sum_of_products(start: Real, one: Sequence[Real], other: Sequence[Real]) -> Real:
    """Add them to the start in order."""
    return sum((a * b for a, b in zip(one, other, strict=True)), start)


@formula
def _add_terms(target: Table[Real], index: int, terms: tuple[Any, ...]) -> None:
    """The terms are sources and their factors, in turn."""
    total = chunks(target, cast(Span, terms[0]).count)[index]
    for source, factor in zip(terms[::2], terms[1::2], strict=True):
        total += chunks(source, terms[0].count)[index] * factor
    chunks(target, terms[0].count)[index] = total


@kernel
def inner(a: Table[Real], b: Table[Real]) -> Real:
    """Return the sum of products over the length of `a`."""
    left, right, total = chunks(a, len(a)), chunks(b, len(a)), 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return total if _is_in_lanes(a) else _sum_of_chunk(total)


@kernel
def four_inners(a: Table[Real], w: Table[Real], x: Table[Real], y: Table[Real], z: Table[Real]) -> tuple[Real, ...]:
    """Do `inner` with each of four tables, in one pass."""
    count, first, second, third, fourth = len(a), 0.0, 0.0, 0.0, 0.0
    for index in range(len(chunks(a, count))):
        entry = chunks(a, count)[index]
        first, second = first + entry * chunks(w, count)[index], second + entry * chunks(x, count)[index]
        third, fourth = third + entry * chunks(y, count)[index], fourth + entry * chunks(z, count)[index]
    if _is_in_lanes(a):
        return first, second, third, fourth
    return _sum_of_chunk(first), _sum_of_chunk(second), _sum_of_chunk(third), _sum_of_chunk(fourth)


@formula
def as_reals(table: Table[Any]) -> Table[Real]:
    """Return a table of plain records that hold one float each, as one of reals."""
    return Span(item_of(Real), ONE_WORLD, cast(Span, table).address, cast(Span, table).count)


@kernel
def highest_sum(x: Table[Real], a: float, y: Table[Real], b: float, z: Table[Real], c: float) -> int:
    """Return the first place at which a x + b y + c z is highest, in one world. The length is a multiple of four."""
    count, best, highest = len(x), 0.0, -1e300
    for index in range(len(chunks(x, count))):
        total = chunks(x, count)[index] * a + chunks(y, count)[index] * b + chunks(z, count)[index] * c
        best, highest = select(total > highest, float(index), best), maximum(total, highest)
    return int(_place_of_highest(best, highest))


@formula
def _place_of_highest(chunk: Real, heights: Real) -> Real:
    if not isinstance(cast(Any, heights), Symbol):
        return chunk
    top = maximum(maximum(pick(heights, 0), pick(heights, 2)), maximum(pick(heights, 1), pick(heights, 3)))
    starts = select(heights == top, _CHUNK * chunk, 1e300)
    a, b, c, d = (pick(starts, lane) + lane for lane in range(_CHUNK))
    return minimum(minimum(a, c), minimum(b, d))


@kernel
def inner_at(places: Table[int], a: Table[Real], b: Table[Real]) -> Real:
    """Do `inner` for an `a` that is zero but at these rising places. Lanes visit only those."""
    if not _is_in_lanes(a):
        return inner(a, b)
    total = 0.0
    for index in places:
        total += a[index] * b[index]
    return total


@kernel
def add_scaled(target: Table[Real], source: Table[Real], *terms: Table[Real] | Real) -> None:
    """Add `source` times a factor to the start of `target`, and as much of each further source times its factor."""
    for index in range(len(chunks(source, len(source)))):
        _add_terms(target, index, (source, *terms))


@kernel
def add_scaled_at(places: Table[int], target: Table[Real], source: Table[Real], *terms: Table[Real] | Real) -> None:
    """Do `add_scaled` for sources that are zero but at these places."""
    if not _is_in_lanes(target):
        return add_scaled(target, source, *terms)
    for index in places:
        _add_terms(target, index, (source, *terms))


@kernel
def clear(target: Table[Real]) -> None:
    """Fill a table and its padding with zeros."""
    items = chunks(target, len(target))
    for index in range(len(items)):
        items[index] = 0.0


@kernel
def copy(target: Table[Real], source: Table[Real]) -> None:
    for index in range(len(chunks(source, len(source)))):
        chunks(target, len(source))[index] = chunks(source, len(source))[index]


@kernel
def scale(target: Table[Real], factor: Real) -> None:
    entries = chunks(target, len(target))
    for index in range(len(entries)):
        entries[index] *= factor


@kernel
def rotate_pair(first: Table[Real], second: Table[Real], cosine: Real, sine: Real) -> None:
    """Apply a Givens rotation."""
    a, b = chunks(first, len(first)), chunks(second, len(first))
    for index in range(len(a)):
        a[index], b[index] = a[index] * cosine - b[index] * sine, a[index] * sine + b[index] * cosine


@kernel
def sines_and_cosines(angles: Table[Real], sines: Table[Real], cosines: Table[Real]) -> None:
    """Fill two tables from a third."""
    count = len(angles)
    for index in range(len(chunks(angles, count))):
        chunks(sines, count)[index], chunks(cosines, count)[index] = sin_cos(chunks(angles, count)[index])
