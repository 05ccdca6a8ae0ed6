"""A concave mesh as convex parts, found once by CoACD and then kept on disk."""

import hashlib
from contextlib import suppress
from typing import TYPE_CHECKING
from zipfile import BadZipFile

import numpy as np

from robosim.diagnostics import require_extra
from robosim.files import replacing, user_cache
from robosim.geometry.mass import enclosed_mass, hull_triangles, is_closed
from robosim.geometry.shapes import Mesh, Shape
from robosim.spatial import Array

if TYPE_CHECKING:
    import trimesh

_CONCAVITY = 0.04  # What a part may fill in, as a share of half the mesh's length.
_CONVEX = 0.999  # A mesh that fills this share of its hull is not split.


def colliding_parts(shape: Shape) -> list[Array]:
    """Return the vertices of the hulls as which a moving mesh collides. Parts that the file has are kept."""
    assert shape.mesh is not None
    parts = shape.mesh.parts()
    return convex_parts(shape.mesh) if shape.is_concave and len(parts) == 1 else parts


def convex_parts(mesh: Mesh) -> list[Array]:
    """Return the vertices of each part, in the shape's frame."""
    surface = mesh.load()
    triangles = np.asarray(surface.triangles)
    if is_closed(triangles):
        volume, hull = (abs(enclosed_mass(faces).mass) for faces in (triangles, hull_triangles(mesh.vertices())))
        if volume >= _CONVEX * hull:
            return [mesh.vertices()]
    name = f"parts/{hashlib.sha256(repr(_CONCAVITY).encode() + triangles.tobytes()).hexdigest()[:32]}.npz"
    with suppress(OSError, RuntimeError, ValueError, EOFError, BadZipFile), np.load(user_cache() / name) as kept:
        return list(kept.values())
    parts = _split(surface, mesh.reference)
    with suppress(OSError, RuntimeError):  # Without a cache, the next process only has to wait again.
        (user_cache() / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(user_cache() / name) as stream:
            np.savez(stream, *parts)
    return parts


def _split(surface: "trimesh.Trimesh", reference: str) -> list[Array]:
    require_extra("concave", f"splitting the moving mesh {reference!r} into convex parts")
    import coacd

    coacd.set_log_level("error")
    surface.merge_vertices(merge_tex=True, merge_norm=True)  # Else CoACD takes it for open, and thickens it.
    found = coacd.run_coacd(coacd.Mesh(surface.vertices, surface.faces), threshold=_CONCAVITY, seed=0)
    return [np.asarray(vertices, dtype=np.float64) for vertices, _ in found]
