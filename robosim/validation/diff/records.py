"""What a comparison finds."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, is_dataclass
from enum import Enum
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from robosim.schema import declarations

_Element = TypeVar("_Element")
Value = str | float | tuple[float, ...] | None
_FLOORS = {"m": 1.0, "rad": 1.0, "kg": 1e-3}  # Below these, the tolerance is absolute.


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
    items: dict[Difference, None] = field(default_factory=dict)
    not_compared: list[str] = field(default_factory=list)

    def both_have(self, what: str, group: str, in_first: bool, in_second: bool) -> bool:
        """Return whether a kind of thing can be compared, and note it if only one robot has any."""
        if in_first != in_second and group in self.wanted:
            self.not_compared.append(f"{what}, of which the {'second' if in_first else 'first'} has none")
        return in_first == in_second

    def words(self, kind: str, element: str, group: str, quantity: str, first: Value, second: Value) -> bool:
        """Note two values that differ, if their group was asked for, and return whether they do."""
        if first != second and group in self.wanted:
            self.items[Difference(kind, element, quantity, first, second)] = None
        return first != second

    def numbers(
        self, kind: str, element: str, group: str, quantity: str, first: ArrayLike, second: ArrayLike, floor: float = 0
    ) -> None:
        """Note numbers that differ, relative to the largest of them or to `floor`."""
        a, b = np.asarray(first, dtype=np.float64), np.asarray(second, dtype=np.float64)
        if a.shape == b.shape:
            both = np.abs([a, b])
            scale = both[np.isfinite(both)].max(initial=floor)
            if np.allclose(a, b, rtol=0.0, atol=self.tolerance * scale, equal_nan=True):
                return
        values = (float(x) if x.ndim == 0 else tuple(x.ravel().tolist()) for x in (a, b))
        self.words(kind, element, group, quantity, *values)

    def fields(
        self, kind: str, element: str, a: Any, b: Any, group: str = "", but: Collection[str] = (), prefix: str = ""
    ) -> None:
        """Note how the fields of two records differ, `but` for their names and those that the caller compares.

        A `group` takes the place of those that the fields declare, but for softness.
        """
        for own in declarations(a):
            if own.name == "name" or own.name in but:
                continue
            parts = getattr(a, own.name), getattr(b, own.name)
            if all(map(is_dataclass, parts)):
                self.fields(kind, element, *parts, group or own.group, prefix=f"{prefix}{own.label} ")
                continue
            first, second = ("yes" if is_dataclass(part) else _comparable(part) for part in parts)
            place = kind, element, own.group if own.group == "softness" else group or own.group, prefix + own.label
            if isinstance(first, str | None) or isinstance(second, str | None):
                self.words(*place, first, second)
            elif first != second:
                self.numbers(*place, first, second, floor=_FLOORS.get(own.unit, 0.0))

    def shared(
        self, kind: str, group: str, first: Mapping[str, _Element], second: Mapping[str, _Element]
    ) -> Iterator[tuple[str, _Element, _Element]]:
        """Note the elements that only one side has, and yield the others by name."""
        for name in {**first, **second}:
            if not self.words(kind, name, group, "exists", *(_comparable(name in side) for side in (first, second))):
                yield name, first[name], second[name]


def _comparable(value: Any) -> Value:
    """Return numbers as a number or a flat tuple, and anything else in words."""
    if isinstance(value, bool | Enum):
        return str(value.value) if isinstance(value, Enum) else "yes" if value else "no"
    if isinstance(value, np.ndarray):
        return tuple(value.ravel().tolist())
    if isinstance(value, frozenset):
        value = tuple(sorted(value))
    if isinstance(value, tuple) and not (value and all(isinstance(part, int | float) for part in value)):
        return ", ".join(shown(_comparable(part)) for part in value if part is not None) or None
    return value if isinstance(value, str | tuple | None) else float(value)


def shown(value: Value) -> str:
    """Return a value as it is printed."""
    if isinstance(value, tuple):
        return f"({' '.join(map(shown, value))})"
    return f"{value + 0.0:.8g}" if isinstance(value, float) else value or "none"
