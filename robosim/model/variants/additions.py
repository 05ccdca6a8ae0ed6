"""Sites, cameras, actuators, concave shapes, contact pairs and exclusions, added from Python."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robosim.description import WORLD, Activation, Actuator, Camera, ContactPair, Description, Link, Site
from robosim.description.names import Names as UnusedNames
from robosim.description.references import names_in
from robosim.diagnostics import unknown_name
from robosim.geometry import Shape, Surface
from robosim.geometry.terrain import Terrain
from robosim.model.core import Model, description_of
from robosim.model.variants.arguments import Names, finite, listed, ordered, refuse_taken, rigid, within
from robosim.spatial import IDENTITY, Array, frozen

_PIXEL = 1e-5  # In m. Any size gives the same images.


def with_site(robot: Model, name: str, link: str | None, pose: ArrayLike | None) -> Description:
    refuse_taken("link or site", name, [*robot.shape.link_names, *(site.name for site in robot.sites)])
    return replace(description_of(robot), sites=(*robot.sites, Site(name, *_placed(robot, link, pose))))


def with_camera(
    robot: Model,
    name: str,
    link: str | None,
    pose: ArrayLike | None,
    field_of_view: float,
    resolution: tuple[int, int],
    intrinsic_matrix: ArrayLike | None,
) -> Description:
    refuse_taken("camera", name, (camera.name for camera in robot.cameras))
    angle = within("field_of_view, in radians,", field_of_view, 1e-6, math.pi - 1e-6)
    width, height = (round(within("resolution", side, 1)) for side in finite("resolution", resolution, (2,)))
    camera = Camera(name, *_placed(robot, link, pose), angle, resolution=(width, height))
    if intrinsic_matrix is not None:
        (fx, skew, cx), (zero, fy, cy), last = finite("intrinsic_matrix", intrinsic_matrix, (3, 3)).tolist()
        if skew or zero or last != [0, 0, 1] or min(fx, fy) <= 0:
            raise ValueError(
                "intrinsic_matrix must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], with fx and fy above zero"
            )
        if (width, height) == (1, 1):
            raise ValueError("an intrinsic_matrix needs the resolution for which it holds, such as (640, 480)")
        camera = replace(
            camera,
            field_of_view=2 * math.atan(height / 2 / fy),
            sensor_size=(_PIXEL * width, _PIXEL * height),
            focal_length=(_PIXEL * fx, _PIXEL * fy),
            principal_point=(_PIXEL * ((width - 1) / 2 - cx), _PIXEL * ((height - 1) / 2 - cy)),
        )
    return replace(description_of(robot), cameras=(*robot.cameras, camera))


def with_actuator(
    robot: Model,
    name: str,
    targets: tuple[str | None, str | None, str | None],
    terms: tuple[ArrayLike, ArrayLike, ArrayLike],
    ranges: tuple[tuple[float, float], tuple[float, float]],
    time_constant: float,
) -> Description:
    refuse_taken("actuator", name, (actuator.name for actuator in robot.actuators))
    description, (joint, tendon, site) = description_of(robot), targets
    if targets.count(None) != 2:
        raise ValueError("an actuator acts on one thing: give a joint, a tendon or a site")
    for kind, target in zip(("joint", "tendon", "site"), targets, strict=True):
        if target is not None and target not in (known := names_in(description)[kind]):
            raise unknown_name(kind, target, sorted(known))
    if joint is not None and not robot.joint(joint).nv:
        raise ValueError(f"the {robot.joint(joint).type.value} joint {joint!r} has no coordinate to act on")
    fields: dict[str, Any] = {}
    for field, given, size in zip(("gear", "gain", "bias"), terms, (6, 3, 3), strict=True):
        numbers = finite(field, np.atleast_1d(given), (min(np.size(given), size),)).tolist()
        fields[field] = (*numbers, *[0.0] * (size - len(numbers)))
    for field, (lower, upper) in zip(("control_range", "force_range"), ranges, strict=True):
        ordered(field, lower, upper)
        fields[field] = float(lower), float(upper)
    if lag := within("time_constant", time_constant):
        fields |= {"activation": Activation.FILTER_EXACT, "time_constant": lag}
    return replace(description, actuators=(*robot.actuators, Actuator(name, joint, tendon, site=site, **fields)))


def with_contact_pair(robot: Model, first: str, second: str, friction: float, restitution: float) -> Description:
    frictions = within("friction", friction), *Surface().friction[1:]
    surface = Surface(frictions, restitution=within("restitution", restitution, 0.0, 1.0))
    description, ones = _with_own_names(description_of(robot), first)
    description, others = _with_own_names(description, second)
    if set(ones) & set(others):
        raise ValueError(f"{first!r} and {second!r} share a shape, which cannot touch itself")
    added = {frozenset(names): ContactPair(*names, surface) for names in product(ones, others)}
    kept = [pair for pair in description.contact_pairs if frozenset((pair.first, pair.second)) not in added]
    return replace(description, contact_pairs=(*kept, *added.values()))


def _with_own_names(description: Description, name: str) -> tuple[Description, list[str]]:
    """Return the name of a shape, or those of a link's. URDF's need have none, or none of their own."""
    links = [*description.links, description.world]
    counts = Counter(shape.name for link in links for shape in link.collisions)
    drawn = {shape.name: (link, shape) for link in links for shape in link.visuals}
    if counts[name] == 1:
        return description, [name]
    if link := next((link for link in links if link.name == name), None):
        if not link.collisions:
            raise ValueError(f"{name!r} has no collision shapes")
        unused = UnusedNames(names_in(description)["shape"])
        own = [s.name if s.name and counts[s.name] == 1 else unused.fresh(f"{name}_shape") for s in link.collisions]
        shapes = tuple(replace(shape, name=new) for shape, new in zip(link.collisions, own, strict=True))
    elif counts[name]:
        raise ValueError(f"several collision shapes are named {name!r}; name a link instead")
    elif name in drawn:  # As in MJCF, a shape that is only drawn then collides in its pairs alone.
        (link, shape), own = drawn[name], [name]
        shapes = (*link.collisions, replace(shape, surface=replace(shape.surface, contype=0, conaffinity=0)))
    else:
        raise unknown_name("shape or link", name, [*names_in(description)["shape"], *(link.name for link in links)])
    *bodies, world = (replace(link, collisions=shapes) if each is link else each for each in links)
    return replace(description, links=tuple(bodies), world=world), own


def with_concave_shapes(robot: Model, names: Names | None, is_concave: bool) -> Description:
    description = description_of(robot)
    chosen = None if names is None else {_link_or_world(robot, name) for name in listed(names)}

    def changed(link: Link) -> Link:
        if chosen is not None and link.name not in chosen:
            return link
        if chosen is not None and not any(shape.mesh for shape in link.collisions):
            raise ValueError(f"link {link.name!r} has no collision mesh, and only a mesh can be concave")
        return replace(link, collisions=tuple(map(marked, link.collisions)))

    def marked(shape: Shape) -> Shape:
        is_open = shape.mesh is not None and not isinstance(shape.mesh, Terrain)
        return replace(shape, is_concave=is_concave, is_concave_if_fixed=False) if is_open else shape

    return replace(description, links=tuple(map(changed, description.links)), world=changed(description.world))


def with_excluded_contacts(robot: Model, pairs: Iterable[Iterable[str]]) -> Description:
    description, added = description_of(robot), []
    for pair in pairs:
        if isinstance(pair, str) or len(names := tuple(pair)) != 2:
            raise ValueError(f"each pair is two link names, as in [('hand', 'table')], not {pair!r}")
        added.append((_link_or_world(robot, names[0]), _link_or_world(robot, names[1])))
    return replace(description, excluded_contacts=tuple(dict.fromkeys((*description.excluded_contacts, *added))))


def _link_or_world(robot: Model, name: str) -> str:
    return name if name == WORLD else robot.link(name).name


def _placed(robot: Model, link: str | None, pose: ArrayLike | None) -> tuple[str | None, Array]:
    return None if link is None else robot.link(link).name, IDENTITY if pose is None else frozen(rigid("pose", pose))
