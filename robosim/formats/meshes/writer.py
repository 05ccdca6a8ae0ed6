"""Mesh files for a written description: copied where the format's tools read them, else converted."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from robosim.formats.losses import CHANGED, Losses
from robosim.formats.meshes.assets import Assets
from robosim.formats.meshes.companions import places_of
from robosim.geometry import Shape
from robosim.geometry.pieces import Piece

_OBJ_MATERIALS = re.compile(rb"^([ \t]*mtllib[ \t]+)([^\r\n]*[^\s])", re.MULTILINE)
_MTL_TEXTURES = re.compile(
    rb"^([ \t]*(?:map_\w+|bump)[ \t]+(?:-\w+(?:[ \t]+[-\d.]+)+[ \t]+)*)([^\r\n]*[^\s])", re.MULTILINE
)
_DAE_TEXTURES = re.compile(rb"(<image\b[^>]*>\s*<init_from>\s*)([^<]*[^<\s])")
_COMPANIONS = {".obj": _OBJ_MATERIALS, ".mtl": _MTL_TEXTURES, ".dae": _DAE_TEXTURES}


def stem_of(shape: Shape) -> str:
    """Return a name for the shape's mesh."""
    return shape.kind.value if shape.mesh is None else Path(shape.mesh.reference.replace("\\", "/")).stem or "mesh"


def copy(path: Path, assets: Assets, owns: Callable[[str], bool], on_missing: Callable[[str], None]) -> str:
    """Copy a mesh with the materials and textures that the robot `owns`, all into one folder; return its name there."""

    def is_companion(place: Path) -> bool:
        if not os.path.isfile(place) or not owns(str(place)):
            return False
        return place.suffix.lower() == ".mtl" if pattern is _OBJ_MATERIALS else is_picture(place)

    def copy_companion(match: re.Match[bytes]) -> bytes:
        reference = match[2].decode(errors="surrogateescape")
        found = next(filter(is_companion, places_of(reference, path)), None)
        if found is None:
            on_missing(reference)
            return match[0]
        is_mtl = pattern is _OBJ_MATERIALS
        name = copy(found, assets, owns, on_missing) if is_mtl else assets.add(found.name, found.read_bytes())
        return match[1] + name.encode()

    content, pattern = path.read_bytes(), _COMPANIONS.get(path.suffix.lower())
    return assets.add(path.name, content if pattern is None else pattern.sub(copy_companion, content))


def is_picture(path: Path) -> bool:
    """Return whether a file begins as a picture does."""
    from PIL import Image

    with suppress(OSError, ValueError, SyntaxError, Image.DecompressionBombError), Image.open(path):
        return True
    return False


def add_obj(piece: Piece, stem: str, assets: Assets) -> str:
    """Write a piece as an OBJ, and return its name in the folder."""
    corner = "{0}" if piece.uv is None else "{0}/{0}"
    lines = [f"v {x:.12g} {y:.12g} {z:.12g}" for x, y, z in piece.vertices.tolist()]
    lines += lines[:1] * (4 - len(lines))  # MuJoCo refuses a mesh with fewer than four vertices.
    lines += [f"vt {u:.7g} {v:.7g}" for u, v in (np.empty((0, 2)) if piece.uv is None else piece.uv).tolist()]
    lines += ["f " + " ".join(map(corner.format, face)) for face in (piece.faces + 1).tolist()]
    return assets.add(f"{stem}.obj", "\n".join([*lines, ""]).encode())


def list_lost_colors(shape: Shape, piece: Piece, losses: Losses) -> None:
    """Note a piece that is painted vertex by vertex: a written one has a single colour."""
    if piece.colors is not None:
        losses.add_name(CHANGED, "meshes of many colours got their mean colour", stem_of(shape), shape.source)


def bare_piece(shape: Shape) -> Piece:
    """Return the shape's whole surface, with each vertex once and no colours."""
    mesh = shape.to_trimesh()
    vertices, index = np.unique(mesh.vertices, axis=0, return_inverse=True)
    return Piece(np.asarray(vertices), index.ravel()[mesh.faces])
