"""The checked build, chosen by ROBOSIM_CHECKED=1: a bad index or a stage that was not loaded ends the process."""

import ctypes
import os
import sys

from llvmlite import binding, ir
from numba.core import cgutils

from robosim.kernels.language.numba_types import ADDRESS, INT64
from robosim.kernels.language.symbols import call

IS_CHECKED = os.environ.get("ROBOSIM_CHECKED") == "1"


@ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)
def _fail(message: bytes, *numbers: int) -> None:
    print(message.decode().format(*numbers), file=sys.__stderr__, flush=True)
    os.abort()  # A kernel cannot raise.


binding.add_symbol("robosim_fail", ctypes.cast(_fail, ctypes.c_void_p).value)


def require(builder: ir.IRBuilder, holds: ir.Value, message: str, *numbers: ir.Value) -> None:
    """Write a test into the kernel that is being compiled. Up to three numbers fill the message's braces."""
    with builder.if_then(builder.not_(holds), likely=False):
        text = cgutils.make_bytearray(f"robosim: {builder.module.name.partition('$')[0]} {message}\0".encode())
        address = builder.bitcast(cgutils.global_constant(builder.module, "fault", text), ADDRESS)
        call(builder, "robosim_fail", ir.VoidType(), address, *(*numbers, INT64(0), INT64(0), INT64(0))[:3])


def require_within(builder: ir.IRBuilder, table: ir.Value, start: ir.Value, count: ir.Value) -> None:
    """In the checked build, test that a table has `count` items from `start` on."""
    if IS_CHECKED:
        length = builder.extract_value(table, 1)
        is_positive = builder.icmp_signed(">=", builder.or_(start, count), INT64(0))
        holds = builder.and_(is_positive, builder.icmp_signed("<=", builder.add(start, count), length))
        require(builder, holds, "asked for {} items from {} on, of a table of {}", count, start, length)
