"""The points at which a pair of geoms touches, or will within the step."""

from robosim.kernels.collision.convex import touch_convex
from robosim.kernels.collision.manifold import deepest_point
from robosim.kernels.collision.planes import touch_plane
from robosim.kernels.collision.round_pairs import touch_round, touch_sphere_box
from robosim.kernels.language import kernel, stage
from robosim.kernels.math.algebra import Pose, Vec3, dot
from robosim.kernels.math.spatial import point_velocity
from robosim.kernels.records.scene import Geom, Scene
from robosim.tables.kinds import GeomKind

_ADVANCES = 8
_GRAZE = 2.0  # In slops: a hit that goes no deeper is none.


@kernel
def in_order(one: Geom, other: Geom) -> tuple[Geom, Geom]:
    return (one, other) if (one.kind, one.index) < (other.kind, other.index) else (other, one)


@kernel
def has_closed_form(first: Geom, second: Geom) -> bool:
    is_sphere_box = first.kind == GeomKind.SPHERE and second.kind == GeomKind.BOX
    return first.kind == GeomKind.PLANE or second.kind <= GeomKind.CAPSULE or is_sphere_box


@stage
def touch(scene: Scene, first: Geom, second: Geom, margin: float) -> Vec3:
    """Set `scene.clearance` and, if it is within the margin, the points of geoms `in_order`. Return the normal."""
    scene.point_count = 0
    if not has_closed_form(first, second):
        return touch_convex(scene, first, second, margin)
    if first.kind == GeomKind.PLANE:
        return touch_plane(scene, first, second, margin)
    if second.kind <= GeomKind.CAPSULE:
        return touch_round(scene, first, second, margin)
    return touch_sphere_box(scene, first, second, margin)


@kernel
def touch_in_motion(scene: Scene, first: Geom, second: Geom, margin: float, dt: float) -> Vec3:
    """Do `touch`, but take a pair that is about to hit at the moment when it does."""
    normal = touch(scene, first, second, margin)
    if scene.point_count and first.kind != GeomKind.PLANE:
        deepest, graze = deepest_point(scene, 0.0), _GRAZE * min(first.slop, second.slop)
        gap = scene.gaps[deepest]
        if gap > -graze > gap + dt * dot(_relative_velocity(first, second, scene.points[deepest]), normal):
            center = (first if first.radius < second.radius else second).pose.position
            normal = _advance(scene, first, second, normal, _relative_velocity(first, second, center) * dt)
    return normal


@kernel
def _relative_velocity(first: Geom, second: Geom, point: Vec3) -> Vec3:
    a, b = first.body, second.body
    return point_velocity(b.velocity, point - b.anchor.origin) - point_velocity(a.velocity, point - a.anchor.origin)


@stage
def _advance(scene: Scene, first: Geom, second: Geom, normal: Vec3, travel: Vec3) -> Vec3:
    """Move the second geom from plane to plane along its travel, until it hits or has a plane that lets it pass.

    The plane between the present nearest points is a wall that is not there when a body glides past an edge.
    """
    pose, graze, start_gap, share = second.pose, _GRAZE * min(first.slop, second.slop), scene.clearance, 0.0
    for _ in range(_ADVANCES):
        closing = -dot(travel, normal)
        if scene.clearance < -graze or not scene.clearance - (1.0 - share) * closing < -graze:
            break
        share = min(share + (scene.clearance + 1.5 * graze) / closing, 1.0)
        second.pose = Pose(pose.rotation, pose.position + travel * share)
        normal = touch(scene, first, second, 1e100)
    second.pose, scene.clearance = pose, start_gap
    for index in range(scene.point_count):
        scene.gaps[index] = max(scene.gaps[index] - share * dot(travel, normal), min(start_gap, 0.0))
        if second.radius < first.radius:  # The point stays with the smaller, on which its lever matters more.
            scene.points[index] -= travel * share
    return normal
