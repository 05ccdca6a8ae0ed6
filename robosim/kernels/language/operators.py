"""What Python's operators and built-in functions mean in a kernel, where a symbol cannot overload them."""

import ast
import operator
from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any, NamedTuple

from robosim.kernels.language.arithmetic import no, select
from robosim.kernels.language.declarations import ONE_WORLD
from robosim.kernels.language.memory import Reference, Span
from robosim.kernels.language.symbols import INTEGER, Element, Symbol


class Range(NamedTuple):
    """The indices of a loop, and the table whose items they stand for, if any."""

    start: Any
    stop: Any
    step: int = 1
    table: Span | None = None


def truth(number: Any) -> Any:
    """Return a bool that can be branched on."""
    if not isinstance(number, Symbol):
        return bool(number)
    if number.type.lanes != ONE_WORLD:
        raise TypeError("a branch on a lane: worlds may differ here; use select, or any_lane to skip work")
    return number if number.type.element is Element.MASK else number != 0


def _range(*bounds: Any) -> Range:
    if len(bounds) == 3 and not isinstance(bounds[2], int):
        raise TypeError("the step of a range must be a constant")
    return Range(0, *bounds) if len(bounds) == 1 else Range(*bounds)


def _integer(number: Any) -> Any:
    if not isinstance(number, Symbol) or number.type.element is not Element.REAL:
        return number + 0 if isinstance(number, Symbol) else int(number)
    truth(number)
    return number.computed(INTEGER, f"fptosi {number.operand} to i64")


def _extreme(is_better: Callable[[Any, Any], Any], *numbers: Any) -> Any:
    return reduce(lambda best, new: select(is_better(new, best), new, best), numbers if numbers[1:] else numbers[0])


def _compare(sign: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
    """Tuples go by their first entries that differ."""
    if not isinstance(a, tuple):
        return sign(a, b)
    return sign(a[0], b[0]) if len(a) == 1 else select(a[0] == b[0], _compare(sign, a[1:], b[1:]), sign(a[0], b[0]))


def _is(a: Reference, b: Reference) -> Any:
    return a._address == b._address


def _is_among(number: Any, others: Iterable[Any]) -> Any:
    return reduce(operator.or_, (number == other for other in others))


BUILTINS: dict[Any, Callable[..., Any]] = {
    abs: abs,
    bool: truth,
    divmod: divmod,
    float: lambda number: number + 0.0,
    int: _integer,
    len: lambda items: items.count if isinstance(items, Span) else len(items),
    max: partial(_extreme, operator.gt),
    min: partial(_extreme, operator.lt),
    range: _range,
    reversed: lambda table: Range(table.count - 1, -1, -1, table),
    sum: sum,
}

OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv},
    **{ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow, ast.MatMult: operator.matmul},
    **{ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor},
    **{ast.LShift: operator.lshift, ast.RShift: operator.rshift, ast.USub: operator.neg, ast.Invert: operator.invert},
    **{ast.Lt: partial(_compare, operator.lt), ast.LtE: partial(_compare, operator.le), ast.Eq: operator.eq},
    **{ast.Gt: partial(_compare, operator.gt), ast.GtE: partial(_compare, operator.ge), ast.NotEq: operator.ne},
    **{ast.Is: _is, ast.IsNot: lambda a, b: no(_is(a, b)), ast.In: _is_among},
    **{ast.NotIn: lambda number, others: no(_is_among(number, others)), ast.Not: lambda number: no(truth(number))},
}
