"""Rules about what a joint's drive is rated for: effort, velocity, and its passive coefficients."""

import math
import statistics
from collections.abc import Iterator

from robosim.description import Joint, JointType
from robosim.description.phrases import effort_unit, position_unit
from robosim.description.registry import Aspect, Family, Problem
from robosim.diagnostics import Severity
from robosim.validation.rules.subject import ONE_AXIS, Subject, place

rules = Family[Subject]()

_FASTEST_TURN = 59.9  # rad/s. The legs of running robots reach about 50.
_FASTEST_SLIDE = 15.0  # m/s. Linear motors reach about 10.
_FASTEST_ROTOR = 1e5  # rad/s


def _rated(subject: Subject) -> list[Joint]:
    return [joint for joint in subject.description.joints if joint.type in ONE_AXIS]


def _drives(subject: Subject) -> list[Joint]:
    return [joint for joint in _rated(subject) if joint.name not in subject.followers]


def _problem(joint: Joint, message: str, hint: str, about: Aspect, is_note: bool = False) -> Problem:
    return Problem(place(joint, "limit"), joint.name, f"joint {joint.name!r}: {message}", hint, about, is_note=is_note)


@rules.rule("LIM020", Severity.ERROR)
def negative_effort_or_velocity(subject: Subject) -> Iterator[Problem]:
    """An effort or velocity limit is negative.

    Both are magnitudes that apply in either direction. Controllers that clamp to ± the limit misbehave, and only
    some tools take −1 to mean "none".

        Bad:  <limit lower="-1" upper="1" effort="-12" velocity="2"/>
        Good: <limit lower="-1" upper="1" effort="12" velocity="2"/>
    """
    for joint in _rated(subject):
        negative = {name: value for name, value in _ratings(joint).items() if value < 0}
        if negative:
            written = " and ".join(f'{name}="{value:g}"' for name, value in negative.items())
            message = f"{written} {'is' if len(negative) == 1 else 'are'} negative"
            hint = f"give the magnitude: {' and '.join(f'{-value:g}' for value in negative.values())}"
            if -1 in negative.values():
                hint = "-1 means no limit only to some tools; give the drive's rating, or leave it out in URDF 1.2"
            yield _problem(joint, message, hint, _aspect_of(list(negative)))


@rules.rule("LIM021", Severity.WARNING, once=True)
def zero_effort_or_velocity(subject: Subject) -> Iterator[Problem]:
    """An effort or velocity limit is zero, so a controller that respects it cannot move the joint.

    Exporters write zero where nothing was entered. A joint that a mimic or a loop moves may have zero effort. It is
    only a note where every effort is zero in a file that is only for kinematics: makers often do not publish them.
    So are two zeros on a continuous joint, unless the file has a block for a simulator.

        Bad:  <limit lower="-1" upper="1" effort="0" velocity="0"/>
        Good: <limit lower="-1" upper="1" effort="12" velocity="2"/>
    """
    has_no_efforts = subject.is_for_kinematics and not any(0 < j.effort_limit < math.inf for j in _drives(subject))
    for joint in _rated(subject):
        zero = [name for name, value in _ratings(joint).items() if value == 0]
        if zero and not (joint.effort_limit == 0 and joint.name in subject.followers | subject.on_loops):
            units = {"effort": effort_unit(joint), "velocity": f"{position_unit(joint)}/s"}
            message = f"the {' and '.join(zero)} {'limit is' if len(zero) == 1 else 'limits are'} 0"
            hint = f"give the drive's rating, in {' and '.join(units[name] for name in zero)}"
            is_blank = len(zero) == 2 and joint.upper - joint.lower == math.inf and not subject.is_for_a_simulator
            is_note = is_blank or (has_no_efforts and zero == ["effort"])
            yield _problem(joint, message, hint, _aspect_of(zero), is_note)


