"""XML text to `Node`s, forgiving what ROS and MuJoCo forgive. Entities are never expanded or fetched."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate
from typing import cast

from lxml import etree

from robosim.description import codes
from robosim.description.markup import Comment, Node, XmlFile
from robosim.diagnostics import DescriptionError, Finding, Source
from robosim.formats import input_limits
from robosim.formats.text_files import plain
from robosim.formats.trust import HOW_TO_TRUST, Trust
from robosim.formats.xml.decoding import check_size, decode, read_text

# Everything that starts with "<" and is no tag. One that is never closed runs to the end, to keep the scan linear.
NOT_A_TAG = re.compile(
    r"""<(?: !--(?P<comment>.*?)(?:-->|(?P<unclosed>\Z))
           | !\[CDATA\[(?P<data>.*?)(?:]]>|\Z)
           | \?.*?(?:\?>|\Z)
           | !(?i:DOCTYPE)[^\[>]*+(?:\[.*?(?:]\s*+>|\Z)|>|\Z) )""",
    re.DOTALL | re.VERBOSE,
)
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")
_TOUCHING_ATTRIBUTES = re.compile(r"""(=\s*+(?:"[^"<]*+"|'[^'<]*+'))(?=[A-Za-z_])""")
_DOUBLE_COLON = re.compile(r"(</?[A-Za-z_][\w.-]*+)::([\w.:-]++)")
_PREFIX = re.compile(r"(?:<|\s)([A-Za-z_][\w.-]*+):[A-Za-z_]")
_DECLARATION = re.compile(r"""\sxmlns(?::[\w.-]++)?\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+')""")
_FIRST_TAG = re.compile(r"<[^\s/>]+")
_DESCRIPTION = re.compile(r"<(?:(?:robot|mujoco|mujocoinclude|sdf)[\s/>]|xacro:|[^<>]*\sxmlns:xacro\b)")
_WEB_PAGE = re.compile(r"<!doctype\s+html|<html[\s>]", re.IGNORECASE)
_KNOWN_NAMESPACES = {"ros.org/wiki/xacro": "xacro", "drake.mit.edu": "drake"}

_Tolerate = Callable[[int, str, str], None]


def parse_file(
    file: str, findings: list[Finding], wanted_at: Source | None = None, trust: Trust | None = None
) -> XmlFile:
    """Read and parse a file. Raises `DescriptionError` if that is impossible.

    With `trust`, the file is one that the user did not choose. Unless it is a description, nothing of it is shown.
    """
    of_encoding: list[Finding] = []
    text = read_text(file, of_encoding, wanted_at)
    if trust is not None:
        _refuse_other_files(plain(text), file, wanted_at or Source(file), trust)
    findings += of_encoding
    return parse_strictly_text(text, file, findings)


def _refuse_other_files(text: str, file: str, wanted_at: Source, trust: Trust) -> None:
    """The error does not even name a file outside, since a pattern may have found it."""
    tags = NOT_A_TAG.sub("", text).lstrip()
    if _DESCRIPTION.match(tags):
        return
    if not trust.covers(file):
        message = "this leads to a file that is no robot description, and is hidden or outside the robot's folders"
        raise codes.NOT_A_ROBOT.error(wanted_at, message, HOW_TO_TRUST)
    if "<" in tags and not tags.startswith("<") and not _DESCRIPTION.search(tags):
        raise codes.NOT_A_ROBOT.error(wanted_at, f"{os.path.basename(file)!r} is not XML", "check the path")


def parse_string(text: str | bytes, findings: list[Finding]) -> XmlFile:
    """Parse XML that is in no file."""
    if not isinstance(text, str | bytes):
        raise TypeError(f"a description is a str or bytes, not {type(text).__name__}; to read a file, use load")
    check_size(len(text), None)
    return parse_strictly_text(text if isinstance(text, str) else decode(text, None, findings)[0], None, findings)


def parse_strictly_text(text: str, file: str | None, findings: list[Finding]) -> XmlFile:
    """Parse XML. Faults that leave one reading go to `findings`; the others raise `DescriptionError`."""

    def tolerate(line: int, message: str, hint: str) -> None:
        findings.append(codes.TOLERATED_XML.at(Source(file, line), f"{message}; strict XML readers refuse this", hint))

    text = plain(text)
    _refuse_what_is_no_xml(text, file)
    tags, comments = _split_off_comments(text, file, tolerate)
    tags = _without_outer_text(tags, tolerate)
    lines = _start_lines(tags, file)
    try:
        root = parse_strictly_forgivingly(tags, tolerate)
    except etree.XMLSyntaxError as error:
        raise _syntax_error(error, text, file) from None
    return XmlFile(file, text, _nodes(root, lines, file), comments)


def _refuse_what_is_no_xml(text: str, file: str | None) -> None:
    if not text.strip():
        problem, hint = "the file is empty", "a URDF starts with <robot>, an MJCF file with <mujoco>"
    elif text.startswith("version https://git-lfs"):
        problem, hint = "the file is only a Git LFS pointer", "run `git lfs pull`"
    elif _WEB_PAGE.search(text, 0, 200):
        problem, hint = "the file is a web page", "download the raw file, not the page that shows it"
    elif "<" not in text or "\0" in text[:200].rstrip("\0"):
        problem = "the file is not XML, or is UTF-32, or UTF-16 with no byte-order mark"
        hint = "give a URDF, xacro, MJCF or SDFormat file, saved as UTF-8"
    else:
        return
    raise codes.NOT_A_ROBOT.error(Source(file, 1), problem, hint)


def _split_off_comments(text: str, file: str | None, tolerate: _Tolerate) -> tuple[str, tuple[Comment, ...]]:
    """Return the tags and their text alone, each still on its line, and the comments."""
    pieces, comments, position, line = [], [], 0, 1
    for match in NOT_A_TAG.finditer(text):
        pieces.append(text[position : match.start()])
        line += pieces[-1].count("\n")
        if match["unclosed"] is not None:
            raise codes.MALFORMED_XML.error(Source(file, line), "this comment is never closed", "end it with -->")
        if match["comment"] is not None:
            comments.append(Comment(match["comment"], Source(file, line)))
        elif match.start() and match[0].startswith("<?xml "):
            tolerate(line, "something comes before the XML declaration", "move <?xml ...?> to the very start")
        breaks = match[0].count("\n")
        pieces.append(match["data"].replace("&", "&amp;").replace("<", "&lt;") if match["data"] else "\n" * breaks)
        position, line = match.end(), line + breaks
    if dashed := next((c for c in comments if "--" in c.text or c.text.endswith("-")), None):
        tolerate(dashed.source.line or 1, "a comment has -- in it", "use another sign, such as ==")
    return "".join(pieces) + text[position:], tuple(comments)


def _without_outer_text(tags: str, tolerate: _Tolerate) -> str:
    start, end = max(tags.find("<"), 0), tags.rfind(">") + 1
    if "<" in tags[end:] or end < start:
        end = len(tags)  # The file is cut short, and the parser will say where.
    if tags[:start].strip():
        tolerate(1, "there is text before the first element", "remove it")
    if tags[end:].strip():
        tolerate(_line_at(tags, end), "there is text after the last element", "remove it")
    return "\n" * tags.count("\n", 0, start) + tags[start:end]


def _start_lines(tags: str, file: str | None) -> list[int]:
    """Return the line on which each element opens. lxml only knows where a tag ends."""
    if tags.count("<") - tags.count("</") > input_limits.ELEMENTS:
        message = f"the file has more than {input_limits.ELEMENTS:,} elements"
        raise codes.TOO_LARGE.error(Source(file, 1), message, "split the scene")
    # Only an opening tag has "<" without "/" after it; a line is one more than the line ends before it.
    between = tags.replace("</", "").split("<")[:-1]
    return [1 + breaks for breaks in accumulate(text.count("\n") for text in between)]


def parse_strictly(tags: str) -> etree._Element:
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True, huge_tree=True)
    return etree.fromstring(tags.encode("utf-8", "replace"), parser)


