"""MJCF's `<asset>`: meshes in a form that MuJoCo reads, and textures."""

import re
from pathlib import Path
from typing import NamedTuple

from robosim.description.names import Names
from robosim.formats.losses import Losses
from robosim.formats.meshes.assets import Assets
from robosim.formats.meshes.height_maps import as_binary
from robosim.formats.meshes.writer import add_obj, bare_piece, list_lost_colors, stem_of
from robosim.formats.xml.markup import Element, add, unless
from robosim.geometry import Shape
from robosim.geometry.pieces import Color, Piece, copyable_file, mesh_key, pieces_of
from robosim.geometry.terrain import Terrain

_MOST_STL_FACES = 200_000
_UNSCALED = (1.0, 1.0, 1.0)


class MeshLook(NamedTuple):
    """The names of a mesh asset and of its material, the colour that its file gave it, and how far to raise it."""

    mesh: str | None
    material: str | None = None
    rgba: Color | None = None
    rise: float = 0.0


class MeshAssets:
    """Adds each mesh and texture to `<asset>` once."""

    def __init__(self, section: Element, assets: Assets, losses: Losses) -> None:
        self._losses = losses
        self._section, self._assets, self._names = section, assets, Names(())
        self._named: dict[object, str] = {}
        self._looks: dict[object, list[MeshLook]] = {}

    def looks(self, shape: Shape, is_visual: bool, uses_file_colors: bool) -> list[MeshLook]:
        """Return what to draw a mesh shape with: a geom has one colour, so a mesh with several is split."""
        if isinstance(shape.mesh, Terrain):
            return [self._height_field(shape.mesh, stem_of(shape))]
        key = mesh_key(shape), is_visual and (uses_file_colors, shape.texture)
        if key not in self._looks:
            pieces = pieces_of(shape, uses_file_colors) if is_visual else [bare_piece(shape)]
            path = copyable_file(shape) if len(pieces) == 1 else None
            self._looks[key] = [self._look(shape, piece, path) for piece in pieces]
        return self._looks[key]

    def material(self, png: bytes, stem: str) -> str:
        """Return the name of a material with this texture."""
        if png not in self._named:
            name = self._named[png] = self._names.fresh(f"{stem}_texture")
            file = self._assets.reference(self._assets.add(f"{stem}.png", png))
            add(self._section, "texture", name=name, type="2d", file=file)
            add(self._section, "material", name=name, texture=name)
        return self._named[png]

    def _height_field(self, ground: Terrain, stem: str) -> MeshLook:
        """MuJoCo puts the lowest height at zero."""
        lowest, highest = float(ground.heights().min()), float(ground.heights().max())
        if ground not in self._named:
            name = self._named[ground] = self._names.fresh(stem)
            file = self._assets.reference(self._assets.add(f"{stem}.bin", as_binary(ground.heights() - lowest)))
            size = ground.size[0] / 2, ground.size[1] / 2, highest - lowest or 1.0, lowest - ground.bottom
            add(self._section, "hfield", name=name, file=file, size=size)
        return MeshLook(self._named[ground], rise=lowest)

    def _look(self, shape: Shape, piece: Piece, path: Path | None) -> MeshLook:
        assert shape.mesh is not None
        stem = stem_of(shape)
        list_lost_colors(shape, piece, self._losses)
        if (
            path is not None
            and len(piece.vertices) > 3
            and _mujoco_reads(path.suffix.lower(), content := path.read_bytes())
        ):
            file, scale = self._assets.add(path.name, content), shape.mesh.scale
        else:
            file, scale = add_obj(piece, stem, self._assets), _UNSCALED
        if (file, scale) not in self._named:
            name = self._named[file, scale] = self._names.fresh(stem)
            # No inertia comes from a mesh here, but MuJoCo refuses one with no volume unless it is a shell.
            reference = self._assets.reference(file)
            add(self._section, "mesh", name=name, file=reference, scale=unless(scale, 1.0), inertia="shell")
        return MeshLook(self._named[file, scale], self.material(piece.png, stem) if piece.png else None, piece.rgba)


def _mujoco_reads(suffix: str, content: bytes) -> bool:
    if suffix == ".stl":
        faces = int.from_bytes(content[80:84], "little")
        return len(content) == 84 + 50 * faces and faces <= _MOST_STL_FACES
    # Some releases read only the first object of an OBJ.
    return suffix == ".obj" and len(re.findall(rb"^[og]\s", content, re.MULTILINE)) <= 1