@rules.rule("LIM022", Severity.WARNING, once=True)
def implausible_velocity(subject: Subject) -> Iterator[Problem]:
    """A velocity limit is beyond any drive of its kind, or far out of line with the robot's other joints.

    Data sheets give degrees per second, rpm or millimetres per second; the file takes rad/s and m/s. The bounds
    are 60 rad/s and 15 m/s. A wheel or rotor, which turns without limit and carries no other joint, may be faster.
    A power of ten on most joints stands for no limit, and gets a note.

        Bad:  <limit lower="-1" upper="1" effort="80" velocity="115"/>
        Good: <limit lower="-1" upper="1" effort="80" velocity="2.007"/>
    """
    joints = [joint for joint in _rated(subject) if 0 < joint.velocity_limit < math.inf]
    usual = _usual([joint.velocity_limit for joint in joints if joint.type is JointType.REVOLUTE])
    for joint in joints:
        speed = joint.velocity_limit
        stated = f"the velocity limit of {speed:g} {position_unit(joint)}/s"
        if joint.type is JointType.PRISMATIC:
            too_fast, too_slow = speed > _FASTEST_SLIDE, speed < 5e-4 and joint.upper - joint.lower > 300 * speed
            converted = f"if it is in mm/s, write {speed / 1000:g}"
        else:
            fastest = _FASTEST_ROTOR if _spins_freely(subject, joint) else _FASTEST_TURN
            too_fast = speed > fastest or (fastest == _FASTEST_TURN and speed >= 25 and speed > 12 * usual)
            too_slow = speed < 1e-3 or (speed < 0.1 and speed < usual / 25)
            converted = f"if it is in degrees per second, write {math.radians(speed):.4g}"
        if too_fast:
            hint = "replace the placeholder with the drive's rating"
            if speed < 999:
                hint = f"{hint}; {converted}" if speed == 100 else converted
            is_meant = _stands_for_none(speed, [other.velocity_limit for other in joints])
            message, about = f"{stated} is implausibly high", Aspect.VELOCITY
            if speed % 100 == 0 and joint.effort_limit > 0 and joint.effort_limit % 1000 == 0 and not is_meant:
                message += f", and the effort limit of {joint.effort_limit:g} looks like a placeholder too"
                about |= Aspect.EFFORT
            yield _problem(joint, message, hint, about, is_meant)
        elif too_slow:
            hint = "check that its unit was not converted twice"
            yield _problem(joint, f"{stated} is implausibly low", hint, Aspect.VELOCITY)


@rules.rule("LIM023", Severity.WARNING, once=True)
def implausible_effort(subject: Subject) -> Iterator[Problem]:
    """An effort limit is far beyond what the whole robot could need, or far out of line with the other joints'.

    It is a placeholder, or in N mm. A simulated controller can then do what the hardware cannot. The yardstick
    is the robot's weight, times its size for a torque. Limits from 0.005 to 2,000 always pass. A power of ten on
    most joints stands for no limit, and gets a note.

        Bad:  <limit lower="-1" upper="1" effort="1e7" velocity="2"/>
        Good: <limit lower="-1" upper="1" effort="80" velocity="2"/>
    """
    weight = 9.81 * sum(abs(link.mass) for link in subject.description.links)
    is_known = weight > 0 and subject.size > 0
    joints = [joint for joint in _rated(subject) if 0 < joint.effort_limit < math.inf]
    usual = _usual([joint.effort_limit for joint in joints if joint.type is JointType.REVOLUTE])
    for joint in joints:
        effort, turns = joint.effort_limit, joint.type is JointType.REVOLUTE
        stated = f"the effort limit of {effort:g} {effort_unit(joint)}"
        most = (100 * weight * subject.size if turns else 80 * weight) if is_known else 1e6
        is_outlier = turns and effort > 100 * usual and effort > 10 * weight * subject.size
        if effort > 2000 and (effort >= most or is_outlier):
            message = f"{stated} is implausibly high" + (f" for a robot of {weight / 9.81:.3g} kg" if is_known else "")
            in_other_unit = f"; if it is in N mm, write {effort / 1000:g}" if turns and effort < 1e6 else ""
            is_meant = _stands_for_none(effort, [other.effort_limit for other in joints])
            yield _problem(joint, message, f"give the drive's rating{in_other_unit}", Aspect.EFFORT, is_meant)
        elif effort < 0.005 and effort < usual / 2000:
            yield _problem(joint, f"{stated} is implausibly low", "give the drive's rating", Aspect.EFFORT)


@rules.rule("PHY001", Severity.ERROR)
def negative_coefficient(subject: Subject) -> Iterator[Problem]:
    """A joint's damping, friction or armature is negative.

    Negative damping or friction feeds energy into the robot, and negative armature takes inertia away.

        Bad:  <dynamics damping="-0.5"/>
        Good: <dynamics damping="0.5"/>
    """
    for joint in subject.description.joints:
        for name, value in (("damping", joint.damping), ("friction", joint.friction), ("armature", joint.armature)):
            if value < 0:
                message = f"joint {joint.name!r}: the {name} of {value:g} is negative"
                yield Problem(place(joint, "dynamics"), joint.name, message, f"give the magnitude: {-value:g}")


def _stands_for_none(rating: float, ratings: list[float]) -> bool:
    is_round = rating >= 100 and math.log10(rating).is_integer()
    return is_round and ratings.count(rating) >= max(2, len(ratings) / 2)


def _usual(ratings: list[float]) -> float:
    """Return the median; NaN, which no comparison holds for, if there are too few to tell."""
    return statistics.median(ratings) if len(ratings) >= 3 else math.nan


def _ratings(joint: Joint) -> dict[str, float]:
    return {"effort": joint.effort_limit, "velocity": joint.velocity_limit}


def _aspect_of(ratings: list[str]) -> Aspect:
    return Aspect[ratings[0].upper()] | Aspect[ratings[-1].upper()]


def _spins_freely(subject: Subject, joint: Joint) -> bool:
    return not (joint.upper - joint.lower < 999 or (subject.robot and subject.carries_a_joint(joint.name)))
