"""Forces that are known at the start of a step: applied torques, damping, springs, loads on links and drag."""

from robosim.kernels.constraints.coordinates import measure_coordinates, push_coordinate, stretch_of
from robosim.kernels.language import Real, any_lane, formula, has, kernel, on_demand, optional_stage
from robosim.kernels.math.algebra import ZERO, Vec3, dot, each_times, place, unrotate
from robosim.kernels.math.spatial import Spatial, point_velocity, power, pushing_at
from robosim.kernels.motion.actuators import apply_actuators
from robosim.kernels.records.mechanism import Dof, Drag, Mechanism
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import move_bodies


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
    move_bodies(world, mechanism)
    if len(mechanism.coordinates):
        measure_coordinates(world, mechanism)
    if mechanism.has_springs:
        _apply_springs(mechanism)
    if len(mechanism.drives):
        for dof in mechanism.dofs:
            dof.actuation, dof.next_speed = 0.0, dof.speed
    if mechanism.is_loaded:
        apply_loads(world, mechanism)
    if len(mechanism.drags):
        apply_drag(world, mechanism)
    if len(mechanism.drives):
        apply_actuators(world, mechanism, horizon, moment)


@kernel
def _apply_springs(mechanism: Mechanism) -> None:
    for coordinate in mechanism.coordinates:
        stretch = stretch_of(coordinate)
        push_coordinate(coordinate, -coordinate.stiffness * stretch)


@optional_stage(on_demand)
def apply_loads(world: World, mechanism: Mechanism) -> None:
    for load in mechanism.loads:
        if any_lane(dot(load.force, load.force) + dot(load.torque, load.torque) + abs(load.lifted_mass) != 0.0):
            point, dof = place(load.body.pose, load.point), load.body.last_dof
            applied = pushing_at(load.force, point) + Spatial(load.torque, ZERO)
            lift = pushing_at(world.gravity * -load.lifted_mass, point)
            while dof.place >= 0:
                dof.force += power(dof.axis, applied)
                if dof.lifts_by_actuator:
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
        force = R @ _resistance(unrotate(R, flow), drag.viscous.linear, drag.turbulent.linear)
        torque = R @ _resistance(unrotate(R, body.velocity.angular), drag.viscous.angular, drag.turbulent.angular)
        wrench = pushing_at(force, pose.position) + Spatial(torque, ZERO)
        while dof.place >= 0:
            dof.force += power(dof.axis, wrench)
            dof = dof.parent


@formula
def _resistance(speed: Vec3, viscous: Vec3, turbulent: Vec3) -> Vec3:
    return -each_times(speed, viscous + each_times(turbulent, Vec3(*map(abs, speed))))
