"""A URDF's joints: frames, limits, dynamics and mimics."""

from collections.abc import Mapping
from math import inf

import numpy as np

from robosim.description import Coupling, Joint, JointType, codes
from robosim.description.compound import Split
from robosim.description.markup import Node
from robosim.diagnostics import Finding
from robosim.formats.urdf.reader.origins import Version, read_origin
from robosim.formats.xml.fields import Fields
from robosim.spatial import ZERO_VECTOR, Array, frozen

X_AXIS = (1.0, 0.0, 0.0)
_TYPES = {
    "revolute": JointType.REVOLUTE,
    "continuous": JointType.REVOLUTE,
    "prismatic": JointType.PRISMATIC,
    "fixed": JointType.FIXED,
    "floating": JointType.FREE,
    "planar": JointType.REVOLUTE,  # The two slides are put before it afterwards.
    "spherical": JointType.SPHERICAL,
    "ball": JointType.SPHERICAL,
}
_BOUNDED = ("revolute", "prismatic")
_RATINGS = ("effort", "velocity")
_RATES = ("acceleration", "deceleration", "jerk")


def read_joint(node: Node, findings: list[Finding], version: Version) -> Joint:
    """Return the joint of a <joint> element. A link that it fails to name is ""."""
    fields, name = Fields.named(findings, node)
    word = fields.choice(node, "type", _TYPES, "fixed") if fields.require(node, "type") else "fixed"
    joint_type = _TYPES[word]
    if joint_type is JointType.SPHERICAL and node.tag == "joint":
        hint = "for ROS, use three revolute joints"
        fields.report(codes.EXTENSION, node.source, f"a {word} joint is not standard URDF", hint)
    has_axis = joint_type in (JointType.REVOLUTE, JointType.PRISMATIC)
    limit, dynamics = fields.child(node, "limit"), fields.child(node, "dynamics")
    lower, upper = _range(node, limit, word, fields, version)
    effort, velocity = _ratings(limit, word, fields, version)
    acceleration, deceleration, jerk = _rates(limit if word != "fixed" else None, fields, version)
    soft = fields.child(node, "safety_controller") if word in _BOUNDED else None
    return Joint(
        name,
        joint_type,
        _linked_name(node, "parent", fields),
        _linked_name(node, "child", fields),
        read_origin(node, fields, version),
        axis=read_axis(node, fields) if has_axis else ZERO_VECTOR,
        lower=lower,
        upper=upper,
        velocity_limit=velocity,
        effort_limit=effort,
        soft_lower=fields.number(soft, "soft_lower_limit", -inf, finite=False) if soft else -inf,
        soft_upper=fields.number(soft, "soft_upper_limit", inf, finite=False) if soft else inf,
        damping=fields.number(dynamics, "damping") if dynamics and word != "fixed" else 0.0,
        friction=fields.number(dynamics, "friction") if dynamics and word != "fixed" else 0.0,
        source=node.source,
        sources={child.tag: child.source for child in reversed(node.children)},
        acceleration_limit=acceleration,
        deceleration_limit=deceleration,
        jerk_limit=jerk,
    )


def _linked_name(node: Node, tag: str, fields: Fields) -> str:
    """Return the link that a required child element names."""
    child = fields.child(node, tag, required=True)
    return fields.text(child, "link") if child else ""


def read_axis(node: Node, fields: Fields) -> Array:
    """Return the unit vector (3) in an element's <axis>, which is x if there is none."""
    axis = fields.child(node, "axis")
    if axis is None:
        return frozen(X_AXIS)
    if axis.attributes:
        fields.require(axis, "xyz")
    return fields.axis(axis, "xyz", X_AXIS, should_be_unit=True)


def planar_split(joint: Joint) -> Split:
    """Return the two slides of a planar joint, whose axis is the plane's normal. They and it are right-handed."""
    nearest_axis = int(np.argmax(np.abs(joint.axis)))
    first_index, second_index = (nearest_axis + 1) % 3, (nearest_axis + 2) % 3
    first = np.eye(3)[first_index] - joint.axis * joint.axis[first_index]
    first /= np.linalg.norm(first)
    second = np.cross(joint.axis, first) + 0.0
    return {"xyz"[first_index]: first.tolist(), "xyz"[second_index]: second.tolist()}, JointType.REVOLUTE


