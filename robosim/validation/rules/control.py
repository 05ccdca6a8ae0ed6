"""Rules that hold the blocks for ros2_control, transmissions and Gazebo against the robot."""

import math
from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

from robosim.description import Joint
from robosim.description.markup import Node
from robosim.description.registry import Aspect, Family, Problem
from robosim.diagnostics import Severity
from robosim.validation.rules.bounds import Bound, bound_of
from robosim.validation.rules.similar_names import name_hint, name_meant
from robosim.validation.rules.subject import ONE_AXIS, Subject

rules = Family[Subject]()

_MOST_GUESSES = 50  # A guess reads every name.
# The tags in which Gazebo's common plugins name a joint or a link.
_PLUGIN_TAGS = {
    "joint": "joint_name jointName mimicJoint left_joint right_joint leftJoint rightJoint",
    "link": "link_name bodyName body_name",
}


class _Param(NamedTuple):
    joint: Joint
    interface: Node
    node: Node
    name: str

    @property
    def value(self) -> float:
        try:
            return float(self.node.text)
        except ValueError:
            return math.nan

    def problem(self, fault: str, hint: str) -> Problem:
        what = f"ros2_control's {self.interface.attributes.get('name')} {self.name}"
        return Problem(self.node.source, self.joint.name, f"joint {self.joint.name!r}: {what} {fault}", hint)


@rules.rule("CTL001", Severity.ERROR)
def control_of_unknown_joint(subject: Subject) -> Iterator[Problem]:
    """A `<ros2_control>` block names a joint that the robot does not have.

    The controller manager refuses the description. The cause is often a prefix that one macro got and another did not.

        Bad:  <ros2_control ...><joint name="elbow_joint"> ...
        Good: <ros2_control ...><joint name="left_elbow_joint"> ...
    """
    joints = [joint for block in _blocks(subject, "ros2_control") for joint in block.find_all("joint")]
    mentions = [(joint, joint.attributes.get("name", "")) for joint in joints]
    mentions += [
        (p, p.text) for joint in joints for p in joint.find_all("param") if p.attributes.get("name") == "mimic"
    ]
    yield from _dangling(subject, "<ros2_control>", mentions, "joint")


@rules.rule("CTL002", Severity.WARNING, once=True)
def transmission_of_unknown_joint(subject: Subject) -> Iterator[Problem]:
    """A `<transmission>` names a joint that the robot does not have.

    ros_control and Drake fail to set up the actuator, or the joint that was meant is left without one. It is only a
    note if the name is an actuator's too, and is no typo or lost prefix: tendon motors are offered to controllers so.

        Bad:  <transmission name="elbow_drive"><joint name="elbo"/> ...
        Good: <transmission name="elbow_drive"><joint name="elbow"/> ...
    """
    holders = [subject.urdf, *_blocks(subject, "ros2_control")] if subject.urdf else []
    blocks = [block for holder in holders for block in holder.find_all("transmission")]
    mentions = [(node, node.attributes.get("name", node.text)) for block in blocks for node in block.find_all("joint")]
    motors = {node.attributes.get("name") for block in blocks for node in block.find_all("actuator")}
    known = _names_of(subject, "joint")
    for problem in _dangling(subject, "<transmission>", mentions, "joint"):
        name = str(problem.element)
        is_motor = name in motors and not any(name.endswith(other) or other.endswith(name) for other in known)
        yield problem._replace(is_note=is_motor and not name_meant(name, known, may_guess=True))


@rules.rule("CTL003", Severity.WARNING, once=True)
def gazebo_of_unknown_name(subject: Subject) -> Iterator[Problem]:
    """A `<gazebo>` block or one of its plugins names a link or joint that the robot does not have.

    Gazebo drops the block, and with it the friction, sensor or drive that it holds. It is only a note if the block
    sets nothing but a colour.

        Bad:  <gazebo reference="left_whel"><mu1>1.5</mu1></gazebo>
        Good: <gazebo reference="left_wheel"><mu1>1.5</mu1></gazebo>
    """
    blocks = _blocks(subject, "gazebo")
    for is_note in (False, True):
        chosen = [block for block in blocks if all(part.tag == "material" for part in block.children) == is_note]
        mentions = [(block, block.attributes.get("reference", "")) for block in chosen]
        for problem in _dangling(subject, "<gazebo>", mentions, "link or joint"):
            yield problem._replace(is_note=is_note)
    plugins = [plugin for block in blocks for plugin in block.walk() if plugin.tag == "plugin"]
    for kind, tags in _PLUGIN_TAGS.items():
        nodes = [node for plugin in plugins for node in plugin.children if node.tag in tags.split()]
        mentions = [(node, name) for node in nodes for name in node.text.split(",") if "::" not in name]
        yield from _dangling(subject, "a Gazebo plugin", mentions, kind)


