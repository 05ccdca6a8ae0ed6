"""A plain record that lies outside of any workspace, and the arrays to which it points."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from robosim.kernels.language import ONE_WORLD
from robosim.kernels.language.declarations import Kind, fields
from robosim.kernels.workspace import Workspace, dtype_of


class Struct:
    """Its fields begin as zeros and empty tables. If kernels point a table elsewhere, `[]` gives what was set."""

    def __init__(self, record: type, **values: Any) -> None:
        self._fields, self._memory = fields(record), np.zeros(1, dtype_of(record, ONE_WORLD))
        self._record, self._held = self._memory[0], dict[str, Any]()
        self.address: int = self._memory.ctypes.data
        self.set(**values)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Struct holds raw addresses and cannot be copied")

    def __getitem__(self, field: str) -> Any:
        """Return a number, a struct, or a live view of a table."""
        return self._held[field][0] if field in self._held else self._record[field]

    def set(self, **values: Any) -> None:
        """Tables of numbers are copied, with their padding. Records are given as structs, workspaces or arrays."""
        for field, value in values.items():
            item = self._fields[field]
            if isinstance(value, Struct | Workspace):
                self._held[field], value = (value,), value.address
            elif item.kind is Kind.TABLE and field in self._held and self[field].shape == np.shape(value):
                self[field][...], table = value, self._held[field][1]
                value = table.ctypes.data, len(table)
            elif item.kind is Kind.TABLE:
                view = table = value if item.of.kind is Kind.RECORD else _padded(value, item.of.kind is Kind.INTEGER)
                if item.of.kind is Kind.TABLE:
                    table = np.full((len(view), 2), view.shape[1])
                    table[:, 0] = view.ctypes.data + view.strides[0] * np.arange(len(view))
                self._held[field], value = (view, table), (table.ctypes.data, len(table))
            self._record[field] = value

    def reserve(self, field: str, count: int) -> None:
        """Give a table so many items that are zero. Memory that is never used costs nothing."""
        room = np.zeros((count + 4, self._fields[field].of.count))
        self._held[field], self._record[field] = (room,), (room.ctypes.data, count)


def _padded(values: Any, are_integers: bool) -> NDArray[Any]:
    *rows, width = np.shape(values)
    view = np.zeros((*rows, width + 4 - width % 4), np.int64 if are_integers else np.float64)[..., :width]
    view[...] = values
    return view
