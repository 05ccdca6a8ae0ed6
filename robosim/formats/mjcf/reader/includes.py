"""The files that a model pulls in, and the budget that they share."""

import os
from dataclasses import dataclass, replace

from robosim.description import codes
from robosim.description.markup import Node, XmlFile
from robosim.diagnostics import Finding, Source
from robosim.formats import input_limits
from robosim.formats.listings import existing
from robosim.formats.xml import parsing as xml
from robosim.formats.xml.decoding import check_size
from robosim.formats.xml.fields import Fields


@dataclass(slots=True)
class Inputs:
    """Everything read for one load. `xml_files` grows with each file."""

    xml_files: list[XmlFile]
    findings: list[Finding]
    elements: int = 0

    def spend(self, elements: int, source: Source) -> None:
        """Count elements before they are made, and refuse too many."""
        self.elements += elements
        if self.elements > input_limits.ELEMENTS:
            message = f"the model expands to more than {input_limits.ELEMENTS:,} elements"
            raise codes.TOO_LARGE.error(source, message, "make fewer copies")

    def parse(self, wanting: Node, folders: list[str], open_files: tuple[str, ...]) -> Node:
        """Return the root of the file that an element names, from the first of `folders` that has it."""
        name = wanting.attributes["file"].strip().replace("\\", "/")
        places = list(dict.fromkeys(os.path.join(folder, name) for folder in folders))
        file = next(filter(None, map(existing, places)), None)
        if file is None:
            hint = f"looked at {', '.join(places)}"
            raise codes.UNREADABLE_FILE.error(wanting.source, f"the file {name!r} was not found", hint)
        if os.path.realpath(file) in map(os.path.realpath, open_files):
            raise codes.BAD_VALUE.error(wanting.source, f"{name!r} ends up including itself", "remove this element")
        if len(open_files) > input_limits.INCLUDE_DEPTH or len(self.xml_files) > input_limits.INCLUDED_FILES:
            limits = f"{input_limits.INCLUDED_FILES:,} files, {input_limits.INCLUDE_DEPTH} deep"
            raise codes.TOO_LARGE.error(wanting.source, "there are too many includes", f"the limit is {limits}")
        self.xml_files.append(xml.parse_file(file, self.findings, wanting.source))
        check_size(sum(len(xml_file.text) for xml_file in self.xml_files), wanting.source.file)
        self.spend(sum(1 for _ in self.xml_files[-1].root.walk()), wanting.source)
        return self.xml_files[-1].root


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
            included = inputs.parse(node, [folder_of(root), folder_of(node)], chain)
            pending += [(child, parent, (*chain, str(included.source.file))) for child in included.children[::-1]]
    return top
