"""A URDF's colours and textures. They are cosmetic, so no fault in them stops a load."""

from robosim.description import codes
from robosim.description.markup import Node
from robosim.diagnostics import Finding
from robosim.formats.meshes.reader import texture_file
from robosim.formats.paths import Locator
from robosim.formats.xml.fields import Fields

Rgba = tuple[float, float, float, float]
Look = tuple[Rgba | None, str | None]
_PLAIN: Look = (None, None)


class Materials:
    """The named materials of a file: those at its top level, then those defined in a visual."""

    def __init__(self, root: Node, locator: Locator, findings: list[Finding]) -> None:
        self._locator = locator
        self._named: dict[str, Look] = {}
        for node in root.find_all("material"):
            name = node.attributes.get("name", "")
            fields = Fields(findings, "material", name)
            look = self._own_look(node, fields)
            if self._named.setdefault(name, look) != look:
                message = "it is defined again with another look, and the first is kept; ROS refuses this"
                fields.report(codes.IGNORED_ELEMENT, node.source, message, "rename one of the two")
        self._root = root
        self._has_read_visuals = False

    def look_of(self, visual: Node, fields: Fields) -> Look:
        """Return the colour, and the texture's file, of a <visual>."""
        node = visual.find("material")
        if node is None:
            return _PLAIN
        if (look := self._own_look(node, fields)) != _PLAIN:
            return look
        name = node.attributes.get("name", "")
        if name and name not in self._named and not self._has_read_visuals:
            self._learn_from_visuals()
        return self._named.get(name, _PLAIN)

    def _learn_from_visuals(self) -> None:
        self._has_read_visuals = True
        for link in self._root.find_all("link"):
            for node in (node for visual in link.find_all("visual") for node in visual.find_all("material")):
                if node.children and (name := node.attributes.get("name")):
                    self._named.setdefault(name, self._own_look(node, Fields([])))

    def _own_look(self, node: Node, fields: Fields) -> Look:
        color, texture = node.find("color"), node.find("texture")
        file = texture.attributes.get("filename") if texture else None
        found = texture_file(file, self._locator, texture.source, fields.findings) if texture and file else None
        return _rgba(color, fields) if color else None, found


def _rgba(node: Node, fields: Fields) -> Rgba | None:
    values = Fields([]).sequence(node, "rgba", range(3, 5))
    if len(values) != 4 or min(values) < 0 or max(values) > 1:
        outcome = "it was read as best it could be" if values else "it is ignored"
        message = f"the colour is not four numbers from 0 to 1; {outcome}"
        fields.report(codes.TOLERATED_VALUE, node.source, message, 'write it as in rgba="1 0.5 0 1"')
        if not values:
            return None
        full = 255.0 if max(values[:3]) > 2 else 1.0
        alpha = values[3] / (255.0 if values[3] > 2 else 1.0) if len(values) == 4 else 1.0
        values = [min(max(value, 0.0), 1.0) for value in (*(value / full for value in values[:3]), alpha)]
    red, green, blue, alpha = values
    return red, green, blue, alpha
