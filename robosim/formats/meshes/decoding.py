"""Reading a mesh file into one mesh, in metres."""

import codecs
import io
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from robosim.cache import Arrays, digest, digest_of_code, kept_arrays
from robosim.files import decoded
from robosim.formats import input_limits
from robosim.formats.listings import Stamps, stamps_of
from robosim.formats.sought import files_sought, note_sought
from robosim.formats.text_files import plain
from robosim.geometry.mass import hull_triangles
from robosim.geometry.tessellation import joined, placed
from robosim.spatial import Array, transform

if TYPE_CHECKING:
    import trimesh

_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])
_OBJ_VERTEX = re.compile(rb"(?m)^[ \t]*v[ \t]+(\S+)[ \t]+(\S+)[ \t]+([^\s#]+)")
_OBJ_FACE = re.compile(rb"(?m)^[ \t]*f[ \t]+([^#\n]+)")
_COLLADA_LOOKS = re.compile(
    rb"<(bind_material|library_effects|library_materials|library_images)\b[^>]*+(?<!/)>.*?(?:</\1\s*>|\Z)", re.DOTALL
)


def read_mesh(path: Path) -> "trimesh.Trimesh":
    """Return a file's coloured triangles, which the caller must not change. A damaged file may raise any exception."""
    mesh, companions = _coloured(path, _version(path))
    if stamps_of(companions) != companions:  # A material or a texture has changed.
        _coloured.cache_clear()
        mesh, _ = _coloured(path, _version(path))
    return mesh


def read_geometry(path: Path) -> Arrays:
    """Return the vertices and faces alone. This seldom needs trimesh, whose import takes longer than all the rest."""
    return _geometry(path, _version(path))


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    if status.st_size > input_limits.MESH_BYTES:
        raise ValueError(f"it is larger than {input_limits.MESH_BYTES >> 20} MiB")
    return status.st_size, status.st_mtime_ns


def read_parts(path: Path) -> list[Array]:
    """Return the vertices of each object or group of an OBJ that `read_mesh` accepts; none if it is in one piece."""
    return _parts(path, path.stat().st_mtime_ns) if path.suffix.lower() == ".obj" else []


@lru_cache(maxsize=128)
def _parts(path: Path, _version: int) -> list[Array]:
    pieces = re.split(rb"(?m)^[ \t]*[og]\b.*$", _as_utf8(path.read_bytes()).replace(b"\\\n", b" "))
    if sum(_OBJ_FACE.search(piece) is not None for piece in pieces) < 2:
        return []
    points, parts = [], []
    for piece in pieces:
        points += _OBJ_VERTEX.findall(piece)
        corners = {int(corner.partition(b"/")[0]) for face in _OBJ_FACE.findall(piece) for corner in face.split()}
        parts.append(sorted(corner - 1 if corner > 0 else len(points) + corner for corner in corners))
    vertices = np.array(points).astype(np.float64)
    return [vertices[part] for part in parts if part]


@lru_cache(maxsize=128)
def _coloured(path: Path, _version: tuple[int, int]) -> tuple["trimesh.Trimesh", Stamps]:
    with files_sought() as companions:
        mesh = _decoded(path.read_bytes(), path, with_colours=True)
    return mesh, stamps_of(companions)


@lru_cache(maxsize=128)
def _geometry(path: Path, _version: tuple[int, int]) -> Arrays:
    data, kind = path.read_bytes(), path.suffix[1:].lower()

    def decode() -> Arrays:
        mesh = _decoded(data, path, with_colours=False)
        return np.asarray(mesh.vertices), np.asarray(mesh.faces)

    if kind == "stl" and len(data) == 84 + _STL_FACET.itemsize * int.from_bytes(data[80:84], "little"):
        vertices = np.frombuffer(data, _STL_FACET, offset=84)["corners"].astype(np.float64).reshape(-1, 3)
        _check(vertices, faces := np.arange(len(vertices)).reshape(-1, 3))
        return vertices, faces
    if kind in ("dae", "msh", "obj", "off", "ply", "stl") or (kind == "glb" and b'"uri"' not in data):
        return kept_arrays(digest(digest_of_code(__name__), kind, data), decode)
    return decode()  # It may draw on other files.


def _decoded(data: bytes, path: Path, with_colours: bool) -> "trimesh.Trimesh":
    kind = path.suffix[1:].lower()
    if data.startswith(b"version https://git-lfs"):
        raise ValueError("it is only a Git LFS pointer; run `git lfs pull`")
    if kind == "msh":
        mesh = _from_msh(data)
    elif kind == "dae":
        mesh = _from_collada(data.removeprefix(codecs.BOM_UTF8).lstrip(), path, with_colours)
    elif kind == "stl":
        mesh = _from_scene(_as_binary_stl(data) or _as_utf8(data), path)
    else:
        mesh = _from_other(_as_utf8(data) if kind == "obj" else data, path, with_colours)
    _check(mesh.vertices, mesh.faces)
    return mesh


