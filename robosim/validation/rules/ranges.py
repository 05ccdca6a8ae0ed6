"""Rules about one range at a time: is it a range at all?"""

import math
from collections.abc import Iterator

from robosim.description import JointType
from robosim.description.phrases import range_of, span
from robosim.description.registry import Aspect, Family, Problem
from robosim.diagnostics import Severity
from robosim.validation.rules.spans import all_ranges, range_problem, widest_end
from robosim.validation.rules.subject import Subject, place

rules = Family[Subject]()

# People write numbers this large, in any unit, to mean "no limit".
_ENDLESS_ANGLE = 9999.0
_ENDLESS_TRAVEL = 99999.0


@rules.rule("LIM010", Severity.ERROR)
def limit_not_a_number(subject: Subject) -> Iterator[Problem]:
    """A limit is NaN.

    Every comparison with NaN is false, so the limit holds nothing back. It usually comes from a division by
    zero in an exporter or a xacro expression.

        Bad:  <limit lower="-1.5" upper="nan" effort="20" velocity="2"/>
        Good: <limit lower="-1.5" upper="1.5" effort="20" velocity="2"/>
    """
    hint = "replace nan with the real limit"
    for limit in all_ranges(subject):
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
    for limit in all_ranges(subject):
        if limit.lower > limit.upper:
            yield limit.problem("is inverted", f"put the lower end first: {span(limit.upper, limit.lower)}")


@rules.rule("LIM012", Severity.WARNING, once=True)
def zero_width_limits(subject: Subject) -> Iterator[Problem]:
    """A range's two ends are equal, so nothing can move.

    CAD exporters write zeros where no limit was entered. Some tools then lock the joint, and others take it to
    be unlimited.

        Bad:  <limit lower="0" upper="0" effort="20" velocity="2"/>
        Good: <limit lower="-3" upper="3" effort="20" velocity="2"/>
    """
    for limit in all_ranges(subject):
        if not math.isclose(limit.lower, limit.upper, abs_tol=2e-6):
            continue
        joint = subject.joint_named[limit.element] if limit.owner == "joint" else None
        if joint is None or limit.about is not Aspect.RANGE:
            yield limit.problem("has no width", "give the real range")
        elif joint.effort_limit == joint.velocity_limit == 0:
            blank = limit._replace(about=Aspect.LIMITS)
            yield blank.problem("has no width, and effort and velocity are 0", "fill in all four limits")
        else:
            yield limit.problem("has no width", "give the real range, or make the joint fixed or unlimited")


@rules.rule("LIM013", Severity.NOTE, once=True)
def endless_limits(subject: Subject) -> Iterator[Problem]:
    """A range is so wide that it can only stand for "no limit".

    Planners sample between the limits and learning code scales by them; both go wrong with such numbers.

        Bad:  <joint name="wheel" type="revolute"> ... <limit lower="-1e16" upper="1e16" .../>
        Good: <joint name="wheel" type="continuous">
    """
    for joint in subject.description.joints:
        turns = joint.type is JointType.REVOLUTE
        widest = widest_end(joint)
        if widest >= (_ENDLESS_ANGLE if turns else _ENDLESS_TRAVEL) or (turns and widest in (999, 1000)):
            hint = "make the joint continuous, or leave the range out" if turns else "give the real travel"
            yield range_problem(joint, f"the range {range_of(joint)} stands for no limit", hint)
