"""<joint>: one or two simple joints, and the couplings on them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from robosim.description import Coupling, Joint, JointType, codes
from robosim.description.linkage import Connection, in_series
from robosim.description.markup import Node
from robosim.description.soundness import undefined_name
from robosim.diagnostics import Finding
from robosim.formats.sdf.reader.frames import Frames, Reference
from robosim.formats.sdf.reader.models import Part
from robosim.formats.sdf.reader.values import truth, values
from robosim.formats.unsupported import Unsupported
from robosim.formats.xml.fields import Fields
from robosim.spatial import IDENTITY, Array, frozen, inverse, rotation_with_z

_TYPES = {
    "revolute": JointType.REVOLUTE,
    "continuous": JointType.REVOLUTE,
    "prismatic": JointType.PRISMATIC,
    "ball": JointType.SPHERICAL,
    "fixed": JointType.FIXED,
    "screw": JointType.REVOLUTE,
    "universal": JointType.REVOLUTE,
    "revolute2": JointType.REVOLUTE,
    "gearbox": JointType.REVOLUTE,
}
_ENDLESS = 1e16
_SECOND = "_axis2"


@dataclass(frozen=True, slots=True)
class JointReader:
    """Reads joints between links at these `poses`. It gathers `couplings`, and the `gearboxes` for later."""

    frames: Frames
    poses: dict[str, Array]
    findings: list[Finding]
    unsupported: Unsupported
    couplings: list[Coupling] = field(default_factory=list)
    gearboxes: list[Part] = field(default_factory=list)

    def connections(self, part: Part) -> Iterator[Connection]:
        """Yield the connection that a joint is, unless it is a gearbox or is at fault."""
        node, scope, frame = part
        fields, faults = Fields(self.findings, "joint", frame.name), len(self.findings)
        word = fields.choice(node, "type", _TYPES, "fixed") if fields.require(node, "type") else "fixed"
        parent, child = self.link(part, "parent"), self.link(part, "child")
        if len(self.findings) > faults:
            return
        if word == "gearbox":
            self.gearboxes.append(part)
            return
        X_WJ = self.frames.pose(frame)
        X_WP, X_WC = (IDENTITY if link is None else self.poses[link] for link in (parent, child))
        X_JC = inverse(frame.pose) if self._is_in_its_child(part, child) else inverse(X_WJ) @ X_WC
        joint = Joint(frame.name, _TYPES[word], parent, child, frozen(inverse(X_WP) @ X_WJ), frozen(X_JC))
        joint = replace(joint, source=node.source, sources={t: values(node).source_of(t) for t in ("parent", "child")})
        joints = [self._with_axis(joint, part, "axis", word != "continuous", fields) if joint.nv else joint]
        if word in ("universal", "revolute2"):
            joints.append(self._with_axis(replace(joint, name=joint.name + _SECOND), part, "axis2", True, fields))
            joints[1] = _across(joints[0], joints[1], fields)
        elif word == "screw":
            slide = replace(joint, name=f"{joint.name}_slide", type=JointType.PRISMATIC, axis=joints[0].axis)
            lead = _lead(values(node), scope.version, fields)
            self.couplings.append(Coupling(slide.name, slide.name, joint.name, (0.0, lead), source=node.source))
            joints.insert(0, slide)
        yield in_series(joints, truth(values(node, "physics", "simbody"), "must_be_loop_joint", fields))

    def link(self, part: Part, tag: str) -> str | None:
        """Return the link that carries the frame which a joint names in this element."""
        own, fields = values(part.node), Fields(self.findings, "joint", part.frame.name)
        if (node := fields.child(part.node, tag, required=True)) and not node.text:
            fields.report(codes.MISSING_VALUE, node.source, f"<{tag}> is empty", f"write <{tag}>NAME</{tag}>")
        reference = Reference(part.scope, own.attributes.get(tag, ""), own.source_of(tag))
        return self.frames.link(self.frames.find(reference, part.frame.name))

    def direction(self, part: Part, tag: str, fields: Fields) -> Array:
        """Return the unit vector of an <axis> or <axis2>, in the joint's frame."""
        axis = values(part.node, tag)
        direction = fields.axis(axis, "xyz", (0.0, 0.0, 1.0), should_be_unit=False)
        name = (axis.find("xyz") or axis).attributes.get("expressed_in", "").strip()
        if not name and not truth(axis, "use_parent_model_frame", fields, part.scope.version < (1, 5)):
            return direction
        basis = self.frames.find(Reference(part.scope, name, axis.source_of("xyz")), part.frame.name)
        return frozen(self.frames.pose(part.frame)[:3, :3].T @ self.frames.pose(basis)[:3, :3] @ direction)

    def checked_couplings(self, joints: dict[str, Joint]) -> tuple[Coupling, ...]:
        """Return the couplings, after reporting those whose leader is none of these joints."""
        for c in self.couplings:
            if c.leader and c.leader not in joints:
                owner, earlier = f"the mimic of joint {c.name!r}", len(self.findings)
                self.findings.append(undefined_name(owner, c.name, "joint", c.leader, joints, c.source, earlier))
        return tuple(coupling for coupling in self.couplings if coupling.leader in joints)

    def _is_in_its_child(self, part: Part, child: str | None) -> bool:
        """Then its pose is used as written, and a joint at its link's origin stays exactly there."""
        base = part.frame.base
        return child is not None and base is not None and self.frames.find(base, part.frame.name).link == child

    def _with_axis(self, joint: Joint, part: Part, tag: str, is_limited: bool, fields: Fields) -> Joint:
        axis = values(part.node, tag)
        limit, dynamics = values(axis, "limit"), values(axis, "dynamics")
        joint = replace(
            joint,
            damping=fields.number(dynamics, "damping"),
            friction=fields.number(dynamics, "friction"),
            stiffness=fields.number(dynamics, "spring_stiffness"),
        )
        lower, upper = (_bound(limit, name, sign * math.inf, fields) for name, sign in (("lower", -1), ("upper", 1)))
        if joint.nv > 1:
            if lower != -upper:
                hint = "the wider one bounds the whole angle"
                self.unsupported.add("limits of ball joints that differ by direction", limit.source, hint)
            return replace(joint, upper=max(-lower, upper))
        effort, velocity = (_bound(limit, name, math.inf, fields) for name in ("effort", "velocity"))
        if mimic := axis.find("mimic"):
            self.couplings.append(_mimic(mimic, joint.name, part, fields))
        parts = {"axis": axis.find("xyz"), **{name: axis.find(name) for name in ("limit", "dynamics", "mimic")}}
        return replace(
            joint,
            axis=self.direction(part, tag, fields),
            lower=lower if is_limited else -math.inf,
            upper=upper if is_limited else math.inf,
            effort_limit=math.inf if effort < 0 else effort,
            velocity_limit=math.inf if velocity < 0 else velocity,
            spring_rest=fields.number(dynamics, "spring_reference"),
            sources={**joint.sources, **{name: node.source for name, node in parts.items() if node}},
        )


