"""The shortest way of a cable round a ball or an endless cylinder, with MuJoCo's choice of side.

It is branch-free and uses only the operations that it is handed, so NumPy and the kernels share it.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

_TINY = 1e-300


class Arithmetic(NamedTuple):
    """Operations on reals and on 3-vectors."""

    dot: Callable[..., Any]
    cross: Callable[..., Any]
    sqrt: Callable[..., Any]
    atan2: Callable[..., Any]
    select: Callable[..., Any]


def wrapped(
    ops: Arithmetic, start: Any, end: Any, side: Any, axis: Any, radius: Any, is_cylinder: Any
) -> tuple[Any, ...]:
    """Return whether the cable touches, where it lands and leaves, its length in between, and the axis of its turn.

    Points count from the centre. The cable passes on the `side` of that point or, if it is zero, the short way.
    """
    dot, cross, sqrt, atan2, select = ops
    spanned = cross(start, end)
    spanned = select(dot(spanned, spanned) > 1e-30, spanned, cross(start, axis + cross(axis, start) + side))
    normal = select(is_cylinder, axis, spanned * (1.0 / sqrt(dot(spanned, spanned) + _TINY)))
    a, b, aside = (point - normal * dot(point, normal) for point in (start, end, side))
    has_side, square = dot(side, side) > 0.0, radius * radius

    share = -dot(a, b - a) / (dot(b - a, b - a) + _TINY)
    nearest = a + (b - a) * select(share < 0.0, 0.0, select(share > 1.0, 1.0, share))
    is_blocked = (dot(nearest, nearest) <= square) | (dot(nearest, aside) < 0.0)
    free_a, free_b = (sqrt(abs(dot(point, point) - square)) for point in (a, b))

    def tangents(turn: Any) -> tuple[Any, Any]:
        """The cable goes anticlockwise about the normal for a turn of 1."""
        landing = (a * square + cross(normal, a) * (turn * radius * free_a)) * (1.0 / (dot(a, a) + _TINY))
        return landing, (b * square - cross(normal, b) * (turn * radius * free_b)) * (1.0 / (dot(b, b) + _TINY))

    def crosses(landing: Any, leaving: Any) -> Any:
        area, offset = dot(cross(landing - a, leaving - b), normal), b - a
        s, t = dot(cross(offset, leaving - b), normal) * area, dot(cross(offset, landing - a), normal) * area
        return (abs(area) > 1e-15) & (s >= 0.0) & (s <= area * area) & (t >= 0.0) & (t <= area * area)

    def merit(landing: Any, leaving: Any) -> Any:
        middle, chord = landing + leaving, leaving - landing
        nearness = select(has_side, dot(middle, aside) / sqrt(dot(middle, middle) + _TINY), -dot(chord, chord))
        return select(crosses(landing, leaving), -1e300, nearness)

    turn = select(merit(*tangents(1.0)) > merit(*tangents(-1.0)), 1.0, -1.0)
    landing, leaving = tangents(turn)
    touches = is_blocked & (dot(a, a) >= square) & (dot(b, b) >= square) & (merit(landing, leaving) > -1e300)
    angle = atan2(turn * dot(cross(landing, leaving), normal), dot(landing, leaving))
    arc = radius * select(angle < 0.0, angle + math.tau, angle)
    # Unrolled, the whole way is a straight line, which climbs along a cylinder evenly.
    height, climb = dot(start, normal), dot(end - start, normal) / (free_a + arc + free_b + _TINY)
    landing, leaving = (
        landing + normal * (height + climb * free_a),
        leaving + normal * (height + climb * (free_a + arc)),
    )
    return touches, landing, leaving, arc * sqrt(1.0 + climb * climb), normal * turn
