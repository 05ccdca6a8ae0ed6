"""Shapes as triangles, points and planes, in plain NumPy, so that no rule waits for the compiler."""

from functools import cache, cached_property
from itertools import product

import numpy as np

from robosim.geometry import Shape
from robosim.geometry.mass import MassProperties, surface_mass
from robosim.spatial import Array, transform_points

_SAMPLES = 400
_BLOCK = 10_000  # So many vertices are projected at once.


@cache
def on_cube(half_steps: int) -> Array:
    """Return the points of a grid on the surface of the cube from −1 to 1. Quarter turns map them onto each other."""
    grid = np.array(list(product(range(-half_steps, half_steps + 1), repeat=3)))
    return np.asarray(grid[np.abs(grid).max(axis=1) == half_steps] / half_steps)


DIRECTIONS = on_cube(2) / np.linalg.norm(on_cube(2), axis=1, keepdims=True)


class Solid:
    """A shape that is no plane, and whose mesh can be read. All is in its link's frame."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape

    def triangles(self) -> Array:
        """Return a mesh's triangles (n×3×3). They face as in its file, even under a scale that mirrors."""
        assert self.shape.mesh is not None
        return transform_points(self.shape.link_from_shape, self.shape.mesh.triangles())

    @cached_property
    def shell(self) -> MassProperties:
        """The mass properties of its surface at 1 kg/m², which a mesh has even if it is not closed."""
        if self.shape.mesh is None:
            return self.shape.primitive.shell().moved(self.shape.link_from_shape)
        return surface_mass(self.triangles())

    def support(self, directions: Array) -> Array:
        """Return about the most that any of its points has along unit directions (…×3), in m."""
        if self.shape.mesh is None:
            return self.shape.support(directions)
        return np.asarray((directions @ self._corners.T).max(axis=-1))

    @cached_property
    def planes(self) -> Array:
        """The faces of its convex hull (n×4): a point p is inside where `planes @ (p, 1)` is all negative."""
        if self.shape.mesh is not None:
            from scipy.spatial import ConvexHull, QhullError

            try:
                return np.asarray(ConvexHull(self._corners).equations)
            except QhullError:
                pass  # It is flat.
        normals = DIRECTIONS @ self.shape.link_from_shape[:3, :3].T
        return np.column_stack([normals, -self.support(normals)])

    @cached_property
    def hull_points(self) -> Array:
        """Points spread over its convex hull, and its middle."""
        X_LS = self.shape.link_from_shape
        high, low = self.support(X_LS[:3, :3].T), -self.support(-X_LS[:3, :3].T)
        middle = X_LS[:3, 3] if self.shape.mesh is None else self._corners.mean(axis=0)
        rays = (on_cube(4) * (high - low)) @ X_LS[:3, :3].T
        room = -(self.planes[:, :3] @ middle + self.planes[:, 3])
        nearness = (rays @ self.planes[:, :3].T / np.maximum(room, 1e-12)).max(axis=1, keepdims=True)
        return np.vstack([middle + rays / np.maximum(nearness, 1e-12), middle])

    @cached_property
    def surface_points(self) -> Array:
        """Seeded points on its true surface, which may be concave."""
        if self.shape.mesh is None:
            return self.hull_points
        triangles, random = self.triangles(), np.random.default_rng(0)
        areas = np.linalg.norm(np.cross(*(triangles[:, 1:] - triangles[:, :1]).swapaxes(0, 1)), axis=1).cumsum()
        chosen = triangles[np.searchsorted(areas, areas[-1] * random.random(_SAMPLES))]
        return np.asarray(np.einsum("nc,ncx->nx", random.dirichlet(np.ones(3), _SAMPLES), chosen))

    @cached_property
    def _corners(self) -> Array:
        """The vertices of a mesh that reach farthest in one of the directions."""
        assert self.shape.mesh is not None
        points = self.shape.mesh.vertices()
        while len(points) > len(DIRECTIONS):
            blocks = np.array_split(points, 1 + len(points) // _BLOCK)
            points = np.vstack([block[np.unique((DIRECTIONS @ block.T).argmax(axis=1))] for block in blocks])
        return transform_points(self.shape.link_from_shape, points)
