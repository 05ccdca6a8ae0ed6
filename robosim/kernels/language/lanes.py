"""Single lanes, for work that branches on the state and is done for one world after another."""

from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin

from robosim.kernels.language.declarations import Mask, Record
from robosim.kernels.language.formulas import teach
from robosim.kernels.language.numba_types import INT64, MaskLanes, RealLanes, ValueType, mask_type, pack, spread, unpack

T = TypeVar("T")


def lane_count(record: Record) -> int:
    """Return how many worlds a record holds."""
    raise NotImplementedError("only kernels hold records")


def only(record: Record, lane: int) -> Mask:
    """Return the mask that holds in just this lane of a record's worlds."""
    raise NotImplementedError("only kernels hold records")


def pick(lanes: T, lane: int) -> T:
    """Return one world's real, mask or value."""
    raise NotImplementedError("only kernels hold lanes")


def _picked_type(lanes: types.Type, lane: types.Type) -> types.Type:
    if isinstance(lanes, ValueType):
        return ValueType(lanes.declaration, 1)
    return types.float64 if isinstance(lanes, RealLanes) else types.boolean if isinstance(lanes, MaskLanes) else lanes


teach(lane_count, lambda record: types.int64)
teach(only, lambda record, lane: mask_type(record.width))
teach(pick, _picked_type)


@lower_builtin(lane_count, types.Any)
def _lane_count(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
    return INT64(signature.args[0].width)


@lower_builtin(only, types.Any, types.Integer)
def _only(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
    width = signature.args[0].width
    lanes = ir.VectorType(INT64, width)(list(map(INT64, range(width)))) if width > 1 else codes[1]
    return builder.icmp_signed("==", lanes, spread(builder, codes[1], width))


@lower_builtin(pick, types.Any, types.Integer)
def _pick(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
    type_, width = signature.args[0], getattr(signature.args[0], "width", 1)
    if width == 1:
        return codes[0]
    lane = builder.and_(codes[1], INT64(width - 1))  # Knowing that it is in range, LLVM loads just this lane.
    if isinstance(type_, ValueType):
        return pack(builder, [builder.extract_element(number, lane) for number in unpack(builder, codes[0])])
    if isinstance(type_, MaskLanes):
        bits = builder.zext(builder.bitcast(codes[0], ir.IntType(width)), INT64)
        return builder.trunc(builder.lshr(bits, lane), ir.IntType(1))
    return builder.extract_element(codes[0], lane)
