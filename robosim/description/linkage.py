"""From bodies and the joints between them, as SDFormat and USD give them, to a tree and its cycles."""

import math
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from robosim.description import codes
from robosim.description.alignment import with_true_loops
from robosim.description.document import Description
from robosim.description.names import Names
from robosim.description.phrases import listed
from robosim.description.topology import depth_first
from robosim.description.tree import CycleKind, Joint, JointType, Link
from robosim.diagnostics import Finding
from robosim.spatial import IDENTITY, Array, frozen, inverse, quaternion_from_rotation, rotation_about, transform

_CYCLE_KINDS = {
    JointType.REVOLUTE: CycleKind.HINGE,
    JointType.PRISMATIC: CycleKind.SLIDER,
    JointType.SPHERICAL: CycleKind.BALL,
    JointType.FIXED: CycleKind.WELD,
}
OPENED = {kind: joint_type for joint_type, kind in _CYCLE_KINDS.items()}
_TOKEN_SHARE = 1e-6  # Of the links' inertia: too little to show in the motion, and enough to invert the mass matrix.


class Connection(NamedTuple):
    """The simple `joints`, in series, that are one joint in the file. Each names the links at the two far ends.

    The links between them lie where the child does at rest. With `closes_loop`, the file asks for a cycle.
    """

    joints: tuple[Joint, ...]
    closes_loop: bool = False

    @property
    def ends(self) -> tuple[str | None, str | None]:
        """The parent and the child."""
        return self.joints[0].parent, self.joints[0].child


def in_series(joints: Sequence[Joint], closes_loop: bool = False) -> Connection:
    """Return the connection of joints whose frames are each given in the parent and in the child."""
    later = (replace(j, parent_link_from_joint=frozen(inverse(j.joint_from_child_link))) for j in joints[1:])
    return Connection((joints[0], *later), closes_loop)


def travel(joint: Joint, motion: Array) -> float:
    """Return the angle about a joint's axis, or the distance along it, in a transform (4×4) of its frame."""
    if joint.type is JointType.PRISMATIC or joint.cycle_kind is CycleKind.SLIDER:
        return float(motion[:3, 3] @ joint.axis)
    turn = quaternion_from_rotation(motion[:3, :3])
    return 2 * math.atan2(turn[1:] @ joint.axis, turn[0])


def motion_of(joint: Joint, distance: float) -> Array:
    """Return the transform (4×4) of a joint that has turned or slid this far."""
    if joint.type is JointType.REVOLUTE:
        return transform(rotation_about(joint.axis, distance))
    return transform(position=joint.axis * distance)


def with_jointed_links_apart(
    description: Description, connections: Iterable[Connection], by_body: Container[Connection] = ()
) -> Description:
    """In SDFormat and USD, a joint keeps only its own two links from colliding.

    Our joints do so for all that is welded to them, as the connections `by_body` are to.
    """
    links: dict[str | None, Link] = {link.name: link for link in description.links}
    body_of, welded = dict[str | None, str | None](), defaultdict[str | None, list[Link]](list)
    for joint in (joint for joint in depth_first(description.joints) if joint.child in links):
        body_of[joint.child] = joint.child if joint.nv or joint.parent is None else body_of.get(joint.parent)
        welded[body_of[joint.child]] += [links[joint.child]] if links[joint.child].collisions else []
    apart, opened = list(description.excluded_contacts), set[str]()
    for connection in (c for c in connections if body_of.keys() >= {*c.ends}):
        parent, child = (links[end] for end in connection.ends)
        sides = product(*(welded[body_of[end]] for end in connection.ends))
        meeting = [pair for pair in sides if _may_meet(*pair) and body_of[parent.name] != body_of[child.name]]
        is_opened = connection not in by_body and any(pair != (parent, child) for pair in meeting)
        opened.update(joint.name for joint in connection.joints if is_opened)
        is_needed = is_opened or len(connection.joints) > 1 or parent.collision_group != child.collision_group
        if (parent, child) in meeting and is_needed and not connection.joints[0].collision_enabled:
            apart.append((parent.name, child.name))
    joints = (replace(j, collision_enabled=True) if j.name in opened else j for j in description.joints)
    return replace(description, joints=tuple(joints), excluded_contacts=tuple(dict.fromkeys(apart)))


def _may_meet(one: Link, other: Link) -> bool:
    return one.collision_group != other.collision_group or not one.self_collide is other.self_collide is False


