"""Reading a mesh file into one mesh, in metres."""

import codecs
import io
import logging
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robosim.cache import Arrays, digest, digest_of_code, kept_arrays
from robosim.files import decoded
from robosim.formats import input_limits
from robosim.formats.listings import Stamps, stamps_of
from robosim.formats.meshes.collada import plain_collada
from robosim.formats.meshes.companions import places_of
from robosim.formats.meshes.obj import parts_of, plain_obj
from robosim.formats.sought import files_sought, note_sought
from robosim.formats.text_files import plain
from robosim.formats.trust import Trust
from robosim.geometry.mass import hull_triangles
from robosim.geometry.tessellation import joined, placed
from robosim.spatial import Array, transform

if TYPE_CHECKING:
    import trimesh

_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])
_NAMED_PARTS = ("dae", "obj", "glb", "gltf")

# trimesh logs a traceback for each texture that is missing, which Python would print for want of a handler.
logging.getLogger("trimesh").addHandler(logging.NullHandler())


class _Request(NamedTuple):
    """A file, or its part that is named `submesh`. It is read with its colours if there is a `trust` for them."""

    path: Path
    submesh: str | None
    trust: Trust | None
    version: tuple[int, int]

    @property
    def kind(self) -> str:
        return self.path.suffix[1:].lower()


def read_mesh(path: Path, submesh: str | None, trust: Trust) -> "trimesh.Trimesh":
    """Return a file's coloured triangles, which the caller must not change. A damaged file may raise any exception."""
    mesh, companions = _coloured(request := _Request(path, submesh, trust, _version(path)))
    if stamps_of(companions) != companions:  # A material or a texture has changed.
        _coloured.cache_clear()
        mesh, _ = _coloured(request)
    return mesh


def read_geometry(path: Path, submesh: str | None) -> Arrays:
    """Return the vertices and faces alone. This seldom needs trimesh, whose import takes longer than all the rest."""
    return _geometry(_Request(path, submesh, None, _version(path)))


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
    return parts_of(_as_utf8(path.read_bytes()))


@lru_cache(maxsize=128)
def _coloured(request: _Request) -> tuple["trimesh.Trimesh", Stamps]:
    with files_sought() as companions:
        mesh = _decoded(request.path.read_bytes(), request)
    return mesh, stamps_of(companions)


@lru_cache(maxsize=128)
def _geometry(request: _Request) -> Arrays:
    data, kind = request.path.read_bytes(), request.kind

    def decode() -> Arrays:
        mesh = _decoded(data, request)
        return np.asarray(mesh.vertices), np.asarray(mesh.faces)

    if kind == "stl" and len(data) == 84 + _STL_FACET.itemsize * int.from_bytes(data[80:84], "little"):
        vertices = np.frombuffer(data, _STL_FACET, offset=84)["corners"].astype(np.float64).reshape(-1, 3)
        _check(vertices, faces := np.arange(len(vertices)).reshape(-1, 3))
        return vertices, faces
    if kind in ("dae", "msh", "obj", "off", "ply", "stl") or (kind == "glb" and b'"uri"' not in data):
        return kept_arrays(digest(digest_of_code(__name__), kind, request.submesh, data), decode)
    return decode()  # It may draw on other files.


def _decoded(data: bytes, request: _Request) -> "trimesh.Trimesh":
    kind = request.kind
    if data.startswith(b"version https://git-lfs"):
        raise ValueError("it is only a Git LFS pointer; run `git lfs pull`")
    if kind == "msh":
        mesh = _from_msh(data)
    elif kind == "dae":
        mesh = _from_collada(decoded(data)[0], request)
    elif kind == "stl":
        mesh = _from_scene(_as_binary_stl(data) or _as_utf8(data), request)
    else:
        mesh = _from_other(plain_obj(_as_utf8(data), request.submesh) if kind == "obj" else data, request)
    if request.submesh is not None and kind in _NAMED_PARTS:
        if not len(mesh.faces):
            raise ValueError(f"it has no submesh named {request.submesh!r}")
        mesh.remove_unreferenced_vertices()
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


def _from_other(data: bytes, request: _Request) -> "trimesh.Trimesh":
    if request.trust:
        with suppress(Exception):  # If the fault is not in the materials, it shows again below.
            return _from_scene(data, request)
    return _from_scene(data, request, skip_materials=True)


def _from_collada(text: str, request: _Request) -> "trimesh.Trimesh":
    """The parser drops every part whose material is broken, so shapes are also read without their materials."""
    with_looks = plain_collada(text, request.submesh, with_looks=True) if request.trust else b""
    if with_looks:
        with suppress(Exception):
            return _from_scene(with_looks, request, ignore_broken=False)
    bare = _from_scene(plain_collada(text, request.submesh, with_looks=False), request)
    if with_looks:
        with suppress(Exception):
            if len((coloured := _from_scene(with_looks, request)).faces) == len(bare.faces):
                return coloured
    return bare


def _from_scene(data: bytes, request: _Request, **options: Any) -> "trimesh.Trimesh":
    import trimesh

    path, kind = request.path, request.kind
    trust = (request.trust or Trust()).with_paths([path.parent])

    class OwnFiles(trimesh.resolvers.FilePathResolver):
        def get(self, name: str) -> bytes:
            for place in places_of(name, path):
                note_sought([str(place)])
                if os.path.isfile(place) and trust.covers(str(place)):
                    return place.read_bytes()
            raise FileNotFoundError(f"{name!r} is not in the robot's folders")

    if kind not in trimesh.exchange.load.mesh_formats():
        raise ValueError(f"{path.suffix or 'a name with no extension'} is no known mesh format")
    scene = trimesh.load_scene(io.BytesIO(data), kind, OwnFiles(str(path)), process=False, **options)
    parts, submesh = [], request.submesh if kind in ("glb", "gltf") else None
    for node in scene.graph.nodes_geometry:
        placement, name = scene.graph[node]
        part, names = scene.geometry[name], (None, node, name, scene.graph.transforms.parents.get(node))
        if isinstance(part, trimesh.Trimesh) and len(part.faces) and submesh in names:
            # Only COLLADA says what its unit is. Its up axis is ignored, as in ROS.
            metres = trimesh.units.unit_conversion(part.units, "meters") if kind == "dae" and part.units else 1.0
            parts.append(placed(part, transform(np.eye(3) * metres) @ placement))
    clouds = [part.vertices for part in scene.geometry.values() if isinstance(part, trimesh.PointCloud)]
    return _hull(np.vstack(clouds)) if kind == "obj" and clouds and not (parts or request.submesh) else joined(parts)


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
