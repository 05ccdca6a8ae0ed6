"""Rules about mass and inertia: is there any, could a body have it, and does it fit the link's shapes?"""

import math
from collections.abc import Iterator

import numpy as np

from robosim.description import JointType, Link
from robosim.description.phrases import label_of, listed, numbers
from robosim.description.registry import Aspect, Family, Problem, as_one
from robosim.diagnostics import Severity
from robosim.spatial import Array, inverse, transform_points
from robosim.validation.rules.extents import Extent, around
from robosim.validation.rules.subject import Subject, has_round_inertia, place, rms_radius, shapes_of

rules = Family[Subject]()

_DENSEST = 60_000.0  # kg/m³: near three times osmium, since shapes are often drawn too thin.
_LIGHTEST = 4.0  # kg/m³: a tenth of packing foam.
_TOKEN_MASS = 1e-3  # kg. Frames get such a mass so that simulators keep them.
_MARKER_SIZE = 0.002  # m. A shape this small marks a frame, and stands for no body.


def _problem(link: Link, part: str, message: str, hint: str, about: Aspect, is_note: bool = False) -> Problem:
    source, label = link.sources.get(part, place(link, "inertial")), f"link {link.name!r}"
    if link.mass and "inertial" not in link.sources and len(shapes := shapes_of(link)) == 1:
        source, label = shapes[0].source, label_of(link, shapes[0])  # An MJCF body's mass is written on its geom.
    return Problem(source, link.name, f"{label}: {message}", hint, about, is_note=is_note)


@rules.rule("INE010", Severity.ERROR)
def negative_mass(subject: Subject) -> Iterator[Problem]:
    """A link's mass is negative.

    Such a link accelerates against the force on it.

        Bad:  <mass value="-1.4"/>
        Good: <mass value="1.4"/>
    """
    for link in subject.description.links:
        if link.mass < 0:
            message, hint = f"the mass of {link.mass:g} kg is negative", f"give the magnitude: {-link.mass:g}"
            yield _problem(link, "mass", message, hint, Aspect.INERTIAL)


@rules.rule("INE011", Severity.WARNING, once=True)
def missing_inertia(subject: Subject) -> Iterator[Problem]:
    """A moving body has no mass.

    Kinematics work, but the dynamics are wrong or undefined: Gazebo drops the link, and PyBullet gives it 1 kg.
    A body is a link with all that is fixed to it. One with no shapes may be massless if it only joins two joints,
    and so may a small part on a fixed joint. A file with no mass at all gets one finding: a note, unless it has
    a block for a simulator, such as `<gazebo>`. So does an SDFormat robot whose base has a mass of 0, which
    PyBullet takes to mean fixed.

        Bad:  <link name="finger"><collision>...</collision></link>
        Good: <link name="finger"><inertial>...</inertial><collision>...</collision></link>
    """
    bare = [links[0] for body, links in subject.bodies.items() if body >= 0 and _lacks_mass(subject, links)]
    bare += [link for body, links in subject.bodies.items() if body >= 0 for link in _massless_bulk(subject, links)]
    hint = "add an inertial element; --fill-inertia estimates one from the shapes"
    if len(bare) > 1 and not any(link.mass for link in subject.links):
        message = f"no link has any mass, and these move: {listed(link.name for link in bare)}"
        yield Problem(bare[0].source, bare[0].name, message, hint, Aspect.INERTIAL, is_note=subject.is_for_kinematics)
        return
    for link in bare:
        lack = "its mass is 0" if "inertial" in link.sources else "has no inertial element"
        message = f"it moves with joint {subject.tree[subject.body_of[link.index]].name!r}, but {lack}"
        is_anchor = "inertial" in link.sources and subject.tree[link.index].type is JointType.FREE
        is_anchor &= subject.reading.format == "sdf" and subject.subtree_ends[link.index] > link.index + 1
        yield _problem(link, "mass", message, hint, Aspect.INERTIAL, is_note=is_anchor)


