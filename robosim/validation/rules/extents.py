"""How much room shapes take."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robosim.geometry import Shape, ShapeKind
from robosim.spatial import Array


class Extent(NamedTuple):
    """A box in link axes, from `low` to `high` (3, m), and a `volume` in m³ that the contents do not exceed."""

    low: Array
    high: Array
    volume: float

    @property
    def diagonal(self) -> float:
        """The distance between opposite corners."""
        return math.dist(self.low, self.high)

    def distance_to(self, point: Array) -> float:
        """Return how far a point lies outside the box."""
        return math.dist(point, np.clip(point, self.low, self.high))

    def reach_from(self, point: Array) -> float:
        """Return the distance from a point to the farthest corner."""
        return math.hypot(*np.maximum(point - self.low, self.high - point))

    def moved(self, pose: Array) -> "Extent":
        """Return the box around this one, in the frame that `pose` (4×4) maps into."""
        center = pose[:3, :3] @ (self.low + self.high) / 2 + pose[:3, 3]
        half = np.abs(pose[:3, :3]) @ (self.high - self.low) / 2
        return Extent(center - half, center + half, self.volume)


def extent_of(shape: Shape) -> Extent | None:
    """Return a shape's extent on its link; None for a plane. Raises `DescriptionError` for a bad mesh."""
    if shape.kind is ShapeKind.PLANE:
        return None
    if shape.mesh is None:
        half = shape.primitive.support(np.eye(3))
        return Extent(-half, half, shape.primitive.solid().mass).moved(shape.link_from_shape)
    vertices = shape.mesh.vertices()
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    return Extent(low, high, float((high - low).prod())).moved(shape.link_from_shape)


def around(extents: Sequence[Extent]) -> Extent:
    """Return the extent of several together."""
    lows, highs, volumes = zip(*extents, strict=True)
    return Extent(np.min(lows, axis=0), np.max(highs, axis=0), sum(volumes))
