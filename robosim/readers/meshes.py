"""Meshes that are found and read on first need."""

import io
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from robosim.description import codes
from robosim.diagnostics import DescriptionError, Source
from robosim.geometry.tessellation import joined
from robosim.readers import input_limits
from robosim.readers.paths import Locator
from robosim.spatial import IDENTITY, Array, transform, transform_points

if TYPE_CHECKING:
    import trimesh

_PLACES_SHOWN = 4


@dataclass(frozen=True, slots=True, eq=False)
class MeshFile:
    """A mesh in a file. `unscaled_from_file` moves it before it is scaled; `owner` names its link or asset."""

    reference: str
    scale: tuple[float, float, float]
    locator: Locator
    source: Source
    owner: str | None
    unscaled_from_file: Array | None = None

    def locate(self) -> Path:
        """Return the file. Raises `DescriptionError` if it is missing."""
        if path := self.locator.find(self.reference):
            return path
        places = list(dict.fromkeys(os.path.normpath(path) for path in self.locator.candidates(self.reference)))
        hint = f"looked at {', '.join(places[:_PLACES_SHOWN])}"
        if len(places) > _PLACES_SHOWN:
            hint += f" and {len(places) - _PLACES_SHOWN} more places near the file"
        if self.reference.startswith(("package://", "model://")):
            hint += f"; say where the package is with --package {self.reference.split('/')[2]}=DIR"
        raise codes.MISSING_MESH.error(self.source, f"{self._subject()} was not found", hint, self.owner)

    def vertices(self) -> Array:
        """Return the scaled vertices, n×3, in metres in the shape's frame."""
        return transform_points(_placement(self.scale, self.unscaled_from_file), self._unscaled().vertices)

    def load(self) -> "trimesh.Trimesh":
        """Return the scaled mesh, with its colours, in the shape's frame."""
        return _placed(self._unscaled().copy(), _placement(self.scale, self.unscaled_from_file))

    def _subject(self) -> str:
        return f"mesh {self.reference!r}" + (f" of {self.owner!r}" if self.owner else "")

    def _unscaled(self) -> "trimesh.Trimesh":
        path = self.locate()
        try:
            status = path.stat()
            return _read(path, status.st_size, status.st_mtime_ns)
        except Exception as error:  # trimesh and the parsers under it raise whatever a damaged file leads them into.
            raise self._unreadable(path, str(error) or type(error).__name__) from error

    def _unreadable(self, path: Path, reason: str) -> DescriptionError:
        message = f"{self._subject()} cannot be read: {reason}"
        return codes.UNREADABLE_MESH.error(
            self.source, message, f"export {path} again as STL, OBJ, DAE or GLB", self.owner
        )


@dataclass(frozen=True, slots=True, eq=False)
class InlineMesh:
    """A mesh written out in the description. With no `faces` (m×3), it is the convex hull of its `points` (n×3)."""

    reference: str
    scale: tuple[float, float, float]
    points: Array
    faces: NDArray[np.int64] | None = None
    unscaled_from_file: Array | None = None

    def locate(self) -> None:
        """Return None: there is no file."""

    def vertices(self) -> Array:
        """Return the scaled vertices, n×3, in metres in the shape's frame."""
        return transform_points(_placement(self.scale, self.unscaled_from_file), self.points)

    def load(self) -> "trimesh.Trimesh":
        """Return the scaled mesh in the shape's frame."""
        import trimesh

        if self.faces is None:
            mesh = trimesh.convex.convex_hull(np.array(self.points))
        else:
            mesh = trimesh.Trimesh(np.array(self.points), self.faces.copy(), process=False)
        return _placed(mesh, _placement(self.scale, self.unscaled_from_file))


def _placement(scale: tuple[float, float, float], unscaled_from_file: Array | None) -> Array:
    return transform(np.diag(scale)) @ (IDENTITY if unscaled_from_file is None else unscaled_from_file)


def _placed(mesh: "trimesh.Trimesh", placement: Array) -> "trimesh.Trimesh":
    mesh.vertices = transform_points(placement, mesh.vertices)
    if np.linalg.det(placement) < 0:  # A mirror turns the triangles inside out.
        mesh.faces = mesh.faces[:, ::-1]
    return mesh


@lru_cache(maxsize=128)
def _read(path: Path, size: int, _modified: int) -> "trimesh.Trimesh":
    """Return a file's triangles in metres. Size and time are arguments so that a changed file is read again."""
    if size > input_limits.MESH_BYTES:
        raise ValueError(f"it is larger than {input_limits.MESH_BYTES >> 20} MiB")
    data, kind = path.read_bytes(), path.suffix[1:].lower()
    if data.startswith(b"version https://git-lfs"):
        raise ValueError("it is only a Git LFS pointer; run `git lfs pull`")
    mesh = _from_msh(data) if kind == "msh" else _from_scene(data, kind, path)
    if not len(mesh.faces):
        raise ValueError("it has no triangles")
    if not np.isfinite(mesh.vertices).all():
        raise ValueError("some vertices are not finite")
    return mesh


def _from_scene(data: bytes, kind: str, path: Path) -> "trimesh.Trimesh":
    import trimesh

    resolver = trimesh.resolvers.FilePathResolver(str(path))
    scene = trimesh.load(io.BytesIO(data), kind, resolver=resolver, force="scene", process=False)
    assert isinstance(scene, trimesh.Scene)
    parts = []
    for node in scene.graph.nodes_geometry:
        placement, name = scene.graph[node]
        part = scene.geometry[name]
        if isinstance(part, trimesh.Trimesh) and len(part.faces):
            # Only COLLADA says what its unit is; its up axis is ignored, as in ROS.
            metres = trimesh.units.unit_conversion(part.units, "meters") if kind == "dae" and part.units else 1.0
            parts.append(_placed(part.copy(), transform(np.eye(3) * metres) @ placement))
    return joined(parts)


def _from_msh(data: bytes) -> "trimesh.Trimesh":
    """Read MuJoCo's binary format: four counts, then vertices, normals, texture coordinates and faces."""
    import trimesh

    vertices, normals, coordinates, faces = np.frombuffer(data, "<i4", 4).tolist()
    points = np.frombuffer(data, "<f4", 3 * vertices, 16).reshape(-1, 3)
    if not faces:
        return trimesh.convex.convex_hull(points)
    corners = np.frombuffer(data, "<i4", 3 * faces, 16 + 12 * (vertices + normals) + 8 * coordinates)
    if corners.min() < 0 or corners.max() >= vertices:
        raise ValueError("a face names a vertex that does not exist")
    return trimesh.Trimesh(points, corners.reshape(-1, 3), process=False)
