"""Triangle meshes, placed and joined."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from robosim.geometry.shapes import Shape
from robosim.spatial import Array, transform_points

if TYPE_CHECKING:
    import trimesh


def in_link_frame(shapes: Sequence[Shape]) -> "trimesh.Trimesh | None":
    """Return a link's shapes as one mesh, coloured as the description says, or None if there are none."""
    import trimesh

    parts = []
    for shape in shapes:
        mesh = shape.to_trimesh()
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
