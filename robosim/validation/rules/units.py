"""Rules about numbers in the wrong unit."""

import math
from collections.abc import Iterator

from robosim.description import Joint, JointType
from robosim.description.phrases import range_of, span
from robosim.description.registry import Aspect, Family, Problem, as_one
from robosim.description.topology import lineage
from robosim.diagnostics import Severity
from robosim.validation.rules.spans import ANGULAR, finite_ends, range_problem, widest_end
from robosim.validation.rules.subject import Subject, shapes_of

rules = Family[Subject]()


@rules.rule("LIM014", Severity.WARNING, once=True)
def degrees_for_radians(subject: Subject) -> Iterator[Problem]:
    """A range that is read in radians looks like degrees.

    URDF takes radians, and so does MJCF after `<compiler angle="radian"/>`. A limit of 90 allows fourteen turns.
    Ranges that end on multiples of π pass. So do those of up to two turns each way, unless they are whole
    numbers from 10 up and differ from the other joints'. ±10 and ±20 are often written to be out of the way, and get
    a note.

        Bad:  <limit lower="-90" upper="90" effort="20" velocity="2"/>
        Good: <limit lower="-1.5708" upper="1.5708" effort="20" velocity="2"/>
    """
    if subject.angles_are_degrees:
        return
    turning = [joint for joint in subject.description.joints if joint.type in ANGULAR]
    are_all_alike = len(turning) > 2 and len({(joint.lower, joint.upper) for joint in turning}) == 1
    problems = []
    for joint in turning:
        ends, widest = finite_ends(joint), widest_end(joint)
        if widest < 10 or all(map(_is_whole_half_turns, ends)):
            continue
        if widest > 4 * math.pi + 0.1 or (all(end == round(end) for end in ends) and not are_all_alike):
            message = f"the range {range_of(joint)} reaches {widest / math.tau:.3g} turns, and looks like degrees"
            in_radians = span(math.radians(joint.lower), math.radians(joint.upper))
            is_wide_open = -joint.lower == joint.upper and joint.upper in (10, 20)
            problem = range_problem(joint, message, f"in radians it is {in_radians}")
            problems.append(problem._replace(is_note=is_wide_open))
    if subject.reading.format == "mjcf" and len(problems) == sum(widest_end(joint) > 0 for joint in turning) > 1:
        problems = _blamed_on_the_compiler(subject, problems, "degree")
    yield from problems


@rules.rule("LIM015", Severity.WARNING)
def radians_for_degrees(subject: Subject) -> Iterator[Problem]:
    """An MJCF range that is read in degrees looks like radians.

    MJCF takes degrees unless the compiler element says otherwise, so this joint hardly moves. A small range in
    whole degrees passes, unless a servo or a keyframe goes far beyond it. If every range of the model looks like
    radians, there is one finding for all.

        Bad:  <joint name="wrist" range="-1.745 1.745"/>
        Good: <joint name="wrist" range="-100 100"/>
    """
    if not subject.angles_are_degrees:
        return
    limited = [joint for joint in subject.description.joints if joint.type in ANGULAR and widest_end(joint)]
    small = [joint for joint in limited if 0.1 <= math.degrees(widest_end(joint)) <= math.tau + 0.1]
    are_all_small = len(small) == len(limited) > 1
    problems = []
    for joint in small:
        lower, upper = math.degrees(joint.lower), math.degrees(joint.upper)
        is_whole = all(abs(end - round(end)) < 1e-3 for end in map(math.degrees, finite_ends(joint)))
        if not is_whole or (are_all_small and max(-lower, upper) < 3.5) or _is_sent_far_beyond(subject, joint):
            message = f"the range {span(lower, upper)} is read in degrees, but looks like radians"
            hint = f"in degrees it is {span(math.degrees(lower), math.degrees(upper))}"
            problems.append(range_problem(joint, message, hint))
    if are_all_small and len(problems) > 1:
        problems = _blamed_on_the_compiler(subject, problems, "radian")
    yield from problems


