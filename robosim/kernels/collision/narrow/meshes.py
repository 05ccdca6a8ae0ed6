"""A convex solid against all triangles of a mesh. The work is done in the mesh's frame."""

from robosim.kernels.collision.narrow.bvh import (
    cast_at_triangles,
    corners_of,
    enter,
    is_leaf,
    leave,
    triangles_in,
)
from robosim.kernels.collision.narrow.dispatch import collide
from robosim.kernels.collision.narrow.gjk import gjk_direction
from robosim.kernels.collision.narrow.height_fields import (
    cell_at,
    cell_heights,
    cell_triangle,
    is_over_grid,
    plane_of_cells,
    top_at,
)
from robosim.kernels.collision.narrow.interior import push_out_of_shell
from robosim.kernels.collision.narrow.manifold import add_point
from robosim.kernels.collision.narrow.pairs import add_to_manifold
from robosim.kernels.collision.narrow.patches import keep_patches, moved_point, note_points
from robosim.kernels.collision.narrow.planes import collide_plane
from robosim.kernels.collision.narrow.reach import UNKNOWN, Reach, gap_to_box, gap_to_triangle
from robosim.kernels.collision.narrow.shapes import separation, support, upright_extent
from robosim.kernels.collision.narrow.triangle import collide_triangle, take_triangle
from robosim.kernels.language import clamp, has, kernel, optional_stage, stage
from robosim.kernels.math.algebra import (
    ZERO,
    Mat3,
    Pose,
    Vec3,
    Z,
    inverse_rotate,
    norm,
    relative,
    transform_point,
    unit,
)
from robosim.kernels.math.spatial import Spatial, point_velocity
from robosim.kernels.records.solids import GridPoint, NarrowPhaseScratch, Solid, Triangle
from robosim.tables.kinds import GeomKind

SLOW = 0.25  # What travels less than this share of its thickness cannot pass a wall, even if it is turned aside.
_MOST_CELLS = 400  # Over more of a height field, the tree is quicker: it has level parts merged.


@optional_stage(has(Triangle))
def collide_mesh(
    scratch: NarrowPhaseScratch, mesh: Solid, solid: Solid, margin: float, margin_factor: float, base_margin: float
) -> None:
    """Do what `find_manifold` does for convex pairs."""
    scratch.clearance, scratch.manifold_size = gap_to_hull(scratch, mesh, solid)[0], 0
    if scratch.clearance > margin:
        return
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
    clearance = _lift_out(scratch, mesh, solid)
    if not scratch.gathered_count:
        clearance = _gather_cells(scratch, mesh, solid, reach, margin) if len(mesh.grid) else UNKNOWN
        if clearance == UNKNOWN:
            clearance = _gather(scratch, mesh, solid, reach, margin)
    keep_patches(scratch, mesh, solid)
    solid.pose, scratch.motion, scratch.clearance = pose, motion, clearance
    _into_world(scratch, mesh.pose)


@optional_stage(has(Triangle))
def gap_to_hull(scratch: NarrowPhaseScratch, mesh: Solid, solid: Solid) -> tuple[float, Vec3]:
    """Return a gap that the solid has at least, and its axis from the mesh. Outside the hull, no triangle is needed."""
    axis = unit(gjk_direction(scratch, mesh, solid, 1.0)) if mesh.support_map_cells else ZERO
    return separation(mesh, solid, axis) - mesh.rounding - solid.rounding if norm(axis) > 0.5 else -UNKNOWN, axis


