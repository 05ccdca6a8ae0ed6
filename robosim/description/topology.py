"""Walks over the tree of a description, which need not be sound."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from robosim.description.drives import Coupling
from robosim.description.tree import WORLD, Joint, JointType
from robosim.spatial import IDENTITY, Array, frozen, inverse


def depth_first(joints: Iterable[Joint], top: str | None = None) -> list[Joint]:
    """Return the tree joints that hang from the world, or from `top`: parents first, children in file order."""
    below: dict[str | None, list[Joint]] = defaultdict(list)
    for joint in joints:
        if joint.type is not JointType.CYCLE:
            below[joint.parent].append(joint)
    ordered, pending = [], below.pop(top, [])[::-1]
    while pending:
        ordered.append(pending.pop())
        pending += below.pop(ordered[-1].child, [])[::-1]
    return ordered


def lineage(parents: Sequence[int] | NDArray[np.int64], index: int) -> Iterator[int]:
    """Yield an index and then those above it, up to the world's, which is −1."""
    while index >= 0:
        yield index
        index = int(parents[index])


def subtree_of(parents: Sequence[int] | NDArray[np.int64], index: int) -> slice:
    """Return the indices of a link and all below it, which follow it in depth-first order. For −1, that is all."""
    end = next((later for later in range(index + 1, len(parents)) if parents[later] < index), len(parents))
    return slice(max(index, 0), end)


def between(parents: Sequence[int] | NDArray[np.int64], first: int, second: int) -> list[int]:
    """Return, in order, the indices whose joints lie on the way from one to the other."""
    return sorted(set(lineage(parents, first)) ^ set(lineage(parents, second)))


def poses_at_rest(joints: Iterable[Joint]) -> dict[str | None, Array]:
    """Return `world_from_link` (4×4) by link name, for the links that hang from the world, which is None."""
    poses: dict[str | None, Array] = {None: IDENTITY}
    for joint in depth_first(joints):
        poses[joint.child] = poses[joint.parent] @ joint.parent_link_from_joint @ joint.joint_from_child_link
    return poses


def reparented(joint: Joint, old: Container[str | None], new: str | None, new_from_old: Array) -> Joint:
    """Return a joint with each end that was on one of the `old` links on the `new` one, and in the same place."""
    if joint.parent in old:
        joint = replace(joint, parent=new, parent_link_from_joint=frozen(new_from_old @ joint.parent_link_from_joint))
    if joint.child in old:
        frame = frozen(joint.joint_from_child_link @ inverse(new_from_old))
        joint = replace(joint, child=new, joint_from_child_link=frame)
    return joint


def moving_links(joints: Iterable[Joint]) -> set[str | None]:
    """Return the names of the links that have a movable joint between them and the world."""
    moving: set[str | None] = set()
    for joint in depth_first(joints):
        if joint.type is not JointType.FIXED or joint.parent in moving:
            moving.add(joint.child)
    return moving


def scenery(joints: Iterable[Joint]) -> set[str | None]:
    """Return the fixed links of the things that have no hinge, slide or ball, and so are no robot's base."""
    mount: dict[str | None, str | None] = {}
    tree, articulated = depth_first(joints), set()
    for joint in tree:
        is_top = joint.parent is None or joint.parent.endswith(WORLD) or joint.type is JointType.FREE
        mount[joint.child] = joint.child if is_top else mount[joint.parent]
        articulated |= {mount[joint.child]} if joint.nv else set()
    return {link for link in mount if mount[link] not in articulated} - moving_links(tree)


def followers_of(couplings: Iterable[Coupling]) -> set[str]:
    """Return the names of the joints that mimics and equalities move."""
    return {coupling.follower for coupling in couplings if not coupling.on_tendons}


def leaders_first(couplings: Iterable[Coupling]) -> list[Coupling]:
    """Return the couplings of joints, each after those that its leader follows. Those of a ring come last."""
    led: dict[str | None, list[Coupling]] = defaultdict(list)
    for coupling in couplings:
        if not coupling.on_tendons:
            led[coupling.leader].append(coupling)
    followers = {coupling.follower for group in led.values() for coupling in group}
    ordered = [coupling for leader in list(led) if leader not in followers for coupling in led.pop(leader)]
    for coupling in ordered:
        ordered += led.pop(coupling.follower, ())
    return ordered + [coupling for group in led.values() for coupling in group]


def rings(above: Mapping[str, str | None]) -> Iterator[str]:
    """Yield one member of each ring in a mapping from names to the name above."""
    reached_from: dict[str, str] = {}
    for start in above:
        name: str | None = start
        while name is not None and name in above and name not in reached_from:
            reached_from[name] = start
            name = above[name]
        if name is not None and reached_from.get(name) == start:
            yield name
