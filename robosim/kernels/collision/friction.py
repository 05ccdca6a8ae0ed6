"""The friction between two surfaces: how their coefficients combine, and its direction if it is anisotropic."""

from robosim.kernels.language import Real, has, kernel, maximum, minimum, optional_stage, select, sqrt
from robosim.kernels.math.algebra import TINY, Mat3, cross, dot, perpendicular, unit
from robosim.kernels.records.scene import Contact, Surface
from robosim.tables.kinds import CombineMode
from robosim.tables.solver_constants import MAX_ANISOTROPY, NO_SLIP_FRICTION


@kernel
def combined(mode: int, one: Real, other: Real) -> Real:
    if mode == CombineMode.MAX:
        return maximum(one, other)
    if mode == CombineMode.MIN:
        return minimum(one, other)
    if mode == CombineMode.AVERAGE:
        return 0.5 * (one + other)
    return one * other if mode == CombineMode.MULTIPLY else sqrt(one * other)


@optional_stage(has(Surface, "has_direction"))
def combine_anisotropic(contact: Contact, a: Surface, b: Surface, mode: int, scale: Real) -> None:
    """Make `sliding` the larger of the frictions along and across the direction, and the other a share of it."""
    along, across = contact.sliding, combined(mode, a.sliding_across, b.sliding_across) * scale
    weaker = minimum(along, across)
    contact.sliding = minimum(maximum(along, across), maximum(MAX_ANISOTROPY * weaker, NO_SLIP_FRICTION))
    contact.anisotropy, contact.is_stronger_across = weaker / (contact.sliding + TINY), across > along
    contact.directed = a if a.has_direction else b


@optional_stage(has(Surface, "has_direction"))
def align_friction(contact: Contact) -> None:
    """Set `axes`: the normal, then the tangents of the stronger and of the weaker friction."""
    normal, direction = contact.normal, contact.directed.direction_body.pose.rotation @ contact.directed.direction
    across = cross(normal, direction)
    across = select(dot(across, across) > 1e-12, unit(across), perpendicular(normal))
    stronger = select(contact.is_stronger_across, across, cross(across, normal))
    contact.axes = Mat3(normal, stronger, cross(normal, stronger))
