"""Default classes."""

from dataclasses import dataclass, field, replace

from robosim.description import codes
from robosim.description.markup import Node
from robosim.diagnostics import Finding
from robosim.readers.fields import Fields
from robosim.readers.mjcf.elements import Merged

MAIN = "main"
ORIENTATIONS = ("quat", "axisangle", "euler", "xyaxes", "zaxis")
AFFINE_ACTUATORS = ("general", "motor", "position", "velocity", "intvelocity", "damper", "cylinder")
_ACTUATORS = (*AFFINE_ACTUATORS, "muscle", "adhesion", "orientation", "pid", "dcmotor", "plugin")
# A short vector overwrites only the start of the one that it inherits.
_OVERLAID = ("size", "friction")


@dataclass(frozen=True, slots=True)
class DefaultClass:
    """The default attributes by tag. Actuator shortcuts do not merge by attribute, so they are kept in order."""

    by_tag: dict[str, Merged] = field(default_factory=dict)
    actuators: list[Node] = field(default_factory=list)


class Defaults:
    """The default classes of a model."""

    def __init__(self, root: Node, findings: list[Finding]) -> None:
        self._findings = findings
        self._classes = {MAIN: DefaultClass()}
        pending: list[tuple[Node, DefaultClass | None]] = [(node, None) for node in root.find_all("default")[::-1]]
        while pending:
            node, outer = pending.pop()
            own = self._declared(node, outer)
            for child in node.children:
                if child.tag in _ACTUATORS:
                    own.actuators.append(child)
                elif child.tag != "default":
                    own.by_tag[child.tag] = overlaid(own.by_tag.get(child.tag), child)
            pending += [(child, own) for child in node.find_all("default")[::-1]]

    def class_of(self, node: Node, attribute: str, otherwise: DefaultClass | None = None) -> DefaultClass:
        """Return the class that an attribute names; without one, `otherwise` or the main class."""
        if node.attributes.get(attribute):
            fields = Fields(self._findings, node.tag, node.attributes.get("name"))
            for name in fields.references(node, [attribute], "default class", self._classes):
                return self._classes[name]
        return otherwise or self._classes[MAIN]

    def _declared(self, node: Node, outer: DefaultClass | None) -> DefaultClass:
        if outer is None:
            return self._classes.setdefault(node.attributes.get("class") or MAIN, self._classes[MAIN])
        name = Fields(self._findings).text(node, "class")
        if name and name in self._classes:
            message = f"a second default class is named {name!r}"
            self._findings.append(codes.DUPLICATE_NAME.at(node.source, message, "rename one of them"))
        self._classes[name] = replace(outer, by_tag=dict(outer.by_tag), actuators=list(outer.actuators))
        return self._classes[name]


def overlaid(default: Merged | None, node: Node) -> Merged:
    """Return an element's attributes over those of its default, without its children."""
    if default is None:
        return Merged(node.tag, dict(node.attributes), node.source, [])
    replaced = ORIENTATIONS if any(name in node.attributes for name in ORIENTATIONS) else ()
    kept = {name: value for name, value in default.attributes.items() if name not in replaced}
    attributes = kept | node.attributes
    for name in _OVERLAID:
        if name in kept and name in node.attributes:
            own = node.attributes[name].split()
            attributes[name] = " ".join(own + kept[name].split()[len(own) :])
    origins = {name: default.source_of(name) for name in kept if name not in node.attributes}
    return Merged(node.tag, attributes, node.source, [], origins=origins)
