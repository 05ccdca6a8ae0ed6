"""Whether a file needs expanding, or only has leftovers that change nothing."""

import re

from robosim.description import codes
from robosim.description.markup import Node, XmlFile
from robosim.diagnostics import Finding

_ACTIVE = {f"xacro:{name}" for name in ("include", "if", "unless", "call", "element", "attribute", "insert_block")}
_DEFINITIONS = ("xacro:macro", "xacro:property", "xacro:arg")
_OTHER_TOOLS = ("gazebo", "transmission", "ros2_control")
_SUBSTITUTION = re.compile(r"\$(?:\{|\((?!\s*find\b))")  # $(find) in a path is resolved with the path.


def needs_expansion(main: XmlFile) -> bool:
    """Return whether xacro would change what the readers take from the file."""
    if (main.file or "").lower().endswith(".xacro"):
        return True
    if not _has_traces(main.text):
        return False
    nodes = list(main.root.walk())
    macros = {f"xacro:{node.attributes.get('name')}" for node in nodes if node.tag == "xacro:macro"}
    if main.root.tag != "robot" and not any(node.tag.startswith("xacro:") for node in nodes):
        return False
    return any(_is_active(node, macros) for node in _effective(main.root))


def leftovers(main: XmlFile) -> list[Finding]:
    """Return a warning if a file that is read as it stands has xacro elements."""
    found = [node for node in _effective(main.root) if node.tag.startswith("xacro:")] if _has_traces(main.text) else []
    calls = [node for node in found if node.tag not in _DEFINITIONS]
    if not found:
        return []
    first, others = (calls or found)[0], f", and so were {len(found) - 1} more" * (len(found) > 1)
    why = "calls no macro that is defined here" if calls else "is never used"
    hint = "run the whole source through xacro again" if calls else "remove it"
    return [codes.XACRO_LEFTOVER.at(first.source, f"<{first.tag}> {why}; it was ignored{others}", hint)]


def _has_traces(text: str) -> bool:
    """A quick look at the text, which spares most files the walk over their elements. `&#36;` is no trace."""
    return "<xacro:" in text or ("$" in text and _SUBSTITUTION.search(text) is not None)


def _effective(root: Node) -> list[Node]:
    """Return the elements, without the insides of definitions and the untouched parts of other tools' blocks."""
    nodes, pending = [], [(root, False)]
    while pending:
        node, is_foreign = pending.pop()
        is_foreign = is_foreign or node.tag in _OTHER_TOOLS
        if not is_foreign or node.tag in ("mu1", "mu2") or node.tag.startswith("xacro:"):
            nodes.append(node)
        if node.tag not in _DEFINITIONS:
            pending += [(child, is_foreign) for child in node.children[::-1]]
    return nodes


def _is_active(node: Node, macros: set[str]) -> bool:
    if node.tag.startswith("xacro:"):
        return node.tag in _ACTIVE or node.tag in macros
    return any(_SUBSTITUTION.search(text) for text in (node.text, *node.attributes.values()))
