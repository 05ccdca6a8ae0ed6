"""The functions of reals and masks that formulas are built from. Each also takes plain floats.

None calls the C library: polynomials run in lanes, and leave nothing for a platform to supply.
"""

import math
from fractions import Fraction
from typing import Any, TypeVar, cast

import numpy as np

from robosim.kernels.language.declarations import Mask, Real, formula
from robosim.kernels.language.memory import map_numbers
from robosim.kernels.language.symbols import Symbol

_Choice = TypeVar("_Choice")

# π in two parts. The first has 33 bits, so that its multiples are exact.
_PI_HIGH, _PI_LOW = 3.1415926534682512, 1.2154201013012384e-10


def _economised(divisors: list[int], reach: str, count: int) -> list[float]:
    """Return so many terms of the alternating series in x² with these divisors, by Chebyshev's method up to `reach`."""
    terms = [Fraction((-1) ** k, divisor) for k, divisor in enumerate(divisors)]
    for degree in range(len(terms) - 1, count - 1, -1):
        # The shifted Chebyshev polynomial of this degree, scaled to cancel the last term.
        term = terms.pop()
        for k in range(degree - 1, -1, -1):
            term *= -Fraction(reach) * Fraction((k + 1) * (2 * k + 1), 2 * (degree - k) * (degree + k))
            terms[k] -= term
    return [float(term) for term in terms]


_SINE_TERMS = _economised([math.factorial(2 * k + 1) for k in range(14)], "2.47", 8)
_COSINE_TERMS = _economised([math.factorial(2 * k) for k in range(14)], "2.47", 9)
_ARCTANGENT_TERMS = _economised(list(range(1, 44, 2)), "0.172", 12)


@formula
def select(condition: Mask, if_true: _Choice, if_false: _Choice) -> _Choice:
    """Choose in each world. Both sides are computed."""
    symbol: Any = condition
    if isinstance(symbol, Symbol):
        return cast(_Choice, map_numbers(symbol.choose, if_true, if_false))
    chosen: Any = if_true if condition else if_false
    return cast(_Choice, np.float64(chosen) if type(chosen) is float else chosen)  # It may be divided by zero.


@formula
def no(mask: Mask) -> Mask:
    return select(mask, False, True)


@formula
def is_finite(x: Real) -> Mask:
    return x - x == 0.0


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
def decay(x: Real) -> Real:
    """Return exp(−x) for x ≥ 0, by a series for a 32nd of x and five squarings."""
    result = 1.0 / _polynomial([1 / math.factorial(k) for k in range(12)], minimum(x, 64.0) * (1 / 32))
    for _ in range(5):
        result = result * result
    return result


@formula
def atan2(y: Real, x: Real) -> Real:
    """Reflections and a turn by π/4 bring the angle within π/8, where the series is short."""
    is_steep = abs(y) > abs(x)
    rise, run = select(is_steep, abs(x), abs(y)), select(is_steep, abs(y), abs(x))
    is_turned = rise > math.tan(math.pi / 8) * run
    tangent = select(is_turned, rise - run, rise) / select(is_turned, rise + run, select(run == 0.0, 1.0, run))
    angle = tangent * _polynomial(_ARCTANGENT_TERMS, tangent * tangent) + select(is_turned, math.pi / 4, 0.0)
    angle = select(is_steep, math.pi / 2 - angle, angle)
    angle = select(x < 0.0, math.pi - angle, angle)
    return select(y < 0.0, -angle, angle)


@formula
def sin_cos(angle: Real) -> tuple[Real, Real]:
    half_turns = floor(angle * (1 / math.pi) + 0.5)
    rest = angle - half_turns * _PI_HIGH - half_turns * _PI_LOW
    sign = 1.0 - 2.0 * half_turns + 4.0 * floor(half_turns * 0.5)
    square = rest * rest
    return rest * sign * _polynomial(_SINE_TERMS, square), sign * _polynomial(_COSINE_TERMS, square)


def _apply(name: str, x: Any) -> Real:
    return cast(Real, x.intrinsic(name) if isinstance(x, Symbol) else getattr(np, name)(np.float64(x)))


def _polynomial(terms: list[float], x: Real) -> Real:
    """Evaluate even and odd powers side by side, which halves the wait for each product."""
    square, even, odd = x * x, 0.0, 0.0
    for term in reversed(terms[0::2]):
        even = even * square + term
    for term in reversed(terms[1::2]):
        odd = odd * square + term
    return even + odd * x
