"""All that came of reading a file, whether or not it is a robot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from robosim.description.codes import CODES
from robosim.description.document import Description
from robosim.description.markup import Node, XmlFile
from robosim.diagnostics import DescriptionError, Finding

Format = Literal["urdf", "mjcf", "sdf", "usd"]


class UnchosenError(DescriptionError):
    """xacro failed, and one of the `choices` for an argument would take it further."""

    def __init__(self, findings: Sequence[Finding], choices: Mapping[str, Sequence[str]] | None = None) -> None:
        super().__init__(findings)
        self.choices = choices or {}


@dataclass(frozen=True, slots=True)
class Reading:
    """`description` may be unsound, and is None if reading stopped early.

    `root` has its macros and includes expanded; `xml_files` are the files as written. USD has neither.
    If xacro failed, `choices` may have an argument with the values that would take it further.
    """

    findings: tuple[Finding, ...]
    description: Description | None = None
    format: Format | None = None
    root: Node | None = None
    xml_files: tuple[XmlFile, ...] = ()
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def refusals(self) -> tuple[Finding, ...]:
        """The findings that keep the file from loading."""
        return tuple(found for found in self.findings if found.code in CODES and CODES[found.code].refuses)

    @property
    def is_sound(self) -> bool:
        """Whether a `Robot` can be built from the description."""
        return self.description is not None and not self.refusals
