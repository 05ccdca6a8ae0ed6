"""The files that a model pulls in, and the budget that they share."""

import os
import re
from dataclasses import dataclass

from robosim.description import codes
from robosim.description.markup import Node, XmlFile
from robosim.diagnostics import Finding, Source
from robosim.formats import input_limits
from robosim.formats.trust import Trust
from robosim.formats.xml import parsing as xml
from robosim.formats.xml.decoding import check_size

_REMOTE = re.compile(r"(?!file:|model:|package:)[a-z][\w+.-]+://", re.IGNORECASE)


@dataclass(slots=True)
class Inputs:
    """Everything read for one load. `xml_files` grows with each file, and `trust` with its folder."""

    xml_files: list[XmlFile]
    findings: list[Finding]
    trust: Trust
    elements: int = 0

    def spend(self, elements: int, source: Source) -> None:
        """Count elements before they are made, and refuse too many."""
        self.elements += elements
        check_elements(self.elements, source)

    def parse(self, file: str, wanted_at: Source, open_files: tuple[str, ...]) -> Node:
        """Return the root of a file that is included from within the `open_files`."""
        check_include(file, wanted_at, open_files, len(self.xml_files))
        self.xml_files.append(xml.parse_file(file, self.findings, wanted_at, self.trust))
        self.trust = self.trust.with_descriptions([file])
        check_size(sum(len(xml_file.text) for xml_file in self.xml_files), wanted_at.file)
        self.spend(sum(1 for _ in self.xml_files[-1].root.walk()), wanted_at)
        return self.xml_files[-1].root


def check_elements(count: int, source: Source) -> None:
    """Refuse a model of too many elements."""
    if count > input_limits.ELEMENTS:
        message = f"the model expands to more than {input_limits.ELEMENTS:,} elements"
        raise codes.TOO_LARGE.error(source, message, "make fewer copies")


def check_include(file: str, wanted_at: Source, open_files: tuple[str, ...], files_read: int) -> None:
    """Refuse a file that is being read already, lies too deep, or is one too many."""
    if os.path.realpath(file) in map(os.path.realpath, open_files):
        message = f"{os.path.basename(file)!r} ends up including itself"
        raise codes.BAD_VALUE.error(wanted_at, message, "remove this element")
    if len(open_files) > input_limits.INCLUDE_DEPTH or files_read > input_limits.INCLUDED_FILES:
        limits = f"{input_limits.INCLUDED_FILES:,} files, {input_limits.INCLUDE_DEPTH} deep"
        raise codes.TOO_LARGE.error(wanted_at, "there are too many includes", f"the limit is {limits}")


def is_remote(reference: str) -> bool:
    """Return whether a reference is an address on a network."""
    return _REMOTE.match(reference) is not None


def not_fetched(reference: str, source: Source, remedy: str, subject: str = "") -> Finding:
    """Return the warning that what lies at such an address is left out."""
    message = f"{reference!r} is on a network, from which nothing is fetched, so it is left out"
    return codes.IGNORED_ELEMENT.at(
        source, f"{subject}: {message}" if subject else message, f"download it, and {remedy}"
    )