def linked(
    parts: Description,
    connections: Sequence[Connection],
    poses: Mapping[str, Array],
    static: Collection[str],
    findings: list[Finding],
) -> Description:
    """Return a description, which has no joints yet, with its links in trees and its loops closed by cycles.

    `poses` holds `world_from_link`. The `static` links stand still, and a tree that nothing holds is free.
    """
    names = Names(joint.name for connection in connections for joint in connection.joints)
    still, moving = _split_off_static(connections, poses, {None, *static}, findings)
    groups, index_of = _Groups(), {link.name: index for index, link in enumerate(parts.links)}

    def mount(link: Link, joint_type: JointType) -> Connection:
        scope, separator, _ = link.name.rpartition("::")
        name = names.fresh(f"{link.name}_fixed" if joint_type is JointType.FIXED else f"{scope}{separator}root_joint")
        return Connection((Joint(name, joint_type, None, link.name, frozen(poses[link.name]), source=link.source),))

    kept = {index: c for index, c in still.items() if groups.join(*c.ends)}
    mounts = [mount(k, JointType.FIXED) for k in parts.links if k.name in static and groups.join(None, k.name)]
    for index in _by_claim_to_the_tree(moving, parts):
        if not moving[index].closes_loop and groups.join(*moving[index].ends):
            kept[index] = moving[index]
    children = {connection.ends[1] for connection in kept.values()}
    roots = sorted(parts.links, key=lambda link: link.name in children)
    mounts += [mount(link, JointType.FREE) for link in roots if groups.join(None, link.name)]
    tree = _outwards([*mounts, *(kept[index] for index in sorted(kept))])
    tree.sort(key=lambda c: index_of[str(c.ends[1])] if c.ends[0] is None else len(index_of))
    builder = _Builder(parts, findings)
    for connection in tree:
        builder.add(connection, is_cut=False)
    for index in sorted(moving.keys() - kept.keys()):
        builder.add(moving[index], is_cut=True)
    made_up = {*(m.joints[0].name for m in mounts if m.joints[0].nv), *(link.name for link in builder.fillers)}
    return replace(builder.description(), made_up_names=parts.made_up_names | made_up)


class _Groups:
    """Which links are joined so far."""

    def __init__(self) -> None:
        self._above: dict[str | None, str | None] = {}

    def join(self, first: str | None, second: str | None) -> bool:
        """Join two links, and return whether they were apart."""
        first, second = self._top(first), self._top(second)
        self._above[second] = first
        return first != second

    def _top(self, name: str | None) -> str | None:
        while (above := self._above.get(name, name)) != name:
            self._above[name] = self._above.get(above, above)
            name = self._above[name]
        return name


def _split_off_static(
    connections: Sequence[Connection], poses: Mapping[str, Array], static: set[str | None], findings: list[Finding]
) -> tuple[dict[int, Connection], dict[int, Connection]]:
    """Return, by index, the connections between static links, made fixed, and then the others."""
    still, moving, locked = {}, {}, []
    for index, connection in enumerate(connections):
        if static.issuperset(connection.ends):
            joint = connection.joints[0]
            X_WP, X_WC = (IDENTITY if end is None else poses[end] for end in connection.ends)
            weld = Joint(joint.name, JointType.FIXED, *connection.ends, frozen(inverse(X_WP) @ X_WC))
            still[index] = Connection((replace(weld, source=joint.source),))
            locked += [joint] if joint.nv else []
        else:
            moving[index] = connection
    if locked:
        message = f"joints between static links do not move: {listed(joint.name for joint in locked)}"
        findings.append(codes.IGNORED_ELEMENT.at(locked[0].source, message, "let their links move", locked[0].name))
    return still, moving


def _by_claim_to_the_tree(connections: Mapping[int, Connection], parts: Description) -> list[int]:
    """A loop is cut at a link's second parent. But a cycle has no coordinate, so joints that need one come first."""
    used = {a.joint for a in parts.actuators} | {name for c in parts.couplings for name in (c.follower, c.leader)}

    def need(index: int) -> tuple[bool, bool]:
        joints = connections[index].joints
        is_needed = len(joints) > 1 or joints[0].name in used or _is_too_much_for_a_cycle(joints[0])
        return not is_needed, not 0 < joints[0].effort_limit < math.inf

    first_parent: dict[str | None, int] = {}
    for index in sorted(connections, key=need):
        if not connections[index].closes_loop:
            first_parent.setdefault(connections[index].ends[1], index)
    return sorted(connections, key=lambda i: (need(i)[0], first_parent.get(connections[i].ends[1]) != i, need(i)[1]))


def _is_too_much_for_a_cycle(joint: Joint) -> bool:
    has_dynamics = joint.damping or joint.friction or joint.stiffness or joint.upper < math.inf
    return bool(joint.armature or (joint.nv > 1 and has_dynamics))


def _outwards(tree: list[Connection]) -> list[Connection]:
    """Return the connections in the same order, each with its parent on the side of the world."""
    touching: dict[str | None, list[int]] = defaultdict(list)
    for index, connection in enumerate(tree):
        for end in connection.ends:
            touching[end].append(index)
    turned: dict[int, Connection] = {}
    reached: list[str | None] = [None]
    for link in reached:
        for index in touching[link]:
            if index not in turned:
                joints = tree[index].joints
                turned[index] = tree[index] if joints[0].parent == link else Connection(tuple(_reversed(joints)))
                reached.append(turned[index].ends[1])
    return [turned[index] for index in sorted(turned)]


