"""The inside of a mesh's closed shells, which is solid. All is in the mesh's frame."""

from robosim.kernels.collision.narrow.bvh import (
    cast_at_triangles,
    enter,
    is_leaf,
    leave,
    offset_from_triangle,
    through_box,
    triangles_in,
    within,
)
from robosim.kernels.collision.narrow.manifold import add_point
from robosim.kernels.collision.narrow.patches import note_points
from robosim.kernels.collision.narrow.reach import UNKNOWN
from robosim.kernels.collision.narrow.shapes import support
from robosim.kernels.language import has, kernel, optional_stage, stage
from robosim.kernels.math.algebra import Vec3, X, Y, Z, columns, cross, dot, inverse_rotate, norm, unit
from robosim.kernels.records.solids import NarrowPhaseScratch, Solid

# Most things lie on top of a mesh, so a ray upwards is soon out. It is askew, so that it meets no edge of a grid.
_UPWARDS = Vec3(0.0137035999, 0.0271828183, 1.0)
_MOST_CROSSINGS = 16


@optional_stage(has(Solid, "has_interior"))
def push_out_of_shell(scratch: NarrowPhaseScratch, mesh: Solid, solid: Solid) -> float:
    """If the solid's centre is inside, gather a point that moves it out by the shortest way. Return that gap."""
    center = solid.pose.position
    if not _encloses(mesh, center):
        return UNKNOWN
    way = _way_out(mesh, center)
    if norm(way) < mesh.slop:
        return UNKNOWN
    normal = unit(way)
    gap = dot(support(solid, -normal), normal) - norm(way) - mesh.rounding - solid.rounding
    scratch.point_count = 0
    add_point(scratch, center + support(solid, -normal) - normal * (solid.rounding + gap), normal, gap)
    note_points(scratch, mesh, solid, normal)
    return gap


@stage
def _encloses(mesh: Solid, point: Vec3) -> bool:
    """Say whether a ray leaves the shells more often than it enters them. A shell that faces inwards is a room."""
    node, trail, winding = 1, 1, 0
    if norm(point - within(point, mesh.size)) > 0.0:
        return False
    while node:
        box = mesh.nodes[node]
        R = box.pose.rotation
        near, far = through_box(inverse_rotate(R, point - box.pose.position), inverse_rotate(R, _UPWARDS), box.size)
        if max(near, 0.0) <= far:
            if not is_leaf(mesh, node):
                node, trail = 2 * node, 2 * trail
                continue
            for triangle in triangles_in(mesh, node):
                a, b, c = columns(triangle.corners)
                winding += _crossing(a - point, b - point, c - point) if triangle.is_in_shell else 0
        node, trail = leave(node, trail)
    return winding > 0


@kernel
def _crossing(a: Vec3, b: Vec3, c: Vec3) -> int:
    """Return 1 if the ray from the origin goes through a triangle from behind, −1 if from the front, and else 0."""
    volume = dot(a, cross(b, c))
    x, y, z = dot(cross(a, b), _UPWARDS), dot(cross(b, c), _UPWARDS), dot(cross(c, a), _UPWARDS)
    return 1 if min(volume, x, y, z) > 0.0 else -1 if max(volume, x, y, z) < 0.0 else 0


@kernel
def _way_out(mesh: Solid, point: Vec3) -> Vec3:
    """Where shells overlap, the nearest triangle may be buried. The shortest way along an axis is then taken."""
    way = _way_to_surface(mesh, point)
    if not _encloses(mesh, point + way + unit(way) * mesh.slop):
        return way
    shortest = UNKNOWN
    for axis in (Z, X, Y, -X, -Y, -Z):
        distance = _depth_along(mesh, point, axis)
        if distance < shortest:
            way, shortest = axis * distance, distance
    return way


@kernel
def _way_to_surface(mesh: Solid, point: Vec3) -> Vec3:
    node, trail, nearest, least = 1, 1, Z, UNKNOWN
    while node:
        box = mesh.nodes[node]
        seen = inverse_rotate(box.pose.rotation, point - box.pose.position)
        if norm(seen - within(seen, box.size)) < least:
            if not is_leaf(mesh, node):
                node, trail = enter(mesh, node, trail, box.pose.position - point)
                continue
            for triangle in triangles_in(mesh, node):
                offset = offset_from_triangle(triangle.corners, point)
                if triangle.is_in_shell and norm(offset) < least:
                    nearest, least = -offset, norm(offset)
        node, trail = leave(node, trail)
    return nearest


@stage
def _depth_along(mesh: Solid, point: Vec3, direction: Vec3) -> float:
    depth = 0.0
    for _ in range(_MOST_CROSSINGS):
        distance, hit = cast_at_triangles(mesh, point + direction * depth, direction, UNKNOWN)
        if hit < 0:
            break
        depth += distance + mesh.slop
        if not _encloses(mesh, point + direction * depth):
            return depth - mesh.slop
    return UNKNOWN
