"""A convex solid against all triangles of a mesh. The work is done in the mesh's frame."""

from robosim.kernels.collision.narrow.bvh import (
    cast_at_triangles,
    enter,
    is_leaf,
    leave,
    triangles_in,
)
from robosim.kernels.collision.narrow.dispatch import collide
from robosim.kernels.collision.narrow.interior import expel
from robosim.kernels.collision.narrow.manifold import add_point
from robosim.kernels.collision.narrow.pairs import add_to_manifold
from robosim.kernels.collision.narrow.patches import keep_patches, moved_point, note_points
from robosim.kernels.collision.narrow.reach import UNKNOWN, Reach, gap_to_box, gap_to_triangle
from robosim.kernels.collision.narrow.shapes import separation, support
from robosim.kernels.collision.narrow.triangle import collide_triangle, take_triangle
from robosim.kernels.language import has, kernel, optional_stage, stage
from robosim.kernels.math.algebra import (
    ZERO,
    Pose,
    Vec3,
    Z,
    inverse_rotate,
    norm,
    relative,
    transform_point,
)
from robosim.kernels.math.spatial import Spatial, point_velocity
from robosim.kernels.records.solids import NarrowPhaseScratch, Solid, Triangle
from robosim.tables.kinds import GeomKind

SLOW = 0.25  # What travels less than this share of its thickness cannot pass a wall, even if it is turned aside.


@optional_stage(has(Triangle))
def collide_mesh(
    scratch: NarrowPhaseScratch, mesh: Solid, solid: Solid, margin: float, margin_factor: float, base_margin: float
) -> None:
    """Do what `find_manifold` does for convex pairs."""
    pose, motion, R = solid.pose, scratch.motion, mesh.pose.rotation
    lever = pose.position - (mesh if mesh.radius < solid.radius else solid).pose.position
    solid.pose = relative(mesh.pose, pose)
    scratch.motion = Spatial(inverse_rotate(R, motion.angular), inverse_rotate(R, point_velocity(motion, lever)))
    reach = Reach(margin, ZERO)
    if margin < SLOW * solid.inner_radius + base_margin:
        spin = inverse_rotate(pose.rotation, motion.angular)
        is_turned = solid.kind == GeomKind.CAPSULE or solid.kind == GeomKind.CYLINDER  # As on a lathe.
        turn = margin_factor * norm(Vec3(spin.x, spin.y, 0.0 if is_turned else spin.z))
        swing = turn * (solid.radius - solid.rounding)
        reach = Reach(min(swing + base_margin, margin), scratch.motion.linear * margin_factor)
    scratch.gathered_count = 0
    clearance = _unearth(scratch, mesh, solid)
    if not scratch.gathered_count:
        clearance = _gather(scratch, mesh, solid, reach, margin)
    keep_patches(scratch, mesh, solid)
    solid.pose, scratch.motion, scratch.clearance = pose, motion, clearance
    _into_world(scratch, mesh.pose)


@optional_stage(has(Triangle))
def approach_mesh(scratch: NarrowPhaseScratch, mesh: Solid, solid: Solid, margin: float) -> None:
    """Set `clearance` and, if that is within the margin, the `manifold` of the nearest triangle."""
    pose, node, trail = solid.pose, 1, 1
    solid.pose, scratch.gathered_count, scratch.manifold_size = relative(mesh.pose, pose), 0, 0
    least = min(_unearth(scratch, mesh, solid), margin)
    keep_patches(scratch, mesh, solid)
    while node:
        box = mesh.nodes[node]
        if gap_to_box(mesh, box, solid, Reach(max(least, 0.0), ZERO)) == UNKNOWN:
            if not is_leaf(mesh, node):
                node, trail = enter(mesh, node, trail, box.pose.position - solid.pose.position)
                continue
            for triangle in triangles_in(mesh, node):
                take_triangle(scratch, mesh, solid, triangle.corners)
                normal = -collide(scratch, solid, scratch.triangle, least)
                if scratch.point_count and scratch.clearance < least:
                    least, scratch.manifold_size = scratch.clearance, 0
                    add_to_manifold(scratch, min(mesh.slop, solid.slop), normal)
        node, trail = leave(node, trail)
    solid.pose, scratch.clearance = pose, least
    _into_world(scratch, mesh.pose)


@kernel
def _into_world(scratch: NarrowPhaseScratch, pose: Pose) -> None:
    for index in range(scratch.manifold_size):
        own = scratch.manifold[index]
        scratch.manifold[index] = moved_point(own, transform_point(pose, own.position), pose.rotation @ own.normal)


@stage
def _unearth(scratch: NarrowPhaseScratch, mesh: Solid, solid: Solid) -> float:
    """If the solid's centre is under a terrain or in a shell, gather a point that lifts it out. Return that gap."""
    if mesh.has_interior:
        return expel(scratch, mesh, solid)
    if not mesh.is_terrain or solid.pose.position.z < -mesh.size.z:
        return UNKNOWN
    hit = cast_at_triangles(mesh, solid.pose.position, Z, UNKNOWN)[1]
    if hit < 0:
        return UNKNOWN
    up = -take_triangle(scratch, mesh, solid, mesh.triangles[hit].corners)
    up = -up if up.z < 0.0 else up
    gap = separation(scratch.triangle, solid, up) - mesh.rounding - solid.rounding
    scratch.point_count = 0
    add_point(scratch, solid.pose.position + support(solid, -up) - up * (solid.rounding + gap), up, gap)
    note_points(scratch, mesh, solid, up)
    return gap


@kernel
def _gather(scratch: NarrowPhaseScratch, mesh: Solid, solid: Solid, reach: Reach, margin: float) -> float:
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
                    facing = take_triangle(scratch, mesh, solid, triangle.corners)
                    note_points(scratch, mesh, solid, collide_triangle(scratch, mesh, solid, facing, margin))
        clearance = min(clearance, gap)
        node, trail = leave(node, trail)
    return clearance
