"""`ArticulatedShapeInfo`: the topology and frames of a robot, as read-only arrays."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import field
from enum import Enum
from itertools import accumulate
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robosim.description import CycleKind, Joint, JointType, Link
from robosim.schema import record
from robosim.spatial import Array, frozen, transform

_Word = TypeVar("_Word", bound=Enum)
_FREEDOMS = {
    JointType.FREE: (3, 3),
    JointType.REVOLUTE: (0, 1),
    JointType.PRISMATIC: (1, 0),
    JointType.SPHERICAL: (0, 3),
    JointType.FIXED: (0, 0),
    JointType.CYCLE: (0, 0),
}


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


@record(eq=False)
class ArticulatedShapeInfo:
    """L links in depth-first order and L + C joints: joint i < L is link i's, joint L + c is cycle c's.

    `parents` (L) has −1 for the world. `root_from_links_at_rest` is L×4×4, `parent_link_from_joint` and
    `joint_from_child_link` are (L + C)×4×4, in m. `joint_axes`, `joint_min_limits` and `joint_max_limits` are
    (L + C)×3. A one-axis joint's limits are the scalar limit, in rad or m, times its axis; a spherical joint has one
    a component. Both limit arrays are empty when nothing is limited. `joint_references` (L + C) has each
    one-axis joint's position in the rest pose, which is MJCF's `ref`; it is empty when all are zero.

    The simulation takes its topology, frames and limits from this record. `Robot.from_shape` makes a robot of one.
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
    joint_references: Array = field(default_factory=lambda: frozen(()))

    @classmethod
    def build(
        cls,
        *,
        link_names: Iterable[str],
        parents: ArrayLike,
        joint_names: Iterable[str],
        joint_types: Iterable[JointType | str],
        joint_axes: ArrayLike,
        parent_link_from_joint: ArrayLike,
        joint_from_child_link: ArrayLike | None = None,
        joint_min_limits: ArrayLike = (),
        joint_max_limits: ArrayLike = (),
        cycles: Iterable[tuple[int, int, CycleKind | str]] = (),
        joint_references: ArrayLike = (),
    ) -> "ArticulatedShapeInfo":
        """Return the record with these fields, and with `root_from_links_at_rest` and `dof_info` worked out.

        Types and kinds may be their words, such as "revolute" and "hinge". Frames that do not turn may be given as
        positions, (L + C)×3. By default each link's frame is its joint's. A wrong length raises `ValueError`.
        """
        links, joints = tuple(link_names), tuple(joint_names)
        types = tuple(_member(JointType, word) for word in joint_types)
        closures = tuple(Cycle(parent, child, _member(CycleKind, kind)) for parent, child, kind in cycles)
        count, given = len(links) + len(closures), _rows("parents", parents, len(links))
        if len(joints) != count or [t is JointType.CYCLE for t in types] != [i >= len(links) for i in range(count)]:
            raise ValueError(
                f"joint_names and joint_types take a joint for each of the {len(links)} links, "
                f'and then one of the type "cycle" for each of the {len(closures)} cycles'
            )
        if not ((given >= -1) & (given < np.arange(len(links))) & (given == given.round())).all():
            raise ValueError("parents takes, for each link, the index of an earlier link, or −1 for the world")
        above = given.astype(np.int64)
        above.flags.writeable = False
        before = _frames("parent_link_from_joint", parent_link_from_joint, count)
        after = np.zeros((count, 3)) if joint_from_child_link is None else joint_from_child_link
        after = _frames("joint_from_child_link", after, count)
        limited = count if np.size(joint_min_limits) or np.size(joint_max_limits) else 0
        offsets = accumulate((sum(_FREEDOMS[kind]) for kind in types), initial=0)
        return cls(
            links,
            above,
            frozen(composed(above, (before @ after)[: len(links)])),
            joints,
            types,
            _rows("joint_axes", joint_axes, count, 3),
            before,
            after,
            _rows("joint_min_limits", joint_min_limits, limited, 3),
            _rows("joint_max_limits", joint_max_limits, limited, 3),
            tuple(DofInfo(offset, *_FREEDOMS[kind]) for offset, kind in zip(offsets, types, strict=False)),
            closures,
            _rows("joint_references", joint_references, count if np.size(joint_references) else 0),
        )


