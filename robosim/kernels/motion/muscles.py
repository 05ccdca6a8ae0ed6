"""Hill-type muscles with MuJoCo's curves: force = −F₀ (F_L(L) F_V(V) activation + F_P(L)).

Each becomes the affine actuator that has its force, and its slopes of F_V and F_P, so that those are implicit.
"""

from robosim.kernels.constraints.coordinates import rate_of
from robosim.kernels.language import Real, clamp, formula, has, kernel, maximum, minimum, optional_stage, select
from robosim.kernels.math.algebra import Vec3
from robosim.kernels.motion.actuators import control_of
from robosim.kernels.records.actuators import Muscle, MuscleCurve
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World

_TINY = 1e-15


@optional_stage(has(Muscle))
def linearise_muscles(world: World, mechanism: Mechanism) -> None:
    for index in mechanism.muscles:
        muscle = world.muscles[index]
        actuator, coordinate = muscle.actuator, muscle.actuator.drive.constraint.coordinate
        length = actuator.length_gear * coordinate.value
        if muscle.active.per_length:
            actuator.gain = _active(muscle.active, length, actuator.gear * rate_of(coordinate))
        if muscle.passive.per_length:
            actuator.bias = _passive(muscle.passive, length)
        if muscle.has_dynamics:
            share = world.dt / maximum(_time_constant(muscle, control_of(world, actuator)), _TINY)
            actuator.half_step_gain, actuator.step_gain = minimum(0.5 * share, 1.0), minimum(share, 1.0)


@formula
def _rise(x: Real) -> Real:
    """From 0 to 1 as x goes from 0 to 2, in two parabolas."""
    x = clamp(x, 0.0, 2.0)
    return select(x < 1.0, 0.5 * x * x, 1.0 - 0.5 * (2.0 - x) * (2.0 - x))


@kernel
def _active(curve: MuscleCurve, length: Real, rate: Real) -> Vec3:
    L, per_rate = curve.offset + curve.per_length * length, curve.per_length / curve.vmax
    below, above = (L - curve.lmin) / max(1.0 - curve.lmin, _TINY), (curve.lmax - L) / max(curve.lmax - 1.0, _TINY)
    pull, V, reach = -curve.force * _rise(2.0 * select(L < 1.0, below, above)), per_rate * rate, curve.fvmax - 1.0
    shortening, left = maximum(V + 1.0, 0.0), maximum(reach - V, 0.0)
    by_speed = select(V <= 0.0, shortening * shortening, curve.fvmax - left * left / max(reach, _TINY))
    slope = 2.0 * per_rate * select(V <= 0.0, shortening, left / max(reach, _TINY))
    return Vec3(pull * (by_speed - slope * rate), 0.0, pull * slope)


@kernel
def _passive(curve: MuscleCurve, length: Real) -> Vec3:
    """A parabola up to halfway between the optimal length and `lmax`, and its tangent from there."""
    per_width = 2.0 / max(curve.lmax - 1.0, _TINY)
    stretch = maximum(curve.offset + curve.per_length * length - 1.0, 0.0) * per_width
    bent, pull = minimum(stretch, 1.0), -curve.force * curve.fpmax
    slope = bent * per_width * curve.per_length
    return Vec3(pull * (bent * (stretch - 0.5 * bent) - slope * length), pull * slope, 0.0)


@kernel
def _time_constant(muscle: Muscle, control: Real) -> Real:
    """After Millard and others (2013), with a quintic step between activation and deactivation."""
    activation = muscle.actuator.activation
    factor, x = 0.5 + 1.5 * clamp(activation, 0.0, 1.0), select(control > activation, 1.0, 0.0)
    if muscle.smoothing:
        x = clamp((control - activation) / muscle.smoothing + 0.5, 0.0, 1.0)
    rising = x * x * x * (3.0 * x * (2.0 * x - 5.0) + 10.0)
    return rising * muscle.activation_time * factor + (1.0 - rising) * muscle.deactivation_time / factor
