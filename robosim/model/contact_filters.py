"""The pairs of links that pass through each other, whatever their shapes' masks say. Links go by their indices."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product

import numpy as np

from robosim.description import WORLD, Joint, JointType, Link
from robosim.description.topology import moving_links
from robosim.diagnostics import RobosimError
from robosim.geometry.intersection import overlap, solids_of
from robosim.geometry.shapes import masks_meet
from robosim.model.cache import kept_with
from robosim.model.configurations import ConfigurationSpace
from robosim.model.core import Model, description_of, with_mimics_following
from robosim.model.kinematics import link_poses
from robosim.spatial import Array

LinkPair = tuple[int, int]  # The lower index first. The world's is −1.
_KNUCKLE_SHARE, _MOST_KNUCKLE_GAP = 0.03, 0.01  # Of the smaller shape's diagonal, and in m.


def ordered(one: int, other: int) -> LinkPair:
    return (one, other) if one < other else (other, one)


def named_pairs(robot: Model) -> set[LinkPair]:
    """Return the pairs that the file or the user excludes."""
    index_of = {link.name: link.index for link in robot.links} | {WORLD: -1}
    return {ordered(index_of[one], index_of[other]) for one, other in description_of(robot).excluded_contacts}


def neighbours(robot: Model, as_in_mjcf: bool = False) -> set[LinkPair]:
    """Return the links on the two sides of each joint, with all that is welded to them.

    MJCF spares only a parent that moves. Within a collision group, a fixed base and the ends of a cycle count too.
    """
    body_of, moving, on_body = _bodies(robot), moving_links(robot.joints), defaultdict(list)
    for link in (link for link in robot.links if link.collisions and body_of[link.index] >= 0):
        on_body[body_of[link.index]].append(link)
    parents, filters_parents = robot.shape.parents.tolist(), description_of(robot).options.filters_parent_contacts
    sides = []
    for joint in (joint for joint in robot.joints if joint.nv and joint.type is not JointType.FREE):
        parent = parents[joint.index]
        while body_of[parent] >= 0 and robot.links[body_of[parent]].is_filler:
            parent = parents[body_of[parent]]
        sides.append(
            (joint, joint.index, parent, filters_parents and parent >= 0 and robot.links[parent].name in moving)
        )
    cycles = zip(robot.joints[len(robot.links) :], robot.shape.cycles, strict=True)
    sides += [(joint, cycle.parent, cycle.child, False) for joint, cycle in cycles]
    return {
        ordered(a.index, b.index)
        for joint, one, other, is_always in sides
        for a, b in product(on_body[body_of[one]], on_body[body_of[other]])
        if not joint.collision_enabled and (is_always or (_are_kin(a, b) and not as_in_mjcf))
    }


def passes_through_group(link: Link) -> bool:
    """Say whether a link's file keeps it from the others of its group."""
    return link.collision_group is not None and link.self_collide is False


def opted_out(robot: Model) -> set[LinkPair]:
    """Return the pairs of a group in which one link declines self-collision, and the other says nothing."""
    solid = [link for link in robot.links if link.collisions]
    silent = [link for link in solid if link.self_collide is None]
    pairs = product(filter(passes_through_group, solid) if silent else (), silent)
    return {ordered(a.index, b.index) for a, b in pairs if _are_kin(a, b)}


def overlapping_at_rest(robot: Model) -> frozenset[LinkPair]:
    """Return the pairs of one robot that would collide, but are drawn into each other."""

    def found() -> frozenset[LinkPair]:
        if all(link.self_collide is False for link in robot.links):
            return frozenset()
        apart = named_pairs(robot) | neighbours(robot) | opted_out(robot)
        return overlapping(robot, lambda pair: pair not in apart)

    return kept_with(robot, "overlapping at rest", found)


