"""Where mirrored limbs disagree, and which of that is a mistake rather than the design."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from robosim.description import Joint, Link
from robosim.description.phrases import numbers, position_unit, range_of, span
from robosim.description.registry import Aspect
from robosim.diagnostics import Source
from robosim.spatial import Array, inverse, transform_points
from robosim.validation.rules.bounds import bound_of
from robosim.validation.rules.mirrors import Limbs, Skeleton, Twin
from robosim.validation.rules.subject import ONE_AXIS, Subject, place, rms_radius, shapes_of

_RANGE_SHARE = 0.03  # Each side may have been calibrated.
_RATING_SHARE = 0.02
_MASS_SHARE = 0.1  # CAD gives the two sides a few per cent of cables and screws.
_INERTIA_SHARE = 0.25
_SLIGHT_MASS = 0.005  # kg
_LEAST_MISS = 0.005  # m
_MAY_REPEAT = (
    "mass",
    "inertia",
)  # As inner and outer shanks do. A wrong sign also repeats, through a macro.


class Asymmetry(NamedTuple):
    """The `quantity` of `element` is `found`, where its `twin` leads one to expect otherwise, as the hint says.

    `is_copy` says that the two have the very same numbers, where they should have mirrored ones.
    """

    quantity: str
    element: Joint | Link
    twin: Joint | Link
    part: str
    found: str
    hint: str
    about: Aspect
    is_copy: bool = False

    @property
    def source(self) -> Source:
        """Where the element has this quantity."""
        return self.element.sources.get(self.part, place(self.element, "inertial"))


def asymmetries(subject: Subject) -> list[Asymmetry]:
    """Return the likely mistakes. Joints whose twins have the mirrored range go into `subject.mirrors`."""
    if subject.robot is None or not subject.links:
        return []
    skeleton = Skeleton(subject, subject.robot.shape.root_from_links_at_rest)
    choices = []
    for readings in skeleton.candidates():
        compared = [(limbs, list(_differences(subject, skeleton, limbs))) for limbs in readings]
        choices.append(
            min(compared, key=lambda choice: len(choice[1]) - sum(map(_has_mirrored_range, choice[0].twins)))
        )
    mistakes: list[Asymmetry] = []
    taken: set[Joint] = set()
    # A front leg may mirror a hind leg in shape. Its twin is the limb that it agrees with best.
    for limbs, found in sorted(choices, key=lambda choice: len(choice[1])):
        roots = {limbs.twins[0].first, limbs.twins[0].second}
        if not roots & taken and _are_mirrored(limbs, found):
            taken |= roots
            if _is_one_arm_twice(skeleton, limbs):
                mistakes += [one for one in found if one.quantity != "axis" and not one.is_copy]
                continue
            mistakes += _unintended(skeleton, limbs, found)
            mistakes += _unmirrored_centers(skeleton, limbs, found)
            for twin in limbs.twins:
                if twin.sign and _has_mirrored_range(twin):
                    subject.mirrors |= {twin.first.name: twin.second.name, twin.second.name: twin.first.name}
    repeats = Counter((mistake.found, mistake.hint) for mistake in mistakes)
    return [
        mistake
        for mistake in mistakes
        if repeats[mistake.found, mistake.hint] < 3 or mistake.quantity not in _MAY_REPEAT
    ]


def _are_mirrored(limbs: Limbs, found: list[Asymmetry]) -> bool:
    count, misplaced = len(limbs.twins), sum(not twin.is_in_place for twin in limbs.twins)
    if limbs.is_named:
        return 3 * misplaced <= count
    return count >= 2 and 4 * misplaced <= count and 2 * len({mistake.element for mistake in found}) <= count + 1


def _is_one_arm_twice(skeleton: Skeleton, limbs: Limbs) -> bool:
    """Return whether the second limb is a copy of the first that faces another way, or stands on a base of its own."""
    ours = skeleton.poses[[twin.first.index for twin in limbs.twins]]
    theirs = skeleton.poses[[twin.second.index for twin in limbs.twins]]
    motion = theirs[0] @ inverse(ours[0])
    has_own_base = len(limbs.twins) > 4 and limbs.twins[0].first.parent != limbs.twins[0].second.parent
    return (
        len(limbs.twins) > 2
        and (has_own_base or np.trace(motion[:3, :3]) < 2.99)
        and np.allclose(motion @ ours, theirs, atol=1e-4)
        and all(np.array_equal(twin.first.axis, twin.second.axis) for twin in limbs.twins)
        and 2 * sum(map(_is_copy, limbs.twins)) > len(limbs.twins)
        and not any(_has_mirrored_range(twin) and not _is_copy(twin) for twin in limbs.twins)
    )


def _unmirrored_centers(skeleton: Skeleton, limbs: Limbs, found: list[Asymmetry]) -> Iterator[Asymmetry]:
    """Where the author has mirrored other centres of mass to the digit, one that kept its sign is a small mistake."""
    mirrored, copies = 0, []
    faulted = {mistake.element for mistake in found}
    for twin in limbs.twins if all(twin.is_in_place for twin in limbs.twins) else ():
        for a, b in skeleton.links_of(twin):
            center = _mirror_image(skeleton, twin, a, b)[0]
            miss, difference = (math.dist(point, b.center_of_mass) for point in (center, a.center_of_mass))
            mirrored += miss < 2e-4 and difference > _LEAST_MISS
            is_copy = difference < 1e-6 and b.mass > _SLIGHT_MASS and not _is_same_part(a, b)
            if is_copy and miss > _LEAST_MISS and b not in faulted and not _may_be_turned(twin):
                copies.append(_center_asymmetry(a, b, center))
    yield from copies if len(copies) <= mirrored else ()


def _center_asymmetry(a: Link, b: Link, center: Array) -> Asymmetry:
    is_copy = math.dist(np.abs(a.center_of_mass), np.abs(b.center_of_mass)) < 1e-6
    found, hint = f"is at {numbers(b.center_of_mass)}", f"the mirror image is at {numbers(center)}"
    return Asymmetry("centre of mass", b, a, "origin", found, hint, Aspect.INERTIA, is_copy)


def _unintended(skeleton: Skeleton, limbs: Limbs, found: list[Asymmetry]) -> Iterator[Asymmetry]:
    """A difference that runs through the limb is its design, and so is one part that is used on both sides."""
    counts = Counter(mistake.quantity for mistake in found)
    links = [(twin, a, b) for twin in limbs.twins for a, b in skeleton.links_of(twin) if a.mass > _SLIGHT_MASS]
    mirrored = sum(_is_handed(skeleton, twin, a, b) for twin, a, b in links)
    is_one_design = sum(mistake.is_copy for mistake in found if isinstance(mistake.element, Link)) > max(1, mirrored)
    has_handed_ranges = any(_has_mirrored_range(twin) and not _is_copy(twin) for twin in limbs.twins if twin.sign)
    for mistake in found:
        is_shared = mistake.is_copy and is_one_design and not (mistake.quantity == "range" and has_handed_ranges)
        is_throughout = counts[mistake.quantity] > max(1, len(limbs.twins) / 2)
        is_throughout |= mistake.quantity == "axis" and counts["axis"] > 1
        if not is_throughout and not is_shared:
            yield mistake


def _differences(subject: Subject, skeleton: Skeleton, limbs: Limbs) -> Iterator[Asymmetry]:
    misplaced: set[int] = set()  # The links that are not where the mirror has them, so that only sizes can be compared.
    for twin in limbs.twins:
        a, b = twin.first, twin.second
        if not twin.is_in_place:
            found = f"lies {twin.offset:.3g} m from" if twin.sign else "points another way than"
            hint = "check its origin and its axis"
            yield Asymmetry("axis", b, a, "origin" if twin.sign else "axis", found, hint, Aspect.NONE)
            misplaced.add(subject.body_of[subject.parents[b.index]] if subject.parents[b.index] >= 0 else -1)
    for twin in limbs.twins:
        a, b = twin.first, twin.second
        is_in_place = twin.is_in_place and b.index not in misplaced
        if a.type in ONE_AXIS and (a.name in subject.followers) == (b.name in subject.followers):
            yield from _joint_differences(subject, twin, is_in_place)
        # One side may keep in a link of its own what the other has merged, or carry a tool.
        if twin.is_whole and len(subject.bodies[a.index]) == len(subject.bodies[b.index]):
            for one, other in skeleton.links_of(twin):
                yield from _link_differences(skeleton, twin, one, other, is_in_place and not _may_be_turned(twin))


def _joint_differences(subject: Subject, twin: Twin, is_in_place: bool) -> Iterator[Asymmetry]:
    a, b = twin.first, twin.second
    if is_in_place and not _has_mirrored_range(twin) and not (_may_be_turned(twin) and _width(a) == _width(b)):
        lower, upper = (end + b.reference for end in _mirrored_range(twin))
        hint = f"the mirror image is {span(lower, upper, position_unit(a))}"
        if np.allclose(_travel(b), sorted(-end for end in _mirrored_range(twin)), atol=1e-3):
            hint += "; either the range or the axis has the wrong sign"
        yield Asymmetry("range", b, a, "limit", f"is {range_of(b)}", hint, Aspect.RANGE, _is_copy(twin))
    for quantity, about in (("effort", Aspect.EFFORT), ("velocity", Aspect.VELOCITY)):
        bounds = [bound_of(subject, joint, quantity) for joint in (a, b)]
        ours, theirs = (max(-bound.lower, bound.upper) for bound in bounds)
        if not math.isclose(ours, theirs, rel_tol=_RATING_SHARE):
            found, hint = f"is {theirs:g} {bounds[0].unit}", f"the other has {ours:g}"
            yield Asymmetry(f"{quantity} limit", b, a, "limit", found, hint, about)


def _link_differences(skeleton: Skeleton, twin: Twin, a: Link, b: Link, is_in_place: bool) -> Iterator[Asymmetry]:
    if max(a.mass, b.mass) <= _SLIGHT_MASS:
        return
    if not math.isclose(a.mass, b.mass, rel_tol=_MASS_SHARE, abs_tol=_SLIGHT_MASS):
        yield Asymmetry("mass", b, a, "mass", f"is {b.mass:g} kg", f"the other has {a.mass:g}", Aspect.INERTIAL)
        return
    if min(a.mass, b.mass) <= 0:
        return
    center, inertia = _mirror_image(skeleton, twin, a, b)
    is_same_part = _is_same_part(a, b)
    if is_in_place and not is_same_part and math.dist(center, b.center_of_mass) > _tolerance_for(a):
        yield _center_asymmetry(a, b, center)
        return
    ours, theirs = np.linalg.eigvalsh(a.inertia), np.linalg.eigvalsh(b.inertia)
    allowed = _INERTIA_SHARE * max(ours[-1], theirs[-1]) + 1e-7
    if np.abs(ours - theirs).max() > allowed:
        found, hint = f"has the moments {numbers(theirs)} kg m²", f"the other has {numbers(ours)}"
        yield Asymmetry("inertia", b, a, "inertia", found, hint, Aspect.INERTIA)
    elif is_in_place and not is_same_part and np.abs(inertia - b.inertia).max() > allowed:
        entries = numbers(inertia[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)])
        hint = f"in the link's axes, the mirror image has ixx iyy izz ixy ixz iyz = {entries}"
        is_copy = np.allclose(a.inertia, b.inertia)
        yield Asymmetry("inertia", b, a, "inertia", "is turned another way", hint, Aspect.INERTIA, is_copy)


def _mirror_image(skeleton: Skeleton, twin: Twin, a: Link, b: Link) -> tuple[Array, Array]:
    """Return the centre of mass and the inertia that mirror those of `a`, in the frame of `b`."""
    X_BA = inverse(skeleton.poses[b.index]) @ twin.mirror @ skeleton.poses[a.index]
    return transform_points(X_BA, a.center_of_mass), X_BA[:3, :3] @ a.inertia @ X_BA[:3, :3].T


def _tolerance_for(link: Link) -> float:
    """Return how far a centre of mass may lie from its place: a share of the link's radius of gyration."""
    return 0.005 + 0.25 * min(rms_radius(link), 0.12)


