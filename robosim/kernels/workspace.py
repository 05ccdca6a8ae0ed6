"""The memory in which stages run: a robot's tables, with room for one world or for one in each lane."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, NoReturn
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from robosim.kernels.backend.codegen import host
from robosim.kernels.language import IS_INTERPRETED, ONE_WORLD, Lanes, Stage, State, address_of, entry_of
from robosim.kernels.language.declarations import WORD, Item, Kind, fields, lanes_of, layout
from robosim.kernels.language.memory import IS_CHECKED
from robosim.kernels.records.dofs import Dof
from robosim.kernels.records.mechanism import Body, Coupling, Cycle, Mechanism, Row, ScalarConstraint
from robosim.kernels.records.scene import FEW_GEOMS, BroadPhasePair, Contact, Scene
from robosim.kernels.records.soft import SoftBlock, SoftRow, SoftSystem
from robosim.kernels.records.solids import GridPoint, Node, Triangle
from robosim.kernels.records.world import Transfer, World
from robosim.spatial import Array
from robosim.tables.pools import Tables
from robosim.tables.solver_constants import FLOAT32_TOLERANCE

_CACHE_LINE = 64
_DIRECT_ROWS = 1024  # More free constraints than this are left to the sweeps.
_FIRST_ENTRIES = 1 << 20
_MOST_DOFS_IN_LANES = 80  # With contact, since all mechanisms are then one island.
# Meshes are large and never written, so all workspaces of the same tables use one copy.
_SHARED_POOLS: WeakKeyDictionary[Tables, dict[type, NDArray[np.void]]] = WeakKeyDictionary()


class Copy(NamedTuple):
    """Pairs a view of lanes (items × numbers × width) with an array (worlds × [time ×] items · numbers)."""

    lanes: Array
    array: Array
    hold: int = 1


class Transfers(NamedTuple):
    """A table of `Transfer` records, and the arrays that it keeps alive."""

    words: NDArray[np.int64]
    address: int
    copies: Sequence[Copy]


def best_lanes(itemsize: int = WORD) -> Lanes:
    """Return how many worlds this processor steps at once."""
    return ONE_WORLD if IS_INTERPRETED else Lanes((64 if "+avx512f" in host().features else 32) // itemsize, itemsize)


def runs_in_lanes(tables: Tables) -> bool:
    """Say whether worlds can share a workspace. Sleep, bounces and crowded scenes branch on the state."""
    if any(stage.one_world and stage.when and stage.when(tables) for stage in list(Stage.by_name.values())):
        return False
    return not tables.counts.get("Geom") or tables.counts.get("Dof", 0) <= _MOST_DOFS_IN_LANES


class Workspace:
    """One thread at a time may use a workspace."""

    def __init__(self, tables: Tables, lanes: Lanes = ONE_WORLD) -> None:
        self.tables, self.lane_type, self._real = tables, lanes, np.dtype(f"f{lanes.itemsize}")
        self._entries: dict[Stage[Any, Any], Callable[..., Any]] = {}
        self._held: dict[str, Any] = {}  # Arrays to which the records point.
        self._views: dict[tuple[type, str], NDArray[Any]] = {}
        self._integers = tables.integers.copy()
        self._reals = _zeros(tables.real_count * lanes.width, self._real).reshape(-1, lanes.width)
        for start, values in tables.initial_reals:
            self._reals[start : start + len(values)] = values[:, None]
        shared = _SHARED_POOLS.get(tables, {})
        own = [record for record in _records().values() if record not in shared]
        self._pools = shared | {record: self._new_pool(record, tables.counts.get(record.__name__, 0)) for record in own}
        for record in own:
            self._fill(record)
        _SHARED_POOLS[tables] = {record: self._pools[record] for record in (Triangle, Node, GridPoint)}
        self.address: int = self._pools[World].ctypes.data
        self.world = self._pools[World][0]
        self.scene = self._pools[Scene][0]
        self._words = self._pools[World].view(np.int64).data
        self._word_of = {field: offset // WORD for field, offset in layout(World, lanes).offsets.items()}
        if lanes.itemsize < WORD:
            self.world["tolerance"] = max(self.world["tolerance"], FLOAT32_TOLERANCE)
        self._growth = 0
        self.grow()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Workspace holds raw addresses and cannot be copied")

    def records(self, record: type) -> NDArray[np.void]:
        """Return a table of records as a structured array, without the blank one."""
        return self._pools[record][:-1]

    def lanes(self, record: type, field: str) -> Array:
        """Return a view (items × numbers × width) of a field, or of the table of reals that the first record has."""
        if (record, field) not in self._views:
            is_table = fields(record)[field].kind is Kind.TABLE
            span = self.tables.span(record.__name__, field) if is_table else None
            self._views[record, field] = (
                self.records(record)[field] if span is None else self._reals[None, span.indices]
            )
        return self._views[record, field]

    def field(self, name: str) -> Array:
        """Do `lanes` for a field of the world, or for one that is named with its record, as "Dof.speed"."""
        record, _, field = name.rpartition(".")
        return self.lanes(_records()[record or "World"], field)

    def index_of(self, record: type, addresses: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the indices of the records to which these references point."""
        return (addresses - self._pools[record].ctypes.data) // self._pools[record].itemsize

    def shift_mocaps(self, shifts: Array) -> None:
        """Move the mocap links away from rest (M×4×4), for queries. A step places them itself."""
        self.lanes(Body, "pose")[-len(shifts) :] = shifts[:, :3].swapaxes(1, 2).reshape(-1, 12, 1)

    def contacts(self) -> NDArray[np.void]:
        return np.asarray(self._held["contacts"][: self.scene["contact_count"]])

    def entry(self, stage: Stage[Any, Any]) -> Callable[..., Any]:
        """Return a stage as a function of `address` and any integers, which runs without the GIL."""
        if stage not in self._entries:
            self._entries[stage] = entry_of(stage, self.lane_type, self.tables)
        return self._entries[stage]

    def set_operation(self, stage: Stage[Any, Any]) -> None:
        self.assign(operation=address_of(stage, self.lane_type, self.tables))

    def run(self, stage: Stage[Any, Any]) -> None:
        """Run a stage of the world, again and with more room for as long as it runs out."""
        entry = self.entry(stage)
        entry(self.address)
        while self["is_full"]:
            self.grow()
            entry(self.address)

    def grow(self) -> None:
        """Make room for the rows and contacts of a step; twice as much each time."""
        mechanisms, geoms = self.records(Mechanism), self.tables.counts.get("Geom", 0)
        constraints, width = (
            int(mechanisms["constraints"][:, 1].max(initial=0)),
            int(mechanisms["dofs"][:, 1].max(initial=0)),
        )
        equations = int(mechanisms["equations"][:, 1].max(initial=0))
        contacts, side = (4 * geoms) << self._growth, max(min(constraints, _DIRECT_ROWS), equations) + 5
        rows, unknowns = constraints + 3 * contacts + 6, len(self.records(Dof)) + 3 * len(mechanisms)
        band = min(unknowns * (2 * width + 16), _FIRST_ENTRIES) << self._growth if geoms else 0
        if self["is_soft"]:
            rows = 2 * rows + len(self.records(ScalarConstraint)) + 6 * len(self.records(Cycle))
            rows += len(self.records(Coupling))
            band = min(unknowns * (2 * width + 16), _FIRST_ENTRIES) << self._growth
            self._point("row_buffer", self._new_pool(SoftRow, rows)[:-1])
            self._point("block_buffer", self._new_pool(SoftBlock, rows - 5 * contacts)[:-1])
            self._point("nonlinear_buffer", np.zeros(rows, np.int64))
        else:
            self._point("rows", self._new_pool(Row, rows)[:-1])
        self._point("free_rows", np.zeros(rows, np.int64))
        entries = self.reserve("entries", min(rows * (2 * width + 8), _FIRST_ENTRIES) << self._growth)
        self._point("nonzeros", np.zeros(entries.shape[1] + unknowns, np.int64))
        self.reserve("matrix", max((2 * side + 2) * side, band))
        self.reserve("step", 6 * unknowns)  # A pile keeps so many vectors.
        self._point("contacts", self._new_pool(Contact, contacts)[:-1])
        self._point("contact_order", np.zeros(contacts, np.int64))
        self._point("active_buffer", np.zeros(contacts, np.int64))
        self._point("found", np.zeros(4 * contacts, np.int64))
        self._point("pair_buffer", self._new_pool(BroadPhasePair, 4 * contacts)[:-1])
        self._point("allowed_buffer", np.zeros(1 + geoms * geoms if geoms <= FEW_GEOMS else 0, np.int64))
        self.scene["allowed"] = 0, 0
        self.scene["pairs"], self.scene["pair_start"], self.scene["is_listed"] = (0, 0), 0, False
        self.assign(is_full=False, known=0, is_planned=False)
        self._growth += 1

    def reserve(self, field: str, count: int) -> Array:
        """Give a table of the world `count` new reals, and return them as `lanes` would."""
        reals = _zeros((count + 4) * self.lane_type.width, self._real).reshape(count + 4, -1)[:count]
        self._point(field, reals)
        return reals[None]

    def lend(self, record: type, index: int, **arrays: NDArray[Any]) -> None:
        """Make contiguous arrays the tables of a plain record, until others take their place."""
        for field, array in arrays.items():
            self._held[f"{field} of {record.__name__} {index}"] = array
            self._pools[record][field][index] = array.ctypes.data, array.size

    def reserve_records(self, field: str, count: int) -> None:
        """Give a table of the world `count` new records."""
        self._point(field, self._new_pool(fields(World)[field].of.of, count)[:-1])

    def __getitem__(self, field: str) -> int:
        """Return a plain field of the world, far faster than through `world`."""
        return int(self._words[self._word_of[field]])

    def assign(self, **integers: int) -> None:
        """Set plain fields of the world, far faster than through `world`."""
        for field, value in integers.items():
            self._words[self._word_of[field]] = value

    def connect(self, field: str, copies: Sequence[Copy]) -> None:
        """Set one of the world's lists of transfers."""
        self.use(field, self.transfers(copies))

    def use(self, field: str, transfers: Transfers) -> None:
        self._held[field], word = transfers, self._word_of[field]
        self._words[word], self._words[word + 1] = transfers.address, len(transfers.words)

    def transfers(self, copies: Sequence[Copy]) -> Transfers:
        """An array's last axis must be contiguous."""
        rows, size = [], layout(Transfer, self.lane_type).size // WORD
        for lanes, array, hold in (copy for copy in copies if copy.lanes.size):
            strides = array.strides[0] // WORD, array.strides[1] // WORD if array.ndim == 3 else 0
            spacing = lanes.strides[0] // (self.lane_type.width * self.lane_type.itemsize)
            count, run = lanes.shape[:2]
            row = [lanes.ctypes.data, (count - 1) * spacing + run]
            row += (1, count, 0, spacing) if run == 1 else (count, run, spacing, 1)
            row += array.ctypes.data, _extent(array), *strides, hold, array.shape[1] if array.ndim == 3 else 1
            row.append(lanes is self._views.get((Scene, "warm_starts")))
            rows.append(row + [0] * (size - len(row)))
        words = np.array(rows, np.int64)
        return Transfers(words, words.ctypes.data, copies)

    def redirect(self, field: str, arrays: Sequence[Array]) -> None:
        """Point connected transfers at other rows, or at one for all, which the caller keeps alive. This is quick."""
        words, offsets = self._held[field].words.data, layout(Transfer, self.lane_type).offsets
        for index, array in enumerate(array for array in arrays if array.shape[-1]):
            words[index, offsets["array"] // WORD] = array.ctypes.data
            if IS_CHECKED:
                words[index, offsets["array"] // WORD + 1] = _extent(array)
            words[index, offsets["world_stride"] // WORD] = array.strides[0] // WORD if array.ndim > 1 else 0

    def disconnect(self) -> None:
        """Let go of the arrays of all transfers."""
        for field in ("loads", "feeds", "records", "stores", "totals"):
            self._words[self._word_of[field] + 1] = self._held[field] = 0

    def _point(self, field: str, array: NDArray[Any]) -> None:
        """Make an array one of the world's tables, or else one of the scene's or the soft model's."""
        self._held[field] = array
        if (word := self._word_of.get(field)) is None:
            (self.scene if field in fields(Scene) else self._pools[SoftSystem][0])[field] = (
                array.ctypes.data,
                len(array),
            )
        else:
            self._words[word], self._words[word + 1] = array.ctypes.data, len(array)

    def _new_pool(self, record: type, count: int) -> NDArray[np.void]:
        return _zeros(count + 1, dtype_of(record, self.lane_type))

    def _fill(self, record: type) -> None:
        pool, columns = self._pools[record], self.tables.columns.get(record.__name__, {})
        for name, item in fields(record).items():
            if item.kind is Kind.RECORD:
                pool[name] = self._addresses(item, len(self._pools[item.of]) - 1)
        for name, (rows, values) in columns.items():
            item = fields(record)[name]
            if item.kind is Kind.RECORD:
                values = self._addresses(item, values % len(self._pools[item.of]))
            elif item.kind is Kind.TABLE:
                values = np.stack([self._addresses(item.of, values[:, 0]), values[:, 1]], axis=1)
            elif item.in_lanes:
                values = values.reshape(len(rows), -1, 1)
            pool[name][rows] = values

    def _addresses(self, item: Item, indices: Any) -> Any:
        pool = self._pools[item.of] if item.kind is Kind.RECORD else self._reals if item.in_lanes else self._integers
        return pool.ctypes.data + indices * pool.strides[0]


@cache
def _records() -> dict[str, type]:
    """Return every kind of record that the world leads to."""
    found: list[type] = [World]
    for record in found:
        items = [item.of if item.kind is Kind.TABLE else item for item in fields(record).values()]
        found += {item.of for item in items if item.kind is Kind.RECORD} - set(found)
    return {record.__name__: record for record in found}


@cache
def state_fields() -> list[str]:
    """Return the names of all that the next steps depend on."""
    bases = [(name, base) for name, record in _records().items() for base in record.__mro__ if State in base.__bases__]
    return sorted(f"{name}.{field}".removeprefix("World.") for name, base in bases for field in fields(base))


@cache
def dtype_of(record: type, lanes: Lanes) -> np.dtype[np.void]:
    def format_of(item: Item) -> Any:
        words, (width, itemsize) = item.count, lanes_of(record, lanes)
        if item.in_lanes:
            return f"f{itemsize}", (words, width)
        return (np.float64 if item.kind in (Kind.REAL, Kind.VALUE) else np.int64), (words,) if words > 1 else ()

    offsets, size = layout(record, lanes)
    declared = fields(record)
    formats = [format_of(item) for item in declared.values()]
    return np.dtype(
        {"names": list(declared), "formats": formats, "offsets": [offsets[n] for n in declared], "itemsize": size}
    )


def _extent(array: Array) -> int:
    """Return how many reals lie from an array's first to its last."""
    return 1 + sum((size - 1) * stride for size, stride in zip(array.shape, array.strides, strict=True)) // WORD


def _zeros(count: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    raw = np.zeros(count * dtype.itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray(count, dtype, raw, -raw.ctypes.data % _CACHE_LINE)