def overlapping(robot: Model, is_tried: Callable[[LinkPair], bool]) -> frozenset[LinkPair]:
    """Return the self-colliding pairs that overlap in the rest pose, taken within the limits.

    A link on a free joint starts a robot of its own. A shape whose mesh cannot be had overlaps nothing.
    Shapes on both sides of two or three hinges in a row count if they nearly touch, since the least turn jams them.
    """
    poses, moving, found = link_poses(robot, _rest_within_limits(robot)), moving_links(robot.joints), set()
    bodies, parents = _bodies(robot), robot.shape.parents.tolist()
    body_of = [body if link.name in moving else -1 for link, body in zip(robot.links, bodies, strict=False)]
    hinged = {j.index: bodies[parents[j.index]] for j in robot.joints if j.type is JointType.REVOLUTE}
    second = {body: hinged[parent] for body, parent in hinged.items() if parent in hinged}
    third = {body: hinged[above] for body, above in second.items() if above in hinged}
    knuckles = {ordered(*ends) for ends in (*second.items(), *third.items())}

    def counts(a: Link, b: Link) -> bool:
        is_wanted = a.self_collide is not False or b.self_collide is not False
        return is_wanted and body_of[a.index] != body_of[b.index] and is_tried(ordered(a.index, b.index))

    for links in _articulations(robot):
        solids = []
        for link in (link for link in links if any(counts(link, other) for other in links)):
            for shape in link.collisions:
                with suppress(RobosimError):
                    solids += [
                        (link, shape.surface, s) for s in solids_of(shape, poses[link.index], link.name not in moving)
                    ]
        low, high = np.reshape([solid.bounds for *_, solid in solids], (-1, 2, 3)).swapaxes(0, 1)
        margins = np.minimum(_KNUCKLE_SHARE * np.linalg.norm(high - low, axis=1), _MOST_KNUCKLE_GAP)
        for index, (link, surface, solid) in enumerate(solids):
            gaps = np.maximum(low[:index] - high[index], low[index] - high[:index]).max(axis=1)
            for near in np.flatnonzero(gaps <= margins[index]):
                other, its_surface, its_solid = solids[near]
                pair = ordered(link.index, other.index)
                is_knuckle = ordered(bodies[link.index], bodies[other.index]) in knuckles
                margin = min(margins[index], margins[near]) if is_knuckle else 0.0
                may_touch = masks_meet(surface, its_surface) and counts(link, other)
                if may_touch and pair not in found and overlap(solid, its_solid, margin):
                    found.add(pair)
    return frozenset(found)


def _are_kin(one: Link, other: Link) -> bool:
    return one.collision_group is not None and one.collision_group == other.collision_group


def _bodies(robot: Model) -> list[int]:
    """Return for each link the first that it is welded to, and last −1 for the world.

    What hangs on the world separately is separate, as the furniture of a scene is.
    """
    body_of = [-1] * (len(robot.links) + 1)
    for link, joint, parent in zip(robot.links, robot.joints, robot.shape.parents.tolist(), strict=False):
        if joint.nv or body_of[parent] >= 0 or not _stands_for_world(link, joint):
            body_of[link.index] = link.index if joint.nv or body_of[parent] < 0 else body_of[parent]
    return body_of


def _stands_for_world(link: Link, joint: Joint) -> bool:
    return joint.parent is None and link.name.endswith(WORLD)  # `attach` may have given it a prefix.


def _articulations(robot: Model) -> Iterator[list[Link]]:
    """Yield the links with shapes that share a group and a free joint, if any of them may self-collide."""
    free_root, members = [-1] * (len(robot.links) + 1), defaultdict(list)
    for link, joint, parent in zip(robot.links, robot.joints, robot.shape.parents.tolist(), strict=False):
        free_root[link.index] = link.index if joint.type is JointType.FREE else free_root[parent]
        if link.collisions and link.collision_group is not None:
            members[link.collision_group, free_root[link.index]].append(link)
    return (links for links in members.values() if not all(map(passes_through_group, links)))


def _rest_within_limits(robot: Model) -> Array:
    lower, upper = np.sort(ConfigurationSpace(robot).bounds, axis=0)
    q = np.fmin(np.fmax(robot.rest_pose, lower), upper)  # Limits that are no numbers are refused later.
    return with_mimics_following(robot, q)
