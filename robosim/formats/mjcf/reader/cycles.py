"""<connect> and <weld>, as cycle joints."""

from dataclasses import replace

import numpy as np

from robosim.description import WORLD, Coupling, CycleKind, Joint, JointType, Site
from robosim.description.topology import poses_at_rest
from robosim.diagnostics import Finding
from robosim.formats.mjcf.attributes import read_attributes
from robosim.formats.mjcf.reader.bodies import BodyTree
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.xml.fields import Fields
from robosim.spatial import IDENTITY, Array, frozen, inverse, rotation_from_quaternion, rotation_with_z, transform

_SAME = 1e-9  # Two lengths that differ by less than this share of their size are equal.


def read_cycles(elements: list[Element], tree: BodyTree, findings: list[Finding]) -> list[Joint]:
    """Return the cycle joints. Two connects between one pair of bodies make a hinge."""
    if not elements:
        return []
    poses, sites = poses_at_rest(tree.joints), {site.name: site for site in tree.sites}
    cycles: list[Joint] = []
    lone_ball: dict[frozenset[str | None], int] = {}
    for element in elements:
        fields = element.fields(findings)
        by_sites = "site1" in element.attributes or "site2" in element.attributes
        ends = _site_ends(element, sites, fields) if by_sites else _body_ends(element, poses, fields)
        if ends is None:
            continue
        span = abs(fields.number(element, "torquescale", 1.0)) if element.tag == "weld" else 0.0
        cycle = _cycle(element, *ends, CycleKind.WELD if (is_weld := span > 0) else CycleKind.BALL)
        softness = read_attributes(Coupling, element, fields)  # All equalities have the same attributes.
        cycle = replace(cycle, span=span if span not in (0, 1) else None, **softness)
        pair = frozenset((cycle.parent, cycle.child))
        if not is_weld and pair in lone_ball and (hinge := _hinge(cycles[lone_ball[pair]], cycle, poses)):
            cycles[lone_ball.pop(pair)] = hinge
            continue
        if not is_weld:
            lone_ball.setdefault(pair, len(cycles))
        cycles.append(replace(cycle, name=tree.joint_names.fresh(element.name)))
    return cycles


def _cycle(element: Element, first: Site, second: Site, kind: CycleKind) -> Joint:
    frames = frozen(first.link_from_site), frozen(inverse(second.link_from_site))
    return Joint(
        element.name, JointType.CYCLE, first.link, second.link, *frames, cycle_kind=kind, source=element.source
    )


def _site_ends(element: Element, sites: dict[str, Site], fields: Fields) -> tuple[Site, Site] | None:
    names = fields.references(element, ("site1", "site2"), "site", sites)
    return (sites[names[0]], sites[names[1]]) if names else None


def _body_ends(element: Element, poses: dict[str | None, Array], fields: Fields) -> tuple[Site, Site] | None:
    if not fields.require(element, "body1", *["anchor"] * (element.tag == "connect")):
        return None
    names = element.attributes["body1"], element.attributes.get("body2") or WORLD
    first, second = (None if name == WORLD else name for name in names)
    # An undefined body is reported with the structure of the whole description.
    X_12 = inverse(poses.get(first, IDENTITY)) @ poses.get(second, IDENTITY)
    anchor = transform(position=fields.triple(element, "anchor"))
    if element.tag == "connect":
        return Site("", first, anchor), Site("", second, inverse(X_12) @ anchor)
    given = fields.numbers(element, "relpose", (0.0,) * 7)
    is_given = np.linalg.norm(given[3:]) > 1e-14
    X_1J = transform(rotation_from_quaternion(given[3:]), given[:3]) if is_given else X_12 @ anchor
    return Site("", first, X_1J), Site("", second, anchor)


def _hinge(first: Joint, second: Joint, poses: dict[str | None, Array]) -> Joint | None:
    """Return the hinge through two balls, unless they coincide or differ in softness or in their distances."""
    if (first.solref, first.solimp) != (second.solref, second.solimp):
        return None
    on_parent = [ball.parent_link_from_joint[:3, 3] for ball in (first, second)]
    on_child = [inverse(ball.joint_from_child_link)[:3, 3] for ball in (first, second)]
    if second.parent != first.parent:
        on_parent[1], on_child[1] = on_child[1], on_parent[1]
    span_P, span_C = on_parent[1] - on_parent[0], on_child[1] - on_child[0]
    length_P, length_C = float(np.linalg.norm(span_P)), float(np.linalg.norm(span_C))
    if length_P <= _SAME * np.abs(on_parent).max() + 1e-14 or abs(length_P - length_C) > 1e3 * _SAME * length_P:
        return None
    axis = span_P / length_P
    # The joint has the parent's axes; on the child it is turned as little as makes the two hinge lines agree.
    R_CP = poses.get(first.child, IDENTITY)[:3, :3].T @ poses.get(first.parent, IDENTITY)[:3, :3]
    R_CZ = rotation_with_z(R_CP @ axis)
    R_CJ = R_CZ @ rotation_with_z(R_CZ.T @ span_C / length_C) @ R_CZ.T @ R_CP
    return replace(
        first,
        cycle_kind=CycleKind.HINGE,
        axis=frozen(axis),
        span=length_P,
        parent_link_from_joint=frozen(transform(position=np.mean(on_parent, axis=0))),
        joint_from_child_link=frozen(inverse(transform(R_CJ, np.mean(on_child, axis=0)))),
    )