def _across(first: Joint, second: Joint, fields: Fields) -> Joint:
    """Both axes are z by default, and two hinges on one line cannot be simulated."""
    if abs(first.axis @ second.axis) < 1 - 1e-9:
        return second
    message = "its two axes are parallel, so the second was turned at right angles to the first"
    fields.report(codes.TOLERATED_VALUE, second.source, message, "give <axis2> a direction of its own")
    return replace(second, axis=frozen(rotation_with_z(first.axis)[:, 0]))


def _bound(limit: Node, name: str, default: float, fields: Fields) -> float:
    bound = fields.number(limit, name, default, finite=False)
    return bound * math.inf if abs(bound) >= _ENDLESS else bound


def _mimic(node: Node, follower: str, part: Part, fields: Fields) -> Coupling:
    own, leader = values(node), fields.text(node, "joint")
    ending = _SECOND if fields.choice(node, "axis", ("axis", "axis2"), "axis") == "axis2" else ""
    line = fields.number(own, "offset"), fields.number(own, "multiplier", 1.0)
    leader = leader and part.scope.prefix + leader + ending
    return Coupling(follower, follower, leader, line, fields.number(own, "reference"), source=node.source)


def _lead(joint: Node, version: tuple[int, int], fields: Fields) -> float:
    """Return a screw's travel in m for each radian. The older `thread_pitch` is in rad/m, and left-handed."""
    if "screw_thread_pitch" in joint.attributes or ("thread_pitch" not in joint.attributes and version >= (1, 10)):
        return fields.number(joint, "screw_thread_pitch", 1.0) / math.tau
    pitch = fields.number(joint, "thread_pitch", 1.0)
    if abs(pitch) < 1e-14:
        fields.refuse(joint, "thread_pitch", "lets the screw never turn", "make the joint prismatic")
        return 0.0
    return -1 / pitch
