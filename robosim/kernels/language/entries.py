"""The ways in from Python: addresses as integers, and NumPy arrays."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin

from robosim.kernels.language.cache import compiling
from robosim.kernels.language.declarations import Record
from robosim.kernels.language.formulas import teach
from robosim.kernels.language.numba_types import ADDRESS, RecordType
from robosim.kernels.language.stages import OPTIONS

_Record = TypeVar("_Record", bound=Record)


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


def array_entry(function: Callable[..., bool], integers: int, inputs: int) -> Callable[..., Any]:
    """Compile a function of integers, input vectors and one output vector. Anything else raises TypeError."""
    vector = types.Array(types.float64, 1, "A", readonly=True)
    signature = types.boolean(*[types.int64] * integers, *[vector] * inputs, types.float64[::1])
    with compiling() as has_cache:
        compiled: Callable[..., Any] = numba.njit(signature, cache=has_cache, no_cfunc_wrapper=True, **OPTIONS)(
            function
        )
    return compiled
