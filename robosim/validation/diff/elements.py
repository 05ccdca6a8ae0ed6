"""The numbers on links, joints, mimics, tendons and actuators."""

import math

import numpy as np
from numpy.polynomial import Polynomial

from robosim.description import Joint, JointType, Link
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.validation.diff.matching import JointPairs, with_extras_merged
from robosim.validation.diff.records import Differences
from robosim.validation.diff.shapes import compare_shapes
from robosim.validation.rules.efforts import actuator_efforts, effort_range

_RATINGS = ("velocity", "effort", "acceleration", "deceleration", "jerk")
_JOINT_POSITIONS = {"lower": "lower limit", "upper": "upper limit", "reference": "rest position"}
_JOINT_NUMBERS = ("damping", "friction", "armature", "stiffness")
_TENDON_NUMBERS = ("lower", "upper", "stiffness", "damping", "friction", "spring_range", "actuator_range")
_ACTUATOR_NUMBERS = ("gear", "gain", "bias", "time_constant", "control_range", "force_range", "activation_range")


def compare_joints(a: Robot, b: Robot, pairs: JointPairs, found: Differences) -> None:
    """Note how the moving joints differ."""
    paired = {joint for pair in pairs for joint in pair}
    list(found.shared("joint", *({j.name: j for j in r.joints if j.nv and j not in paired} for r in (a, b))))
    ours, theirs = _ratings(a), _ratings(b)
    limits = [
        limit
        for limit in ours
        if found.both_have(
            f"{limit} limits",
            limit,
            *(min(side[limit].values(), default=math.inf) < math.inf for side in (ours, theirs)),
        )
    ]
    for one, other in pairs:
        if not found.words("joint", one.name, "type", one.type.value, other.type.value):
            _compare_joint(one, other, found)
            for limit in limits:
                found.numbers("joint", one.name, f"{limit} limit", ours[limit][one], theirs[limit][other])


def _ratings(robot: Robot) -> dict[str, dict[Joint, float]]:
    """Return each kind of limit for every joint. Exporters write zero for one that they do not know."""
    driven = actuator_efforts(description_of(robot))
    ratings = {rate: {j: getattr(j, f"{rate}_limit") or math.inf for j in robot.joints} for rate in _RATINGS}
    for joint in robot.joints:
        if joint.nv == 1 and not joint.effort_limit < 0:
            ratings["effort"][joint] = max(map(abs, effort_range(joint, driven)))
    return ratings


def _compare_joint(a: Joint, b: Joint, found: Differences) -> None:
    if a.type is not JointType.FREE:  # A free joint's name is often made up by the reader.
        found.words("joint", a.name, "name", a.name, b.name)
    for key, words in _JOINT_POSITIONS.items():
        found.numbers("joint", a.name, words, getattr(a, key), getattr(b, key), floor=1.0)
    for key in _JOINT_NUMBERS:
        found.numbers("joint", a.name, key, getattr(a, key), getattr(b, key))
    if a.stiffness and b.stiffness:
        found.numbers("joint", a.name, "spring rest", a.spring_rest, b.spring_rest, floor=1.0)


def compare_links(a: Robot, b: Robot, found: Differences) -> None:
    """Note the links and frames that only one robot has, and how the masses and shapes differ."""
    found.numbers("robot", a.name, "total mass", a.mass, b.mass)
    ours, theirs = _frames(a, b), _frames(b, a)
    idle = (_scaffolding(a) - theirs.keys()) | (_scaffolding(b) - ours.keys())
    sides = ({name: link for name, link in frames.items() if name not in idle} for frames in (ours, theirs))
    pairs = list(found.shared("link", *sides))
    for name, one, other in pairs:
        found.numbers("link", name, "mass", one.mass, other.mass, floor=1e-3)
        if one.mass and other.mass:
            found.numbers("link", name, "centre of mass", one.center_of_mass, other.center_of_mass, floor=1.0)
            moments = (link.inertia[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)] for link in (one, other))
            first, second = moments
            found.numbers("link", name, "inertia xx yy zz xy xz yz", first, second, floor=1e-6)
    compare_shapes(pairs, found)


def _frames(robot: Robot, other: Robot) -> dict[str, Link]:
    """A site in one format is a massless link in the other."""
    return {site.name: Link(site.name) for site in robot.sites} | with_extras_merged(robot, other)


def _scaffolding(robot: Robot) -> set[str]:
    """Return the massless links that only carry others: formats need them in different places."""
    carriers = {joint.parent for joint in robot.joints}
    return {link.name for link in robot.links if link.name in carriers and not link.mass}


def compare_actuation(a: Robot, b: Robot, found: Differences) -> None:
    """Note how the mimics, tendons and actuators differ."""
    for name, ours, theirs in found.shared("mimic", *({c.follower: c for c in r.couplings} for r in (a, b))):
        if not found.words("mimic", name, "leader", ours.leader, theirs.leader):
            first, second = (
                Polynomial(c.coefficients)(Polynomial([-c.leader_reference, 1.0])).trim().coef for c in (ours, theirs)
            )
            found.numbers("mimic", name, "offset and multiplier", first, second, floor=1.0)
    for name, one, other in found.shared("tendon", *({t.name: t for t in r.tendons} for r in (a, b))):
        ways = (", ".join(str(shape or site or divisor) for site, shape, divisor in t.path) for t in (one, other))
        found.words("tendon", name, "path", *ways)
        if not found.words("tendon", name, "joints", ", ".join(one.joints), ", ".join(other.joints)):
            _compare_fields("tendon", name, (one, other), ("coefficients", *_TENDON_NUMBERS), found)
    if not found.both_have("actuators", "actuator", bool(a.actuators), bool(b.actuators)):
        return
    for name, x, y in found.shared("actuator", *({act.name: act for act in r.actuators} for r in (a, b))):
        found.words("actuator", name, "target", x.joint or x.tendon or x.site, y.joint or y.tendon or y.site)
        found.words("actuator", name, "activation", x.activation.value, y.activation.value)
        _compare_fields("actuator", name, (x, y), _ACTUATOR_NUMBERS, found)


def _compare_fields(
    kind: str, name: str, pair: tuple[object, object], keys: tuple[str, ...], found: Differences
) -> None:
    for key in keys:
        first, second = (np.asarray(getattr(element, key)) for element in pair)
        found.numbers(kind, name, key.replace("_", " "), first, second)
