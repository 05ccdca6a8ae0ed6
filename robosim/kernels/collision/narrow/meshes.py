"""A convex solid against all triangles of a mesh. The work is done in the mesh's frame."""

from robosim.kernels.collision.narrow.boxes import (
    cast_at_triangles,
    enter,
    is_leaf,
    leave,
    offset_from_triangle,
    triangles_in,
    within,
)
from robosim.kernels.collision.narrow.manifold import add_point, deepest_point, keep_four
from robosim.kernels.collision.narrow.pairs import add_touches
from robosim.kernels.collision.narrow.shapes import separation, support
from robosim.kernels.collision.narrow.touching import touch
from robosim.kernels.collision.narrow.triangle import take_triangle, touch_triangle
from robosim.kernels.language import Real, Value, formula, kernel, optional_stage, part, stage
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
    norm,
    place,
    relative,
    unit,
    unrotate,
)
from robosim.kernels.math.spatial import Spatial, point_velocity
from robosim.kernels.records.solids import Bench, Node, Solid, Touch
from robosim.tables.kinds import GeomKind

_ALIKE = 0.996  # The cosine within which normals belong to one patch.
_SLOW = 0.25  # What travels less than this share of its thickness cannot pass a wall, even if it is turned aside.
_TAKEN = 1e300


@formula
class Reach(Value):
    """How far a solid may close along a direction: by `anywhere`, and by what `travel` has against it."""

    anywhere: Real
    travel: Vec3


@optional_stage
def touch_mesh(bench: Bench, mesh: Solid, solid: Solid, margin: float, haste: float, cushion: float) -> None:
    """Do what `find_touches` does for convex pairs."""
    pose, motion, R = solid.pose, bench.motion, mesh.pose.rotation
    lever = pose.position - (mesh if mesh.radius < solid.radius else solid).pose.position
    solid.pose = relative(mesh.pose, pose)
    bench.motion = Spatial(unrotate(R, motion.angular), unrotate(R, point_velocity(motion, lever)))
    reach = Reach(margin, ZERO)
    if margin < _SLOW * solid.inner_radius + cushion:
        spin = unrotate(pose.rotation, motion.angular)
        is_turned = solid.kind == GeomKind.CAPSULE or solid.kind == GeomKind.CYLINDER  # As on a lathe.
        turn = haste * norm(Vec3(spin.x, spin.y, 0.0 if is_turned else spin.z))
        swing = turn * (solid.radius - solid.rounding)
        reach = Reach(min(swing + cushion, margin), bench.motion.linear * haste)
    bench.gathered_count = 0
    clearance = _unearth(bench, mesh, solid)
    if not bench.gathered_count:
        clearance = _gather(bench, mesh, solid, reach, margin)
    _keep_patches(bench, mesh, solid)
    solid.pose, bench.motion, bench.clearance = pose, motion, clearance
    _into_world(bench, mesh.pose)


@optional_stage
def approach_mesh(bench: Bench, mesh: Solid, solid: Solid, margin: float) -> None:
    """Set `clearance` and, if that is within the margin, the `touches` of the nearest triangle."""
    pose, node, trail = solid.pose, 1, 1
    solid.pose, bench.gathered_count, bench.touch_count = relative(mesh.pose, pose), 0, 0
    least = min(_unearth(bench, mesh, solid), margin)
    _keep_patches(bench, mesh, solid)
    while node:
        box = mesh.nodes[node]
        if _gap_to_box(mesh, box, solid, Reach(max(least, 0.0), ZERO)) == _TAKEN:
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
        bench.touches[index] = _moved(own, place(pose, own.position), pose.rotation @ own.normal)


@formula
def _moved(touch: Touch, position: Vec3, normal: Vec3) -> Touch:
    return Touch(position, normal, touch.gap, touch.room, touch.squeeze)


@stage
def _unearth(bench: Bench, mesh: Solid, solid: Solid) -> float:
    """If the solid's centre is under a terrain's top, gather a touch that lifts it out. Return that gap."""
    if not mesh.is_terrain or solid.pose.position.z < -mesh.size.z:
        return _TAKEN
    hit = cast_at_triangles(mesh, solid.pose.position, Z, _TAKEN)[1]
    if hit < 0:
        return _TAKEN
    up = -take_triangle(bench, mesh, solid, mesh.triangles[hit].corners)
    up = -up if up.z < 0.0 else up
    gap = separation(bench.triangle, solid, up) - mesh.rounding - solid.rounding
    bench.point_count = 0
    add_point(bench, solid.pose.position + support(solid, -up) - up * (solid.rounding + gap), up, gap)
    _note_points(bench, mesh, solid, up)
    return gap


