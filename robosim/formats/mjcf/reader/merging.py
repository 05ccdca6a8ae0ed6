"""Attributes that are gathered from several elements."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from robosim.description.markup import Node
from robosim.diagnostics import NOWHERE, Source

ORIENTATIONS = ("quat", "axisangle", "euler", "xyaxes", "zaxis")
# A short vector overwrites only the start of the one that it inherits.
_OVERLAID = ("size", "friction", *(kind + use for kind in ("solref", "solimp") for use in ("", "limit", "friction")))


@dataclass(slots=True, eq=False, repr=False)
class Merged(Node):
    """An element some of whose attributes were written elsewhere: at their `origins`."""

    origins: dict[str, Source] = field(default_factory=dict)

    def source_of(self, attribute: str) -> Source:
        """Return where an attribute was written."""
        return self.origins.get(attribute, self.source)


def last_wins(tag: str, nodes: Iterable[Node]) -> Merged:
    """Return the attributes of several settings elements as one."""
    merged = Merged(tag, {}, NOWHERE, [])
    for node in nodes:
        merged.source = node.source
        merged.attributes.update(node.attributes)
        merged.origins.update(dict.fromkeys(node.attributes, node.source))
    return merged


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
