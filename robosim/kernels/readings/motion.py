"""How bodies move at the present state: their energy, the gaps of their loops, and the motion of one frame."""

from robosim.kernels.constraints.coordinates import stretch_of
from robosim.kernels.language import Real, kernel, maximum, on_demand, optional_stage, select, stage
from robosim.kernels.math.algebra import Pose, dot, inverse_rotate, norm, quaternion_of, transform_point
from robosim.kernels.math.spatial import (
    Spatial,
    placed_mass,
    point_acceleration,
    point_velocity,
    power,
    spatial_inertia,
)
from robosim.kernels.queries.dynamics import put
from robosim.kernels.records.mechanism import Body, Cycle, Frame
from robosim.kernels.records.world import World
from robosim.tables.kinds import ClosureKind


@stage
def energies(world: World) -> tuple[Real, Real]:
    """Return the kinetic energy, and that of gravity and springs."""
    kinetic, potential = 0.0, -dot(world.gravity, world.static_moment)
    for mechanism in world.mechanisms:
        for dof in mechanism.dofs:
            kinetic += 0.5 * dof.armature * world.v[dof.v_index] ** 2
        for body in mechanism.bodies:
            mass = placed_mass(body.pose, body.mass)
            kinetic += 0.5 * power(body.start_velocity, spatial_inertia(mass) @ body.start_velocity)
            potential -= mass.mass * dot(world.gravity, mass.center + body.anchor.origin)
        for coordinate in mechanism.coordinates:
            potential += 0.5 * coordinate.stiffness * stretch_of(coordinate) ** 2
    return kinetic, potential


@optional_stage(on_demand)
def report_energy(world: World) -> None:
    """Set `energy`, in which gravity compensation counts, and `cycle_gap`."""
    energy, gap = sum(energies(world)), 0.0
    for link in world.links:
        if link.gravity_compensation and link.body.last_dof.index >= 0:
            center = transform_point(link.body.pose, link.mass.center) + link.body.anchor.origin
            energy += link.gravity_compensation * link.mass.mass * dot(world.gravity, center)
    for cycle in world.cycles:
        if not cycle.is_mocap_weld:
            gap = maximum(gap, select(cycle.off > 0.0, 0.0, _gap(cycle)))
    world.energy, world.cycle_gap = energy, gap


@kernel
def _gap(cycle: Cycle) -> Real:
    first, second = cycle.first.pose @ cycle.first_frame, cycle.second.pose @ cycle.second_frame
    offset = (cycle.second.anchor.origin - cycle.first.anchor.origin) + (second.position - first.position)
    if cycle.kind == ClosureKind.SLIDER:
        offset -= first.rotation.z * dot(offset, first.rotation.z)
    return norm(offset)


@stage
def anchored_pose(world: World, frame: Frame) -> Pose:
    """Return a frame's pose from its body's anchor."""
    position = world.links[frame.link].mass.center if frame.is_inertial else frame.pose.position
    return frame.body.pose @ Pose(frame.pose.rotation, position)


@stage
def acceleration_of(world: World, body: Body) -> Spatial:
    """Return a body's spatial acceleration in the planned step, in which gravity counts."""
    acceleration, dof = body.acceleration, body.last_dof
    while dof.index >= 0:
        acceleration, dof = acceleration + dof.axis * world.accelerations[dof.v_index], dof.parent
    return acceleration


@optional_stage(on_demand)
def report_frame(world: World) -> None:
    """Set `frame_motion` for a point of the chosen frame.

    That is an IMU's acceleration, angular velocity and orientation, and then both velocities in world axes.
    """
    frame, motion = world.frames[world.frame_index], world.frame_motion
    body, pose = frame.body, anchored_pose(world, frame)
    point, turn = transform_point(pose, world.point), quaternion_of(pose.rotation)
    acceleration = point_acceleration(body.velocity, acceleration_of(world, body), point)
    put(motion, 0, 1, inverse_rotate(pose.rotation, acceleration))
    put(motion, 3, 1, inverse_rotate(pose.rotation, body.start_velocity.angular))
    motion[6] = turn.w
    put(motion, 7, 1, turn.vector)
    put(motion, 10, 1, point_velocity(body.start_velocity, point))
    put(motion, 13, 1, body.start_velocity.angular)
