"""The `pid` and `dcmotor` actuators."""

import math
from dataclasses import replace

from robosim.description import Actuator, codes
from robosim.description.drives import MOTOR_INPUTS, UNBOUNDED, Motor, servo_terms, with_inputs
from robosim.description.markup import Node
from robosim.formats.xml.fields import Fields

_ZEROS = (0.0,) * 6


def control_count(node: Node) -> int:
    """Return how many controls an actuator has in MuJoCo."""
    words = _words(node) if node.tag in ("pid", "dcmotor") else ["ctrl"]
    return len(words) - words.count("none")


def read_motor(node: Node, fields: Fields) -> Motor:
    """Return the motor of a <pid> or a <dcmotor>."""
    choices, inputs = MOTOR_INPUTS[: 3 if node.tag == "pid" else 4], _words(node)
    if inputs == ["none"] and node.tag == "dcmotor":
        message = "it has no input, but keeps a place in ctrl that MuJoCo does not have"
        fields.report(codes.TOLERATED_VALUE, node.source_of("input"), message, "that control does nothing")
    elif inputs != [word for word in choices if word in inputs]:
        fields.refuse(node, "input", "has words that are unknown or out of order", f"choose from {' '.join(choices)}")
    own = tuple(word for word in choices if word in inputs) or ("voltage",)
    if node.tag == "pid":
        ki, slew, limit = (fields.number(node, name) for name in ("ki", "slewmax", "imax"))
    else:
        _, ki, _, slew, limit, _ = _numbers(node, "controller", 6, fields)
    if (ki and own[0] != "pos") or (slew > 0 and own[0] == "voltage"):
        message = "its integral gain or slew rate has no input to work on"
        fields.report(codes.BAD_VALUE, node.source, message, 'start its input with "pos"')
    motor = Motor(own, ki, _limit(limit), _limit(slew))
    return motor if node.tag == "pid" else _electric(motor, node, fields)


def with_motor(actuator: Actuator, node: Node, fields: Fields) -> Actuator:
    """Return the actuator of a <pid>, which has been read as a position servo, or of a <dcmotor>."""
    motor, forces, controls = read_motor(node, fields), actuator.force_range, actuator.control_range
    if node.tag == "pid":
        kp, kv = -actuator.bias[1], -actuator.bias[2]
        if (own := _range(node, motor.inputs[0], fields)) != UNBOUNDED:
            controls = own
    else:
        kp, _, kv, *_ = _numbers(node, "controller", 6, fields)
        torque, current, _ = _numbers(node, "saturation", 3, fields)
        if most := torque or motor.motor_constant * current:
            forces = -most, most
    actuator = replace(actuator, motor=motor, force_range=forces, control_range=controls, **servo_terms(motor, kp, kv))
    return actuator if control_count(node) else replace(actuator, gain=(0.0, 0.0, 0.0))


def inputs_of(actuator: Actuator, node: Node, fields: Fields) -> list[Actuator]:
    """Return an actuator and its further inputs. A <dcmotor>'s `ctrlrange` is that of them all."""
    words = actuator.motor.inputs if actuator.motor else ()
    is_shared = node.tag == "dcmotor"
    return with_inputs(actuator, {w: actuator.control_range if is_shared else _range(node, w, fields) for w in words})


def _electric(motor: Motor, node: Node, fields: Fields) -> Motor:
    constants = [value for value in _numbers(node, "motorconst", 2, fields) if value > 0]
    voltage, stall_torque, no_load_speed = _numbers(node, "nominal", 3, fields)
    constant = math.prod(constants) ** (1 / len(constants)) if constants else _ratio(voltage, no_load_speed)
    resistance = fields.number(node, "resistance") or _ratio(constant * voltage, stall_torque)
    if resistance <= 0 or (constant <= 0 and control_count(node)):
        hint = 'give nominal="voltage stall_torque no_load_speed", or motorconst and resistance'
        fields.report(codes.MISSING_VALUE, node.source, "it needs a motor constant and a resistance above zero", hint)
    inductance, time_constant = _numbers(node, "inductance", 2, fields)
    to_ambient, capacitance, lag, *temperatures = _numbers(node, "thermal", 6, fields)
    to_ambient = to_ambient or _ratio(lag, capacitance)
    capacitance = _ratio(lag, to_ambient) or capacitance
    if (to_ambient or capacitance or lag) and min(to_ambient, capacitance) <= 0:
        fields.refuse(node, "thermal", "is incomplete", "give two of the resistance, capacitance and time constant")
    return replace(
        motor,
        resistance=resistance,
        motor_constant=constant,
        max_voltage=_limit(_numbers(node, "controller", 6, fields)[5]),
        time_constant=_ratio(inductance, resistance) or max(time_constant, 0.0),
        max_current_rate=_limit(_numbers(node, "saturation", 3, fields)[2]),
        thermal=(to_ambient, capacitance, *temperatures),
        cogging=_numbers(node, "cogging", 3, fields),
        lugre=_numbers(node, "lugre", 5, fields),
    )


def _words(node: Node) -> list[str]:
    return node.attributes.get("input", "").split() or (["pos", "vel"] if node.tag == "pid" else ["voltage"])


def _numbers(node: Node, attribute: str, count: int, fields: Fields) -> tuple[float, ...]:
    return tuple(fields.numbers(node, attribute, _ZEROS[:count], fewest=1))


def _range(node: Node, word: str, fields: Fields) -> tuple[float, float]:
    lower, upper = fields.numbers(node, f"{word}range", (0.0, 0.0), finite=False)
    return (lower, upper) if lower or upper else UNBOUNDED


def _limit(value: float) -> float:
    return value if value > 0 else math.inf


def _ratio(above: float, below: float) -> float:
    return above / below if min(above, below) > 0 else 0.0
