"""The ranges in a description, whatever they bound."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from robosim.description import Joint, JointType
from robosim.description.phrases import span
from robosim.description.registry import Aspect, Problem
from robosim.diagnostics import Source
from robosim.validation.rules.subject import Subject, place

ANGULAR = (JointType.REVOLUTE, JointType.SPHERICAL)


class Range(NamedTuple):
    """A range of a joint, tendon or actuator, in the unit in which the file writes it."""

    owner: str
    element: str
    label: str
    lower: float
    upper: float
    source: Source
    about: Aspect

    def problem(self, message: str, hint: str) -> Problem:
        """Return a problem whose message goes on from the range's owner and ends."""
        text = f"{self.owner} {self.element!r}: {self.label} {span(self.lower, self.upper)} {message}"
        return Problem(self.source, self.element, text, hint, self.about)


def all_ranges(subject: Subject) -> Iterator[Range]:
    """Yield every range of every joint, tendon and actuator."""
    unit = math.degrees(1) if subject.angles_are_degrees else 1.0
    for joint in subject.description.joints:
        scale = unit if joint.type in ANGULAR else 1.0
        lower, upper = joint.lower * scale, joint.upper * scale
        yield Range("joint", joint.name, "the range", lower, upper, place(joint, "limit"), Aspect.RANGE)
        yield Range("joint", joint.name, "actuatorfrcrange", *joint.actuator_range, joint.source, Aspect.EFFORT)
    for tendon in subject.description.tendons:
        yield Range("tendon", tendon.name, "the range", tendon.lower, tendon.upper, tendon.source, Aspect.RANGE)
    for drive in (actuator for actuator in subject.description.actuators if not actuator.is_input):
        driven = subject.joint_named.get(drive.joint or "")
        if driven is None or driven.lower < driven.upper:  # Else it may only have inherited the joint's fault.
            yield Range("actuator", drive.name, "ctrlrange", *drive.control_range, drive.source, Aspect.RANGE)
        yield Range("actuator", drive.name, "forcerange", *drive.force_range, drive.source, Aspect.EFFORT)
        yield Range("actuator", drive.name, "actrange", *drive.activation_range, drive.source, Aspect.VELOCITY)


def range_problem(joint: Joint, message: str, hint: str) -> Problem:
    """Return a problem with a joint's range."""
    return Problem(place(joint, "limit"), joint.name, f"joint {joint.name!r}: {message}", hint, Aspect.RANGE)


def finite_ends(joint: Joint) -> list[float]:
    """Return those of a joint's limits that are finite."""
    return [end for end in (joint.lower, joint.upper) if math.isfinite(end)]


def widest_end(joint: Joint) -> float:
    """Return the magnitude of a joint's farther finite limit; 0 if it has none."""
    return max(map(abs, finite_ends(joint)), default=0.0)
