"""Shapes as triangle meshes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from robosim.geometry.shapes import Shape, ShapeKind
from robosim.spatial import Array, transform_points

if TYPE_CHECKING:
    import trimesh

_SEGMENTS = 32  # A multiple of four, so that a round shape reaches its true extent along each axis.
_ENDLESS_PLANE = 5.0  # The half-width at which a plane with no size is drawn, in metres.


def to_trimesh(shape: Shape) -> "trimesh.Trimesh":
    """Return a new mesh of the shape, in metres in the shape's own frame. A plane becomes a rectangle."""
    import trimesh

    x, y, z = shape.size
    if shape.mesh is not None:
        return shape.mesh.load()
    if shape.kind is ShapeKind.PLANE:
        corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
        return trimesh.Trimesh(corners * (x or _ENDLESS_PLANE, y or _ENDLESS_PLANE, 0), [[0, 1, 2], [0, 2, 3]])
    mesh: trimesh.Trimesh
    if shape.kind is ShapeKind.BOX:
        mesh = trimesh.creation.box((2, 2, 2))
    elif shape.kind is ShapeKind.CYLINDER:
        mesh = trimesh.creation.cylinder(1, 2, sections=_SEGMENTS)
    else:
        mesh = _unit_capsule(1.0 if shape.kind is ShapeKind.CAPSULE else 0.0)
    if shape.kind is ShapeKind.CAPSULE:
        ends = np.sign(mesh.vertices[:, 2:]) * (0, 0, 1)
        mesh.vertices = (mesh.vertices - ends) * abs(x) + ends * abs(z)
    else:
        mesh.vertices = mesh.vertices * np.abs(shape.size)
    return mesh


def in_link_frame(shapes: Sequence[Shape]) -> "trimesh.Trimesh | None":
    """Return a link's shapes as one mesh, coloured as the description says, or None if there are none."""
    import trimesh

    parts = []
    for shape in shapes:
        mesh = to_trimesh(shape)
        mesh.vertices = transform_points(shape.link_from_shape, mesh.vertices)
        if shape.rgba is not None and (mesh.visual is None or not mesh.visual.defined):
            colour = np.round(np.clip(shape.rgba, 0, 1) * 255).astype(np.uint8)
            mesh.visual = trimesh.visual.ColorVisuals(mesh, vertex_colors=colour)
        parts.append(mesh)
    return joined(parts) if parts else None


def placed(mesh: "trimesh.Trimesh", placement: Array) -> "trimesh.Trimesh":
    """Return a copy of a mesh under a 4×4 transform, which may scale and mirror."""
    copy = mesh.copy()
    copy.vertices = transform_points(placement, mesh.vertices)
    if np.linalg.det(placement) < 0:  # A mirror turns the triangles inside out.
        copy.faces = mesh.faces[:, ::-1]
    return copy


def joined(parts: Sequence["trimesh.Trimesh"]) -> "trimesh.Trimesh":
    """Return several meshes as one. Their materials become vertex colours, which need no texture atlas."""
    import trimesh

    if len(parts) <= 1:
        return parts[0] if parts else trimesh.Trimesh()
    starts = np.cumsum([0] + [len(part.vertices) for part in parts])
    has_colour = any(part.visual is not None and part.visual.defined for part in parts)
    return trimesh.Trimesh(
        np.concatenate([part.vertices for part in parts]),
        np.concatenate([part.faces + start for part, start in zip(parts, starts, strict=False)]),
        vertex_colors=np.concatenate([_vertex_colours(part) for part in parts]) if has_colour else None,
        process=False,
    )


def _vertex_colours(mesh: "trimesh.Trimesh") -> "np.typing.NDArray[np.uint8]":
    import trimesh

    visual: Any = mesh.visual
    if visual is not None and visual.kind == "texture":
        sampled = visual.material.to_color(visual.uv) if visual.uv is not None else None
        colours = trimesh.visual.color.to_rgba(visual.material.main_color if sampled is None else sampled)
    else:
        colours = trimesh.visual.color.DEFAULT_COLOR if visual is None else visual.vertex_colors
    return np.broadcast_to(np.asarray(colours, dtype=np.uint8), (len(mesh.vertices), 4))


def _unit_capsule(half_length: float) -> "trimesh.Trimesh":
    import trimesh

    angles = np.linspace(0, np.pi / 2, _SEGMENTS // 4 + 1)
    upper = np.column_stack([np.cos(angles), np.sin(angles) + half_length])
    lower = (upper * (1, -1))[::-1]
    return trimesh.creation.revolve(np.vstack([lower if half_length else lower[:-1], upper]), sections=_SEGMENTS)
