"""Where the bodies are and how they move, and moving `q` along a displacement."""

from robosim.kernels.language import (
    Mask,
    Real,
    Table,
    has,
    kernel,
    optional_stage,
    part,
    select,
    sines_and_cosines,
    stage,
)
from robosim.kernels.math.algebra import (
    ZERO,
    Mat3,
    Pose,
    Quaternion,
    Vec3,
    X,
    Y,
    Z,
    compose,
    rotation_matrix,
    transform_point,
    turned_about_z,
    turned_by,
)
from robosim.kernels.math.spatial import STILL, Spatial, add_motion_cross, turning_about
from robosim.kernels.records.dofs import Dof
from robosim.kernels.records.mechanism import Body, Frame, Mechanism
from robosim.kernels.records.world import World
from robosim.tables.kinds import JointKind


@kernel
def quaternion_at(q: Table[Real], index: int) -> Quaternion:
    return Quaternion(q[index], Vec3(q[index + 1], q[index + 2], q[index + 3]))


@kernel
def turning_dofs(body: Body) -> tuple[Dof, Dof, Dof]:
    """Return the three rotations of a spherical or free joint. The first one's `q_index` follows that of w."""
    last = body.last_dof
    return last.parent.parent, last.parent, last


@kernel
def world_pose(body: Body, local: Pose) -> Pose:
    pose = body.pose @ local
    return Pose(pose.rotation, pose.position + body.anchor.origin)


@kernel
def pose_of(frame: Frame) -> Pose:
    return world_pose(frame.body, frame.pose)


@stage
def forward_kinematics(world: World, mechanism: Mechanism) -> None:
    """Find every pose and joint axis from `q`, and every velocity and bias acceleration from `mid_speed`."""
    q, sines, cosines = world.q, world.sines, world.cosines
    start, count = mechanism.first_angle, mechanism.angle_count
    sines_and_cosines(part(q, start, count), part(sines, start, count), part(cosines, start, count))
    world.ground.acceleration = Spatial(ZERO, -world.gravity)
    for body in mechanism.bodies:
        parent, dof = body.parent, body.last_dof
        if body.joint == JointKind.REVOLUTE:
            position, R_WJ = _anchored(body, transform_point(parent.pose, body.placement.position)), _joint_axes(body)
            body.pose = Pose(turned_about_z(R_WJ, sines[body.q_index], cosines[body.q_index]), position)
            dof.axis = axis = turning_about(R_WJ.z, position)
            _carry(body, parent.velocity, axis * dof.mid_speed)
        else:
            _move_other_body(q, body)


@kernel
def _joint_axes(body: Body) -> Mat3:
    """Most joints turn about an axis of their parent, whose own axes then only change places."""
    R = body.parent.pose.rotation
    if body.parent_axis == 2:
        return R
    if body.parent_axis == 1:
        return Mat3(R.z, R.x, R.y)
    return Mat3(R.y, R.z, R.x) if body.parent_axis == 0 else compose(R, body.placement.rotation)


@stage
def _move_other_body(q: Table[Real], body: Body) -> None:
    parent, at = body.parent, body.q_index
    X_WJ, inherited = parent.pose @ body.placement, parent.velocity
    if body.joint == JointKind.PRISMATIC:
        body.pose = Pose(X_WJ.rotation, _anchored(body, transform_point(X_WJ, Z * q[at])))
        body.last_dof.axis = Spatial(ZERO, X_WJ.rotation.z)
        _carry(body, inherited, body.last_dof.axis * body.last_dof.mid_speed)
        return
    position = X_WJ.position
    if body.joint == JointKind.FREE:
        x, y, z = body.dofs[0], body.dofs[1], body.dofs[2]
        x.axis, y.axis, z.axis = Spatial(ZERO, X), Spatial(ZERO, Y), Spatial(ZERO, Z)
        position = Vec3(q[at], q[at + 1], q[at + 2])
        inherited = Spatial(ZERO, Vec3(x.mid_speed, y.mid_speed, z.mid_speed))
        at += 3
    position = _anchored(body, position)
    R_WB = compose(X_WJ.rotation, rotation_matrix(quaternion_at(q, at)))
    body.pose = Pose(R_WB, position)
    x, y, z = turning_dofs(body)
    x.axis = turning_about(R_WB.x, position)
    y.axis = turning_about(R_WB.y, position)
    z.axis = turning_about(R_WB.z, position)
    _carry(body, inherited, turning_about(R_WB @ Vec3(x.mid_speed, y.mid_speed, z.mid_speed), position))


@kernel
def _anchored(body: Body, position: Vec3) -> Vec3:
    """Return the body's position from its anchor, given that from its parent's."""
    if body.anchor is body:
        body.origin = body.parent.origin + position
        return ZERO
    return position


@kernel
def _carry(body: Body, inherited: Spatial, joint_velocity: Spatial) -> None:
    body.velocity = inherited + joint_velocity
    body.acceleration = add_motion_cross(body.parent.acceleration, inherited, joint_velocity)


@stage
def spread_speeds(mechanism: Mechanism, is_free: bool) -> None:
    """Leave each body's velocity at `free_speed` or `next_speed` in its last dof's `response`."""
    velocity = STILL
    for dof in mechanism.dofs:
        carried = velocity if dof.parent.index == dof.index - 1 else dof.parent.response
        dof.response = velocity = carried + dof.axis * (dof.free_speed if is_free else dof.next_speed)


@stage
def displace(world: World, mechanism: Mechanism, wanted: Mask) -> None:
    """Move `q` by each dof's `displacement`, in the wanted worlds."""
    for dof in mechanism.dofs:
        displace_dof(world.q, dof, dof.displacement, wanted)
    if len(mechanism.turning_bodies):
        turn_bodies(world.q, mechanism, wanted)


@kernel
def displace_dof(q: Table[Real], dof: Dof, displacement: Real, wanted: Mask) -> None:
    """Move a plain coordinate at once. A quaternion's dofs only note their share, for `turn_bodies`."""
    if dof.turns_quaternion:
        dof.displacement = displacement
    else:
        q[dof.q_index] += select(wanted, displacement, 0.0)


@optional_stage(has(Dof, "turns_quaternion"))
def turn_bodies(q: Table[Real], mechanism: Mechanism, wanted: Mask) -> None:
    for index in mechanism.turning_bodies:
        x, y, z = turning_dofs(mechanism.bodies[index])
        at = x.q_index - 1
        before = quaternion_at(q, at)
        after = select(wanted, turned_by(before, Vec3(x.displacement, y.displacement, z.displacement)), before)
        q[at], q[at + 1], q[at + 2], q[at + 3] = after.w, after.vector.x, after.vector.y, after.vector.z
