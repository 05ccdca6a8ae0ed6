"""How shapes behave in contact, and which of them may touch."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from robosim.description import WORLD, Link
from robosim.description.phrases import listed
from robosim.description.topology import scenery
from robosim.diagnostics import RobosimError
from robosim.geometry import Shape
from robosim.geometry.decomposition import collides_as_triangles
from robosim.model.contact_filters import overlapping_at_rest
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.tables.collision_pairs import collision_pairs
from robosim.tables.settings import Settings
from robosim.tables.tree import tree_of
from robosim.validation.diff.records import Differences

_MASKS = ("contype", "conaffinity")
_OTHERS = "other robots"


def compare_contacts(a: Robot, b: Robot, links: Sequence[tuple[str, Link, Link]], found: Differences) -> None:
    """Note how the surfaces, the explicit pairs and the contact filters differ."""
    if "contact" not in found.wanted:
        return
    sceneries = [{WORLD, *scenery(robot.joints)} for robot in (a, b)]
    for name, one, other in links:
        if one.collisions and other.collisions:
            matches = [(shape, _counterpart(shape, other)) for shape in one.collisions]
            matches += [(_counterpart(shape, one), shape) for shape in other.collisions]
            for ours, theirs in dict.fromkeys((x.surface, y.surface) for x, y in matches):
                found.fields("link", name, ours, theirs, "contact", but=_MASKS, prefix="contact ")
            concave = (_is_concave(link, name in fixed) for link, fixed in zip((one, other), sceneries, strict=True))
            found.words("link", name, "contact", "concave meshes", *("yes" if has else "no" for has in concave))
    pairs = ({" with ".join(sorted((p.first, p.second))): p for p in description_of(r).contact_pairs} for r in (a, b))
    for name, x, y in found.shared("contact pair", "contact", *pairs):
        found.fields("contact pair", name, x.surface, y.surface, "contact", but=_MASKS)
        found.fields("contact pair", name, x, y, "contact", but=("first", "second", "surface"))
    solid = {name for name, *both in links if all(link.collisions for link in both)}
    first, second = _may_touch(a, solid), _may_touch(b, solid)
    only = (listed(sorted(side)) or None for side in (first - second, second - first))
    found.words("robot", a.name, "contact", "links that may touch in only one", *only)


def _is_concave(link: Link, is_scenery: bool) -> bool:
    with suppress(RobosimError):  # A mesh that cannot be had is reported with the shapes.
        return any(shape.is_concave or collides_as_triangles(shape, is_scenery) for shape in link.collisions)
    return False


def _counterpart(shape: Shape, link: Link) -> Shape:
    """Return the link's shape that is most like this one in size and place."""
    if len({other.surface for other in link.collisions}) == 1:
        return link.collisions[0]

    def unlikeness(other: Shape) -> tuple[float, bool]:
        apart = np.r_[np.subtract(shape.size, other.size), (shape.link_from_shape - other.link_from_shape)[:3, 3]]
        masks = {name: getattr(shape.surface, name) for name in _MASKS}
        return round(float(np.abs(apart).sum()), 6), shape.surface != replace(other.surface, **masks)

    return min(link.collisions, key=unlikeness)


def _may_touch(robot: Robot, names: set[str]) -> set[str]:
    """Return pairs of these links, in words. Masks, groups and exclusions count by their effect, as formats differ."""
    filters = {c.filter for c in collision_pairs(tree_of(robot, ()), Settings(), overlapping_at_rest(robot)).colliders}
    named = [(robot.links[f.link].name if f.link >= 0 else "world", f) for f in filters]
    named = [(name, own) for name, own in named if name in names]
    pairs = {f"{name} with {_OTHERS}" for name, own in named if (own.contype | own.conaffinity) & 1}
    for name, own in named:
        pairs.update(f"{name} with {partner}" for partner, other in named if name < partner and own.admits(other))
    return pairs
