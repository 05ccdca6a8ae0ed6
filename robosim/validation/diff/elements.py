"""The numbers on links, joints, mimics, tendons and actuators."""

import math

import numpy as np
from numpy.polynomial import Polynomial

from robosim.description import Joint, JointType, Link
from robosim.robot import Robot
from robosim.validation.diff.records import Differences

JointPairs = list[tuple[Joint, Joint]]

_JOINT_POSITIONS = {"lower": "lower limit", "upper": "upper limit", "reference": "rest position"}
_JOINT_NUMBERS = ("damping", "friction", "armature", "stiffness")
_TENDON_NUMBERS = ("lower", "upper", "stiffness", "damping", "friction", "spring_range", "actuator_range")
_ACTUATOR_NUMBERS = ("gear", "gain", "bias", "time_constant", "control_range", "force_range", "activation_range")


def matched_joints(a: Robot, b: Robot) -> JointPairs:
    """Pair the moving joints by name, and those that are left by the link that they move."""
    ours, theirs = ({joint.name: joint for joint in robot.joints if joint.nv} for robot in (a, b))
    by_child = {joint.child: joint for name, joint in theirs.items() if name not in ours}
    pairs = [(joint, theirs.get(name) or by_child.get(joint.child)) for name, joint in ours.items()]
    return [(joint, other) for joint, other in pairs if other is not None]


def compare_joints(a: Robot, b: Robot, pairs: JointPairs, found: Differences) -> list[str]:
    """Note how the moving joints differ. Return the limits that only one robot states at all."""
    paired = {joint for pair in pairs for joint in pair}
    list(found.shared("joint", *({j.name: j for j in r.joints if j.nv and j not in paired} for r in (a, b))))
    limits, not_compared = [], []
    for limit in ("velocity_limit", "effort_limit"):
        in_a, in_b = (any(_stated(getattr(joint, limit)) < math.inf for joint in robot.joints) for robot in (a, b))
        if in_a == in_b:
            limits.append(limit)
        else:
            not_compared.append(f"{limit.replace('_', ' ')}s, of which the {'second' if in_a else 'first'} has none")
    for ours, theirs in pairs:
        if not found.words("joint", ours.name, "type", ours.type.value, theirs.type.value):
            _compare_joint(ours, theirs, limits, found)
    return not_compared


def _stated(limit: float) -> float:
    return limit or math.inf  # Exporters write zero for a limit that they do not know.


def _compare_joint(a: Joint, b: Joint, limits: list[str], found: Differences) -> None:
    if a.type is not JointType.FREE:  # A free joint's name is often made up by the reader.
        found.words("joint", a.name, "name", a.name, b.name)
    for key, words in _JOINT_POSITIONS.items():
        found.numbers("joint", a.name, words, getattr(a, key), getattr(b, key), floor=1.0)
    for key in limits:
        found.numbers("joint", a.name, key.replace("_", " "), _stated(getattr(a, key)), _stated(getattr(b, key)))
    for key in _JOINT_NUMBERS:
        found.numbers("joint", a.name, key, getattr(a, key), getattr(b, key))
    if a.stiffness and b.stiffness:
        found.numbers("joint", a.name, "spring rest", a.spring_rest, b.spring_rest, floor=1.0)


def compare_links(a: Robot, b: Robot, found: Differences) -> None:
    """Note the links and frames that only one robot has, and how the masses differ."""
    found.numbers("robot", a.name, "total mass", a.mass, b.mass)
    ours, theirs = _frames(a), _frames(b)
    idle = (_scaffolding(a) - theirs.keys()) | (_scaffolding(b) - ours.keys())
    sides = ({name: link for name, link in frames.items() if name not in idle} for frames in (ours, theirs))
    for name, one, other in found.shared("link", *sides):
        found.numbers("link", name, "mass", one.mass, other.mass, floor=1e-3)
        if one.mass and other.mass:
            found.numbers("link", name, "centre of mass", one.center_of_mass, other.center_of_mass, floor=1.0)
            moments = (link.inertia[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)] for link in (one, other))
            first, second = moments
            found.numbers("link", name, "inertia xx yy zz xy xz yz", first, second, floor=1e-6)


def _frames(robot: Robot) -> dict[str, Link]:
    """A site in one format is a massless link in the other."""
    return {site.name: Link(site.name) for site in robot.sites} | {link.name: link for link in robot.links}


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
        if not found.words("tendon", name, "joints", ", ".join(one.joints), ", ".join(other.joints)):
            _compare_fields("tendon", name, (one, other), ("coefficients", *_TENDON_NUMBERS), found)
    for name, x, y in found.shared("actuator", *({act.name: act for act in r.actuators} for r in (a, b))):
        found.words("actuator", name, "target", x.joint or x.tendon, y.joint or y.tendon)
        found.words("actuator", name, "activation", x.activation.value, y.activation.value)
        _compare_fields("actuator", name, (x, y), _ACTUATOR_NUMBERS, found)


def _compare_fields(
    kind: str, name: str, pair: tuple[object, object], keys: tuple[str, ...], found: Differences
) -> None:
    for key in keys:
        first, second = (np.asarray(getattr(element, key)) for element in pair)
        found.numbers(kind, name, key.replace("_", " "), first, second)
