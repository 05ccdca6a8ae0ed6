"""Poses, Jacobians and motions of links and sites, as pure functions that fill `world.output`."""

from robosim.kernels.language import clear, kernel, part, stage
from robosim.kernels.math.algebra import Pose, Vec3, cross, inverse_rotate, transform_point
from robosim.kernels.math.spatial import point_acceleration, point_velocity
from robosim.kernels.queries.dynamics import moved, put
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import pose_of, world_pose
from robosim.kernels.tree.rnea import accelerate_joints


@stage
def frame_poses(world: World) -> None:
    """A 4×4 transform for the chosen frame, or for every link, moved to the chosen point."""
    moved(world)
    output, at = world.output, 0
    is_all = world.frame_index < 0
    for frame in part(world.frames, 0 if is_all else world.frame_index, len(world.links) if is_all else 1):
        pose = world_pose(frame.body, Pose(frame.pose.rotation, transform_point(frame.pose, world.point)))
        put(output, at, 4, pose.rotation.x)
        put(output, at + 1, 4, pose.rotation.y)
        put(output, at + 2, 4, pose.rotation.z)
        put(output, at + 3, 4, pose.position)
        output[at + 12] = output[at + 13] = output[at + 14] = 0.0
        output[at + 15] = 1.0
        at += 16


@kernel
def _chosen_point(world: World) -> Vec3:
    frame = world.frames[world.frame_index]
    return transform_point(frame.body.pose, transform_point(frame.pose, world.point))


@stage
def frame_jacobian(world: World) -> None:
    """6 × nv, linear rows first."""
    size, frame = len(moved(world).dofs), world.frames[world.frame_index]
    point, dof = _chosen_point(world), frame.body.last_dof
    clear(world.output)
    while dof.index >= 0:
        put(world.output, dof.index, size, point_velocity(dof.axis, point))
        put(world.output, 3 * size + dof.index, size, dof.axis.angular)
        dof = dof.parent


@stage
def frame_motion(world: World) -> None:
    """Linear and angular velocity, then linear and angular acceleration: in world axes, and then in the frame's."""
    accelerate_joints(moved(world))
    frame = world.frames[world.frame_index]
    body = frame.body
    point, acceleration = _chosen_point(world), body.acceleration + body.last_dof.response
    linear, angular = point_velocity(body.velocity, point), body.velocity.angular
    rate, R_WF, at = point_acceleration(body.velocity, acceleration, point) + world.gravity, pose_of(frame).rotation, 0
    for vector in (linear, angular, rate, acceleration.angular):
        put(world.output, at, 1, vector)
        at += 3
    for vector in (linear, angular, rate - cross(angular, linear), acceleration.angular):  # The axes turn too.
        put(world.output, at, 1, inverse_rotate(R_WF, vector))
        at += 3
