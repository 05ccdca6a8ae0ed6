"""One warning for each feature that a model uses and robosim does not simulate."""

from robosim.description import codes
from robosim.description.markup import Node
from robosim.diagnostics import Finding, Source
from robosim.formats.xml.fields import Fields

_LEFT_OUT = "the robot moves as if they were not there"
_SECTIONS = {
    "sensor": ("sensors", "read what you need from the simulation's state"),
    "deformable": ("flexes and skins", _LEFT_OUT),
    "extension": ("plugins", _LEFT_OUT),
}
_TAGS = {"flexcomp": "flexes and skins", "composite": "composite objects", "plugin": "plugins"}
_ATTRIBUTES = {
    "adhesion": "adhesive contacts",
    "surfacevel": "moving surfaces (surfacevel)",
    "springyield": "yielding springs (springyield)",
}


class Unsupported:
    """Collects the uses of such features."""

    def __init__(self) -> None:
        self._uses: dict[str, tuple[Source, str, int]] = {}

    def add(self, feature: str, node: Node, hint: str = _LEFT_OUT) -> None:
        """Note one use of a feature, which is named in the plural."""
        source, hint, count = self._uses.get(feature, (node.source, hint, 0))
        self._uses[feature] = source, hint, count + 1

    def add_sections(self, root: Node) -> None:
        """Note the contents of the sections of which nothing is simulated."""
        for section in root.children:
            for node in section.children if section.tag in _SECTIONS else ():
                self.add(_SECTIONS[section.tag][0], node, _SECTIONS[section.tag][1])

    def add_if_used(self, node: Node) -> None:
        """Note an element whose tag or attributes ask for such a feature."""
        if node.tag in _TAGS:
            self.add(_TAGS[node.tag], node)
        for attribute, feature in _ATTRIBUTES.items():
            if (
                attribute in node.attributes
                and node.tag in ("geom", "pair", "joint", "fixed")
                and any(Fields([]).sequence(node, attribute))
            ):
                self.add(feature, node)

    def findings(self) -> list[Finding]:
        """Return the warnings, each at the first use."""
        return [
            codes.NOT_SIMULATED.at(source, f"{feature} are not simulated" + f" ({count} of them)" * (count > 1), hint)
            for feature, (source, hint, count) in self._uses.items()
        ]
