"""How kernels declare their functions and data, and where each field then lies in memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import Annotated, Any, NamedTuple, Protocol, Self, TypeVar, cast, dataclass_transform, get_args, get_origin
from typing import get_type_hints as hints_of

T = TypeVar("T")
_Function = TypeVar("_Function", bound=Callable[..., Any])

WORD = 8

Real = Annotated[float, "one for each world"]
Mask = Annotated[bool, "one for each world"]
Shared = Annotated[T, "the same in all worlds"]

FORMULAS: set[Callable[..., Any]] = set()
KERNELS: set[Callable[..., Any]] = set()


def formula(function: _Function) -> _Function:
    """Let kernels call a function that does not branch on its numbers. It may use all of Python on anything else."""
    FORMULAS.add(function)
    return function


def kernel(function: _Function) -> _Function:
    """Have a function translated into each kernel that calls it."""
    KERNELS.add(function)
    return function


class Lanes(NamedTuple):
    """How many worlds a `Real` holds, and the bytes of each one's float."""

    width: int
    itemsize: int = WORD

    def __str__(self) -> str:
        return f"f{8 * self.itemsize}x{self.width}"


ONE_WORLD = Lanes(1)


@dataclass_transform(frozen_default=True)
class Value:
    """A few `Real`s that travel together in registers, such as a vector. Arithmetic acts on each of them."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, repr=False, eq=False)(cls)

    def __repr__(self) -> str:
        return f"{type(self).__name__}{tuple(self)}"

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


class State(Record):
    """A base of a record, whose fields last from one step to the next. Saved states and batches hold just these."""


class Plain(Record):
    """A record of one world, also among lanes. Stages that take one first may branch on its reals."""


class Table(Protocol[T]):
    """Items that lie one after another in memory. Only the checked build and the interpreter test indices."""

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

    @property
    def count(self) -> int:  # type: ignore[override]
        """How many numbers and addresses it consists of."""
        return number_count(self.of) if self.kind is Kind.VALUE else 2 if self.kind is Kind.TABLE else 1

    def size(self, lanes: Lanes) -> int:
        """Return the bytes that a field of this kind takes."""
        return self.count * (lanes.width * lanes.itemsize if self.in_lanes else WORD)

    def stride(self, lanes: Lanes) -> int:
        """Return the bytes from one such item of a table to the next."""
        return layout(self.of, lanes).size if self.kind is Kind.RECORD else self.size(lanes)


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
    return sum(item.count for item in fields(value_class).values())


def lanes_of(declaration: type, lanes: Lanes) -> Lanes:
    """Return the lanes of such a record in a machine that has these."""
    return ONE_WORLD if issubclass(declaration, Plain) else lanes


@cache
def layout(record_class: type, lanes: Lanes) -> Layout:
    """Return where a record's fields lie. Lanes come first, so that each stays aligned."""
    offsets, size, lanes = {}, 0, lanes_of(record_class, lanes)
    for name, item in sorted(fields(record_class).items(), key=lambda field: not field[1].in_lanes):
        offsets[name] = size
        size += item.size(lanes)
    return Layout(offsets, size + -size % (lanes.width * lanes.itemsize))


def value_of(value_class: type[T], number: Any) -> T:
    """Return a value whose numbers are all this one."""
    items = fields(cast(type, value_class)).values()
    return value_class(*(value_of(item.of, number) if item.of else number for item in items))