@kernel
def _gather(bench: Bench, mesh: Solid, solid: Solid, reach: Reach, margin: float) -> float:
    """Gather the points of all triangles within reach, and return a gap that the pair has at least."""
    node, trail, clearance = 1, 1, _TAKEN
    while node:
        gap = _gap_to_box(mesh, mesh.nodes[node], solid, reach)
        if gap == _TAKEN and not is_leaf(mesh, node):
            node, trail = 2 * node, 2 * trail
            continue
        if gap == _TAKEN:
            for triangle in triangles_in(mesh, node):
                least, is_near = _gap_to_triangle(mesh, triangle.corners, solid, reach)
                gap = min(gap, least)
                if is_near:
                    facing = take_triangle(bench, mesh, solid, triangle.corners)
                    _note_points(bench, mesh, solid, touch_triangle(bench, mesh, solid, facing, margin))
        clearance = min(clearance, gap)
        node, trail = leave(node, trail)
    return clearance


@kernel
def _is_beyond(gap: float, axis: Vec3, reach: Reach) -> bool:
    return not gap <= reach.anywhere + max(-dot(reach.travel, axis), 0.0)


@stage
def _gap_to_box(mesh: Solid, box: Node, solid: Solid, reach: Reach) -> float:
    """Return the gap along an axis that keeps the solid from the box, or `_TAKEN` if none is found."""
    R, offset = box.pose.rotation, solid.pose.position - box.pose.position
    seen = unrotate(R, offset)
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
    return _TAKEN


@stage
def _gap_to_triangle(mesh: Solid, corners: Mat3, solid: Solid, reach: Reach) -> tuple[float, bool]:
    """Return a gap that it has at least, and whether it may be within reach."""
    (a, b, c), center, gap = columns(corners), solid.pose.position, -_TAKEN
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
    seen, size = unrotate(solid.pose.rotation, point - solid.pose.position), solid.size
    outward, beyond = Vec3(seen.x, seen.y, 0.0), seen - within(seen, size)
    if solid.kind == GeomKind.CYLINDER:
        beyond = unit(outward) * max(norm(outward) - size.x, 0.0) + Z * beyond.z
        if dot(beyond, beyond) == 0.0:
            beyond = Z * seen.z if size.z - abs(seen.z) < size.x - norm(outward) else outward
    elif dot(beyond, beyond) == 0.0:
        x, y, z = size.x - abs(seen.x), size.y - abs(seen.y), size.z - abs(seen.z)
        beyond = X * seen.x if x < min(y, z) else Y * seen.y if y < z else Z * seen.z
    return solid.pose.rotation @ -unit(beyond)


@stage
def _note_points(bench: Bench, mesh: Solid, solid: Solid, normal: Vec3) -> None:
    if bench.point_count > 4:
        keep_four(bench, solid, solid, normal)
    for index in range(bench.point_count):
        bench.gathered[bench.gathered_count] = Touch(bench.points[index], normal, bench.gaps[index], 0.0, 0.0)
        bench.gathered_count += 1
    if bench.gathered_count + 4 > len(bench.gathered):
        _keep_patches(bench, mesh, solid)
        for index in range(bench.touch_count):
            bench.gathered[index] = bench.touches[index]
        bench.gathered_count = bench.touch_count


@stage
def _keep_patches(bench: Bench, mesh: Solid, solid: Solid) -> None:
    """Make touches of four points for each direction, the deepest directions first."""
    gathered, left, bench.touch_count = bench.gathered, bench.gathered_count, 0
    while left and bench.touch_count + 4 <= len(bench.touches):
        for index in range(left):
            bench.gaps[index] = gathered[index].gap
        bench.point_count = end = left
        normal, bench.point_count = gathered[deepest_point(bench, 0.0)].normal, 0
        for index in range(end - 1, -1, -1):  # The patch moves to the end of those that are left.
            found = gathered[index]
            if not dot(found.normal, normal) < _ALIKE:
                left -= 1
                gathered[index], gathered[left] = gathered[left], found
                bench.points[bench.point_count], bench.gaps[bench.point_count] = found.position, found.gap
                bench.point_count += 1
        if not bench.point_count:
            return
        keep_four(bench, solid, solid, normal)
        start = bench.touch_count
        add_touches(bench, min(mesh.slop, solid.slop), normal)
        for index in range(start, bench.touch_count):
            kept = bench.touches[index]
            for found in part(gathered, left, end - left):
                if found.gap == kept.gap and norm(found.position - kept.position) == 0.0:
                    bench.touches[index] = _moved(kept, kept.position, found.normal)
