"""What the elements of a description refer to by name."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from robosim.description.document import ContactPair, Description
from robosim.description.drives import Actuator, Coupling, Tendon
from robosim.description.sensing import Camera, Reference, Sensor
from robosim.description.tree import WORLD, Joint, Link, Site
from robosim.geometry import Shape
from robosim.geometry.mass import principal_axes
from robosim.spatial import IDENTITY, transform

Element = Joint | Site | Tendon | Coupling | Actuator | Camera | Sensor | ContactPair
# The fields of a description whose elements refer to others. None refers to a later one.
DEPENDENT = (
    *("joints", "inactive_cycles", "sites", "cameras", "contact_pairs", "tendons"),
    *("couplings", "inactive_couplings", "actuators", "sensors"),
)


def references_of(element: Element) -> Iterator[Reference]:
    """Yield all that an element needs to exist, but for the world."""
    named: list[tuple[str, str | None]]
    match element:
        case Joint():
            named = [("link", element.parent), ("link", element.child)]
        case Site():
            named = [("link", element.link)]
        case Camera():
            named = [("link", element.link), ("link", element.target)]
        case ContactPair():
            named = [("shape", element.first), ("shape", element.second)]
        case Tendon():
            named = [("joint", name) for name in element.joints]
            named += [pair for point in element.path for pair in (("site", point.site), ("shape", point.shape))]
        case Coupling():
            named = [("tendon" if element.on_tendons else "joint", n) for n in (element.follower, element.leader)]
        case Actuator():
            named = [("joint", element.joint), ("tendon", element.tendon)]
            named += [("site", element.site), ("site", element.reference_site), ("link", element.link)]
        case Sensor():
            ends = filter(None, (element.subject, element.reference))
            named = [("link" if end.is_link else end.kind, end.name) for end in ends]
            named = [pair for pair in named if pair != ("link", WORLD)]
    return (Reference(kind, name) for kind, name in named if name)


def names_in(description: Description) -> dict[str, set[str]]:
    """Return the names that can be referred to, by kind."""
    kinds = "link", "joint", "site", "camera", "tendon", "actuator"
    names = {kind: {element.name for element in getattr(description, kind + "s")} for kind in kinds}
    return names | {"shape": {shape.name for _, shape in _shapes(description) if shape.name}}


def without_dangling(description: Description) -> tuple[Description, list[Element]]:
    """Return the description without the elements that refer to something it lacks, and those elements."""
    dropped: list[Element] = []
    for field in DEPENDENT:
        known = names_in(description)
        kept: list[Any] = []
        for element in getattr(description, field):
            is_whole = all(name in known[kind] for kind, name in references_of(element))
            (kept if is_whole else dropped).append(element)
        changed: dict[str, Any] = {field: tuple(kept)}
        description = replace(description, **changed)
    return description, dropped


class Places:
    """Finds the frame of a link, its inertial, a site, a shape or a camera, as a `Site` with its kind and size."""

    def __init__(self, description: Description) -> None:
        self._links = {WORLD: description.world} | {link.name: link for link in description.links}
        self._world, self._sites = description.world, {Reference("site", s.name): s for s in description.sites}
        for camera in description.cameras:
            self._sites[Reference("camera", camera.name)] = Site(camera.name, camera.link, camera.link_from_camera)
        for link, shape in _shapes(description):
            if shape.name:
                place = Site(shape.name, self._name(link), shape.link_from_shape, kind=shape.kind, size=shape.size)
                self._sites.setdefault(Reference("shape", shape.name), place)

    def __call__(self, kind: str, name: str) -> Site:
        if not Reference(kind, name).is_link:
            return self._sites[Reference(kind, name)]
        link = self._links[name]
        if kind != "inertial":
            return Site(name, self._name(link), IDENTITY)
        return Site(name, self._name(link), transform(principal_axes(link.inertia, link.axes), link.center_of_mass))

    def _name(self, link: Link) -> str | None:
        return None if link is self._world else link.name


def _shapes(description: Description) -> Iterator[tuple[Link, Shape]]:
    links = (description.world, *description.links)
    return ((link, shape) for link in links for shape in link.collisions + link.visuals)
