"""Every actuator shortcut, in the terms of <general>."""

import math
from dataclasses import dataclass, field

from robosim.description.markup import Node
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.merging import Merged, last_wins
from robosim.formats.xml.fields import ZEROS, Fields, Triple

_DYNAMICS = ("none", "integrator", "filter", "filterexact", "muscle", "user", "dcmotor", "pid")
_TERMS = ("none", "fixed", "affine", "muscle", "user", "dcmotor", "pid", "so3")
_PARAMETERS = 10


@dataclass(slots=True)
class ActuatorSettings:
    """`shared` holds the attributes that every shortcut has. A positive `bias[2]` on a servo is a damping ratio."""

    shared: Merged
    kind: str = "general"
    dynamics: str = "none"
    gain_type: str = "fixed"
    bias_type: str = "none"
    time_constant: float = 1.0
    gain: Triple = (1.0, 0.0, 0.0)
    bias: Triple = ZEROS
    gear: tuple[float, ...] = field(default=(1.0, 0.0, 0.0, 0.0, 0.0, 0.0))


def settings_of(actuator: Element, fields: Fields) -> ActuatorSettings:
    """Return an actuator's settings: those of its class's defaults, each in turn, and then its own."""
    nodes = (*actuator.inherited, actuator)
    settings = ActuatorSettings(last_wins(actuator.tag, nodes))
    for node in nodes:
        settings.gear = tuple(fields.numbers(node, "gear", settings.gear, fewest=1))
        if node.tag == "general":
            _general(settings, node, fields)
        else:
            if node.tag != settings.kind:
                _reset_gain_and_bias(settings, node.tag)
            _shortcut(settings, node, fields)
        settings.kind = node.tag
    return settings


def _reset_gain_and_bias(settings: ActuatorSettings, tag: str) -> None:
    """A shortcut inherits no gains from a shortcut of another kind."""
    if settings.kind != "general":
        settings.dynamics, settings.time_constant, settings.gain, settings.bias = "none", 1.0, (1.0, 0.0, 0.0), ZEROS


def _general(settings: ActuatorSettings, node: Node, fields: Fields) -> None:
    settings.dynamics = fields.choice(node, "dyntype", _DYNAMICS, settings.dynamics)
    settings.gain_type = fields.choice(node, "gaintype", _TERMS, settings.gain_type)
    settings.bias_type = fields.choice(node, "biastype", _TERMS, settings.bias_type)
    settings.time_constant = _first_three(node, "dynprm", (settings.time_constant, 0.0, 0.0), fields)[0]
    settings.gain = _first_three(node, "gainprm", settings.gain, fields)
    settings.bias = _first_three(node, "biasprm", settings.bias, fields)


def _first_three(node: Node, attribute: str, default: Triple, fields: Fields) -> Triple:
    first, second, third, *_ = fields.numbers(node, attribute, (*default, *[0.0] * (_PARAMETERS - 3)), fewest=1)
    return first, second, third


def _shortcut(settings: ActuatorSettings, node: Node, fields: Fields) -> None:
    settings.gain_type, settings.bias_type = "fixed", "affine"
    if node.tag in ("position", "intvelocity"):
        _servo(settings, node, fields)
    elif node.tag == "velocity":
        kv = fields.number(node, "kv", settings.gain[0])
        settings.dynamics, settings.gain, settings.bias = "none", (kv, 0.0, 0.0), (0.0, 0.0, -kv)
    elif node.tag == "damper":
        settings.gain = (0.0, 0.0, -fields.number(node, "kv", -settings.gain[2]))
        settings.dynamics, settings.gain_type, settings.bias_type = "none", "affine", "none"
        settings.shared.attributes["ctrllimited"] = "true"
    elif node.tag == "cylinder":
        area = fields.number(node, "area", settings.gain[0])
        area = math.pi / 4 * fields.number(node, "diameter") ** 2 if "diameter" in node.attributes else area
        settings.dynamics, settings.time_constant = "filter", fields.number(node, "timeconst", settings.time_constant)
        settings.gain, settings.bias = (area, 0.0, 0.0), fields.triple(node, "bias", settings.bias, fewest=1)
    elif node.tag == "muscle":
        settings.dynamics = settings.gain_type = settings.bias_type = "muscle"
    else:
        settings.dynamics, settings.bias_type, settings.gain = "none", "none", (1.0, 0.0, 0.0)


def _servo(settings: ActuatorSettings, node: Node, fields: Fields) -> None:
    kp = fields.number(node, "kp", settings.gain[0])
    if "kv" in node.attributes and "dampratio" in node.attributes:
        fields.refuse(node, "dampratio", "contradicts kv", "keep one of the two")
    damping = fields.number(node, "dampratio", -fields.number(node, "kv", -settings.bias[2]))
    settings.gain, settings.bias = (kp, 0.0, 0.0), (0.0, -kp, damping)
    if node.tag == "intvelocity":
        settings.dynamics = "integrator"
    elif "timeconst" in node.attributes:
        settings.time_constant = fields.number(node, "timeconst")
        settings.dynamics = "filterexact" if settings.time_constant else "none"
    elif settings.kind != "position":
        settings.dynamics = "none"