def _check(vertices: Array, faces: NDArray[np.int64]) -> None:
    if not len(faces):
        raise ValueError("it has no triangles")
    if not np.abs(vertices).max() < input_limits.MAGNITUDE:
        raise ValueError("some vertices are not finite, or absurdly far out")
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise ValueError("a face names a vertex that does not exist")
    if np.array_equal(vertices[1:], vertices[:-1]):
        raise ValueError("all its vertices coincide; it may be compressed")


def _as_utf8(data: bytes) -> bytes:
    """Names and comments in a text mesh come in the encoding of whoever exported it."""
    return plain(decoded(data)[0]).encode()


def _as_binary_stl(data: bytes) -> bytes | None:
    """Return a binary STL without the padding that some exporters append; None for a text one."""
    size = 84 + 50 * int.from_bytes(data[80:84], "little")
    if size > len(data) and not data.lstrip(codecs.BOM_UTF8 + b" \t\r\n").lower().startswith(b"solid"):
        raise ValueError("it is cut short, or no STL file")
    return data[:size] if size <= len(data) else None


def _from_other(data: bytes, path: Path, with_colours: bool) -> "trimesh.Trimesh":
    if with_colours:
        with suppress(Exception):  # If the fault is not in the materials, it shows again below.
            return _from_scene(data, path)
    return _from_scene(data, path, skip_materials=True)


def _from_collada(data: bytes, path: Path, with_colours: bool) -> "trimesh.Trimesh":
    """The parser drops every part whose material is broken, so shapes are also read without their materials."""
    import collada

    if with_colours:
        try:
            return _from_scene(data, path, ignore_broken=False)
        except collada.DaeError:
            pass
    plain = _from_scene(_COLLADA_LOOKS.sub(b"", data), path)
    coloured = _from_scene(data, path) if with_colours else plain
    return coloured if len(coloured.faces) == len(plain.faces) else plain


def _from_scene(data: bytes, path: Path, **options: Any) -> "trimesh.Trimesh":
    import trimesh

    class VisibleFiles(trimesh.resolvers.FilePathResolver):
        """trimesh keeps to the mesh's own folder. What is hidden there is not the robot's either."""

        def absolute(self, name: str) -> Path:
            file = super().absolute(name)
            if any(part.startswith(".") for part in file.relative_to(Path(self.parent).resolve()).parts):
                raise ValueError(f"{name!r} is hidden")
            note_sought([str(file)])
            return file

    kind, resolver = path.suffix[1:].lower(), VisibleFiles(str(path))
    if kind not in trimesh.exchange.load.mesh_formats():
        raise ValueError(f"{path.suffix or 'a name with no extension'} is no known mesh format")
    scene = trimesh.load_scene(io.BytesIO(data), kind, resolver, process=False, **options)
    parts = []
    for node in scene.graph.nodes_geometry:
        placement, name = scene.graph[node]
        part = scene.geometry[name]
        if isinstance(part, trimesh.Trimesh) and len(part.faces):
            # Only COLLADA says what its unit is. Its up axis is ignored, as in ROS.
            metres = trimesh.units.unit_conversion(part.units, "meters") if kind == "dae" and part.units else 1.0
            parts.append(placed(part, transform(np.eye(3) * metres) @ placement))
    clouds = [part.vertices for part in scene.geometry.values() if isinstance(part, trimesh.PointCloud)]
    return _hull(np.vstack(clouds)) if kind == "obj" and clouds and not parts else joined(parts)


def _hull(points: Array) -> "trimesh.Trimesh":
    """A file with vertices and no faces stands for their convex hull, as in MuJoCo."""
    import trimesh

    triangles = hull_triangles(points) if len(points) > 3 and np.isfinite(points).all() else np.zeros((0, 3, 3))
    corners, faces = np.unique(triangles.reshape(-1, 3), axis=0, return_inverse=True)
    return trimesh.Trimesh(corners, faces.reshape(-1, 3), process=False)


def _from_msh(data: bytes) -> "trimesh.Trimesh":
    """Read MuJoCo's binary format: four counts, then vertices, normals, texture coordinates and faces."""
    import trimesh

    vertices, normals, coordinates, faces = np.frombuffer(data, "<i4", 4).tolist()
    points = np.frombuffer(data, "<f4", 3 * vertices, 16).reshape(-1, 3)
    if not faces:
        return _hull(points.astype(np.float64))
    corners = np.frombuffer(data, "<i4", 3 * faces, 16 + 12 * (vertices + normals) + 8 * coordinates)
    return trimesh.Trimesh(points, corners.reshape(-1, 3), process=False)