def parse_strictly_forgivingly(tags: str, tolerate: _Tolerate) -> etree._Element:
    with suppress(etree.XMLSyntaxError):
        return parse_strictly(tags)
    if match := _BARE_AMPERSAND.search(tags):
        tolerate(_line_at(tags, match.start()), "there is a bare &", "write &amp;")
        tags = _BARE_AMPERSAND.sub("&amp;", tags)
    if match := _TOUCHING_ATTRIBUTES.search(tags):
        tolerate(_line_at(tags, match.end()), "two attributes have no space between them", "add one")
        tags = _TOUCHING_ATTRIBUTES.sub(r"\1 ", tags)
    if match := _DOUBLE_COLON.search(tags):
        tolerate(_line_at(tags, match.end()), "a tag has :: in its name", "write one colon")
        tags = _DOUBLE_COLON.sub(lambda name: name[1] + ":" + name[2].replace("::", "."), tags)
    try:
        return parse_strictly(tags)
    except etree.XMLSyntaxError as error:
        if undeclared := re.match(r"Namespace prefix (\S+)", error.msg):
            hint = f'add xmlns:{undeclared[1]}="..." to the root element'
            tolerate(error.lineno or 1, f"the prefix {undeclared[1]!r} is not declared", hint)
        elif error.msg.startswith("xmlns"):
            tolerate(error.lineno or 1, "a namespace is not a valid address", "correct it")
        else:
            raise
    return parse_strictly(_with_namespaces_renewed(tags))


