"""Shapes as points, planes and moments, in plain NumPy, so that no rule waits for the compiler."""

from functools import cache, cached_property
from itertools import product

import numpy as np

from robosim.geometry import Shape
from robosim.geometry.mass import MassProperties, is_closed, surface_mass
from robosim.geometry.shapes import Mesh
from robosim.spatial import Array, transform_points

_SAMPLES = 400
_BLOCK = 2000  # So many vertices are projected at once.


@cache
def on_cube(half_steps: int) -> Array:
    """Return the points of a grid on the surface of the cube from −1 to 1. Quarter turns map them onto each other."""
    grid = np.array(list(product(range(-half_steps, half_steps + 1), repeat=3)))
    return np.asarray(grid[np.abs(grid).max(axis=1) == half_steps] / half_steps)


DIRECTIONS = on_cube(2) / np.linalg.norm(on_cube(2), axis=1, keepdims=True)  # Read backwards, they are reversed.


class MeshSummary:
    """What the rules need of a mesh that can be read, in its own frame. The shapes that use it share this."""

    def __init__(self, mesh: Mesh) -> None:
        self._mesh = mesh

    @cached_property
    def corners(self) -> Array:
        """The vertices that reach farthest in one of the directions."""
        points = self._mesh.vertices()
        while len(points) > len(DIRECTIONS):
            blocks = np.array_split(points, 1 + len(points) // _BLOCK)
            points = np.vstack([block[np.unique((DIRECTIONS @ block.T).argmax(axis=1))] for block in blocks])
        return points

    @cached_property
    def shell(self) -> MassProperties:
        """The mass properties of its surface at 1 kg/m², which it has even if it is not closed."""
        return surface_mass(self._mesh.triangles())

    @cached_property
    def points(self) -> Array:
        """Seeded points on its surface."""
        triangles, random = self._mesh.triangles(), np.random.default_rng(0)
        areas = np.linalg.norm(np.cross(*(triangles[:, 1:] - triangles[:, :1]).swapaxes(0, 1)), axis=1).cumsum()
        chosen = triangles[np.searchsorted(areas, areas[-1] * random.random(_SAMPLES))]
        return np.asarray(np.einsum("nc,ncx->nx", random.dirichlet(np.ones(3), _SAMPLES), chosen))

    def faces_inward(self, may_have_cracks: bool) -> bool:
        """Return whether it is closed around a negative volume. An open sheet has no inside."""
        triangles = self._mesh.triangles()
        normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        volumes = np.einsum("ij,ij->i", triangles[:, 0] - self.corners.mean(axis=0), normals)
        share = volumes.sum() / max(np.abs(volumes).sum(), 1e-300)
        if may_have_cracks and share < -0.9:
            return bool(np.linalg.norm(normals.sum(axis=0)) < 0.01 * np.linalg.norm(normals, axis=1).sum())
        return bool(share < -0.02 and is_closed(triangles))


class Solid:
    """A shape that is no plane, with the summary of its `mesh` if it has one. All is in its link's frame."""

    def __init__(self, shape: Shape, mesh: MeshSummary | None) -> None:
        self.shape, self.mesh = shape, mesh

    def mass_properties(self) -> MassProperties:
        """Return how mass is spread in it, weighted by its area. A mesh counts as a thin shell."""
        if self.mesh is not None:
            return self.mesh.shell.moved(self.shape.link_from_shape)
        solid, area = self.shape.primitive.solid(), self.shape.primitive.shell().mass
        return solid.scaled(area / solid.mass if solid.mass else 0.0).moved(self.shape.link_from_shape)

    def support(self, directions: Array) -> Array:
        """Return about the most that any of its points has along unit directions (…×3), in m."""
        if self.mesh is None:
            return self.shape.support(directions)
        return np.asarray((directions @ self._placed(self.mesh.corners).T).max(axis=-1))

    @cached_property
    def planes(self) -> Array:
        """Planes that touch it from outside (n×4): a point p is within them where `planes @ (p, 1)` is all negative."""
        normals = DIRECTIONS @ self.shape.link_from_shape[:3, :3].T
        return np.column_stack([normals, -self.support(normals)])

    @cached_property
    def hull_planes(self) -> Array:
        """As `planes`, but a mesh has the faces of its convex hull, which fit closer."""
        if self.mesh is None:
            return self.planes
        from scipy.spatial import ConvexHull, QhullError

        try:
            return np.asarray(ConvexHull(self._placed(self.mesh.corners)).equations)
        except QhullError:
            return self.planes  # It is flat.

    @cached_property
    def hull_points(self) -> Array:
        """Points spread over its convex hull, and its middle."""
        X_LS, planes = self.shape.link_from_shape, self.hull_planes
        high, low = self.support(X_LS[:3, :3].T), -self.support(-X_LS[:3, :3].T)
        middle = X_LS[:3, 3] if self.mesh is None else self._placed(self.mesh.corners).mean(axis=0)
        rays = (on_cube(4) * (high - low)) @ X_LS[:3, :3].T
        room = -(planes[:, :3] @ middle + planes[:, 3])
        nearness = (rays @ planes[:, :3].T / np.maximum(room, 1e-12)).max(axis=1, keepdims=True)
        return np.vstack([middle + rays / np.maximum(nearness, 1e-12), middle])

    @cached_property
    def surface_points(self) -> Array:
        """Seeded points on its true surface, which may be concave."""
        return self.hull_points if self.mesh is None else self._placed(self.mesh.points)

    def _placed(self, points: Array) -> Array:
        return transform_points(self.shape.link_from_shape, points)
