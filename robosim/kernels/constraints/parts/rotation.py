"""The rotation part: three rows that keep two frames parallel, as a soft weld measures that.

With (w, C) the quaternion of the second frame in the first, and ω its angular velocity there:

    Ċ = (w ω + ω × C) / 2
    C̈ = (w ω̇ + ω̇ × C) / 2 − |ω|² C / 4
"""

from robosim.kernels.constraints.parts.row import Attachment, PartRow
from robosim.kernels.language import formula
from robosim.kernels.math.algebra import ZERO, Mat3, X, Y, Z, cross, dot, inverse_rotate, quaternion_of
from robosim.kernels.math.spatial import Spatial


@formula
def rotation_rows(first: Attachment, second: Attachment, R_W1: Mat3, R_W2: Mat3) -> tuple[PartRow, ...]:
    turn = quaternion_of(Mat3(*(inverse_rotate(R_W1, axis) for axis in R_W2)))
    spin = second.velocity.angular - first.velocity.angular
    rate = second.acceleration.angular - first.acceleration.angular - cross(first.velocity.angular, spin)
    levers = (R_W1 @ (axis * turn.w + cross(turn.vector, axis)) * 0.5 for axis in (X, Y, Z))
    return tuple(
        PartRow(error, Spatial(-lever, ZERO), Spatial(lever, ZERO), dot(lever, rate) - 0.25 * dot(spin, spin) * error)
        for error, lever in zip(turn.vector, levers, strict=True)
    )
