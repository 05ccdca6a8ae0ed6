"""What every part takes and gives."""

from robosim.kernels.language import Real, Value
from robosim.kernels.math.algebra import Vec3
from robosim.kernels.math.spatial import Spatial


class Attachment(Value):
    """A point of a body and the body's motion, all about `origin` and in world axes."""

    origin: Vec3
    point: Vec3
    velocity: Spatial
    acceleration: Spatial


class PartRow(Value):
    """A constraint C = `error` between bodies that move with spatial velocities V₁ and V₂.

    Ċ = `on_first` · V₁ + `on_second` · V₂, so the two are also the wrenches of a unit impulse.
    `curvature` is C̈ at the attachments' accelerations.
    """

    error: Real
    on_first: Spatial
    on_second: Spatial
    curvature: Real
