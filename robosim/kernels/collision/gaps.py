"""Gaps that two placed geoms have at least, from the cheapest to the exact one. Axes point to the first."""

from robosim.kernels.collision.narrow.bvh import within
from robosim.kernels.collision.narrow.dispatch import collide
from robosim.kernels.collision.narrow.gjk import gjk_direction
from robosim.kernels.collision.narrow.meshes import approach_mesh, gap_to_hull
from robosim.kernels.collision.narrow.shapes import separation
from robosim.kernels.language import Real, kernel, select, stage
from robosim.kernels.math.algebra import ZERO, Vec3, Z, inverse_rotate, norm, unit
from robosim.kernels.records.scene import Geom
from robosim.kernels.records.solids import NarrowPhaseScratch, Solid
from robosim.tables.kinds import GeomKind


@kernel
def offset_from_box(small: Geom, large: Geom) -> Vec3:
    """Return the way from the box around one geom's core to the other's centre, in the axes of that box."""
    seen = inverse_rotate(large.pose.rotation, small.pose.position - large.pose.position)
    if large.solid.kind == GeomKind.PLANE:
        return Z * select(seen.z > 0.0, seen.z, 0.0)
    return seen - within(seen, large.solid.size)


@kernel
def gap_between_boxes(small: Geom, large: Geom, offset: Vec3) -> tuple[Real, Vec3]:
    """Return the gap along that offset, which is negative if there is none."""
    length, solid = norm(offset), small.solid
    axis = large.pose.rotation @ offset * (1.0 / (length + 1e-100))
    seen = inverse_rotate(small.pose.rotation, axis)
    extent = abs(seen.x) * solid.size.x + abs(seen.y) * solid.size.y + abs(seen.z) * solid.size.z + solid.rounding
    extent = select(extent < solid.radius, extent, solid.radius)
    return select(length > 0.0, length - extent - large.solid.rounding, -1.0), axis


@stage
def gap_between_solids(
    scratch: NarrowPhaseScratch, small: Solid, large: Solid, least: float, enough: float
) -> tuple[float, Vec3]:
    """Return a gap that is below `least` only if the true one is. Triangles give no axis, nor more than `enough`."""
    if small.kind == GeomKind.TRIANGLES or large.kind == GeomKind.TRIANGLES:
        mesh, solid = (small, large) if small.kind == GeomKind.TRIANGLES else (large, small)
        gap, axis = gap_to_hull(scratch, mesh, solid)
        if gap >= least:
            return gap, axis if mesh is large else -axis
        approach_mesh(scratch, mesh, solid, enough, least)
        return scratch.clearance, ZERO
    if large.kind != GeomKind.PLANE:
        # Cores that overlap even when they are shrunk by this much are deeper than the tolerance of contact.
        rounding, slop = small.rounding + large.rounding, min(small.slop, large.slop)
        scale = 1.0 if rounding else 1.0 - 2.0 * slop / max(small.inner_radius + large.inner_radius, 4.0 * slop)
        offset = gjk_direction(scratch, large, small, scale)
        if norm(offset) == 0.0 or norm(offset) - rounding < least:
            return least - slop, ZERO
        gap = separation(large, small, unit(offset)) - rounding
        if gap >= least:
            return gap, unit(offset)
    first, second = (small, large) if small.kind < large.kind else (large, small)
    normal = collide(scratch, first, second, 1e100)
    return scratch.clearance, -normal if first is small else normal
