"""Expanding a file without the packages that are absent, so that a report can cover the rest.

Their includes and macros are skipped, and a value that would have come from them is a marker. Whatever holds a marker
is then taken out, and the pieces that remain are joined into one tree.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from robosim.description import codes
from robosim.description.markup import Node
from robosim.diagnostics import Finding, Severity, Source
from robosim.formats.paths import depends_on

_UNKNOWN = "robosim_unknown_value"
_FROM_A_MARKER = (TypeError, ValueError, AttributeError, LookupError)


class AbsentPackageError(FileNotFoundError):
    """The `package` of a file that is asked for at `source` is not there."""

    def __init__(self, message: str, package: str, source: Source) -> None:
        super().__init__(message)
        self.package, self.source = package, source


def cause_of(error: BaseException) -> BaseException:
    """Return what xacro has wrapped in its own exceptions."""
    while isinstance(inner := getattr(error, "exc", None), BaseException):
        error = inner
    return error


def absence(package: str, source: Source, folder: str, omitted: str) -> Finding:
    """Return the finding that a robot in a folder was checked without a package."""
    message = f"the package {package!r} is not there, so this was not checked: {omitted}"
    finding = codes.ABSENT_PACKAGE.at(source, message, f"to check it too, give --package {package}=DIR", package)
    return replace(finding, severity=Severity.NOTE) if depends_on(folder, package) else finding


class Omissions:
    """`absent` has the first error for each package. `calls` are the macros that were skipped."""

    def __init__(self) -> None:
        self.absent: dict[str, AbsentPackageError] = {}
        self.calls: list[str] = []
        self.lacks_definitions = False

    def take_over(self, xacro: Any) -> None:
        """Make xacro go on where it would fail for want of a package. This changes it for good."""
        xacro.safe_eval, xacro.eval_extension = (
            self._or_unknown(xacro.safe_eval),
            self._or_unknown(xacro.eval_extension),
        )
        include, call, as_boolean = xacro.process_include, xacro.handle_macro_call, xacro.get_boolean_value

        def include_or_skip(element: Any, *arguments: Any) -> None:
            try:
                include(element, *arguments)
            except xacro.XacroException as error:
                if not self._is_excused(error):
                    raise
                self.lacks_definitions = True
                xacro.replace_node(element, by=None)

        def call_or_skip(element: Any, *arguments: Any) -> Any:
            try:
                return call(element, *arguments)
            except xacro.XacroException as error:
                if not (self.lacks_definitions and str(error).startswith("unknown macro name")):
                    raise
                self.calls.append(element.tagName.removeprefix("xacro:"))
                xacro.replace_node(element, by=None)
                return True

        def condition(value: Any, written: str | None) -> Any:
            return False if written and _UNKNOWN in str(value) else as_boolean(value, written)

        xacro.process_include, xacro.handle_macro_call, xacro.get_boolean_value = (
            include_or_skip,
            call_or_skip,
            condition,
        )

    def _or_unknown(self, evaluate: Callable[..., Any]) -> Callable[..., Any]:
        def evaluated(text: str, *symbols: Any) -> Any:
            try:
                return _UNKNOWN if _UNKNOWN in text else evaluate(text, *symbols)
            except Exception as error:
                is_undefined = isinstance(error, NameError) or "Undefined substitution argument" in str(error)
                is_consequence = self.lacks_definitions if is_undefined else isinstance(error, _FROM_A_MARKER)
                if self._is_excused(error) or (self.absent and is_consequence):
                    return _UNKNOWN
                raise

        return evaluated

    def _is_excused(self, error: Exception) -> bool:
        if isinstance(cause := cause_of(error), AbsentPackageError):
            self.absent.setdefault(cause.package, cause)
            return True
        return isinstance(cause, FileNotFoundError) and _UNKNOWN in str(cause)


def without_unknowns(root: Node) -> list[str]:
    """Take out the elements that hold a marker, and return their names. A link's visual or colour may go alone."""
    root.attributes = {name: value.replace(_UNKNOWN, "") for name, value in root.attributes.items()}
    for link in root.find_all("link"):
        for visual in link.find_all("visual"):
            visual.children = [part for part in visual.children if part.tag != "material" or not _is_marked(part)]
        link.children = [part for part in link.children if part.tag != "visual" or not _is_marked(part)]
    marked = dict.fromkeys(filter(_is_marked, root.children))
    root.children = [element for element in root.children if element not in marked]
    return [node.tag if _UNKNOWN in (name := node.attributes.get("name", _UNKNOWN)) else name for node in marked]


def join_pieces(root: Node) -> list[str]:
    """Make one tree of a URDF that has holes, with empty links for lost parents. Return the links that are gone."""
    links = {link.attributes.get("name"): link for link in root.find_all("link")}
    parents = {_end(joint, "parent") for joint in root.find_all("joint")}
    gone = [name for joint in root.find_all("joint") for tag in ("parent", "child") if (name := _end(joint, tag))]
    gone = [name for name in gone if name not in links]
    dangling = {joint for joint in root.find_all("joint") if _end(joint, "child") not in links.keys() | parents}
    root.children = [element for element in root.children if element not in dangling]
    joints = root.find_all("joint")
    names = {joint.attributes.get("name") for joint in joints}
    for joint in joints:
        joint.children = [p for p in joint.children if p.tag != "mimic" or p.attributes.get("joint") in names]
        for name in filter(None, (_end(joint, "parent"), _end(joint, "child"))):
            if name not in links:
                root.children.append(links.setdefault(name, _empty_link(name, joint.source)))
    children = {_end(joint, "child") for joint in joints}
    root.children += _welds([link for name, link in links.items() if name and name not in children])
    return gone


def _empty_link(name: str, source: Source) -> Node:
    moments = dict.fromkeys(("ixx", "iyy", "izz", "ixy", "ixz", "iyz"), "0")
    parts = [Node("mass", {"value": "0"}, source, []), Node("inertia", moments, source, [])]
    return Node("link", {"name": name}, source, [Node("inertial", {}, source, parts)])


def _welds(tops: list[Node]) -> Iterator[Node]:
    for top in tops[1:]:
        ends = [
            Node(tag, {"link": link.attributes["name"]}, top.source, [])
            for tag, link in (("parent", tops[0]), ("child", top))
        ]
        yield Node("joint", {"name": f"{top.attributes['name']} (joined)", "type": "fixed"}, top.source, ends)


def _end(joint: Node, tag: str) -> str | None:
    return end.attributes.get("link") if (end := joint.find(tag)) else None


def _is_marked(element: Node) -> bool:
    return any(_UNKNOWN in text for node in element.walk() for text in (node.tag, node.text, *node.attributes.values()))
