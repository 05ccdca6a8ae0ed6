"""What a description must satisfy before a robot can be built from it."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import count
from typing import Protocol

from robosim.description import codes
from robosim.description.document import ContactPair, Description, all_active
from robosim.description.drives import Coupling
from robosim.description.references import DEPENDENT, names_in, references_of
from robosim.description.topology import moving_links, rings
from robosim.description.tree import Joint, JointType
from robosim.diagnostics import Finding, Source, nearest

_MOST_GUESSES = 20  # A guess reads every name, so thousands of them would take minutes.


class _Named(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def source(self) -> Source: ...


def structure_errors(description: Description) -> list[Finding]:
    """Return every reason why the description is no tree of uniquely named parts that refer only to each other."""
    description = all_active(description)
    tree = [joint for joint in description.joints if joint.type is not JointType.CYCLE]
    return [
        *_duplicates(description),
        *_undefined_names(description),
        *_parents(description, tree),
        *_impossible_joints(description, tree),
        *_impossible_couplings(description),
    ]


def undefined_name(
    owner: str, element: str | None, kind: str, name: str, known: Collection[str], source: Source, earlier: int = 0
) -> Finding:
    """Return the finding that `owner` names a `kind` of thing that is not `known`, after `earlier` others."""
    guess = nearest(name, known) if earlier < _MOST_GUESSES else None
    hint = f"did you mean {guess!r}?" if guess else f"define the {kind}, or correct the name"
    return codes.UNDEFINED_NAME.at(source, f"{owner} refers to {kind} {name!r}, which is not defined", hint, element)


def _duplicates(description: Description) -> Iterator[Finding]:
    groups: dict[str, Iterable[_Named]] = {
        "link": description.links,
        "joint": description.joints,
        "site": description.sites,
        "tendon": description.tendons,
        "actuator": description.actuators,
        "keyframe": description.keyframes,
        "sensor": description.sensors,
        "camera": description.cameras,
    }
    for kind, elements in groups.items():
        first_named: dict[str, _Named] = {}
        for element in elements:
            first = first_named.setdefault(element.name, element)
            if first is not element:
                place = f"line {first.source.line}" if first.source.file == element.source.file else str(first.source)
                hint = f"rename it, or the one at {place}" if first.source.line else "rename one of them"
                yield codes.DUPLICATE_NAME.at(
                    element.source, f"a second {kind} is named {element.name!r}", hint, first.name
                )


def _undefined_names(description: Description) -> Iterator[Finding]:
    known, earlier = names_in(description), count()
    for element in (element for field in DEPENDENT for element in getattr(description, field)):
        for kind, name in () if isinstance(element, ContactPair) else references_of(element):
            if name not in known[kind]:
                owner, subject, source = type(element).__name__.lower(), element.name, element.source
                if isinstance(element, Joint):
                    source = element.sources.get("parent" if name == element.parent else "child", source)
                elif isinstance(element, Coupling) and name != element.follower:
                    owner, subject = f"the coupling of {kind}", element.follower
                yield undefined_name(f"{owner} {subject!r}", subject, kind, name, known[kind], source, next(earlier))


def _parents(description: Description, tree: list[Joint]) -> Iterator[Finding]:
    joint_above: dict[str | None, Joint] = {}
    namesakes = Counter(link.name for link in description.links)  # Duplicate names have their own finding.
    for joint in tree:
        first = joint_above.setdefault(joint.child, joint)
        if first is not joint and joint.child and namesakes[joint.child] < 2 and first.name != joint.name:
            message = f"joint {joint.name!r} gives link {joint.child!r} a second parent, after joint {first.name!r}"
            hint = "links form a tree; to close a kinematic loop, write this joint as a <loop>"
            yield codes.SEVERAL_PARENTS.at(joint.source, message, hint, joint.name)
    for link in description.links:
        if link.name not in joint_above:
            hint = "attach it with a joint, or remove it"
            yield codes.SEVERAL_ROOTS.at(link.source, f"no joint attaches link {link.name!r}", hint, link.name)
    for ring in rings({child: joint.parent for child, joint in joint_above.items() if child}):
        joint = joint_above[ring]
        message = f"joint {joint.name!r} makes link {ring!r} its own {'parent' if joint.parent == ring else 'ancestor'}"
        yield codes.IMPOSSIBLE_JOINT.at(joint.source, message, "check its parent and child", joint.name)


def _impossible_joints(description: Description, tree: list[Joint]) -> Iterator[Finding]:
    free = [joint for joint in tree if joint.type is JointType.FREE and joint.parent is not None]
    moving = moving_links(tree) if free else set()
    for joint in free:
        if joint.parent in moving:
            message = f"free joint {joint.name!r} hangs from {joint.parent!r}, which moves"
            yield codes.IMPOSSIBLE_JOINT.at(joint.source, message, "attach it to the world", joint.name)
    for joint in description.joints:
        if joint.type is JointType.CYCLE and joint.parent == joint.child != "":
            message = f"cycle {joint.name!r} ties {joint.parent or 'the world'!r} to itself"
            yield codes.IMPOSSIBLE_JOINT.at(joint.source, message, "name two different links", joint.name)


def _impossible_couplings(description: Description) -> Iterator[Finding]:
    not_scalar = {joint.name for joint in description.joints if joint.nv != 1}
    mimicking = {joint.name for joint in description.joints if "mimic" in joint.sources}  # Equalities may form rings.
    couplings = {coupling.follower: coupling for coupling in description.couplings if coupling.follower in mimicking}
    users: list[tuple[_Named, Iterable[str | None]]] = [(tendon, tendon.joints) for tendon in description.tendons]
    users += [(c, (c.follower, c.leader)) for c in description.couplings if not c.on_tendons]
    for user, names in users:
        for name in not_scalar.intersection(names):
            message = f"{user.name!r} needs joints with one axis, and {name!r} is none"
            yield codes.IMPOSSIBLE_JOINT.at(user.source, message, "name a revolute or prismatic joint", user.name)
    for name in rings({follower: coupling.leader for follower, coupling in couplings.items()}):
        hint = "one joint of the ring must lead: remove its <mimic>"
        yield codes.IMPOSSIBLE_JOINT.at(couplings[name].source, f"joint {name!r} ends up following itself", hint, name)
