"""Loop closures, in the dialects of URDF+, Drake, Isaac Sim and Gazebo."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

import numpy as np

from robosim.description import WORLD, CycleKind, Description, Joint, JointType, Site, codes
from robosim.description.markup import Node
from robosim.description.names import Names
from robosim.description.topology import poses_at_rest
from robosim.diagnostics import Finding
from robosim.formats.urdf.reader.joints import read_axis
from robosim.formats.urdf.reader.origins import Version, read_origin, read_pose
from robosim.formats.xml.fields import Fields
from robosim.spatial import IDENTITY, ZERO_VECTOR, Array, frozen, inverse, pose_from_rpy, transform

_KINDS = {
    "revolute": CycleKind.HINGE,
    "continuous": CycleKind.HINGE,
    "prismatic": CycleKind.SLIDER,
    "fixed": CycleKind.WELD,
    "ball": CycleKind.BALL,
    "spherical": CycleKind.BALL,
}
_WITH_AXIS = (CycleKind.HINGE, CycleKind.SLIDER)
# By how many translations and rotations a bushing leaves free.
_BUSHING_KINDS = {(0, 0): CycleKind.WELD, (0, 1): CycleKind.HINGE, (1, 0): CycleKind.SLIDER, (0, 3): CycleKind.BALL}

_End = tuple[str | None, Array]  # A link, and the joint's frame in it.


@dataclass(frozen=True)
class LoopReader:
    """Reads the cycle joints of a file whose `tree` is already read."""

    tree: Description
    version: Version
    findings: list[Finding]

    def cycles(self, root: Node) -> Iterator[Joint]:
        """Yield the cycle joints in file order."""
        readers = {
            "loop": self._loop,
            "loop_joint": self._loop,
            "drake:ball_constraint": self._ball_constraint,
            "drake:linear_bushing_rpy": self._bushing,
        }
        for node in root.children:
            if node.tag in readers:
                name = node.attributes.get("name", "").strip() or self._joint_names.fresh("loop")
                found = [readers[node.tag](node, Fields(self.findings, "loop", name))]
            else:
                found = [self._gazebo_joint(child) for child in node.find_all("joint")] if node.tag == "gazebo" else []
            yield from (joint for joint in found if joint)

    @cached_property
    def _joint_names(self) -> Names:
        return Names(joint.name for joint in self.tree.joints)

    @cached_property
    def _poses(self) -> dict[str | None, Array]:
        return poses_at_rest(self.tree.joints)

    def _link(self, name: str) -> str | None:
        return None if name == WORLD and WORLD not in self._poses else name

    def _loop(self, node: Node, fields: Fields) -> Joint | None:
        """URDF+ puts an <origin> in each end; Isaac and old Drake put the pose on the end itself."""
        word = fields.text(node, "type")
        if word in ("universal", "planar", "floating"):
            return _not_simulated(node, fields, f"a {word} loop joint")
        kind = _KINDS[fields.choice(node, "type", _KINDS, "ball") if word else "ball"]
        tags, read_frame = (
            (("predecessor", "successor"), read_origin) if node.tag == "loop" else (("link1", "link2"), read_pose)
        )
        first, second = (fields.child(node, tag, required=True) for tag in tags)
        if first is None or second is None:
            return None
        ends = [
            (self._link(fields.text(end, "link")), read_frame(end, fields, self.version)) for end in (first, second)
        ]
        cycle = _cycle(node, fields, kind, ends, read_axis(node, fields) if kind in _WITH_AXIS else ZERO_VECTOR)
        return _limited(cycle, node.find("limit"), fields) if word in ("revolute", "prismatic") else cycle

    def _ball_constraint(self, node: Node, fields: Fields) -> Joint | None:
        ends = []
        for body_tag, point_tag in (("body_A", "p_AP"), ("body_B", "p_BQ")):
            body = fields.child(node, f"drake:ball_constraint_{body_tag}", required=True)
            point = fields.child(node, f"drake:ball_constraint_{point_tag}", required=True)
            if body is None or point is None:
                return None
            ends.append((self._link(fields.text(body, "name")), transform(position=fields.triple(point, "value"))))
        return _cycle(node, fields, CycleKind.BALL, ends)

    def _bushing(self, node: Node, fields: Fields) -> Joint | None:
        """A bushing stands for the joint that leaves free what it has no stiffness in."""
        tags = ("frameA", "frameC", "force_stiffness", "torque_stiffness")
        first, second, force, torque = (fields.child(node, f"drake:bushing_{tag}", required=True) for tag in tags)
        if first is None or second is None or force is None or torque is None:
            return None
        slides, turns = (np.equal(fields.triple(stiffness, "value"), 0) for stiffness in (force, torque))
        kind = _BUSHING_KINDS.get((int(slides.sum()), int(turns.sum())))
        if kind is None:
            return _not_simulated(node, fields, "a bushing that is no hinge, slider, ball or weld")
        message = f"the bushing's compliance is not simulated; it is a rigid {kind.value}"
        fields.report(codes.NOT_SIMULATED, node.source, message, "write it as a <loop> if it is meant to be rigid")
        ends = [self._frame(end, fields) for end in (first, second)]
        return _cycle(node, fields, kind, ends, frozen(slides | turns) if kind in _WITH_AXIS else ZERO_VECTOR)

    def _frame(self, node: Node, fields: Fields) -> _End:
        frames = {link.name: Site(link.name, link.name, IDENTITY) for link in self.tree.links}
        frames = {WORLD: Site(WORLD, None, IDENTITY)} | frames | {site.name: site for site in self.tree.sites}
        names = fields.references(node, ["name"], "frame", frames)
        return (frames[names[0]].link, frames[names[0]].link_from_site) if names else ("", IDENTITY)

    def _gazebo_joint(self, node: Node) -> Joint | None:
        """Read an SDF joint. Its pose is in the child's frame, and the loop is closed in the rest pose."""
        node = _with_texts_as_attributes(node)
        word, name = node.attributes.get("type", ""), node.attributes.get("name", "").strip()
        if not node.attributes.get("parent") or not node.attributes.get("child"):
            return None  # It only adds settings to a joint of the tree.
        parent, child = self._link(node.attributes["parent"]), self._link(node.attributes["child"])
        if any((joint.parent, joint.child) == (parent, child) for joint in self.tree.joints):
            return _not_simulated(
                node, Fields(self.findings, "joint", name), "a Gazebo joint that doubles a URDF joint"
            )
        fields = Fields(self.findings, "loop", self._joint_names.fresh(name or "loop"))
        if word not in _KINDS:
            return _not_simulated(node, fields, f"a Gazebo {word} joint")
        if parent not in self._poses or child not in self._poses:
            return _not_simulated(node, fields, "a Gazebo joint on a link that the URDF lacks")
        pose = fields.numbers(node, "pose", (0.0,) * 6)
        X_CJ = pose_from_rpy(pose[:3], pose[3:])
        X_WJ = self._poses[child] @ X_CJ
        ends = [(parent, inverse(self._poses[parent]) @ X_WJ), (child, X_CJ)]
        if _KINDS[word] not in _WITH_AXIS:
            return _cycle(node, fields, _KINDS[word], ends)
        settings = _with_texts_as_attributes(node.find("axis") or node)
        axis = fields.axis(settings, "xyz", (0.0, 0.0, 1.0), should_be_unit=False)
        if settings.attributes.get("use_parent_model_frame", "").lower() in ("true", "1"):
            axis = frozen(X_WJ[:3, :3].T @ axis)
        limit = settings.find("limit") if word != "continuous" else None
        return _limited(
            _cycle(node, fields, _KINDS[word], ends, axis), limit and _with_texts_as_attributes(limit), fields
        )


