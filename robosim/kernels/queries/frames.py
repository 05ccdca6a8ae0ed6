"""Poses, Jacobians and motions of links and sites, as pure functions that fill `world.output`."""

from robosim.kernels.language import clear, part, stage
from robosim.kernels.math.algebra import transform_point
from robosim.kernels.math.spatial import point_acceleration, point_velocity
from robosim.kernels.queries.dynamics import moved, put
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import world_pose
from robosim.kernels.tree.rnea import accelerate_joints


@stage
def frame_poses(world: World) -> None:
    """A 4×4 transform for the chosen frame, or for every link."""
    moved(world)
    output, at = world.output, 0
    is_all = world.frame_index < 0
    for frame in part(world.frames, 0 if is_all else world.frame_index, len(world.links) if is_all else 1):
        pose = world_pose(frame.body, frame.pose)
        put(output, at, 4, pose.rotation.x)
        put(output, at + 1, 4, pose.rotation.y)
        put(output, at + 2, 4, pose.rotation.z)
        put(output, at + 3, 4, pose.position)
        output[at + 12] = output[at + 13] = output[at + 14] = 0.0
        output[at + 15] = 1.0
        at += 16


@stage
def frame_jacobian(world: World) -> None:
    """6 × nv, linear rows first."""
    size, frame = len(moved(world).dofs), world.frames[world.frame_index]
    point, dof = transform_point(frame.body.pose, frame.pose.position), frame.body.last_dof
    clear(world.output)
    while dof.index >= 0:
        put(world.output, dof.index, size, point_velocity(dof.axis, point))
        put(world.output, 3 * size + dof.index, size, dof.axis.angular)
        dof = dof.parent


@stage
def frame_motion(world: World) -> None:
    """Linear and angular velocity, then linear and angular acceleration."""
    accelerate_joints(moved(world))
    frame = world.frames[world.frame_index]
    body = frame.body
    point, acceleration = transform_point(body.pose, frame.pose.position), body.acceleration + body.last_dof.response
    put(world.output, 0, 1, point_velocity(body.velocity, point))
    put(world.output, 3, 1, body.velocity.angular)
    put(world.output, 6, 1, point_acceleration(body.velocity, acceleration, point) + world.gravity)
    put(world.output, 9, 1, acceleration.angular)
