"""The short way in from Python: stages as built-in functions, which read NumPy's arrays themselves."""

import ctypes
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast, get_type_hints

import numpy as np

from robosim.kernels.language.builder import Builder
from robosim.kernels.language.control_flow import placeholders
from robosim.kernels.language.declarations import ONE_WORLD, WORD, Lanes, Table, formula, item_of, kernel
from robosim.kernels.language.loading import IS_INTERPRETED, address_of
from robosim.kernels.language.memory import Span, reference
from robosim.kernels.language.stages import Stage
from robosim.kernels.language.symbols import ADDRESS, INTEGER, Symbol, code_of
from robosim.kernels.language.translator import inline

T = TypeVar("T")

# An array's words from its class on, as the C interfaces of Python and NumPy fix them.
_START = object.__basicsize__ - WORD
_CLASS, _DATA, _NDIM, _SHAPE, _STRIDES, _DTYPE = 0, 1, 2, 3, 4, 6
_METH_FASTCALL = 0x80


class _MethodDefinition(ctypes.Structure):
    _fields_ = ("name", ctypes.c_char_p), ("code", ctypes.c_void_p), ("flags", ctypes.c_int), ("doc", ctypes.c_char_p)


def _pointer(integer: Any) -> Any:
    return integer.computed(ADDRESS, f"inttoptr {integer.operand} to ptr") if isinstance(integer, Symbol) else integer


@formula
def _table_at(address: Any, count: int, kind: type[T]) -> Table[T]:
    return Span(item_of(kind), ONE_WORLD, _pointer(address), count)


@kernel
def vector_in(candidate: Any, like: Any) -> tuple[bool, Table[float]]:
    """Return whether it is a contiguous vector with the class and dtype of `like`, and if so its entries."""
    ours, theirs = _table_at(like + _START, 7, int), _table_at(candidate + _START, 7, int)
    if theirs[_CLASS] == ours[_CLASS] and theirs[_DTYPE] == ours[_DTYPE] and theirs[_NDIM] & 0xFFFFFFFF == 1:
        count = _table_at(theirs[_SHAPE], 1, int)[0]
        if count < 2 or _table_at(theirs[_STRIDES], 1, int)[0] == WORD:
            return True, _table_at(theirs[_DATA], count, float)
    return False, _table_at(like, 0, float)


class Builtin(Stage[..., bool]):
    """A stage of one world that keeps the GIL, and is called in a tenth of the time that ctypes takes.

    It takes an `object` as its address. For an `int` or a record, the caller must pass an int.
    """

    def __init__(self, function: Callable[..., bool]) -> None:
        super().__init__(function, one_world=True)

    def _arguments(self, objects: Any, integer_of: Callable[[Any], Any]) -> list[Any]:
        *hints, _ = get_type_hints(self.function).values()
        numbers = [objects[k] if hint is object else integer_of(objects[k]) for k, hint in enumerate(hints)]
        return [
            n if h in (object, int) else reference(h, ONE_WORLD, _pointer(n))
            for h, n in zip(hints, numbers, strict=True)
        ]

    def write_body(self, builder: Builder, lanes: Lanes) -> tuple[list[Symbol], list[tuple[str, str]]]:
        def from_python(name: str, number: Any) -> Symbol:
            return Symbol(builder, INTEGER, builder.call("i64", f"@{name}", ("i64", code_of(number, INTEGER))))

        module, objects, count = placeholders(builder, (ADDRESS, INTEGER, INTEGER))
        arguments = self._arguments(_table_at(objects, count, int), lambda item: from_python("PyLong_AsLongLong", item))
        result = from_python("PyBool_FromLong", inline(builder, self.function, arguments))
        return [module, objects, count], [("i64", result.code)]

    @cached_property
    def callable(self) -> Callable[..., bool]:
        if IS_INTERPRETED:
            return self._interpret
        address = address_of(self, ONE_WORLD, None)
        self._definition = _MethodDefinition(self.name.encode(), address, _METH_FASTCALL)
        prototype = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)
        new_function = prototype(("PyCFunction_NewEx", ctypes.pythonapi))
        return cast(Callable[..., bool], new_function(ctypes.addressof(self._definition), None, None))

    def _interpret(self, *objects: object) -> bool:
        by_address = {id(item): item for item in objects}
        with np.errstate(all="ignore"):
            return bool(self.function(*self._arguments(list(map(id, objects)), by_address.get)))
