"""Numbers that write LLVM instructions when Python computes with them."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from robosim.kernels.language.numba_types import BIT, DOUBLE, INT32, in_lanes, spread

# Limits are infinite and NaN must be seen, so no other liberties are taken.
FAST_MATH = ("contract", "nsz")


class Symbol:
    """A real or a mask inside a formula that is being compiled. Zeros and ones fold away."""

    def __init__(self, builder: ir.IRBuilder, code: ir.Value, width: int) -> None:
        self.builder, self.code, self.width = builder, spread(builder, code, width), width

    @property
    def is_mask(self) -> bool:
        return bool(self.code.type == in_lanes(BIT, self.width))

    def code_of(self, other: Any) -> ir.Value:
        """Return the code of another symbol, or of a Python constant."""
        return other.code if isinstance(other, Symbol) else constant(other, self.width)

    def made_of(self, code: ir.Value) -> "Symbol":
        return Symbol(self.builder, code, self.width)

    def intrinsic(self, name: str) -> "Symbol":
        """Apply one of LLVM's functions of a real, such as sqrt."""
        suffix = f"v{self.width}f64" if self.width > 1 else "f64"
        return self.made_of(call(self.builder, f"llvm.{name}.{suffix}", self.code.type, self.code))

    def library_call(self, name: str, *arguments: Any) -> "Symbol":
        """Apply a function of the C library to each lane."""
        codes = [self.code_of(argument) for argument in arguments]
        if self.width == 1:
            return self.made_of(call(self.builder, name, DOUBLE, *codes))
        result = self.code
        for lane in map(INT32, range(self.width)):
            number = call(self.builder, name, DOUBLE, *(self.builder.extract_element(code, lane) for code in codes))
            result = self.builder.insert_element(result, number, lane)
        return self.made_of(result)

    def _compute(self, operation: str, left: Any, right: Any) -> "Symbol":
        return self.made_of(getattr(self.builder, operation)(self.code_of(left), self.code_of(right), flags=FAST_MATH))

    def _compare(self, sign: str, other: Any) -> "Symbol":
        compare = self.builder.fcmp_unordered if sign == "!=" else self.builder.fcmp_ordered
        return self.made_of(compare(sign, self.code, self.code_of(other)))

    def __add__(self, other: Any) -> "Symbol":
        return self if _is(other, 0) else self._compute("fadd", self, other)

    def __sub__(self, other: Any) -> "Symbol":
        return self if _is(other, 0) else self._compute("fsub", self, other)

    def __rsub__(self, other: Any) -> "Symbol":
        return -self if _is(other, 0) else self._compute("fsub", other, self)

    def __mul__(self, other: Any) -> "Symbol | float":
        return 0.0 if _is(other, 0) else self if _is(other, 1) else self._compute("fmul", self, other)

    def __truediv__(self, other: Any) -> "Symbol":
        return self._compute("fdiv", self, other)

    def __rtruediv__(self, other: Any) -> "Symbol":
        return self._compute("fdiv", other, self)

    def __neg__(self) -> "Symbol":
        return self.made_of(self.builder.fneg(self.code, flags=FAST_MATH))

    def __abs__(self) -> "Symbol":
        return self.intrinsic("fabs")

    def __lt__(self, other: Any) -> "Symbol":
        return self._compare("<", other)

    def __le__(self, other: Any) -> "Symbol":
        return self._compare("<=", other)

    def __gt__(self, other: Any) -> "Symbol":
        return self._compare(">", other)

    def __ge__(self, other: Any) -> "Symbol":
        return self._compare(">=", other)

    def __eq__(self, other: Any) -> "Symbol":  # type: ignore[override]
        return self._compare("==", other)

    def __ne__(self, other: Any) -> "Symbol":  # type: ignore[override]
        return self._compare("!=", other)

    def __and__(self, other: Any) -> "Symbol":
        return self.made_of(self.builder.and_(self.code, self.code_of(other)))

    def __or__(self, other: Any) -> "Symbol":
        return self.made_of(self.builder.or_(self.code, self.code_of(other)))

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch; use select")

    __radd__, __rmul__, __rand__, __ror__ = __add__, __mul__, __and__, __or__


def constant(number: float, width: int) -> ir.Constant:
    one = BIT(number) if isinstance(number, bool) else DOUBLE(float(number))
    return ir.Constant(ir.VectorType(one.type, width), [one] * width) if width > 1 else one


def call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _is(operand: Any, number: int) -> bool:
    return isinstance(operand, int | float) and operand == number
