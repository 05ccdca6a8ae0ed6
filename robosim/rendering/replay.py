"""A recorded run as one HTML file that opens offline."""

import base64
import gzip
import json
import math
import struct
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robosim.description import Joint
from robosim.files import StrPath, replacing
from robosim.geometry import Shape, ShapeKind
from robosim.geometry.pieces import Piece, pieces_of
from robosim.model.cables import cable_lines
from robosim.model.core import mocaps_of
from robosim.rendering.drawing import Drawing
from robosim.rendering.lines import CABLE_COLOR, force_arrows
from robosim.rendering.recording import Recording, check_fit, poses_at
from robosim.robot import Robot
from robosim.spatial import Array

MOST_FRAMES, _MOST_NUMBERS = 20_000, 1_000_000
_SCRIPTS = ("transforms.js", "camera.js", "renderer.js", "player.js")


def write_replay(robot: Robot, trajectory: Recording, path: StrPath) -> None:
    """Write a page that plays the run, with the robot's meshes in it. A long run is thinned evenly, and says so."""
    check_fit(robot, trajectory)
    assets = files("robosim.rendering") / "assets"
    page = Template((assets / "replay.html").read_text(encoding="utf-8")).substitute(
        style=(assets / "replay.css").read_text(encoding="utf-8"),
        script="\n".join((assets / name).read_text(encoding="utf-8") for name in _SCRIPTS),
        recording=_packed(robot, trajectory),
    )
    with replacing(path) as stream:
        stream.write(page.encode())


class _Arrays:
    """The binary part of a recording."""

    def __init__(self) -> None:
        self.data = bytearray()

    def add(self, values: ArrayLike | None, dtype: str) -> dict[str, object] | None:
        if values is None:
            return None
        start = len(self.data)
        self.data += np.asarray(values, dtype=f"<{dtype}").tobytes()
        return {"dtype": dtype, "from": start, "to": len(self.data)}


def _packed(robot: Robot, trajectory: Recording) -> str:
    """Return everything that the page shows, as Base64: no name in it can be taken for markup."""
    drawing, arrays, count = Drawing(robot, trajectory, is_shared=True), _Arrays(), len(trajectory.time)
    lines = np.mean([len(_lines_at(drawing, trajectory, frame)) for frame in range(0, count, -(-count // 20))])
    most = min(count, MOST_FRAMES, max(int(_MOST_NUMBERS / max(robot.nq + 6 * lines, 1)), 2))
    frames = np.linspace(0, count - 1, most).round().astype(int)
    layers = [(part, False) for part in drawing.on_pages] + [(part, True) for part in drawing.parts.collisions]
    drawing.warn_of_private_meshes()
    pieces = {piece: index for index, piece in enumerate(dict.fromkeys(part.piece for part, _ in layers))}
    header = {
        "name": robot.name,
        "summary": drawing.summary,
        "notes": drawing.notes + [f"Shows {most:,} of the {count:,} frames."] * (most < count),
        "nq": robot.nq,
        "time": arrays.add(trajectory.time[frames], "f8"),
        "q": arrays.add(trajectory.q[frames], "f4"),
        "joints": [_joint(robot, joint) for joint in robot.joints[: len(robot.links)]],
        "mocap": arrays.add(None if trajectory.mocap is None else trajectory.mocap[frames], "f4"),
        "mocapLinks": () if trajectory.mocap is None else mocaps_of(robot).links,
        **_lines(drawing, trajectory, frames, arrays),
        "followed": drawing.floating_base,
        "meshes": [_mesh(piece, arrays) for piece in pieces],
        "parts": [
            {
                "link": p.link,
                "mesh": pieces[p.piece],
                "pose": _columns(p.link_from_part),
                "color": p.rgba,
                "collision": c,
            }
            for p, c in layers
        ],
        "center": drawing.overview[0].tolist(),
        "radius": drawing.overview[1],
        "floor": {"height": drawing.floor, "cell": drawing.cell},
    }
    text = json.dumps(header).encode()
    packed = gzip.compress(struct.pack("<I", len(text)) + text + arrays.data, compresslevel=4, mtime=0)
    return base64.b64encode(packed).decode()


def _lines_at(drawing: Drawing, run: Recording, frame: int) -> Array:
    robot, arrows = drawing.robot, force_arrows(drawing, run.contacts[frame] if run.contacts else ())
    if not any(tendon.path for tendon in robot.tendons):
        return arrows
    return np.concatenate([cable_lines(robot, poses_at(robot, run, frame)), arrows])


def _lines(drawing: Drawing, run: Recording, frames: Any, arrays: _Arrays) -> dict[str, object]:
    """Return the cables and the contact forces of these frames, and a stick to draw them with."""
    lines = [_lines_at(drawing, run, frame) for frame in frames]
    (stick,) = pieces_of(Shape(ShapeKind.CYLINDER, (drawing.radius / 250,) * 2 + (0.5,)))
    return {
        "lines": arrays.add(np.concatenate([np.zeros((0, 2, 3)), *lines]), "f4"),
        "lineStarts": arrays.add(np.cumsum([0, *map(len, lines)]), "u4"),
        "lineColor": [part / 255 for part in (*CABLE_COLOR, 255)],
        "stick": _mesh(stick, arrays),
    }


def _joint(robot: Robot, joint: Joint) -> dict[str, object]:
    return {
        "name": joint.name,
        "link": joint.child,
        "type": joint.type.value,
        "parent": int(robot.shape.parents[joint.index]),
        "at": joint.q_index,
        "before": _columns(joint.parent_link_from_joint),
        "after": _columns(joint.joint_from_child_link),
        "axis": joint.axis.tolist(),
        "reference": joint.reference,
        "limits": [limit if math.isfinite(limit) else None for limit in (joint.lower, joint.upper)],
    }


def _mesh(piece: Piece, arrays: _Arrays) -> dict[str, object]:
    return {
        "vertices": arrays.add(piece.vertices, "f4"),
        "faces": arrays.add(piece.faces, "u4"),
        "colors": arrays.add(piece.colors, "u1"),
        "uv": arrays.add(piece.uv, "f4"),
        "png": arrays.add(None if piece.png is None else np.frombuffer(piece.png, np.uint8), "u1"),
    }


def _columns(pose: ArrayLike) -> Any:
    return np.ravel(pose, order="F").tolist()
