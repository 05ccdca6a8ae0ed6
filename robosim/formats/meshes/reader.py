"""Meshes that are found and read on first need."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from robosim.description import codes
from robosim.description.markup import Node
from robosim.description.phrases import counted
from robosim.diagnostics import Finding, Source
from robosim.formats.meshes.decoding import read_geometry, read_mesh, read_parts
from robosim.formats.paths import Locator, split_package
from robosim.formats.trust import HOW_TO_TRUST
from robosim.geometry import Shape
from robosim.geometry.tessellation import placed
from robosim.schema import record
from robosim.spatial import IDENTITY, Array, frozen, transform, transform_points

if TYPE_CHECKING:
    import trimesh

_PLACES_SHOWN = 4
_CONE_SIDES = 64
CONE_SHARE = float(np.sinc(2 / _CONE_SIDES))  # Of a round cone's volume, in the pyramid that stands for it.
_Content = TypeVar("_Content")


def located(reference: str, locator: Locator, source: Source, owner: str | None) -> Path:
    """Return the file of a mesh or a terrain. Raises `DescriptionError` if it is missing."""
    if path := locator.find(reference):
        return Path(path)
    places = list(dict.fromkeys(map(os.path.normpath, locator.candidates(reference))))
    most = _PLACES_SHOWN if locator.portable(reference) == reference else 1  # The guesses would repeat local folders.
    shown = list(filter(locator.trust.covers, places[:most]))
    more = [counted(len(places) - len(shown), "other place")] * (len(places) > len(shown))
    hint = f"looked at {', '.join(shown + more) or 'nothing'}"
    if any(map(locator.trust.covers, filter(os.path.isfile, places))):
        hint += "; a file of that name is there, but another path in the description may mean it too"
    if split := split_package(reference):
        hint += f"; say where the package is with --package {split[0]}=DIR"
    raise codes.MISSING_MESH.error(source, f"{_subject(reference, owner)} was not found", hint, owner)


def texture_file(reference: str, locator: Locator, source: Source, findings: list[Finding]) -> str | None:
    """Return a texture's file, or its reference if it is missing; None, with a finding, if it is not the robot's."""
    file = locator.find(reference)
    if file is None:
        kept = locator.portable(reference)
        return None if os.path.exists(kept) else kept  # Or a file in the working folder would be taken.
    if not locator.owns(file, reference):
        message = f"the texture {reference!r} is hidden or outside the robot's folders, so it is left out"
        findings.append(codes.IGNORED_ELEMENT.at(source, message, HOW_TO_TRUST))
        return None
    return file


class OnDisk(Protocol):
    """A mesh or a terrain in a file."""

    @property
    def reference(self) -> str: ...

    @property
    def locator(self) -> Locator: ...

    @property
    def source(self) -> Source: ...

    @property
    def owner(self) -> str | None: ...


@contextmanager
def reporting_damage(mesh: OnDisk, hint: str) -> Iterator[Path]:
    """Yield the file, and turn whatever a damaged one leads a parser into, into a `DescriptionError`."""
    path = located(mesh.reference, mesh.locator, mesh.source, mesh.owner)
    try:
        with np.errstate(all="ignore"):
            yield path
    except Exception as error:
        # A parser's message may quote the file.
        reason = str(error) if mesh.locator.owns(str(path), mesh.reference) else ""
        if isinstance(error, AttributeError | IndexError | NameError):  # These tell only of the parser's insides.
            reason = "it is damaged, or cut short"
        message = f"{_subject(mesh.reference, mesh.owner)} cannot be read: {reason or type(error).__name__}"
        raise codes.UNREADABLE_MESH.error(mesh.source, message, hint, mesh.owner) from error


@record(eq=False)
class MeshFile:
    """A mesh in a file. `unscaled_from_file` moves it before it is scaled; `owner` names its link or asset.

    If it `keeps_parts`, each object of an OBJ collides as a hull of its own. A `submesh` names the only node, object
    or group that counts; if it `is_centered`, the middle of its bounding box is moved to the origin.
    """

    reference: str
    scale: tuple[float, float, float]
    locator: Locator
    source: Source
    owner: str | None
    unscaled_from_file: Array | None = None
    keeps_parts: bool = False
    submesh: str | None = None
    is_centered: bool = False

    def locate(self) -> Path:
        """Return the file. Raises `DescriptionError` if it is missing."""
        return located(self.reference, self.locator, self.source, self.owner)

    def vertices(self) -> Array:
        """Return the scaled vertices, n×3, in metres in the shape's frame."""
        return transform_points(self._shape_from_file(), self._read(read_geometry, self.submesh)[0])

    def parts(self) -> list[Array]:
        """Return the `vertices` of each part that collides as a hull of its own."""
        whole, placement = self.vertices(), self._shape_from_file()
        parts = self._read(read_parts) if self.keeps_parts and self.submesh is None else []
        return [transform_points(placement, part) for part in parts] or [whole]

    def triangles(self) -> Array:
        """Return the scaled triangles, n×3×3, in metres in the shape's frame."""
        return _triangles(self, self._read(read_geometry, self.submesh)[1])

    def load(self) -> "trimesh.Trimesh":
        """Return the scaled mesh, with its colours, in the shape's frame."""
        return placed(self._read(read_mesh, self.submesh, self.locator.trust), self._shape_from_file())

    def _shape_from_file(self) -> Array:
        placement = _placement(self.scale, self.unscaled_from_file)
        if not self.is_centered:
            return placement
        points = self._read(read_geometry, self.submesh)[0]
        return placement @ transform(position=-(points.min(axis=0) + points.max(axis=0)) / 2)

    def _read(self, read: Callable[..., _Content], *arguments: object) -> _Content:
        with reporting_damage(self, "export it again as STL, OBJ, DAE or GLB") as path:
            return read(path, *arguments)


