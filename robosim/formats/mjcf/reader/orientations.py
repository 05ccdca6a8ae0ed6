"""MJCF's five ways to write a rotation."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from robosim.description.markup import Node
from robosim.formats.mjcf.reader.compiler import Compiler
from robosim.formats.mjcf.reader.merging import ORIENTATIONS
from robosim.formats.xml.fields import Fields
from robosim.spatial import (
    IDENTITY,
    Array,
    quaternion_from_rotation,
    quaternion_product,
    rotation_about,
    rotation_from_quaternion,
    rotation_with_z,
)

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
        angles = [angle * unit for angle in fields.triple(node, form)]
        return rotation_from_quaternion(euler_quaternion(angles, compiler.euler_sequence))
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


def read_quaternion(node: Node, compiler: Compiler) -> Array:
    """Return an element's rotation as a quaternion, of any length, with the sign that MuJoCo gives it."""
    fields, unit = Fields([]), compiler.angle
    if "quat" in node.attributes:
        return np.array(fields.numbers(node, "quat", (1.0, 0.0, 0.0, 0.0)))
    if "euler" in node.attributes:
        return euler_quaternion([angle * unit for angle in fields.triple(node, "euler")], compiler.euler_sequence)
    if "axisangle" in node.attributes:
        *axis, angle = fields.numbers(node, "axisangle", (*Z_AXIS, 0.0))
        return _turn(_direction(axis, node, "axisangle", fields), angle * unit)
    quaternion = quaternion_from_rotation(read_rotation(node, compiler, fields))
    if "xyaxes" in node.attributes and quaternion[0] <= 0.5:  # The largest of x, y and z is then positive.
        return quaternion * math.copysign(1.0, max(quaternion[1:], key=abs))
    return quaternion


def euler_quaternion(angles: Sequence[float], sequence: str) -> Array:
    """Return the quaternion of Euler angles in radians. A small letter is a moving axis, a capital a fixed one."""
    quaternion = _turn(Z_AXIS, 0.0)
    for letter, angle in zip(sequence, angles, strict=True):
        turn = _turn(_NO_TURN["xyz".index(letter.lower())], angle)
        quaternion = quaternion_product(quaternion, turn) if letter.islower() else quaternion_product(turn, quaternion)
    return quaternion


def _turn(axis: ArrayLike, angle: float) -> Array:
    return np.array([math.cos(angle / 2), *np.multiply(axis, math.sin(angle / 2))])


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
