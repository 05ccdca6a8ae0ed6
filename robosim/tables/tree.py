"""Links merged into bodies, and bodies grouped into mechanisms."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from robosim.description import Joint, JointType
from robosim.model.robot import Robot
from robosim.spatial import IDENTITY, Array, inverse, rotation_about, rotation_with_z, transform
from robosim.tables.pools import BLANK

# The rotations whose z is x, y and z, and whose other axes follow in order.
CYCLED_AXES = [np.roll(np.eye(3), shift, axis=0) for shift in (1, 2, 0)]


@dataclass(frozen=True, eq=False)
class Tree:
    """Bodies in the order of their mechanisms, each depth first. Lists by link end with an entry for the world."""

    robot: Robot
    joints: list[Joint]
    parents: list[int]
    placements: list[Array]
    mechanisms: list[range]
    body_of_link: list[int]
    body_from_link: Array

    @cached_property
    def first_dofs(self) -> list[int]:
        """Each body's first dof, and then the number of dofs."""
        return [0, *np.cumsum([joint.nv for joint in self.joints], dtype=int).tolist()]

    @cached_property
    def mechanism_of_body(self) -> list[int]:
        return [index for index, bodies in enumerate(self.mechanisms) for _ in bodies] + [BLANK]

    @cached_property
    def rest_poses(self) -> Array:
        """Each body's `world_from_body` at rest."""
        links = [joint.index for joint in self.joints]
        return self.robot.shape.root_from_links_at_rest[links] @ np.linalg.inv(self.body_from_link[links])

    def link_index(self, name: str | None) -> int:
        return BLANK if name is None else self.robot.link(name).index

    def dofs_of(self, body: int) -> range:
        return range(self.first_dofs[body], self.first_dofs[body + 1])

    def ancestry(self, body: int) -> list[int]:
        """Return a body and those above it."""
        path = []
        while body != BLANK:
            path.append(body)
            body = self.parents[body]
        return path

    def loop(self, first_link: int, second_link: int) -> list[int]:
        """Return the bodies whose joints lie between two links."""
        first, second = (set(self.ancestry(self.body_of_link[link])) for link in (first_link, second_link))
        return sorted(first ^ second)


def tree_of(robot: Robot, ties: Iterable[Iterable[int]] | None) -> Tree:
    """Group the trees of the links in each tie into one mechanism. With None, all trees are one."""
    link_parents = robot.shape.parents.tolist()
    moving = [joint for joint in robot.joints if joint.nv]
    root_of = [BLANK] * (len(robot.links) + 1)
    for link, parent in enumerate(link_parents):
        root_of[link] = root_of[parent] if root_of[parent] != BLANK or not robot.joints[link].nv else link
    leader = _leaders(root_of, ties) if ties is not None else dict.fromkeys(root_of, 0)
    moving.sort(key=lambda joint: leader[root_of[joint.index]])
    starts = np.unique([leader[root_of[joint.index]] for joint in moving], return_index=True)[1].tolist()
    mechanisms = list(map(range, starts, [*starts[1:], len(moving)])) or [range(0)] * (ties is None)

    body_at = {joint.index: body for body, joint in enumerate(moving)}
    body_of_link, body_from_link = [BLANK] * len(root_of), np.tile(IDENTITY, (len(root_of), 1, 1))
    placements: list[Array] = [IDENTITY] * len(moving)
    for joint, parent in zip(robot.joints, link_parents, strict=False):
        X_PJ = body_from_link[parent] @ joint.parent_link_from_joint
        body_of_link[joint.index] = body = body_at.get(joint.index, body_of_link[parent])
        if joint.type is JointType.FIXED:
            body_from_link[joint.index] = X_PJ @ joint.joint_from_child_link
        elif joint.type is not JointType.FREE:
            placements[body] = _placement(joint, X_PJ)
            X_BJ = inverse(placements[body] @ _motion_to_reference(joint)) @ X_PJ
            body_from_link[joint.index] = X_BJ @ joint.joint_from_child_link
    parents = [body_of_link[link_parents[joint.index]] for joint in moving]
    return Tree(robot, moving, parents, placements, mechanisms, body_of_link, body_from_link)


def _placement(joint: Joint, X_PJ: Array) -> Array:
    """Return a body's pose in its parent when its `q` is zero. For a hinge, any frame on the axis will do."""
    if joint.nv != 1:
        return X_PJ
    X_PB = X_PJ @ transform(rotation_with_z(joint.axis))
    if joint.type is JointType.PRISMATIC:
        return X_PB @ inverse(_motion_to_reference(joint))
    cycled = CYCLED_AXES[np.argmax(X_PB[:3, 2])]
    return transform(cycled, X_PB[:3, 3]) if np.abs(X_PB[:3, 2] - cycled[:, 2]).max() < 1e-15 else X_PB


def _motion_to_reference(joint: Joint) -> Array:
    if not joint.reference or joint.nv != 1:
        return IDENTITY
    if joint.type is JointType.PRISMATIC:
        return transform(position=(0.0, 0.0, joint.reference))
    return transform(rotation_about((0.0, 0.0, 1.0), joint.reference))


def _leaders(root_of: list[int], ties: Iterable[Iterable[int]]) -> dict[int, int]:
    """Map each tree's root to the first root of its mechanism."""
    leader = {root: root for root in root_of}

    def find(root: int) -> int:
        while leader[root] != root:
            leader[root] = leader[leader[root]]
            root = leader[root]
        return root

    for tie in ties:
        found = {find(root_of[link]) for link in tie} - {BLANK}
        leader.update(dict.fromkeys(found, min(found, default=BLANK)))
    return {root: find(root) for root in leader}
