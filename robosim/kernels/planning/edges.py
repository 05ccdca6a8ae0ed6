"""Whether a straight line between two configurations is free, all of it and not only samples.

A pair is clear for a stretch of the line if its gap in the middle is more than it can close towards either end. That
is its speed along the separating axis, plus a bound on the bend of its way. The pairs that are not clear go on to both
halves of the stretch. Long stretches come first, so that a collision is soon found.
"""

from robosim.kernels.collision.bounding_spheres import relative_motion
from robosim.kernels.collision.gaps import gap_between_boxes, gap_between_solids, offset_from_box
from robosim.kernels.language import Table, Value, formula, kernel, part, stage
from robosim.kernels.math.algebra import Vec3, cross, dot, norm, rotation_between
from robosim.kernels.math.spatial import point_velocity
from robosim.kernels.queries.distances import least_gap, margin_of
from robosim.kernels.records.scene import Geom
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import displace, forward_kinematics, quaternion_at, turning_dofs, world_pose

_HEADER = 3  # A stretch in the queue has its level, its place in that level and its number of pairs; then those.
_DEEPEST = 40


class Sweep(Value):
    """How far a geom's centre moves and it turns on another within a stretch, and by how much its points may stray."""

    shift: Vec3
    turn: Vec3
    stray: float


@stage
def aim_along(world: World, start: Table[float], end: Table[float]) -> None:
    """Set the speeds that lead from one configuration to the other in a unit of time."""
    mechanism = world.mechanisms[0]
    for dof in mechanism.dofs:
        dof.mid_speed = end[dof.q_index] - start[dof.q_index]
    for index in mechanism.turning_bodies:
        x, y, z = turning_dofs(mechanism.bodies[index])
        turn = rotation_between(quaternion_at(start, x.q_index - 1), quaternion_at(end, x.q_index - 1))
        x.mid_speed, y.mid_speed, z.mid_speed = turn.x, turn.y, turn.z


@stage
def go_along(world: World, start: Table[float], share: float) -> None:
    """Set `q` to where those speeds lead from `start` in this time."""
    for index in range(len(start)):
        world.q[index] = start[index]
    for dof in world.mechanisms[0].dofs:
        dof.displacement = share * dof.mid_speed
    displace(world, world.mechanisms[0], True)


@stage
def is_edge_free(world: World, start: Table[float], end: Table[float]) -> bool:
    """If it is not, set `culprit` and `share`. Those are −1 if shapes slide so closely that the queue runs out."""
    scene, search, queue = world.scene, world.search, world.search.queue
    aim_along(world, start, end)
    queue[0], queue[1], queue[2] = -1, 0, search.pair_count
    for index in range(search.pair_count):
        queue[_HEADER + index] = index
    head, tail = 0, _HEADER + search.pair_count
    while head < tail:
        level, place, pairs = queue[head] + 1, queue[head + 1], part(queue, head + _HEADER, queue[head + 2])
        head, half = head + _HEADER + len(pairs), 0.5 / (1 << level)
        if tail + 2 * (_HEADER + len(pairs)) > len(queue) or level > _DEEPEST:
            search.culprit, search.share = -1, -1.0
            return False
        for own in range(2 * place, 2 * place + (2 if level else 1)):
            search.share, scene.moment = (2 * own + 1) * half, scene.moment + 1
            go_along(world, start, search.share)
            forward_kinematics(world, world.mechanisms[0])
            count = _sift(world, pairs, half, part(queue, tail + _HEADER, len(pairs)))
            if count < 0:
                return False
            if count:
                queue[tail], queue[tail + 1], queue[tail + 2], tail = level, own, count, tail + _HEADER + count
    return True


@kernel
def _place(world: World, geom: Geom) -> None:
    """What no joint moves stays where `place_geoms` left it."""
    if geom.placed_at != world.scene.moment and geom.body.last_dof.index >= 0:
        geom.pose, geom.placed_at = world_pose(geom.body, geom.frame), world.scene.moment


@stage
def _sift(world: World, pairs: Table[int], half: float, unclear: Table[int]) -> int:
    """Write the pairs that are not clear for so long before and after now, and return how many; −1 if one collides."""
    scene, search, count = world.scene, world.search, 0
    moved, reference, sweep, farthest = -1, world.ground, Sweep(world.gravity, world.gravity, 0.0), 0.0
    for pair in pairs:
        small, large = scene.geoms[search.pairs[2 * pair]], scene.geoms[search.pairs[2 * pair + 1]]
        _place(world, large)
        if small.index != moved or large.body is not reference:
            _place(world, small)
            moved, reference, sweep = small.index, large.body, _sweep(small, large, half)
            farthest = norm(sweep.shift) + norm(sweep.turn) + sweep.stray
        margin = margin_of(world, pair)
        offset, least = offset_from_box(small, large), least_gap(margin, small, large)
        reach = small.solid.radius + large.solid.rounding + margin + farthest
        if farthest == 0.0 or dot(offset, offset) > reach * reach:
            continue
        gap, axis = gap_between_boxes(small, large, offset)
        if gap - _closing(sweep, axis) > margin:
            continue
        small.solid.pose, large.solid.pose = small.pose, large.pose
        gap, axis = gap_between_solids(scene.scratch, small.solid, large.solid, least, margin + farthest)
        if gap < least:
            search.culprit = pair
            return -1
        # Without this slack of one more tolerance, halving would never end where shapes graze.
        if gap - (_closing(sweep, axis) if dot(axis, axis) else farthest) < 2.0 * least - margin:
            unclear[count], count = pair, count + 1
    return count


@formula
def _closing(sweep: Sweep, axis: Vec3) -> float:
    return abs(dot(sweep.shift, axis)) + norm(cross(sweep.turn, axis)) + sweep.stray


@stage
def _sweep(small: Geom, large: Geom, half: float) -> Sweep:
    """If joints turn by w in all and move a point by s in all, it strays from its tangent by under 2s(eʷ − 1 − w)/w."""
    motion, radius = relative_motion(small, large, False)
    one, other, turned, moved = small.body.last_dof, large.body.last_dof, 0.0, 0.0
    while one is not other:
        is_other = other.index >= one.index
        dof, body = (other, large.body) if is_other else (one, small.body)
        angle = norm(dof.axis.angular) * abs(dof.mid_speed) * half
        lever = norm(point_velocity(dof.axis, small.pose.position - body.anchor.origin))
        turned, moved = turned + angle, moved + lever * abs(dof.mid_speed) * half + angle * radius
        one, other = (one, other.parent) if is_other else (one.parent, other)
    stray = moved * turned * (1.0 + turned) if turned < 3.0 else 1e100
    return Sweep(motion.linear * (half if moved else 0.0), motion.angular * (radius * half if moved else 0.0), stray)
