"""The points at which a pair of solids touches, or will within the step."""

from robosim.kernels.collision.narrow.convex import collide_convex
from robosim.kernels.collision.narrow.manifold import deepest_point
from robosim.kernels.collision.narrow.planes import collide_plane
from robosim.kernels.collision.narrow.round_pairs import collide_capsules, collide_sphere_box, collide_sphere_triangle
from robosim.kernels.language import kernel, stage
from robosim.kernels.math.algebra import Pose, Vec3, dot
from robosim.kernels.math.spatial import Spatial, point_velocity
from robosim.kernels.records.solids import NarrowPhaseScratch, Solid
from robosim.tables.kinds import GeomKind

_ADVANCES = 8
GRAZE = 2.0  # In slops: a hit that goes no deeper is none.


@kernel
def has_closed_form(first: Solid, second: Solid) -> bool:
    is_sphere_box = first.kind == GeomKind.SPHERE and second.kind == GeomKind.BOX
    return first.kind <= GeomKind.PLANE or second.kind <= GeomKind.CAPSULE or is_sphere_box


@stage
def collide(scratch: NarrowPhaseScratch, first: Solid, second: Solid, margin: float) -> Vec3:
    """Set `clearance` and, if it is within the margin, the points; return the normal. The lower kind comes first."""
    scratch.point_count = 0
    if first.kind == GeomKind.SPHERE and second.kind == GeomKind.TRIANGLE:
        return collide_sphere_triangle(scratch, first, second, margin)
    if not has_closed_form(first, second):
        return collide_convex(scratch, first, second, margin)
    if first.kind == GeomKind.PLANE:
        return collide_plane(scratch, first, second, margin)
    if second.kind <= GeomKind.CAPSULE:
        return collide_capsules(scratch, first, second, margin)
    return collide_sphere_box(scratch, first, second, margin)


@kernel
def collide_in_motion(scratch: NarrowPhaseScratch, first: Solid, second: Solid, margin: float, motion: Spatial) -> Vec3:
    """Do `collide`, but take a pair that is about to hit at the moment when it does. `motion` is as the scratch's."""
    normal = collide(scratch, first, second, margin)
    if scratch.point_count and first.kind != GeomKind.PLANE:
        deepest, graze = deepest_point(scratch, 0.0), GRAZE * min(first.slop, second.slop)
        gap, center = scratch.gaps[deepest], (first if first.radius < second.radius else second).pose.position
        if gap > -graze > gap + dot(point_velocity(motion, scratch.points[deepest] - center), normal):
            normal = _advance(scratch, first, second, normal, motion.linear)
    return normal


@stage
def _advance(scratch: NarrowPhaseScratch, first: Solid, second: Solid, normal: Vec3, travel: Vec3) -> Vec3:
    """Move the second solid from plane to plane along its travel, until it hits or has a plane that lets it pass.

    The plane between the present nearest points is a wall that is not there when a body glides past an edge.
    """
    pose, graze, start_gap, share = second.pose, GRAZE * min(first.slop, second.slop), scratch.clearance, 0.0
    for _ in range(_ADVANCES):
        closing = -dot(travel, normal)
        if scratch.clearance < -graze or not scratch.clearance - (1.0 - share) * closing < -graze:
            break
        share = min(share + (scratch.clearance + 1.5 * graze) / closing, 1.0)
        second.pose = Pose(pose.rotation, pose.position + travel * share)
        normal = collide(scratch, first, second, 1e100)
    second.pose, scratch.clearance = pose, start_gap
    for index in range(scratch.point_count):
        scratch.gaps[index] = max(scratch.gaps[index] - share * dot(travel, normal), min(start_gap, 0.0))
        if second.radius < first.radius:  # The point stays with the smaller, on which its lever matters more.
            scratch.points[index] -= travel * share
    return normal
