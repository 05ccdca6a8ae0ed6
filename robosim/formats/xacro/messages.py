"""What passes between a load and the process that expands its xacro, as JSON."""

from collections.abc import Iterable
from typing import Any, TypedDict

from robosim.description.markup import Node
from robosim.diagnostics import Source
from robosim.formats.xacro.yaml_numbers import origins_of, with_origins

# Depth, tag, attributes, file, line, text and origins. A flat list, as a deep tree would overflow the JSON reader.
Row = tuple[int, str, dict[str, str], str | None, int | None, str, list[tuple[str, Source]]]


class Request(TypedDict):
    """The main file's tree, and how to expand it."""

    rows: list[Row]
    folder: str
    packages: dict[str, str]
    trusted: list[str]
    for_report: bool
    arguments: dict[str, str]
    variables: dict[str, str]
    seconds: float
    drafts: dict[str, str]


class Reply(TypedDict):
    """The expanded tree, or no rows after a failure. `findings` hold the fields of each `Finding`.

    `unset` has the place where each environment variable that was not given was first asked for. `choices` and
    `blanks` are the `Expander`'s.
    """

    rows: list[Row]
    findings: list[tuple[Any, ...]]
    xml_files: list[str]
    data_files: list[str]
    sought: list[str]
    unset: dict[str, Source]
    choices: dict[str, list[str]]
    blanks: list[str]


def rows_of(root: Node) -> list[Row]:
    """Return a tree as rows, in file order."""
    rows: list[Row] = []
    pending = [(0, root)]
    while pending:
        depth, node = pending.pop()
        rows.append((depth, node.tag, node.attributes, *node.source, node.text, [*origins_of(node).items()]))
        pending += [(depth + 1, child) for child in node.children[::-1]]
    return rows


def tree_of(rows: Iterable[Row]) -> Node:
    """Return the tree that `rows_of` took apart."""
    path: list[Node] = []
    for depth, tag, attributes, file, line, text, origins in rows:
        path[depth:] = [with_origins(Node(tag, attributes, Source(file, line), [], text), origins)]
        if depth:
            path[depth - 1].children.append(path[depth])
    return path[0]
