"""What is drawn as lines beside the shapes."""

from collections.abc import Sequence

import numpy as np

from robosim.collision.contact import Contact
from robosim.rendering.drawing import Drawing
from robosim.spatial import Array

CABLE_COLOR, FORCE_COLOR = (217, 64, 51), (224, 49, 49)


def force_arrows(drawing: Drawing, contacts: Sequence[Contact]) -> Array:
    """Return their ends (n×2×3). One as long as the robot's radius is the weight of what moves. None points down."""
    metres_per_newton = drawing.radius / (drawing.weight or 1.0)
    arrows = [(c.position, c.position + np.copysign(metres_per_newton, c.force[2] + 0.0) * c.force) for c in contacts]
    return np.reshape([ends for ends in arrows if np.linalg.norm(ends[1] - ends[0]) > drawing.radius / 800], (-1, 2, 3))
