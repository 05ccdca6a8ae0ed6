"""Operations on whole tables of reals, and the passage between lanes and ordinary arrays.

For one world the operations take four entries at a time. Such a table must therefore own the memory up to
`padded(len(table))`, and hold zeros there. In lanes they add in order, so a world's result does not depend
on entries that are zero for it and present only for its neighbours.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin

from robosim.kernels.language.arithmetic import sin_cos
from robosim.kernels.language.checks import require_within
from robosim.kernels.language.declarations import WORD, Real, Table
from robosim.kernels.language.formulas import teach
from robosim.kernels.language.memory import load, store
from robosim.kernels.language.numba_types import DOUBLE, INT32, INT64, in_lanes, real_type, spread, unpack
from robosim.kernels.language.stages import kernel
from robosim.kernels.language.symbols import FAST_MATH, Symbol, call

_CHUNK = 4


@kernel
def padded(count: int) -> int:
    """Return the room that `count` entries need."""
    return (count + _CHUNK - 1) & -_CHUNK


def inner(a: Table[Real], b: Table[Real]) -> Real:
    """Return the sum of products over the length of `a`."""
    raise NotImplementedError("only kernels hold tables")


def add_scaled(target: Table[Real], source: Table[Real], factor: Real, *more: Table[Real] | Real) -> None:
    """Add `source` times `factor` to the start of `target`, and as much of each further source times its factor."""
    raise NotImplementedError("only kernels hold tables")


def inner_at(places: Table[int], a: Table[Real], b: Table[Real]) -> Real:
    """Do `inner` for an `a` that is zero but at these rising places. Lanes visit only those."""
    raise NotImplementedError("only kernels hold tables")


def add_scaled_at(places: Table[int], target: Table[Real], *terms: Table[Real] | Real) -> None:
    """Do `add_scaled` for sources that are zero but at these places."""
    raise NotImplementedError("only kernels hold tables")


def clear(target: Table[Real]) -> None:
    """Fill a table and its padding with zeros."""
    raise NotImplementedError("only kernels hold tables")


def sines_and_cosines(angles: Table[Real], sines: Table[Real], cosines: Table[Real]) -> None:
    """Fill two tables from a third."""
    raise NotImplementedError("only kernels hold tables")


def read_lanes(array: Table[float], index: int, stride: int, worlds: int) -> Real:
    """Return `array[index + lane * stride]`. Lanes past `worlds` repeat the last one."""
    raise NotImplementedError("only kernels hold tables")


def write_lanes(array: Table[float], index: int, stride: int, worlds: int, value: Real) -> None:
    """Undo `read_lanes`."""
    raise NotImplementedError("only kernels hold tables")


def prefetch(array: Table[float], index: int) -> None:
    """Ask for the memory at an index, which will soon be written. Any index is safe."""
    raise NotImplementedError("only kernels hold tables")


teach(prefetch, lambda array, index: types.void)
teach(inner, lambda a, b: real_type(a.width))
teach(add_scaled, lambda target, *terms: types.void(target, *[target, real_type(target.width)] * (len(terms) // 2)))
teach(inner_at, lambda places, a, b: real_type(a.width))
teach(add_scaled_at, lambda places, to, *terms: types.void(places, to, *[to, real_type(to.width)] * (len(terms) // 2)))
teach(clear, lambda target: types.void)
teach(sines_and_cosines, lambda *tables: types.void)
teach(read_lanes, lambda array, *indices: real_type(array.width))
teach(write_lanes, lambda array, *rest: types.void(array, *rest[:3], real_type(array.width)))


def _chunk_type(width: int) -> ir.VectorType:
    return ir.VectorType(DOUBLE, width if width > 1 else _CHUNK)


@contextmanager
def _each_chunk(builder: ir.IRBuilder, count: ir.Value, width: int, places: Any = None) -> Iterator[ir.Value]:
    chunks = count if width > 1 else builder.lshr(builder.add(count, INT64(_CHUNK - 1)), INT64(2))
    first, chunks = unpack(builder, places) if places and width > 1 else (None, chunks)
    with cgutils.for_range(builder, chunks) as loop:
        yield load(builder, first, INT64, loop.index) if first else loop.index
        # The loops are short. An empty instruction keeps LLVM from unrolling them or calling memset.
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)


@lower_builtin(inner_at, types.Any, types.Any, types.Any)
def _inner_at(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
    return _inner(context, builder, signature, codes[1:], codes[0])


@lower_builtin(add_scaled_at, types.VarArg(types.Any))
def _add_scaled_at(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
    return _add_scaled(context, builder, signature, codes[1:], codes[0])


@lower_builtin(inner, types.Any, types.Any)
def _inner(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any, places: Any = None) -> ir.Value:
    width, (a, count), b = signature.args[0].width, unpack(builder, codes[0]), builder.extract_value(codes[1], 0)
    chunk = _chunk_type(width)
    require_within(builder, codes[1], INT64(0), count)
    total = cgutils.alloca_once_value(builder, chunk(None))
    with _each_chunk(builder, count, width, places) as index:
        product = builder.fmul(load(builder, a, chunk, index), load(builder, b, chunk, index), flags=FAST_MATH)
        builder.store(builder.fadd(builder.load(total), product, flags=FAST_MATH), total)
    if width > 1:
        return builder.load(total)
    x, y, z, w = (builder.extract_element(builder.load(total), INT32(lane)) for lane in range(_CHUNK))
    return builder.fadd(builder.fadd(x, z), builder.fadd(y, w))


@lower_builtin(add_scaled, types.VarArg(types.Any))
def _add_scaled(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any, places: Any = None) -> ir.Value:
    width, count, tables = signature.args[0].width, builder.extract_value(codes[1], 1), (codes[0], *codes[1::2])
    for table in tables:
        require_within(builder, table, INT64(0), count)
    (target, *sources), chunk = (builder.extract_value(table, 0) for table in tables), _chunk_type(width)
    factors = [spread(builder, factor, chunk.count) for factor in codes[2::2]]
    with _each_chunk(builder, count, width, places) as index:
        total = load(builder, target, chunk, index)
        for source, factor in zip(sources, factors, strict=True):
            product = builder.fmul(load(builder, source, chunk, index), factor, flags=FAST_MATH)
            total = builder.fadd(total, product, flags=FAST_MATH)
        store(builder, target, total, index)
    return context.get_dummy_value()


@lower_builtin(clear, types.Any)
def _clear(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
    width, (target, count) = signature.args[0].width, unpack(builder, codes[0])
    with _each_chunk(builder, count, width) as index:
        store(builder, target, _chunk_type(width)(None), index)
    return context.get_dummy_value()


@lower_builtin(sines_and_cosines, types.VarArg(types.Any))
def _sines_and_cosines(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
    width, (angles, count) = signature.args[0].width, unpack(builder, codes[0])
    chunk = _chunk_type(width)
    for table in codes[1:]:
        require_within(builder, table, INT64(0), count)
    with _each_chunk(builder, count, width) as index:
        angle: Any = Symbol(builder, load(builder, angles, chunk, index), chunk.count)
        for table, result in zip(codes[1:], sin_cos(angle), strict=True):
            store(builder, builder.extract_value(table, 0), angle.code_of(result), index)
    return context.get_dummy_value()


@lower_builtin(prefetch, types.Any, types.Integer)
def _prefetch(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
    address = builder.gep(builder.extract_value(codes[0], 0), [builder.mul(codes[1], INT64(WORD))])
    for_reading, second_level, of_data = INT32(0), INT32(2), INT32(1)
    call(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, second_level, of_data)
    return context.get_dummy_value()


def _lane_indices(builder: ir.IRBuilder, width: int, codes: Any) -> Iterator[ir.Value]:
    array, index, stride, worlds = codes[:4]
    last = builder.sub(worlds, INT64(1))
    for lane in map(INT64, range(width)):
        world = builder.select(builder.icmp_signed("<", lane, last), lane, last)
        place = builder.add(index, builder.mul(world, stride))
        require_within(builder, array, place, INT64(1))
        yield place


@lower_builtin(read_lanes, types.VarArg(types.Any))
def _read_lanes(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
    width, array = signature.args[0].width, builder.extract_value(codes[0], 0)
    value = in_lanes(DOUBLE, width)(ir.Undefined)
    for lane, index in enumerate(_lane_indices(builder, width, codes)):
        number = load(builder, array, DOUBLE, index)
        value = builder.insert_element(value, number, INT32(lane)) if width > 1 else number
    return value


@lower_builtin(write_lanes, types.VarArg(types.Any))
def _write_lanes(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
    width, array, value = signature.args[0].width, builder.extract_value(codes[0], 0), codes[4]
    for lane, index in enumerate(_lane_indices(builder, width, codes)):
        store(builder, array, builder.extract_element(value, INT32(lane)) if width > 1 else value, index)
    return context.get_dummy_value()
