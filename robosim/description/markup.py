"""XML as the readers see it: plain elements that know where they were written."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from robosim.diagnostics import Source


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """An element. Names keep their prefix (`drake:joint`) and have no namespace. `source` is where its tag opens."""

    tag: str
    attributes: dict[str, str]
    source: Source
    children: list["Node"]
    text: str = ""

    def __repr__(self) -> str:
        return f"<{self.tag}> at {self.source}"

    def source_of(self, attribute: str) -> Source:
        """Return where an attribute was written."""
        return self.source

    def find(self, tag: str) -> "Node | None":
        """Return the first child with this tag."""
        for child in self.children:
            if child.tag == tag:
                return child
        return None

    def find_all(self, tag: str) -> list["Node"]:
        """Return the children with this tag."""
        return [child for child in self.children if child.tag == tag]

    def walk(self) -> Iterator["Node"]:
        """Yield this element and all below it, in file order."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children)


class Comment(NamedTuple):
    """The text between `<!--` and `-->`, and where the comment opens."""

    text: str
    source: Source


class XmlFile(NamedTuple):
    """One file as it was written, with no include or macro expanded. `text` has "\\n" line ends."""

    file: str | None
    text: str
    root: Node
    comments: tuple[Comment, ...]
