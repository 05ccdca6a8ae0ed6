"""Records and tables as kernels hold them. An address is a symbol while compiling, and an int in the interpreter."""

import ctypes
import os
from collections.abc import Callable, Iterator
from functools import cache
from types import NoneType
from typing import Any, TypeVar, cast

import numpy as np

from robosim.kernels.language.declarations import (
    ONE_WORLD,
    WORD,
    Item,
    Kind,
    Lanes,
    Table,
    Value,
    fields,
    formula,
    lanes_of,
    layout,
    value_of,
)
from robosim.kernels.language.symbols import ADDRESS, INTEGER, Element, Symbol, Type, code_of, type_for

T = TypeVar("T")

IS_CHECKED = os.environ.get("ROBOSIM_CHECKED") == "1"


class Reference:
    """A record, whose fields are read and written as attributes."""

    _declaration: type
    _lanes: Lanes
    _address: Any

    def __init__(self, declaration: type, lanes: Lanes, address: Any) -> None:
        vars(self).update(_declaration=declaration, _lanes=lanes, _address=address)

    def __repr__(self) -> str:
        return f"<{self._declaration.__name__}>"

    def __dir__(self) -> list[str]:
        return list(fields(self._declaration))

    def __getattr__(self, name: str) -> Any:
        return _read(*self._place(name))

    def __setattr__(self, name: str, value: Any) -> None:
        _write(*self._place(name), value)

    def _place(self, name: str) -> tuple[Any, Item, Lanes, str]:
        if (item := fields(self._declaration).get(name)) is None:
            raise AttributeError(f"{self._declaration.__name__} has no field {name!r}")
        offset = layout(self._declaration, self._lanes).offsets[name]
        return self._address + offset, item, self._lanes, f"{self._declaration.__name__}.{name}"


_interned = cache(Reference)


def reference(declaration: type, lanes: Lanes, address: Any) -> Reference:
    """The interpreter has one object for each record, so that `is` compares addresses there too."""
    return (_interned if isinstance(address, int) else Reference)(declaration, lanes_of(declaration, lanes), address)


class Span:
    """A table."""

    def __init__(self, item: Item, lanes: Lanes, address: Any, count: Any) -> None:
        self.item, self.lanes, self.address, self.count = item, lanes, address, count

    def __repr__(self) -> str:
        return f"<Table of {form_of(self.item, self.lanes)}>"

    def __len__(self) -> int:
        return int(self.count)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(self.count))

    def __getitem__(self, index: Any) -> Any:
        address = self.address_of(index, 1)
        if self.item.kind is Kind.RECORD:
            return reference(self.item.of, self.lanes, address)
        return _read(address, self.item, self.lanes, self._family)

    def __setitem__(self, index: Any, value: Any) -> None:
        if self.item.kind is Kind.RECORD:
            raise TypeError("a table's records stay where they are; assign to their fields")
        _write(self.address_of(index, 1), self.item, self.lanes, self._family, value)

    @property
    def _family(self) -> str:
        return "integers" if self.item.kind in (Kind.INTEGER, Kind.FLAG) else "reals"

    def address_of(self, start: Any, count: Any) -> Any:
        """Return where so many items lie, which the checked build and the interpreter see that the table has."""
        complaint = "asked for {} items from {} on, of a table of {}"
        if not isinstance(self.address, Symbol):
            if not 0 <= start <= start + count <= self.count:
                raise IndexError(complaint.format(count, start, self.count))
            start = int(start)
        elif IS_CHECKED:
            builder, is_outside = self.address.builder, (start < 0) | (count < 0) | (start + count > self.count)
            with builder.rarely_if(code_of(is_outside, type_for(Element.MASK, ONE_WORLD))):
                numbers = (("i64", code_of(number, INTEGER)) for number in (count, start, self.count))
                builder.call("void", "@robosim_fail", ("ptr", "@stage"), ("ptr", builder.string(complaint)), *numbers)
        return self.address + start * self.item.stride(self.lanes)


@formula
def part(table: Table[T], start: int, count: int) -> Table[T]:
    """Return `count` items of a table, from `start` on, without copying them."""
    whole = cast(Span, table)
    return Span(whole.item, whole.lanes, whole.address_of(start, count), count)


