"""MJCF's `<equality>`: cycles and couplings."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from robosim.description import WORLD, CycleKind, Joint
from robosim.description.document import all_active
from robosim.description.names import Names
from robosim.formats.losses import LEFT_OUT, Losses
from robosim.formats.mjcf.attributes import written_attributes
from robosim.formats.mjcf.writer.poses import placed
from robosim.formats.xml.markup import Element, add, is_identity, tidy, unless
from robosim.geometry.shapes import SOLIMP, SOLREF
from robosim.model.cables import tendon_terms
from robosim.model.core import Model, description_of
from robosim.model.mobility import hinge_span
from robosim.spatial import IDENTITY, Array, inverse, transform

_CLOSED = 1e-13


def add_cycles(equality: Element, robot: Model, bodies: Mapping[str | None, Element], losses: Losses) -> None:
    """Add a connect for each ball, two for each hinge and a weld for each weld."""
    couplings = all_active(description_of(robot)).couplings
    names, site_names = Names(c.name for c in couplings), Names(site.name for site in robot.sites)
    active = len(robot.joints)
    robot = Model(all_active(description_of(robot))) if description_of(robot).inactive_cycles else robot
    for cycle in robot.joints[len(robot.links) :]:
        shared: dict[str, Any] = {"solref": unless(cycle.solref, SOLREF), "solimp": unless(cycle.solimp, SOLIMP)}
        shared |= {"active": None if cycle.index < active else False}
        shared |= {"torquescale": cycle.span} if cycle.cycle_kind is CycleKind.WELD else {}
        if cycle.cycle_kind is CycleKind.SLIDER:
            hint = "make the slider a joint of the tree, and close the loop at another joint"
            losses.add(LEFT_OUT, "MJCF cannot close a loop with a slider", [cycle], hint)
            continue
        tag = "weld" if cycle.cycle_kind is CycleKind.WELD else "connect"
        first, second = bodies[cycle.parent], bodies[cycle.child]
        for X_PE, X_CE in _ends(robot, cycle):
            name = names.fresh(cycle.name)
            gap = inverse(_rest(robot, cycle.parent) @ X_PE) @ _rest(robot, cycle.child) @ X_CE
            if is_identity(gap if tag == "weld" else transform(position=gap[:3, 3]), _CLOSED):
                anchor = tidy((X_CE if tag == "weld" else X_PE)[:3, 3])
                body1, body2 = first.get("name", WORLD), second.get("name", WORLD)
                add(equality, tag, name=name, body1=body1, body2=body2, anchor=anchor, **shared)
            else:  # Anchors on bodies are taken to meet at rest, and these do not.
                site1, site2 = site_names.fresh(f"{name}_1"), site_names.fresh(f"{name}_2")
                add(first, "site", name=site1, **placed(X_PE))
                add(second, "site", name=site2, **placed(X_CE))
                add(equality, tag, name=name, site1=site1, site2=site2, **shared)


def _rest(robot: Model, link: str | None) -> Array:
    return IDENTITY if link is None else robot.shape.root_from_links_at_rest[robot.link(link).index]


def _ends(robot: Model, cycle: Joint) -> list[tuple[Array, Array]]:
    """Return the frames, on the parent and on the child, that must meet."""
    X_PJ, X_CJ = cycle.parent_link_from_joint, inverse(cycle.joint_from_child_link)
    if cycle.cycle_kind is not CycleKind.HINGE:
        return [(X_PJ, X_CJ)]
    span = hinge_span(robot, cycle)
    ends = (transform(position=cycle.axis * side * span / 2) for side in (-1, 1))
    return [(X_PJ @ end, X_CJ @ end) for end in ends]


def add_couplings(equality: Element, robot: Model) -> None:
    """Add the joint and tendon equalities. MJCF counts both sides from the rest pose."""
    joint_rest = {joint.name: joint.reference for joint in robot.joints}
    tendon_rest = {tendon.name: tendon_terms(robot, robot.rest_pose, tendon)[0] for tendon in robot.tendons}
    for index, c in enumerate(all_active(description_of(robot)).couplings):
        tag, rest = ("tendon", tendon_rest) if c.on_tendons else ("joint", joint_rest)
        shift = Polynomial([rest[c.leader] - c.leader_reference if c.leader else 0.0, 1.0])
        curve = Polynomial(c.coefficients)(shift) - rest[c.follower]
        ends = {f"{tag}1": c.follower, f"{tag}2": c.leader}
        active = None if index < len(robot.couplings) else False
        polycoef = np.pad(curve.coef, (0, 5 - len(curve.coef)))
        add(equality, tag, name=c.name, **ends, polycoef=polycoef, **written_attributes(c), active=active)
