"""MJCF's five ways to write a rotation."""

import math
from collections.abc import Sequence

import numpy as np

from robosim.description.markup import Node
from robosim.formats.mjcf.reader.compiler import Compiler
from robosim.formats.mjcf.reader.merging import ORIENTATIONS
from robosim.formats.xml.fields import Fields
from robosim.spatial import IDENTITY, Array, rotation_about, rotation_from_quaternion, rotation_with_z

Z_AXIS = (0.0, 0.0, 1.0)
_NO_TURN = IDENTITY[:3, :3]
_TINY = 1e-14


def read_rotation(node: Node, compiler: Compiler, fields: Fields) -> Array:
    """Return the rotation (3×3) in whichever form an element gives it."""
    forms = [name for name in ORIENTATIONS if name in node.attributes]
    if not forms:
        return _NO_TURN
    if len(forms) > 1:
        fields.refuse(node, forms[1], f"contradicts {forms[0]}", "give one orientation")
    form, unit = forms[0], compiler.angle
    if form == "quat":
        return quaternion_rotation(node, form, fields)
    if form == "euler":
        return euler_rotation([angle * unit for angle in fields.triple(node, form)], compiler.euler_sequence)
    if form == "zaxis":
        return rotation_with_z(fields.axis(node, form, Z_AXIS, should_be_unit=False))
    if form == "axisangle":
        *axis, angle = fields.numbers(node, form, (*Z_AXIS, 0.0))
        direction = _direction(axis, node, form, fields)
        return rotation_about(direction, angle * unit) if direction.any() else _NO_TURN
    given = np.array(fields.numbers(node, form, (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)))
    x = _direction(given[:3].tolist(), node, form, fields)
    y = _direction((given[3:] - x * (x @ given[3:])).tolist(), node, form, fields)
    return np.column_stack([x, y, np.cross(x, y)]) if x.any() and y.any() else _NO_TURN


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


def _direction(vector: Sequence[float], node: Node, attribute: str, fields: Fields) -> Array:
    """Return a vector at unit length, or zeros after reporting that it has none."""
    length = math.hypot(*vector)
    if length < _TINY:
        fields.refuse(node, attribute, "gives no direction", "it must not be zero, nor two axes be parallel")
        return np.zeros(len(vector))
    return np.array([part / length for part in vector])
