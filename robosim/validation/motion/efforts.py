"""The efforts that a motion asks of the joints, by inverse dynamics."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from robosim.description import Link
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.spatial import Array, point_inertia
from robosim.validation.rules.mimics import curve_of, mimics_in_order


def needed_efforts(robot: Robot, payloads: Mapping[str, float], q: Array, v: Array, a: Array) -> Array:
    """Return what the drives must give (n×nv) on a robot whose joints all have one axis; `q`, `v`, `a` are n×nv.

    A mimic joint's load is added to its leader's.
    """
    from robosim.dynamics.dynamics import Dynamics

    efforts = Dynamics(
        _with_links(robot, [_loaded(link, payloads.get(link.name, 0.0)) for link in robot.links])
    ).inverse(q, v, a)
    if any(link.gravity_compensation for link in robot.links):
        lifted = [replace(link, mass=link.mass * link.gravity_compensation) for link in robot.links]
        passive = [not joint.compensates_by_actuator for joint in robot.joints if joint.nv]
        efforts -= Dynamics(_with_links(robot, lifted)).gravity_torque(q) * passive
    for joint in robot.joints:
        if joint.nv:
            i = joint.v_index
            efforts[:, i] += joint.damping * v[:, i] + joint.friction * np.sign(v[:, i])
            efforts[:, i] += joint.stiffness * (q[:, i] - joint.spring_rest)
    for mimic in reversed(mimics_in_order(robot)):
        leader, follower = robot.joint(str(mimic.leader)).v_index, robot.joint(mimic.follower).v_index
        efforts[:, leader] += curve_of(mimic).deriv()(q[:, leader]) * efforts[:, follower]
    return np.asarray(efforts)


def _with_links(robot: Robot, links: list[Link]) -> Robot:
    return Robot(replace(description_of(robot), links=tuple(links)))


def _loaded(link: Link, payload: float) -> Link:
    """Return the link with a point mass at its origin."""
    if not payload:
        return link
    mass = link.mass + payload
    center = link.mass * link.center_of_mass / mass
    inertia = link.inertia + point_inertia(link.mass, link.center_of_mass - center) + point_inertia(payload, center)
    return replace(link, mass=mass, center_of_mass=center, inertia=inertia)
