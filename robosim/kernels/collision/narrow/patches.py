"""The points that a solid shares with many triangles, thinned to four for each direction."""

from robosim.kernels.collision.narrow.manifold import deepest_point, keep_four
from robosim.kernels.collision.narrow.pairs import add_to_manifold
from robosim.kernels.language import formula, part, stage
from robosim.kernels.math.algebra import (
    Vec3,
    dot,
    norm,
)
from robosim.kernels.records.solids import ContactPoint, NarrowPhaseScratch, Solid

_ALIKE = 0.996  # The cosine within which normals belong to one patch.


@formula
def moved_point(point: ContactPoint, position: Vec3, normal: Vec3) -> ContactPoint:
    return ContactPoint(position, normal, point.gap, point.slack, point.load_depth)


@stage
def note_points(scratch: NarrowPhaseScratch, mesh: Solid, solid: Solid, normal: Vec3) -> None:
    if scratch.point_count > 4:
        keep_four(scratch, solid, solid, normal)
    for index in range(scratch.point_count):
        scratch.gathered[scratch.gathered_count] = ContactPoint(
            scratch.points[index], normal, scratch.gaps[index], 0.0, 0.0
        )
        scratch.gathered_count += 1
    if scratch.gathered_count + 4 > len(scratch.gathered):
        keep_patches(scratch, mesh, solid)
        for index in range(scratch.manifold_size):
            scratch.gathered[index] = scratch.manifold[index]
        scratch.gathered_count = scratch.manifold_size


@stage
def keep_patches(scratch: NarrowPhaseScratch, mesh: Solid, solid: Solid) -> None:
    """Make a manifold of four points for each direction, the deepest directions first."""
    gathered, left, scratch.manifold_size = scratch.gathered, scratch.gathered_count, 0
    while left and scratch.manifold_size + 4 <= len(scratch.manifold):
        for index in range(left):
            scratch.gaps[index] = gathered[index].gap
        scratch.point_count = end = left
        normal, scratch.point_count = gathered[deepest_point(scratch, 0.0)].normal, 0
        for index in range(end - 1, -1, -1):  # The patch moves to the end of those that are left.
            found = gathered[index]
            if not dot(found.normal, normal) < _ALIKE:
                left -= 1
                gathered[index], gathered[left] = gathered[left], found
                scratch.points[scratch.point_count], scratch.gaps[scratch.point_count] = found.position, found.gap
                scratch.point_count += 1
        if not scratch.point_count:
            return
        keep_four(scratch, solid, solid, normal)
        start = scratch.manifold_size
        add_to_manifold(scratch, min(mesh.slop, solid.slop), normal)
        for index in range(start, scratch.manifold_size):
            kept = scratch.manifold[index]
            for found in part(gathered, left, end - left):
                if found.gap == kept.gap and norm(found.position - kept.position) == 0.0:
                    scratch.manifold[index] = moved_point(kept, kept.position, found.normal)
