"""Mimic joints and joint equalities, as curves."""

import numpy as np
from numpy.polynomial import Polynomial

from robosim.description import Coupling
from robosim.description.topology import leaders_first
from robosim.robot import Robot


def curve_of(coupling: Coupling) -> Polynomial:
    """Return the follower's position as a function of the leader's."""
    return Polynomial(coupling.coefficients, domain=np.array([-1.0, 1.0]) + coupling.leader_reference)


def mimics_in_order(robot: Robot) -> list[Coupling]:
    """Return the couplings that tie one joint to another, each after the one that moves its leader."""
    leading = {c.follower: c for c in robot.couplings if c.leader and not c.on_tendons}
    return leaders_first(leading.values())
