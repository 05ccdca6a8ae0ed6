"""Keyframes. Their flat vectors are split by joint and actuator early, so that they survive <attach>."""

import math

from robosim.description import KeyframeValues, codes
from robosim.description.drives import MOTOR_STATES
from robosim.diagnostics import Finding
from robosim.formats.mjcf.reader.actuator_settings import ActuatorSettings, settings_of
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.model import JOINTS, Model
from robosim.formats.mjcf.reader.motors import control_count, read_motor
from robosim.formats.xml.fields import Fields

Vectors = dict[str, tuple[float, ...]]
_SIZES = {"free": (7, 6), "ball": (4, 3)}
_VECTORS = {"qpos": "joint", "qvel": "joint", "ctrl": "actuator", "act": "actuator", "mpos": "body", "mquat": "body"}


def split_by_name(model: Model, findings: list[Finding]) -> None:
    """Turn the vectors of each key into children, such as <qpos joint="elbow" values="0.5"/>."""
    if not model.sections["keyframe"]:
        return
    joints = [
        (joint.name, _SIZES.get("free" if joint.tag == "freejoint" else joint.attributes.get("type", ""), (1, 1)))
        for joint in model.tree_elements()
        if joint.tag in JOINTS
    ]
    actuators = {actuator.name: settings_of(actuator, actuator.fields([])) for actuator in model.sections["actuator"]}
    mocaps = [e.name for e in model.tree_elements() if e.tag == "body" and e.fields([]).flag(e, "mocap")]
    layouts = {
        "mpos": [(name, 3) for name in mocaps],
        "mquat": [(name, 4) for name in mocaps],
        "qpos": [(name, nq) for name, (nq, _) in joints],
        "qvel": [(name, nv) for name, (_, nv) in joints],
        "ctrl": [entry for name, settings in actuators.items() for entry in _controls(name, settings)],
        "act": [entry for name, settings in actuators.items() for entry in _activations(name, settings)],
    }
    # Parts that are left out have entries too, and nothing tells which.
    is_partial = any(e.tag in ("flexcomp", "composite") for e in model.tree_elements())
    is_partial |= any(settings.kind in ("orientation", "plugin") for settings in actuators.values())
    for key in model.sections["keyframe"]:
        for vector, layout in layouts.items():
            if vector in key.attributes:
                _split(key, vector, layout, is_partial, findings)
                del key.attributes[vector]


def _controls(name: str, settings: ActuatorSettings) -> list[tuple[str, int]]:
    if (count := control_count(settings.shared)) < 2:
        return [(name, count)]
    return [(name, 1), *((f"{name}.{word}", 1) for word in read_motor(settings.shared, Fields([])).inputs[1:])]


def _activations(name: str, settings: ActuatorSettings) -> list[tuple[str, int]]:
    if settings.kind in ("pid", "dcmotor"):
        return [(f"{name}.{word}", 1) for word in read_motor(settings.shared, Fields([])).states]
    return [(name, int(settings.dynamics != "none"))]


def _split(key: Element, vector: str, layout: list[tuple[str, int]], is_partial: bool, findings: list[Finding]) -> None:
    fields = key.fields(findings, "keyframe")
    values, size = fields.sequence(key, vector), sum(width for _, width in layout)
    if len(values) > size:
        problem = f"has {len(values)} numbers, but the model has {size}"
        if is_partial:
            message = f"{vector} {problem} that are simulated, so it is ignored"
            fields.report(codes.IGNORED_ELEMENT, key.source, message, "set this state from Python")
        else:
            fields.refuse(key, vector, problem, "write the key again for this model")
        return
    start = 0
    for name, width in layout:
        own, start = values[start : start + width], start + width
        if own:
            key.children.append(key.made(vector, {_VECTORS[vector]: name, "values": " ".join(map(repr, own))}))


def read_keyframe(key: Element, rest: Vectors, mocap_rest: Vectors, findings: list[Finding]) -> KeyframeValues:
    """Return a key that has been split. The rest of each joint and mocap body completes a vector that stops short."""
    fields = key.fields(findings, "keyframe")
    vectors: dict[str, Vectors] = {vector: {} for vector in _VECTORS}
    for part in key.parts:
        if part.tag in _VECTORS and (name := part.attributes.get(_VECTORS[part.tag])):
            vectors[part.tag][name] = tuple(fields.sequence(part, "values"))
    positions, velocities = {}, {}
    for name, at_rest in rest.items():
        if given := vectors["qpos"].get(name):
            positions[name] = _with_a_rotation((*given, *at_rest[len(given) :]), key, fields)
        if given := vectors["qvel"].get(name):
            velocities[name] = (*given, *[0.0] * (max(1, len(at_rest) - 1) - len(given)))
    poses = {}
    for name, at_rest in mocap_rest.items():
        position, quaternion = (vectors[vector].get(name, ()) for vector in ("mpos", "mquat"))
        if position or quaternion:
            pose = (*position, *at_rest[len(position) : 3], *quaternion, *at_rest[3 + len(quaternion) :])
            poses[name] = _with_a_rotation(pose, key, fields)
    controls, activations = ({name: sum(values) for name, values in vectors[v].items()} for v in ("ctrl", "act"))
    for name in [name for name in activations if name.rpartition(".")[2] in MOTOR_STATES]:
        if activations.pop(name):
            fields.report(codes.IGNORED_ELEMENT, key.source, f"its act for {name} is ignored", "that starts at zero")
    return KeyframeValues(
        key.name, positions, velocities, controls, activations, fields.number(key, "time"), key.source, poses
    )


def _with_a_rotation(position: tuple[float, ...], key: Element, fields: Fields) -> tuple[float, ...]:
    if len(position) == 1 or math.hypot(*position[-4:]) > 1e-14:
        return position
    message = "a quaternion is zero, and was taken for no rotation"
    fields.report(codes.TOLERATED_VALUE, key.source, message, 'write "1 0 0 0"')
    return (*position[:-4], 1.0, 0.0, 0.0, 0.0)