def read_mimic(node: Node, joint: Joint, joints: Mapping[str, Joint], findings: list[Finding]) -> Coupling | None:
    """Return the coupling in a joint's <mimic>. `joints` are the file's, by name."""
    fields = Fields(findings, "joint", joint.name)
    mimic = fields.child(node, "mimic")
    if mimic is None:
        return None
    if joint.nv != 1:
        message = f"<mimic> is ignored on a {joint.type.value} joint"
        hint = "remove it, or change the joint's type"
        fields.report(codes.IGNORED_ELEMENT, mimic.source, message, hint, is_note=joint.type is JointType.FIXED)
        return None
    leader, offset = fields.text(mimic, "joint"), fields.number(mimic, "offset")
    if leader and leader not in joints and (meant := _with_own_prefix(leader, joint.name, joints)):
        message = f"it mimics {leader!r}, which is not defined; {meant!r} was taken, as it has this joint's prefix"
        fields.report(codes.TOLERATED_VALUE, mimic.source, message, f'write joint="{meant}"')
        leader = meant
    if leader in joints and joints[leader].type is JointType.FIXED:
        message = f"it mimics the fixed joint {leader!r}, so it is held at {offset:g}"
        fields.report(codes.TOLERATED_VALUE, mimic.source, message, "make it fixed too, or let the leader move")
        return Coupling(joint.name, joint.name, None, (offset,), source=mimic.source)
    return Coupling(
        joint.name, joint.name, leader, (offset, fields.number(mimic, "multiplier", 1.0)), source=mimic.source
    )


def _with_own_prefix(leader: str, follower: str, joints: Mapping[str, Joint]) -> str | None:
    """A macro that prefixes its joints' names often forgets the one in <mimic>."""
    prefixed = {follower[: end + 1] + leader for end, sign in enumerate(follower[:200]) if sign in "_/"}
    found = [name for name in prefixed if name in joints and name != follower]
    return found[0] if len(found) == 1 else None


def _range(node: Node, limit: Node | None, word: str, fields: Fields, version: Version) -> tuple[float, float]:
    if word not in _BOUNDED:
        if limit and word != "fixed":
            _report_ignored_range(limit, word, fields)
        return -inf, inf
    if limit is None or not ("lower" in limit.attributes or "upper" in limit.attributes):
        problem = "has no <limit>" if limit is None else "has no lower and upper limit"
        hint = 'add <limit lower="..." upper="..." effort="..." velocity="..."/>'
        hint += ', or make it type="continuous"' if word == "revolute" else ""
        message = f"this {word} joint {problem}; it was left unlimited, but ROS refuses or locks it"
        fields.report(codes.MISSING_LIMIT, (limit or node).source, message, hint)
        return -inf, inf
    for side in ("lower", "upper"):
        if side not in limit.attributes:
            code = codes.MISSING_LIMIT if version >= (1, 2) else codes.TOLERATED_VALUE
            fields.report(code, limit.source, f"<limit> has no {side}, which was taken as 0", f'add {side}="..."')
    return fields.number(limit, "lower", finite=False), fields.number(limit, "upper", finite=False)


def _report_ignored_range(limit: Node, word: str, fields: Fields) -> None:
    bounds = [Fields([]).number(limit, side, finite=False) for side in ("lower", "upper")]
    # Exporters write zeros, or huge numbers, to say that there is no limit.
    if any(0 < abs(bound) < 1e6 for bound in bounds):
        message = f"the limits {bounds[0]:g} to {bounds[1]:g} are ignored on a {word} joint"
        hint = 'make it type="revolute", or remove them' if word == "continuous" else "remove them"
        # Whole turns each way are how people say that it goes all the way round, and 1 to -1 is how PyBullet does.
        is_endless = word == "continuous" and bounds[0] == -bounds[1] and (bounds[1] > 6.28 or bounds[1] == -1)
        fields.report(codes.IGNORED_LIMIT, limit.source, message, hint, is_note=is_endless)


def _ratings(limit: Node | None, word: str, fields: Fields, version: Version) -> tuple[float, float]:
    """Return the effort and velocity limits."""
    if limit is None or word == "fixed":
        return inf, inf
    absent = [name for name in _RATINGS if name not in limit.attributes]
    if absent and version < (1, 2):
        message = f"<limit> has no {' and no '.join(absent)}; it was left unlimited, but ROS refuses the file"
        hint = "add " + " ".join(f'{name}="..."' for name in absent) + ', or declare <robot version="1.2">'
        fields.report(codes.MISSING_EFFORT_OR_VELOCITY, limit.source, message, hint)
    return fields.number(limit, "effort", inf, finite=False), fields.number(limit, "velocity", inf, finite=False)


def _rates(limit: Node | None, fields: Fields, version: Version) -> tuple[float, float, float]:
    """Return the limits on acceleration, deceleration and jerk. They change no motion, so no fault stops a load."""
    if limit is None or limit.attributes.keys().isdisjoint(_RATES):
        return inf, inf, inf
    if version < (1, 2):
        message = "limits on acceleration and jerk belong to URDF 1.2; they were read, but ROS ignores them here"
        fields.report(codes.EXTENSION, limit.source, message, 'add version="1.2" to <robot>')
    values: dict[str, float] = {}
    for name in filter(limit.attributes.__contains__, _RATES):
        if numbers := Fields([]).sequence(limit, name, range(1, 2), finite=False):
            values[name] = numbers[0]
        else:
            message = f"the {name} limit is no number, and is ignored" + "; ROS refuses the file" * (version >= (1, 2))
            fields.report(codes.TOLERATED_VALUE, limit.source, message, "write a plain number, as in 2.5")
    acceleration = values.get("acceleration", inf)
    return acceleration, values.get("deceleration", acceleration), values.get("jerk", inf)
