"""Rules about the places that a file itself sends a joint: its rest pose, keyframes, mimics and controllers."""

import math
from collections.abc import Iterator

import numpy as np

from robosim.description import Activation, Actuator, Coupling, Joint, JointType
from robosim.description.phrases import position_unit, range_of, span
from robosim.description.registry import Aspect, Family, Problem
from robosim.diagnostics import Severity
from robosim.validation.rules.mimics import curve_of
from robosim.validation.rules.subject import ONE_AXIS, Subject, place

rules = Family[Subject]()

_LIKE_DEGREES = 15.0  # Soft limits this far beyond the hard ones are in the wrong unit.


def _is_outside(value: float, lower: float, upper: float, share: float = 0.002) -> bool:
    """Rounding, such as 1.571 for a right angle, may overshoot by a small `share` of the range."""
    slack = share * min(upper - lower, math.tau) + 1e-9
    return value < lower - slack or value > upper + slack


def _limited(subject: Subject, name: str | None) -> Joint | None:
    joint = subject.joint_named.get(name) if name else None
    return joint if joint and joint.type in ONE_AXIS and subject.range_is_trusted(joint) else None


@rules.rule("LIM017", Severity.WARNING, once=True)
def soft_limits_outside(subject: Subject) -> Iterator[Problem]:
    """A safety controller's soft limits are inverted, or lie outside the hard limits.

    The safety controller brakes the joint at its soft limits. Beyond the hard ones, it meets the stop first. Soft
    limits that lie a whole range beyond both ends were switched off on purpose, and get a note.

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
        margin = min(joint.lower - joint.soft_lower, joint.soft_upper - joint.upper)
        is_meant = len(ends) == 2 and joint.upper - joint.lower <= margin < _LIKE_DEGREES
        yield Problem(place(joint, "safety_controller"), joint.name, message, hint, is_note=is_meant)


@rules.rule("LIM026", Severity.WARNING, once=True)
def soft_limits_lock(subject: Subject) -> Iterator[Problem]:
    """A safety controller's soft limits have no width.

    MoveIt takes them in place of the hard limits, so it cannot move the joint. In ROS, a soft limit that is left out
    is 0. CAD exporters write such an element where nothing was entered.

        Bad:  <safety_controller k_velocity="10" soft_lower_limit="0" soft_upper_limit="0"/>
        Good: <safety_controller k_velocity="10" soft_lower_limit="-1.5" soft_upper_limit="1.5"/>
    """
    for joint in subject.description.joints:
        is_bounded = joint.type in ONE_AXIS and 0 < joint.upper - joint.lower < math.inf
        if is_bounded and "safety_controller" in joint.sources and joint.name not in subject.followers:
            lower, upper = (0.0 if math.isinf(end) else end for end in (joint.soft_lower, joint.soft_upper))
            if math.isclose(lower, upper, abs_tol=2e-6):
                message = f"joint {joint.name!r}: the soft limits are {span(lower, upper)}, which locks it in MoveIt"
                hint = f"give soft limits within {range_of(joint)}, or remove the safety controller"
                yield Problem(place(joint, "safety_controller"), joint.name, message, hint, Aspect.RANGE)


@rules.rule("PHY002", Severity.WARNING, once=True)
def mimic_outside_limits(subject: Subject) -> Iterator[Problem]:
    """Within its leader's range, a mimic joint is driven outside its own.

    Planners then reject valid poses, and a simulator must break either the coupling or the limit. The usual
    cause is the multiplier's sign. MJCF joint equalities are checked in the same way.

        Bad:  <limit lower="0" upper="0.04" .../> <mimic joint="left_finger" multiplier="-1"/>
        Good: <limit lower="-0.04" upper="0" .../> <mimic joint="left_finger" multiplier="-1"/>
    """
    leading = {c.follower: c for c in subject.description.couplings if not c.on_tendons}
    for coupling in leading.values():
        follower, driven = _limited(subject, coupling.follower), _driven_range(subject, coupling, leading)
        if follower is None or driven is None:
            continue
        if any(_is_outside(end, follower.lower, follower.upper, share=0.01) for end in driven):
            needed = span(*driven, position_unit(follower))
            cause = f"following {coupling.leader!r}" if coupling.leader else f"equality {coupling.name!r}"
            message = f"joint {follower.name!r}: {cause} takes it over {needed}, outside its range {range_of(follower)}"
            hint = f"check the multiplier and offset, or widen the range to {needed}"
            source = follower.sources.get("mimic", coupling.source)
            yield Problem(source, follower.name, message, hint, Aspect.RANGE)


@rules.rule("LIM031", Severity.WARNING)
def keyframe_outside_limits(subject: Subject) -> Iterator[Problem]:
    """A keyframe puts a joint outside its range, or a control outside its actuator's.

    Keyframes are always in radians, even in a model whose ranges are in degrees.

        Bad:  <joint name="elbow" range="-135 60"/> ... <key name="home" qpos="1.5"/>
        Good: <joint name="elbow" range="-135 60"/> ... <key name="home" qpos="1.0"/>
    """
    actuators = {
        actuator.name: actuator
        for actuator in subject.description.actuators
        if not any(subject.doubts.cover(name, Aspect.RANGE) for name in (actuator.name, actuator.joint) if name)
    }
    for key in subject.description.keyframes:
        faults = [
            fault
            for name, values in key.positions.items()
            if name in subject.joint_named and (fault := _position_fault(subject, subject.joint_named[name], values))
        ]
        faults = faults or [
            f"control {name!r} at {control:.5g}, outside {span(*actuators[name].control_range)}"
            for name, control in key.controls.items()
            if control and name in actuators and _is_outside(control, *actuators[name].control_range)
        ]
        if faults:
            more = f"; and {len(faults) - 4} more" if len(faults) > 4 else ""
            message = f"keyframe {key.name!r} puts {'; '.join(faults[:4])}{more}"
            yield Problem(key.source, key.name, message, "keep it within the ranges; keyframe angles are radians")


@rules.rule("LIM032", Severity.WARNING)
def servo_range_beyond_joint(subject: Subject) -> Iterator[Problem]:
    """A position servo accepts targets outside its joint's range.

    It then pushes against the stop at full force, and part of a policy's action range does nothing. `ctrlrange`
    is in radians even in a model whose joint ranges are in degrees. Gear and gain are taken into account.

        Bad:  <joint name="lift" range="-90 90"/> ... <position joint="lift" ctrlrange="-90 90"/>
        Good: <joint name="lift" range="-90 90"/> ... <position joint="lift" inheritrange="1"/>
    """
    for actuator in subject.description.actuators:
        joint, targets = _limited(subject, actuator.joint), _servo_targets(actuator)
        if joint and any(_is_outside(target, joint.lower, joint.upper, share=0.005) for target in targets):
            accepted = span(min(targets), max(targets), position_unit(joint))
            message = (
                f"actuator {actuator.name!r} takes targets from {accepted}, "
                f"but joint {joint.name!r} has the range {range_of(joint)}"
            )
            hint = f'keep the targets within {span(joint.lower, joint.upper)}, as inheritrange="1" does'
            yield Problem(actuator.source, actuator.name, message, hint, Aspect.RANGE)


# Last, since such a range is often right, and the rules above should then rely on it.
@rules.rule("LIM030", Severity.WARNING, once=True)
def rest_pose_outside_limits(subject: Subject) -> Iterator[Problem]:
    """The pose in which the file draws the robot is outside a joint's range.

    Tools start there (zero in URDF, `ref` in MJCF), so planners refuse the start state and simulators move the
    joint in their first steps. Some real arms are built this way: silence the rule on those joints. It is only a
    note where the range is plainly meant: a keyframe, an SRDF state or ros2_control's `initial_value` puts the
    joint within it; its mirror image has the same range; it stops just short of the rest pose, or is centred on a
    half turn; or another joint's range leaves the rest pose out too.

        Bad:  <limit lower="-2.4" upper="-0.3" effort="20" velocity="2"/>
        Good: <limit lower="-2.4" upper="0.3" effort="20" velocity="2"/>
    """
    leaders = (j for j in subject.description.joints if j.type in ONE_AXIS and j.name not in subject.followers)
    outside = [joint for joint in leaders if _is_outside(joint.reference, joint.lower, joint.upper, share=1e-4)]
    for joint in outside:
        rest = f"{joint.reference:.5g} {position_unit(joint)}"
        message = f"joint {joint.name!r} rests at {rest}, outside its range {range_of(joint)}"
        inside = min(max(joint.reference, joint.lower), joint.upper)
        hint = f"check the signs of the limits; if they are right, start the joint at {inside:.5g} or beyond"
        if reason := _why_range_is_meant(subject, joint, outside):
            hint = f"{reason}; start the joint at {inside:.5g} or beyond"
        yield Problem(place(joint, "limit"), joint.name, message, hint, Aspect.RANGE, is_note=bool(reason))


def _why_range_is_meant(subject: Subject, joint: Joint, outside: list[Joint]) -> str | None:
    for key in subject.description.keyframes:
        if not _is_outside(key.positions.get(joint.name, (joint.reference,))[0], joint.lower, joint.upper, share=1e-4):
            return f"keyframe {key.name!r} is within the range"
    if any(joint.lower <= start <= joint.upper for start in subject.starts[joint.name]):
        return "it is given a start within the range"
    if joint.name in subject.mirrors:
        return f"its mirror image {subject.mirrors[joint.name]!r} agrees"
    if not _is_outside(joint.reference, joint.lower, joint.upper, share=0.05):
        return "the range stops just short of it"
    if joint.type is JointType.REVOLUTE and abs(abs(joint.lower + joint.upper - 2 * joint.reference) - math.tau) < 0.01:
        return "the range is centred on a half turn"
    return next((f"so does {j.name!r}" for j in outside if j is not joint and subject.range_is_trusted(j)), None)


def _driven_range(subject: Subject, coupling: Coupling, leading: dict[str, Coupling]) -> tuple[float, float] | None:
    """Return the range that a follower covers as the head of its chain of mimics covers its own."""
    chain = [coupling]
    while chain[-1].leader in leading and len(chain) <= len(leading):
        chain.append(leading[str(chain[-1].leader)])
    positions = np.zeros(1)
    if chain[-1].leader is not None:
        head = _limited(subject, chain[-1].leader)
        if head is None or not math.isfinite(head.upper - head.lower):
            return None
        positions = np.linspace(head.lower, head.upper, 65)
    for step in reversed(chain):
        positions = curve_of(step)(positions)
        joint = subject.joint_named.get(step.follower)
        if step is not coupling and joint is not None:
            positions = np.clip(positions, joint.lower, joint.upper)  # That joint has its own finding.
    return float(positions.min()), float(positions.max())


def _position_fault(subject: Subject, joint: Joint, values: tuple[float, ...]) -> str | None:
    if not subject.range_is_trusted(joint):
        return None
    if joint.type is JointType.SPHERICAL:
        angle = 2 * math.atan2(math.hypot(*values[1:]), abs(values[0]))
        if _is_outside(angle, 0.0, joint.upper):
            return f"joint {joint.name!r} at an angle of {angle:.5g}, beyond {joint.upper:.5g} rad"
    elif joint.type in ONE_AXIS and _is_outside(values[0], joint.lower, joint.upper):
        return f"joint {joint.name!r} at {values[0]:.5g}, outside {range_of(joint)}"
    return None


def _servo_targets(actuator: Actuator) -> tuple[float, ...]:
    """Return where a servo holds its joint at either end of its input; nothing for other drives."""
    stiffness = -actuator.bias[1] * actuator.gear[0]
    integrates = actuator.activation is Activation.INTEGRATOR
    inputs = actuator.activation_range if integrates else actuator.control_range
    if not stiffness or not actuator.gain[0] or not all(map(math.isfinite, inputs)):
        return ()
    return tuple((actuator.gain[0] * value + actuator.bias[0]) / stiffness for value in inputs)
