"""Numbers that write instructions when Python computes with them. Constants stay Python's own numbers."""

import math
import struct
from collections.abc import Callable
from enum import IntEnum
from functools import cache
from typing import Any, NoReturn

from robosim.kernels.language.builder import Builder
from robosim.kernels.language.declarations import ONE_WORLD, WORD, Lanes
from robosim.tables.solver_constants import ByPrecision

# Limits are infinite and NaN must be seen, so no other liberties are taken.
_FAST_MATH = "contract nsz"
_FLOAT32_RANGE = 1e-30, 1e30  # Constants that stand for "tiny" and "huge" keep that meaning in float32.


class Element(IntEnum):
    """Each converts to those after it, but for the address."""

    MASK = 0
    INTEGER = 1
    REAL = 2
    ADDRESS = 3


class Type:
    """The type of a number. `type_for` makes each only once."""

    def __init__(self, element: Element, lanes: Lanes) -> None:
        self.element, self.lanes = element, lanes
        self.scalar = ("i1", "i64", "double" if lanes.itemsize == WORD else "float", "ptr")[element]
        self.text = f"<{lanes.width} x {self.scalar}>" if lanes.width > 1 else self.scalar

    def __repr__(self) -> str:
        return ("bool", "int", "float", "address", "Mask", "", "Real")[self.element + 4 * (self.lanes != ONE_WORLD)]


@cache
def type_for(element: Element, lanes: Lanes) -> Type:
    """Lanes hold no integers."""
    if element is Element.INTEGER and lanes != ONE_WORLD:
        return type_for(Element.REAL, lanes)
    return Type(element, lanes)


BOOL, INTEGER, FLOAT, ADDRESS = (type_for(element, ONE_WORLD) for element in Element)


def type_of(number: Any) -> Type:
    if isinstance(number, Symbol):
        return number.type
    if isinstance(number, int | float):
        return BOOL if isinstance(number, bool) else INTEGER if isinstance(number, int) else FLOAT
    if isinstance(number, Type):
        return number
    raise TypeError(f"mixed types: a number is needed here, not {number!r}")


@cache
def common_type(*types: Type) -> Type:
    return type_for(max(type_.element for type_ in types), max(type_.lanes for type_ in types))


def code_of(number: Any, wanted: Type) -> str:
    """Return a number's name or literal as this type. Only conversions that lose nothing are implied."""
    own = type_of(number)
    if own is not wanted and common_type(own, wanted) is not wanted:
        raise TypeError(f"mixed types: {own} cannot be converted to {wanted}")
    if not isinstance(number, Symbol):
        literal = _literal(number, wanted.scalar)
        return literal if wanted.lanes.width == 1 else f"splat ({wanted.scalar} {literal})"
    code, compute = number.code, number.builder.compute
    if own.scalar != wanted.scalar:
        conversion = ("zext" if wanted is INTEGER else "uitofp", "sitofp", "fptrunc")[own.element]
        code = compute(f"{conversion} {own.text} {code} to {wanted.scalar if own.lanes.width == 1 else wanted.text}")
    if own.lanes.width < wanted.lanes.width:
        vector, mask = wanted.text, f"<{wanted.lanes.width} x i32> zeroinitializer"
        first = compute(f"insertelement {vector} poison, {wanted.scalar} {code}, i32 0")
        code = compute(f"shufflevector {vector} {first}, {vector} poison, {mask}")
    return code


def _literal(number: float, scalar: str) -> str:
    if scalar in ("i1", "i64"):
        return str(int(number))
    if scalar == "float" and isinstance(number, ByPrecision):
        number = number.in_float32
    if scalar == "float" and number and math.isfinite(number):
        within = math.copysign(min(max(abs(number), _FLOAT32_RANGE[0]), _FLOAT32_RANGE[1]), number)
        (number,) = struct.unpack("f", struct.pack("f", within))
    return "0x" + struct.pack(">d", number).hex()


def _operation(on_reals: str | None, on_integers: str, least: Type, compares: bool = False) -> Callable[..., "Symbol"]:
    def apply(a: Any, b: Any) -> "Symbol":
        type_ = common_type(type_of(a), type_of(b), least)
        if (opcode := on_reals if type_.element is Element.REAL else on_integers) is None:
            raise TypeError(f"mixed types: '{on_integers}' takes masks and integers, not {type_}")
        builder = (a if isinstance(a, Symbol) else b).builder
        code = builder.compute(f"{opcode} {type_.text} {code_of(a, type_)}, {code_of(b, type_)}")
        return Symbol(builder, type_for(Element.MASK, type_.lanes) if compares else type_, code)

    return apply


