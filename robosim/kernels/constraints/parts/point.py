"""The point part: three rows that keep a point of each body in one place.

For a direction n fixed in the world:

    C = n · (p₂ − p₁)
    Ċ = n · (v₂ + ω₂ × p₂) − n · (v₁ + ω₁ × p₁)
"""

from robosim.kernels.constraints.parts.row import Attachment, PartRow
from robosim.kernels.language import formula
from robosim.kernels.math.algebra import Vec3, dot
from robosim.kernels.math.spatial import point_acceleration, pushing_at


@formula
def separation(first: Attachment, second: Attachment) -> Vec3:
    return (second.origin - first.origin) + (second.point - first.point)


@formula
def point_row(first: Attachment, second: Attachment, direction: Vec3) -> PartRow:
    acceleration = point_acceleration(second.velocity, second.acceleration, second.point)
    acceleration -= point_acceleration(first.velocity, first.acceleration, first.point)
    on_first, on_second = -pushing_at(direction, first.point), pushing_at(direction, second.point)
    return PartRow(dot(direction, separation(first, second)), on_first, on_second, dot(direction, acceleration))
