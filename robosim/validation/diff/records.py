"""What a comparison finds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from robosim.validation.diff.quantities import group_of

_Element = TypeVar("_Element")
Value = str | float | tuple[float, ...] | None


@dataclass(frozen=True, slots=True)
class Difference:
    """The `quantity` of the `kind` of element ("link", "joint", ...) named `element` is `first` against `second`."""

    kind: str
    element: str
    quantity: str
    first: Value
    second: Value

    def __str__(self) -> str:
        return f"{self.kind} {self.element!r}: {self.quantity}: {shown(self.first)} against {shown(self.second)}"


@dataclass(frozen=True, slots=True)
class Comparison:
    """The `differences` of two robots; `not_compared` names what only one of them states.

    `distance` (m) and `angle` (rad) are the most that the world poses of a link differ over a seeded sample of
    configurations; `farthest_link` has that distance.
    """

    differences: tuple[Difference, ...]
    not_compared: tuple[str, ...]
    distance: float
    angle: float
    farthest_link: str | None

    @property
    def is_same(self) -> bool:
        """Whether no difference was found."""
        return not self.differences


@dataclass(slots=True)
class Differences:
    """Collects the differences that exceed a tolerance, in the `wanted` groups of quantities."""

    tolerance: float
    wanted: frozenset[str]
    items: list[Difference] = field(default_factory=list)
    not_compared: list[str] = field(default_factory=list)

    def add(self, difference: Difference) -> None:
        """Note a difference, if it is of a kind that was asked for."""
        if group_of(difference.kind, difference.quantity) in self.wanted:
            self.items.append(difference)

    def both_have(self, what: str, group: str, in_first: bool, in_second: bool) -> bool:
        """Return whether a kind of thing can be compared, and note it if only one robot has any."""
        if in_first != in_second and group in self.wanted:
            self.not_compared.append(f"{what}, of which the {'second' if in_first else 'first'} has none")
        return in_first == in_second

    def words(self, kind: str, element: str, quantity: str, first: str | None, second: str | None) -> bool:
        """Note two words that differ, and return whether they do."""
        if first != second:
            self.add(Difference(kind, element, quantity, first, second))
        return first != second

    def numbers(
        self, kind: str, element: str, quantity: str, first: ArrayLike, second: ArrayLike, floor: float = 0.0
    ) -> None:
        """Note numbers that differ, relative to the largest of them or to `floor`."""
        a, b = np.asarray(first, dtype=np.float64), np.asarray(second, dtype=np.float64)
        if a.shape == b.shape:
            both = np.abs([a, b])
            scale = both[np.isfinite(both)].max(initial=floor)
            if np.allclose(a, b, rtol=0.0, atol=self.tolerance * scale, equal_nan=True):
                return
        values = (float(x) if x.ndim == 0 else tuple(x.ravel().tolist()) for x in (a, b))
        self.add(Difference(kind, element, quantity, *values))

    def shared(
        self, kind: str, first: Mapping[str, _Element], second: Mapping[str, _Element]
    ) -> Iterator[tuple[str, _Element, _Element]]:
        """Note the elements that only one side has, and yield the others by name."""
        for name in {**first, **second}:
            if not self.words(kind, name, "exists", *("yes" if name in side else "no" for side in (first, second))):
                yield name, first[name], second[name]


def shown(value: Value) -> str:
    """Return a value as it is printed."""
    if isinstance(value, tuple):
        return f"({' '.join(map(shown, value))})"
    return f"{value + 0.0:.8g}" if isinstance(value, float) else value or "none"
