"""MJCF's pairs of a range and a switch, such as `ctrlrange` and `ctrllimited`."""

from robosim.description import codes
from robosim.description.drives import UNBOUNDED
from robosim.description.markup import Node
from robosim.formats.xml.fields import Fields


def read_range(node: Node, prefix: str, fields: Fields, auto_limits: bool) -> tuple[float, float]:
    """Return the range whose attributes start with `prefix`, as written, or ±inf if it is off."""
    name, switch = f"{prefix}range", f"{prefix}limited"
    lower, upper = fields.numbers(node, name, (0.0, 0.0), finite=False)
    limited = fields.choice(node, switch, ("auto", "true", "false"), "auto")
    if limited == "auto" and (lower or upper) and not auto_limits:
        message = f"it has a {name} but no {switch}, which is ambiguous while autolimits is off"
        hint = f'add {switch}="true", or set <compiler autolimits="true"/>'
        fields.report(codes.MISSING_VALUE, node.source, message, hint)
    return (lower, upper) if limited == "true" or (limited == "auto" and (lower or upper)) else UNBOUNDED


def read_linear(node: Node, attribute: str, fields: Fields) -> float:
    """Return the linear term of a stiffness or damping, which may be written as a polynomial."""
    linear, *higher = fields.numbers(node, attribute, (0.0, 0.0, 0.0), fewest=1)
    if any(higher):
        message = f"nonlinear {attribute} is not simulated"
        fields.report(codes.NOT_SIMULATED, node.source_of(attribute), message, "only its first, linear term acts")
    return linear


def read_delay(node: Node, period: float, fields: Fields) -> float:
    """Return a `delay`. As in MuJoCo, it reaches no farther back than `nsample` samples that are a `period` apart."""
    delay, samples = fields.number(node, "delay"), fields.integer(node, "nsample", 0)
    if delay < 0:
        fields.refuse(node, "delay", "is negative", "give the seconds by which the signal arrives late")
    return min(delay, samples * period) if samples > 0 else delay
