"""How kernels declare their data, and where each field then lies in memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import Annotated, Any, NamedTuple, Protocol, Self, TypeVar, cast, dataclass_transform, get_args, get_origin
from typing import get_type_hints as hints_of

T = TypeVar("T")
WORD = 8

Real = Annotated[float, "one for each world"]
Mask = Annotated[bool, "one for each world"]
Shared = Annotated[T, "the same in all worlds"]


@dataclass_transform(frozen_default=True)
class Value:
    """A few `Real`s that travel together in registers, such as a vector. Arithmetic acts on each of them."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, repr=False, eq=False)(cls)

    def __iter__(self) -> Iterator[Any]:
        return iter(vars(self).values())

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(self, other, strict=True)))

    def __sub__(self, other: Self) -> Self:
        return type(self)(*(a - b for a, b in zip(self, other, strict=True)))

    def __mul__(self, factor: Real) -> Self:
        return type(self)(*(a * factor for a in self))

    def __neg__(self) -> Self:
        return type(self)(*(-a for a in self))


class Record:
    """A structure in memory, which kernels hold by reference. Plain numbers in it are the same in all worlds."""


class Plain(Record):
    """A record of one world, also among lanes. Stages that take one first may branch on its reals."""


class Table(Protocol[T]):
    """Items that lie one after another in memory. Only the checked build tests indices."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[T]: ...
    def __getitem__(self, index: int) -> T: ...
    def __setitem__(self, index: int, item: T) -> None: ...


class Kind(Enum):
    INTEGER = auto()
    FLAG = auto()
    REAL = auto()
    MASK = auto()
    VALUE = auto()
    RECORD = auto()
    TABLE = auto()


class Item(NamedTuple):
    """What an annotation declares. `of` is the class of a value or record, or the `Item` that a table holds."""

    kind: Kind
    of: Any = None
    in_lanes: bool = False

    def size(self, width: int) -> int:
        """Return the bytes that a field of this kind takes."""
        words = number_count(self.of) if self.kind is Kind.VALUE else 2 if self.kind is Kind.TABLE else 1
        return WORD * words * (width if self.in_lanes else 1)

    def stride(self, width: int) -> int:
        """Return the bytes from one such item of a table to the next."""
        return layout(self.of, width).size if self.kind is Kind.RECORD else self.size(width)


class Layout(NamedTuple):
    offsets: dict[str, int]
    size: int


_PLAIN = {
    int: Item(Kind.INTEGER),
    bool: Item(Kind.FLAG),
    float: Item(Kind.REAL),
    Real: Item(Kind.REAL, in_lanes=True),
    Mask: Item(Kind.MASK, in_lanes=True),
}


def item_of(annotation: Any) -> Item:
    """Return what an annotation declares."""
    if annotation in _PLAIN:
        return _PLAIN[annotation]
    if get_origin(annotation) is Annotated:
        return Item(Kind.VALUE, get_args(annotation)[0])
    if get_origin(annotation) is Table:
        return Item(Kind.TABLE, item_of(get_args(annotation)[0]))
    return Item(Kind.VALUE, annotation, True) if issubclass(annotation, Value) else Item(Kind.RECORD, annotation)


@cache
def fields(declaration: type) -> dict[str, Item]:
    """Return the fields of a value or record class."""
    return {name: item_of(hint) for name, hint in hints_of(declaration, include_extras=True).items()}


@cache
def number_count(value_class: type) -> int:
    """Return how many numbers a value holds."""
    return sum(item.size(1) for item in fields(value_class).values()) // WORD


def width_of(declaration: type, width: int) -> int:
    """Return how many worlds such a record holds in a machine of this width."""
    return 1 if issubclass(declaration, Plain) else width


@cache
def layout(record_class: type, width: int) -> Layout:
    """Return where a record's fields lie. Lanes come first, so that each stays aligned."""
    offsets, size, width = {}, 0, width_of(record_class, width)
    for name, item in sorted(fields(record_class).items(), key=lambda field: not field[1].in_lanes):
        offsets[name] = size
        size += item.size(width)
    return Layout(offsets, size + -size % (WORD * width))


def numbers_of(value: Any) -> list[Any]:
    """Return the numbers of a value, or a lone number, as a flat list."""
    return [number for field in value for number in numbers_of(field)] if isinstance(value, Value) else [value]


def value_from(value_class: type[T], numbers: Iterator[Any]) -> T:
    """Return a value made of the next numbers."""
    items = fields(cast(type, value_class)).values()
    parts = (value_from(item.of, numbers) if item.of else next(numbers) for item in items)
    return value_class(*parts)
