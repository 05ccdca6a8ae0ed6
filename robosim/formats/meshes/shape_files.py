"""The files of shapes, for the formats that name a mesh or texture by its path: URDF and SDFormat."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from robosim.description import Link
from robosim.diagnostics import DescriptionError
from robosim.formats.losses import LEFT_OUT, Losses
from robosim.formats.meshes.assets import Assets
from robosim.formats.meshes.height_maps import TerrainFile
from robosim.formats.meshes.reader import MeshFile
from robosim.formats.meshes.sharing import is_private
from robosim.formats.meshes.writer import add_obj, bare_piece, copy, is_picture, list_lost_colors, stem_of
from robosim.formats.trust import HOW_TO_TRUST
from robosim.geometry import Shape
from robosim.geometry.pieces import copyable_file, pieces_of

_READ_BY_ALL = (".stl", ".obj", ".dae")


class WrittenMesh(NamedTuple):
    """A mesh's path from the description, its scale, and the shape whose colour it has."""

    file: str
    scale: tuple[float, float, float]
    look: Shape


class ShapeFiles:
    """Puts each file beside the description once."""

    def __init__(self, assets: Assets, losses: Losses) -> None:
        self._assets, self._losses = assets, losses
        self._copies: dict[Path, str] = {}

    def meshes(self, shape: Shape, is_visual: bool, uses_file_colors: bool) -> list[WrittenMesh]:
        """Return the meshes that make up a shape. One that cannot be had keeps its path, and is listed."""
        if self._assets.is_shared and is_private(shape.mesh):
            what = "meshes that are hidden or outside the robot's folders were not copied, and keep their old paths"
            return [self._left_behind(shape, what, HOW_TO_TRUST)]
        try:
            path = copyable_file(shape)
            if path is None or path.suffix.lower() not in _READ_BY_ALL or (not is_visual and _would_part(shape)):
                return self._converted(shape, is_visual, uses_file_colors)
            if path not in self._copies:
                mesh = shape.mesh
                assert isinstance(mesh, MeshFile)
                what = "files that a mesh names were not found in the robot's folders"
                lost = partial(self._losses.add_name, LEFT_OUT, what, source=shape.source)
                owns = partial(mesh.locator.owns, reference=mesh.reference)
                self._copies[path] = self._assets.reference(copy(path, self._assets, owns, lost))
            file = self._copies[path]
        except DescriptionError:
            what = "meshes that are missing or unreadable were not copied, and keep their old paths"
            return [self._left_behind(shape, what, "robosim validate says more")]
        assert shape.mesh is not None
        return [WrittenMesh(file, shape.mesh.scale, shape)]

    def texture(self, texture: str, link: Link) -> str:
        """Return the path of a texture from the description."""
        path = Path(texture)
        if path not in self._copies:
            if not is_picture(path):
                self._losses.add(LEFT_OUT, "textures that are missing or no pictures were not copied", [link])
                return path.name if os.path.exists(path) else texture
            self._copies[path] = self._assets.reference(self._assets.add(path.name, path.read_bytes()))
        return self._copies[path]

    def _left_behind(self, shape: Shape, what: str, hint: str) -> WrittenMesh:
        assert isinstance(shape.mesh, MeshFile | TerrainFile)
        file = shape.mesh.locator.portable(shape.mesh.reference)
        self._losses.add_name(LEFT_OUT, what, file, shape.source, hint)
        return WrittenMesh(file, shape.mesh.scale, shape)

    def _converted(self, shape: Shape, is_visual: bool, uses_file_colors: bool) -> list[WrittenMesh]:
        meshes = []
        for piece in pieces_of(shape, uses_file_colors) if is_visual else [bare_piece(shape)]:
            list_lost_colors(shape, piece, self._losses)
            file = self._assets.reference(add_obj(piece, stem_of(shape), self._assets))
            texture = piece.png and self._assets.reference(self._assets.add(f"{stem_of(shape)}.png", piece.png))
            if texture:
                self._copies[Path(texture)] = texture
            look = replace(shape, rgba=piece.rgba or shape.rgba, texture=texture or None)
            meshes.append(WrittenMesh(file, (1.0, 1.0, 1.0), look))
        return meshes


def _would_part(shape: Shape) -> bool:
    """Whether a mesh that collides as one hull would do so in parts, if its file were copied."""
    mesh = shape.mesh
    return isinstance(mesh, MeshFile) and not mesh.keeps_parts and len(replace(mesh, keeps_parts=True).parts()) > 1
