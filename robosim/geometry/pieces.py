"""A shape's surface in pieces of one material each, ready to be drawn or written."""

import io
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from robosim.geometry.mass import hull_triangles
from robosim.geometry.shapes import Shape
from robosim.geometry.terrain import Terrain
from robosim.spatial import Array

if TYPE_CHECKING:
    import trimesh

Color = tuple[float, float, float, float]
Faces = NDArray[np.int64]

_MOST_MATERIALS = 24  # A mesh with more colours is painted vertex by vertex.
_CREASE_COSINE = np.cos(np.radians(35))
_PLACEHOLDER = [102, 102, 102, 255]  # What trimesh says for a surface that has no colour.
_LARGEST_TEXTURE = 2048


@dataclass(frozen=True, slots=True, eq=False)
class Piece:
    """Triangles (`vertices` n×3, `faces` m×3) whose vertices are doubled along creases, so smooth shading is right.

    `rgba` is the mesh file's colour, if it has one: the mean, where there are `colors` (n×4 bytes) for each
    vertex. A texture is a `png` and its coordinates `uv` (n×2).
    """

    vertices: Array
    faces: Faces
    rgba: Color | None = None
    colors: NDArray[np.uint8] | None = None
    uv: Array | None = None
    png: bytes | None = None

    @property
    def is_plain(self) -> bool:
        """Whether one colour covers it."""
        return self.colors is None and self.png is None

    def as_trimesh(self) -> "trimesh.Trimesh":
        """Return it as a mesh, with its texture or colours."""
        import trimesh
        from PIL import Image

        visuals: Any = trimesh.visual
        image = None if self.png is None else Image.open(io.BytesIO(self.png))
        # Without a material of its own, glTF would take it for metal.
        look = visuals.TextureVisuals(self.uv, visuals.material.PBRMaterial(baseColorTexture=image, metallicFactor=0))
        if self.colors is not None:
            look.vertex_attributes["color"] = self.colors
        mesh = trimesh.Trimesh(self.vertices, self.faces, visual=look, process=False)
        _ = mesh.vertex_normals  # Normals are exported only once they have been asked for.
        return mesh


def pieces_of(shape: Shape, uses_file_colors: bool = True) -> list[Piece]:
    """Return the shape's surface in its own frame. Raises `DescriptionError` for a missing or damaged mesh."""
    mesh = shape.to_trimesh()
    whole = Piece(np.asarray(mesh.vertices), np.asarray(mesh.faces))
    visual: Any = mesh.visual
    material, uv = getattr(visual, "material", None), getattr(visual, "uv", None)
    image = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
    if uv is not None and len(uv) == len(whole.vertices):
        has_image = uses_file_colors and image is not None and image.size != (2, 2)  # trimesh's stand-in is 2×2.
        if png := (shape.texture and as_png(shape.texture)) or (has_image and as_png(image)):
            return [_creased(replace(whole, uv=np.asarray(uv), png=png))]
    if not uses_file_colors or not visual.defined:
        return [_creased(whole)]
    if material is not None:
        return [_creased(replace(whole, rgba=_color(material.main_color)))]
    return [_creased(piece) for piece in _by_color(whole, visual)]


def mesh_key(shape: Shape) -> object:
    """Return what two mesh shapes share if their triangles are the same. Raises if the mesh is missing."""
    assert shape.mesh is not None
    return copyable_file(shape) or shape.mesh, shape.mesh.scale


def copyable_file(shape: Shape) -> Path | None:
    """Return the file that, times the mesh's scale, is the shape. Raises `DescriptionError` if it is missing."""
    is_changed = any(getattr(shape.mesh, name, None) is not None for name in ("unscaled_from_file", "submesh"))
    return None if shape.mesh is None or is_changed or isinstance(shape.mesh, Terrain) else shape.mesh.locate()


def hull_of(points: Array) -> Piece:
    corners, faces = np.unique(hull_triangles(points).reshape(-1, 3), axis=0, return_inverse=True)
    return _creased(Piece(corners, faces.reshape(-1, 3))) if len(faces) else Piece(corners, faces.reshape(-1, 3))


def as_png(picture: Any) -> bytes | None:
    """Return a PIL image, or an image file, as a PNG; None if it cannot be read."""
    from PIL import Image

    stream = io.BytesIO()
    try:
        image = (Image.open(picture) if isinstance(picture, str) else picture).convert("RGBA")
        image.thumbnail((_LARGEST_TEXTURE, _LARGEST_TEXTURE))
        image.save(stream, "png")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    return stream.getvalue()


def _color(values: Any) -> Color | None:
    red, green, blue, alpha = (round(float(part) / 255, 4) for part in values)
    return None if list(values) == _PLACEHOLDER else (red, green, blue, alpha or 1.0)


def _by_color(whole: Piece, visual: Any) -> list[Piece]:
    face_colors = np.ascontiguousarray(visual.face_colors, dtype=np.uint8)
    packed, first, group = np.unique(face_colors.view(np.uint32)[:, 0], return_index=True, return_inverse=True)
    if len(packed) > _MOST_MATERIALS:
        return [replace(whole, rgba=_color(face_colors.mean(axis=0)), colors=np.asarray(visual.vertex_colors))]
    return [replace(whole, faces=whole.faces[group == i], rgba=_color(face_colors[f])) for i, f in enumerate(first)]


def _creased(piece: Piece) -> Piece:
    """Give each corner a vertex of its own, then join the corners that meet across a smooth edge."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    corners = piece.faces.ravel()
    traits = np.hstack([part for part in (piece.vertices + 0.0, piece.uv, piece.colors) if part is not None])[corners]
    point = np.unique(traits.view(f"V{traits.shape[1] * traits.itemsize}")[:, 0], return_inverse=True)[1]
    start = np.arange(len(corners))
    end = np.roll(start.reshape(-1, 3), -1, axis=1).ravel()
    low, high = np.where(point < point[end], start, end), np.where(point < point[end], end, start)
    edge = point[low] * len(corners) + point[high]
    order = np.argsort(edge)
    one, other = order[:-1], order[1:]
    a, b, c = piece.vertices[piece.faces.T]
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(min=1e-300)
    is_smooth = (edge[one] == edge[other]) & (np.sum(normals[one // 3] * normals[other // 3], axis=1) > _CREASE_COSINE)
    one, other = one[is_smooth], other[is_smooth]
    joins = (np.r_[low[one], high[one]], np.r_[low[other], high[other]])
    _, vertex = connected_components(
        coo_array((np.ones(len(joins[0])), joins), shape=(len(corners),) * 2), directed=False
    )
    kept = corners[np.unique(vertex, return_index=True)[1]]
    return replace(
        piece,
        vertices=piece.vertices[kept],
        faces=vertex.reshape(-1, 3).astype(np.int64),
        colors=None if piece.colors is None else piece.colors[kept],
        uv=None if piece.uv is None else piece.uv[kept],
    )
