"""Actuators in the soft model. As in MuJoCo, their forces are those at the start of the step.

What a force loses with speed is then taken implicitly, after the constraints. For one that is at its clamp, that is the
slope of the line to where it would be zero, so that it cannot overshoot and chatter.
"""

from robosim.kernels.constraints.coordinates import rate_of
from robosim.kernels.language import Real, clamp, formula, has, kernel, maximum, minimum, optional_stage, select
from robosim.kernels.math.algebra import Vec3, dot
from robosim.kernels.motion.actuators import force_terms, input_of
from robosim.kernels.records.mechanism import Actuator, Drive, Mechanism
from robosim.kernels.records.world import World


@formula
def _share_left(clamped: Real, force: Real) -> Real:
    return select(clamped == force, 1.0, clamp(clamped / force, 0.0, 1.0))


@optional_stage(lambda tables: has(Drive)(tables) and has(World, "is_soft")(tables))
def apply_soft_actuators(world: World, mechanism: Mechanism, horizon: float, moment: int) -> None:
    """Add the drives' forces to `actuation`, and their slopes to the dofs' inertias or to their own `strength`."""
    for drive in mechanism.drives:
        drive.force = drive.slope = drive.stiffness = 0.0
    for actuator in mechanism.actuators:
        _add_actuator(actuator, input_of(world, actuator, moment))
    implicit = horizon if world.soft.damps_actuators_implicitly else 0.0
    for drive in mechanism.drives:  # Tendons come first, since a joint's clamp includes their pull.
        constraint, dof = drive.constraint, drive.constraint.dof
        wanted = drive.force + dof.actuation if drive.is_on_joint else drive.force
        drive.force = force = clamp(wanted, constraint.lower, constraint.upper)
        if drive.has_velocity_limit:
            drive.force = force = _within_velocity_limit(drive, force, horizon)
        share = _share_left(force, wanted) if drive.is_stiff else 0.0
        explicit = share * ((horizon - implicit) * drive.slope + 0.25 * horizon * horizon * drive.stiffness)
        if drive.is_on_joint:
            dof.actuation, dof.explicit_inertia = force, dof.explicit_inertia + explicit
            dof.added_inertia += share * implicit * drive.slope
        else:
            constraint.strength = share * implicit * drive.slope + maximum(explicit - constraint.explicit_inertia, 0.0)
            for term in constraint.coordinate.terms:
                term.dof.actuation += term.coefficient * force
    for dof in mechanism.dofs:
        dof.force += dof.actuation


@kernel
def _add_actuator(actuator: Actuator, signal: Real) -> None:
    drive, gear, terms = actuator.drive, actuator.gear, force_terms(actuator, signal)
    lever, coordinate = gear * actuator.strength, drive.constraint.coordinate
    if not drive.is_stiff:
        drive.force += lever * clamp(terms.x, actuator.force_lower, actuator.force_upper)
        return
    force = dot(terms, Vec3(1.0, actuator.length_gear * coordinate.value, gear * rate_of(coordinate)))
    clamped = clamp(force, actuator.force_lower, actuator.force_upper)
    drive.force, lever = drive.force + lever * clamped, lever * gear * _share_left(clamped, force)
    drive.slope -= lever * minimum(terms.z, 0.0)
    drive.stiffness -= lever * minimum(terms.y, 0.0)


@kernel
def _within_velocity_limit(drive: Drive, force: Real, horizon: float) -> Real:
    """A servo pushes as if for no more than that speed. The limit's row brakes with whatever force is left."""
    rate, top = rate_of(drive.constraint.coordinate), drive.velocity_limit.upper
    capped = clamp(clamp(force, drive.slope * (-top - rate), drive.slope * (top - rate)), drive.lower, drive.upper)
    force = select(drive.slope > 0.0, capped, force)
    drive.velocity_limit.lower_impulse = horizon * minimum(drive.lower - force, 0.0)
    drive.velocity_limit.upper_impulse = horizon * maximum(drive.upper - force, 0.0)
    return force
