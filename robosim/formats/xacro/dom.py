"""Between `Node`s and the DOM that the xacro package works on.

An element's source rides in its `namespaceURI`: xacro never looks at that, and it survives the cloning of macros.
"""

from typing import Any
from xml.dom import minidom

from robosim.description import codes
from robosim.description.markup import Node
from robosim.diagnostics import Source
from robosim.formats import input_limits
from robosim.formats.xacro.yaml_numbers import with_origins

# Until ROS Melodic these needed no prefix. Gazebo has an <include> of its own, which has no filename.
_ONCE_UNPREFIXED = {
    "property": "name",
    "macro": "name",
    "include": "filename",
    "insert_block": "name",
    "if": "value",
    "unless": "value",
}


def to_dom(root: Node, macros: set[str]) -> minidom.Document:
    """Return a tree as a DOM. `macros` gains the names of old-style macros, whose calls also have no prefix."""
    document = minidom.Document()
    macros.update(
        node.attributes["name"] for node in root.children if node.tag == "macro" and "name" in node.attributes
    )
    pending: list[tuple[Node, Any, bool]] = [(root, document, False)]
    while pending:
        node, parent, is_foreign = pending.pop()
        is_old = not is_foreign and _ONCE_UNPREFIXED.get(node.tag) in node.attributes
        source: Any = node.source
        element = parent.appendChild(document.createElementNS(source, f"xacro:{node.tag}" if is_old else node.tag))
        for name, value in node.attributes.items():
            element.setAttributeNS(name.rpartition(":")[0] or None, name, value)
        if node.text:
            element.appendChild(document.createTextNode(node.text))
        pending += [(child, element, is_foreign or node.tag == "gazebo") for child in node.children[::-1]]
    return document


def source_of(element: Any) -> Source:
    """Return where a DOM element was written."""
    return Source(*element.namespaceURI[:2])


def from_dom(document: minidom.Document) -> Node:
    """Return the tree in a DOM."""
    top = Node("", {}, Source(), [])
    pending: list[tuple[Any, Node, int]] = [(document.documentElement, top, 1)]
    count = 0
    while pending:
        element, parent, depth = pending.pop()
        count += 1
        if count > input_limits.ELEMENTS or depth > input_limits.NESTING:
            limits = f"the limits are {input_limits.ELEMENTS:,} elements, nested {input_limits.NESTING:,} deep"
            raise codes.TOO_LARGE.error(source_of(element), "the xacro expands to too much", limits)
        text = "".join(child.data for child in element.childNodes if child.nodeType == child.TEXT_NODE).strip()
        node = Node(element.tagName, dict(element.attributes.items()), source_of(element), [], text)
        parent.children.append(node := with_origins(node, *element.namespaceURI[2:]))
        pending += [
            (child, node, depth + 1) for child in element.childNodes[::-1] if child.nodeType == child.ELEMENT_NODE
        ]
    return top.children[0]
