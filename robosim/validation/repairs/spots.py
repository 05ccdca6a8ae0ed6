"""What a repair looks at, and the register of repairs.

A repair checks the fault again on the text as it is written, and touches only literal values. So it holds for every
use of a macro, and leaves alone whatever xacro computes.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from robosim.description.reading import Reading
from robosim.diagnostics import Finding, Source
from robosim.formats.xml.editing import Document, Edit, Tag
from robosim.validation.rules import Subject


class Spot(NamedTuple):
    """A finding, and the file that it points into."""

    finding: Finding
    subject: Subject
    reading: Reading
    document: Document
    may_guess: bool

    @property
    def source(self) -> Source:
        """Where the finding is."""
        return Source(self.finding.file, self.finding.line)

    def tags(self, *names: str) -> list[Tag]:
        """Return the elements on the finding's line that have one of these names, or any name.

        Where several links or joints share the line, only those of the finding's element count.
        """
        tags = [tag for tag in self.document.on_line[self.finding.line or 0] if tag.name in names or not names]
        own = [tag for tag in tags if self.finding.element in (t.literal("name") for t in (tag, *tag.ancestors()))]
        return own or tags


Repairer = Callable[[Spot], Iterable[Edit]]
REPAIRERS: dict[str, list[Repairer]] = defaultdict(list)


def repairs(*codes: str, is_guess: bool = False) -> Callable[[Repairer], Repairer]:
    """Return a decorator that makes a function a repair for these rules. It yields nothing where it does not apply."""

    def register(repairer: Repairer) -> Repairer:
        for code in codes:
            REPAIRERS[code].append(lambda spot: repairer(spot) if spot.may_guess or not is_guess else ())
        return repairer

    return register


def numbers_in(tag: Tag, attribute: str) -> list[float]:
    """Return the literal numbers in an attribute, or none."""
    try:
        return [float(word) for word in (tag.literal(attribute) or "").split()]
    except ValueError:
        return []
