"""The speeds at the middle of a step, for what turns too fast to extrapolate them.

There the implicit midpoint rule is solved, which is symmetric in time and so gains no energy. The impulses of limits
and contacts are not known yet, so their part is still extrapolated.
"""

from robosim.kernels.language import Mask, Real, any_lane, clamp, formula, kernel, maximum, select, stage
from robosim.kernels.math.algebra import TINY, Mat3, Vec3, X, Y, Z, cross, dot, solve_by_columns
from robosim.kernels.math.spatial import BodyMass, central_inertia
from robosim.kernels.motion.free_motion import forward_unconstrained
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import turning_dofs
from robosim.tables.solver_constants import (
    GYROSCOPIC_ITERATIONS,
    GYROSCOPIC_TURN,
    MIDPOINT_ITERATIONS,
    MIDPOINT_SLOW_TURN,
    MIDPOINT_TOLERANCE,
)


@stage
def solve_midpoint_rule(world: World, mechanism: Mechanism, share: Real) -> Mask:
    """Plan the free motion again, with `mid_speed` this share of the way to the rule's. Return where that failed.

    The iteration turns its error through right angles, so each change is shortened as the last two advise.
    """
    is_open, length, error = share > 0.0, 1.0, 0.0
    if mechanism.is_lone_body:
        _start_lone_body(world, mechanism)
    for iteration in range(MIDPOINT_ITERATIONS):
        error = size = along = turned = 0.0
        for dof in mechanism.dofs:
            change = dof.trend + share * (dof.free_speed - dof.speed + dof.push_trend - dof.trend)
            miss, last = (dof.speed + 0.5 * change - dof.mid_speed) / dof.scale, dof.mid_error
            error, along, turned = (
                error + miss * miss,
                along + last * (last - miss),
                turned + (last - miss) * (last - miss),
            )
            size, dof.mid_error = maximum(abs(dof.mid_speed) * (1.0 if dof.per_fast else 0.0), size), miss
        is_open &= error > (MIDPOINT_TOLERANCE * size) * (MIDPOINT_TOLERANCE * size)
        if not any_lane(is_open):
            break
        if iteration:
            length = clamp(length * along / (turned + TINY), 0.1, 1.0)
        for dof in mechanism.dofs:
            dof.mid_speed += select(is_open, length * dof.mid_error * dof.scale, 0.0)
        forward_unconstrained(world, mechanism)
    is_open |= (share > 0.0) & (error != error)
    return _fall_back(world, mechanism, is_open) if any_lane(is_open) else is_open


@stage
def _fall_back(world: World, mechanism: Mechanism, wanted: Mask) -> Mask:
    """Extrapolate after all where the turn is slow, as near a loop's singular pose. Return where it is not.

    There the Coriolis forces are left out: the step is wrong, but stays bounded.
    """
    is_fast = False
    for dof in mechanism.dofs:
        is_fast |= abs(dof.speed) * (world.dt if dof.per_fast else 0.0) > MIDPOINT_SLOW_TURN
    for dof in mechanism.dofs:
        speed = select(is_fast & (dof.per_fast > 0.0), 0.0, dof.speed + 0.5 * dof.trend)
        dof.mid_speed = select(wanted, speed, dof.mid_speed)
    forward_unconstrained(world, mechanism)
    return wanted & is_fast


@kernel
def _start_lone_body(world: World, mechanism: Mechanism) -> None:
    """Set the body's angular `mid_speed` to the u for which I (u − ω) + h/2 u × I u = 0."""
    body = mechanism.bodies[0]
    x, y, z = turning_dofs(body)
    spin = middle = Vec3(x.speed, y.speed, z.speed)
    is_fast = dot(spin, spin) * (world.dt * world.dt) > GYROSCOPIC_TURN**2
    if any_lane(is_fast):
        for _ in range(GYROSCOPIC_ITERATIONS):
            middle = _newton_step(body.mass, spin, middle, 0.5 * world.dt)
        middle = select(is_fast & (dot(middle, middle) < 1e300), middle, Vec3(x.mid_speed, y.mid_speed, z.mid_speed))
        x.mid_speed, y.mid_speed, z.mid_speed = middle.x, middle.y, middle.z
        forward_unconstrained(world, mechanism)


@formula
def _newton_step(mass: BodyMass, spin: Vec3, u: Vec3, half_step: Real) -> Vec3:
    inertia = central_inertia(mass)
    error = inertia @ (u - spin) + cross(u, inertia @ u) * half_step
    slope = Mat3(*(inertia @ e + (cross(e, inertia @ u) + cross(u, inertia @ e)) * half_step for e in (X, Y, Z)))
    return u - solve_by_columns(slope, error)