def _reversed(joints: Sequence[Joint]) -> Iterator[Joint]:
    """A position keeps its meaning, since the parent moves against the axis as the child moves along it."""
    for joint in reversed(joints):
        yield replace(
            joint,
            parent=joint.child,
            child=joint.parent,
            parent_link_from_joint=frozen(inverse(joint.joint_from_child_link)),
            joint_from_child_link=frozen(inverse(joint.parent_link_from_joint)),
            axis=frozen(0.0 - joint.axis),
        )


class _Builder:
    """Lays connections out as joints, with `fillers` between those in series."""

    def __init__(self, parts: Description, findings: list[Finding]) -> None:
        self.fillers: list[Link] = []
        self._joints: list[Joint] = []
        self._parts, self._findings = parts, findings
        self._links: dict[str | None, Link] = {link.name: link for link in parts.links}
        self._link_names = Names(link.name for link in parts.links)

    def add(self, connection: Connection, is_cut: bool) -> None:
        *leading, last = connection.joints
        parent, ends = last.parent, [self._links[end] for end in connection.ends if end is not None]
        for joint in leading:
            name = self._link_names.fresh(f"{joint.name}_link")
            group = ends[-1].collision_group if ends else None
            is_filler = not (is_cut and joint is leading[-1])  # A filler leads on to a body in the tree.
            self.fillers.append(Link(name, collision_group=group, is_filler=is_filler, source=joint.source))
            self._joints.append(
                replace(self._with_inertia(joint, ends) if is_cut else joint, parent=parent, child=name)
            )
            parent = name
        last = replace(last, parent=parent)
        self._joints.append(self._cycle(last) if is_cut else last)

    def description(self) -> Description:
        """Return the whole, less what acts on a joint that has ended up with no coordinate."""
        parts, moving = self._parts, {None, *(joint.name for joint in self._joints if joint.nv)}
        couplings = tuple(c for c in parts.couplings if moving.issuperset((c.follower, c.leader)))
        actuators = tuple(actuator for actuator in parts.actuators if actuator.joint in moving)
        for kind, given, kept in (("coupling", parts.couplings, couplings), ("drive", parts.actuators, actuators)):
            names = {element.name for element in kept}
            for lost in (element for element in given if element.name not in names):
                message = f"{kind} {lost.name!r} is not simulated: it acts on a joint that is fixed or closes a loop"
                hint = "close the loop at another joint"
                self._findings.append(codes.NOT_SIMULATED.at(lost.source, message, hint, lost.name))
        links = (*parts.links, *self.fillers)
        joints = with_true_loops(tuple(self._joints), self._findings)
        return replace(parts, links=links, joints=joints, couplings=couplings, actuators=actuators)

    def _with_inertia(self, joint: Joint, ends: list[Link]) -> Joint:
        """In the tree, this joint carries nothing but a filler."""
        sizes = (k.mass if joint.type is JointType.PRISMATIC else float(np.trace(k.inertia)) / 3 for k in ends)
        armature = joint.armature or _TOKEN_SHARE * min((size for size in sizes if size > 0), default=1.0)
        if not joint.armature:
            message = f"joint {joint.name!r} is part of one that closes a loop, and got an armature of {armature:.2g}"
            self._findings.append(codes.ESTIMATED_INERTIA.at(joint.source, message, "it needs no change", joint.name))
        return replace(joint, armature=armature)

    def _cycle(self, joint: Joint) -> Joint:
        """A cycle counts from where its frames coincide, and keeps the limits and dynamics of one axis."""
        if _is_too_much_for_a_cycle(joint):
            lost = "armature" if joint.nv == 1 else "limit, damping and armature"
            message = f"joint {joint.name!r} closes a loop, so its {lost} cannot be simulated"
            hint = "close the loop at another joint"
            self._findings.append(codes.NOT_SIMULATED.at(joint.source, message, hint, joint.name))
        frames = frozen(joint.parent_link_from_joint @ motion_of(joint, -joint.reference)), joint.joint_from_child_link
        collision_enabled = joint.collision_enabled
        if joint.nv != 1:
            softness: dict[str, Any] = {"solref": joint.solref, "solimp": joint.solimp, "span": joint.span}
            joint = Joint(joint.name, joint.type, joint.parent, joint.child, source=joint.source, **softness)
        return replace(
            joint,
            type=JointType.CYCLE,
            cycle_kind=_CYCLE_KINDS[joint.type],
            parent_link_from_joint=frames[0],
            joint_from_child_link=frames[1],
            reference=0.0,
            armature=0.0,
            collision_enabled=collision_enabled,
        )
