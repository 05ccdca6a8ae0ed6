"""`ArticulatedShapeInfo`: the topology and frames of a robot, as read-only arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robosim.description import CycleKind, Joint, JointType, Link
from robosim.spatial import IDENTITY, Array, frozen

_TRANSLATIONS = {JointType.FREE: 3, JointType.PRISMATIC: 1}


class DofInfo(NamedTuple):
    """A joint's first index in `v`, and how many of its velocities are translations and rotations."""

    offset: int
    translations: int
    rotations: int


class Cycle(NamedTuple):
    """The two links that a cycle joint ties together, by index; −1 is the world."""

    parent: int
    child: int
    kind: CycleKind


@dataclass(frozen=True, slots=True, eq=False)
class ArticulatedShapeInfo:
    """L links in depth-first order and L + C joints: joint i < L is link i's, joint L + c is cycle c's.

    `parents` (L) has −1 for the world. `root_from_links_at_rest` is L×4×4, `parent_link_from_joint` and
    `joint_from_child_link` are (L + C)×4×4, in m. `joint_axes`, `joint_min_limits` and `joint_max_limits` are
    (L + C)×3. A one-axis joint's limits are the scalar limit, in rad or m, times its axis; a spherical joint has one
    a component. Both limit arrays are empty when nothing is limited.
    """

    link_names: tuple[str, ...]
    parents: NDArray[np.int64]
    root_from_links_at_rest: Array
    joint_names: tuple[str, ...]
    joint_types: tuple[JointType, ...]
    joint_axes: Array
    parent_link_from_joint: Array
    joint_from_child_link: Array
    joint_min_limits: Array
    joint_max_limits: Array
    dof_info: tuple[DofInfo, ...]
    cycles: tuple[Cycle, ...]


def shape_info(links: Sequence[Link], joints: Sequence[Joint]) -> ArticulatedShapeInfo:
    """Return the record of links and joints that are already in index order."""
    index: dict[str | None, int] = {None: -1} | {link.name: link.index for link in links}
    parents = np.array([index[joint.parent] for joint in joints[: len(links)]], dtype=np.int64)
    parents.flags.writeable = False
    before = frozen([joint.parent_link_from_joint for joint in joints]).reshape(-1, 4, 4)
    after = frozen([joint.joint_from_child_link for joint in joints]).reshape(-1, 4, 4)
    poses = (before @ after)[: len(links)]
    for child, parent in enumerate(parents.tolist()):
        poses[child] = (poses[parent] if parent >= 0 else IDENTITY) @ poses[child]
    limited = [joint for joint in joints if joint.lower != -np.inf or joint.upper != np.inf]
    limits = frozen([_limit_vectors(joint) for joint in joints] if limited else []).reshape(-1, 2, 3)
    return ArticulatedShapeInfo(
        link_names=tuple(link.name for link in links),
        parents=parents,
        root_from_links_at_rest=frozen(poses),
        joint_names=tuple(joint.name for joint in joints),
        joint_types=tuple(joint.type for joint in joints),
        joint_axes=frozen([joint.axis for joint in joints]).reshape(-1, 3),
        parent_link_from_joint=before,
        joint_from_child_link=after,
        joint_min_limits=limits[:, 0],
        joint_max_limits=limits[:, 1],
        dof_info=tuple(_dof_info(joint) for joint in joints),
        cycles=tuple(Cycle(index[j.parent], index[j.child], j.cycle_kind) for j in joints if j.cycle_kind),
    )


def _dof_info(joint: Joint) -> DofInfo:
    translations = _TRANSLATIONS.get(joint.type, 0)
    return DofInfo(joint.v_index, translations, joint.nv - translations)


def _limit_vectors(joint: Joint) -> list[list[float]]:
    axis = joint.axis.tolist()
    if any(axis):
        return [[limit * part if part else 0.0 for part in axis] for limit in (joint.lower, joint.upper)]
    return [[-joint.upper] * 3, [joint.upper] * 3]
