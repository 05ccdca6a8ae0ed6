"""A convex solid against one triangle of a mesh, in the mesh's frame.

An edge or corner counts only where the mesh falls away around it. Elsewhere a neighbouring triangle is nearer,
and the edge would only trip what passes over it.
"""

from robosim.kernels.collision.narrow.bvh import (
    along_segment,
    enter,
    is_leaf,
    leave,
    offset_from_triangle,
    triangles_in,
    within,
)
from robosim.kernels.collision.narrow.clipping import add_over_face
from robosim.kernels.collision.narrow.dispatch import GRAZE, collide_in_motion
from robosim.kernels.collision.narrow.height_fields import cell_at, cell_triangle, is_over_grid
from robosim.kernels.collision.narrow.manifold import deepest_point
from robosim.kernels.collision.narrow.shapes import feature, outline, separation
from robosim.kernels.language import kernel, part, stage
from robosim.kernels.math.algebra import (
    ZERO,
    Mat3,
    Pose,
    Vec3,
    X,
    Y,
    Z,
    columns,
    cross,
    dot,
    inverse_rotate,
    norm,
    unit,
)
from robosim.kernels.records.solids import NarrowPhaseScratch, Solid
from robosim.tables.kinds import GeomKind

_LEVEL = 1e-3  # A slope below which an edge is taken for part of its face.
_DEEPER = 4.0  # A face may push out so many times farther than the shortest way, where that leads into the mesh.


@kernel
def take_triangle(scratch: NarrowPhaseScratch, mesh: Solid, solid: Solid, corners: Mat3) -> Vec3:
    """Make it the scratch's `triangle`, and return its normal on the side of the solid's centre."""
    triangle, (a, b, c) = scratch.triangle, columns(corners)
    center, normal = (a + b + c) * (1.0 / 3.0), unit(cross(b - a, c - a))
    triangle.kind, triangle.rounding, triangle.slop = GeomKind.TRIANGLE, mesh.rounding, mesh.slop
    triangle.pose, triangle.corners = Pose(Mat3(X, Y, Z), center), Mat3(a - center, b - center, c - center)
    triangle.radius = 2.0 * solid.radius  # Tolerances and levers go by the smaller of a pair.
    return normal if dot(solid.pose.position - center, normal) >= 0.0 else -normal


@stage
def collide_triangle(scratch: NarrowPhaseScratch, mesh: Solid, solid: Solid, facing: Vec3, margin: float) -> Vec3:
    """Set the points at which the solid meets the scratch's triangle within the step, and return their normal."""
    triangle, graze = scratch.triangle, GRAZE * min(mesh.slop, solid.slop)
    height = separation(triangle, solid, facing) - triangle.rounding - solid.rounding
    scratch.point_count, travel = 0, scratch.motion.linear
    if height > -graze:
        closing = -dot(travel, facing)
        offset = (travel + facing * closing) * (height / closing) if closing > height > graze else ZERO
        _add_face(scratch, solid, facing, offset)
        is_lowest = scratch.point_count > 0 and scratch.gaps[deepest_point(scratch, 0.0)] < height + 0.05 * graze
        if (
            is_lowest
            or height > max(closing, 0.0) + norm(scratch.motion.angular) * (solid.radius - solid.rounding) + graze
        ):
            return facing
    normal = -collide_in_motion(scratch, solid, triangle, margin, scratch.motion * -1.0)
    if not scratch.point_count:
        return normal
    if norm(normal - facing) < _LEVEL and height > -graze:
        return facing
    if _is_exposed(mesh, _edge_point(triangle, normal, scratch.points[deepest_point(scratch, 0.0)]), normal):
        return normal
    scratch.point_count = 0
    if height > -graze or scratch.clearance < -graze:
        _add_face(scratch, solid, facing, ZERO)
        if scratch.point_count and scratch.gaps[deepest_point(scratch, 0.0)] < _DEEPER * min(scratch.clearance, -graze):
            scratch.point_count = 0
    return facing


@stage
def _add_face(scratch: NarrowPhaseScratch, solid: Solid, facing: Vec3, offset: Vec3) -> None:
    """Add the part of the solid's underside that will lie over the triangle, once it has drifted so far."""
    triangle, face = scratch.triangle, part(scratch.first_feature, 0, 3)
    feature(triangle, facing, face)
    for index in range(3):
        face[index] -= offset
    underside = part(scratch.second_feature, 0, feature(solid, -facing, scratch.second_feature)[0])
    add_over_face(scratch, triangle, solid, facing, face, facing, underside)
    if solid.is_rough:
        add_over_face(scratch, triangle, solid, facing, face, facing, outline(solid, -facing, scratch.outline))


@kernel
def _edge_point(triangle: Solid, normal: Vec3, near: Vec3) -> Vec3:
    """Return the triangle's highest corner along the normal or, if an edge or the face is level, a point of that."""
    a, b, c = columns(triangle.corners)
    if dot(b - a, normal) > 0.0:
        a, b = b, a
    if dot(c - a, normal) > 0.0:
        a, c = c, a
    is_b_level, is_c_level = dot(unit(a - b), normal) < _LEVEL, dot(unit(a - c), normal) < _LEVEL
    if is_b_level and is_c_level:
        return triangle.pose.position
    if is_b_level or is_c_level:
        a = along_segment(near - triangle.pose.position, a, b if is_b_level else c, _LEVEL)
    return triangle.pose.position + a


@stage
def _is_exposed(mesh: Solid, point: Vec3, normal: Vec3) -> bool:
    """Say whether no triangle through this point of the mesh rises along the normal."""
    node, trail, tolerance = 1, 1, 0.1 * mesh.slop
    if is_over_grid(mesh, point - Z * tolerance, tolerance):
        first_column, first_row = cell_at(mesh, point.x - tolerance, point.y - tolerance)
        last_column, last_row = cell_at(mesh, point.x + tolerance, point.y + tolerance)
        for row in range(first_row, last_row + 1):
            for half in range(2 * first_column, 2 * last_column + 2):
                if _rises_from(cell_triangle(mesh, half >> 1, row, half & 1), point, normal, tolerance):
                    return False
        return True
    while node:
        box = mesh.nodes[node]
        seen = inverse_rotate(box.pose.rotation, point - box.pose.position)
        outside = seen - within(seen, box.size)
        if dot(outside, outside) < tolerance * tolerance:
            if not is_leaf(mesh, node):
                node, trail = enter(mesh, node, trail, normal)
                continue
            for triangle in triangles_in(mesh, node):
                if _rises_from(triangle.corners, point, normal, tolerance):
                    return False
        node, trail = leave(node, trail)
    return True


@stage
def _rises_from(corners: Mat3, point: Vec3, normal: Vec3, tolerance: float) -> bool:
    for corner in columns(corners):
        if dot(corner - point, normal) > 2.0 * _LEVEL * norm(corner - point) + tolerance:
            return norm(offset_from_triangle(corners, point)) < tolerance
    return False
