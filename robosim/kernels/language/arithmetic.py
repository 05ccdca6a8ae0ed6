"""The functions of reals and masks that formulas are built from. Each also takes plain floats."""

import math
from fractions import Fraction
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin

from robosim.kernels.language.declarations import Mask, Real, Value
from robosim.kernels.language.formulas import formula, teach
from robosim.kernels.language.symbols import Symbol

_Choice = TypeVar("_Choice")

# π in two parts. The first has 33 bits, so that its multiples are exact.
_PI_HIGH, _PI_LOW = 3.1415926534682512, 1.2154201013012384e-10


def _economised(first_power: int, count: int) -> list[float]:
    """Return the terms in x² of a Taylor series, shortened by Chebyshev's method for x up to π/2."""
    terms = [Fraction((-1) ** k, math.factorial(2 * k + first_power)) for k in range(14)]
    for degree in range(len(terms) - 1, count - 1, -1):
        # The shifted Chebyshev polynomial of this degree, scaled to cancel the last term.
        term = terms.pop()
        for k in range(degree - 1, -1, -1):
            term *= -Fraction(247, 100) * Fraction((k + 1) * (2 * k + 1), 2 * (degree - k) * (degree + k))
            terms[k] -= term
    return [float(term) for term in terms]


_SINE_TERMS, _COSINE_TERMS = _economised(1, 8), _economised(0, 9)


@formula
def select(condition: Mask, if_true: _Choice, if_false: _Choice) -> _Choice:
    """Choose in each world. Both sides are computed."""
    symbol: Any = condition
    if not isinstance(symbol, Symbol):
        return if_true if condition else if_false
    if isinstance(if_true, Value):
        pairs = zip(if_true, cast(Value, if_false), strict=True)
        return type(if_true)(*(select(condition, a, b) for a, b in pairs))
    chosen = symbol.builder.select(symbol.code, symbol.code_of(if_true), symbol.code_of(if_false))
    return cast(_Choice, symbol.made_of(chosen))


@formula
def no(mask: Mask) -> Mask:
    return select(mask, False, True)


@formula
def minimum(a: Real, b: Real) -> Real:
    """Return the smaller, or `b` if either is NaN."""
    return select(a < b, a, b)


@formula
def maximum(a: Real, b: Real) -> Real:
    """Return the larger, or `b` if either is NaN."""
    return select(a > b, a, b)


@formula
def clamp(x: Real, lower: Real, upper: Real) -> Real:
    """Return `x` within the bounds. A NaN stays one."""
    return minimum(upper, maximum(lower, x))


@formula
def sqrt(x: Real) -> Real:
    return _apply("sqrt", x)


@formula
def floor(x: Real) -> Real:
    return _apply("floor", x)


@formula
def atan2(y: Real, x: Real) -> Real:
    symbol: Any = y
    return cast(Real, symbol.library_call("atan2", y, x)) if isinstance(symbol, Symbol) else math.atan2(y, x)


@formula
def sin_cos(angle: Real) -> tuple[Real, Real]:
    """Return sine and cosine by polynomials, which run in lanes as the C library's do not."""
    half_turns = _apply("floor", angle * (1 / math.pi) + 0.5)
    rest = angle - half_turns * _PI_HIGH - half_turns * _PI_LOW
    sign = 1.0 - 2.0 * half_turns + 4.0 * _apply("floor", half_turns * 0.5)
    square = rest * rest
    return rest * sign * _polynomial(_SINE_TERMS, square), sign * _polynomial(_COSINE_TERMS, square)


def any_lane(mask: Mask) -> bool:
    """Return whether the mask holds in at least one world."""
    return mask


teach(any_lane, lambda mask: types.boolean)


@lower_builtin(any_lane, types.Any)
def _any_lane(context: Any, builder: ir.IRBuilder, signature: Any, codes: Any) -> ir.Value:
    bits = ir.IntType(getattr(signature.args[0], "width", 1))
    return builder.icmp_unsigned("!=", builder.bitcast(codes[0], bits), bits(0))


def _apply(name: str, x: Any) -> Real:
    return cast(Real, x.intrinsic(name)) if isinstance(x, Symbol) else float(getattr(math, name)(x))


def _polynomial(terms: list[float], x: Real) -> Real:
    """Evaluate even and odd powers side by side, which halves the wait for each product."""
    square, even, odd = x * x, 0.0, 0.0
    for term in reversed(terms[0::2]):
        even = even * square + term
    for term in reversed(terms[1::2]):
        odd = odd * square + term
    return even + odd * x
