"""The constraint model that a file was tuned against."""

from collections.abc import Iterable

from robosim.description.markup import Node
from robosim.diagnostics import NOWHERE, Source
from robosim.formats.xml.fields import Fields

MODEL_ENTRY = "robosim/constraint_model"  # The name of a <custom> <text> that overrules the attributes.


def constraint_model_of(roots: Iterable[Node], fields: Fields) -> tuple[str, Source]:
    """Return the model, and the line that decides it. One soft part makes all soft."""
    found = [_model_of(root, fields) for root in roots]
    return next((each for each in found if each[0] == "soft"), found[0])


def _model_of(root: Node, fields: Fields) -> tuple[str, Source]:
    for entry in (text for custom in root.find_all("custom") for text in custom.find_all("text")):
        if entry.attributes.get("name") == MODEL_ENTRY:
            return fields.choice(entry, "data", ("rigid", "soft"), "rigid"), entry.source
    pending = [root]
    while pending:
        node = pending.pop()
        if any(name.removeprefix("o_").startswith(("solref", "solimp")) for name in node.attributes):
            return "soft", node.source
        pending += reversed(node.children)
    return "rigid", NOWHERE