@rules.rule("LIM016", Severity.WARNING)
def millimetres_for_metres(subject: Subject) -> Iterator[Problem]:
    """A sliding joint's travel is far greater than the robot, and looks like millimetres.

    A rail on the floor may be many times longer than the robot that rides it, so it is held to a wider bound
    than a slide that an arm carries.

        Bad:  <limit lower="0" upper="40" effort="30" velocity="0.1"/>
        Good: <limit lower="0" upper="0.04" effort="30" velocity="0.1"/>
    """
    for joint in subject.tree:
        if joint.type is JointType.PRISMATIC and widest_end(joint) >= 2 and _travels_too_far(subject, joint):
            message = f"the range {range_of(joint)} looks like millimetres"
            message += f" on a robot {subject.size:.2g} m in size" if subject.size else ""
            yield range_problem(joint, message, f"in metres it is {span(joint.lower / 1000, joint.upper / 1000)}")


@rules.rule("GEO005", Severity.WARNING)
def rotation_in_wrong_unit(subject: Subject) -> Iterator[Problem]:
    """An `rpy` or `euler` angle looks like degrees where radians are read, or the reverse.

    90 rad is 116.6°, and 1.5708° is hardly a turn at all, so the part points the wrong way.

        Bad:  <origin rpy="0 90 0"/>
        Good: <origin rpy="0 1.5708 0"/>
    """
    if subject.doubts.cover(None, Aspect.ANGLE_UNIT):
        return
    attribute = "rpy" if subject.reading.format == "urdf" else "euler"
    for element in subject.reading.root.children if subject.reading.root else ():
        for node in element.walk() if element.tag in ("link", "joint", "worldbody", "default") else ():
            written = node.attributes.get(attribute, "")
            if hint := _converted_angles(written, subject.angles_are_degrees):
                owner = node.attributes.get("name") or element.attributes.get("name")
                read, meant = ("degrees", "radians") if subject.angles_are_degrees else ("radians", "degrees")
                message = f'{attribute}="{written}" is read in {read}, but looks like {meant}'
                yield Problem(node.source, owner, f"in {owner!r}, {message}" if owner else message, hint)


def _blamed_on_the_compiler(subject: Subject, problems: list[Problem], unit: str) -> list[Problem]:
    subject.doubts.add(None, Aspect.ANGLE_UNIT)
    return [as_one(problems, f'if all angles are {unit}s, write <compiler angle="{unit}"/>')]


def _converted_angles(written: str, are_degrees: bool) -> str | None:
    try:
        angles = [angle for word in written.split() if math.isfinite(angle := float(word))]
    except ValueError:
        return None
    turned = [angle for angle in angles if angle]
    if are_degrees:
        is_mistake = all(1 < abs(angle) < 5 and abs(math.remainder(angle, math.pi / 2)) < 0.002 for angle in turned)
    else:
        is_mistake = any(abs(angle) >= 10 and angle % 5 == 0 for angle in turned)
    convert = math.degrees if are_degrees else math.radians
    return f'write "{" ".join(f"{convert(angle):.5g}" for angle in angles)}"' if turned and is_mistake else None


def _is_whole_half_turns(angle: float) -> bool:
    # The tolerance admits π written as 3.14. A whole number is near a multiple of π only by chance.
    return angle == 0 or (angle != round(angle) and abs(math.remainder(angle, math.pi)) < 6e-4 * abs(angle))


def _is_sent_far_beyond(subject: Subject, joint: Joint) -> bool:
    """Servo targets and keyframes are always radians, so they show what the range was meant to be."""
    servos = (a for a in subject.description.actuators if a.joint == joint.name and a.kind == "position")
    targets = [end for servo in servos for end in servo.control_range if math.isfinite(end)]
    if joint.type is JointType.REVOLUTE:
        targets += [value for key in subject.description.keyframes for value in key.positions.get(joint.name, ())]
    return any(5 * widest_end(joint) < abs(target) < 3.5 for target in targets)


def _travels_too_far(subject: Subject, joint: Joint) -> bool:
    widest, size = widest_end(joint), max(subject.size, 0.1)
    ancestors = [subject.tree[link] for link in lineage(subject.parents, joint.index)][1:]
    if any(ancestor.type not in (JointType.FIXED, JointType.PRISMATIC) for ancestor in ancestors):
        return widest > 4 * size
    if joint.lower == -joint.upper and not shapes_of(subject.links[joint.index]):
        return False  # A mobile base, modelled as slides over the floor.
    takes_minutes = 0 < 100 * joint.velocity_limit < widest
    return widest > 10 * size if takes_minutes else widest > max(30 * size, 12.0)
