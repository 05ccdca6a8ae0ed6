"""The hinge rotation part: two rows that keep an axis of each body parallel.

The axis a turns with the first body. Two directions n turn with the second and are normal to its axis:

    C = a · n
    Ċ = (n × a) · (ω₂ − ω₁)
"""

from robosim.kernels.constraints.parts.row import Attachment, PartRow
from robosim.kernels.language import formula, select
from robosim.kernels.math.algebra import ZERO, Vec3, cross, dot, norm, perpendicular, unit
from robosim.kernels.math.spatial import Spatial


@formula
def right_angle_row(first: Attachment, second: Attachment, a: Vec3, n: Vec3) -> PartRow:
    spin_1, spin_2, lever = first.velocity.angular, second.velocity.angular, cross(n, a)
    lever_rate = cross(cross(spin_2, n), a) + cross(n, cross(spin_1, a))
    curvature = dot(lever, second.acceleration.angular - first.acceleration.angular) + dot(lever_rate, spin_2 - spin_1)
    return PartRow(dot(a, n), Spatial(-lever, ZERO), Spatial(lever, ZERO), curvature)


@formula
def hinge_rotation_rows(first: Attachment, second: Attachment, axis_1: Vec3, axis_2: Vec3) -> tuple[PartRow, PartRow]:
    """Return both rows.

    C vanishes for opposite axes too, and pulls towards them beyond 90°. So an axis that is more than 60° off
    is taken to be 60° off on the same side, which pulls it the right way.
    """
    alignment = dot(axis_1, axis_2)
    sideways = axis_2 - axis_1 * alignment
    sideways = select(norm(sideways) > 1e-9, unit(sideways), perpendicular(axis_1))
    axis_2 = select(alignment < 0.5, axis_1 * 0.5 + sideways * 0.75**0.5, axis_2)
    b = perpendicular(axis_2)
    return right_angle_row(first, second, axis_1, b), right_angle_row(first, second, axis_1, cross(axis_2, b))
