"""Tables under construction, and finished. Rows are named after the records and fields that kernels declare."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robosim.spatial import Array

BLANK = -1


class Span(NamedTuple):
    """A stretch of rows, integers or reals."""

    start: int = 0
    length: int = 0

    @property
    def indices(self) -> slice:
        return slice(self.start, self.start + self.length)


class Column(NamedTuple):
    """One field's values, for the rows that gave one. The other rows hold zero, or refer to the blank record."""

    rows: NDArray[np.int64]
    values: NDArray[Any]


@dataclass(frozen=True, eq=False)
class Tables:
    counts: dict[str, int]
    columns: dict[str, dict[str, Column]]
    integers: NDArray[np.int64]
    real_count: int
    initial_reals: tuple[tuple[int, Array], ...]

    def values(self, record: str, field: str) -> NDArray[Any]:
        """Return a field of plain numbers for every row but the blank one."""
        count = self.counts.get(record, 0)
        rows, given = self.columns.get(record, {}).get(field, Column(np.zeros(0, np.int64), np.zeros(0, np.int64)))
        values = np.zeros((count + 1, *given.shape[1:]), given.dtype)
        values[rows] = given
        return values[:count]

    def span(self, record: str, field: str) -> Span:
        """Return the table that the first record holds in this field."""
        column = self.columns.get(record, {}).get(field)
        return Span(*column.values[0].tolist()) if column else Span()


class Pools:
    """Collects rows. A field that refers to a record holds its index, and one that holds a table, a `Span`."""

    def __init__(self) -> None:
        self.rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self.blanks: dict[str, dict[str, Any]] = {}
        self.named: dict[tuple[str, str], int] = {}
        self.elements: dict[tuple[str, int], Any] = {}  # What some rows were made for.
        self._blocks: dict[str, list[dict[str, NDArray[Any]]]] = defaultdict(list)
        self._block_rows: Counter[str] = Counter()
        self._integers: list[int] = []
        self._real_count = 0
        self._initial_reals: list[tuple[int, Array]] = []

    def add(self, record: str, **fields: Any) -> int:
        self.rows[record].append(fields)
        return len(self.rows[record]) - 1

    def add_named(self, record: str, name: str, **fields: Any) -> int:
        self.named[record, name] = self.add(record, **fields)
        return self.named[record, name]

    def add_many(self, record: str, **columns: NDArray[Any]) -> Span:
        """Add rows by whole columns. A kind of record takes either these or single rows."""
        span = Span(self._block_rows[record], len(next(iter(columns.values()))))
        self._blocks[record].append(columns)
        self._block_rows[record] += span.length
        return span

    def count(self, record: str) -> int:
        return len(self.rows[record])

    def since(self, record: str, start: int) -> Span:
        """Return the rows that were added from `start` on."""
        return Span(start, self.count(record) - start)

    def integers(self, values: Sequence[int]) -> Span:
        self._integers += values
        return Span(len(self._integers) - len(values), len(values))

    def reals(self, count: int, each: int = 1) -> Span:
        """Reserve zeros for `count` items of `each` reals, padded to a multiple of four."""
        span = Span(self._real_count, count)
        self._real_count += count * each + -(count * each) % 4
        return span

    def reals_holding(self, values: Array) -> Span:
        span = self.reals(len(values))
        self._initial_reals.append((span.start, values))
        return span

    def finish(self) -> Tables:
        columns = {}
        for record in {*self.rows, *self.blanks}:
            gathered: dict[str, tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))
            for index, row in enumerate([*self.rows[record], self.blanks.get(record, {})]):
                for field, value in row.items():
                    gathered[field][0].append(index)
                    gathered[field][1].append(value)
            columns[record] = {field: Column(*map(np.array, column)) for field, column in gathered.items()}
        for record, blocks in self._blocks.items():
            indices = np.arange(self._block_rows[record])
            # A lone block is not copied, so that all tables of a large mesh share its arrays.
            whole = blocks[0] if len(blocks) == 1 else {f: np.concatenate([b[f] for b in blocks]) for f in blocks[0]}
            columns[record] = {field: Column(indices, values) for field, values in whole.items()}
        counts = {record: len(rows) for record, rows in self.rows.items()} | self._block_rows
        integers = np.array(self._integers, dtype=np.int64)
        return Tables(counts, columns, integers, self._real_count, tuple(self._initial_reals))


def flat_pose(a_from_b: Array) -> Array:
    """Return a transform as kernels hold it: three axes, then the position."""
    return a_from_b[:3].T.ravel()


def whole_pose(flat: Array) -> Array:
    """Undo `flat_pose`."""
    return np.vstack([flat.reshape(4, 3).T, (0.0, 0.0, 0.0, 1.0)])
