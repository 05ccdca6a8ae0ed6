"""The line part: two rows that keep a point of the second body on a line of the first.

For a direction n that is normal to the line and turns with the first body, and with u the velocity of the
second body's point relative to the point of the first body that it is passing:

    C = n · (p₂ − p₁)
    Ċ = n · u
    C̈ = n · (a₂ − a₁) + 2 (ω₁ × n) · u
"""

from robosim.kernels.constraints.parts.point import point_row, separation
from robosim.kernels.constraints.parts.row import Attachment, PartRow
from robosim.kernels.language import formula
from robosim.kernels.math.algebra import Vec3, cross, dot
from robosim.kernels.math.spatial import point_velocity


@formula
def line_row(first: Attachment, second: Attachment, normal: Vec3) -> PartRow:
    offset = separation(first, second)
    passed = Attachment(first.origin, first.point + offset, first.velocity, first.acceleration)
    row = point_row(passed, second, normal)
    sliding = point_velocity(second.velocity, second.point) - point_velocity(first.velocity, passed.point)
    coriolis = 2.0 * dot(cross(first.velocity.angular, normal), sliding)
    return PartRow(dot(normal, offset), row.on_first, row.on_second, row.curvature + coriolis)
