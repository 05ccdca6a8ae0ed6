"""What the general routines ask of a shape's core: its farthest point and its flattest part in a direction."""

import math

from robosim.kernels.language import (
    Table,
    as_reals,
    formula,
    has,
    highest_sum,
    kernel,
    maximum,
    minimum,
    optional_stage,
    part,
    select,
    stage,
)
from robosim.kernels.math.algebra import (
    ZERO,
    Pose,
    Vec3,
    X,
    Y,
    Z,
    columns,
    cross,
    dot,
    each_times,
    inverse_rotate,
    norm,
    perpendicular,
    transform_point,
    unit,
)
from robosim.kernels.records.scene import Scene
from robosim.kernels.records.solids import Solid
from robosim.tables.kinds import GeomKind

_CAP_CORNERS = 8
_EIGHTH = math.sqrt(0.5)  # The sine and cosine of the turn from one corner to the next.
_LEVEL = 0.03  # A slope.
_SMALL_CAP = 0.1  # As a share of the radius. On a ball, that slope spans 0.06.


@stage
def support(solid: Solid, direction: Vec3) -> Vec3:
    """Return the core's farthest point in a direction, from the solid's centre in world axes."""
    return solid.pose.rotation @ _own_support(solid, inverse_rotate(solid.pose.rotation, direction))


@optional_stage(has(Scene, "has_general_pairs"))
def extent(solid: Solid, axis: Vec3) -> float:
    """Return how far the core reaches along a unit direction in its own frame."""
    return dot(_own_support(solid, axis), axis)


@formula
def upright_extent(pose: Pose, size: Vec3) -> Vec3:
    """Return half the size of the upright box around a turned one."""
    x, y, z = (Vec3(*map(abs, axis)) for axis in pose.rotation)
    return x * size.x + y * size.y + z * size.z


@kernel
def _own_support(solid: Solid, d: Vec3) -> Vec3:
    size = solid.size
    # The core of a sphere is a box of no size, and a capsule's has only a length. A mesh has its hull, or its box.
    if solid.kind <= GeomKind.BOX and not solid.support_map_cells:
        return Vec3(_signed(size.x, d.x), _signed(size.y, d.y), _signed(size.z, d.z))
    if solid.kind == GeomKind.CYLINDER:
        return unit(Vec3(d.x, d.y, 0.0)) * size.x + Z * _signed(size.z, d.z)
    if solid.kind == GeomKind.ELLIPSOID:
        return each_times(size, unit(each_times(size, d)))
    if solid.kind == GeomKind.TRIANGLE:
        a, b, c = columns(solid.corners)
        return c if dot(c, d) > max(dot(a, d), dot(b, d)) else b if dot(b, d) > dot(a, d) else a
    return _farthest_vertex(solid, d)[0]


@kernel
def separation(first: Solid, second: Solid, normal: Vec3) -> float:
    """Return how far apart two cores are along a unit direction from the first to the second."""
    return dot(second.pose.position - first.pose.position + support(second, -normal) - support(first, normal), normal)


@stage
def outline(solid: Solid, direction: Vec3, points: Table[Vec3]) -> Table[Vec3]:
    """Return the rim of a rough hull's nearly level part, which may span many faces, unless it is small."""
    along = perpendicular(direction) * _LEVEL
    across = cross(direction, along)
    for start in range(2):
        for index in range(start, _CAP_CORNERS, 2):
            points[index] = solid.pose.position + support(solid, direction + along)
            along, across = across, -along
        one, other = points[0] - points[4], points[2] - points[6]
        if max(dot(one, one), dot(other, other)) < (_SMALL_CAP * solid.radius) ** 2:
            return part(points, 0, 0)
        along, across = (along + across) * _EIGHTH, (across - along) * _EIGHTH
    return part(points, 0, _CAP_CORNERS)


@kernel
def _signed(size: float, sign: float) -> float:
    return select(sign < 0.0, -size, size)


@kernel
def _support_map_cell(d: Vec3, cells: int) -> int:
    """Return the cell of a cube's faces through which a direction passes."""
    is_x, is_y = abs(d.x) > maximum(abs(d.y), abs(d.z)), abs(d.y) > abs(d.z)
    axis, major, u, v = select(is_x, (0.0, d.x, d.y, d.z), select(is_y, (1.0, d.y, d.z, d.x), (2.0, d.z, d.x, d.y)))
    scale, last = 0.5 * cells / abs(major), cells - 1.0
    row = int(minimum(maximum(u * scale + 0.5 * cells, 0.0), last))  # A NaN becomes zero.
    column = int(minimum(maximum(v * scale + 0.5 * cells, 0.0), last))
    return ((2 * int(axis) + (major < 0.0)) * cells + row) * cells + column


