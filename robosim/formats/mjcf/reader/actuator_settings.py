"""Every actuator shortcut, in the terms of <general>."""

import math
from dataclasses import dataclass, field

from robosim.description.drives import Muscle, MuscleCurve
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
    times: tuple[float, ...] = (1.0, 0.0, 0.0)
    gain: tuple[float, ...] = (1.0, 0.0, 0.0)
    bias: tuple[float, ...] = ZEROS
    gear: tuple[float, ...] = field(default=(1.0, 0.0, 0.0, 0.0, 0.0, 0.0))

    def muscle(self, length_range: tuple[float, float]) -> Muscle | None:
        """Return what makes it a muscle, if anything does."""
        if "muscle" not in (self.dynamics, self.gain_type, self.bias_type):
            return None
        active, passive = (
            MuscleCurve(*_padded(numbers)[:-1]) if kind == "muscle" else None
            for kind, numbers in ((self.gain_type, self.gain), (self.bias_type, self.bias))
        )
        return Muscle(active, passive, length_range, first_three(self.times))


def first_three(numbers: tuple[float, ...]) -> Triple:
    """Return the parameters of an affine gain or bias."""
    return numbers[0], numbers[1], numbers[2]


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
                _reset_gain_and_bias(settings)
            _shortcut(settings, node, fields)
        settings.kind = node.tag
    if settings.kind == "general" and settings.gain_type in ("pid", "dcmotor"):
        _as_motor(settings)
    return settings


def _as_motor(settings: ActuatorSettings) -> None:
    """Turn a <general> motor, as MuJoCo saves one, back into the attributes of its shortcut."""
    times, gain, bias = map(_padded, (settings.times, settings.gain, settings.bias))
    numbers = {"ki": gain[:1], "imax": times[:1], "slewmax": times[1:2]}
    if settings.gain_type == "dcmotor":
        numbers = {
            "resistance": gain[:1],
            "motorconst": gain[1:2],
            "controller": (*gain[4:7], *times[7:9], gain[7]),
            "inductance": (0.0, times[0]),
            "thermal": (*times[2:4], 0.0, *gain[2:4], times[4]),
            "cogging": bias[:3],
            "lugre": (*times[5:7], *bias[3:6]),
        }
        numbers |= {"saturation": (0.0, 0.0, times[1])} if times[1] else {}
    settings.shared.attributes |= {name: " ".join(map(repr, values)) for name, values in numbers.items()}
    settings.kind = settings.shared.tag = settings.gain_type
    settings.dynamics, settings.gain_type, settings.bias_type = "none", "fixed", "affine"
    settings.times = (1.0, 0.0, 0.0)
    settings.shared.attributes.pop("actearly", None)


def _reset_gain_and_bias(settings: ActuatorSettings) -> None:
    """A shortcut inherits no gains from a shortcut of another kind."""
    if settings.kind != "general":
        settings.dynamics, settings.bias = "none", ZEROS
        settings.times = settings.gain = (1.0, 0.0, 0.0)


def _general(settings: ActuatorSettings, node: Node, fields: Fields) -> None:
    settings.dynamics = fields.choice(node, "dyntype", _DYNAMICS, settings.dynamics)
    settings.gain_type = fields.choice(node, "gaintype", _TERMS, settings.gain_type)
    settings.bias_type = fields.choice(node, "biastype", _TERMS, settings.bias_type)
    settings.times, settings.gain, settings.bias = (
        tuple(fields.numbers(node, attribute, _padded(inherited), fewest=1))
        for attribute, inherited in (("dynprm", settings.times), ("gainprm", settings.gain), ("biasprm", settings.bias))
    )


def _padded(numbers: tuple[float, ...]) -> tuple[float, ...]:
    return (*numbers, *[0.0] * (_PARAMETERS - len(numbers)))


def _shortcut(settings: ActuatorSettings, node: Node, fields: Fields) -> None:
    settings.gain_type, settings.bias_type = "fixed", "affine"
    if node.tag in ("position", "intvelocity", "pid"):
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
        settings.dynamics, settings.times = "filter", (fields.number(node, "timeconst", settings.times[0]), 0.0, 0.0)
        settings.gain, settings.bias = (
            (area, 0.0, 0.0),
            fields.triple(node, "bias", first_three(settings.bias), fewest=1),
        )
    elif node.tag == "adhesion":
        settings.gain, settings.bias_type = (fields.number(node, "gain", settings.gain[0]), 0.0, 0.0), "none"
    elif node.tag == "muscle":
        _muscle(settings, node, fields)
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
        settings.times = (fields.number(node, "timeconst"), 0.0, 0.0)
        settings.dynamics = "filterexact" if settings.times[0] else "none"
    elif settings.kind != "position":
        settings.dynamics = "none"


def _muscle(settings: ActuatorSettings, node: Node, fields: Fields) -> None:
    """Parameters that are unset, or still at those of a plain actuator, take a muscle's defaults."""
    times, curve = (
        tuple(
            usual if given in (0, k == 0) else given
            for k, (given, usual) in enumerate(zip(own, defaults, strict=False))
        )
        for own, defaults in ((settings.times, Muscle().time_constants), (_padded(settings.gain), MuscleCurve()))
    )
    settings.times = (
        *fields.numbers(node, "timeconst", times[:2], fewest=1),
        fields.number(node, "tausmooth", times[2]),
    )
    others = (fields.number(node, name, usual) for name, usual in zip(MuscleCurve._fields[2:], curve[2:], strict=True))
    settings.gain = settings.bias = (*fields.numbers(node, "range", curve[:2], fewest=1), *others)
    settings.dynamics = settings.gain_type = settings.bias_type = "muscle"
