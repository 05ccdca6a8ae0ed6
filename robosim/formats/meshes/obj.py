"""What trimesh does not keep of an OBJ: its groups, indices that count back, and polygons that are not convex."""

import re

import numpy as np

from robosim.geometry.polygons import triangulated
from robosim.spatial import Array

_VERTEX = re.compile(rb"(?m)^[ \t]*v[ \t]+(\S+)[ \t]+(\S+)[ \t]+([^\s#]+)")
_FACE = re.compile(rb"(?m)^[ \t]*f[ \t]+([^#\n]+)")
_GROUP = re.compile(rb"(?m)^[ \t]*[og]\b.*$")
_HARD_LINE = re.compile(rb"(?m)^(?:[ \t]+[fv]|[fv]\t|[fv] [^#\n]*+#|f [^-\n]*+-|f(?:[ \t]++\S++){5})")
_LISTS = (b"v", b"vt", b"vn")


def plain_obj(text: bytes, submesh: str | None = None) -> bytes:
    """Return the text with indices that count from its start, and with only the faces of the `submesh`, if any."""
    text = text.replace(b"\\\n", b" ")
    if submesh is None and not _HARD_LINE.search(text):
        return text
    points, lines, counts = _points(text), [], dict.fromkeys(_LISTS, 0)
    names: dict[bytes, str] = {}
    for line in text.split(b"\n"):
        word, *rest = line.split() or [b""]
        if word in (b"o", b"g"):
            names = (names if word == b"g" else {}) | {word: b" ".join(rest).decode()}
        elif word in counts:
            counts[word] += 1
            line = b" ".join(line.partition(b"#")[0].split())
        elif word == b"f":
            is_wanted = submesh is None or submesh in (*names.values(), *names.get(b"g", "").split())
            corners = [_from_start(corner, counts) for corner in line.partition(b"#")[0].split()[1:]]
            line = _faces(corners, points) if is_wanted else b""
        lines.append(line)
    return b"\n".join(lines)


def parts_of(text: bytes) -> list[Array]:
    """Return the vertices of each object or group; none if there is only one."""
    if not _GROUP.search(text):
        return []
    faces = filter(None, map(_FACE.findall, _GROUP.split(plain_obj(text))))
    parts = [sorted({int(corner.partition(b"/")[0]) - 1 for face in some for corner in face.split()}) for some in faces]
    points = _points(text.replace(b"\\\n", b" ")) if len(parts) > 1 else None
    return [] if points is None else [points[part] for part in parts if part]


def _points(text: bytes) -> Array:
    return np.array(_VERTEX.findall(text)).astype(np.float64).reshape(-1, 3)


def _from_start(corner: bytes, counts: dict[bytes, int]) -> bytes:
    if b"-" not in corner:
        return corner
    indices = zip(corner.split(b"/"), counts.values(), strict=False)
    return b"/".join(b"%d" % (count + 1 + int(index)) if b"-" in index else index for index, count in indices)


def _faces(corners: list[bytes], points: Array) -> bytes:
    if len(corners) <= 4:
        return b"f " + b" ".join(corners)
    own = points[[int(corner.partition(b"/")[0]) - 1 for corner in corners]]
    faces = triangulated(own, np.array([len(own)]), np.arange(len(own)))
    return b"\n".join(b"f %b %b %b" % (corners[a], corners[b], corners[c]) for a, b, c in faces)
