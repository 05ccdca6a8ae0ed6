"""Finding the limbs that mirror each other, by their names and by where their joints lie at rest.

A mirror with normal n takes a point p to p − 2 (n · (p − c)) n. It takes a slide's axis a to M a, where M = 1 − 2 n nᵀ,
but a hinge's to −M a, since it reverses the sense of a turn. All is compared in the world, not in link frames.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from robosim.description import Joint, JointType, Link
from robosim.spatial import Array, inverse, transform, transform_points
from robosim.validation.rules.similar_names import are_opposite, sideless
from robosim.validation.rules.subject import ONE_AXIS, Subject

_PARALLEL = np.cos(np.radians(3))
_MOST_BRANCHES = 16  # More joints on one body than this are a tray of parts, and are paired by name alone.


class Twin(NamedTuple):
    """Two joints, and the `mirror` (4×4) that takes the first one's link to the second's.

    `sign` is 1 if equal positions are mirror images, −1 if opposite ones are, and 0 if the axes are not mirrored.
    `offset` is how far the second axis lies from its place, in m. `is_whole` says that they carry the same joints.
    """

    first: Joint
    second: Joint
    mirror: Array
    sign: int
    offset: float
    is_whole: bool

    @property
    def is_in_place(self) -> bool:
        """Whether the second axis is the mirror image of the first."""
        return bool(self.sign) and not self.offset


class Limbs(NamedTuple):
    """Two limbs that may be mirror images, joint by joint from the body outward."""

    twins: tuple[Twin, ...]
    is_named: bool


class Skeleton:
    """A robot's one-axis joints at rest, grouped under the rigid bodies that carry them."""

    def __init__(self, subject: Subject, poses: Array) -> None:
        self._subject, self.poses = subject, poses
        self._below: dict[int, list[Joint]] = defaultdict(list)
        self._points: dict[Joint, Array] = {}
        self._axes: dict[Joint, Array] = {}
        for joint, parent in zip(subject.tree, subject.parents, strict=True):
            if joint.type in (*ONE_AXIS, JointType.SPHERICAL):
                self._below[subject.body_of[parent] if parent >= 0 else -1].append(joint)
                X_WJ = poses[joint.index] @ inverse(joint.joint_from_child_link)
                self._points[joint], self._axes[joint] = X_WJ[:3, 3], X_WJ[:3, :3] @ joint.axis

    def candidates(self) -> Iterator[list[Limbs]]:
        """Yield, for each two limbs on one body that may be twins, their readings in the mirrors that fit best."""
        for body, joints in list(self._below.items()):
            named = self._named_pairs(joints)
            taken = {joint for pair in named for joint in pair}
            rest = [joint for joint in joints if joint not in taken] if len(joints) <= _MOST_BRANCHES else []
            for first, second in (*named, *combinations(rest, 2)):
                if first.type is second.type and (readings := self._readings(body, first, second, first in taken)):
                    yield readings

    def links_of(self, twin: Twin) -> list[tuple[Link, Link]]:
        """Return the links that two joints move, and those fixed to them that have opposite names."""
        (one, *ours), (other, *theirs) = (self._subject.bodies[joint.index] for joint in (twin.first, twin.second))
        return [(one, other), *((a, b) for a in ours for b in theirs if are_opposite(a.name, b.name))]

    def _named_pairs(self, joints: list[Joint]) -> list[tuple[Joint, Joint]]:
        """Pair by the last side in a name, so that `left_hand_left_finger` stays in its hand."""
        pairs: list[tuple[Joint, Joint]] = []
        taken: set[Joint] = set()
        for names in ([joint.name for joint in joints], [str(joint.child) for joint in joints]):
            waiting: dict[tuple[tuple[str, ...], str], Joint] = {}
            for joint, name in zip(joints, names, strict=True):
                for words, side in sorted(sideless(name), reverse=True):
                    other = waiting.get((words, "r" if side == "l" else "l"))
                    if other is not None and not {joint, other} & taken:
                        pairs.append((other, joint))
                        taken |= {joint, other}
                    waiting[words, side] = joint
        return pairs

    def _readings(self, body: int, first: Joint, second: Joint, is_named: bool) -> list[Limbs]:
        frames = [self.poses[max(link, 0)] for link in {body, self._subject.parents[first.index]}]
        apart, middle = self._points[first] - self._points[second], (self._points[first] + self._points[second]) / 2
        mirrors = [_reflection(normal, middle) for frame in frames for normal in frame[:3, :3].T]
        if is_named and np.linalg.norm(apart) > 1e-3:
            mirrors.append(_reflection(apart / np.linalg.norm(apart), middle))
        elif not is_named:  # With no names to go by, only a plane of the body's own frame will do.
            mirrors = [_reflection(normal, frame[:3, 3]) for frame in frames for normal in frame[:3, :3].T]
            mirrors = [mirror for mirror in mirrors if self._gap(first, second, mirror) < 0.01 * np.linalg.norm(apart)]
        readings = [Limbs(tuple(self._twins(first, second, mirror)), is_named) for mirror in mirrors]
        fits = [sum(twin.is_in_place for twin in limbs.twins) for limbs in readings]
        return [limbs for limbs, fit in zip(readings, fits, strict=True) if fit == max(fits) > 0]

    def _twins(self, first: Joint, second: Joint, mirror: Array) -> Iterator[Twin]:
        pending = [(first, second, mirror, float(np.linalg.norm(self._points[first] - self._points[second])))]
        while pending:
            first, second, mirror, reach = pending.pop()
            axis, turns = self._axes[second], first.type is JointType.REVOLUTE
            alignment = (-1 if turns else 1) * (mirror[:3, :3] @ self._axes[first]) @ axis if axis.any() else 1.0
            miss = self._points[second] - transform_points(mirror, self._points[first])
            miss = miss - (miss @ axis) * axis  # A joint may be drawn anywhere along its axis.
            is_off = np.linalg.norm(miss) > 0.01 * self._subject.skeleton_size + 0.05 * reach + 1e-4
            if is_off:  # What it carries is then measured from where it is.
                mirror = transform(position=miss) @ mirror
            below = self._paired(self._below.get(first.index, []), self._below.get(second.index, []), mirror)
            is_whole = all(len(self._below.get(joint.index, [])) == len(below) for joint in (first, second))
            sign = int(np.sign(alignment)) if abs(alignment) > _PARALLEL else 0
            yield Twin(first, second, mirror, sign, float(np.linalg.norm(miss)) if is_off else 0.0, is_whole)
            for one, other in reversed(below):
                pending.append((one, other, mirror, float(np.linalg.norm(self._points[one] - self._points[first]))))

    def _paired(self, ours: list[Joint], theirs: list[Joint], mirror: Array) -> list[tuple[Joint, Joint]]:
        """Pair the joints on two mirrored bodies: by place, and where that leaves a choice, by name."""
        if len(ours) != len(theirs) or len(ours) > _MOST_BRANCHES:
            return []
        options = sorted(
            ((a, b) for a in ours for b in theirs if a.type is b.type),
            key=lambda pair: (
                round(self._gap(pair[0], pair[1], mirror), 3),
                not are_opposite(pair[0].name, pair[1].name),
            ),
        )
        pairs: dict[Joint, Joint] = {}
        for one, other in options:
            if one not in pairs and other not in pairs.values():
                pairs[one] = other
        return list(pairs.items())

    def _gap(self, first: Joint, second: Joint, mirror: Array) -> float:
        return float(np.linalg.norm(self._points[second] - transform_points(mirror, self._points[first])))


def _reflection(normal: Array, point: Array) -> Array:
    return transform(np.eye(3) - 2 * np.outer(normal, normal), 2 * (normal @ point) * normal)
