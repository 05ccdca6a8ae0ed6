"""Meshes that are found and read on first need."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from robosim.description import codes
from robosim.diagnostics import Source
from robosim.formats.meshes.decoding import read_mesh
from robosim.formats.paths import Locator, split_package
from robosim.geometry.tessellation import placed
from robosim.spatial import IDENTITY, Array, frozen, transform, transform_points

if TYPE_CHECKING:
    import trimesh

_PLACES_SHOWN = 4
_CONE_SIDES = 64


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
            return Path(path)
        places = list(dict.fromkeys(self.locator.candidates(self.reference)))
        hint = f"looked at {', '.join(map(os.path.normpath, places[:_PLACES_SHOWN])) or 'nothing'}"
        if len(places) > _PLACES_SHOWN:
            hint += f" and {len(places) - _PLACES_SHOWN} more places near the file"
        if split := split_package(self.reference):
            hint += f"; say where the package is with --package {split[0]}=DIR"
        raise codes.MISSING_MESH.error(self.source, f"{self._subject()} was not found", hint, self.owner)

    def vertices(self) -> Array:
        """Return the scaled vertices, n×3, in metres in the shape's frame."""
        return transform_points(_placement(self.scale, self.unscaled_from_file), self._read(False).vertices)

    def load(self) -> "trimesh.Trimesh":
        """Return the scaled mesh, with its colours, in the shape's frame."""
        return placed(self._read(True), _placement(self.scale, self.unscaled_from_file))

    def _subject(self) -> str:
        return f"mesh {self.reference!r}" + (f" of {self.owner!r}" if self.owner else "")

    def _read(self, with_colours: bool) -> "trimesh.Trimesh":
        path = self.locate()
        try:
            return read_mesh(path, with_colours)
        except Exception as error:  # trimesh and the parsers under it raise whatever a damaged file leads them into.
            message = f"{self._subject()} cannot be read: {str(error) or type(error).__name__}"
            hint = f"export {path} again as STL, OBJ, DAE or GLB"
            raise codes.UNREADABLE_MESH.error(self.source, message, hint, self.owner) from error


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
        return placed(mesh, _placement(self.scale, self.unscaled_from_file))


def cone(radius: float, height: float) -> InlineMesh:
    """Return a cone whose tip points along z, with the origin halfway up."""
    angles = np.linspace(0, 2 * np.pi, _CONE_SIDES, endpoint=False)
    rim = np.column_stack([np.cos(angles), np.sin(angles), np.full(_CONE_SIDES, -0.5)])
    return InlineMesh("cone", (radius, radius, height), frozen([*rim, (0.0, 0.0, 0.5)]))


def _placement(scale: tuple[float, float, float], unscaled_from_file: Array | None) -> Array:
    return transform(np.diag(scale)) @ (IDENTITY if unscaled_from_file is None else unscaled_from_file)
