"""The classical Runge–Kutta method, with every stage projected onto the cycles and couplings.

It assumes smooth forces that are not stiff. So the default step is planned first, and kept for any mechanism
in which a limit, a contact or a soft equality pushes, dry friction sticks, or a spring, damper or drive is too stiff.
Rotations are integrated as rotation vectors from the start of the step (Munthe-Kaas).
"""

from robosim.kernels.constraints.coordinates import measure_coordinates, push_coordinate, rate_of
from robosim.kernels.constraints.equalities import hold_equalities
from robosim.kernels.language import (
    Mask,
    Real,
    any_lane,
    clamp,
    has,
    kernel,
    maximum,
    no,
    optional_stage,
    select,
    stage,
)
from robosim.kernels.math.algebra import Vec3, cross
from robosim.kernels.motion.actuators import HALF_WAY, NOW, STEP_END
from robosim.kernels.motion.forces import gather_forces, start_dof
from robosim.kernels.motion.projection import correct_positions
from robosim.kernels.records.mechanism import Mechanism, ScalarConstraint
from robosim.kernels.records.world import World
from robosim.kernels.tree.aba import aba_backward_pass, aba_forward_pass
from robosim.kernels.tree.kinematics import displace, forward_kinematics, turning_dofs
from robosim.tables.kinds import ConstraintKind, JointKind
from robosim.tables.solver_constants import RK4_STIFF_SHARE


@optional_stage(has(World, "uses_rk4"))
def refine_by_rk4(world: World) -> None:
    """Replace the planned `next_speed` and `position_correction` wherever the motion is smooth."""
    for index in range(len(world.q)):
        world.start_q[index] = world.q[index]
    for mechanism in world.mechanisms:
        if not mechanism.is_asleep:
            is_smooth, mechanism.is_smooth = _is_smooth(world, mechanism), False
            for dof in mechanism.dofs:
                dof.start_speed, dof.planned_speed, dof.planned_inertia = dof.speed, dof.next_speed, dof.added_inertia
                dof.planned_force, dof.planned_free_speed = dof.force, dof.free_speed
                dof.position_correction = dof.position_correction if world.has_contacts else 0.0
            if any_lane(is_smooth):
                _integrate(world, mechanism, is_smooth)


@stage
def _is_smooth(world: World, mechanism: Mechanism) -> Mask:
    """Also turns friction that slides all through the step into a `steady_force`."""
    is_smooth = no(mechanism.is_touched) & (not (world.is_soft and len(mechanism.cycles) + len(mechanism.couplings)))
    for dof in mechanism.dofs:
        is_smooth &= (dof.added_inertia - dof.armature) * dof.inverse_inertia < RK4_STIFF_SHARE
        dof.steady_force = 0.0
    for constraint in mechanism.constraints:
        if constraint.kind == ConstraintKind.FRICTION:
            for term in constraint.coordinate.terms:
                term.dof.steady_force += term.coefficient * constraint.impulse / world.dt
            is_smooth &= (abs(constraint.impulse) >= world.dt * constraint.strength) & (
                _start_rate(constraint) * constraint.impulse <= 0.0
            )
        elif constraint.kind == ConstraintKind.LIMIT or constraint.kind == ConstraintKind.VELOCITY_LIMIT:
            is_smooth &= constraint.impulse == 0.0
        else:
            at_start = clamp(
                (constraint.min_speed - _start_rate(constraint)) / constraint.softness,
                constraint.lower_impulse,
                constraint.upper_impulse,
            )
            is_saturated = (constraint.impulse == at_start) & (
                (at_start == constraint.lower_impulse) | (at_start == constraint.upper_impulse)
            )
            is_smooth &= (
                (constraint.side == 0.0)
                | is_saturated
                | (constraint.inverse_mass < RK4_STIFF_SHARE * constraint.softness)
            )
    return is_smooth


@kernel
def _start_rate(constraint: ScalarConstraint) -> Real:
    rate = 0.0
    for term in constraint.coordinate.terms:
        rate += term.coefficient * term.dof.speed
    return rate


