"""Numba's types for lanes, values, records and tables. A width of one is a plain float or bool."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typeconv import Conversion
from numba.extending import lower_cast, models, register_model

from robosim.kernels.language.declarations import Item, Kind, number_count, width_of

DOUBLE, INT64, INT32, BIT = ir.DoubleType(), ir.IntType(64), ir.IntType(32), ir.IntType(1)
ADDRESS = ir.IntType(8).as_pointer()
SPAN = ir.LiteralStructType([ADDRESS, INT64])


class Widening(types.Type):
    """A type to which its one-world form converts, so that a sum may start from 0.0."""

    width: int

    def widens(self, other: types.Type) -> bool:
        raise NotImplementedError

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        return self if self.widens(other) else None

    def can_convert_from(self, context: Any, other: types.Type) -> Any:
        return Conversion.safe if self.widens(other) else None


class RealLanes(Widening):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Real{width}")

    def widens(self, other: types.Type) -> bool:
        return isinstance(other, types.Float)


class MaskLanes(Widening):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Mask{width}")

    def widens(self, other: types.Type) -> bool:
        return isinstance(other, types.Boolean)


class ValueType(Widening):
    def __init__(self, declaration: type, width: int) -> None:
        self.declaration, self.width = declaration, width
        super().__init__(f"{declaration.__name__}{width}")

    def widens(self, other: types.Type) -> bool:
        return bool(other == ValueType(self.declaration, 1))


class RecordType(types.Type):
    def __init__(self, declaration: type, width: int) -> None:
        self.declaration, self.width = declaration, width
        super().__init__(f"{declaration.__name__}{width}")


class TableType(types.IterableType):
    def __init__(self, item: Item, width: int) -> None:
        self.item, self.width = item, width
        super().__init__(f"Table{width}[{type_of(item, width)}]")

    @property
    def iterator_type(self) -> "CursorType":
        return CursorType(self, 1)


class CursorType(types.SimpleIteratorType):
    def __init__(self, table: TableType, direction: int) -> None:
        self.table, self.direction = table, direction
        super().__init__(f"Cursor{direction}[{table}]", type_of(table.item, table.width))


def real_type(width: int) -> types.Type:
    return RealLanes(width) if width > 1 else types.float64


def mask_type(width: int) -> types.Type:
    return MaskLanes(width) if width > 1 else types.boolean


def type_of(item: Item, width: int) -> types.Type:
    """Return the type that a kernel sees when it reads such an item."""
    lanes = width if item.in_lanes else 1
    match item.kind:
        case Kind.INTEGER:
            return types.int64
        case Kind.FLAG | Kind.MASK:
            return mask_type(lanes)
        case Kind.REAL:
            return real_type(lanes)
        case Kind.VALUE:
            return ValueType(item.of, lanes)
        case Kind.RECORD:
            return RecordType(item.of, width_of(item.of, width))
        case Kind.TABLE:
            return TableType(item.of, width)


def in_lanes(element: ir.Type, width: int) -> ir.Type:
    return ir.VectorType(element, width) if width > 1 else element


def spread(builder: ir.IRBuilder, number: ir.Value, width: int) -> ir.Value:
    """Return `number` in every lane, unless it is in lanes already."""
    if width == 1 or isinstance(number.type, ir.VectorType):
        return number
    first = builder.insert_element(ir.VectorType(number.type, width)(ir.Undefined), number, INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT32, width)(None))


def pack(builder: ir.IRBuilder, parts: list[ir.Value], container: ir.Type | None = None) -> ir.Value:
    packed = (container or ir.ArrayType(parts[0].type, len(parts)))(ir.Undefined)
    for index, value in enumerate(parts):
        packed = builder.insert_value(packed, value, index)
    return packed


def unpack(builder: ir.IRBuilder, packed: ir.Value) -> list[ir.Value]:
    return [builder.extract_value(packed, index) for index in range(len(packed.type.elements))]


def _represent(numba_class: type, representation: Any) -> None:
    register_model(numba_class)(lambda manager, type_: models.PrimitiveModel(manager, type_, representation(type_)))


_represent(RealLanes, lambda type_: in_lanes(DOUBLE, type_.width))
_represent(MaskLanes, lambda type_: in_lanes(BIT, type_.width))
_represent(ValueType, lambda type_: ir.ArrayType(in_lanes(DOUBLE, type_.width), number_count(type_.declaration)))
_represent(RecordType, lambda _: ADDRESS)
_represent(TableType, lambda _: SPAN)
_represent(CursorType, lambda _: SPAN.as_pointer())


@lower_cast(types.Float, RealLanes)
@lower_cast(types.Boolean, MaskLanes)
def _widen_number(context: Any, builder: ir.IRBuilder, source: Any, target: Any, number: ir.Value) -> ir.Value:
    return spread(builder, number, target.width)


@lower_cast(ValueType, ValueType)
def _widen_value(context: Any, builder: ir.IRBuilder, source: Any, target: Any, value: ir.Value) -> ir.Value:
    return pack(builder, [spread(builder, number, target.width) for number in unpack(builder, value)])
