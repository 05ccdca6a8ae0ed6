"""The points that a solid shares with many triangles, thinned to four for each direction."""

from robosim.kernels.collision.narrow.manifold import deepest_point, keep_four
from robosim.kernels.collision.narrow.pairs import add_touches
from robosim.kernels.language import formula, part, stage
from robosim.kernels.math.algebra import (
    Vec3,
    dot,
    norm,
)
from robosim.kernels.records.solids import Bench, Solid, Touch

_ALIKE = 0.996  # The cosine within which normals belong to one patch.


@formula
def moved_touch(touch: Touch, position: Vec3, normal: Vec3) -> Touch:
    return Touch(position, normal, touch.gap, touch.room, touch.squeeze)


@stage
def note_points(bench: Bench, mesh: Solid, solid: Solid, normal: Vec3) -> None:
    if bench.point_count > 4:
        keep_four(bench, solid, solid, normal)
    for index in range(bench.point_count):
        bench.gathered[bench.gathered_count] = Touch(bench.points[index], normal, bench.gaps[index], 0.0, 0.0)
        bench.gathered_count += 1
    if bench.gathered_count + 4 > len(bench.gathered):
        keep_patches(bench, mesh, solid)
        for index in range(bench.touch_count):
            bench.gathered[index] = bench.touches[index]
        bench.gathered_count = bench.touch_count


@stage
def keep_patches(bench: Bench, mesh: Solid, solid: Solid) -> None:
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
                    bench.touches[index] = moved_touch(kept, kept.position, found.normal)