def _with_namespaces_renewed(tags: str) -> str:
    """Put a stand-in declaration of every prefix on the root, in place of the file's own."""
    tags = _DECLARATION.sub(lambda match: " " + "\n" * match[0].count("\n"), tags)
    prefixes = sorted(set(_PREFIX.findall(tags)) - {"xml", "xmlns"})
    declarations = "".join(f' xmlns:{prefix}="urn:prefix:{number}"' for number, prefix in enumerate(prefixes))
    return _FIRST_TAG.sub(lambda match: match[0] + declarations, tags, count=1)


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _syntax_error(error: etree.XMLSyntaxError, text: str, file: str | None) -> DescriptionError:
    source, reason = Source(file, error.lineno or 1), re.sub(r", line \d+, column \d+$", "", str(error.msg)).strip()
    if "Excessive depth" in reason:
        return _too_deep(source)
    if reason.startswith("Entity") and "<!ENTITY" in text:
        return codes.MALFORMED_XML.error(source, "XML entities are not expanded", "write the value out, or use xacro")
    is_cut_short = "Premature end" in reason or not text.rstrip().endswith(">")
    hint = "the file seems cut short, or a closing tag is missing" if is_cut_short else "check the tags and quotes here"
    if re.search("=\\s*[“”„‘’]", text):
        hint = "a word processor has put typographic quotes around values: use straight ones"
    return codes.MALFORMED_XML.error(source, f"the XML is malformed: {reason}", hint)


def _too_deep(source: Source) -> DescriptionError:
    message = f"elements are nested more than {input_limits.NESTING:,} deep"
    return codes.TOO_LARGE.error(source, message, "write a chain this long as URDF")


def _nodes(root: etree._Element, lines: list[int], file: str | None) -> Node:
    own_namespace = root.tag.partition("}")[0] + "}"
    top = Node("", {}, Source(file), [])
    # Each open element, and how many of its children are still to come.
    parents, awaited = [top], [1]
    for element, line in zip(root.iter(), lines, strict=True):
        tag, attributes = element.tag, cast("dict[str, str]", dict(element.items()))
        if tag[0] == "{":
            tag = tag.removeprefix(own_namespace) if "xacro" not in own_namespace else tag
            tag = _prefixed(tag, element)
        if attributes and "{" in "".join(attributes):
            attributes = {_prefixed(name, element): value for name, value in attributes.items()}
        node = Node(tag, attributes, tuple.__new__(Source, (file, line)), [], (element.text or "").strip())
        while not awaited[-1]:
            del parents[-1], awaited[-1]
        parents[-1].children.append(node)
        # Text between children is the parent's too. xacro would evaluate it before them, so not an expression.
        if (tail := element.tail) and not tail.isspace() and "$" not in tail:
            parents[-1].text = f"{parents[-1].text} {tail.strip()}".lstrip()
        awaited[-1] -= 1
        if count := len(element):
            parents.append(node)
            awaited.append(count)
            if len(awaited) > input_limits.NESTING:
                raise _too_deep(node.source)
    if "drake" in root.nsmap:  # Such a file has Drake's meaning even if it uses none of its tags.
        top.children[0].attributes["xmlns:drake"] = root.nsmap["drake"]
    return top.children[0]


def _prefixed(name: str, element: etree._Element) -> str:
    """Turn lxml's {namespace}name back into prefix:name."""
    namespace, _, local = name[1:].rpartition("}")
    if not namespace:
        return name
    prefixes = [prefix for prefix, uri in element.nsmap.items() if uri == namespace]
    if None in prefixes or not prefixes:
        return local
    known = (prefix for address, prefix in _KNOWN_NAMESPACES.items() if address in namespace)
    return f"{next(known, prefixes[0])}:{local}"
