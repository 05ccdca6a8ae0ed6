"""Kernels and stages, with all of the compiler's options.

Stages call each other through a cell that holds the callee's address. So each is compiled once for each width,
whoever calls it, and a robot waits only for the stages that it needs.
"""

import ctypes
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, Generic, ParamSpec, TypeVar, cast, get_args, get_origin, get_type_hints

import numba
from llvmlite import binding, ir
from numba import types
from numba.core.ccallback import CFunc
from numba.extending import is_jitted, lower_builtin

from robosim.kernels.language.cache import NotKeptError, QuickCache, compiling
from robosim.kernels.language.checks import IS_CHECKED, require
from robosim.kernels.language.crew import compile_side_by_side
from robosim.kernels.language.declarations import item_of
from robosim.kernels.language.formulas import teach
from robosim.kernels.language.numba_types import ADDRESS, type_of
from robosim.kernels.language.pipeline import KernelPipeline, StagePipeline
from robosim.kernels.language.symbols import FAST_MATH

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Function = TypeVar("_Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts (`_nrt`).
OPTIONS = {"error_model": "numpy", "fastmath": set(FAST_MATH), "_nrt": False}
WIDTHS = (1, 4, 8)


def kernel(function: _Function) -> _Function:
    """Compile a function into each kernel that calls it."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, numba.njit(**options, **OPTIONS, pipeline_class=KernelPipeline)(function))


class Stage(Generic[_Arguments, _Result]):
    """A separately compiled function. Its annotations are its signature, and its first argument sets the width."""

    def __init__(self, function: Callable[_Arguments, _Result], is_optional: bool) -> None:
        self.function, self.is_optional = function, is_optional
        self.__name__, self.__doc__ = function.__name__, function.__doc__
        self._compiled: dict[int, Any] = {}
        self._ready: dict[int, int] = {}  # Its own width in each machine's, once all that it calls is there too.
        self._cells = {width: ctypes.c_void_p() for width in WIDTHS}
        for width, cell in self._cells.items():
            binding.add_symbol(self._cell_name(width), ctypes.addressof(cell))
        teach(self, lambda first, *rest: self._signature(first.width))
        lower_builtin(self, types.VarArg(types.Any))(self._lower_call)

    def __call__(self, *arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        raise NotImplementedError("only kernels call a stage directly; Python goes through a Machine")

    def load(self, width: int) -> int:
        """Make this stage and those that it always needs ready to run, and return its address."""
        if width not in self._ready:
            load_stages([self], width)
        return int(self._compiled[self._ready[width]].address)

    def needs(self) -> list["Stage[Any, Any]"]:
        """Return the stages that this one calls for every robot."""
        return [callee for callee in _stages_named_in(self.function) if not callee.is_optional]

    def compile(self, width: int, may_miss: bool = True) -> bool:
        """Take this stage alone from the cache, or else compile it if that may be. Return whether it is there."""
        with compiling() as has_cache, suppress(NotKeptError):
            if width not in self._compiled and (has_cache or may_miss):  # Another thread may have been first.
                signature = self._signature(width)
                compiled: Any = CFunc(
                    self.function, (signature.args, signature.return_type), {}, dict(OPTIONS), StagePipeline
                )
                if has_cache:
                    compiled._cache = QuickCache(self.function, may_miss)
                compiled.compile()
                self._cells[width].value = compiled.address
                self._compiled[width] = compiled
        return width in self._compiled

    def _cell_name(self, width: int) -> str:
        return f"{self.function.__module__}.{self.__name__}.{width}".replace(".", "_")

    def _signature(self, width: int) -> Any:
        def numba_type(hint: Any) -> types.Type:
            if get_origin(hint) is tuple:
                return types.Tuple([numba_type(part) for part in get_args(hint)])
            return types.void if hint is type(None) else type_of(item_of(hint), width)

        *arguments, result = map(numba_type, get_type_hints(self.function, include_extras=True).values())
        return result(*arguments)

    def _lower_call(self, context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
        name = self._cell_name(signature.args[0].width)
        cell = builder.module.globals.get(name) or ir.GlobalVariable(builder.module, ADDRESS, name)
        callee = ir.FunctionType(context.get_value_type(signature.return_type), [code.type for code in codes])
        address = builder.load(cell)
        if IS_CHECKED:
            is_loaded = builder.icmp_unsigned("!=", address, ADDRESS(None))
            require(builder, is_loaded, f"called {self.__name__}, which was not loaded")
        return builder.call(builder.bitcast(address, callee.as_pointer()), codes)


def stage(function: Callable[_Arguments, _Result]) -> Stage[_Arguments, _Result]:
    """Compile a function on its own, whenever one of its callers is needed."""
    return Stage(function, is_optional=False)


def optional_stage(function: Callable[_Arguments, _Result]) -> Stage[_Arguments, _Result]:
    """Compile a function on its own, and only on request. Callers reach it only for robots that asked."""
    return Stage(function, is_optional=True)


def load_stages(stages: Iterable[Stage[Any, Any]], width: int) -> None:
    """Make stages ready to run, with all that they always need. What the cache lacks is compiled side by side."""
    needed: dict[tuple[Stage[Any, Any], int], int] = {}

    def visit(stage: Stage[Any, Any], width: int) -> None:
        if width not in stage._ready and (stage, width) not in needed:
            needed[stage, width] = own_width = stage._signature(width).args[0].width
            for callee in stage.needs():
                visit(callee, own_width)

    for wanted in stages:
        visit(wanted, width)
    jobs = {(stage.function.__module__, stage.__name__, own): stage for (stage, _), own in needed.items()}
    if missing := [job for job, stage in jobs.items() if not stage.compile(job[2], may_miss=False)]:
        compile_side_by_side(missing, lambda job: jobs[job].compile(job[2]))
        for job in missing:
            jobs[job].compile(job[2])
    for (stage, asked), own in needed.items():
        stage._ready[asked] = own


def _stages_named_in(function: Any) -> Iterator[Stage[Any, Any]]:
    for name in function.__code__.co_names:
        named = function.__globals__.get(name)
        if isinstance(named, Stage) and named.function is not function:
            yield named
        elif is_jitted(named) and named.py_func is not function:
            yield from _stages_named_in(named.py_func)