@rules.rule("CTL004", Severity.ERROR)
def impossible_control_limit(subject: Subject) -> Iterator[Problem]:
    """A `min`, `max` or `initial_value` of ros2_control is no number, or the `min` is above the `max`.

    The hardware does not start, or runs with no limit. In xacro, the usual cause is a lost `$`.

        Bad:  <param name="min">{-pi/4}</param>
        Good: <param name="min">${-pi/4}</param>
    """
    params = list(_params(subject))
    most = {param.interface: param.value for param in params if param.name == "max"}
    for param in params:
        text = param.node.text
        if math.isnan(param.value) and not (param.name == "initial_value" and text.lower() == "nan"):
            hint = f"write ${text}" if text.startswith("{") else "write a plain number, as in 0.25"
            yield param.problem(f"is {text[:40]!r}, which is not a number", hint)
        elif param.name == "min" and param.value > most.get(param.interface, math.inf):
            yield param.problem(f"of {param.value:g} is above its max of {most[param.interface]:g}", "swap them")


@rules.rule("CTL005", Severity.WARNING)
def control_beyond_description(subject: Subject) -> Iterator[Problem]:
    """ros2_control allows more than the joint's `<limit>` does, or starts the joint outside its range.

    Where the hardware heeds only its own `min` and `max`, it drives the joint into the stop.

        Bad:  <limit lower="-1" upper="1" .../> ... <param name="max">3.14</param>
        Good: <limit lower="-1" upper="1" .../> ... <param name="max">1</param>
    """
    for param in _params(subject):
        quantity, is_start = param.interface.attributes["name"], param.name == "initial_value"
        if is_start and quantity == "position":
            subject.starts[param.joint.name].append(param.value)
        if subject.doubts.cover(param.joint.name, Aspect.LIMITS):
            continue
        bound = bound_of(subject, param.joint, quantity)
        if (is_start or param.interface.tag == "command_interface") and (
            end := bound.passed_by(param.value)
        ) is not None:
            yield param.problem(f"of {param.value:g} is beyond the description's {end:g} {bound.unit}", _advice(bound))


def _advice(bound: Bound) -> str:
    return f"keep it within {bound.lower:.6g} to {bound.upper:.6g}"


def _blocks(subject: Subject, tag: str) -> list[Node]:
    return subject.urdf.find_all(tag) if subject.urdf else []


def _names_of(subject: Subject, kind: str) -> set[str]:
    """Return the names of the links, the joints or both, with those that only Gazebo's blocks define."""
    holders = [subject.urdf, *_blocks(subject, "gazebo")] if subject.urdf else []
    nodes = (node for holder in holders for node in holder.children if node.tag.removeprefix("drake:") in kind.split())
    return {node.attributes.get("name", "").strip() for node in nodes}


def _dangling(subject: Subject, block: str, mentions: Iterable[tuple[Node, str]], kind: str) -> Iterator[Problem]:
    known, guesses = _names_of(subject, kind), count()
    for node, written in mentions if subject.robot and not subject.is_partial else ():
        if (name := written.strip()) and name not in known:
            hint = name_hint(name, known if next(guesses) < _MOST_GUESSES else (), "correct the name, or remove this")
            yield Problem(node.source, name, f"{block} names the {kind} {name!r}, which the robot does not have", hint)


def _params(subject: Subject) -> Iterator[_Param]:
    for entry in (entry for block in _blocks(subject, "ros2_control") for entry in block.find_all("joint")):
        joint = subject.joint_named.get(entry.attributes.get("name", "").strip())
        for interface in entry.children if joint and joint.type in ONE_AXIS else ():
            is_standard = interface.attributes.get("name") in ("position", "velocity", "acceleration", "jerk", "effort")
            for node in interface.find_all("param") if is_standard else ():
                if joint and (name := node.attributes.get("name", "")) in ("min", "max", "initial_value"):
                    yield _Param(joint, interface, node, name)
