"""Which collision shapes may touch which. Each shape gets a filter, so that nothing grows with the pairs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from robosim.description import ContactPair, Link
from robosim.geometry import Shape, ShapeKind, Surface
from robosim.model.contact_filters import LinkPair, named_pairs, neighbours, opted_out, passes_through_group
from robosim.model.core import description_of
from robosim.tables.pools import BLANK
from robosim.tables.settings import Settings
from robosim.tables.tree import Tree

# It meets every shape, and leaves the choice of friction to that shape.
_GROUND = Shape(ShapeKind.PLANE, name="ground", surface=Surface(contype=-1, conaffinity=-1, priority=-(2**62)))


class Filter(NamedTuple):
    """Shapes touch if their masks meet, they differ in `body`, `group` and `tree`, and neither link is `excluded`."""

    link: int
    body: int
    group: int
    tree: int
    contype: int
    conaffinity: int
    excluded: frozenset[int]

    def admits(self, other: "Filter") -> bool:
        is_apart = self.body != other.body and self.group != other.group and self.tree != other.tree
        masks_meet = self.contype & other.conaffinity or other.contype & self.conaffinity
        return bool(is_apart and masks_meet and other.link not in self.excluded)


class Collider(NamedTuple):
    link: int
    shape: Shape
    filter: Filter


class CollisionPairs(NamedTuple):
    """The `colliders` start with the planes. `forced` gives, by their indices, partners that bypass the filters."""

    colliders: list[Collider]
    forced: dict[int, dict[int, ContactPair]]


def collision_pairs(tree: Tree, settings: Settings, excluded_links: Iterable[LinkPair] = ()) -> CollisionPairs:
    description, links = description_of(tree.robot), tree.robot.links
    shapes = [(link.index, shape) for link in links for shape in link.collisions]
    shapes += [(BLANK, shape) for shape in description.world.collisions + (_GROUND,) * settings.ground]
    shapes.sort(key=lambda entry: entry[1].kind is not ShapeKind.PLANE)
    apart = named_pairs(tree.robot) | neighbours(tree.robot) | {*excluded_links}
    apart |= set() if settings.self_collision else opted_out(tree.robot)
    excluded, colliders = _excluded_partners(tree, apart), []
    numbers: dict[str | None, int] = {}
    for link, shape in shapes:
        body = group = tree.body_of_link[link]
        if link != BLANK and _passes_through_group(links[link], settings):
            group = numbers.setdefault(links[link].collision_group, -2 - len(numbers))
        mechanism = tree.mechanism_of_body[body] if settings.self_collision is False else body
        masks = shape.surface.contype, shape.surface.conaffinity
        colliders.append(Collider(link, shape, Filter(link, body, group, mechanism, *masks, excluded[link])))
    index_of = {shape.name: index for index, (_, shape) in enumerate(shapes)}
    forced: dict[int, dict[int, ContactPair]] = {}
    for pair in description.contact_pairs:
        one, other = index_of.get(pair.first), index_of.get(pair.second)
        if one is not None and other is not None and colliders[one].filter.body != colliders[other].filter.body:
            forced.setdefault(one, {})[other] = forced.setdefault(other, {})[one] = pair
    return CollisionPairs(colliders, forced)


def without_idle(pairs: CollisionPairs) -> CollisionPairs:
    """Drop the shapes that can touch nothing, so that their meshes are never read."""
    return only(pairs, with_partners(pairs, range(len(pairs.colliders))))


def only(pairs: CollisionPairs, indices: Iterable[int]) -> CollisionPairs:
    """Keep these colliders, among which must be all that are `forced`."""
    new_index = {old: new for new, old in enumerate(indices)}
    forced = {
        new_index[one]: {new_index[other]: pair for other, pair in partners.items()}
        for one, partners in pairs.forced.items()
    }
    return CollisionPairs([pairs.colliders[index] for index in new_index], forced)


def with_partners(pairs: CollisionPairs, indices: Sequence[int]) -> Iterator[int]:
    """Yield those of these colliders that may touch another of them."""
    # Whole classes of shapes are ruled out at once, and in the others a partner is soon found.
    classes: dict[tuple[int, int, bool, int], dict[Filter, None]] = defaultdict(dict)
    for _, shape, own in (pairs.colliders[index] for index in indices):
        kin = min(own.group, BLANK) if own.body != BLANK else 0
        classes[own.contype, own.conaffinity, shape.kind is ShapeKind.PLANE, kin][own] = None

    def has_partner(own: Filter, is_plane: bool) -> bool:
        return any(
            own.admits(other)
            for (contype, conaffinity, are_planes, kin), members in classes.items()
            if (own.contype & conaffinity or contype & own.conaffinity)
            and not (is_plane and are_planes)
            and not (kin == 0 if own.body == BLANK else kin == own.group < BLANK)
            for other in members
        )

    chosen = set(indices)
    for index in indices:
        _, shape, own = pairs.colliders[index]
        if not chosen.isdisjoint(pairs.forced.get(index, ())) or has_partner(own, shape.kind is ShapeKind.PLANE):
            yield index


def _passes_through_group(link: Link, settings: Settings) -> bool:
    if settings.self_collision is None:
        return passes_through_group(link)
    return link.collision_group is not None and not settings.self_collision


def _excluded_partners(tree: Tree, apart: Iterable[LinkPair]) -> dict[int, frozenset[int]]:
    excluded = defaultdict(set)
    for one, other in apart:
        excluded[one].add(other)
        excluded[other].add(one)
    return {link: frozenset(excluded[link]) for link in range(BLANK, len(tree.robot.links))}
