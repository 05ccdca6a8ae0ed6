"""SDFormat keeps its values in the text of elements. Here they become attributes, which `Fields` can read."""

import math
from dataclasses import dataclass, field

from robosim.description.markup import Node
from robosim.diagnostics import Source
from robosim.formats.xml.fields import Fields
from robosim.spatial import IDENTITY, Array, pose_from_rpy, rotation_from_quaternion, transform

_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(slots=True, eq=False, repr=False)
class Values(Node):
    """An element whose attributes are the texts of its children, which lie at their `origins`."""

    origins: dict[str, Source] = field(default_factory=dict)

    def source_of(self, attribute: str) -> Source:
        """Return where a value was written."""
        return self.origins.get(attribute, self.source)


def values(node: Node, *path: str) -> Values:
    """Return the values of the element at a path of tags, which are none if it is absent."""
    for tag in path:
        node = node.find(tag) or Node(tag, {}, node.source, [])
    # An empty element has its default. But <mass value="2"/> is a habit from URDF, and must not pass for 1 kg.
    given = [child for child in reversed(node.children) if child.text or "value" in child.attributes]
    texts, origins = {child.tag: child.text for child in given}, {child.tag: child.source for child in given}
    return Values(node.tag, texts, node.source, node.children, origins=origins)


def truth(node: Node, attribute: str, fields: Fields, default: bool = False) -> bool:
    """Return a value that is true, false, 1 or 0, in any letter case."""
    word = node.attributes.get(attribute, str(default)).strip().lower()
    if word not in _TRUTHS:
        fields.refuse(node, attribute, "is neither true nor false", "write true or false")
    return _TRUTHS.get(word, default)


def read_pose(owner: Node, fields: Fields) -> tuple[Array, str]:
    """Return an element's <pose> (4×4), and the name of the frame that it is in; "" is the default one."""
    node = fields.child(owner, "pose")
    if node is None:
        return IDENTITY, ""
    frame = (node.attributes.get("relative_to") or node.attributes.get("frame", "")).strip()
    written = values(owner)
    if fields.choice(node, "rotation_format", ("euler_rpy", "quat_xyzw"), "euler_rpy") == "euler_rpy":
        numbers, unit = fields.numbers(written, "pose", (0.0,) * 6), 1.0
        if truth(node, "degrees", fields):
            unit = math.pi / 180
        return pose_from_rpy(numbers[:3], [angle * unit for angle in numbers[3:]]), frame
    *position, x, y, z, w = fields.numbers(written, "pose", (0.0,) * 6 + (1.0,))
    if math.hypot(x, y, z, w) < 1e-14:
        fields.refuse(written, "pose", "has a quaternion of zero", "no rotation is 0 0 0 1")
        w = 1.0
    return transform(rotation_from_quaternion((w, x, y, z)), position), frame
