"""Loading machine code into this process, and all that such code may call."""

import ctypes
import os
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn

from llvmlite import binding

from robosim.kernels.backend import codegen

FROM_PYTHON = "PyLong_AsLongLong", "PyBool_FromLong"
STACK_PROBE = "__chkstk"  # On Windows, a function with a large frame must touch each page of it.
_CALLBACKS: list[object] = []  # Their code lives only as long as they do.


def fail(message: str) -> NoReturn:
    print(f"robosim: {message}", file=sys.__stderr__, flush=True)
    os.abort()  # A kernel cannot raise.


def _fail_check(stage: bytes, message: bytes, *numbers: int) -> None:
    fail(f"{stage.decode()} {message.decode().format(*numbers)}")


def supply(name: str, pointer: Any) -> None:
    """Let machine code refer to a ctypes pointer or function by this name."""
    binding.add_symbol(name, ctypes.cast(pointer, ctypes.c_void_p).value)


def supply_function(name: str, function: Callable[..., None], *parameters: Any) -> None:
    _CALLBACKS.append(ctypes.CFUNCTYPE(None, *parameters)(function))
    supply(name, _CALLBACKS[-1])


@cache
def _engine() -> Any:
    supply_function("robosim_fail", _fail_check, *[ctypes.c_char_p] * 2, *[ctypes.c_int64] * 3)
    for name in FROM_PYTHON:
        supply(name, getattr(ctypes.pythonapi, name))
    if sys.platform == "win32":
        supply(STACK_PROBE, getattr(ctypes.windll.ntdll, STACK_PROBE))
    return binding.create_mcjit_compiler(binding.parse_assembly(""), codegen.target_machine(*codegen.host()))


def link(object_code: bytes, function: str) -> int:
    """Load an object file, and return the address of its function."""
    _engine().add_object_file(binding.ObjectFileRef.from_data(object_code))
    _engine().finalize_object()
    return int(_engine().get_function_address(function))
