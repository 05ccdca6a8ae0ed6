"""A concave mesh as convex parts, found once by CoACD and then kept on disk."""

from typing import TYPE_CHECKING

import numpy as np

from robosim.cache import digest, kept_arrays
from robosim.diagnostics import require_extra
from robosim.geometry.mass import enclosed_mass, hull_triangles, is_closed
from robosim.geometry.shapes import Mesh, Shape
from robosim.geometry.shells import convex_shells, fills_hulls
from robosim.spatial import Array

if TYPE_CHECKING:
    import trimesh

_CONCAVITY = 0.04  # What a part may fill in, as a share of half the mesh's length.
_FACES_TRIED, _OPENING = 16, 0.08  # An opening takes at least this share of the hull's surface.
_CONVEX = 0.999  # A mesh that fills this share of its hull is not split.


def collides_as_triangles(shape: Shape, is_fixed: bool) -> bool:
    """Say whether a mesh is met triangle by triangle. Hulls are faster, so they stay where they are exact."""
    if shape.mesh is None or not is_fixed or not (shape.is_concave or shape.is_concave_if_fixed):
        return False
    return shape.is_concave or not fills_hulls(shape.mesh.triangles(), shape.mesh.parts())


def colliding_parts(shape: Shape) -> list[Array]:
    """Return the vertices of the hulls as which a moving mesh collides. Parts that the file has are kept."""
    assert shape.mesh is not None
    parts = shape.mesh.parts()
    return convex_parts(shape.mesh) if shape.is_concave and len(parts) == 1 else parts


def convex_parts(mesh: Mesh) -> list[Array]:
    """Return the vertices of each part, in the shape's frame."""
    triangles = mesh.triangles()

    def parts() -> list[Array]:
        if is_closed(triangles):
            volume, hull = (abs(enclosed_mass(faces).mass) for faces in (triangles, hull_triangles(mesh.vertices())))
            if volume >= _CONVEX * hull:
                return []
        return convex_shells(triangles) or _split(mesh.load(), mesh.reference)

    # The key outlasts an upgrade, since splitting takes long.
    return list(kept_arrays(digest("convex parts", _CONCAVITY, _CONVEX, triangles), parts)) or [mesh.vertices()]


def concavity(mesh: Mesh) -> float:
    """Return how far one can reach in through a large face of the hull, if that is a third of the way or more."""
    hull, (a, b, c) = hull_triangles(mesh.vertices()), mesh.triangles().swapaxes(0, 1)
    outward, normals, deepest = np.cross(hull[:, 1] - hull[:, 0], hull[:, 2] - hull[:, 0]), np.cross(b - a, c - a), 0.0
    areas = np.linalg.norm(outward, axis=1)
    for face in np.argsort(-areas)[:_FACES_TRIED]:
        level = np.where(outward @ outward[face] > 0.999 * areas * areas[face], areas, 0.0)
        if level.sum() > _OPENING * areas.sum():
            origin, inward = level @ hull.mean(axis=1) / level.sum(), -outward[face] / areas[face]
            with np.errstate(divide="ignore", invalid="ignore"):
                swept, products = np.cross(origin - a, inward), -(normals @ inward)
                s, t, depths = (
                    np.sum(x * y, axis=1) / products for x, y in ((c - a, swept), (a - b, swept), (origin - a, normals))
                )
                is_hit = (np.minimum(s, t) > -1e-9) & (s + t < 1 + 1e-9)
            whole = np.ptp(hull @ inward)
            depth = depths[is_hit].min(initial=whole)
            deepest = max(deepest, depth * (3 * depth > whole))
    return float(deepest)


def _split(surface: "trimesh.Trimesh", reference: str) -> list[Array]:
    require_extra("concave", f"splitting the moving mesh {reference!r} into convex parts")
    import coacd

    coacd.set_log_level("error")
    surface.merge_vertices(merge_tex=True, merge_norm=True)  # Else CoACD takes it for open, and thickens it.
    found = coacd.run_coacd(coacd.Mesh(surface.vertices, surface.faces), threshold=_CONCAVITY, seed=0)
    return [np.asarray(vertices, dtype=np.float64) for vertices, _ in found]
