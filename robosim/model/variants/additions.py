"""Sites, cameras, concave shapes and contact exclusions, added from Python."""

import math
from collections.abc import Iterable
from dataclasses import replace

from numpy.typing import ArrayLike

from robosim.description import WORLD, Camera, Description, Link, Site
from robosim.geometry import Shape
from robosim.geometry.terrain import Terrain
from robosim.model.core import Model, description_of
from robosim.model.variants.arguments import Names, listed, rigid, within
from robosim.spatial import IDENTITY, Array, frozen


def with_site(robot: Model, name: str, link: str | None, pose: ArrayLike | None) -> Description:
    _refuse_taken("link or site", name, [*robot.shape.link_names, *(site.name for site in robot.sites)])
    return replace(description_of(robot), sites=(*robot.sites, Site(name, *_placed(robot, link, pose))))


def with_camera(robot: Model, name: str, link: str | None, pose: ArrayLike | None, field_of_view: float) -> Description:
    _refuse_taken("camera", name, (camera.name for camera in robot.cameras))
    angle = within("field_of_view, in radians,", field_of_view, 1e-6, math.pi - 1e-6)
    return replace(description_of(robot), cameras=(*robot.cameras, Camera(name, *_placed(robot, link, pose), angle)))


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


def _refuse_taken(kind: str, name: str, taken: Iterable[str]) -> None:
    if not isinstance(name, str) or not name:
        raise ValueError(f"a name is a text that is not empty, not {name!r}")
    if name in taken:
        raise ValueError(f"there is a {kind} named {name!r} already")


def _placed(robot: Model, link: str | None, pose: ArrayLike | None) -> tuple[str | None, Array]:
    return None if link is None else robot.link(link).name, IDENTITY if pose is None else frozen(rigid("pose", pose))
