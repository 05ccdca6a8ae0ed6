"""A plain record that lies outside of any workspace, and the arrays to which it points."""

from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from robosim.kernels.language import ONE_WORLD
from robosim.kernels.language.declarations import Kind, fields
from robosim.kernels.workspace import Workspace, dtype_of


class _Held(NamedTuple):
    given: Any
    table: Any  # For a matrix, the addresses and lengths of its rows.
    pointer: Any


class Struct:
    """Its fields begin as zeros and empty tables. If kernels point a table elsewhere, `[]` gives what was set."""

    def __init__(self, record: type, **values: Any) -> None:
        self._fields, self._memory = fields(record), np.zeros(1, dtype_of(record, ONE_WORLD))
        self._record, self._held = self._memory[0], dict[str, _Held]()
        self._pointers = {name for name, item in self._fields.items() if item.kind in (Kind.RECORD, Kind.TABLE)}
        self.address: int = self._memory.ctypes.data
        self.set(**values)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Struct holds raw addresses and cannot be copied")

    def __getitem__(self, field: str) -> Any:
        """Return a number, a struct, or a live view of a table."""
        return self._held[field].given if field in self._held else self._record[field]

    def set(self, **values: Any) -> None:
        """Tables of numbers are copied, with their padding. Records are given as structs, workspaces or arrays."""
        for field, value in values.items():
            self._record[field] = self._pointer(field, value) if field in self._pointers else value

    def _pointer(self, field: str, value: Any) -> Any:
        if isinstance(value, (Struct, Workspace)):
            self._held[field] = _Held(value, None, value.address)
        elif (held := self._held.get(field)) and held.given.shape == np.shape(value):
            held.given[...] = value
        else:
            kind = self._fields[field].of.kind
            view = table = value if kind is Kind.RECORD else _padded(value, kind is Kind.INTEGER)
            if kind is Kind.TABLE:
                table = np.full((len(view), 2), view.shape[1])
                table[:, 0] = view.ctypes.data + view.strides[0] * np.arange(len(view))
            self._held[field] = _Held(view, table, np.array([table.ctypes.data, len(table)]))
        return self._held[field].pointer

    def reserve(self, field: str, count: int) -> None:
        """Give a table so many items that are zero. Memory that is never used costs nothing."""
        room = np.zeros((count + 4, self._fields[field].of.count))
        self._held[field], self._record[field] = _Held(room, room, None), (room.ctypes.data, count)


def _padded(values: Any, are_integers: bool) -> NDArray[Any]:
    *rows, width = np.shape(values)
    view = np.zeros((*rows, width + 4 - width % 4), np.int64 if are_integers else np.float64)[..., :width]
    view[...] = values
    return view