@rules.rule("INE012", Severity.ERROR, once=True)
def inertia_not_positive(subject: Subject) -> Iterator[Problem]:
    """The inertia is not positive definite.

    A principal moment is negative, or it is zero on a link that makes up a moving body alone. Look for a lost
    digit, or a product of inertia in the place of a moment. A point mass may be fixed to another link. As with
    INE013, it is only a note on a link that is fixed to a body with a thousand times its inertia.

        Bad:  <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0.02" ixz="0" iyz="0"/>
        Good: <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0.002" ixz="0" iyz="0"/>
    """
    massive = ([link.name for link in links if link.mass] for body, links in subject.bodies.items() if body >= 0)
    alone = {names[0] for names in massive if len(names) == 1}
    for link in subject.description.links:
        low, mid, high = _moments(link)
        if low < -1e-4 * abs(high) or (low <= 0 and link.name in alone):
            message = f"the principal moments {low:.4g}, {mid:.4g} and {high:.4g} kg m² are not all positive"
            hint = "recompute the inertia from the link's geometry"
            yield _problem(link, "inertia", message, hint, Aspect.INERTIA, _is_dwarfed(subject, link, 1000))


@rules.rule("INE013", Severity.ERROR, once=True)
def impossible_inertia(subject: Subject) -> Iterator[Problem]:
    """One principal moment exceeds the sum of the other two.

    No distribution of mass breaks this triangle inequality, and MuJoCo refuses such a link. The usual cause is a
    slipped decimal point. Rods and plates lie on the bound, so rounding may pass it by 1%. It is only a note on a
    link that is fixed to a body with a thousand times its inertia, since the two together are possible.

        Bad:  <inertia ixx="0.01" iyy="0.01" izz="0.2" ixy="0" ixz="0" iyz="0"/>
        Good: <inertia ixx="0.01" iyy="0.01" izz="0.02" ixy="0" ixz="0" iyz="0"/>
    """
    for link in subject.description.links:
        low, mid, high = _moments(link)
        if high > 1.01 * (low + mid):
            message = f"the principal moment {high:.4g} exceeds {low:.4g} + {mid:.4g} kg m², the sum of the others"
            hint = f"it can be at most {low + mid:.4g}; recompute the inertia from the link's geometry"
            if np.ptp(link.inertia) <= 1e-9 * high:
                hint = "all six entries are equal; write 0 for ixy, ixz and iyz"
            elif low + mid < 1e-3 * high:
                hint = "the other two are all but 0; recompute the inertia from the link's geometry"
            yield _problem(link, "inertia", message, hint, Aspect.INERTIA, _is_dwarfed(subject, link, 1000))


@rules.rule("INE014", Severity.WARNING, once=True)
def placeholder_inertia(subject: Subject) -> Iterator[Problem]:
    """The inertia is a round number times the identity, and does not suit the link.

    Such values are typed in to get a file to load. With 1 kg m², a hand turns as slowly as a flywheel. It is
    only a note on a link that is fixed to a body with twenty times its inertia, where it changes little; in a file
    that is only for kinematics; and where many light links have up to 0.001 kg m² to keep a simulator stable.

        Bad:  <inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/>
        Good: <inertia ixx="1.3e-4" iyy="1.5e-4" izz="1.5e-4" ixy="0" ixz="0" iyz="0"/>
    """
    rounded = [(link, extent) for link, extent in _weighed_links(subject) if has_round_inertia(link)]
    for link, extent in rounded:
        low = _moments(link)[0]
        spread = rms_radius(link)
        if extent:
            suits = _box_moments(link, extent).max() < 8 * low and spread < 1.5 * extent.reach_from(link.center_of_mass)
        else:
            suits = low < 1e-3 or spread < max(subject.size / 2, 0.3 if subject.size else 1.0)
        if not suits:
            message = f"the inertia of {low:g} kg m² about every axis looks like a placeholder"
            is_padding = len(rounded) > 2 and link.mass / 1000 < low < 0.0011
            is_note = is_padding or subject.is_for_kinematics or _is_dwarfed(subject, link, 20)
            yield _problem(link, "inertia", message, _inertia_hint(link, extent), Aspect.INERTIA, is_note)


@rules.rule("INE015", Severity.WARNING, once=True)
def implausible_density(subject: Subject) -> Iterator[Problem]:
    """The link's mass is far too great or too small for its shapes.

    The mass is in grams or tonnes, or the shapes are the wrong size. The bounds are 60,000 and 4 kg/m³; steel
    has 7,850. A mesh counts as the box around it. It is only a note where a small shape marks a light part that is
    fixed to another link.

        Bad:  <mass value="1400"/> ... <box size="0.3 0.06 0.06"/>
        Good: <mass value="1.4"/> ... <box size="0.3 0.06 0.06"/>
    """
    weighed = [(link, extent) for link in subject.links if link.mass > 0 and (extent := _shapes_extent(subject, link))]
    problems = [problem for link, extent in weighed if (problem := _density_problem(subject, link, extent))]
    if len(problems) > max(3, 0.7 * sum(link.mass > 0 for link in subject.links)):
        problems = [as_one(problems, "the whole file seems to be in other units than kilograms and metres")]
    yield from problems