@optional_stage(has(Triangle))
def approach_mesh(scratch: NarrowPhaseScratch, mesh: Solid, solid: Solid, margin: float, floor: float) -> None:
    """Set `clearance` and, if that is within the margin, the `manifold` of the nearest triangle.

    The search ends at the first gap below `floor`.
    """
    pose, node, trail = solid.pose, 1, 1
    solid.pose, scratch.gathered_count, scratch.manifold_size = relative(mesh.pose, pose), 0, 0
    least = min(_lift_out(scratch, mesh, solid), margin)
    keep_patches(scratch, mesh, solid)
    while node and least >= floor:
        box = mesh.nodes[node]
        if gap_to_box(mesh, box, solid, Reach(max(least, 0.0), ZERO)) == UNKNOWN:
            if not is_leaf(mesh, node):
                node, trail = enter(mesh, node, trail, box.pose.position - solid.pose.position)
                continue
            for triangle in triangles_in(mesh, node):
                if least < floor or not gap_to_triangle(mesh, triangle.corners, solid, Reach(max(least, 0.0), ZERO))[1]:
                    continue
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
def _lift_out(scratch: NarrowPhaseScratch, mesh: Solid, solid: Solid) -> float:
    """If the solid's centre is under a terrain or in a shell, gather a point that lifts it out. Return that gap."""
    if mesh.has_interior:
        return push_out_of_shell(scratch, mesh, solid)
    if not len(mesh.grid) or solid.pose.position.z < -mesh.size.z:
        return UNKNOWN
    hit = cast_at_triangles(mesh, solid.pose.position, Z, UNKNOWN)[1]
    if hit < 0:
        return UNKNOWN
    up = -take_triangle(scratch, mesh, solid, corners_of(mesh, hit))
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
                gap = min(gap, _gather_triangle(scratch, mesh, solid, triangle.corners, reach, margin))
        clearance = min(clearance, gap)
        node, trail = leave(node, trail)
    return clearance


@optional_stage(has(GridPoint))
def _gather_cells(scratch: NarrowPhaseScratch, field: Solid, solid: Solid, reach: Reach, margin: float) -> float:
    """Do `_gather` for a solid over a height field's top, or return `UNKNOWN` if that is the tree's job."""
    center, rounding, cell = solid.pose.position, solid.rounding + field.rounding, field.cell
    extent = upright_extent(solid.pose, solid.size) + Vec3(rounding, rounding, rounding)
    bottom = center.z + support(solid, -Z).z - rounding
    if bottom - field.size.z > margin + cell.x:
        return bottom - field.size.z
    # What is well above the ground looks farther around, so that it need not look again soon.
    clearance = margin + clamp(0.5 * (bottom - top_at(field, center)[0]), solid.slop, min(cell.x, cell.y))
    first_column, first_row = cell_at(field, center.x - extent.x - clearance, center.y - extent.y - clearance)
    last_column, last_row = cell_at(field, center.x + extent.x + clearance, center.y + extent.y + clearance)
    count = (last_column - first_column + 1) * (last_row - first_row + 1)
    if count > _MOST_CELLS or not is_over_grid(field, center, max(extent.x, extent.y) + clearance):
        return UNKNOWN
    is_flat, plane = plane_of_cells(field, first_column, first_row, last_column, last_row)
    if is_flat:
        scratch.triangle.pose, scratch.point_count = plane, 0
        normal = collide_plane(scratch, scratch.triangle, solid, margin)
        note_points(scratch, field, solid, normal)
        return min(scratch.clearance, clearance)
    for row in range(first_row, last_row + 1):
        across = abs((row + 0.5) * cell.y - field.size.y - center.y) - 0.5 * cell.y - extent.y
        for column in range(first_column, last_column + 1):
            along = abs((column + 0.5) * cell.x - field.size.x - center.x) - 0.5 * cell.x - extent.x
            gap = max(along, across, bottom - max(cell_heights(field, column, row)))
            if gap > margin:
                clearance = min(gap, clearance)
                continue
            for half in range(2):
                corners = cell_triangle(field, column, row, half)
                clearance = min(_gather_triangle(scratch, field, solid, corners, reach, margin), clearance)
    return clearance


@kernel
def _gather_triangle(
    scratch: NarrowPhaseScratch, mesh: Solid, solid: Solid, corners: Mat3, reach: Reach, margin: float
) -> float:
    least, is_near = gap_to_triangle(mesh, corners, solid, reach)
    if is_near:
        facing = take_triangle(scratch, mesh, solid, corners)
        note_points(scratch, mesh, solid, collide_triangle(scratch, mesh, solid, facing, margin))
    return least