def _cycle(node: Node, fields: Fields, kind: CycleKind, ends: list[_End], axis: Array = ZERO_VECTOR) -> Joint:
    (parent, X_PJ), (child, X_CJ) = ends
    frames = frozen(X_PJ), frozen(inverse(X_CJ))
    return Joint(str(fields.name), JointType.CYCLE, parent, child, *frames, axis, cycle_kind=kind, source=node.source)


def _limited(cycle: Joint, limit: Node | None, fields: Fields) -> Joint:
    if limit is None:
        return cycle
    lower, upper = fields.number(limit, "lower", -inf, finite=False), fields.number(limit, "upper", inf, finite=False)
    lower, upper = (bound * inf if abs(bound) >= 1e16 else bound for bound in (lower, upper))  # SDF's "no limit".
    return replace(cycle, lower=lower, upper=upper, sources={"limit": limit.source})


def _not_simulated(node: Node, fields: Fields, what: str) -> Joint | None:
    hint = "close the loop with revolute, prismatic, ball or fixed joints"
    fields.report(codes.NOT_SIMULATED, node.source, f"{what} is not simulated", hint)
    return None


def _with_texts_as_attributes(node: Node) -> Node:
    """SDF keeps values in the text of child elements."""
    texts = {child.tag: child.text for child in reversed(node.children) if child.text}
    return Node(node.tag, texts | node.attributes, node.source, node.children)
