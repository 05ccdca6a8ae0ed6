"""Controllers whose targets are positions of joints."""

from robosim.kernels.control.plant import (
    braking,
    default_frequency,
    find_response,
    holding,
    inverse_of,
    move_model,
    of_motors,
    set_torques,
)
from robosim.kernels.control.support import add_support
from robosim.kernels.language import add_scaled, is_finite, kernel, one_world_stage, sqrt
from robosim.kernels.math.matrices import combined, copied, plus, times, zeros
from robosim.kernels.records.control import Controller, Need
from robosim.tables.solver_constants import LONGEST_PERIOD


@one_world_stage
def gravity_compensation(c: Controller) -> None:
    move_model(c)
    c.torques = holding(c, False)


@kernel
def _feedback(c: Controller, motor: int, stiffness: float, mass: float) -> tuple[float, float, float]:
    """Return kp e + kd ė, and the two gains. Defaults are this `stiffness`, and critical damping of this `mass`."""
    kp, kd = c.kp[motor] if is_finite(c.kp[motor]) else stiffness, c.kd[motor]
    if is_finite(kd):
        return kp * c.error[motor] + kd * c.speed_error[motor], kp, kd
    kd = 2.0 * sqrt(kp * mass)
    return kd * (braking(c, motor, kp / max(kd, 1e-30)) + c.speed_error[motor]), kp, kd


@one_world_stage
def computed_torque(c: Controller) -> None:
    move_model(c)
    find_response(c)
    wanted, frequency = zeros(c.arena, len(c.dofs)), default_frequency(c)
    for k in range(len(wanted)):
        wanted[k] = c.acceleration[k] + _feedback(c, k, frequency * frequency, 1.0)[0]
        if is_finite(c.kp[k]):  # Gains that were given hold on the ground as they are.
            c.error[k], c.speed_error[k], c.acceleration[k] = 0.0, 0.0, wanted[k]
    if c.has_support:
        add_support(c, c.error, c.speed_error, c.acceleration)
    set_torques(c, wanted, c.yielding, c.inertia, c.least, c.most)


@one_world_stage
def plain_pd(c: Controller) -> None:
    """All gains are given."""
    if c.compensates_gravity:
        move_model(c)
    c.torques = holding(c, True) if c.compensates_gravity else zeros(c.arena, len(c.dofs))
    for k in range(len(c.dofs)):
        c.torques[k] += c.kp[k] * c.error[k] + c.kd[k] * c.speed_error[k]


@one_world_stage
def implicit_pd(c: Controller) -> None:
    arena, period, frequency = c.arena, c.gain_period, default_frequency(c)
    move_model(c)
    steady = holding(c, True) if c.compensates_gravity else zeros(arena, len(c.dofs))
    find_response(c)
    if c.has_support:  # Default gains go by a leg's own inertia, which says nothing of the weight that it stands under.
        add_support(c, c.error, c.speed_error, c.acceleration)
        sinking = combined(arena, of_motors(c, c.drift), c.inertia)
        for k in range(len(steady)):
            steady[k] = -sinking[k] if c.is_carried[k] and not is_finite(c.kp[k]) else steady[k]
    wanted, matrix = zeros(arena, len(steady)), copied(arena, c.yielding)
    for k in range(len(steady)):
        # A light joint may be slowed more by its damping or its friction than by its mass.
        inertia = c.inertia[k][k]
        stiffness = max((inertia * frequency + c.damping[k]) * frequency, c.least_stiffness[k])
        feedback, kp, kd = _feedback(c, k, stiffness, inertia if is_finite(c.kp[k]) else stiffness / frequency**2)
        # Acting on the next state takes (h kd + h² kp) times the joint's acceleration off the torque.
        softness = 1.0 / max(0.0 if is_finite(c.kd[k]) else period * (kd + period * kp), 1e-9 * inertia + 1e-30)
        wanted[k] = c.acceleration[k] + (steady[k] + feedback) * softness
        matrix[k][k] += softness
    set_torques(c, wanted, matrix, inverse_of(c, matrix, False), c.least, c.most)


@one_world_stage
def linear_feedback(c: Controller) -> None:
    if not abs(min(c.gain_period, LONGEST_PERIOD) - c.design_period) < 1e-9:
        c.need = Need.GAIN
        return
    c.torques = plus(c.arena, c.holding, times(c.arena, c.gain_by_q, c.way), 1.0)
    add_scaled(c.torques, times(c.arena, c.gain_by_v, c.model.v), -1.0)