@stage
def _integrate(world: World, mechanism: Mechanism, is_smooth: Mask) -> None:
    dt, last_jump = world.dt, 0.0
    for dof in mechanism.dofs:
        dof.mean_rate = dof.mean_acceleration = dof.displacement = 0.0
    for index in range(4):
        _go_to(world, mechanism)
        _find_rates(world, mechanism, NOW if index == 0 else STEP_END if index == 3 else HALF_WAY)
        jump, size = _change_of_acceleration(mechanism)
        if index == 2:  # The ratio of the two jumps is about h λ / 2, for the fastest mode λ.
            is_smooth &= (jump < 0.9 * last_jump) | (jump <= 0.05 * size)
        last_jump = jump
        weight, reach = (1 / 6 if index % 3 == 0 else 1 / 3), (0.5 * dt if index < 2 else dt)
        for dof in mechanism.dofs:
            dof.mean_rate += weight * dof.stage_rate
            dof.mean_acceleration += weight * dof.stage_acceleration
            dof.displacement = reach * (dof.stage_rate if index < 3 else dof.mean_rate)
            dof.speed = dof.start_speed + reach * (dof.stage_acceleration if index < 3 else dof.mean_acceleration)
    _go_to(world, mechanism)
    _restore_q(world, mechanism)
    for dof in mechanism.dofs:
        is_smooth &= abs(dof.speed) + abs(dof.mean_rate) < 1e300
    mechanism.is_smooth = is_smooth
    for dof in mechanism.dofs:
        dof.next_speed = select(is_smooth, dof.speed, dof.planned_speed)
        dof.position_correction = select(is_smooth, dt * (dof.mean_rate - dof.speed), dof.position_correction)
        dof.speed, dof.added_inertia = dof.start_speed, dof.planned_inertia
        dof.force, dof.free_speed = dof.planned_force, select(is_smooth, dof.next_speed, dof.planned_free_speed)


@kernel
def _change_of_acceleration(mechanism: Mechanism) -> tuple[Real, Real]:
    """Return how far the accelerations are from those of the stage before, and how large they were."""
    jump, size = 0.0, 0.0
    for dof in mechanism.dofs:
        jump = maximum(abs(dof.stage_acceleration - dof.last_acceleration) / dof.scale, jump)
        size, dof.last_acceleration = maximum(abs(dof.last_acceleration) / dof.scale, size), dof.stage_acceleration
    return jump, size


@kernel
def _restore_q(world: World, mechanism: Mechanism) -> None:
    for body in mechanism.bodies:
        for index in range(body.q_index, body.last_dof.q_index + 1):
            world.q[index] = world.start_q[index]


@stage
def _go_to(world: World, mechanism: Mechanism) -> None:
    """Put `q` at the start plus the displacement, and project it and `speed` onto the equalities."""
    _restore_q(world, mechanism)
    displace(world, mechanism, True)
    for dof in mechanism.dofs:
        dof.stage_offset = dof.displacement
    if len(mechanism.equations):
        correct_positions(world, mechanism, True, False)
        forward_kinematics(world, mechanism)
        measure_coordinates(world, mechanism)
        aba_backward_pass(mechanism)
        for dof in mechanism.dofs:
            dof.free_speed = dof.speed
        hold_equalities(mechanism, 0.0)
        for dof in mechanism.dofs:
            dof.speed = dof.free_speed


@stage
def _find_rates(world: World, mechanism: Mechanism, moment: int) -> None:
    """Set `stage_acceleration`, and `stage_rate`, which is that of the displacement."""
    for dof in mechanism.dofs:
        start_dof(dof, world.tau[dof.v_index] + dof.steady_force, dof.speed, 0.0)
        dof.mid_speed = dof.next_speed = dof.speed
    gather_forces(world, mechanism, 0.0, moment)
    for constraint in mechanism.constraints:
        if constraint.kind == ConstraintKind.DAMPER:
            push_coordinate(constraint.coordinate, -constraint.strength * rate_of(constraint.coordinate))
    aba_backward_pass(mechanism)
    aba_forward_pass(mechanism)
    for dof in mechanism.dofs:
        dof.free_speed = dof.change
    if len(mechanism.equations):
        hold_equalities(mechanism, 1.0)
    for dof in mechanism.dofs:
        dof.stage_acceleration, dof.stage_rate = dof.free_speed, dof.speed
    for body in mechanism.bodies:
        if body.joint >= JointKind.SPHERICAL:
            x, y, z = turning_dofs(body)
            turn, spin = Vec3(x.stage_offset, y.stage_offset, z.stage_offset), Vec3(x.speed, y.speed, z.speed)
            rate = spin + cross(turn, spin * 0.5 + cross(turn, spin) * (1 / 12))
            x.stage_rate, y.stage_rate, z.stage_rate = rate.x, rate.y, rate.z
