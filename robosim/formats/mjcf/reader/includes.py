"""The files that a model pulls in."""

import os
from dataclasses import replace

from robosim.description import codes
from robosim.description.markup import Node
from robosim.formats.inputs import Inputs
from robosim.formats.listings import existing
from robosim.formats.xml.fields import Fields


def included(wanting: Node, folders: list[str], inputs: Inputs, open_files: tuple[str, ...]) -> Node:
    """Return the root of the file that an element names, from the first of `folders` that has it."""
    name = wanting.attributes["file"].strip().replace("\\", "/")
    places = list(dict.fromkeys(os.path.join(folder, name) for folder in folders))
    file = next(filter(None, map(existing, places)), None)
    if file is None:
        hint = f"looked at {', '.join(places)}"
        raise codes.UNREADABLE_FILE.error(wanting.source, f"the file {name!r} was not found", hint)
    return inputs.parse(file, wanting.source, open_files)


def folder_of(node: Node) -> str:
    """Return the folder of the file that an element is in."""
    return os.path.dirname(node.source.file or "")


def with_includes(root: Node, inputs: Inputs, open_files: tuple[str, ...]) -> Node:
    """Return a copy of a model in which each <include> is replaced by what is inside the root of its file."""
    top = replace(root, children=[])
    pending = [(child, top, (*open_files, root.source.file or "")) for child in root.children[::-1]]
    while pending:
        node, parent, chain = pending.pop()
        if node.tag != "include":
            parent.children.append(Node(node.tag, node.attributes, node.source, [], node.text))
            pending += [(child, parent.children[-1], chain) for child in node.children[::-1]]
        elif Fields(inputs.findings).require(node, "file"):
            part = included(node, [folder_of(root), folder_of(node)], inputs, chain)
            pending += [(child, parent, (*chain, str(part.source.file))) for child in part.children[::-1]]
    return top