def map_numbers(function: Callable[..., Any], first: Any, *others: Any) -> Any:
    """Return `first` with each number and address replaced by a function of it and of its like in the others."""
    kind: Any = type(first)
    if not issubclass(kind, NoneType | Value | tuple | Reference | Span):
        return function(first, *others)
    for other in others:
        if type(other) is not kind or _signature(other) != _signature(first):
            raise TypeError(f"mixed types: {first!r} and {other!r}")
    if kind is Reference:
        return reference(first._declaration, first._lanes, function(first._address, *(o._address for o in others)))
    if kind is Span:
        address = function(first.address, *(other.address for other in others))
        return Span(first.item, first.lanes, address, function(first.count, *(other.count for other in others)))
    parts = [
        map_numbers(function, *group) for group in zip(first or (), *(other or () for other in others), strict=True)
    ]
    return None if first is None else tuple(parts) if kind is tuple else kind(*parts)


def _signature(thing: Any) -> object:
    if isinstance(thing, Span):  # In one world, a `Real` is a float.
        return thing.item._replace(in_lanes=thing.item.in_lanes and thing.lanes != ONE_WORLD), thing.lanes
    return (thing._declaration, thing._lanes) if isinstance(thing, Reference) else type(thing) is tuple and len(thing)


def numbers_of(thing: Any) -> list[Any]:
    """Return the numbers and addresses that a thing consists of."""
    found: list[Any] = []
    map_numbers(found.append, thing)
    return found


@cache
def form_of(item: Item, lanes: Lanes) -> Any:
    """Return what kernels get when they read such an item, with a `Type` in place of each number and address."""
    if item.kind is Kind.RECORD:
        return reference(item.of, lanes, ADDRESS)
    if item.kind is Kind.TABLE:
        return Span(item.of, lanes, ADDRESS, INTEGER)
    element = {Kind.INTEGER: Element.INTEGER, Kind.FLAG: Element.MASK, Kind.MASK: Element.MASK}
    type_ = type_for(element.get(item.kind, Element.REAL), lanes if item.in_lanes else ONE_WORLD)
    return value_of(item.of, type_) if item.kind is Kind.VALUE else type_


def _addresses(first: Any, item: Item, lanes: Lanes) -> Iterator[Any]:
    return (first + index * item.size(lanes) // item.count for index in range(item.count))


def _stored_type(item: Item, type_: Type) -> Type:
    """A flag is stored as an integer and a mask as a real, so that NumPy sees nothing else."""
    if type_.element is not Element.MASK:
        return type_
    return INTEGER if item.kind is Kind.FLAG else type_for(Element.REAL, type_.lanes)


def _cell(address: int, type_: Type) -> Any:
    return (ctypes.c_double if type_.element is Element.REAL else ctypes.c_int64).from_address(address)


def _access(address: Symbol, type_: Type, family: str) -> str:
    return f"ptr {address.code}, align {WORD}, {address.builder.alias_tag(f'{family} {type_.element.name}')}"


def _read(first: Any, item: Item, lanes: Lanes, family: str) -> Any:
    addresses = _addresses(first, item, lanes)

    def load(type_: Type) -> Any:
        address, stored = next(addresses), _stored_type(item, type_)
        if isinstance(address, Symbol):
            number: Any = address.computed(stored, f"load {stored.text}, {_access(address, stored, family)}")
        else:  # Unlike Python's floats, NumPy's may be divided by zero.
            number = (np.float64 if stored.element is Element.REAL else int)(_cell(address, stored).value)
        return number if stored is type_ else number > 0

    return map_numbers(load, form_of(item, lanes))


def _write(first: Any, item: Item, lanes: Lanes, family: str, value: Any) -> None:
    addresses = _addresses(first, item, lanes)

    def store(type_: Type, number: Any) -> None:
        address, stored = next(addresses), _stored_type(item, type_)
        if isinstance(address, Symbol):
            code = code_of(Symbol(address.builder, type_, code_of(number, type_)), stored)
            address.builder.do(f"store {stored.text} {code}, {_access(address, stored, family)}")
        else:
            _cell(address, stored).value = (float if stored.element is Element.REAL else int)(number)

    map_numbers(store, form_of(item, lanes), value)