def _reflected(operation: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, b: operation(b, a)


_add, _subtract, _multiply = (_operation(f"f{name} {_FAST_MATH}", name, INTEGER) for name in ("add", "sub", "mul"))
_divide = _operation(f"fdiv {_FAST_MATH}", "", FLOAT)
_quotient, _remainder = (_operation(None, name, INTEGER) for name in ("sdiv", "srem"))


class Symbol:
    """A number that is known only at run time. Zeros and ones fold away, so `0.0 * x` is zero even for NaN."""

    __slots__ = ("builder", "code", "type")

    def __init__(self, builder: Builder, type_: Type, code: str) -> None:
        self.builder, self.type, self.code = builder, type_, code

    def __repr__(self) -> str:
        return repr(self.type)

    @property
    def operand(self) -> str:
        return f"{self.type.text} {self.code}"

    def computed(self, type_: Type, instruction: str) -> "Symbol":
        """Return the result of an instruction in the same function."""
        return Symbol(self.builder, type_, self.builder.compute(instruction))

    def intrinsic(self, name: str) -> "Symbol":
        """Apply one of LLVM's functions of a real, such as sqrt."""
        real = common_type(self.type, FLOAT)
        suffix = f"v{real.lanes.width}" * (real.lanes.width > 1) + f"f{8 * real.lanes.itemsize}"
        code = self.builder.call(real.text, f"@llvm.{name}.{suffix}", (real.text, code_of(self, real)))
        return Symbol(self.builder, real, code)

    def choose(self, if_true: Any, if_false: Any) -> Any:
        if self.type.element is not Element.MASK:
            raise TypeError(f"mixed types: a condition must be a Mask or a bool, not {self}")
        type_ = common_type(self.type, type_of(if_true), type_of(if_false))
        sides = f"{type_.text} {code_of(if_true, type_)}, {type_.text} {code_of(if_false, type_)}"
        return self.computed(type_, f"select {self.operand}, {sides}")

    def _is_neutral(self, other: Any, number: int) -> bool:
        return type(other) in (int, float) and other == number and self.type.element >= type_of(other).element

    def __add__(self, other: Any) -> "Symbol":
        if self._is_neutral(other, 0):
            return self
        if self.type is ADDRESS:
            return self.computed(ADDRESS, f"getelementptr i8, ptr {self.code}, i64 {code_of(other, INTEGER)}")
        return _add(self, other)

    def __sub__(self, other: Any) -> "Symbol":
        return self if self._is_neutral(other, 0) else _subtract(self, other)

    def __rsub__(self, other: Any) -> "Symbol":
        return -self if self._is_neutral(other, 0) else _subtract(other, self)

    def __mul__(self, other: Any) -> "Symbol | float":
        return other if self._is_neutral(other, 0) else self if self._is_neutral(other, 1) else _multiply(self, other)

    def __pow__(self, exponent: int) -> Any:
        if type(exponent) is not int or exponent < 1:
            raise TypeError("an exponent must be a constant whole number above zero")
        return math.prod([self] * exponent)

    def __divmod__(self, divisor: Any) -> tuple[Any, Any]:
        """Round down, as Python does. A divisor below one counts as one, since the processor would trap."""
        divisor = (divisor > 0).choose(divisor, 1) if isinstance(divisor, Symbol) else max(divisor, 1)
        rest = _remainder(self, divisor)
        return _quotient(self, divisor) - (rest < 0), (rest < 0).choose(rest + divisor, rest)

    def __floordiv__(self, divisor: Any) -> Any:
        return divmod(self, divisor)[0]

    def __mod__(self, divisor: Any) -> Any:
        return divmod(self, divisor)[1]

    def __neg__(self) -> "Symbol":
        is_real = self.type.element is Element.REAL
        return self.computed(self.type, f"fneg {_FAST_MATH} {self.operand}") if is_real else _subtract(0, self)

    def __abs__(self) -> Any:
        return self.intrinsic("fabs") if self.type.element is Element.REAL else (self < 0).choose(-self, self)

    def __bool__(self) -> NoReturn:
        raise TypeError("a formula cannot branch; use select, or make it a kernel")

    __radd__, __rmul__, __truediv__, __rtruediv__ = __add__, __mul__, _divide, _reflected(_divide)
    __and__ = __rand__ = _operation(None, "and", BOOL)
    __or__ = __ror__ = _operation(None, "or", BOOL)
    __xor__ = __rxor__ = _operation(None, "xor", BOOL)
    __lshift__, __rshift__ = _operation(None, "shl", INTEGER), _operation(None, "ashr", INTEGER)
    __rlshift__, __rrshift__ = _reflected(__lshift__), _reflected(__rshift__)
    __lt__, __le__ = (_operation(f"fcmp o{sign}", f"icmp s{sign}", INTEGER, True) for sign in ("lt", "le"))
    __gt__, __ge__ = (_operation(f"fcmp o{sign}", f"icmp s{sign}", INTEGER, True) for sign in ("gt", "ge"))
    __eq__ = _operation("fcmp oeq", "icmp eq", BOOL, True)  # type: ignore[assignment]
    __ne__ = _operation("fcmp une", "icmp ne", BOOL, True)  # type: ignore[assignment]
