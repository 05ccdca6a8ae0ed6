"""Rules that hold each limb against its mirror image."""

from collections.abc import Iterator
from typing import NamedTuple

from robosim.description import Joint
from robosim.description.registry import Family, Problem
from robosim.diagnostics import Finding, Severity
from robosim.validation.rules.asymmetries import Asymmetry, asymmetries
from robosim.validation.rules.subject import Subject, place


class _Sides(NamedTuple):
    subject: Subject
    mistakes: list[Asymmetry]

    def problems(self, *quantities: str) -> Iterator[Problem]:
        for one in self.mistakes:
            name, twin = one.element.name, one.twin
            if one.quantity in quantities and not self.subject.doubts.cover(twin.name, one.about):
                other, line = repr(twin.name), place(twin, one.part).line
                other += f" (line {line})" if line and line != one.source.line else ""
                fault = f"that of its mirror image {other}" if one.quantity == "axis" else f"unlike its twin {other}"
                message = f"the {one.quantity} {one.found}{' ' if one.quantity == 'axis' else ', '}{fault}"
                kind = "joint" if isinstance(one.element, Joint) else "link"
                yield Problem(one.source, name, f"{kind} {name!r}: {message}", one.hint, one.about, (twin.name,))


_rules = Family[_Sides]()


def check_symmetry(subject: Subject) -> Iterator[Finding]:
    """Yield the findings about limbs that disagree with their mirror images."""
    return _rules.run(_Sides(subject, asymmetries(subject)), subject.doubts)


@_rules.rule("SYM001", Severity.WARNING)
def twins_differ_in_range(sides: _Sides) -> Iterator[Problem]:
    """A joint's range is not the mirror image of its twin's.

    Twins are found by name (`left`, `l_`, `FL`) and by where their joints lie, and compared by what they do in
    space, so it does not matter how the frames were mirrored. Either of the two may be the wrong one. A reversed
    axis shows here too, unless the range is the same both ways. Ends may differ by 3% of the range, as calibrated
    ones do. All the SYM rules pass limbs of different shape, a difference that runs through most of a limb or comes
    back in three pairs of limbs, and one arm that is fitted on both sides, whichever way it faces.

        Bad:  left: <axis xyz="1 0 0"/> <limit lower="-0.2" upper="0.8" .../>, and the same on the right
        Good: right: <axis xyz="1 0 0"/> <limit lower="-0.8" upper="0.2" .../>
    """
    return sides.problems("range")


@_rules.rule("SYM002", Severity.WARNING)
def twins_differ_in_axis(sides: _Sides) -> Iterator[Problem]:
    """One joint's axis points or lies elsewhere than its twin's, in limbs that are otherwise mirror images.

    The cause is a wrong axis, or a lost sign in the origin. The bounds are 3°, and 1% of the robot's size plus 5%
    of the distance from the joint before.

        Bad:  left: <origin xyz="0 0.05 -0.3"/>, right: <origin xyz="0 0.05 -0.3"/>
        Good: left: <origin xyz="0 0.05 -0.3"/>, right: <origin xyz="0 -0.05 -0.3"/>
    """
    return sides.problems("axis")


@_rules.rule("SYM003", Severity.WARNING, once=True)
def twins_differ_in_rating(sides: _Sides) -> Iterator[Problem]:
    """A joint's effort or velocity limit differs from its twin's by more than 2%.

    Both sides have the same drives as a rule, so one was updated and the other forgotten. In MJCF, the effort limit
    is what the joint's actuators can give.

        Bad:  left: effort="88", right: effort="139"
        Good: left: effort="139", right: effort="139"
    """
    return sides.problems("effort limit", "velocity limit")


@_rules.rule("SYM004", Severity.WARNING)
def twins_differ_in_mass(sides: _Sides) -> Iterator[Problem]:
    """A link's mass differs from its twin's by more than 10%.

    The robot leans, and a learnt gait limps. Links that carry different things pass.

        Bad:  left: <mass value="1.9"/>, right: <mass value="0.19"/>
        Good: left: <mass value="1.9"/>, right: <mass value="1.9"/>
    """
    return sides.problems("mass")


@_rules.rule("SYM005", Severity.WARNING)
def twins_differ_in_center_of_mass(sides: _Sides) -> Iterator[Problem]:
    """A link's centre of mass is not the mirror image of its twin's.

    The numbers were copied from the other side, and a sign was not changed. The bound is 5 mm plus a quarter of the
    radius of gyration, or 5 mm for copied numbers in a limb whose other centres are mirrored to the digit. Links with
    the same mesh, placed alike, are one part and pass.

        Bad:  left: <origin xyz="0 0.02 -0.1"/>, right: <origin xyz="0 0.02 -0.1"/>
        Good: left: <origin xyz="0 0.02 -0.1"/>, right: <origin xyz="0 -0.02 -0.1"/>
    """
    return sides.problems("centre of mass")


@_rules.rule("SYM006", Severity.WARNING)
def twins_differ_in_inertia(sides: _Sides) -> Iterator[Problem]:
    """A link's inertia differs from the mirror image of its twin's by more than a quarter of the largest moment.

    A digit has slipped, two moments have changed places, or a large product of inertia has kept its sign.

        Bad:  left: ixx="0.02" iyy="0.02" izz="0.002", right: ixx="0.02" iyy="0.002" izz="0.02"
        Good: left: ixx="0.02" iyy="0.02" izz="0.002", right: ixx="0.02" iyy="0.02" izz="0.002"
    """
    return sides.problems("inertia")
