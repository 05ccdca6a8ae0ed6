"""The ways in from Python: addresses as integers, and NumPy arrays."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, lower_builtin, models, register_model, unbox

from robosim.kernels.language.cache import QuickCache, compiling
from robosim.kernels.language.declarations import WORD, Record, Table, item_of
from robosim.kernels.language.formulas import teach
from robosim.kernels.language.numba_types import ADDRESS, INT32, INT64, SPAN, RecordType, TableType, pack
from robosim.kernels.language.stages import OPTIONS
from robosim.spatial import Array

_Record = TypeVar("_Record", bound=Record)
# Words after the object's header, as the C interfaces of Python and NumPy fix them.
_ARRAY_FIELDS = {"class": -1, "data": 0, "ndim": 1, "shape": 2, "strides": 3, "dtype": 5}
_ENTRIES: list[Any] = []  # A compiled function lives only as long as its dispatcher.


class _ObjectType(types.Type):
    """A Python object that is handed through untouched."""

    def __init__(self) -> None:
        super().__init__("borrowed object")


register_model(_ObjectType)(models.OpaqueModel)
unbox(_ObjectType)(lambda type_, pointer, context: NativeValue(pointer))


def run_stage(address: int, record: Record) -> None:
    """Call the stage at an address. It must take just this record."""
    raise NotImplementedError("only kernels hold records")


teach(run_stage, lambda address, record: types.void)


@lower_builtin(run_stage, types.Integer, RecordType)
def _run_stage(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
    callee = builder.inttoptr(codes[0], ir.FunctionType(ir.VoidType(), [ADDRESS]).as_pointer())
    builder.call(callee, [codes[1]])
    return context.get_dummy_value()


def record_at(declaration: type[_Record]) -> Callable[[int], _Record]:
    """Return a function by which a kernel takes an address as that of one world's record."""

    def convert(address: int) -> _Record:
        raise NotImplementedError("only kernels hold records")

    teach(convert, lambda address: RecordType(declaration, 1))
    lower_builtin(convert, types.Integer)(lambda context, builder, _, codes: builder.inttoptr(codes[0], ADDRESS))
    return convert


def vector_in(candidate: object, like: Array) -> Table[float]:
    """Return the entries of a contiguous vector with the class and dtype of `like`. For all else, the length is −1.

    Numba's own unboxing takes longer than a small robot's dynamics, and its refusals far longer.
    """
    raise NotImplementedError("only kernels hold tables")


teach(vector_in, lambda candidate, like: TableType(item_of(float), 1))


@lower_builtin(vector_in, types.Any, types.Any)
def _vector_in(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
    def field(array: ir.Value, name: str, type_: ir.Type = ADDRESS) -> ir.Value:
        offset = object.__basicsize__ + WORD * _ARRAY_FIELDS[name]
        return builder.load(builder.bitcast(builder.gep(array, [INT64(offset)]), type_.as_pointer()))

    def agree(name: str, type_: ir.Type = ADDRESS) -> ir.Value:
        return builder.icmp_unsigned("==", field(codes[0], name, type_), field(codes[1], name, type_))

    span = cgutils.alloca_once_value(builder, pack(builder, [ADDRESS(None), INT64(-1)], SPAN))
    with builder.if_then(agree("class")), builder.if_then(builder.and_(agree("dtype"), agree("ndim", INT32))):
        length, stride = (builder.load(field(codes[0], name, INT64.as_pointer())) for name in ("shape", "strides"))
        is_short = builder.icmp_signed("<", length, INT64(2))
        with builder.if_then(builder.or_(builder.icmp_signed("==", stride, INT64(WORD)), is_short)):
            builder.store(pack(builder, [field(codes[0], "data"), length], SPAN), span)
    return builder.load(span)


def object_entry(function: Callable[..., bool], integers: int, objects: int) -> Callable[..., bool]:
    """Compile a function of some integers and then some Python objects. It keeps the GIL."""
    arguments = (types.int64,) * integers + (_ObjectType(),) * objects
    with compiling() as has_cache:
        compiled = numba.njit(no_cfunc_wrapper=True, **OPTIONS)(function)
        if has_cache:
            compiled._cache = QuickCache(function)
        compiled.compile(types.boolean(*arguments))
    _ENTRIES.append(compiled)
    return cast(Callable[..., bool], compiled.get_overload(arguments))
