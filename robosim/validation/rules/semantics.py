"""Rules that hold an SRDF against the robot."""

from collections.abc import Iterator
from typing import NamedTuple

from robosim.description import JointType
from robosim.description.phrases import counted
from robosim.description.registry import Family, Problem
from robosim.description.topology import lineage
from robosim.diagnostics import Severity, Source
from robosim.formats.srdf import Name, Srdf
from robosim.validation.rules.bounds import bound_of
from robosim.validation.rules.similar_names import name_hint
from robosim.validation.rules.subject import ONE_AXIS, Subject


class Semantics(NamedTuple):
    """An SRDF, and the robot that it is for."""

    subject: Subject
    srdf: Srdf


rules = Family[Semantics]()


@rules.rule("SRD001", Severity.ERROR)
def srdf_of_unknown_name(semantics: Semantics) -> Iterator[Problem]:
    """The SRDF names a link, joint or group that does not exist.

    MoveIt logs it and drops the entry, so a group lacks a joint or a pose is incomplete. In a pair of links whose
    collisions are switched off or on, it is only a note unless a link has a like name. Each name is reported once.

        Bad:  <group name="arm"><chain base_link="base" tip_link="tool_0"/></group>
        Good: <group name="arm"><chain base_link="base" tip_link="tool0"/></group>
    """
    subject, srdf = semantics
    known = {
        "link": {link.name for link in subject.links},
        "joint": {*subject.joint_named, *(joint.name for joint in srdf.virtual_joints)},
        "group": {group.name for group in srdf.groups},
    }
    pairs = (*srdf.disabled_pairs, *srdf.enabled_pairs)
    filters = [*(Name(link, pair.source) for pair in pairs for link in pair[:2]), *srdf.disabled_links]
    mentions = [*((*mention, False) for mention in _mentions(srdf)), *(("link", *name, True) for name in filters)]
    reported = set()
    for kind, name, source, is_filter in mentions:
        if name and name not in known[kind] and (kind, name) not in reported:
            reported.add((kind, name))
            guess = name_hint(name, known[kind], "")
            message = f"the SRDF names the {kind} {name!r}, which does not exist"
            hint = guess or "correct the name, or remove the entry"
            yield Problem(source, name, message, hint, is_note=is_filter and not guess)


@rules.rule("SRD002", Severity.ERROR)
def impossible_state(semantics: Semantics) -> Iterator[Problem]:
    """A named state of the SRDF puts a joint outside its range, or gives it the wrong number of values.

    MoveIt refuses to plan from or to such a state. The limits were narrowed later, or the value is in degrees.

        Bad:  <group_state name="home" group="arm"><joint name="elbow" value="90"/></group_state>
        Good: <group_state name="home" group="arm"><joint name="elbow" value="1.57"/></group_state>
    """
    subject, srdf = semantics
    for state in srdf.states:
        for name, values, source in state.joints:
            joint = subject.joint_named.get(name)
            if joint is None or not values or joint.type not in ONE_AXIS:
                continue
            is_planar = any(j.source == joint.source and j.child == joint.parent for j in subject.tree if j.nv)
            bound, label = bound_of(subject, joint, "position"), f"state {state.name!r} gives joint {name!r}"
            if len(values) > 1 and not is_planar:
                yield Problem(source, name, f"{label} {counted(len(values), 'value')}", "give one")
            elif bound.passed_by(values[-1]) is not None:
                hint = f"keep it within {bound.lower:.6g} to {bound.upper:.6g}"
                yield Problem(source, name, f"{label} {values[-1]:g} {bound.unit}, outside its range", hint)


@rules.rule("SRD003", Severity.ERROR)
def srdf_against_the_tree(semantics: Semantics) -> Iterator[Problem]:
    """The SRDF does not fit the robot: its name differs, a chain runs backwards, or a virtual joint misses the root.

    MoveIt reports another name as an error, skips a virtual joint whose child is not the root link, and cannot
    solve the inverse kinematics of a chain whose tip lies above its base.

        Bad:  <chain base_link="tool0" tip_link="base"/>
        Good: <chain base_link="base" tip_link="tool0"/>
    """
    subject, srdf = semantics
    index = {link.name: link.index for link in subject.links}
    if subject.urdf and srdf.name != (own := subject.description.name):
        message = f"the SRDF is for the robot {srdf.name!r}, and the description is of {own!r}"
        yield Problem(srdf.source, None, message, f'write name="{own}"')
    for group in srdf.groups:
        for base, tip, source in group.chains:
            if {base, tip} <= index.keys() and index[tip] in list(lineage(subject.parents, index[base]))[1:]:
                message = f"group {group.name!r}: the chain's tip {tip!r} carries its base {base!r}"
                yield Problem(source, group.name, message, "swap them")
    roots = [joint.child for joint in subject.tree if joint.parent is None or joint.type is JointType.FREE]
    for joint in srdf.virtual_joints:
        if joint.child_link in index and joint.child_link not in roots:
            message = f"virtual joint {joint.name!r} holds {joint.child_link!r}, which is not the root link"
            yield Problem(joint.source, joint.name, message, f'write child_link="{roots[0]}", or remove it')


def _mentions(srdf: Srdf) -> Iterator[tuple[str, str, Source]]:
    """Yield the kind and the name of all that the groups, states and joints refer to, and where."""
    for group in srdf.groups:
        for kind, names in (("link", group.links), ("joint", group.joints), ("group", group.subgroups)):
            yield from ((kind, *name) for name in names)
        yield from (("link", end, chain.source) for chain in group.chains for end in chain[:2])
    for state in srdf.states:
        yield "group", state.group, state.source
        yield from (("joint", value.name, value.source) for value in state.joints)
    for tool in srdf.end_effectors:
        yield "link", tool.parent_link, tool.source
        yield from (("group", name, tool.source) for name in (tool.group, tool.parent_group) if name)
    yield from (("link", joint.child_link, joint.source) for joint in srdf.virtual_joints)
    yield from (("joint", *name) for name in srdf.passive_joints)
