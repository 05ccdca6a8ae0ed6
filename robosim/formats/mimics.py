"""The couplings that a format with only mimics can hold."""

from robosim.description import Coupling
from robosim.formats.losses import LEFT_OUT, Losses
from robosim.model.core import Model


def mimics_of(robot: Model, format_name: str, losses: Losses) -> dict[str, Coupling]:
    """Return them by follower, and list the others."""
    mimics: dict[str, Coupling] = {}
    for c in robot.couplings:
        if c.on_tendons or c.leader is None or any(c.coefficients[2:]) or c.follower in mimics:
            what = f"{format_name}'s only coupling is a joint that follows one other joint linearly"
            losses.add(LEFT_OUT, what, [c])
        else:
            mimics[c.follower] = c
    return mimics
