"""What an SRDF adds to a robot: pairs that do not collide, named poses and passive joints."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from robosim.description import Description, Joint, JointType, KeyframeValues, codes
from robosim.description.names import Names
from robosim.description.phrases import counted, suggestion
from robosim.description.topology import followers_of
from robosim.diagnostics import Finding, Source
from robosim.formats.srdf import GroupState, JointValue, Srdf
from robosim.model.core import Model

_MOST_GUESSES = 20  # A guess reads every name.
_Position = tuple[Joint, tuple[float, ...]]


def with_srdf(description: Description, srdf: Srdf) -> Description:
    """Return a sound description with what the SRDF says of it. What does not fit it is reported and left out."""
    match = _Match(Model(description), srdf)
    passive = {name for name, source in srdf.passive_joints if match.is_joint(name, source)}
    keyframes, taken = list(description.keyframes), {key.name for key in description.keyframes}
    names = Names(taken)
    for state in srdf.states:  # A name is only unique within its group.
        name = names.fresh(f"{state.group}/{state.name}" if state.name in taken else state.name)
        keyframes.append(match.keyframe(state, name))
        taken.add(name)
    return replace(
        description,
        joints=tuple(replace(j, is_passive=True) if j.name in passive else j for j in description.joints),
        keyframes=tuple(keyframes),
        excluded_contacts=tuple(dict.fromkeys((*description.excluded_contacts, *match.disabled_pairs()))),
        findings=(*description.findings, *match.findings.values()),
        files=(*description.files, *srdf.files),
    )


class _Match:
    """Holds an SRDF's names against a robot. `findings` has one for each name that does not fit."""

    def __init__(self, robot: Model, srdf: Srdf) -> None:
        self.findings: dict[tuple[str, str], Finding] = {}
        self._robot, self._srdf = robot, srdf
        self._links, self._joints = set(robot.shape.link_names), set(robot.shape.joint_names)
        self._virtual = {joint.name: joint.child_link for joint in srdf.virtual_joints}

    def is_joint(self, name: str, source: Source) -> bool:
        return name in self._virtual or self._is_known("joint", name, self._joints, source)

    def disabled_pairs(self) -> Iterator[tuple[str, str]]:
        """As in MoveIt, an enabled pair overrules a link's default, and a disabled pair overrules both."""
        enabled = {frozenset(pair[:2]) for pair in self._srdf.enabled_pairs}
        solid = [link.name for link in self._robot.links if link.collisions]
        for name, source in self._srdf.disabled_links:
            if self._is_known("link", name, self._links, source):
                yield from ((name, other) for other in solid if other != name and {name, other} not in enabled)
        for first, second, _, source in self._srdf.disabled_pairs:
            are_known = [self._is_known("link", name, self._links, source) for name in (first, second)]
            if all(are_known) and first != second:
                yield first, second

    def keyframe(self, state: GroupState, name: str) -> KeyframeValues:
        known = (value for value in state.joints if self.is_joint(value.name, value.source))
        given = {joint.name: position for value in known for joint, position in self._positions(value)}
        q = self._robot.configuration(given)
        moved = {*given, *followers_of(self._robot.couplings)}
        joints = (joint for joint in self._robot.joints if joint.name in moved)
        positions = {j.name: tuple(q[j.q_index : j.q_index + j.nq].tolist()) for j in joints}
        return KeyframeValues(name, positions, source=state.source)

    def _is_known(self, kind: str, name: str, known: Collection[str], source: Source) -> bool:
        if name not in known and (kind, name) not in self.findings:
            hint = suggestion(name, known if len(self.findings) < _MOST_GUESSES else (), "is this the robot's SRDF?")
            self._ignore(kind, name, source, "is not in the robot, so what the SRDF says of it is ignored", hint)
        return name in known

    def _ignore(self, kind: str, name: str, source: Source, problem: str, hint: str) -> None:
        finding = codes.IGNORED_ELEMENT.at(source, f"{kind} {name!r} {problem}", hint, name)
        self.findings.setdefault((kind, name), finding)

    def _positions(self, value: JointValue) -> list[_Position]:
        """Return the joints that a value sets, which are several for a planar joint."""
        robot, numbers = self._robot, value.values
        if value.name in self._joints:
            chain = [robot.joint(value.name)]
        elif self._is_known("link", self._virtual[value.name], self._links, value.source):
            chain = [robot.joints[robot.link(self._virtual[value.name]).index]]
        else:
            return []
        while len(numbers) > sum(j.nq for j in chain) and chain[0].parent and robot.link(chain[0].parent).is_filler:
            chain.insert(0, robot.joints[robot.link(chain[0].parent).index])
        last = chain[-1]
        if not last.nq:
            if any(numbers):
                is_base = len(numbers) > 1
                hint = 'load with base="floating" (--floating) to use it' if is_base else "take it out of the pose"
                self._ignore("joint", value.name, value.source, "is fixed, so its value in a pose is ignored", hint)
            return []
        own = _as_position(last, numbers[len(chain) - 1 :])
        if own is None:
            problem = f"cannot take the {counted(len(numbers), 'number')} that a pose gives it, so they are ignored"
            self._ignore("joint", value.name, value.source, problem, f"it is a {last.type.value} joint")
            return []
        return [*((slide, (number,)) for slide, number in zip(chain[:-1], numbers, strict=False)), (last, own)]


def _as_position(joint: Joint, numbers: Sequence[float]) -> tuple[float, ...] | None:
    if joint.type is JointType.FREE and len(numbers) == 3:
        x, y, turn = numbers
        return x, y, 0.0, math.cos(turn / 2), 0.0, 0.0, math.sin(turn / 2)
    if joint.type is JointType.REVOLUTE and len(numbers) == 2 and abs(math.hypot(*numbers) - 1) < 1e-2:
        return (math.atan2(numbers[1], numbers[0]),)  # Pinocchio's cosine and sine of a continuous joint.
    if len(numbers) != joint.nq:
        return None
    if joint.nq == 1:
        return (numbers[0],)
    *position, x, y, z, w = numbers
    length = math.hypot(x, y, z, w)
    return (*position, *(part / length for part in (w, x, y, z))) if length else None