@rules.rule("INE016", Severity.WARNING, once=True)
def center_of_mass_outside(subject: Subject) -> Iterator[Problem]:
    """The centre of mass lies well outside the box around the link's shapes.

    Its sign or unit is wrong, or it was measured in the assembly's frame and not the link's. It is only a note
    if it lies within the shapes of a link that is fixed to this one, since the mass may stand for both.

        Bad:  <inertial><origin xyz="150 0 0"/> ...
        Good: <inertial><origin xyz="0.15 0 0"/> ...
    """
    for link, extent in _weighed_links(subject):
        center = link.center_of_mass
        if extent is not None and (distance := extent.distance_to(center)) > 0.1 * extent.diagonal + 0.002:
            message = f"the centre of mass at {numbers(center, 3)} is {distance:.3g} m outside the shapes"
            hint = f"their middle is at {numbers((extent.low + extent.high) / 2, 3)}"
        elif extent is None and math.hypot(*center) > 10 * max(subject.size, 0.5):
            message = f"the centre of mass at {numbers(center, 3)} is far outside the robot"
            hint = f"if it is in millimetres, write {numbers(center / 1000, 3)}"
        else:
            continue
        yield _problem(link, "inertial", message, hint, Aspect.INERTIAL, _is_centred_in_its_body(subject, link))


@rules.rule("INE017", Severity.WARNING, once=True)
def inertia_does_not_fit(subject: Subject) -> Iterator[Problem]:
    """The inertia is far too large or too small for a link of this mass and size.

    It is in kg mm² or g cm², or was computed for another density, or about another point than the centre of mass.
    It is only a note on a link that is fixed to a body with twenty times its inertia.

        Bad:  <mass value="1.4"/> <inertia ixx="840" iyy="10920" izz="10920" .../>
        Good: <mass value="1.4"/> <inertia ixx="0.00084" iyy="0.01092" izz="0.01092" .../>
    """
    for link, extent in _weighed_links(subject):
        spread = rms_radius(link)
        if extent:
            fits = extent.diagonal / 28 < spread < 1.5 * extent.reach_from(link.center_of_mass)
            is_base = link.index == 0 and spread > 0 and extent.diagonal < 2 * subject.skeleton_size
            fits |= spread < extent.diagonal and not (is_base or _is_main_mass(subject, link))
        else:
            fits = spread < 3 * max(subject.size, 1.0)
        if not fits:
            message = f"the inertia spreads its mass {spread:.3g} m from the centre" if spread else "the inertia is 0"
            message += f", but its shapes are {extent.diagonal:.3g} m across" if extent else ", far beyond the robot"
            is_note = _is_dwarfed(subject, link, 20)
            yield _problem(link, "inertia", message, _inertia_hint(link, extent), Aspect.INERTIA, is_note)


def _density_problem(subject: Subject, link: Link, extent: Extent) -> Problem | None:
    density = link.mass / extent.volume
    is_solid = all(shape.mesh is None for shape in shapes_of(link))
    if density > _DENSEST and link.mass > _TOKEN_MASS:
        hint = "check the mass; if the shapes only mark a place, silence this rule on the link"
        if link.mass > 5:
            hint = f"if the mass is in grams, write {link.mass / 1000:g}; else check the shapes' sizes"
    elif density < (_LIGHTEST if is_solid else _LIGHTEST / 4) and _is_main_mass(subject, link):
        hint = "check the unit of the mass, and the shapes' sizes"
    else:
        return None
    message = f"{link.mass:g} kg in shapes of {extent.volume:.3g} m³ is a density of {density:.3g} kg/m³"
    is_marker = density > _DENSEST and link.mass <= 0.2 and subject.body_of[link.index] != link.index
    return _problem(link, "mass", message, hint, Aspect.INERTIAL, is_marker)


def _is_dwarfed(subject: Subject, link: Link, factor: float) -> bool:
    """Return whether a link is fixed to one whose least moment is so many times its own greatest."""
    index = next((other.index for other in subject.links if other.name == link.name), None)
    body = () if index is None else subject.bodies[subject.body_of[index]]
    bound = 0.999 * factor * max(map(abs, _moments(link)))
    return any(_moments(other)[0] > bound for other in body if other.index != index)


