"""Formulas: plain Python arithmetic that is traced straight into the kernel that calls it.

Numba would run its whole pipeline for each small helper, which costs minutes in sum. A traced formula costs
next to nothing, and stays an ordinary function that Python can call with floats.
"""

import operator
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import product
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core.imputils import lower_constant
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import lower_builtin, lower_getattr_generic, typeof_impl

from robosim.kernels.language.declarations import Value, fields, number_count, numbers_of, value_from
from robosim.kernels.language.numba_types import (
    BIT,
    DOUBLE,
    MaskLanes,
    ValueType,
    Widening,
    in_lanes,
    mask_type,
    pack,
    real_type,
    type_of,
    unpack,
)
from robosim.kernels.language.symbols import Symbol, constant

_Function = TypeVar("_Function", bound=Callable[..., Any])


def teach(function: Any, result_type: Callable[..., Any]) -> None:
    """Tell Numba what a call returns. `result_type` gives a type, a whole signature, or None to decline."""

    class Template(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            arguments = [types.unliteral(argument) for argument in arguments]
            result = result_type(*arguments)
            return result(*arguments) if isinstance(result, types.Type) else result

    infer_global(function, types.Function(Template))


def formula(function: _Function) -> _Function:
    """Let kernels call a branch-free function of reals, masks and values, or construct a value class."""
    teach(function, partial(_result_type, function))
    lower_builtin(function, types.VarArg(types.Any))(partial(_lower, function))
    return function


def _width(argument_types: Sequence[types.Type]) -> int:
    return max((getattr(argument, "width", 1) for argument in argument_types), default=1)


def _is_mask(type_: types.Type) -> bool:
    return isinstance(type_, MaskLanes | types.Boolean)


def _trace(function: Any, builder: ir.IRBuilder, argument_types: Sequence[Any], codes: Sequence[ir.Value]) -> Any:
    width = _width(argument_types)

    def symbolic(type_: Any, code: ir.Value) -> Any:
        if isinstance(type_, ValueType):
            return value_from(type_.declaration, (Symbol(builder, number, width) for number in unpack(builder, code)))
        return Symbol(builder, builder.sitofp(code, DOUBLE) if isinstance(type_, types.Integer) else code, width)

    return function(*map(symbolic, argument_types, codes))


@cache
def _result_type(function: Any, *argument_types: types.Type) -> types.Type:
    """Find a formula's type by tracing it into a function that is thrown away."""
    width = _width(argument_types)

    def placeholder(type_: Any) -> ir.Value:
        number = in_lanes(BIT if _is_mask(type_) else DOUBLE, width)
        if isinstance(type_, ValueType):
            return ir.ArrayType(number, number_count(type_.declaration))(ir.Undefined)
        return (ir.IntType(64) if isinstance(type_, types.Integer) else number)(ir.Undefined)

    def type_for(result: Any) -> types.Type:
        if isinstance(result, tuple):
            return types.Tuple([type_for(part) for part in result])
        if isinstance(result, Value):
            return ValueType(type(result), width)
        return mask_type(width) if isinstance(result, Symbol) and result.is_mask else real_type(width)

    scratch = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), []), "scratch")
    builder = ir.IRBuilder(scratch.append_basic_block())
    return type_for(_trace(function, builder, argument_types, [placeholder(type_) for type_ in argument_types]))


def _lower(function: Any, context: Any, builder: ir.IRBuilder, signature: Any, codes: Sequence[ir.Value]) -> ir.Value:
    width = _width(signature.args)

    def code_for(result: Any, type_: Any) -> ir.Value:
        if isinstance(result, tuple):
            return context.make_tuple(builder, type_, list(map(code_for, result, type_)))
        numbers = [n.code if isinstance(n, Symbol) else constant(n, width) for n in numbers_of(result)]
        return pack(builder, numbers) if isinstance(result, Value) else numbers[0]

    return code_for(_trace(function, builder, signature.args, codes), signature.return_type)


def _operator(operation: Any, meaning: Any, operand_count: int) -> None:
    def result_type(*operands: types.Type) -> types.Type | None:
        return _result_type(meaning, *operands) if any(isinstance(o, Widening) for o in operands) else None

    teach(operation, result_type)
    for operands in product((Widening, types.Number, types.Boolean), repeat=operand_count):
        if Widening in operands:
            lower_builtin(operation, *operands)(partial(_lower, meaning))


for _name in ("add", "sub", "mul", "truediv", "matmul", "and_", "or_"):
    _operator(getattr(operator, _name), getattr(operator, _name), 2)
    _operator(getattr(operator, "i" + _name.rstrip("_")), getattr(operator, _name), 2)
for _comparison in (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne):
    _operator(_comparison, _comparison, 2)
for _unary in (operator.neg, abs):
    _operator(_unary, _unary, 1)


@infer_getattr
class _ValueFields(AttributeTemplate):
    key = ValueType

    def generic_resolve(self, value: ValueType, name: str) -> types.Type | None:
        item = fields(value.declaration).get(name)
        return type_of(item, value.width) if item else None


@lower_getattr_generic(ValueType)
def _field_of_value(context: Any, builder: ir.IRBuilder, type_: ValueType, code: ir.Value, name: str) -> ir.Value:
    field = getattr(value_from(type_.declaration, iter(unpack(builder, code))), name)
    return pack(builder, numbers_of(field)) if isinstance(field, Value) else field


@typeof_impl.register(Value)
def _type_of_constant(value: Value, context: Any) -> ValueType:
    return ValueType(type(value), 1)


@lower_constant(ValueType)
def _constant_value(context: Any, builder: ir.IRBuilder, type_: ValueType, value: Value) -> ir.Value:
    return pack(builder, [constant(number, type_.width) for number in numbers_of(value)])
