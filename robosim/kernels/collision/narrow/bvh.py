"""Walks through the tree of boxes around a solid's triangles, in the solid's frame.

A walk needs no stack. Its `trail` has a bit for each level, which is set where it has come to the later child.
"""

from robosim.kernels.collision.narrow.height_fields import cell_triangle, is_over_grid, top_at
from robosim.kernels.language import Real, Table, clamp, formula, kernel, maximum, minimum, part, stage
from robosim.kernels.math.algebra import TINY, Mat3, Vec3, columns, cross, dot, inverse_rotate
from robosim.kernels.records.solids import Solid, Triangle

_SEAM = 1e-9  # Triangles are this much larger to a ray, so that none slips between two.
_UPRIGHT = 1e-12  # In radians.


@kernel
def is_leaf(mesh: Solid, node: int) -> bool:
    return 2 * node >= len(mesh.nodes)


@kernel
def first_in(mesh: Solid, leaf: int) -> int:
    leaves = len(mesh.nodes) // 2
    return (leaf - leaves) * len(mesh.triangles) // leaves


@kernel
def triangles_in(mesh: Solid, leaf: int) -> Table[Triangle]:
    return part(mesh.triangles, first_in(mesh, leaf), first_in(mesh, leaf + 1) - first_in(mesh, leaf))


@kernel
def corners_of(mesh: Solid, triangle: int) -> Mat3:
    """Those of a height field's cells are numbered after those of the tree."""
    index = triangle - len(mesh.triangles)
    if index < 0:
        return mesh.triangles[triangle].corners
    row, column = divmod(index >> 1, mesh.columns)
    return cell_triangle(mesh, column, row, index & 1)


@kernel
def enter(mesh: Solid, node: int, trail: int, heading: Vec3) -> tuple[int, int]:
    """Go to the child that one meets first on this heading."""
    between = mesh.nodes[2 * node + 1].pose.position - mesh.nodes[2 * node].pose.position
    return 2 * node + (dot(between, heading) < 0.0), 2 * trail


@kernel
def leave(node: int, trail: int) -> tuple[int, int]:
    """Go to the next node that is not under this one. After the last, that is zero."""
    while trail & 1:
        node, trail = node >> 1, trail >> 1
    return node ^ 1 if trail else 0, trail + 1


@formula
def within(point: Vec3, size: Vec3) -> Vec3:
    """Return the nearest point of a box about the origin."""
    return Vec3(clamp(point.x, -size.x, size.x), clamp(point.y, -size.y, size.y), clamp(point.z, -size.z, size.z))


@formula
def along_segment(point: Vec3, start: Vec3, end: Vec3, inset: Real) -> Vec3:
    """Return the nearest point of a segment that is at least this share of it from its ends."""
    edge = end - start
    return start + edge * clamp(dot(point - start, edge) / (dot(edge, edge) + TINY), inset, 1.0 - inset)


@stage
def offset_from_triangle(corners: Mat3, point: Vec3) -> Vec3:
    a, b, c = columns(corners)
    normal = cross(b - a, c - a)
    nearest, least = normal * (dot(point - a, normal) / dot(normal, normal)), 1e300
    for start, end in ((a, b), (b, c), (c, a)):
        if dot(cross(end - start, point - start), normal) < 0.0:
            offset = point - along_segment(point, start, end, 0.0)
            if dot(offset, offset) < least:
                nearest, least = offset, dot(offset, offset)
    return nearest


@formula
def through_box(origin: Vec3, direction: Vec3, size: Vec3) -> tuple[Real, Real]:
    """Return where a line enters and leaves a box about the origin. It misses if it leaves first."""
    x, y, z = 1.0 / (direction.x + 1e-100), 1.0 / (direction.y + 1e-100), 1.0 / (direction.z + 1e-100)
    middle, half = (
        Vec3(-origin.x * x, -origin.y * y, -origin.z * z),
        Vec3(size.x * abs(x), size.y * abs(y), size.z * abs(z)),
    )
    near, far = middle - half, middle + half
    return maximum(maximum(near.x, near.y), near.z), minimum(minimum(far.x, far.y), far.z)


@stage
def cast_at_triangles(mesh: Solid, origin: Vec3, direction: Vec3, farthest: float) -> tuple[float, int]:
    """Return how far a ray goes, and the triangle that it hits from either side; or `farthest` and −1."""
    if direction.x * direction.x + direction.y * direction.y < _UPRIGHT**2 and is_over_grid(mesh, origin, 0.0):
        top, triangle = top_at(mesh, origin)
        distance = (top - origin.z) / direction.z
        if distance >= 0.0 or direction.z > 0.0:
            return (distance, len(mesh.triangles) + triangle) if 0.0 <= distance < farthest else (farthest, -1)
    node, trail, hit = 1, 1, -1
    while node:
        pose = mesh.nodes[node].pose
        start, heading = inverse_rotate(pose.rotation, origin - pose.position), inverse_rotate(pose.rotation, direction)
        near, far = through_box(start, heading, mesh.nodes[node].size)
        if max(near, 0.0) <= min(far, farthest):
            if not is_leaf(mesh, node):
                node, trail = enter(mesh, node, trail, direction)
                continue
            for index in range(first_in(mesh, node), first_in(mesh, node + 1)):
                a, b, c = columns(mesh.triangles[index].corners)
                normal, swept = cross(b - a, c - a), cross(origin - a, direction)
                inverse = -1.0 / dot(direction, normal)
                s, t, distance = (
                    dot(c - a, swept) * inverse,
                    dot(a - b, swept) * inverse,
                    dot(origin - a, normal) * inverse,
                )
                if (s >= -_SEAM) & (t >= -_SEAM) & (s + t <= 1.0 + _SEAM) & (distance >= 0.0) & (distance < farthest):
                    farthest, hit = distance, index
        node, trail = leave(node, trail)
    return farthest, hit
