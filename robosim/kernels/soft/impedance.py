"""How hard a soft constraint is at a given violation, and the speed that it then aims at."""

from robosim.kernels.language import Real, floor, kernel, minimum, select, sqrt, stage
from robosim.kernels.records.mechanism import Softness

_FRACTION_BITS = 24


@kernel
def impedance_at(softness: Softness, violation: Real) -> Real:
    """Two mirrored powers join the impedance at no violation to that at a full width."""
    share = minimum(abs(violation) * softness.per_width, 1.0)
    is_early = share < softness.midpoint
    base = select(is_early, share * softness.per_early, (1.0 - share) * softness.per_late)
    power = base * base if softness.power == 2.0 else _raised(base, softness.power)
    rise = select(is_early, power * softness.midpoint, 1.0 - power * (1.0 - softness.midpoint))
    return softness.first_impedance + rise * (softness.last_impedance - softness.first_impedance)


@stage
def _raised(base: Real, exponent: float) -> Real:
    """Raise by the exponent's binary digits: squares for the whole part, and roots for the fraction."""
    whole, fraction, square, root, result = int(exponent), exponent - floor(exponent), base, base, 1.0
    while whole:
        result, square, whole = result * square if whole & 1 else result, square * square, whole >> 1
    for _ in range(_FRACTION_BITS):
        if fraction == 0.0:
            break
        root, fraction = sqrt(root), 2.0 * fraction
        result, fraction = result * root if fraction >= 1.0 else result, fraction - floor(fraction)
    return result


@kernel
def weight_of(impedance: Real, inverse_mass: Real) -> Real:
    """Return the inverse of the regulariser."""
    return impedance / ((1.0 - impedance) * inverse_mass)


@kernel
def reference_of(softness: Softness, impedance: Real, violation: Real, rate: Real) -> Real:
    """Return minus the change of speed that the spring and the damper ask of one step."""
    return softness.damping * rate + softness.stiffness * impedance * violation
