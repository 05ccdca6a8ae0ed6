"""Positions and orientations in MJCF's five forms, and the frames that compound them."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from robosim.description.markup import Node
from robosim.diagnostics import Finding
from robosim.readers.fields import Fields
from robosim.readers.mjcf.defaults import ORIENTATIONS
from robosim.readers.mjcf.elements import Element
from robosim.spatial import IDENTITY, Array, rotation_about, rotation_from_quaternion, rotation_with_z, transform

Z_AXIS = (0.0, 0.0, 1.0)
_NO_TURN = IDENTITY[:3, :3]
_TINY = 1e-14

Placed = tuple[Element, Array]  # An element, and the transform to its body from the frame that it is written in.


def read_pose(element: Element, fields: Fields) -> Array:
    """Return the transform (4×4) in an element's position and orientation."""
    return transform(_rotation(element, fields), fields.triple(element, "pos"))


def read_span(element: Element, fields: Fields) -> tuple[Array, float]:
    """Return the pose (4×4) and half-length that `fromto` gives. Local z points from the end to the start."""
    start, end = np.reshape(fields.numbers(element, "fromto", (0.0, 0.0, 1.0, 0.0, 0.0, 0.0)), (2, 3))
    length = float(np.linalg.norm(start - end))
    if any(fields.triple(element, "pos")):
        fields.refuse(element, "pos", "contradicts fromto", "keep one of the two")
    if length < _TINY:
        fields.refuse(element, "fromto", "has no length", "give two different points")
        return transform(position=start), 0.0
    return transform(rotation_with_z((start - end) / length), (start + end) / 2), length / 2


def euler_rotation(angles: Sequence[float], sequence: str) -> Array:
    """Return the rotation of Euler angles in radians. A small letter is a moving axis, a capital a fixed one."""
    rotation = _NO_TURN
    for letter, angle in zip(sequence, angles, strict=True):
        turn = rotation_about(_NO_TURN["xyz".index(letter.lower())], angle)
        rotation = rotation @ turn if letter.islower() else turn @ rotation
    return rotation


def quaternion_rotation(node: Node, attribute: str, fields: Fields) -> Array:
    """Return the rotation of a quaternion of any length."""
    quaternion = fields.numbers(node, attribute, (1.0, 0.0, 0.0, 0.0))
    return rotation_from_quaternion(quaternion) if _direction(quaternion, node, attribute, fields).any() else _NO_TURN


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


def _rotation(element: Element, fields: Fields) -> Array:
    forms = [name for name in ORIENTATIONS if name in element.attributes]
    if not forms:
        return _NO_TURN
    if len(forms) > 1:
        fields.refuse(element, forms[1], f"contradicts {forms[0]}", "give one orientation")
    form, unit = forms[0], element.compiler.angle
    if form == "quat":
        return quaternion_rotation(element, form, fields)
    if form == "euler":
        return euler_rotation([angle * unit for angle in fields.triple(element, form)], element.compiler.euler_sequence)
    if form == "zaxis":
        return rotation_with_z(fields.axis(element, form, Z_AXIS, should_be_unit=False))
    if form == "axisangle":
        *axis, angle = fields.numbers(element, form, (*Z_AXIS, 0.0))
        direction = _direction(axis, element, form, fields)
        return rotation_about(direction, angle * unit) if direction.any() else _NO_TURN
    given = np.array(fields.numbers(element, form, (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)))
    x = _direction(given[:3].tolist(), element, form, fields)
    y = _direction((given[3:] - x * (x @ given[3:])).tolist(), element, form, fields)
    return np.column_stack([x, y, np.cross(x, y)]) if x.any() and y.any() else _NO_TURN


def _direction(vector: Sequence[float], node: Node, attribute: str, fields: Fields) -> Array:
    """Return a vector at unit length, or zeros after reporting that it has none."""
    length = math.hypot(*vector)
    if length < _TINY:
        fields.refuse(node, attribute, "gives no direction", "it must not be zero, nor two axes be parallel")
        return np.zeros(len(vector))
    return np.array([part / length for part in vector])
