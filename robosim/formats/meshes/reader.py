"""Meshes that are found and read on first need."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import NDArray

from robosim._moved import with_defaults
from robosim.description import codes
from robosim.description.markup import Node
from robosim.diagnostics import Source
from robosim.formats.meshes.decoding import read_mesh, read_parts
from robosim.formats.paths import Locator, split_package
from robosim.geometry.tessellation import placed
from robosim.spatial import IDENTITY, Array, frozen, transform, transform_points

if TYPE_CHECKING:
    import trimesh

_PLACES_SHOWN = 4
_CONE_SIDES = 64
_Content = TypeVar("_Content")


def located(reference: str, locator: Locator, source: Source, owner: str | None) -> Path:
    """Return the file of a mesh or a terrain. Raises `DescriptionError` if it is missing."""
    if path := locator.find(reference):
        return Path(path)
    places = list(dict.fromkeys(locator.candidates(reference)))
    hint = f"looked at {', '.join(map(os.path.normpath, places[:_PLACES_SHOWN])) or 'nothing'}"
    if len(places) > _PLACES_SHOWN:
        hint += f" and {len(places) - _PLACES_SHOWN} more places near the file"
    if split := split_package(reference):
        hint += f"; say where the package is with --package {split[0]}=DIR"
    raise codes.MISSING_MESH.error(source, f"{_subject(reference, owner)} was not found", hint, owner)


@contextmanager
def reporting_damage(reference: str, source: Source, owner: str | None, hint: str) -> Iterator[None]:
    """Turn whatever a damaged file leads a parser into, into a `DescriptionError`."""
    try:
        yield
    except Exception as error:
        message = f"{_subject(reference, owner)} cannot be read: {str(error) or type(error).__name__}"
        raise codes.UNREADABLE_MESH.error(source, message, hint, owner) from error


@dataclass(frozen=True, slots=True, eq=False)
class MeshFile:
    """A mesh in a file. `unscaled_from_file` moves it before it is scaled; `owner` names its link or asset.

    If it `keeps_parts`, each object of an OBJ collides as a hull of its own.
    """

    reference: str
    scale: tuple[float, float, float]
    locator: Locator
    source: Source
    owner: str | None
    unscaled_from_file: Array | None = None
    keeps_parts: bool = False

    __setstate__ = with_defaults

    def locate(self) -> Path:
        """Return the file. Raises `DescriptionError` if it is missing."""
        return located(self.reference, self.locator, self.source, self.owner)

    def vertices(self) -> Array:
        """Return the scaled vertices, n×3, in metres in the shape's frame."""
        points = self._read(lambda path: read_mesh(path, with_colours=False)).vertices
        return transform_points(_placement(self.scale, self.unscaled_from_file), points)

    def parts(self) -> list[Array]:
        """Return the `vertices` of each part that collides as a hull of its own."""
        whole, placement = self.vertices(), _placement(self.scale, self.unscaled_from_file)
        parts = self._read(read_parts) if self.keeps_parts else []
        return [transform_points(placement, part) for part in parts] or [whole]

    def load(self) -> "trimesh.Trimesh":
        """Return the scaled mesh, with its colours, in the shape's frame."""
        mesh = self._read(lambda path: read_mesh(path, with_colours=True))
        return placed(mesh, _placement(self.scale, self.unscaled_from_file))

    def _read(self, read: Callable[[Path], _Content]) -> _Content:
        path = self.locate()
        with reporting_damage(self.reference, self.source, self.owner, f"export {path} again as STL, OBJ, DAE or GLB"):
            return read(path)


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

    def parts(self) -> list[Array]:
        """Return the `vertices`, as the only part."""
        return [self.vertices()]

    def load(self) -> "trimesh.Trimesh":
        """Return the scaled mesh in the shape's frame."""
        import trimesh

        if self.faces is None:
            mesh = trimesh.convex.convex_hull(np.array(self.points))
        else:
            mesh = trimesh.Trimesh(np.array(self.points), self.faces.copy(), process=False)
        return placed(mesh, _placement(self.scale, self.unscaled_from_file))


def says_concave(*nodes: Node) -> bool:
    """Return whether one of these elements has PyBullet's mark for a mesh that keeps its hollows."""
    return any(node.attributes.get("concave", "").strip().lower() in ("yes", "true", "1") for node in nodes)


def cone(radius: float, height: float) -> InlineMesh:
    """Return a cone whose tip points along z, with the origin halfway up."""
    angles = np.linspace(0, 2 * np.pi, _CONE_SIDES, endpoint=False)
    rim = np.column_stack([np.cos(angles), np.sin(angles), np.full(_CONE_SIDES, -0.5)])
    return InlineMesh("cone", (radius, radius, height), frozen([*rim, (0.0, 0.0, 0.5)]))


def _placement(scale: tuple[float, float, float], unscaled_from_file: Array | None) -> Array:
    return transform(np.diag(scale)) @ (IDENTITY if unscaled_from_file is None else unscaled_from_file)


def _subject(reference: str, owner: str | None) -> str:
    return f"mesh {reference!r}" + (f" of {owner!r}" if owner else "")
