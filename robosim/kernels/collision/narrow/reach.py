"""Which boxes and triangles of a mesh a solid may reach within the step, by a few likely axes."""

from robosim.kernels.collision.narrow.bvh import (
    offset_from_triangle,
    within,
)
from robosim.kernels.collision.narrow.shapes import support
from robosim.kernels.language import Real, Value, kernel, stage
from robosim.kernels.math.algebra import (
    Mat3,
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
from robosim.kernels.records.solids import Node, Solid
from robosim.tables.kinds import GeomKind

UNKNOWN = 1e300


class Reach(Value):
    """How far a solid may close along a direction: by `anywhere`, and by what `travel` has against it."""

    anywhere: Real
    travel: Vec3


@kernel
def _is_beyond(gap: float, axis: Vec3, reach: Reach) -> bool:
    return not gap <= reach.anywhere + max(-dot(reach.travel, axis), 0.0)


@stage
def gap_to_box(mesh: Solid, box: Node, solid: Solid, reach: Reach) -> float:
    """Return the gap along an axis that keeps the solid from the box, or `UNKNOWN` if none is found."""
    R, offset = box.pose.rotation, solid.pose.position - box.pose.position
    seen = inverse_rotate(R, offset)
    for attempt in range(2 if solid.radius == solid.rounding else 3):
        if attempt == 0:
            axis = R @ unit(seen - within(seen, box.size))
        elif attempt == 1:
            axis = R.z if seen.z > 0.0 else -R.z
        else:
            axis = _towards(solid, box.pose.position)
        extent = abs(dot(axis, R.x)) * box.size.x + abs(dot(axis, R.y)) * box.size.y + abs(dot(axis, R.z)) * box.size.z
        gap = dot(offset, axis) - extent - mesh.rounding - solid.rounding
        if gap > 0.0 and solid.radius > solid.rounding:
            gap += dot(support(solid, -axis), axis)
        if _is_beyond(gap, axis, reach):
            return gap
    return UNKNOWN


@stage
def gap_to_triangle(mesh: Solid, corners: Mat3, solid: Solid, reach: Reach) -> tuple[float, bool]:
    """Return a gap that it has at least, and whether it may be within reach."""
    (a, b, c), center, gap = columns(corners), solid.pose.position, -UNKNOWN
    for attempt in range(1 if solid.radius == solid.rounding else 3):
        if attempt == 0:
            axis = unit(offset_from_triangle(corners, center))
        elif attempt == 1:
            axis = unit(cross(b - a, c - a))
            axis = axis if dot(center - a, axis) > 0.0 else -axis
        else:
            axis = _towards(solid, (a + b + c) * (1.0 / 3.0))
        lowest = center + support(solid, -axis)
        apart = (
            min(dot(lowest - a, axis), dot(lowest - b, axis), dot(lowest - c, axis)) - mesh.rounding - solid.rounding
        )
        if _is_beyond(apart, axis, reach):
            return apart, False
        gap = max(gap, apart if dot(axis, axis) > 0.5 else gap)
    return gap, True


@stage
def _towards(solid: Solid, point: Vec3) -> Vec3:
    """Return roughly the direction from a point near the solid into it."""
    seen, size = inverse_rotate(solid.pose.rotation, point - solid.pose.position), solid.size
    outward, beyond = Vec3(seen.x, seen.y, 0.0), seen - within(seen, size)
    if solid.kind == GeomKind.CYLINDER:
        beyond = unit(outward) * max(norm(outward) - size.x, 0.0) + Z * beyond.z
        if dot(beyond, beyond) == 0.0:
            beyond = Z * seen.z if size.z - abs(seen.z) < size.x - norm(outward) else outward
    elif dot(beyond, beyond) == 0.0:
        x, y, z = size.x - abs(seen.x), size.y - abs(seen.y), size.z - abs(seen.z)
        beyond = X * seen.x if x < min(y, z) else Y * seen.y if y < z else Z * seen.z
    return solid.pose.rotation @ -unit(beyond)
