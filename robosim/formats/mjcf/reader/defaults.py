"""Default classes."""

from dataclasses import dataclass, field, replace

from robosim.description import codes
from robosim.description.markup import Node
from robosim.diagnostics import Finding
from robosim.formats.mjcf.reader.merging import Merged, overlaid
from robosim.formats.xml.fields import Fields

MAIN = "main"
_AFFINE = "general", "motor", "position", "velocity", "intvelocity", "damper", "cylinder"
SIMULATED_ACTUATORS = (*_AFFINE, "muscle", "pid", "dcmotor", "adhesion")
_ACTUATORS = (*SIMULATED_ACTUATORS, "orientation", "plugin")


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
