"""The efforts that a motion asks of the joints, by inverse dynamics."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from robosim.description import Link
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.spatial import Array, point_inertia
from robosim.validation.rules.mimics import curve_of, mimics_in_order


def needed_efforts(
    robot: Robot, payloads: Mapping[str, float], q: Array, v: Array, a: Array, passive: Collection[str] = ()
) -> Array:
    """Return what the drives must give (n×nv) for `q` (n×nq), `v` and `a` (n×nv).

    The `passive` joints move as the loops make them, and pass their loads to the others, as mimic joints do.
    """
    from robosim.dynamics import closure
    from robosim.dynamics.dynamics import Dynamics

    dynamics = Dynamics(_with_links(robot, [_loaded(link, payloads.get(link.name, 0.0)) for link in robot.links]))
    is_driven = ~dofs_of(robot, {*passive, *(mimic.follower for mimic in mimics_in_order(robot))})
    if passive:
        v = closure.completed(dynamics._closure(q, v), v, is_driven, 0.0)
        terms = dynamics._closure(q, v)
        a = closure.completed(terms, a, is_driven, terms.curvature)
    efforts = dynamics.inverse(q, v, a)
    if any(link.gravity_compensation for link in robot.links):
        lifted = [replace(link, mass=link.mass * link.gravity_compensation) for link in robot.links]
        is_helped = ~dofs_of(robot, [joint.name for joint in robot.joints if joint.compensates_by_actuator])
        efforts -= Dynamics(_with_links(robot, lifted)).gravity_torque(q) * is_helped
    for joint in robot.joints:
        dofs = slice(joint.v_index, joint.v_index + joint.nv)
        efforts[:, dofs] += joint.damping * v[:, dofs] + joint.friction * np.sign(v[:, dofs])
        if joint.nv == 1:
            efforts[:, joint.v_index] += joint.stiffness * (q[:, joint.q_index] - joint.spring_rest)
        elif joint.nv and joint.stiffness:
            efforts[:, dofs] += joint.stiffness * dynamics.difference(robot.rest_pose, q)[:, dofs]
    if passive:
        return closure.equivalent_torques(terms, efforts, is_driven)
    for mimic in reversed(mimics_in_order(robot)):
        leader, follower = robot.joint(str(mimic.leader)), robot.joint(mimic.follower)
        efforts[:, leader.v_index] += curve_of(mimic).deriv()(q[:, leader.q_index]) * efforts[:, follower.v_index]
    return np.asarray(efforts)


def dofs_of(robot: Robot, names: Collection[str]) -> NDArray[np.bool_]:
    """Return which entries of `v` (nv) belong to these joints."""
    return np.array([joint.name in names for joint in robot.joints for _ in range(joint.nv)], dtype=bool)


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
