"""Which collision shapes may touch which."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robosim.geometry import Shape, ShapeKind, Surface
from robosim.model.robot import description_of
from robosim.tables.pools import BLANK
from robosim.tables.settings import Settings
from robosim.tables.tree import Tree

# It meets every shape, and leaves the choice of friction to that shape.
_GROUND = Shape(ShapeKind.PLANE, name="ground", surface=Surface(contype=-1, conaffinity=-1, priority=-(2**62)))


class Collider(NamedTuple):
    link: int
    shape: Shape


class CollisionPairs(NamedTuple):
    """`partners` is a symmetric matrix over `colliders`, which start with the planes. `forced` bypasses it."""

    colliders: list[Collider]
    partners: NDArray[np.bool_]
    forced: list[tuple[int, int, Surface]]


def collision_pairs(tree: Tree, settings: Settings, excluded_links: Iterable[tuple[int, int]] = ()) -> CollisionPairs:
    description = description_of(tree.robot)
    colliders = [Collider(link.index, shape) for link in tree.robot.links for shape in link.collisions]
    colliders += [Collider(BLANK, shape) for shape in description.world.collisions + (_GROUND,) * settings.ground]
    groups = [link.collision_group for link in tree.robot.links] + [None]
    named_groups = {groups[collider.link] for collider in colliders}
    if (
        len(named_groups) == 1
        and None not in named_groups
        and not (settings.self_collision or description.contact_pairs)
    ):
        colliders = []  # A lone URDF, for which the matrix would only cost time.
    colliders.sort(key=lambda collider: collider.shape.kind is not ShapeKind.PLANE)

    links = np.array([collider.link for collider in colliders], dtype=np.int64)
    partners = _by_masks(colliders) & ~_by_structure(tree, links, groups, settings.self_collision)
    by_name = [tuple(map(tree.link_index, map(_link_or_world, pair))) for pair in description.excluded_contacts]
    for one, other in [*by_name, *excluded_links]:
        partners[np.ix_(links == one, links == other)] = False
    index_of = {collider.shape.name: index for index, collider in enumerate(colliders)}
    forced = []
    for pair in description.contact_pairs:
        first, second = index_of.get(pair.first), index_of.get(pair.second)
        if (
            first is not None
            and second is not None
            and tree.body_of_link[links[first]] != tree.body_of_link[links[second]]
        ):
            partners[first, second] = False
            forced.append((first, second, pair.surface))
    return CollisionPairs(colliders, partners & partners.T, forced)


def without_idle(pairs: CollisionPairs) -> CollisionPairs:
    """Drop the shapes that can touch nothing, so that their meshes are never read."""
    is_used = np.asarray(pairs.partners.any(axis=1))
    is_used[[index for pair in pairs.forced for index in pair[:2]]] = True
    new_index = np.cumsum(is_used) - 1
    forced = [(int(new_index[first]), int(new_index[second]), surface) for first, second, surface in pairs.forced]
    colliders = [collider for collider, used in zip(pairs.colliders, is_used, strict=True) if used]
    return CollisionPairs(colliders, pairs.partners[np.ix_(is_used, is_used)], forced)


def _link_or_world(name: str) -> str | None:
    return None if name == "world" else name


def _by_masks(colliders: list[Collider]) -> NDArray[np.bool_]:
    types = np.array([collider.shape.surface.contype for collider in colliders], dtype=np.int64)
    affinities = np.array([collider.shape.surface.conaffinity for collider in colliders], dtype=np.int64)
    is_plane = np.array([collider.shape.kind is ShapeKind.PLANE for collider in colliders], dtype=bool)
    meets = (types[:, None] & affinities) != 0
    return np.asarray((meets | meets.T) & ~(is_plane[:, None] & is_plane))


def _by_structure(
    tree: Tree, links: NDArray[np.int64], groups: list[str | None], inside: bool | None
) -> NDArray[np.bool_]:
    """Return the pairs that are kept apart because of where they are in the robot."""

    def same(values: NDArray[np.int64]) -> NDArray[np.bool_]:
        return np.asarray(values[:, None] == values)

    bodies = np.array(tree.body_of_link)[links]
    numbers = {name: number for number, name in enumerate(set(groups) - {None}, start=1)}
    group = np.array([numbers.get(groups[link], 0) for link in links], dtype=np.int64)
    in_one_group = same(group) & (group != 0)
    is_child = np.array(_solid_parents(tree))[bodies][:, None] == bodies
    filters_parents = description_of(tree.robot).options.filters_parent_contacts
    apart = same(bodies) | (is_child & (in_one_group | (filters_parents & (bodies != BLANK))))
    for cycle in tree.robot.shape.cycles:
        tied = (bodies == tree.body_of_link[cycle.parent])[:, None] & (bodies == tree.body_of_link[cycle.child])
        apart |= tied & in_one_group
    if not inside:
        apart |= in_one_group
    if inside is False:
        apart |= same(np.array(tree.mechanism_of_body)[bodies])
    return np.asarray(apart | apart.T)


def _solid_parents(tree: Tree) -> list[int]:
    """Return each body's parent, passing over fillers and, in a URDF, over links that have no shape."""
    has_shapes = {tree.body_of_link[link.index] for link in tree.robot.links if link.collisions}
    parents: list[int] = []
    for parent in tree.parents:
        link = tree.robot.links[tree.joints[parent].index]
        is_hollow = link.is_filler or (link.collision_group is not None and parent not in has_shapes)
        parents.append(parents[parent] if parent != BLANK and is_hollow else parent)
    return [*parents, BLANK]
