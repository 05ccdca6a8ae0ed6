"""The twist part: the angle about the common axis of two frames. Held at zero, it makes a hinge rigid."""

from robosim.kernels.constraints.parts.row import Attachment, PartRow
from robosim.kernels.language import atan2, formula
from robosim.kernels.math.algebra import ZERO, Mat3, dot
from robosim.kernels.math.spatial import Spatial


@formula
def twist_row(first: Attachment, second: Attachment, R_W1: Mat3, R_W2: Mat3) -> PartRow:
    """Return the row of the angle from x₁ to x₂ about z₁. Its rates are exact while z₁ and z₂ agree."""
    angle = atan2(dot(R_W1.y, R_W2.x) - dot(R_W1.x, R_W2.y), dot(R_W1.x, R_W2.x) + dot(R_W1.y, R_W2.y))
    curvature = dot(R_W1.z, second.acceleration.angular - first.acceleration.angular)
    return PartRow(angle, Spatial(-R_W1.z, ZERO), Spatial(R_W1.z, ZERO), curvature)
