"""The rule that holds effort limits against the robot's own weight."""

import math
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from robosim.description import Joint, JointType
from robosim.description.phrases import effort_unit, suggestion
from robosim.description.registry import Aspect, Family, Problem
from robosim.description.topology import lineage
from robosim.diagnostics import Severity
from robosim.spatial import Array
from robosim.validation.rules.statics import Statics
from robosim.validation.rules.subject import Subject, place

rules = Family[Subject]()

_SAMPLES = 128
_CLIMBS = 12
_TRIES_A_CLIMB = 24
_CLIMBING_BUDGET = 2500  # Joints that get a climb, times the robot's links.
_MOST_TRIMMED = 256
_MOST_NAMED = 40


@rules.rule("CFG003", Severity.ERROR)
def payload_on_unknown_link(subject: Subject) -> Iterator[Problem]:
    """A payload is given for a link that the robot does not have.

    The effort limits were checked without it.
    """
    names = [link.name for link in subject.description.links]
    for name in subject.payloads:
        if name not in names:
            hint = suggestion(name, names, "`robosim load` lists the links")
            yield Problem(subject.description.source, None, f"there is no link {name!r} to carry a payload", hint)


@rules.rule("PHY003", Severity.WARNING)
def too_weak_for_gravity(subject: Subject) -> Iterator[Problem]:
    """Somewhere within the limits, a joint's effort limit cannot hold the robot against gravity.

    The finding gives the worst pose found and the effort that it takes. `--payload LINK=KG` adds a mass at a
    link's origin. Springs and gravity compensation help, and mimic joints add their load. In MJCF, the limit is what
    the joint's actuators can give. A floating base is held at rest, and joints on loops are not examined.
    A robot that floats or has mirrored limbs is not built to hold every pose, and may have counterweights: without
    a payload it gets a note, unless it needs four times the limit.

        Bad:  <limit lower="-1.6" upper="1.6" effort="12" velocity="2"/>
        Good: <limit lower="-1.6" upper="1.6" effort="80" velocity="2"/>
    """
    misweighed = [link.index for link in subject.links if subject.doubts.cover(link.name, Aspect.MASS)]
    ancestors = {above for link in misweighed if subject.links[link].mass for above in lineage(subject.parents, link)}
    rated = [joint for joint in subject.tree if joint.index not in ancestors and _is_rated(subject, joint)]
    if subject.robot is None or not rated:
        return
    statics = Statics(subject.robot, subject.payloads)
    bounds = statics.effort_bounds()
    suspects = [joint for joint in rated if not bounds[joint.index] <= min(map(abs, subject.effort_range(joint)))]
    if not suspects:
        return
    search = _Search(subject, statics, suspects)
    twins = [name for name in subject.mirrors if name not in subject.followers and subject.carries_a_joint(name)]
    has_limbs = len(twins) >= 4 or any(joint.type is JointType.FREE for joint in subject.tree[:1])
    for joint, pose, effort in search.overloads():
        limit, unit = abs(subject.effort_range(joint)[effort > 0]), effort_unit(joint)
        load = "the robot and its payload" if subject.payloads else "the robot"
        message = (
            f"joint {joint.name!r} needs {abs(effort):.4g} {unit} to hold {load} {_in_words(subject, joint, pose)}"
        )
        hint = f"raise the limit above {abs(effort):.4g} {unit}, narrow the ranges, or check the masses"
        message += f", but its effort limit is {limit:.4g} {unit}"
        is_note = has_limbs and not subject.payloads and abs(effort) < 4 * limit
        yield Problem(place(joint, "limit"), joint.name, message, hint, Aspect.EFFORT, is_note=is_note)


def _is_rated(subject: Subject, joint: Joint) -> bool:
    is_unlimited = subject.effort_range(joint) == (-math.inf, math.inf)
    return _moves_alone(subject, joint) and not is_unlimited and not subject.doubts.cover(joint.name, Aspect.EFFORT)


def _moves_alone(subject: Subject, joint: Joint) -> bool:
    return joint.nv == 1 and joint.name not in subject.followers and joint.name not in subject.on_loops


