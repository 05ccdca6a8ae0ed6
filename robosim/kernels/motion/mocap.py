"""Mocap links on their way to where the user wants them.

A pose that follows another closely is reached by gliding, in as many steps as lay between the two, so that what
touches the link is carried along at the user's own speed. Any other pose is a jump, which has no velocity.
"""

from robosim.kernels.language import Mask, Real, formula, has, is_finite, kernel, maximum, optional_stage, select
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
from robosim.kernels.math.spatial import Spatial
from robosim.kernels.records.mechanism import Glide, Mocap, Stance
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import quaternion_at

_PAUSE = 0.1001  # In seconds.
_FASTEST, _FASTEST_TURN = 20.0, 100.0  # In m/s and rad/s.


@kernel
def _wanted(world: World, index: int) -> Stance:
    numbers, at = world.mocap, 7 * index
    return Stance(Vec3(numbers[at], numbers[at + 1], numbers[at + 2]), quaternion_at(numbers, at + 3))


@formula
def _square(change: Stance) -> Real:
    turn = change.orientation
    return dot(change.position, change.position) + turn.w * turn.w + dot(turn.vector, turn.vector)


@optional_stage(has(Mocap))
def notice_mocaps(world: World) -> tuple[Mask, Mask]:
    """Return where a new pose is wanted, and where all are usable."""
    is_new, is_usable = False, True
    for index in range(len(world.mocaps)):
        wanted = _wanted(world, index)
        is_new |= _square(wanted - world.mocaps[index].glide.aim) != 0.0
        is_usable &= is_finite(_square(Stance(wanted.position, normalized(wanted.orientation))))
    return is_new, is_usable


@optional_stage(has(Mocap))
def aim_mocaps(world: World) -> None:
    """Place the bodies for the start of the step, and set each `drift` and `next_glide`."""
    world.ground.acceleration = Spatial(ZERO, -world.gravity)
    for index in range(len(world.mocaps)):
        mocap, aim = world.mocaps[index], _wanted(world, index)
        glide, end = mocap.glide, Stance(aim.position, normalized(aim.orientation))
        is_new, interval = _square(aim - glide.aim) != 0.0, glide.age * world.dt
        is_far = norm(end.position - glide.stance.position) > _FASTEST * interval
        is_far |= norm(rotation_between(glide.stance.orientation, end.orientation)) > _FASTEST_TURN * interval
        is_jump = is_new & (is_far | (interval > _PAUSE))
        start = select(is_jump, end, glide.stance)
        steps = select(is_jump, 1.0, maximum(select(is_new, glide.age, glide.remaining), 1.0))
        move = (end.position - start.position) * (1.0 / steps)
        turn = rotation_between(start.orientation, end.orientation) * (1.0 / steps)
        reached = select(steps > 1.0, Stance(start.position + move, turned_by(start.orientation, turn)), end)
        mocap.next_glide = Glide(reached, aim, select(is_new, 1.0, glide.age + 1.0), steps - 1.0)
        turn = rotation_matrix(start.orientation) @ turn
        mocap.drift = Spatial(turn, move + cross(start.position, turn)) * (1.0 / world.dt)
        mocap.body.acceleration = world.ground.acceleration
        _place(mocap, start)


@optional_stage(has(Mocap))
def advance_mocaps(world: World, wanted: Mask) -> None:
    for mocap in world.mocaps:
        mocap.glide = select(wanted, mocap.next_glide, mocap.glide)
        _place(mocap, mocap.glide.stance)


@kernel
def _place(mocap: Mocap, stance: Stance) -> None:
    mocap.body.pose = Pose(rotation_matrix(stance.orientation), stance.position) @ mocap.link_from_rest