@kernel
def _farthest_vertex(solid: Solid, direction: Vec3) -> tuple[Vec3, int]:
    cell = _support_map_cell(direction, solid.support_map_cells)
    count = solid.support_map[cell + 1] - solid.support_map[cell]
    numbers = part(as_reals(solid.candidates), 4 * solid.support_map[cell], 4 * count)
    x, y, z = part(numbers, 0, count), part(numbers, count, count), part(numbers, 2 * count, count)
    best = highest_sum(x, direction.x, y, direction.y, z, direction.z)
    return Vec3(x[best], y[best], z[best]), int(numbers[3 * count + best])


@stage
def feature(solid: Solid, direction: Vec3, points: Table[Vec3]) -> tuple[int, Vec3]:
    """Write the point, segment or face of the core that looks most towards a unit direction.

    Return the number of points and, for a face, its normal. Faces go round that normal anticlockwise.
    """
    d, size, count, normal = inverse_rotate(solid.pose.rotation, direction), solid.size, 2, ZERO
    if solid.kind == GeomKind.BOX:
        count, normal = 4, _box_face(size, d, points)
    elif solid.kind == GeomKind.HULL:
        count, normal = _hull_face(solid, d, points)
    elif solid.kind == GeomKind.TRIANGLE:
        count, normal = 3, _triangle_face(solid, d, points)
    elif solid.kind == GeomKind.CYLINDER and abs(d.z) > 0.7:
        count, normal = _CAP_CORNERS, _cap(size, d, points)
    elif solid.kind == GeomKind.CYLINDER or solid.kind == GeomKind.CAPSULE:
        side = unit(Vec3(d.x, d.y, 0.0)) * size.x
        points[0], points[1] = side + Z * size.z, side - Z * size.z
    else:
        points[0] = solid.pose.position + support(solid, direction)
        return 1, normal
    for index in range(count):
        points[index] = transform_point(solid.pose, points[index])
    return count, solid.pose.rotation @ normal


@kernel
def _box_face(size: Vec3, d: Vec3, points: Table[Vec3]) -> Vec3:
    normal, along, across = Z, X, Y
    if abs(d.x) > max(abs(d.y), abs(d.z)):
        normal, along, across = X, Y, Z
    elif abs(d.y) > abs(d.z):
        normal, along, across = Y, Z, X
    if dot(normal, d) < 0.0:
        normal, along, across = -normal, across, along
    for index in range(4):
        points[index] = each_times(size, normal + along + across)
        along, across = across, -along
    return normal


@kernel
def _triangle_face(solid: Solid, d: Vec3, points: Table[Vec3]) -> Vec3:
    a, b, c = columns(solid.corners)
    if dot(cross(b - a, c - a), d) < 0.0:
        b, c = c, b
    points[0], points[1], points[2] = a, b, c
    return unit(cross(b - a, c - a))


@kernel
def _hull_face(solid: Solid, d: Vec3, points: Table[Vec3]) -> tuple[int, Vec3]:
    around = solid.vertices[_farthest_vertex(solid, d)[1]].faces
    face = solid.faces[around[0]]
    for index in around:
        if dot(solid.faces[index].normal, d) > dot(face.normal, d):
            face = solid.faces[index]
    for index in range(len(face.corners)):
        points[index] = solid.vertices[face.corners[index]].position
    return len(face.corners), face.normal


@kernel
def _cap(size: Vec3, d: Vec3, points: Table[Vec3]) -> Vec3:
    """Start at the lowest point of the rim, unless the cap lies flat and that point would wander."""
    normal, lean = Z * _signed(1.0, d.z), Vec3(d.x, d.y, 0.0)
    along = unit(lean) if norm(lean) > 1e-4 else X
    across = Vec3(-along.y, along.x, 0.0) * normal.z
    for index in range(_CAP_CORNERS):
        points[index] = normal * size.z + along * size.x
        along, across = (along + across) * _EIGHTH, (across - along) * _EIGHTH
    return normal