def _is_handed(skeleton: Skeleton, twin: Twin, a: Link, b: Link) -> bool:
    """Return whether the author has taken the trouble to mirror this link's numbers."""
    is_mirrored = math.dist(_mirror_image(skeleton, twin, a, b)[0], b.center_of_mass) <= _tolerance_for(a)
    return is_mirrored and math.dist(a.center_of_mass, b.center_of_mass) > 1e-3


def _is_same_part(a: Link, b: Link) -> bool:
    """One mesh, placed alike with the same numbers, is one part that is fitted on both sides."""
    ours, theirs = (
        [(s.mesh.reference, s.mesh.scale, s.link_from_shape.round(6).tolist()) for s in shapes_of(link) if s.mesh]
        for link in (a, b)
    )
    return bool(ours) and ours == theirs and np.allclose(a.center_of_mass, b.center_of_mass)


def _may_be_turned(twin: Twin) -> bool:
    """The zero of a wheel, or of a joint whose range is only shifted, need not be the mirror image of the other's."""
    ours, theirs = _width(twin.first), _width(twin.second)
    shift = abs(_travel(twin.second)[0] - _mirrored_range(twin)[0])
    is_shifted = ours == theirs and shift > 1 and abs(math.remainder(shift, math.pi / 2)) < 0.005
    is_reversed = np.allclose(_travel(twin.second), sorted(-end for end in _mirrored_range(twin)), atol=1e-3)
    return ours == theirs == math.inf or (is_shifted and not is_reversed)


def _is_copy(twin: Twin) -> bool:
    a, b = twin.first, twin.second
    return (a.lower, a.upper) == (b.lower, b.upper) and np.array_equal(a.axis, b.axis)


def _has_mirrored_range(twin: Twin) -> bool:
    slack = _RANGE_SHARE * min(_width(twin.first), _width(twin.second), math.tau) + 1e-6
    return bool(np.allclose(_travel(twin.second), _mirrored_range(twin), rtol=0, atol=slack))


def _mirrored_range(twin: Twin) -> list[float]:
    return sorted((twin.sign or 1) * end for end in _travel(twin.first))


def _travel(joint: Joint) -> tuple[float, float]:
    return joint.lower - joint.reference, joint.upper - joint.reference


def _width(joint: Joint) -> float:
    return round(joint.upper - joint.lower, 3)
