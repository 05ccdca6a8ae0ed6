"""The rule about ranges that the robot's own body cuts in two."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from robosim.description import Joint, JointType
from robosim.description.phrases import range_of, span
from robosim.description.registry import Aspect, Family, Problem
from robosim.description.topology import between
from robosim.diagnostics import Severity
from robosim.spatial import Array
from robosim.validation.rules.interference import Interference, Pair
from robosim.validation.rules.subject import Subject, place

rules = Family[Subject]()

_STEP = math.radians(7.5)
_NARROWEST = 3.5  # rad. A range must be wide to lead into a link and out at its other side.
_DEEP = 0.003  # m
_POSES = 48
_MOST_BETWEEN = 3  # With more joints between two links, some pose parts them.
_MOST_LINKS = 300


@rules.rule("LIM033", Severity.WARNING, once=True)
def range_cut_by_collision(subject: Subject) -> Iterator[Problem]:
    """Part of a joint's range is in self-collision whatever the other joints do, and there is free range beyond it.

    The arm cannot get from one side to the other. Inverse kinematics still returns goals there, and the planner
    fails on them, seemingly at random. An elbow that folds onto the shoulder is the usual case. Poses are sampled,
    and links that are neighbours or touch at rest do not count, as in MoveIt. Legs and fingers are seldom planned for,
    so a joint with a mirror image gets a note. MJCF, and robots of more than 300 links, are not examined.

        Bad:  <joint name="elbow" ...> <limit lower="-6.28" upper="6.28" .../>
        Good: <joint name="elbow" ...> <limit lower="-3.14" upper="3.14" .../>
    """
    wide = [joint for joint in subject.tree if len(subject.links) <= _MOST_LINKS and _is_wide(subject, joint)]
    if subject.robot is None or subject.reading.format == "mjcf" or subject.is_partial or not wide:
        return
    interference = Interference(subject, subject.robot)
    for joint in wide if interference.links else ():
        angles = np.linspace(joint.lower, joint.upper, 1 + math.ceil((joint.upper - joint.lower) / _STEP))
        swept = interference.poses(_with(np.tile(interference.home, (len(angles), 1)), joint, angles))
        pairs = _pairs_across(subject, interference, joint, swept)
        hits = [interference.depths(pair, swept, is_rough=True) > _DEEP for pair in pairs]
        free = np.flatnonzero(~np.reshape(hits, (-1, len(angles))).any(axis=0))
        middles = [(angles[low] + angles[high]) / 2 for low, high in pairwise(free) if high > low + 1]
        walls = [
            (angle, pair)
            for angle in middles
            if (pair := _always_colliding(interference, pairs, _with(interference.samples(_POSES), joint, angle)))
        ]
        if walls:
            home = interference.home[joint.q_index]
            lower = max((angle for angle, _ in walls if angle < home), default=joint.lower)
            upper = min((angle for angle, _ in walls if angle > home), default=joint.upper)
            angle, (first, second) = min(walls, key=lambda wall: abs(wall[0] - home))
            message = (
                f"joint {joint.name!r}: near {angle:.3g} rad the robot collides with itself in every pose, as with "
                f"{first.name!r} and {second.name!r}, which cuts the range {range_of(joint)} into islands"
            )
            hint = f"narrow it to within {span(round(lower, 2), round(upper, 2))}"
            is_limb = joint.name in subject.mirrors
            yield Problem(place(joint, "limit"), joint.name, message, hint, Aspect.RANGE, is_note=is_limb)


def _is_wide(subject: Subject, joint: Joint) -> bool:
    is_alone = joint.name not in subject.followers and joint.name not in subject.on_loops
    is_wide = joint.type is JointType.REVOLUTE and _NARROWEST < joint.upper - joint.lower < 26
    return is_wide and is_alone and subject.range_is_trusted(joint)


def _with(q: Array, joint: Joint, angles: Array) -> Array:
    q[:, joint.q_index] = angles
    return q


def _pairs_across(subject: Subject, interference: Interference, joint: Joint, swept: Array) -> list[Pair]:
    """Return the pairs of links that this joint may bring together, and few others can part."""

    def is_close(first: int, second: int) -> bool:
        return sum(subject.tree[index].nv for index in between(subject.parents, first, second)) <= _MOST_BETWEEN

    carried = range(joint.index, subject.subtree_ends[joint.index])
    close = [link for link in interference.links if is_close(link.index, joint.index)]
    before, after = ([link for link in close if (link.index in carried) == side] for side in (False, True))
    pairs = (pair for pair in interference.near(before, after, swept) if is_close(pair[0].index, pair[1].index))
    return [pair for pair in pairs if interference.depths(pair, interference.at_home, is_rough=True)[0] <= _DEEP]


def _always_colliding(interference: Interference, pairs: Sequence[Pair], q: Array) -> Pair | None:
    """Return the pair that collides most often, if some pair does in each of these poses."""
    poses = interference.poses(q)
    for is_rough in (True, False):
        hits = np.array([interference.depths(pair, poses, is_rough) > _DEEP for pair in pairs])
        if not hits.any(axis=0).all():
            return None
    return pairs[int(hits.sum(axis=1).argmax())]
