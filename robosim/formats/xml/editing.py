"""An XML file as text with its tags located, so that a change leaves every other byte as it was."""

import html
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from robosim.formats.xml.decoding import decode
from robosim.formats.xml.parsing import NOT_A_TAG

_TAG = re.compile(r"""<(/?)([^\s/>]+)(?:[^>"']|"[^"]*"|'[^']*')*+>""")
_ATTRIBUTE = re.compile(r"""([^\s=/<>"']+)\s*=\s*(["'])(.*?)\2""", re.DOTALL)
_LINE_END = re.compile(r"\r\n?|\n")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", '"': "&quot;", "'": "&apos;"})


class Edit(NamedTuple):
    """The text from `start` up to `end` becomes `text`."""

    start: int
    end: int
    text: str


@dataclass(slots=True, eq=False, repr=False)
class Tag:
    """An element from `start` up to `end`, whose content lies from `inside` up to `closing`, or nowhere."""

    name: str
    start: int
    inside: int
    end: int
    attributes: dict[str, re.Match[str]]
    parent: "Tag | None"
    closing: int | None = None
    children: list["Tag"] = field(default_factory=list)

    def literal(self, attribute: str) -> str | None:
        """Return an attribute's value, unless it is absent or xacro computes it."""
        match = self.attributes.get(attribute)
        return None if match is None or "$" in match[3] else html.unescape(match[3])

    def find(self, name: str) -> "Tag | None":
        """Return the first child of this name."""
        return next((child for child in self.children if child.name == name), None)

    def ancestors(self) -> Iterator["Tag"]:
        """Yield the elements around this one, the nearest first."""
        tag = self.parent
        while tag is not None:
            yield tag
            tag = tag.parent

    def with_value(self, attribute: str, value: str) -> Edit:
        """Return the edit that sets an attribute, after the others if it is new."""
        if attribute in self.attributes:
            return Edit(*self.attributes[attribute].span(3), value.translate(_ESCAPES))
        end = max((match.end() for match in self.attributes.values()), default=self.start + 1 + len(self.name))
        return Edit(end, end, f' {attribute}="{value.translate(_ESCAPES)}"')

    def renamed(self, name: str) -> list[Edit]:
        """Return the edits that give the element another name."""
        starts = [self.start + 1] + ([] if self.closing is None else [self.closing + 2])
        return [Edit(start, start + len(self.name), name) for start in starts]


class Document:
    """The bytes of a well-formed file. `on_line` holds its elements by the line on which they open."""

    def __init__(self, data: bytes) -> None:
        self.text, self._encoding = decode(data, None, [])
        self._line_starts = [0, *(match.end() for match in _LINE_END.finditer(self.text))]
        self.on_line: dict[int, list[Tag]] = defaultdict(list)
        self._locate_tags()

    def edited(self, edits: Iterable[Edit]) -> bytes:
        """Return the bytes after edits that do not overlap."""
        pieces, position = [], 0
        for start, end, text in sorted(edits):
            pieces += [self.text[position:start], text]
            position = end
        return "".join([*pieces, self.text[position:]]).encode(self._encoding, "xmlcharrefreplace")

    def without(self, tag: Tag) -> Edit:
        """Return the edit that removes an element, and its lines if nothing else is on them."""
        rest = re.compile(r"[ \t]*(\r\n?|\n)").match(self.text, tag.end)
        indent = self._before(tag.start)
        if rest and not indent.strip():
            return Edit(tag.start - len(indent), rest.end(), "")
        return Edit(tag.start, tag.end, "")

    def ahead_of(self, tag: Tag, markup: str) -> Edit:
        """Return the edit that puts markup before an element, on a line of its own if that one is."""
        indent = self._before(tag.start)
        line_end = _LINE_END.search(self.text)
        return Edit(tag.start, tag.start, markup + (line_end[0] + indent if line_end and not indent.strip() else ""))

    def _before(self, position: int) -> str:
        return self.text[self._line_starts[bisect_right(self._line_starts, position) - 1] : position]

    def _locate_tags(self) -> None:
        parent: Tag | None = None
        for match in _TAG.finditer(NOT_A_TAG.sub(lambda other: " " * len(other[0]), self.text)):
            if not match[1]:
                attributes = {found[1]: found for found in _ATTRIBUTE.finditer(self.text, match.end(2), match.end())}
                tag = Tag(match[2], match.start(), match.end(), match.end(), attributes, parent)
                self.on_line[bisect_right(self._line_starts, tag.start)].append(tag)
                if parent is not None:
                    parent.children.append(tag)
                parent = parent if match[0].endswith("/>") else tag
            elif parent is not None:
                parent.closing, parent.end = match.span()
                parent = parent.parent
