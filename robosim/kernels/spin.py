"""A lone body that spins fast. Its gyroscopic torque is taken by the implicit midpoint rule, which keeps its energy."""

from robosim.kernels.algebra import Mat3, Vec3, X, Y, Z, cross, dot
from robosim.kernels.kinematics import turning_dofs
from robosim.kernels.language import Real, any_lane, formula, optional_stage, select
from robosim.kernels.records import Body
from robosim.kernels.spatial import BodyMass, central_inertia

_FAST = 0.05  # Radians a step. Below it, extrapolation is as good, and also foresees the other torques.
_ITERATIONS = 5


@optional_stage
def steady_fast_spin(body: Body, dt: float) -> None:
    """Set the body's angular `mid_speed` to the u for which I (u − ω) + h/2 u × I u = 0."""
    x, y, z = turning_dofs(body)
    spin = middle = Vec3(x.speed, y.speed, z.speed)
    is_fast = dot(spin, spin) * (dt * dt) > _FAST**2
    if any_lane(is_fast):
        for _ in range(_ITERATIONS):
            middle = _newton_step(body.mass, spin, middle, 0.5 * dt)
        middle = select(is_fast & (dot(middle, middle) < 1e300), middle, Vec3(x.mid_speed, y.mid_speed, z.mid_speed))
        x.mid_speed, y.mid_speed, z.mid_speed = middle.x, middle.y, middle.z


@formula
def _newton_step(mass: BodyMass, spin: Vec3, u: Vec3, half_step: Real) -> Vec3:
    inertia = central_inertia(mass)
    error = inertia @ (u - spin) + cross(u, inertia @ u) * half_step
    slope = Mat3(*(inertia @ e + (cross(e, inertia @ u) + cross(u, inertia @ e)) * half_step for e in (X, Y, Z)))
    minors = cross(slope.y, slope.z), cross(slope.z, slope.x), cross(slope.x, slope.y)
    return u - Vec3(*(dot(minor, error) for minor in minors)) * (1.0 / dot(slope.x, minors[0]))
