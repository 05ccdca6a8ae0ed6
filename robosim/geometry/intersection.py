"""Whether shapes overlap, by GJK in plain NumPy, for all that must not wait for the compiler."""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from itertools import combinations

import numpy as np

from robosim.geometry.decomposition import collides_as_triangles, colliding_parts
from robosim.geometry.shapes import Shape, ShapeKind
from robosim.geometry.shells import in_shells
from robosim.spatial import Array, transform_points

_Support = Callable[[Array], Array]  # From a direction to the farthest point along it.
_SHRUNK = 1 - 1e-4  # Shapes that merely touch do not overlap.
_MOST_ITERATIONS = 64


class Convex:
    """A primitive, or the hull of `points` in its shape's frame, placed in the world."""

    def __init__(self, shape: Shape, world_from_shape: Array, points: Array | None = None) -> None:
        self._shape, self._points, self._rotation = shape, points, world_from_shape[:3, :3]
        self._margin = shape.surface.margin
        self._middle = np.zeros(3) if points is None else points.mean(axis=0)
        self.center = transform_points(world_from_shape, self._middle)
        self.bounds = np.array([[self.support(side * axis) @ axis for axis in np.eye(3)] for side in (-1, 1)])

    def support(self, direction: Array) -> Array:
        """Return its farthest point along a direction."""
        direction = direction / np.sqrt(direction @ direction)
        seen, points = direction @ self._rotation, self._points
        point = self._shape.primitive.farthest(seen) if points is None else points[np.argmax(points @ seen)]
        grown = self._rotation @ (point - self._middle) + self._margin * direction
        return np.asarray(self.center + _SHRUNK * grown)

    def grown(self, margin: float) -> "Convex":
        larger = copy(self)
        larger._margin, larger.bounds = self._margin + margin, self.bounds + np.array([[-margin], [margin]])
        return larger

    def overlaps(self, other: "Convex") -> bool:
        return _separating_axis(self.support, other.support, self.center - other.center) is None


class Triangles:
    """A fixed mesh in the world, whose shells are solid."""

    def __init__(self, triangles: Array) -> None:
        self._triangles, self._low, self._high = triangles, triangles.min(axis=1), triangles.max(axis=1)
        self.bounds = np.array([self._low.min(axis=0), self._high.max(axis=0)])

    def overlaps(self, solid: Convex) -> bool:
        near = self._triangles[((self._low <= solid.bounds[1]) & (solid.bounds[0] <= self._high)).all(axis=1)]
        while len(near):
            axis = _separating_axis(solid.support, _of_points(near[0]), solid.center - near[0].mean(axis=0))
            if axis is None:
                return True
            near = near[1:][(near[1:] @ axis).max(axis=1) >= solid.support(-axis) @ axis]
        may_be_inside = ((self.bounds[0] <= solid.bounds[0]) & (solid.bounds[1] <= self.bounds[1])).all()
        return bool(may_be_inside) and _winding_number(self._shells - solid.center) > 0.5

    @cached_property
    def _shells(self) -> Array:
        return self._triangles[in_shells(self._triangles)]


def solids_of(shape: Shape, world_from_link: Array, is_fixed: bool) -> list[Convex | Triangles]:
    """Return what a shape collides as; nothing for a plane. Raises `RobosimError` if its mesh cannot be had."""
    pose = world_from_link @ shape.link_from_shape
    if shape.mesh is None:
        return [] if shape.kind is ShapeKind.PLANE else [Convex(shape, pose)]
    if collides_as_triangles(shape, is_fixed):
        return [Triangles(transform_points(pose, shape.mesh.triangles().reshape(-1, 3)).reshape(-1, 3, 3))]
    return [Convex(shape, pose, points) for points in colliding_parts(shape)]


def overlap(one: Convex | Triangles, other: Convex | Triangles, margin: float) -> bool:
    """Say whether two solids overlap, or are within a margin. Two fixed meshes are not compared."""
    if isinstance(other, Convex):
        return one.overlaps(other.grown(margin))
    return isinstance(one, Convex) and other.overlaps(one.grown(margin))


def _of_points(points: Array) -> _Support:
    return lambda direction: points[np.argmax(points @ direction)]


def _separating_axis(first: _Support, second: _Support, guess: Array) -> Array | None:
    """Return a direction along which all of the first lies beyond the second, or None if there is none."""
    axis, simplex = guess, list[Array]()
    for _ in range(_MOST_ITERATIONS):
        if len(simplex) == 4 or not axis @ axis > 1e-30:
            break
        corner = first(-axis) - second(axis)
        if corner @ axis > 0:
            return axis
        axis, simplex = _nearest_to_origin(corner, simplex)
    return None


def _nearest_to_origin(newest: Array, others: list[Array]) -> tuple[Array, list[Array]]:
    """Return the nearest point of a simplex, and the corners of the face that it lies on."""
    nearest, face = newest, [newest]
    for chosen in (chosen for count in range(len(others)) for chosen in combinations(others, count + 1)):
        edges = np.array(chosen) - newest
        weights = np.linalg.lstsq(edges.T, -newest, rcond=None)[0]
        point = newest + weights @ edges
        if weights.min() > 0 and weights.sum() <= 1 and point @ point < nearest @ nearest:
            nearest, face = point, [newest, *chosen]
    return nearest, face


def _winding_number(triangles: Array) -> float:
    """Return how often triangles enclose the origin, from their solid angles (van Oosterom and Strackee)."""
    a, b, c = (triangles / np.linalg.norm(triangles, axis=2, keepdims=True).clip(min=1e-300)).swapaxes(0, 1)
    volumes, cosines = (a * np.cross(b, c)).sum(axis=1), (a * b + b * c + c * a).sum(axis=1)
    return float(np.arctan2(volumes, 1 + cosines).sum() / (2 * np.pi))
