"""Mass, centre of mass and inertia of bodies and triangle meshes."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from robosim.spatial import ZERO_MATRIX, ZERO_VECTOR, Array, point_inertia, rotation_about, transform_points

_JACOBI_TURNS = 50


class MassProperties(NamedTuple):
    """`mass` in kg, `center` (3) in m, and `inertia` (3×3) in kg m² about the centre."""

    mass: float = 0.0
    center: Array = ZERO_VECTOR
    inertia: Array = ZERO_MATRIX

    def scaled(self, factor: float) -> "MassProperties":
        """Return the same body with `factor` times the density."""
        return MassProperties(self.mass * factor, self.center, self.inertia * factor)

    def moved(self, a_from_b: Array) -> "MassProperties":
        """Return the properties, given in frame b, in frame a."""
        R_AB = a_from_b[:3, :3]
        return MassProperties(self.mass, transform_points(a_from_b, self.center), R_AB @ self.inertia @ R_AB.T)


def combined(parts: Iterable[MassProperties]) -> MassProperties:
    """Return the properties of several bodies, given in one frame, welded together."""
    parts = [part for part in parts if part.mass]
    mass = math.fsum(part.mass for part in parts)
    if len(parts) == 1 or not mass:
        return parts[0] if mass else MassProperties()
    center = np.sum([part.mass * part.center for part in parts], axis=0) / mass
    inertia = np.sum([part.inertia + point_inertia(part.mass, part.center - center) for part in parts], axis=0)
    return MassProperties(mass, center, inertia)


def symmetric(mass: float, xx: float, yy: float, zz: float) -> MassProperties:
    """Return the properties of a body about whose centre the mean squares of x, y and z are these."""
    return MassProperties(mass, ZERO_VECTOR, mass * np.diag([yy + zz, xx + zz, xx + yy]))


def enclosed_mass(triangles: Array, unsigned: bool = False) -> MassProperties:
    """Return the properties of the solid inside triangles (n×3×3), at density 1 kg/m³.

    The solid is cut into tetrahedra that meet at its middle. With `unsigned` they all count as positive, which
    is MuJoCo's default and overstates a shape that is not convex.
    """
    apex = surface_mass(triangles).center
    volumes = _volumes(triangles - apex, unsigned)
    if not volumes.sum():
        return MassProperties()
    center = apex + volumes @ (triangles - apex).sum(axis=1) / (4 * volumes.sum())
    volumes = _volumes(triangles - center, unsigned)
    return _of_simplices(triangles - center, volumes * np.sign(volumes.sum()), 20, center)


def surface_mass(triangles: Array) -> MassProperties:
    """Return the properties of triangles (n×3×3) at 1 kg/m²."""
    areas = np.linalg.norm(_doubled_normals(triangles), axis=1) / 2
    if not areas.sum():
        return MassProperties()
    center = areas @ triangles.mean(axis=1) / areas.sum()
    return _of_simplices(triangles - center, areas, 12, center)


def hull_triangles(points: Array) -> Array:
    """Return the outward triangles (n×3×3) of the convex hull of points; none if they lie in a plane."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        hull = ConvexHull(points)
    except QhullError:
        return np.zeros((0, 3, 3))
    triangles: Array = points[hull.simplices]
    inward = np.einsum("ij,ij->i", _doubled_normals(triangles), hull.equations[:, :3]) < 0
    triangles[inward] = triangles[inward, ::-1]
    return triangles


def principal(inertia: Array) -> tuple[Array, Array]:
    """Return the principal moments (3) and axes (3×3). Those of a diagonal inertia keep their order."""
    diagonal = np.diag(inertia)
    if (inertia == np.diag(diagonal)).all():
        return diagonal, np.eye(3)
    moments, axes = np.linalg.eigh(inertia)
    return moments, axes * np.sign(np.linalg.det(axes))


def principal_axes(inertia: Array, written: Array | None = None) -> Array:
    """Return MuJoCo's axes of an inertia: those `written`, if they are principal ones, else by falling moment."""
    if written is not None:
        seen = written.T @ inertia @ written
        if np.abs(seen - np.diag(seen.diagonal())).max() <= 1e-9 * np.abs(seen).max():
            return written
    axes = np.eye(3)
    for _ in range(_JACOBI_TURNS):
        seen = axes.T @ inertia @ axes
        i, j = max(((0, 1), (0, 2), (1, 2)), key=lambda pair: abs(seen[pair]))
        if not abs(seen[i, j]) > 1e-13 * np.abs(seen).max():
            break
        gap = seen[i, i] - seen[j, j]
        angle = math.atan(2 * seen[i, j] / gap) / 2 if gap else -math.copysign(math.pi / 4, seen[i, j])
        axes = axes @ rotation_about(np.cross(np.eye(3)[i], np.eye(3)[j]), angle)
    for i in (0, 1, 0):
        moments = (axes.T @ inertia @ axes).diagonal()
        if moments[i] < moments[i + 1] - 1e-12 * moments.max():
            axes = axes @ rotation_about(np.eye(3)[(i + 2) % 3], math.pi / 2)
    return axes


def possible_moments(moments: Array) -> Array:
    """Return moments that are not negative and keep to the triangle inequality, also after rounding."""
    possible = np.maximum(moments, 0.0)
    low, middle, high = np.argsort(possible)
    if (excess := possible[high] - (possible[low] + possible[middle])) > 0:
        possible[[low, middle]] += excess / 3
        possible[high] = possible[low] + possible[middle]
    return possible


def _doubled_normals(triangles: Array) -> Array:
    return np.asarray(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]), np.float64)


def _volumes(triangles: Array, unsigned: bool) -> Array:
    volumes: Array = np.einsum("ij,ij->i", triangles[:, 0], _doubled_normals(triangles)) / 6
    return np.abs(volumes) if unsigned else volumes


def _of_simplices(corners: Array, masses: Array, divisor: int, center: Array) -> MassProperties:
    """The second moment of a simplex is m (Σ v vᵀ + (Σ v)(Σ v)ᵀ) / 12 for a triangle, and / 20 for a tetrahedron."""
    terms = np.concatenate([corners, corners.sum(axis=1, keepdims=True)], axis=1)
    moment = (terms * masses[:, None, None]).reshape(-1, 3).T @ terms.reshape(-1, 3) / divisor
    return MassProperties(float(masses.sum()), center, np.trace(moment) * np.eye(3) - moment)


def is_closed(triangles: Array) -> bool:
    """Whether every edge is run through as often in one direction as in the other."""
    corners = np.unique(triangles.reshape(-1, 3), axis=0, return_inverse=True)[1].reshape(-1, 3)
    following = np.roll(corners, 1, axis=1)
    forward, backward = corners * corners.size + following, following * corners.size + corners
    return np.array_equal(np.sort(forward, axis=None), np.sort(backward, axis=None))