class _Search:
    """A seeded search of the joint ranges: random poses first, then a climb from the worst for each joint."""

    def __init__(self, subject: Subject, statics: Statics, suspects: list[Joint]) -> None:
        self._statics, self._suspects = statics, suspects
        self._columns = np.array([joint.index for joint in suspects])
        self._least, self._most = np.array([subject.effort_range(joint) for joint in suspects]).T
        self._lower, self._upper = np.array([_searched_range(subject, joint) for joint in statics.joints]).T
        self._home = np.clip(statics.rest, self._lower, self._upper)

    def overloads(self) -> Iterator[tuple[Joint, Array, float]]:
        """Yield each suspect that some pose overloads, with the worst such pose found and the effort in it."""
        random = np.random.default_rng(0)
        poses = np.vstack([self._home, random.uniform(*self._box, (_SAMPLES, len(self._home)))])
        strain = self._strain(poses)
        worst, chosen = strain.max(axis=0), strain.argmax(axis=0)
        nearest_the_limit = np.argsort(np.abs(worst))[: max(1, _CLIMBING_BUDGET // len(self._home))]
        climbers = [int(suspect) for suspect in nearest_the_limit if worst[suspect] > -0.45]
        if climbers:
            climbed = self._climb(poses[chosen[climbers]], climbers, random)
            worst[climbers] = self._strain(climbed)[np.arange(len(climbers)), climbers]
            chosen[climbers] = len(poses) + np.arange(len(climbers))
            trimmed = [
                self._trimmed(pose, s) if worst[s] > 0 else pose for pose, s in zip(climbed, climbers, strict=True)
            ]
            poses = np.vstack([poses, trimmed])
        overloaded = np.flatnonzero(worst > 1e-3)
        efforts = self._statics.efforts(poses) if len(overloaded) else poses
        for suspect in overloaded:
            joint = self._suspects[suspect]
            yield joint, poses[chosen[suspect]], float(efforts[chosen[suspect], joint.index])

    def _strain(self, poses: Array) -> Array:
        """Return by what share of its limit each suspect's effort exceeds it (n×suspects); negative within it."""
        efforts = self._statics.efforts(poses)[:, self._columns]
        limits = np.abs(np.where(efforts > 0, self._most, self._least))
        return np.asarray(np.abs(efforts) / np.maximum(limits, 1e-6) - 1)

    def _climb(self, poses: Array, climbers: list[int], random: np.random.Generator) -> Array:
        each = np.arange(len(climbers))
        for climb in range(_CLIMBS):
            steps = random.normal(size=(len(climbers), _TRIES_A_CLIMB, len(self._home)))
            steps *= random.random(steps.shape) < 0.5  # Steps in few joints succeed more often near the top.
            steps[:, 0] = 0
            tries = np.clip(poses[:, None] + 0.3 * 0.7**climb * (self._upper - self._lower) * steps, *self._box)
            strain = self._strain(tries.reshape(-1, len(self._home))).reshape(len(climbers), _TRIES_A_CLIMB, -1)
            poses = tries[each, strain[each, :, climbers].argmax(axis=1)]
        return poses

    def _trimmed(self, pose: Array, suspect: int) -> Array:
        """Return the pose rounded, with the joints that make no difference put back to rest."""
        moved = np.flatnonzero(pose != self._home)
        if len(moved) > _MOST_TRIMMED:
            return pose
        tries = np.tile(pose, (len(moved) + 1, 1))
        tries[np.arange(len(moved)), moved] = self._home[moved]
        strain = self._strain(tries)[:, suspect] + 1
        idle = moved[strain[:-1] > strain[-1] * (1 - 1e-3)]
        simple = np.clip(pose.round(3), *self._box)
        simple[idle] = self._home[idle]
        return simple if self._strain(simple[None])[0, suspect] + 1 > max(1.001, 0.99 * strain[-1]) else pose

    @property
    def _box(self) -> tuple[Array, Array]:
        return self._lower, self._upper


def _searched_range(subject: Subject, joint: Joint) -> tuple[float, float]:
    rest = joint.reference
    if not _moves_alone(subject, joint):
        return rest, rest
    if not subject.range_is_trusted(joint) and not joint.upper - joint.lower > 999:
        return (min(max(rest, joint.lower), joint.upper),) * 2 if joint.lower < joint.upper else (rest, rest)
    if joint.type is JointType.PRISMATIC:
        return (joint.lower, joint.upper) if joint.upper - joint.lower <= 999 else (rest, rest)
    if joint.upper - joint.lower <= math.tau:
        return joint.lower, joint.upper
    start = min(max(rest - math.pi, joint.lower), joint.upper - math.tau)
    return start, start + math.tau


def _in_words(subject: Subject, joint: Joint, pose: Array) -> str:
    """Name the joints that are not at rest, among those that carry this one or that it carries."""
    ancestors = list(islice(lineage(subject.parents, joint.index), _MOST_NAMED + 1))[:0:-1]
    involved = chain(ancestors, range(joint.index, subject.subtree_ends[joint.index]))
    moved = (f"{subject.tree[i].name}={pose[i]:.4g}" for i in involved if pose[i] != subject.tree[i].reference)
    named = list(islice(moved, _MOST_NAMED + 1))
    return f"at {', '.join(named[:_MOST_NAMED])}{', ...' * (len(named) > _MOST_NAMED)}" if named else "at rest"
