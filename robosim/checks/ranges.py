"""Rules about one range at a time: is it a range at all, and is it in the right unit?"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from robosim.checks.phrases import position_unit, range_of, span
from robosim.checks.registry import Aspect, Family, Problem
from robosim.checks.subject import ONE_AXIS, Subject, place, shapes_of
from robosim.description import Joint, JointType
from robosim.description.markup import Node
from robosim.diagnostics import Severity, Source

rules = Family[Subject]()

# People write numbers this large, in any unit, to mean "no limit".
_ENDLESS_ANGLE = 9999.0
_ENDLESS_TRAVEL = 99999.0
_ANGULAR = (JointType.REVOLUTE, JointType.SPHERICAL)


class _Range(NamedTuple):
    owner: str
    element: str
    label: str
    lower: float
    upper: float
    source: Source
    about: Aspect

    def problem(self, message: str, hint: str) -> Problem:
        text = f"{self.owner} {self.element!r}: {self.label} {span(self.lower, self.upper)} {message}"
        return Problem(self.source, self.element, text, hint, self.about)


def _all_ranges(subject: Subject) -> Iterator[_Range]:
    unit = math.degrees(1) if _angles_are_degrees(subject) else 1.0
    for joint in subject.description.joints:
        scale = unit if joint.type in _ANGULAR else 1.0
        lower, upper = joint.lower * scale, joint.upper * scale
        yield _Range("joint", joint.name, "the range", lower, upper, place(joint, "limit"), Aspect.RANGE)
        yield _Range("joint", joint.name, "actuatorfrcrange", *joint.actuator_range, joint.source, Aspect.EFFORT)
    for tendon in subject.description.tendons:
        yield _Range("tendon", tendon.name, "the range", tendon.lower, tendon.upper, tendon.source, Aspect.RANGE)
    for drive in subject.description.actuators:
        yield _Range("actuator", drive.name, "ctrlrange", *drive.control_range, drive.source, Aspect.RANGE)
        yield _Range("actuator", drive.name, "forcerange", *drive.force_range, drive.source, Aspect.EFFORT)
        yield _Range("actuator", drive.name, "actrange", *drive.activation_range, drive.source, Aspect.VELOCITY)


@rules.rule("LIM010", Severity.ERROR)
def limit_not_a_number(subject: Subject) -> Iterator[Problem]:
    """A limit is NaN.

    Every comparison with NaN is false, so the limit holds nothing back. It usually comes from a division by
    zero in an exporter or a xacro expression.

        Bad:  <limit lower="-1.5" upper="nan" effort="20" velocity="2"/>
        Good: <limit lower="-1.5" upper="1.5" effort="20" velocity="2"/>
    """
    hint = "replace nan with the real limit"
    for limit in _all_ranges(subject):
        if math.isnan(limit.lower) or math.isnan(limit.upper):
            yield limit.problem("has an end that is not a number", hint)
    for joint in subject.description.joints:
        for label, value, part, aspect in (
            ("effort limit", joint.effort_limit, "limit", Aspect.EFFORT),
            ("velocity limit", joint.velocity_limit, "limit", Aspect.VELOCITY),
            ("soft lower limit", joint.soft_lower, "safety_controller", Aspect.NONE),
            ("soft upper limit", joint.soft_upper, "safety_controller", Aspect.NONE),
        ):
            if math.isnan(value):
                message = f"joint {joint.name!r}: the {label} is not a number"
                yield Problem(place(joint, part), joint.name, message, hint, aspect)


@rules.rule("LIM011", Severity.ERROR)
def inverted_limits(subject: Subject) -> Iterator[Problem]:
    """A range's lower end is above its upper end.

    No value satisfies it. Other tools swap the ends, lock the joint or drop the limit, without a word. It often
    follows a reversed axis: both ends change sign, and must also change places. The rule covers joints, tendons,
    and the control, force and activation ranges of actuators.

        Bad:  <limit lower="1.1" upper="-2.4" effort="20" velocity="2"/>
        Good: <limit lower="-2.4" upper="1.1" effort="20" velocity="2"/>
    """
    for limit in _all_ranges(subject):
        if limit.lower > limit.upper:
            yield limit.problem("is inverted", f"put the lower end first: {span(limit.upper, limit.lower)}")


@rules.rule("LIM012", Severity.WARNING)
def zero_width_limits(subject: Subject) -> Iterator[Problem]:
    """A range's two ends are equal, so nothing can move.

    CAD exporters write zeros where no limit was entered. Some tools then lock the joint, and others take it to
    be unlimited.

        Bad:  <limit lower="0" upper="0" effort="20" velocity="2"/>
        Good: <limit lower="-3" upper="3" effort="20" velocity="2"/>
    """
    for limit in _all_ranges(subject):
        if not math.isclose(limit.lower, limit.upper, abs_tol=1e-9):
            continue
        joint = subject.joint_named[limit.element] if limit.owner == "joint" else None
        if joint is None or limit.about is not Aspect.RANGE:
            yield limit.problem("has no width", "give the real range")
        elif joint.effort_limit == joint.velocity_limit == 0:
            blank = limit._replace(about=Aspect.LIMITS)
            yield blank.problem("has no width, and effort and velocity are 0", "fill in all four limits")
        else:
            yield limit.problem("has no width", "give the real range, or make the joint fixed or unlimited")


@rules.rule("LIM013", Severity.NOTE)
def endless_limits(subject: Subject) -> Iterator[Problem]:
    """A range is so wide that it can only stand for "no limit".

    Planners sample between the limits and learning code scales by them; both go wrong with such numbers.

        Bad:  <joint name="wheel" type="revolute"> ... <limit lower="-1e16" upper="1e16" .../>
        Good: <joint name="wheel" type="continuous">
    """
    for joint in subject.description.joints:
        turns = joint.type is JointType.REVOLUTE
        widest = _widest(joint)
        if widest >= (_ENDLESS_ANGLE if turns else _ENDLESS_TRAVEL) or (turns and widest in (999, 1000)):
            hint = "make the joint continuous, or leave the range out" if turns else "give the real travel"
            yield _range_problem(joint, f"the range {range_of(joint)} stands for no limit", hint)


@rules.rule("LIM014", Severity.WARNING)
def degrees_for_radians(subject: Subject) -> Iterator[Problem]:
    """A range that is read in radians looks like degrees.

    URDF takes radians, and so does MJCF after `<compiler angle="radian"/>`. A limit of 90 allows fourteen turns.
    Ranges that end on multiples of π pass. So do those of up to two turns each way, unless they are whole
    numbers from 10 up and differ from the other joints'.

        Bad:  <limit lower="-90" upper="90" effort="20" velocity="2"/>
        Good: <limit lower="-1.5708" upper="1.5708" effort="20" velocity="2"/>
    """
    if _angles_are_degrees(subject):
        return
    turning = [joint for joint in subject.description.joints if joint.type in _ANGULAR]
    are_all_alike = len(turning) > 2 and len({(joint.lower, joint.upper) for joint in turning}) == 1
    for joint in turning:
        ends, widest = _finite_ends(joint), _widest(joint)
        if widest < 10 or all(map(_is_whole_half_turns, ends)):
            continue
        if widest > 4 * math.pi + 0.1 or (all(end == round(end) for end in ends) and not are_all_alike):
            message = f"the range {range_of(joint)} reaches {widest / math.tau:.3g} turns, and looks like degrees"
            in_radians = span(math.radians(joint.lower), math.radians(joint.upper))
            yield _range_problem(joint, message, f"in radians it is {in_radians}")


@rules.rule("LIM015", Severity.WARNING)
def radians_for_degrees(subject: Subject) -> Iterator[Problem]:
    """An MJCF range that is read in degrees looks like radians.

    MJCF takes degrees unless the compiler element says otherwise, so this joint hardly moves. A small range in
    whole degrees passes, unless every range of the model is that small or a servo or keyframe goes beyond it.

        Bad:  <joint name="wrist" range="-1.745 1.745"/>
        Good: <joint name="wrist" range="-100 100"/>
    """
    if not _angles_are_degrees(subject):
        return
    limited = [joint for joint in subject.description.joints if joint.type in _ANGULAR and _widest(joint)]
    small = [joint for joint in limited if 0.1 <= math.degrees(_widest(joint)) <= math.tau + 0.1]
    for joint in small:
        lower, upper = math.degrees(joint.lower), math.degrees(joint.upper)
        is_whole = all(abs(end - round(end)) < 1e-9 for end in map(math.degrees, _finite_ends(joint)))
        if is_whole and len(small) < len(limited) and not _is_sent_far_beyond(subject, joint):
            continue
        hint = f"in degrees it is {span(math.degrees(lower), math.degrees(upper))}"
        if len(small) == len(limited):
            hint += '; if all angles are radians, add <compiler angle="radian"/>'
        yield _range_problem(joint, f"the range {span(lower, upper)} is read in degrees, but looks like radians", hint)


@rules.rule("LIM016", Severity.WARNING)
def millimetres_for_metres(subject: Subject) -> Iterator[Problem]:
    """A sliding joint's travel is far greater than the robot, and looks like millimetres.

    A rail on the floor may be many times longer than the robot that rides it, so it is held to a wider bound
    than a slide that an arm carries.

        Bad:  <limit lower="0" upper="40" effort="30" velocity="0.1"/>
        Good: <limit lower="0" upper="0.04" effort="30" velocity="0.1"/>
    """
    for joint in subject.tree:
        if joint.type is JointType.PRISMATIC and _widest(joint) >= 2 and _travels_too_far(subject, joint):
            message = f"the range {range_of(joint)} looks like millimetres"
            message += f" on a robot {subject.size:.2g} m in size" if subject.size else ""
            yield _range_problem(joint, message, f"in metres it is {span(joint.lower / 1000, joint.upper / 1000)}")


@rules.rule("LIM017", Severity.WARNING)
def soft_limits_outside(subject: Subject) -> Iterator[Problem]:
    """A safety controller's soft limits are inverted, or lie outside the hard limits.

    The safety controller brakes the joint at its soft limits. Beyond the hard ones, it meets the stop first.

        Bad:  <limit lower="-1.6" upper="1.6" .../> <safety_controller soft_upper_limit="1.9" .../>
        Good: <limit lower="-1.6" upper="1.6" .../> <safety_controller soft_upper_limit="1.5" .../>
    """
    for joint in subject.description.joints:
        if joint.type not in ONE_AXIS or not subject.range_is_trusted(joint):
            continue
        ends = [end for end in (joint.soft_lower, joint.soft_upper) if math.isfinite(end)]
        if joint.soft_lower > joint.soft_upper:
            fault = "are inverted"
        elif any(end < joint.lower - 1e-4 or end > joint.upper + 1e-4 for end in ends):
            fault = "go beyond the hard limits"
        else:
            continue
        soft = span(joint.soft_lower, joint.soft_upper, position_unit(joint))
        message = f"joint {joint.name!r}: the soft limits {soft} {fault}"
        hint = f"keep them in order and within {range_of(joint)}"
        yield Problem(place(joint, "safety_controller"), joint.name, message, hint)


@rules.rule("LIM018", Severity.WARNING)
def range_switched_off(subject: Subject) -> Iterator[Problem]:
    """An MJCF element gives a range that does not apply, because its `limited` flag is false.

    The flag may come from a default class, far from the range. The rule covers the `range` of joints and fixed
    tendons, and the `ctrlrange` and `forcerange` of actuators.

        Bad:  <joint name="elbow" range="-90 90" limited="false"/>
        Good: <joint name="elbow" range="-90 90"/>
    """
    if subject.reading.format != "mjcf" or subject.reading.root is None:
        return
    nodes: dict[Source, list[Node]] = {}
    for node in subject.reading.root.walk():
        nodes.setdefault(node.source, []).append(node)
    for limit in _all_ranges(subject):
        attribute = limit.label.removeprefix("the ")
        if math.isfinite(limit.lower) or math.isfinite(limit.upper):
            continue
        if written := _written_range(nodes.get(limit.source, []), limit.element, attribute):
            flag = attribute.replace("range", "limited")
            message = f'{limit.owner} {limit.element!r}: {attribute}="{written}" is ignored, as {flag} is false'
            yield Problem(limit.source, limit.element, message, f'set {flag}="true", or remove it', limit.about)


@rules.rule("LIM019", Severity.WARNING)
def range_on_fixed_joint(subject: Subject) -> Iterator[Problem]:
    """One fixed joint of a URDF has a range, as if it were meant to move.

    Where several have, they were locked on purpose to make a reduced model, and pass.

        Bad:  <joint type="fixed"> ... <limit lower="-1" upper="1" effort="20" velocity="2"/>
        Good: <joint type="revolute"> ... <limit lower="-1" upper="1" effort="20" velocity="2"/>
    """
    if subject.reading.format != "urdf" or subject.reading.root is None:
        return
    locked = [
        (joint.attributes.get("name"), limit)
        for joint in subject.reading.root.find_all("joint")
        if joint.attributes.get("type") == "fixed" and (limit := joint.find("limit"))
        if _is_not_zero(limit.attributes.get("lower", "") + limit.attributes.get("upper", ""))
    ]
    if len(locked) == 1:
        name, limit = locked[0]
        ends = " to ".join(limit.attributes.get(end, "0") for end in ("lower", "upper"))
        message = f"joint {name!r}: the range {ends} is ignored on a fixed joint"
        yield Problem(limit.source, name, message, "change the joint's type, or remove the limit", Aspect.RANGE)


def _is_not_zero(numbers: str) -> bool:
    return any(digit in numbers for digit in "123456789")


def _written_range(line: list[Node], element: str, attribute: str) -> str | None:
    """Return the range that an element's own tag gives, unless it is all zeros: MJCF's way to say none."""
    named = [node for node in line if node.attributes.get("name") == element]
    nodes = named or (line if len(line) == 1 else [])
    written = next((node.attributes[attribute] for node in nodes if attribute in node.attributes), "")
    return written if _is_not_zero(written) else None


def _range_problem(joint: Joint, message: str, hint: str) -> Problem:
    return Problem(place(joint, "limit"), joint.name, f"joint {joint.name!r}: {message}", hint, Aspect.RANGE)


def _finite_ends(joint: Joint) -> list[float]:
    return [end for end in (joint.lower, joint.upper) if math.isfinite(end)]


def _widest(joint: Joint) -> float:
    return max(map(abs, _finite_ends(joint)), default=0.0)


def _is_whole_half_turns(angle: float) -> bool:
    # The tolerance admits π written as 3.14. A whole number is near a multiple of π only by chance.
    return angle == 0 or (angle != round(angle) and abs(math.remainder(angle, math.pi)) < 6e-4 * abs(angle))


def _angles_are_degrees(subject: Subject) -> bool:
    if subject.reading.format != "mjcf" or subject.reading.root is None:
        return False
    units = [node.attributes.get("angle") for node in subject.reading.root.find_all("compiler")]
    return [None, *filter(None, units)][-1] != "radian"


def _is_sent_far_beyond(subject: Subject, joint: Joint) -> bool:
    """Servo targets and keyframes are always radians, so they show what the range was meant to be."""
    servos = (a for a in subject.description.actuators if a.joint == joint.name and a.kind == "position")
    targets = [end for servo in servos for end in servo.control_range if math.isfinite(end)]
    if joint.type is JointType.REVOLUTE:
        targets += [value for key in subject.description.keyframes for value in key.positions.get(joint.name, ())]
    return any(abs(target) > 5 * _widest(joint) for target in targets)


def _travels_too_far(subject: Subject, joint: Joint) -> bool:
    widest, size = _widest(joint), max(subject.size, 0.1)
    carriers = [subject.tree[link] for link in subject.lineage(joint.index)][1:]
    if any(carrier.type not in (JointType.FIXED, JointType.PRISMATIC) for carrier in carriers):
        return widest > 4 * size
    if joint.lower == -joint.upper and not shapes_of(subject.links[joint.index]):
        return False  # A mobile base, modelled as slides over the floor.
    takes_minutes = 0 < 100 * joint.velocity_limit < widest
    return widest > 10 * size if takes_minutes else widest > max(30 * size, 12.0)
