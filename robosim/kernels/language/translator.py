"""From a kernel's syntax tree to instructions.

The tree is run as Python would run it, but on symbols. So only branches, loops and calls need translating here.
"""

import ast
import builtins
import linecache
import operator
import traceback
from collections.abc import Callable, Sequence
from functools import cache, reduce
from pathlib import Path
from types import FunctionType
from typing import Any, NoReturn, Protocol, runtime_checkable

from robosim.kernels.language.builder import Builder
from robosim.kernels.language.control_flow import Edge, Unusable, Variables, common_form, connect, merge, placeholders
from robosim.kernels.language.declarations import FORMULAS, KERNELS, Value
from robosim.kernels.language.memory import Span, numbers_of
from robosim.kernels.language.operators import BUILTINS, OPERATORS, Range, truth
from robosim.kernels.language.symbols import Symbol

_RESULT, _INDEX = "the result", "index of line {}"  # No variable can have these names.


class KernelError(Exception):
    """A kernel is outside the language. The message begins with the file and line, and notes give its callers."""


@runtime_checkable
class Callee(Protocol):
    def emit_call(self, builder: Builder, arguments: Sequence[Any]) -> Any: ...


def inline(builder: Builder, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """Write a kernel's body, and return its result."""
    assert isinstance(function, FunctionType)
    definition = _definitions(function.__code__.co_filename)[function.__code__.co_firstlineno]
    names, rest = [parameter.arg for parameter in definition.args.args], definition.args.vararg
    if len(arguments) < len(names) or (len(arguments) > len(names) and not rest):
        raise TypeError(f"{function.__name__} takes {len(names)} arguments, not {len(arguments)}")
    variables = dict(zip(names, arguments, strict=False)) | ({rest.arg: tuple(arguments[len(names) :])} if rest else {})
    return _Translator(builder, function, variables).result_of(definition)


@cache
def _definitions(file: str) -> dict[int, ast.FunctionDef]:
    found = (node for node in ast.parse("".join(linecache.getlines(file))).body if isinstance(node, ast.FunctionDef))
    return {min([node.lineno, *(line.lineno for line in node.decorator_list)]): node for node in found}


@cache
def _assigned_names(loop: ast.AST) -> list[str]:
    return sorted({node.id for node in ast.walk(loop) if isinstance(node, ast.Name) and type(node.ctx) is ast.Store})


class _Translator(ast.NodeVisitor):
    """One inlined call. Visiting an expression gives its value. Nothing is visited where `is_reached` is false."""

    def __init__(self, builder: Builder, function: FunctionType, variables: Variables) -> None:
        self.builder, self.function, self.variables, self.is_reached = builder, function, variables, True
        self.returns: list[Edge] = []
        self.breaks: list[Edge] = []
        self.continues: list[Edge] = []

    def result_of(self, definition: ast.FunctionDef) -> Any:
        self.run([*definition.body, ast.Return(None, lineno=definition.lineno)])
        self.go_on_from(self.returns)
        return self.visit(ast.Name(_RESULT, lineno=definition.lineno))

    def visit(self, node: Any) -> Any:
        try:
            return super().visit(node)
        except KernelError:
            raise
        except (ArithmeticError, AttributeError, LookupError, NameError, SyntaxError, TypeError, ValueError) as error:
            file, line = self.function.__code__.co_filename, node.lineno
            for frame in traceback.extract_tb(error.__traceback__):  # The fault may lie in a formula.
                if Path(frame.filename).parent != Path(__file__).parent and frame.filename != ast.__file__:
                    file, line = frame.filename, frame.lineno
            raise KernelError(f"{file}:{line}: {error}") from None

    def generic_visit(self, node: ast.AST) -> NoReturn:
        raise SyntaxError(f"{type(node).__name__} is outside the language of kernels")

    def apply(self, sign: ast.AST, *operands: Any) -> Any:
        return OPERATORS[type(sign)](*operands) if type(sign) in OPERATORS else self.generic_visit(sign)

    def values_of(self, nodes: list[ast.expr]) -> list[Any]:
        groups = (self.visit(node.value) if isinstance(node, ast.Starred) else [self.visit(node)] for node in nodes)
        return [value for group in groups for value in group]

    def visit_Constant(self, node: ast.Constant) -> Any:
        return node.value

    def visit_Name(self, node: ast.Name) -> Any:
        for scope in (self.variables, self.function.__globals__, vars(builtins)):
            if node.id in scope:
                if isinstance(value := scope[node.id], Unusable):
                    raise TypeError(f"{node.id} {value.cause}")
                return value
        raise NameError(f"{node.id} is not defined")

    def visit_Tuple(self, node: ast.Tuple) -> Any:
        return tuple(self.values_of(node.elts))

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        return getattr(self.visit(node.value), node.attr)

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        return self.item_of(self.visit(node.value), self.visit(node.slice))

    def item_of(self, items: Any, index: Any) -> Any:
        if not (isinstance(items, tuple) and isinstance(index, Symbol)):
            return items[index]
        return self.either(items[1:] and index != 0, lambda: self.item_of(items[1:], index - 1), lambda: items[0])

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        return self.apply(node.op, self.visit(node.operand))

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        return self.apply(node.op, self.visit(node.left), self.visit(node.right))

    def visit_Compare(self, node: ast.Compare) -> Any:
        sides = self.values_of([node.left, *node.comparators])
        return reduce(operator.and_, map(self.apply, node.ops, sides, sides[1:]))

    def visit_BoolOp(self, node: ast.BoolOp, start: int = 0) -> Any:
        first, is_or = truth(self.visit(node.values[start])), isinstance(node.op, ast.Or)
        if start == len(node.values) - 1:
            return first
        sides = lambda: self.visit_BoolOp(node, start + 1), lambda: is_or
        return self.either(first, *(reversed(sides) if is_or else sides))

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        return self.either(self.visit(node.test), lambda: self.visit(node.body), lambda: self.visit(node.orelse))

    def visit_Call(self, node: ast.Call) -> Any:
        callee, arguments = self.visit(node.func), self.values_of(node.args)
        if node.keywords:
            raise SyntaxError("kernels pass arguments by position")
        if callee in FORMULAS or callee in BUILTINS or (isinstance(callee, type) and issubclass(callee, Value)):
            return BUILTINS.get(callee, callee)(*arguments)
        if callee in KERNELS:
            try:
                return inline(self.builder, callee, arguments)
            except KernelError as error:
                error.add_note(f"called from {self.function.__code__.co_filename}:{node.lineno}")
                raise
        if isinstance(callee, Callee):
            return callee.emit_call(self.builder, arguments)
        raise SyntaxError(f"{ast.unparse(node.func)} is no formula, kernel or stage")

    def either(self, condition: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
        """Write both sides of a branch, or only the one that a constant condition takes."""
        if not isinstance(condition := truth(condition), Symbol):
            return if_true() if condition else if_false()
        before, edges = self.variables, list[Edge]()
        for block, side in zip(self.builder.branch(condition.code), (if_true, if_false), strict=True):
            self.builder.block, self.variables, self.is_reached = block, dict(before), True
            result = side()
            self.leave(edges, self.variables | {_RESULT: result})
        self.go_on_from(edges)
        if isinstance(result := self.variables.pop(_RESULT, None), Unusable):
            raise TypeError(f"{_RESULT} {result.cause}")
        return result

    def leave(self, edges: list[Edge], variables: Variables) -> None:
        edges += [Edge(self.builder.block, dict(variables))] * self.is_reached
        self.is_reached = False

    def go_on_from(self, edges: list[Edge]) -> None:
        self.variables, self.is_reached = merge(self.builder, edges) or {}, bool(edges)

    def run(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            if self.is_reached:
                self.visit(statement)

    def place_of(self, target: ast.expr) -> tuple[Callable[[], Any], Callable[[Any], object]]:
        """Return how to read and how to write the target of an assignment."""
        if isinstance(target, ast.Attribute):
            record, field = self.visit(target.value), target.attr
            return lambda: getattr(record, field), lambda value: setattr(record, field, value)
        if isinstance(target, ast.Subscript):
            table, index = self.visit(target.value), self.visit(target.slice)
            return lambda: table[index], lambda value: operator.setitem(table, index, value)
        if isinstance(target, ast.Name):
            return lambda: self.visit(target), lambda value: operator.setitem(self.variables, target.id, value)
        self.generic_visit(target)

    def assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Tuple):
            for element, part in zip(target.elts, value, strict=True):
                self.assign(element, part)
        else:
            self.place_of(target)[1](value)

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self.visit(node.value)
        for target in node.targets:
            self.assign(target, value)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        read, write = self.place_of(node.target)
        write(self.apply(node.op, read(), self.visit(node.value)))

    def visit_Expr(self, node: ast.Expr) -> None:
        self.visit(node.value)

    def visit_Pass(self, node: ast.Pass) -> None:
        pass

    def visit_Return(self, node: ast.Return) -> None:
        self.leave(self.returns, {_RESULT: node.value and self.visit(node.value)})

    def visit_Break(self, node: ast.Break) -> None:
        self.leave(self.breaks, self.variables)

    def visit_Continue(self, node: ast.Continue) -> None:
        self.leave(self.continues, self.variables)

    def visit_If(self, node: ast.If) -> None:
        self.either(self.visit(node.test), lambda: self.run(node.body), lambda: self.run(node.orelse))

    def visit_While(self, node: ast.While) -> None:
        self.loop(node, lambda: self.visit(node.test), lambda: None)

    def visit_For(self, node: ast.For) -> None:
        items, index = self.visit(node.iter), _INDEX.format(node.lineno)
        if type(items) is tuple:  # It is unrolled.
            outer, self.breaks = self.breaks, []
            for item in items:
                self.assign(node.target, item)
                self.run_body(node)
            self.leave(self.breaks, self.variables)
            self.go_on_from(self.breaks)
            self.breaks = outer
            return
        start, stop, step, table = Range(0, items.count, 1, items) if isinstance(items, Span) else items

        def advance() -> None:
            self.assign(node.target, self.variables[index] if table is None else table[self.variables[index]])
            self.variables[index] += step

        self.variables[index], is_within = start, operator.lt if step > 0 else operator.gt
        self.loop(node, lambda: is_within(self.variables[index], stop), advance)

    def run_body(self, node: ast.For | ast.While) -> None:
        if node.orelse:
            raise SyntaxError("a loop's else is outside the language of kernels")
        outer, self.continues = self.continues, []
        self.run(node.body)
        self.leave(self.continues, self.variables)
        self.go_on_from(self.continues)
        self.continues = outer

    def loop(self, node: ast.For | ast.While, test: Callable[[], Any], advance: Callable[[], None]) -> None:
        """A sum may start as a float and become a `Real`. So the body is written anew until the types stay the same."""
        builder, outer, entry = self.builder, self.breaks, Edge(self.builder.block, self.variables)
        names = [name for name in (*_assigned_names(node), _INDEX.format(node.lineno)) if name in entry.variables]
        forms = {name: common_form(entry.variables[name]) for name in names}
        block_count, return_count = len(builder.blocks), len(self.returns)
        while True:
            builder.block = header = builder.new_block()
            carried = {name: placeholders(builder, form) for name, form in forms.items()}
            self.variables, self.breaks, self.is_reached, edges = entry.variables | carried, [], True, [entry]
            self.either(test(), lambda: None, lambda: self.leave(self.breaks, self.variables))
            if self.is_reached:
                advance()
                self.run_body(node)
            self.leave(edges, self.variables)
            before, forms = forms, {name: common_form(forms[name], edges[-1].variables[name]) for name in names}
            if all(_is_same_form(before[name], forms[name]) for name in names):
                break
            del builder.blocks[block_count:], self.returns[return_count:]
        connect(builder, edges, header, carried)
        self.go_on_from(self.breaks)
        self.breaks = outer


def _is_same_form(one: Any, other: Any) -> bool:
    return one is other or (not isinstance(other, Unusable) and numbers_of(one) == numbers_of(other))