def shape_info(links: Sequence[Link], joints: Sequence[Joint]) -> ArticulatedShapeInfo:
    """Return the record of links and joints that are already in index order."""
    index: dict[str | None, int] = {None: -1} | {link.name: link.index for link in links}
    is_limited = any(joint.lower != -np.inf or joint.upper != np.inf for joint in joints)
    limits = np.reshape([limit_vectors(j.axis, j.lower, j.upper) for j in joints] if is_limited else [], (-1, 2, 3))
    references = [joint.reference * (joint.nv == 1) for joint in joints]
    return ArticulatedShapeInfo.build(
        link_names=[link.name for link in links],
        parents=[index[joint.parent] for joint in joints[: len(links)]],
        joint_names=[joint.name for joint in joints],
        joint_types=[joint.type for joint in joints],
        joint_axes=[joint.axis for joint in joints],
        parent_link_from_joint=[joint.parent_link_from_joint for joint in joints],
        joint_from_child_link=[joint.joint_from_child_link for joint in joints],
        joint_min_limits=limits[:, 0],
        joint_max_limits=limits[:, 1],
        cycles=[(index[j.parent], index[j.child], j.cycle_kind) for j in joints if j.cycle_kind],
        joint_references=references if any(references) else (),
    )


def composed(parents: NDArray[np.int64], poses: Array) -> Array:
    """Turn each link's pose in its parent (…×L×4×4) into its pose in the world, in place."""
    for child, parent in enumerate(parents.tolist()):
        if parent >= 0:
            poses[..., child, :, :] = poses[..., parent, :, :] @ poses[..., child, :, :]
    return poses


def cycle_of(shape: ArticulatedShapeInfo, joint: int) -> Cycle:
    return shape.cycles[joint - len(shape.link_names)]


def limits_of(shape: ArticulatedShapeInfo, joint: int) -> tuple[float, float]:
    """Return a joint's lower and upper limit, along its axis if it has one."""
    if not len(shape.joint_min_limits):
        return -np.inf, np.inf
    component = int(np.abs(shape.joint_axes[joint]).argmax())
    rows = shape.joint_axes, shape.joint_min_limits, shape.joint_max_limits
    part, lower, upper = (float(row[joint, component]) for row in rows)
    return (lower / part, upper / part) if part else (lower, upper)


def limit_vectors(axis: Array, lower: float, upper: float) -> list[list[float]]:
    """Return a joint's rows of `joint_min_limits` and `joint_max_limits`."""
    if any(parts := axis.tolist()):
        return [[limit * part if part else 0.0 for part in parts] for limit in (lower, upper)]
    return [[-upper] * 3, [upper] * 3]


def _member(kind: type[_Word], word: _Word | str) -> _Word:
    try:
        return word if isinstance(word, kind) else kind(word)
    except ValueError:
        raise ValueError(f"a {kind.__name__} is one of {', '.join(k.value for k in kind)}, not {word!r}") from None


def _rows(name: str, values: ArrayLike, *shape: int) -> Array:
    with suppress(TypeError, ValueError):
        if (array := frozen(values)).shape == shape or not (array.size or shape[0]):
            return array.reshape(shape)
    raise ValueError(f"{name} takes {'×'.join(map(str, shape))} numbers")


def _frames(name: str, values: ArrayLike, count: int) -> Array:
    with suppress(ValueError):
        return _rows(name, values, count, 4, 4)
    positions = _rows(f"{name} takes {count}×4×4 numbers or, as positions,", values, count, 3)
    return frozen([transform(position=position) for position in positions])
