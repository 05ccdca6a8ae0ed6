"""Single numbers of a robot that a search changes: their scales, and the robot or `Variation` that they stand for."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from robosim.batch.variation import Variation
from robosim.description import Actuator, Joint, JointType, Link
from robosim.description.phrases import effort_unit, position_unit
from robosim.identification.selection import CENTER, LOSSES, OF_ACTUATORS
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.spatial import Array

LONGEST_DELAY = 0.5  # s
NOT_VARIED = ("restitution", "contact_stiffness", "contact_damping", "offset")  # All worlds of a batch share these.
_SLIGHT = 1 / 30  # The share of its usual size below which a value that may be zero is searched on a linear scale.
_LEAST = 1e-3  # In scales. What a `Variation` multiplies must not be zero.
_STIFF = 3e5  # In N/m for each kg: a contact that gives by 0.03 mm under its weight.
_REPLACED = {"delay": "action_delay", "damping": "damping", "friction": "joint_friction", "armature": "armature"}
_FACTORS = {"mass": "mass_scale", "contact_friction": "link_friction_scale"}


class Scalar(NamedTuple):
    """The `kind` of parameter of the joint, link or actuator `owner`, which is `before` in the file.

    A search moves asinh(value / `scale`), which is linear below the scale and logarithmic above it. There the file is
    taken to be right within `width`.
    """

    owner: str
    kind: str
    before: float
    unit: str
    scale: float
    width: float
    lower: float = 0.0
    upper: float = math.inf

    @property
    def name(self) -> str:
        return f"{self.owner}.{self.kind}"


class Scalars:
    """A point is their coordinates in a search. `origin` is the file's, as far as the bounds allow."""

    def __init__(self, each: Sequence[Scalar]) -> None:
        self.each = tuple(each)
        columns = np.reshape([(s.before, s.scale, s.width, s.lower, s.upper) for s in each], (-1, 5)).T
        self.before, self.scales, self.widths = columns[:3]
        self.lower, self.upper = self.point(columns[3:])
        self.origin = self.within(self.point(self.before))

    def __len__(self) -> int:
        return len(self.each)

    def point(self, values: Array) -> Array:
        return np.asarray(np.arcsinh(values / self.scales))

    def values(self, points: Array) -> Array:
        return np.asarray(np.sinh(self.within(points)) * self.scales)

    def within(self, points: Array) -> Array:
        return np.asarray(np.clip(points, self.lower, self.upper))


def loss_unit(joint: Joint, kind: str) -> str:
    effort, mass = effort_unit(joint), "kg m²" if joint.type is JointType.REVOLUTE else "kg"
    return {"damping": f"{effort} s/{position_unit(joint)}", "armature": mass}.get(kind, effort)


def of_joint(joint: Joint, kind: str, usual: float) -> Scalar:
    """`usual` is the value that would explain all of the joint's effort."""
    if kind == "offset":
        return Scalar(joint.name, kind, 0.0, effort_unit(joint), usual, 1.0, -math.inf)
    return Scalar(joint.name, kind, getattr(joint, kind), loss_unit(joint, kind), _SLIGHT * usual, 3.0)


def of_mass(robot: Robot, link: Link, kind: str) -> Scalar:
    if kind == "mass":
        scale = _SLIGHT * (link.mass or robot.mass / len(robot.links) or 1.0)
        return Scalar(link.name, kind, link.mass, "kg", scale, 1.0 if link.mass else 3.0, _LEAST * scale)
    reach = float(np.linalg.norm(np.ptp(robot.shape.root_from_links_at_rest[:, :3, 3], axis=0)))
    gyration = math.sqrt(abs(link.inertia.trace()) / link.mass) if link.mass else 0.0
    length = max(gyration, float(np.linalg.norm(link.center_of_mass)), reach / 8) or 0.1
    return Scalar(link.name, kind, float(link.center_of_mass[CENTER.index(kind)]), "m", length, 0.5, -math.inf)


def of_contact(robot: Robot, link: Link, kind: str) -> Scalar:
    surface, mass = max((shape.surface for shape in link.collisions), key=lambda s: s.friction[0]), robot.mass or 1.0
    if kind == "contact_friction":
        return Scalar(link.name, kind, surface.friction[0], "", 0.03, 1.0, 0.03 * _LEAST, 5.0)
    if kind == "restitution":
        return Scalar(link.name, kind, surface.restitution, "", 1.0, 0.5, 0.0, 1.0)
    if kind == "contact_stiffness":
        return Scalar(link.name, kind, surface.stiffness, "N/m", mass, 3.0, 10 * mass, _STIFF * mass * 3)
    return Scalar(link.name, kind, surface.damping, "N s/m", mass, 3.0)


def gains_of(actuator: Actuator) -> dict[str, float]:
    """Return its parameters of the kinds `OF_ACTUATORS`."""
    is_servo = not (actuator.muscle or (actuator.motor and actuator.motor.inputs[0] == "voltage"))
    kp, kv = (0.0 - gain * is_servo for gain in actuator.bias[1:])
    return {"kp": kp, "kv": kv, "strength": 1.0, "delay": actuator.delay}


