"""Forces that are known at the start of a step: applied torques, damping, springs, forces on links and drag."""

from robosim.kernels.constraints.coordinates import measure_coordinates, push_coordinate, stretch_of
from robosim.kernels.language import (
    Real,
    Table,
    any_lane,
    formula,
    has,
    kernel,
    maximum,
    on_demand,
    optional_stage,
    select,
)
from robosim.kernels.math.algebra import ZERO, Vec3, dot, each_times, inverse_rotate, transform_point
from robosim.kernels.math.spatial import STILL, Spatial, about, point_velocity, power, pushing_at
from robosim.kernels.motion.actuators import apply_actuators
from robosim.kernels.motion.explicit_actuators import apply_soft_actuators
from robosim.kernels.motion.motors import linearise_motors
from robosim.kernels.motion.muscles import linearise_muscles
from robosim.kernels.records.dofs import Dof
from robosim.kernels.records.mechanism import Drag, Mechanism
from robosim.kernels.records.world import Reading, World
from robosim.kernels.tree.kinematics import forward_kinematics


@kernel
def start_dof(dof: Dof, torque: Real, speed: Real, horizon: float) -> None:
    """Set a dof's speed, and the `force` and `added_inertia` that are its own.

    Damping and drives are implicit over `horizon`: (M + h B) Δv = h f. A spring adds h² k / 4, which keeps a
    stiff one stable and, unlike h² k, takes none of its energy. A horizon of zero gives the plain equations.
    """
    dof.speed = speed
    dof.force = torque - dof.damping * speed
    dof.added_inertia = dof.armature + 0.25 * horizon * horizon * dof.stiffness + horizon * dof.damping


@kernel
def gather_forces(world: World, mechanism: Mechanism, horizon: float, moment: int) -> None:
    """Move the bodies, and add all other forces to the started dofs."""
    forward_kinematics(world, mechanism)
    if len(mechanism.coordinates):
        measure_coordinates(world, mechanism)
    if mechanism.has_springs:
        _apply_springs(mechanism)
    if len(mechanism.drives):
        for dof in mechanism.dofs:
            dof.actuation, dof.next_speed = 0.0, dof.speed
    if mechanism.compensates_gravity or mechanism.has_factors or world.has_applied:
        apply_link_forces(world, mechanism)
    if len(mechanism.drags):
        apply_drag(world, mechanism)
    if len(mechanism.motors):
        linearise_motors(world, mechanism, horizon, moment)
    if len(mechanism.muscles):
        linearise_muscles(world, mechanism)
    if world.is_soft:
        _add_soft_inertias(world, mechanism, horizon, moment)
    elif len(mechanism.drives):
        apply_actuators(world, mechanism, horizon, moment)


@optional_stage(has(World, "is_soft"))
def _add_soft_inertias(world: World, mechanism: Mechanism, horizon: float, moment: int) -> None:
    """What the file's integrator takes explicitly is implicit only as far as a stable step needs it to be."""
    implicit = horizon if world.soft.damps_joints_implicitly else 0.0
    for dof in mechanism.dofs:
        kept = dof.armature + implicit * dof.damping
        dof.added_inertia, dof.explicit_inertia = kept, dof.added_inertia - kept
    if len(mechanism.drives):
        apply_soft_actuators(world, mechanism, horizon, moment)
    for dof in mechanism.dofs:
        dof.added_inertia += maximum(dof.explicit_inertia - (dof.armature + dof.spare_inertia), 0.0)


@kernel
def _apply_springs(mechanism: Mechanism) -> None:
    for coordinate in mechanism.coordinates:
        stretch = stretch_of(coordinate)
        push_coordinate(coordinate, -coordinate.stiffness * stretch)


@kernel
def applied_wrench(world: World, index: int) -> Spatial:
    """Return what the user has put on a link, about its body's anchor."""
    link, wrench = world.links[index], _wrench_at(world.applied, index)
    if world.known & Reading.WITH_LAST_FORCES:
        is_new = dot(wrench.linear, wrench.linear) + dot(wrench.angular, wrench.angular) > 0.0
        wrench = select(is_new, wrench, _wrench_at(world.last_applied, index))
    return about(wrench, -transform_point(link.body.pose, link.mass.center))


@formula
def _wrench_at(wrenches: Table[Real], link: int) -> Spatial:
    force, torque = (Vec3(*(wrenches[6 * link + start + axis] for axis in range(3))) for start in (0, 3))
    return Spatial(torque, force)


@optional_stage(on_demand)
def apply_link_forces(world: World, mechanism: Mechanism) -> None:
    """Add the user's forces, and gravity compensation."""
    for index in mechanism.links:
        link, applied = world.links[index], applied_wrench(world, index) if world.has_applied else STILL
        center, weight = transform_point(link.body.pose, link.mass.center), world.gravity * link.mass.mass
        lift = pushing_at(weight * -link.gravity_compensation, center)
        if mechanism.has_factors:  # They scale gravity too.
            weight *= 1.0 - link.gravity_compensation
            factor = each_times(mechanism.linear_factor, mechanism.linear_factor)
            applied += pushing_at(each_times(factor, weight) - weight, center)
        dof = link.body.last_dof
        if link.gravity_compensation or any_lane(power(applied, applied) != 0.0):
            while dof.index >= 0:
                dof.force += power(dof.axis, applied)
                if dof.compensates_by_actuator:
                    dof.actuation += power(dof.axis, lift)
                else:
                    dof.force += power(dof.axis, lift)
                dof = dof.parent


@optional_stage(has(Drag))
def apply_drag(world: World, mechanism: Mechanism) -> None:
    for drag in mechanism.drags:
        body = drag.frame.body
        pose, dof = body.pose @ drag.frame.pose, body.last_dof
        R, flow = pose.rotation, point_velocity(body.velocity, pose.position) - world.wind
        force = R @ _resistance(inverse_rotate(R, flow), drag.viscous.linear, drag.turbulent.linear)
        torque = R @ _resistance(inverse_rotate(R, body.velocity.angular), drag.viscous.angular, drag.turbulent.angular)
        wrench = pushing_at(force, pose.position) + Spatial(torque, ZERO)
        while dof.index >= 0:
            dof.force += power(dof.axis, wrench)
            dof = dof.parent


@formula
def _resistance(speed: Vec3, viscous: Vec3, turbulent: Vec3) -> Vec3:
    return -each_times(speed, viscous + each_times(turbulent, Vec3(*map(abs, speed))))
