"""A convex solid against all triangles of a mesh. The work is done in the mesh's frame."""

from robosim.kernels.collision.narrow.boxes import (
    cast_at_triangles,
    enter,
    is_leaf,
    leave,
    triangles_in,
)
from robosim.kernels.collision.narrow.manifold import add_point
from robosim.kernels.collision.narrow.pairs import add_touches
from robosim.kernels.collision.narrow.patches import keep_patches, moved_touch, note_points
from robosim.kernels.collision.narrow.reach import UNKNOWN, Reach, gap_to_box, gap_to_triangle
from robosim.kernels.collision.narrow.shapes import separation, support
from robosim.kernels.collision.narrow.touching import touch
from robosim.kernels.collision.narrow.triangle import take_triangle, touch_triangle
from robosim.kernels.language import has, kernel, optional_stage, stage
from robosim.kernels.math.algebra import (
    ZERO,
    Pose,
    Vec3,
    Z,
    norm,
    place,
    relative,
    unrotate,
)
from robosim.kernels.math.spatial import Spatial, point_velocity
from robosim.kernels.records.solids import Bench, Solid, Triangle
from robosim.tables.kinds import GeomKind

SLOW = 0.25  # What travels less than this share of its thickness cannot pass a wall, even if it is turned aside.


@optional_stage(has(Triangle))
def touch_mesh(bench: Bench, mesh: Solid, solid: Solid, margin: float, haste: float, cushion: float) -> None:
    """Do what `find_touches` does for convex pairs."""
    pose, motion, R = solid.pose, bench.motion, mesh.pose.rotation
    lever = pose.position - (mesh if mesh.radius < solid.radius else solid).pose.position
    solid.pose = relative(mesh.pose, pose)
    bench.motion = Spatial(unrotate(R, motion.angular), unrotate(R, point_velocity(motion, lever)))
    reach = Reach(margin, ZERO)
    if margin < SLOW * solid.inner_radius + cushion:
        spin = unrotate(pose.rotation, motion.angular)
        is_turned = solid.kind == GeomKind.CAPSULE or solid.kind == GeomKind.CYLINDER  # As on a lathe.
        turn = haste * norm(Vec3(spin.x, spin.y, 0.0 if is_turned else spin.z))
        swing = turn * (solid.radius - solid.rounding)
        reach = Reach(min(swing + cushion, margin), bench.motion.linear * haste)
    bench.gathered_count = 0
    clearance = _unearth(bench, mesh, solid)
    if not bench.gathered_count:
        clearance = _gather(bench, mesh, solid, reach, margin)
    keep_patches(bench, mesh, solid)
    solid.pose, bench.motion, bench.clearance = pose, motion, clearance
    _into_world(bench, mesh.pose)


@optional_stage(has(Triangle))
def approach_mesh(bench: Bench, mesh: Solid, solid: Solid, margin: float) -> None:
    """Set `clearance` and, if that is within the margin, the `touches` of the nearest triangle."""
    pose, node, trail = solid.pose, 1, 1
    solid.pose, bench.gathered_count, bench.touch_count = relative(mesh.pose, pose), 0, 0
    least = min(_unearth(bench, mesh, solid), margin)
    keep_patches(bench, mesh, solid)
    while node:
        box = mesh.nodes[node]
        if gap_to_box(mesh, box, solid, Reach(max(least, 0.0), ZERO)) == UNKNOWN:
            if not is_leaf(mesh, node):
                node, trail = enter(mesh, node, trail, box.pose.position - solid.pose.position)
                continue
            for triangle in triangles_in(mesh, node):
                take_triangle(bench, mesh, solid, triangle.corners)
                normal = -touch(bench, solid, bench.triangle, least)
                if bench.point_count and bench.clearance < least:
                    least, bench.touch_count = bench.clearance, 0
                    add_touches(bench, min(mesh.slop, solid.slop), normal)
        node, trail = leave(node, trail)
    solid.pose, bench.clearance = pose, least
    _into_world(bench, mesh.pose)


@kernel
def _into_world(bench: Bench, pose: Pose) -> None:
    for index in range(bench.touch_count):
        own = bench.touches[index]
        bench.touches[index] = moved_touch(own, place(pose, own.position), pose.rotation @ own.normal)


@stage
def _unearth(bench: Bench, mesh: Solid, solid: Solid) -> float:
    """If the solid's centre is under a terrain's top, gather a touch that lifts it out. Return that gap."""
    if not mesh.is_terrain or solid.pose.position.z < -mesh.size.z:
        return UNKNOWN
    hit = cast_at_triangles(mesh, solid.pose.position, Z, UNKNOWN)[1]
    if hit < 0:
        return UNKNOWN
    up = -take_triangle(bench, mesh, solid, mesh.triangles[hit].corners)
    up = -up if up.z < 0.0 else up
    gap = separation(bench.triangle, solid, up) - mesh.rounding - solid.rounding
    bench.point_count = 0
    add_point(bench, solid.pose.position + support(solid, -up) - up * (solid.rounding + gap), up, gap)
    note_points(bench, mesh, solid, up)
    return gap


@kernel
def _gather(bench: Bench, mesh: Solid, solid: Solid, reach: Reach, margin: float) -> float:
    """Gather the points of all triangles within reach, and return a gap that the pair has at least."""
    node, trail, clearance = 1, 1, UNKNOWN
    while node:
        gap = gap_to_box(mesh, mesh.nodes[node], solid, reach)
        if gap == UNKNOWN and not is_leaf(mesh, node):
            node, trail = 2 * node, 2 * trail
            continue
        if gap == UNKNOWN:
            for triangle in triangles_in(mesh, node):
                least, is_near = gap_to_triangle(mesh, triangle.corners, solid, reach)
                gap = min(gap, least)
                if is_near:
                    facing = take_triangle(bench, mesh, solid, triangle.corners)
                    note_points(bench, mesh, solid, touch_triangle(bench, mesh, solid, facing, margin))
        clearance = min(clearance, gap)
        node, trail = leave(node, trail)
    return clearance
