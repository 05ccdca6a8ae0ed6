"""`Contact`: one point at which two links touch."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robosim.schema import record
from robosim.spatial import Array

_VECTORS = ("position", "normal", "force", "torque")


@record(eq=False)
class Contact:
    """The first of two `links` pushes the second. "world" stands for the ground and the file's own shapes.

    `position` (3) is in m. `normal` (3) points from the first link to the second. `force` (3) in N, and
    `torque` (3) in N m from torsional and rolling friction, act on the second. All are in world axes.
    `depth` is the overlap in m. `shapes` names the two that touch, in the same order: None for one without a name,
    and "ground" for that plane.
    """

    links: tuple[str, str]
    position: Array
    normal: Array
    force: Array
    torque: Array
    depth: float
    shapes: tuple[str | None, str | None] = (None, None)


def contacts_to_arrays(frames: list[list[Contact]]) -> dict[str, NDArray[Any]]:
    contacts = [contact for frame in frames for contact in frame]
    return {
        "contact_frame": np.repeat(np.arange(len(frames)), [len(frame) for frame in frames]),
        "contact_links": np.array([contact.links for contact in contacts], dtype=str).reshape(-1, 2),
        "contact_shapes": np.array([name or "" for c in contacts for name in c.shapes], dtype=str).reshape(-1, 2),
        "contact_depth": np.array([contact.depth for contact in contacts]),
    } | {f"contact_{name}": np.reshape([getattr(contact, name) for contact in contacts], (-1, 3)) for name in _VECTORS}


def contacts_from_arrays(arrays: Mapping[str, NDArray[Any]], frame_count: int) -> list[list[Contact]] | None:
    if "contact_frame" not in arrays:
        return None
    frames: list[list[Contact]] = [[] for _ in range(frame_count)]
    columns = (arrays[f"contact_{name}"] for name in ("frame", "links", *_VECTORS, "depth"))
    shapes = arrays.get("contact_shapes", np.full((len(arrays["contact_frame"]), 2), ""))
    for frame, (first, second), position, normal, force, torque, depth, names in zip(*columns, shapes, strict=True):
        named = str(names[0]) or None, str(names[1]) or None
        frames[frame].append(Contact((str(first), str(second)), position, normal, force, torque, float(depth), named))
    return frames
