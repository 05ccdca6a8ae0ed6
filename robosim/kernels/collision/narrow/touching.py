"""The points at which a pair of solids touches, or will within the step."""

from robosim.kernels.collision.narrow.convex import touch_convex
from robosim.kernels.collision.narrow.manifold import deepest_point
from robosim.kernels.collision.narrow.planes import touch_plane
from robosim.kernels.collision.narrow.round_pairs import touch_round, touch_sphere_box
from robosim.kernels.language import kernel, stage
from robosim.kernels.math.algebra import Pose, Vec3, dot
from robosim.kernels.math.spatial import Spatial, point_velocity
from robosim.kernels.records.solids import Bench, Solid
from robosim.tables.kinds import GeomKind

_ADVANCES = 8
GRAZE = 2.0  # In slops: a hit that goes no deeper is none.


@kernel
def has_closed_form(first: Solid, second: Solid) -> bool:
    is_sphere_box = first.kind == GeomKind.SPHERE and second.kind == GeomKind.BOX
    return first.kind <= GeomKind.PLANE or second.kind <= GeomKind.CAPSULE or is_sphere_box


@stage
def touch(bench: Bench, first: Solid, second: Solid, margin: float) -> Vec3:
    """Set `clearance` and, if it is within the margin, the points; return the normal. The lower kind comes first."""
    bench.point_count = 0
    if not has_closed_form(first, second):
        return touch_convex(bench, first, second, margin)
    if first.kind == GeomKind.PLANE:
        return touch_plane(bench, first, second, margin)
    if second.kind <= GeomKind.CAPSULE:
        return touch_round(bench, first, second, margin)
    return touch_sphere_box(bench, first, second, margin)


@kernel
def touch_in_motion(bench: Bench, first: Solid, second: Solid, margin: float, motion: Spatial) -> Vec3:
    """Do `touch`, but take a pair that is about to hit at the moment when it does. `motion` is as the bench's."""
    normal = touch(bench, first, second, margin)
    if bench.point_count and first.kind != GeomKind.PLANE:
        deepest, graze = deepest_point(bench, 0.0), GRAZE * min(first.slop, second.slop)
        gap, center = bench.gaps[deepest], (first if first.radius < second.radius else second).pose.position
        if gap > -graze > gap + dot(point_velocity(motion, bench.points[deepest] - center), normal):
            normal = _advance(bench, first, second, normal, motion.linear)
    return normal


@stage
def _advance(bench: Bench, first: Solid, second: Solid, normal: Vec3, travel: Vec3) -> Vec3:
    """Move the second solid from plane to plane along its travel, until it hits or has a plane that lets it pass.

    The plane between the present nearest points is a wall that is not there when a body glides past an edge.
    """
    pose, graze, start_gap, share = second.pose, GRAZE * min(first.slop, second.slop), bench.clearance, 0.0
    for _ in range(_ADVANCES):
        closing = -dot(travel, normal)
        if bench.clearance < -graze or not bench.clearance - (1.0 - share) * closing < -graze:
            break
        share = min(share + (bench.clearance + 1.5 * graze) / closing, 1.0)
        second.pose = Pose(pose.rotation, pose.position + travel * share)
        normal = touch(bench, first, second, 1e100)
    second.pose, bench.clearance = pose, start_gap
    for index in range(bench.point_count):
        bench.gaps[index] = max(bench.gaps[index] - share * dot(travel, normal), min(start_gap, 0.0))
        if second.radius < first.radius:  # The point stays with the smaller, on which its lever matters more.
            bench.points[index] -= travel * share
    return normal
