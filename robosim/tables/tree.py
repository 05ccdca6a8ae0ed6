"""Links merged into bodies, and bodies grouped into mechanisms."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from robosim.description import Joint, JointType
from robosim.description.topology import between, lineage
from robosim.model.core import mocaps_of
from robosim.robot import Robot
from robosim.spatial import IDENTITY, Array, inverse, rotation_about, rotation_with_z, transform
from robosim.tables.pools import BLANK

# The rotations whose z is x, y and z, and whose other axes follow in order.
CYCLED_AXES = [np.roll(np.eye(3), shift, axis=0) for shift in (1, 2, 0)]


@dataclass(frozen=True, eq=False)
class Tree:
    """Bodies in the order of their mechanisms, each depth first. Lists by link end with an entry for the world.

    Topology, types, axes, frames and limits come from `robot.shape`; `joints` give indices, springs and losses.
    """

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

    def row_of_link(self, link: int) -> int:
        """Return the `Body` row that a link moves with. Those of mocap links come after all that have joints."""
        body, mocap = self.body_of_link[link], int(mocaps_of(self.robot).mocap_of_link[link])
        return len(self.joints) + mocap if body == BLANK and mocap >= 0 else body

    def mocap_of_row(self, row: int) -> int:
        return row - len(self.joints) if row >= len(self.joints) else BLANK

    def dofs_above(self, body: int) -> set[int]:
        ancestors = lineage(self.parents, body) if body < len(self.joints) else ()
        return {dof for ancestor in ancestors for dof in self.dofs_of(ancestor)}

    def dofs_of(self, body: int) -> range:
        return range(self.first_dofs[body], self.first_dofs[body + 1])

    def type_of(self, joint: Joint) -> JointType:
        return self.robot.shape.joint_types[joint.index]

    def loop(self, first_link: int, second_link: int) -> list[int]:
        """Return the bodies whose joints lie between two links."""
        return between(self.parents, self.body_of_link[first_link], self.body_of_link[second_link])


def tree_of(robot: Robot, ties: Iterable[Iterable[int]] | None) -> Tree:
    """Group the trees of the links in each tie into one mechanism. With None, all trees are one."""
    shape, link_parents = robot.shape, robot.shape.parents.tolist()
    moves = [dofs.translations + dofs.rotations > 0 for dofs in shape.dof_info]
    moving = list(compress(robot.joints, moves))
    root_of = [BLANK] * (len(robot.links) + 1)
    for link, parent in enumerate(link_parents):
        root_of[link] = root_of[parent] if root_of[parent] != BLANK or not moves[link] else link
    leader = _leaders(root_of, ties) if ties is not None else dict.fromkeys(root_of, 0)
    moving.sort(key=lambda joint: leader[root_of[joint.index]])
    starts = np.unique([leader[root_of[joint.index]] for joint in moving], return_index=True)[1].tolist()
    mechanisms = list(map(range, starts, [*starts[1:], len(moving)])) or [range(0)] * (ties is None)

    body_at = {joint.index: body for body, joint in enumerate(moving)}
    body_of_link, body_from_link = [BLANK] * len(root_of), np.tile(IDENTITY, (len(root_of), 1, 1))
    placements: list[Array] = [IDENTITY] * len(moving)
    for link, parent in enumerate(link_parents):
        kind, reference = shape.joint_types[link], robot.joints[link].reference
        X_PJ, X_JL = body_from_link[parent] @ shape.parent_link_from_joint[link], shape.joint_from_child_link[link]
        body_of_link[link] = body = body_at.get(link, body_of_link[parent])
        if kind is JointType.FIXED:
            body_from_link[link] = X_PJ @ X_JL
        elif kind is not JointType.FREE:
            placements[body] = _placement(kind, shape.joint_axes[link], reference, X_PJ)
            body_from_link[link] = inverse(placements[body] @ _motion(kind, reference)) @ X_PJ @ X_JL
    parents = [body_of_link[link_parents[joint.index]] for joint in moving]
    return Tree(robot, moving, parents, placements, mechanisms, body_of_link, body_from_link)


def _placement(kind: JointType, axis: Array, reference: float, X_PJ: Array) -> Array:
    """Return a body's pose in its parent when its `q` is zero. For a hinge, any frame on the axis will do."""
    if kind is JointType.SPHERICAL:
        return X_PJ
    X_PB = X_PJ @ transform(rotation_with_z(axis))
    if kind is JointType.PRISMATIC:
        return X_PB @ inverse(_motion(kind, reference))
    cycled = CYCLED_AXES[np.argmax(X_PB[:3, 2])]
    return transform(cycled, X_PB[:3, 3]) if np.abs(X_PB[:3, 2] - cycled[:, 2]).max() < 1e-15 else X_PB


def _motion(kind: JointType, position: float) -> Array:
    if not position or kind is JointType.SPHERICAL:
        return IDENTITY
    if kind is JointType.PRISMATIC:
        return transform(position=(0.0, 0.0, position))
    return transform(rotation_about((0.0, 0.0, 1.0), position))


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
