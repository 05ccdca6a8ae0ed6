"""Comments such as `<!-- robosim: ignore LIM030 -->`, which silence rules on one element."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from robosim.description.markup import Comment, Node, XmlFile
from robosim.description.reading import Reading
from robosim.description.registry import Problem, declare
from robosim.diagnostics import Finding, Severity
from robosim.formats.text_files import InputError
from robosim.validation.selection import codes_of, is_fatal

BAD_SUPPRESSION = declare(
    "CFG001",
    "bad-suppression",
    Severity.WARNING,
    """A comment that starts with `robosim:` is not understood, so it silences nothing.

    Name the rules after `ignore`. A reason may follow in brackets, or after a colon or a dash.

        Bad:  <!-- robosim: ignore -->
        Good: <!-- robosim: ignore LIM030 (the elbow cannot straighten) -->
    """,
)
UNUSED_SUPPRESSION = declare(
    "CFG002",
    "unused-suppression",
    Severity.NOTE,
    """A comment silences a rule that finds nothing on that element.

    The fault has been fixed, or the comment stands at the wrong element.
    """,
)

_DIRECTIVE = re.compile(r"\s*robosim\s*:\s*(.*)", re.IGNORECASE | re.DOTALL)
_IGNORE = re.compile(r"(?:ignore|disable)[\s=:\[]+(\w[\w-]*(?:[\s,]+\w[\w-]*)*)", re.IGNORECASE)
_OWNERS = ("link", "joint", "body")
# These rules run only on request, so their silence proves nothing.
_ON_REQUEST = {"GEO004", "PHY003"}


class _Suppression(NamedTuple):
    comment: Comment
    codes: frozenset[str]
    lines: frozenset[int | None]

    def silences(self, finding: Finding) -> bool:
        is_here = finding.file == self.comment.source.file and finding.line in self.lines
        return is_here and finding.code in self.codes


def without_suppressed(findings: Iterable[Finding], reading: Reading) -> list[Finding]:
    """Return the findings that no comment silences, and those about the comments."""
    found, kept = list(findings), []
    silenced: set[Finding] = set()
    for file in reading.xml_files:
        for entry in _suppressions(file):
            if isinstance(entry, Finding):
                kept.append(entry)
            elif matches := [finding for finding in found if entry.silences(finding)]:
                silenced.update(matches)
            elif reading.is_sound and not entry.codes & _ON_REQUEST:
                message = f"nothing here is reported by {', '.join(sorted(entry.codes))}"
                problem = Problem(entry.comment.source, None, message, "remove the comment")
                kept.append(UNUSED_SUPPRESSION.finding(problem))
    return kept + [finding for finding in found if finding not in silenced or is_fatal(finding, reading)]


def _suppressions(file: XmlFile) -> Iterator[_Suppression | Finding]:
    directives = [(comment, match[1]) for comment in file.comments if (match := _DIRECTIVE.match(comment.text))]
    if not directives:
        return
    outline = _Outline(file)
    for comment, directive in directives:
        try:
            if not (match := _IGNORE.match(directive)):
                raise InputError("the comment names no rule to ignore")
            yield _Suppression(comment, codes_of(match[1]), outline.lines_under(comment))
        except InputError as error:
            hint = "write <!-- robosim: ignore CODE (reason) -->"
            yield BAD_SUPPRESSION.finding(Problem(comment.source, None, str(error), hint))


class _Outline:
    """A file's elements by line, to tell which one a comment is about."""

    def __init__(self, file: XmlFile) -> None:
        self._text = file.text
        self._starts = [0, *(match.end() for match in re.finditer("\n", file.text))]
        self._nodes = list(file.root.walk())
        self._lines = [node.source.line or 0 for node in self._nodes]
        self._parent = {child: node for node in self._nodes for child in node.children}

    def lines_under(self, comment: Comment) -> frozenset[int | None]:
        """Return the lines of the link, joint or other element that the comment stands in, beside or before."""
        node = self._subject_of(comment)
        if node is self._nodes[0]:
            return frozenset(self._lines)
        pending, lines = [self._owner_of(node)], set()
        while pending:
            part = pending.pop()
            lines.add(part.source.line)
            pending += [child for child in part.children if child.tag != "body"]
        return frozenset(lines)

    def _subject_of(self, comment: Comment) -> Node:
        line = comment.source.line or 1
        following = bisect_left(self._lines, line)
        if following < len(self._nodes) and self._lines[following] == line:
            return self._nodes[following]
        start = self._text.find("<!--", self._starts[line - 1])
        is_trailing = bool(self._text[self._starts[line - 1] : start].strip())
        is_last_inside = re.compile(r"(?:<!--.*?-->\s*)++</", re.DOTALL).match(self._text, start) is not None
        is_after = following and (is_trailing or is_last_inside or following == len(self._nodes))
        return self._nodes[following - 1 if is_after else following]

    def _owner_of(self, node: Node) -> Node:
        """The parts of a link or joint stand for it; what has a name stands for itself."""
        owner = node
        while owner.tag not in _OWNERS and not (owner.tag == "geom" and "name" in owner.attributes):
            if owner not in self._parent:
                return node
            owner = self._parent[owner]
        return owner
