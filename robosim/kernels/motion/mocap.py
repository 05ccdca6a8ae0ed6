"""Mocap links on their way to where the user wants them.

A pose that follows another closely is reached by gliding, in as many steps as lay between the two, so that what
touches the link is carried along at the user's own speed. A pose after a long pause, or far off, is a jump, which has
no velocity. In between, a part of the way is jumped. The soft model always jumps, as MuJoCo does.
"""

from robosim.kernels.language import (
    Mask,
    Real,
    any_lane,
    formula,
    has,
    is_finite,
    kernel,
    maximum,
    optional_stage,
    select,
)
from robosim.kernels.math.algebra import (
    ZERO,
    Pose,
    Vec3,
    cross,
    dot,
    norm,
    normalized,
    rotation_between,
    rotation_matrix,
    turned_by,
)
from robosim.kernels.math.spatial import STILL, Spatial
from robosim.kernels.records.mechanism import Mocap, MocapMotion, MocapPose
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import quaternion_at
from robosim.tables.solver_constants import MOCAP_PAUSE, MOCAP_SPEED, MOCAP_TURN_SPEED


@kernel
def _wanted(world: World, index: int) -> MocapPose:
    numbers, at = world.mocap, 7 * index
    return MocapPose(Vec3(numbers[at], numbers[at + 1], numbers[at + 2]), quaternion_at(numbers, at + 3))


@formula
def _square(change: MocapPose) -> Real:
    turn = change.orientation
    return dot(change.position, change.position) + turn.w * turn.w + dot(turn.vector, turn.vector)


@optional_stage(has(Mocap))
def notice_mocaps(world: World) -> tuple[Mask, Mask]:
    """Return where a new pose is wanted, and where all are usable."""
    is_new, is_usable = False, True
    for index in range(len(world.mocaps)):
        wanted = _wanted(world, index)
        is_new |= _square(wanted - world.mocaps[index].motion.aim) != 0.0
        is_usable &= is_finite(_square(MocapPose(wanted.position, normalized(wanted.orientation))))
    return is_new, is_usable


@optional_stage(has(Mocap))
def aim_mocaps(world: World) -> None:
    """Place the bodies for the start of the step, and set each `velocity` and `next_motion`."""
    world.ground.acceleration = Spatial(ZERO, -world.gravity)
    for index in range(len(world.mocaps)):
        mocap, aim = world.mocaps[index], _wanted(world, index)
        motion, end = mocap.motion, MocapPose(aim.position, normalized(aim.orientation))
        is_new, interval = _square(aim - motion.aim) != 0.0, motion.age * world.dt
        if not any_lane(is_new | (motion.remaining > 0.0) | (_square(end - motion.placement) != 0.0)):
            mocap.next_motion = MocapMotion(end, aim, motion.age + 1.0, 0.0)
            mocap.velocity = mocap.body.start_velocity = STILL
            mocap.body.acceleration = world.ground.acceleration
            _place(mocap, end)
            continue
        way = end.position - motion.placement.position
        turn = rotation_between(motion.placement.orientation, end.orientation)
        excess = maximum(
            maximum(norm(way) / MOCAP_SPEED, norm(turn) / MOCAP_TURN_SPEED) / interval, interval / MOCAP_PAUSE
        )
        jumped = select(is_new, 1.0 if world.is_soft else maximum(excess - 1.0, 0.0), 0.0)
        start = MocapPose(
            motion.placement.position + way * jumped, turned_by(motion.placement.orientation, turn * jumped)
        )
        start = select(jumped < 1.0, select(jumped > 0.0, start, motion.placement), end)
        steps = select(jumped < 1.0, maximum(select(is_new, motion.age, motion.remaining), 1.0), 1.0)
        move = (end.position - start.position) * (1.0 / steps)
        turn = rotation_between(start.orientation, end.orientation) * (1.0 / steps)
        reached = select(steps > 1.0, MocapPose(start.position + move, turned_by(start.orientation, turn)), end)
        mocap.next_motion = MocapMotion(reached, aim, select(is_new, 1.0, motion.age + 1.0), steps - 1.0)
        turn = rotation_matrix(start.orientation) @ turn
        mocap.velocity = Spatial(turn, move + cross(start.position, turn)) * (1.0 / world.dt)
        mocap.body.acceleration, mocap.body.start_velocity = world.ground.acceleration, mocap.velocity
        _place(mocap, start)


@optional_stage(has(Mocap))
def advance_mocaps(world: World, wanted: Mask) -> None:
    for mocap in world.mocaps:
        mocap.motion = select(wanted, mocap.next_motion, mocap.motion)
        _place(mocap, mocap.motion.placement)


@kernel
def _place(mocap: Mocap, placement: MocapPose) -> None:
    mocap.body.pose = Pose(rotation_matrix(placement.orientation), placement.position) @ mocap.link_from_rest
