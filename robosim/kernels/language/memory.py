"""Reading and writing records and tables: bare addresses, with no reference counts."""

import operator
from collections.abc import Iterator
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, lower_getattr_generic, lower_setattr_generic

from robosim.kernels.language.checks import require_within
from robosim.kernels.language.declarations import Item, Kind, Table, fields, layout, number_count
from robosim.kernels.language.formulas import teach
from robosim.kernels.language.numba_types import (
    ADDRESS,
    DOUBLE,
    INT64,
    SPAN,
    CursorType,
    RecordType,
    TableType,
    in_lanes,
    pack,
    type_of,
    unpack,
)
from robosim.kernels.language.symbols import constant

T = TypeVar("T")


def part(table: Table[T], start: int, count: int) -> Table[T]:
    """Return `count` items of a table, from `start` on, without copying them."""
    raise NotImplementedError("only kernels hold tables")


def backwards(table: Table[T]) -> Iterator[T]:
    """Go through a table from its last item to its first."""
    raise NotImplementedError("only kernels hold tables")


def _label(builder: ir.IRBuilder, access: ir.Instruction, type_: ir.Type) -> ir.Instruction:
    """Tell LLVM that reals, integers and addresses never overlap, so that it need not reload after a store."""
    module = builder.module
    family = "address" if type_ == ADDRESS else "integer" if type_ == INT64 else "real"
    node = module.add_metadata([family, module.add_metadata(["robosim"]), INT64(0)])
    access.set_metadata("tbaa", module.add_metadata([node, node, INT64(0)]))
    return access


def load(builder: ir.IRBuilder, address: ir.Value, type_: ir.Type, index: ir.Value | int = 0) -> ir.Value:
    pointer = cgutils.gep(builder, builder.bitcast(address, type_.as_pointer()), index)
    return _label(builder, builder.load(pointer, align=8), type_)


def store(builder: ir.IRBuilder, address: ir.Value, code: ir.Value, index: ir.Value | int = 0) -> None:
    pointer = cgutils.gep(builder, builder.bitcast(address, code.type.as_pointer()), index)
    _label(builder, builder.store(code, pointer, align=8), code.type)


def _read(builder: ir.IRBuilder, address: ir.Value, item: Item, width: int) -> ir.Value:
    lanes = width if item.in_lanes else 1
    real = in_lanes(DOUBLE, lanes)
    match item.kind:
        case Kind.INTEGER:
            return load(builder, address, INT64)
        case Kind.FLAG:
            return builder.icmp_unsigned("!=", load(builder, address, INT64), INT64(0))
        case Kind.REAL:
            return load(builder, address, real)
        case Kind.MASK:
            return builder.fcmp_ordered(">", load(builder, address, real), constant(0.0, lanes))
        case Kind.VALUE:
            return pack(builder, [load(builder, address, real, index) for index in range(number_count(item.of))])
        case Kind.RECORD:
            return load(builder, address, ADDRESS)
        case Kind.TABLE:
            return pack(builder, [load(builder, address, ADDRESS), load(builder, address, INT64, 1)], SPAN)


def _write(builder: ir.IRBuilder, address: ir.Value, item: Item, width: int, code: ir.Value) -> None:
    if item.kind is Kind.FLAG:
        code = builder.zext(code, INT64)
    elif item.kind is Kind.MASK:
        code = builder.select(code, constant(1.0, width), constant(0.0, width))
    for index, word in enumerate(unpack(builder, code) if item.kind in (Kind.VALUE, Kind.TABLE) else [code]):
        store(builder, address, word, index)


def _field_address(builder: ir.IRBuilder, record: RecordType, address: ir.Value, name: str) -> ir.Value:
    return builder.gep(address, [INT64(layout(record.declaration, record.width).offsets[name])])


def _item_address(builder: ir.IRBuilder, table: TableType, first: ir.Value, index: ir.Value) -> ir.Value:
    return builder.gep(first, [builder.mul(index, INT64(table.item.stride(table.width)))])


def _item_at(builder: ir.IRBuilder, table: TableType, address: ir.Value) -> ir.Value:
    return address if table.item.kind is Kind.RECORD else _read(builder, address, table.item, table.width)


@infer_getattr
class _RecordFields(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, record: RecordType, name: str) -> types.Type | None:
        item = fields(record.declaration).get(name)
        return type_of(item, record.width) if item else None


@lower_getattr_generic(RecordType)
def _get_field(context: Any, builder: ir.IRBuilder, record: RecordType, address: ir.Value, name: str) -> ir.Value:
    item = fields(record.declaration)[name]
    return _read(builder, _field_address(builder, record, address, name), item, record.width)


@lower_setattr_generic(RecordType)
def _set_field(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any, name: str) -> None:
    record = signature.args[0]
    item = fields(record.declaration)[name]
    _write(builder, _field_address(builder, record, codes[0], name), item, record.width, codes[1])


def _for_tables(function: Any, signature_for: Any) -> None:
    teach(function, lambda table, *rest: signature_for(table) if isinstance(table, TableType) else None)


_for_tables(len, lambda table: types.int64)
_for_tables(backwards, lambda table: CursorType(table, -1))
_for_tables(part, lambda table: table(table, types.int64, types.int64))
_for_tables(operator.getitem, lambda table: type_of(table.item, table.width)(table, types.int64))
_for_tables(operator.setitem, lambda table: types.void(table, types.int64, type_of(table.item, table.width)))


@lower_builtin(len, TableType)
def _length(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
    return builder.extract_value(codes[0], 1)


@lower_builtin(part, TableType, types.Integer, types.Integer)
def _part(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
    require_within(builder, *codes)
    first = _item_address(builder, signature.args[0], builder.extract_value(codes[0], 0), codes[1])
    return pack(builder, [first, codes[2]], SPAN)


@lower_builtin(operator.getitem, TableType, types.Integer)
def _get_item(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
    table = signature.args[0]
    require_within(builder, codes[0], codes[1], INT64(1))
    return _item_at(builder, table, _item_address(builder, table, builder.extract_value(codes[0], 0), codes[1]))


@lower_builtin(operator.setitem, TableType, types.Integer, types.Any)
def _set_item(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
    table = signature.args[0]
    require_within(builder, codes[0], codes[1], INT64(1))
    address = _item_address(builder, table, builder.extract_value(codes[0], 0), codes[1])
    _write(builder, address, table.item, table.width, codes[2])
    return context.get_dummy_value()


@lower_builtin("getiter", TableType)
@lower_builtin(backwards, TableType)
def _cursor(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
    first, count = unpack(builder, codes[0])
    if signature.return_type.direction < 0:
        first = _item_address(builder, signature.args[0], first, builder.sub(count, INT64(1)))
    return cgutils.alloca_once_value(builder, pack(builder, [first, count], SPAN))


@lower_builtin("iternext", CursorType)
@iternext_impl(RefType.UNTRACKED)
def _next_item(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any, result: Any) -> None:
    cursor = signature.args[0]
    address, left = unpack(builder, builder.load(codes[0]))
    has_next = builder.icmp_signed(">", left, INT64(0))
    result.set_valid(has_next)
    with builder.if_then(has_next):
        result.yield_(_item_at(builder, cursor.table, address))
        following = _item_address(builder, cursor.table, address, INT64(cursor.direction))
        builder.store(pack(builder, [following, builder.sub(left, INT64(1))], SPAN), codes[0])


@lower_builtin(operator.is_, RecordType, RecordType)
def _same_record(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
    return builder.icmp_unsigned("==", *codes)
