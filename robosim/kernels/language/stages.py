"""Stages: the kernels that are compiled on their own.

They call each other through a cell that holds the callee's address. So each is compiled once for each type of lanes,
whoever calls it, and a robot waits only for the stages that it needs.
"""

import ctypes
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, ClassVar, Generic, ParamSpec, TypeVar, get_args, get_origin, get_type_hints

from robosim.kernels.language.builder import Builder
from robosim.kernels.language.control_flow import placeholders
from robosim.kernels.language.declarations import Lanes, fields, formula, item_of
from robosim.kernels.language.memory import IS_CHECKED, Reference, Span, form_of, map_numbers, numbers_of
from robosim.kernels.language.symbols import Symbol, code_of, type_of
from robosim.kernels.language.translator import KernelError, inline
from robosim.tables.pools import Tables

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
Condition = Callable[[Tables], bool]


def has(record: type, field: str | None = None, *values: int) -> Condition:
    """Return the condition that there is such a record, in which the field is set, to one of the values if any."""
    if field is None:
        return lambda tables: tables.counts.get(record.__name__, 0) > 0
    if field not in fields(record):
        raise AttributeError(f"{record.__name__} has no field {field!r}")
    return lambda tables: any(v in values if values else v for v in set(tables.values(record.__name__, field).flat))


def on_demand(tables: Tables) -> bool:
    """The condition of a stage that depends on what the user asks for. It is loaded when it is first called."""
    return False


class Stage(Generic[_Arguments, _Result]):
    """Its annotations are its signature, and its first argument decides the lanes."""

    by_name: ClassVar[dict[str, "Stage[Any, Any]"]] = {}

    def __init__(
        self, function: Callable[_Arguments, _Result], when: Condition | None = None, one_world: bool = False
    ) -> None:
        self.function, self.when, self.one_world, self.__doc__ = function, when, one_world, function.__doc__
        self.name = f"{function.__module__}.{function.__name__}"
        Stage.by_name[self.name] = self

    def __call__(self, *arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        return self.function(*arguments, **keywords)

    @cache  # noqa: B019 - stages are never freed
    def signature(self, lanes: Lanes) -> tuple[tuple[Any, ...], Any]:
        """Return the forms of its parameters and of its result."""

        def form(hint: Any) -> Any:
            if get_origin(hint) is tuple:
                return tuple(map(form, get_args(hint)))
            return None if hint is type(None) else form_of(item_of(hint), lanes)

        *parameters, result = map(form, get_type_hints(self.function, include_extras=True).values())
        return tuple(parameters), result

    def translate(self, lanes: Lanes) -> str:
        """Return it as a module in LLVM's text."""
        builder = Builder()
        if IS_CHECKED:
            builder.declarations[f"@stage = private alias i8, ptr {builder.string(self.function.__name__)}"] = None
        try:
            parameters, operands = self.write_body(builder, lanes)
        except KernelError as error:
            raise error.with_traceback(None) from None  # Its notes say more than the frames of the translator.
        except TypeError as error:
            code = self.function.__code__
            raise KernelError(f"{code.co_filename}:{code.co_firstlineno}: its result has {error}") from error
        returned = _result_type([type_ for type_, _ in operands])
        packed = "poison" if operands[1:] else "".join(code for _, code in operands)
        for index, operand in enumerate(operands if operands[1:] else ()):
            packed = builder.compute(f"insertvalue {returned} {packed}, {' '.join(operand)}, {index}")
        builder.block.terminator = f"ret {returned} {packed}"
        declared = ", ".join(parameter.operand for parameter in parameters)
        return builder.module(f"{_called_as(returned)} @{self.name}.{lanes}({declared})")

    def write_body(self, builder: Builder, lanes: Lanes) -> tuple[list[Symbol], list[tuple[str, str]]]:
        """Return the function's parameters, and the type and code of each number that it returns."""
        parameters, result = self.signature(lanes)
        arguments = placeholders(builder, parameters)
        return numbers_of(arguments), _operands(result, inline(builder, self.function, arguments))

    def emit_call(self, builder: Builder, arguments: Sequence[Any]) -> Any:
        (parameters, result), name = self.signature(lanes := _lanes_of(arguments[0])), f"{self.name}.{lanes}"
        builder.declarations[f"@cell.{name} = external global ptr"] = None
        if self.when:
            address = builder.compute(f"load ptr, ptr @cell.{name}")
            with builder.rarely_if(builder.compute(f"icmp eq ptr {address}, null")):
                builder.call("void", "@robosim_load", ("ptr", builder.string(name)))
        returned = _result_type(types := [type_.text for type_ in numbers_of(result)])
        operands = _operands(parameters, tuple(arguments))
        packed = builder.call(_called_as(returned), builder.compute(f"load ptr, ptr @cell.{name}"), *operands)
        codes = (builder.compute(f"extractvalue {returned} {packed}, {index}") for index in range(len(types)))
        return map_numbers(lambda type_: Symbol(builder, type_, next(codes) if types[1:] else packed), result)


def stage(function: Callable[_Arguments, _Result]) -> Stage[_Arguments, _Result]:
    """Compile a function on its own, whenever one of its callers is needed."""
    return Stage(function)


def one_world_stage(function: Callable[_Arguments, _Result]) -> Stage[_Arguments, _Result]:
    """Make a stage that Python calls, and that branches on the state."""
    return Stage(function, one_world=True)


def optional_stage(
    when: Condition, one_world: bool = False
) -> Callable[[Callable[_Arguments, _Result]], Stage[_Arguments, _Result]]:
    """Compile a function with its callers only for tables that meet the condition, and else if it is ever called.

    If it is for `one_world`, such tables do not run in lanes.
    """
    return partial(Stage, when=when, one_world=one_world)


@formula
def run_stage(address: Any, record: Any) -> None:
    """Call the stage at an address. It must take just this record."""
    if isinstance(address, Symbol):
        callee = address.builder.compute(f"inttoptr {address.operand} to ptr")
        address.builder.call("void", callee, ("ptr", record._address.code))
    else:
        ctypes.cast(address, ctypes.py_object).value(record)


def _lanes_of(thing: Any) -> Lanes:
    if isinstance(thing, Reference | Span):
        return thing._lanes if isinstance(thing, Reference) else thing.lanes
    return max(type_of(number).lanes for number in numbers_of(thing))


def _operands(form: Any, thing: Any) -> list[tuple[str, str]]:
    operands: list[tuple[str, str]] = []
    map_numbers(lambda type_, number: operands.append((type_.text, code_of(number, type_))), form, thing)
    return operands


def _result_type(types: list[str]) -> str:
    return f"{{{', '.join(types)}}}" if types[1:] else types[0] if types else "void"


def _called_as(result: str) -> str:
    """C's convention on x86 would return a third float through the x87 stack, which is slow."""
    return f"swiftcc {result}" if result.count(",") > 1 else result