def of_actuator(robot: Robot, actuator: Actuator, kind: str) -> Scalar:
    gains = gains_of(actuator)
    if kind == "delay":
        return Scalar(actuator.name, kind, gains[kind], "s", 0.02, 2.0, 0.0, LONGEST_DELAY)
    if kind == "strength" and not actuator.muscle:
        return Scalar(actuator.name, kind, 1.0, "", _LEAST, 1.0, _LEAST)
    if actuator.muscle or (gains["kp"] <= 0 and gains[kind] <= 0):
        raise ValueError(f"actuator {actuator.name!r} has no {kind} to fit; with_drives makes a joint's one a servo")
    joint = robot.joint(actuator.joint) if actuator.joint else None
    unit = f"{effort_unit(joint)}{' s' * (kind == 'kv')}/{position_unit(joint)}" if joint else ""
    scale = 1e-5 * gains[kind] if gains[kind] > 0 else 1e-3 * gains["kp"]
    return Scalar(actuator.name, kind, gains[kind], unit, scale, 3.0, _LEAST * scale)


def robot_with(robot: Robot, scalars: Scalars, values: Array) -> Robot:
    """Return the file's robot with these values."""
    of_links, of_joints, of_actuators = (defaultdict[str, dict[str, Any]](dict) for _ in range(3))
    for scalar, value in zip(scalars.each, values.tolist(), strict=True):
        owner, kind = scalar.owner, scalar.kind
        if kind in OF_ACTUATORS:
            of_actuators[owner][kind] = value
        elif value == scalar.before or kind == "offset":
            continue
        elif kind in LOSSES:
            of_joints[owner][kind] = value
        elif kind in CENTER:
            center = of_links[owner].setdefault("center_of_mass", robot.link(owner).center_of_mass.copy())
            center[CENTER.index(kind)] = value
        else:
            of_links[owner][kind.replace("contact_friction", "friction")] = value
    joints = tuple(replace(joint, **of_joints[joint.name]) for joint in robot.joints)
    actuators: list[Actuator] = []
    for a in robot.actuators:  # The further inputs of a motor follow it, and are as late.
        actuators.append(replace(a, delay=actuators[-1].delay) if a.is_input else _tuned(a, of_actuators[a.name]))
    robot = Robot(replace(description_of(robot), joints=joints, actuators=tuple(actuators)))
    for link, changes in of_links.items():
        robot = robot.with_links(link, **changes)
    return robot


def _factors(actuator: Actuator, given: dict[str, Any]) -> tuple[Any, Any, Any]:
    """Return the strength, and the factors on kp and kv beside it. A gain that is given is the one that acts."""
    gains, strength = gains_of(actuator), given.get("strength", 1.0)
    kp, kv = (given[k] / (gains[k] * strength) if k in given and gains[k] else 1.0 for k in ("kp", "kv"))
    return strength, kp, kv


def _tuned(actuator: Actuator, given: dict[str, float]) -> Actuator:
    if not given:
        return actuator
    strength, kp, kv = _factors(actuator, given)
    main, (offset, stiffness, damping) = strength * (kp if actuator.bias[1] else kv), actuator.bias
    bias = main * offset, strength * kp * stiffness, -given["kv"] if "kv" in given else strength * damping
    gain = main * actuator.gain[0], main * actuator.gain[1], main * actuator.gain[2]
    (lower, upper), motor = actuator.force_range, actuator.motor
    if motor:
        motor = replace(motor, resistance=motor.resistance / strength, integral_gain=motor.integral_gain * strength)
    tuned = replace(actuator, gain=gain, bias=bias, force_range=(strength * lower, strength * upper), motor=motor)
    return replace(tuned, delay=given.get("delay", actuator.delay))


def variation_of(robot: Robot, scalars: Scalars, own: Array, values: Array) -> Variation:
    """Return what gives worlds these `values` (W×n), for a robot that has its `own` (n)."""
    fields, of_actuators = defaultdict[str, dict[str, Array]](dict), defaultdict[str, dict[str, Array]](dict)
    for (owner, kind, *_), base, column in zip(scalars.each, own, values.T, strict=True):
        if (column == base).all() and kind not in ("kp", "kv"):
            continue
        if kind in _REPLACED:
            fields[_REPLACED[kind]][owner] = column
        elif kind in _FACTORS:
            fields[_FACTORS[kind]][owner] = column / base
        elif kind in CENTER:
            shifts = fields["center_of_mass_shift"].setdefault(owner, np.zeros((len(values), 3)))
            shifts[:, CENTER.index(kind)] = column - base
        elif kind in OF_ACTUATORS:
            of_actuators[owner][kind] = column / base if kind == "strength" else column
    for owner, given in of_actuators.items():
        for field, factors in zip(
            ("motor_strength", "kp_scale", "kv_scale"), _factors(robot.actuator(owner), given), strict=True
        ):
            if np.ndim(factors):
                fields[field][owner] = factors
    return Variation(**dict[str, Any](fields))