@record(eq=False)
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

    def triangles(self) -> Array:
        """Return the scaled triangles, n×3×3, in metres in the shape's frame."""
        return np.asarray(self.load().triangles) if self.faces is None else _triangles(self, self.faces)

    def load(self) -> "trimesh.Trimesh":
        """Return the scaled mesh in the shape's frame."""
        import trimesh

        if self.faces is None:
            mesh = trimesh.convex.convex_hull(np.array(self.points))
        else:
            mesh = trimesh.Trimesh(np.array(self.points), self.faces.copy(), process=False)
        return placed(mesh, _placement(self.scale, self.unscaled_from_file))


def with_stated_concavity(shape: Shape, form: Node, *holders: Node) -> Shape:
    """Return a collision shape that keeps its concavities if it is fixed, unless its elements say always or never.

    They may do so in the words of SDFormat, Drake or PyBullet. `form` is the <mesh>, and the innermost holder first.
    """
    if shape.mesh is None or shape.is_concave:
        return shape
    marks = (node.attributes["concave"].strip().lower() for node in holders if "concave" in node.attributes)
    word = form.attributes.get("optimization", "").strip() or next(marks, "")
    if word in ("convex_decomposition", "yes", "true", "1") or (not word and form.find("convex_decomposition")):
        return replace(shape, is_concave=True)
    is_hull = word in ("convex_hull", "no", "false", "0") or form.find("drake:declare_convex") is not None
    return replace(shape, is_concave_if_fixed=not is_hull)


def cone(radius: float, height: float) -> InlineMesh:
    """Return a cone whose tip points along z, with the origin halfway up."""
    angles = np.linspace(0, 2 * np.pi, _CONE_SIDES, endpoint=False)
    rim = np.column_stack([np.cos(angles), np.sin(angles), np.full(_CONE_SIDES, -0.5)])
    return InlineMesh("cone", (radius, radius, height), frozen([*rim, (0.0, 0.0, 0.5)]))


def _triangles(mesh: MeshFile | InlineMesh, faces: NDArray[np.int64]) -> Array:
    is_mirrored = np.linalg.det(_placement(mesh.scale, mesh.unscaled_from_file)) < 0
    return mesh.vertices()[faces[:, ::-1] if is_mirrored else faces]


def _placement(scale: tuple[float, float, float], unscaled_from_file: Array | None) -> Array:
    return transform(np.diag(scale)) @ (IDENTITY if unscaled_from_file is None else unscaled_from_file)


def _subject(reference: str, owner: str | None) -> str:
    return f"mesh {reference!r}" + (f" of {owner!r}" if owner else "")