def _is_centred_in_its_body(subject: Subject, link: Link) -> bool:
    assert subject.robot is not None
    poses = subject.robot.shape.root_from_links_at_rest
    center = transform_points(poses[link.index], link.center_of_mass)
    return any(
        extent.distance_to(transform_points(inverse(poses[other.index]), center)) == 0
        for other in subject.bodies[subject.body_of[link.index]]
        for shape in shapes_of(other)
        if (extent := subject.extents[shape])
    )


def _moments(link: Link) -> list[float]:
    """Return the principal moments, least first. What is only an exporter's rounding error is zero."""
    moments: list[float] = np.linalg.eigvalsh(link.inertia).tolist()
    noise = max(1e-12 * max(map(abs, moments)), 1e-14 * abs(link.mass))
    return [moment if abs(moment) > noise else 0.0 for moment in moments]


def _inertia_hint(link: Link, extent: Extent | None) -> str:
    if extent is None:
        return "compute it from the link's geometry, in kg m²"
    moments = " ".join(f"{moment:.3g}" for moment in _box_moments(link, extent))
    return f"a solid box of that size has the moments {moments} kg m²"


def _box_moments(link: Link, extent: Extent) -> Array:
    squares = (extent.high - extent.low) ** 2
    return np.asarray(link.mass * (squares.sum() - squares) / 12)


def _lacks_mass(subject: Subject, body: list[Link]) -> bool:
    if body[0].is_filler or any(link.mass or subject.doubts.cover(link.name, Aspect.MASS) for link in body):
        return False
    carried = subject.links[body[0].index : subject.subtree_ends[body[0].index]]
    is_last = not any(subject.tree[link.index].nv for link in carried[1:])
    return is_last or any(link.collisions or link.visuals for link in body)


def _massless_bulk(subject: Subject, body: list[Link]) -> Iterator[Link]:
    """Yield a body's parts that are drawn, collide and have no mass, yet are larger than all its parts with mass."""
    weighed = [[subject.extents[shape] for shape in shapes_of(link)] for link in body if link.mass]
    if not weighed or not all(extents and all(extents) for extents in weighed):
        return
    volume = sum(extent.volume for extents in weighed for extent in extents if extent)
    for link in body:
        own = sum(extent.volume for shape in shapes_of(link) if (extent := subject.extents[shape]))
        if not link.mass and link.visuals and link.collisions and own > volume and "inertial" not in link.sources:
            yield link


def _is_main_mass(subject: Subject, link: Link) -> bool:
    """A light link on a heavier one is a sensor or a frame, whose numbers hardly matter."""
    body = subject.body_of[link.index]
    return body >= 0 and (link.index == body or link.mass > _TOKEN_MASS) and not _is_mere_frame(subject, link)


def _is_mere_frame(subject: Subject, link: Link) -> bool:
    body = subject.bodies[subject.body_of[link.index]]
    return link.mass <= 2 * _TOKEN_MASS and any(
        other.mass > 20 * link.mass and np.trace(other.inertia) > np.trace(link.inertia) for other in body
    )


def _weighed_links(subject: Subject) -> Iterator[tuple[Link, Extent | None]]:
    for link in subject.links:
        if link.mass > 0 and not _is_mere_frame(subject, link):
            yield link, _shapes_extent(subject, link)


def _shapes_extent(subject: Subject, link: Link) -> Extent | None:
    """Return the extent of all that a link's mass may stand for; None if it is not known.

    That is the link's own shapes, and those of the massless links that are fixed to it.
    """
    if subject.robot is None or not shapes_of(link):
        return None
    poses = subject.robot.shape.root_from_links_at_rest
    body = subject.bodies[subject.body_of[link.index]]
    parts = [link, *(other for other in body if not other.mass and shapes_of(other))]
    extents = []
    for part in parts:
        if subject.doubts.cover(part.name, Aspect.SHAPES):
            return None
        for shape in shapes_of(part):
            if (extent := subject.extents[shape]) is None:
                return None
            extents.append(extent if part is link else extent.moved(inverse(poses[link.index]) @ poses[part.index]))
    whole = around(extents)
    return whole if whole.volume > 0 and whole.diagonal > _MARKER_SIZE else None
