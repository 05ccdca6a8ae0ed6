"""Poses, and the frames that compound them."""

import math
from collections.abc import Iterator

import numpy as np

from robosim.diagnostics import Finding
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.orientations import read_quaternion, read_rotation
from robosim.formats.xml.fields import Fields
from robosim.spatial import IDENTITY, Array, quaternion_product, rotation_about, transform

Placed = tuple[Element, Array]  # An element, and the transform to its body from the frame that it is written in.


def read_pose(element: Element, fields: Fields) -> Array:
    """Return the transform (4×4) in an element's position and orientation."""
    return transform(read_rotation(element, element.compiler, fields), fields.triple(element, "pos"))


def read_span(element: Element, fields: Fields) -> tuple[Array, float]:
    """Return the pose (4×4) and half-length that `fromto` gives. Local z points from the end to the start."""
    start, end = np.reshape(fields.numbers(element, "fromto", (0.0, 0.0, 1.0, 0.0, 0.0, 0.0)), (2, 3))
    length = float(np.linalg.norm(start - end))
    if any(fields.triple(element, "pos")):
        fields.refuse(element, "pos", "contradicts fromto", "keep one of the two")
    if length < 1e-14:
        fields.refuse(element, "fromto", "has no length", "give two different points")
        return transform(position=start), 0.0
    return transform(_turned_to(start - end), (start + end) / 2), length / 2


def _turned_to(axis: Array) -> Array:
    """Do `rotation_with_z` by an angle. That rounds as MuJoCo does, which decides whether a level capsule touches."""
    x, y, z = axis.tolist()
    sideways = math.hypot(x, y)
    return rotation_about((-y / sideways, x / sideways, 0.0) if sideways else (1.0, 0.0, 0.0), math.atan2(sideways, z))


def contents(body: Element, findings: list[Finding]) -> Iterator[Placed]:
    """Yield what a body holds, in file order, with its <frame>s dissolved."""
    pending = [(part, IDENTITY) for part in body.parts[::-1]]
    while pending:
        element, placement = pending.pop()
        if element.tag == "frame":
            inner = placement @ read_pose(element, element.fields(findings))
            pending += [(part, inner) for part in element.parts[::-1]]
        else:
            yield element, placement


def top_quaternions(world: Element) -> dict[str, Array]:
    """Return the quaternion of each body that lies directly in the world, with MuJoCo's sign, by name."""
    quaternions, pending = {}, [(part, np.array([1.0, 0.0, 0.0, 0.0])) for part in world.parts]
    while pending:
        element, outer = pending.pop()
        if element.tag == "body":
            quaternions[element.name] = quaternion_product(outer, read_quaternion(element, element.compiler))
        elif element.tag == "frame":
            inner = quaternion_product(outer, read_quaternion(element, element.compiler))
            pending += [(part, inner) for part in element.parts]
    return quaternions
